"""Asking the processor for memory ahead of its use. Play on large tables otherwise spends most of its time waiting."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload


def prefetch(array: Any, index: Any) -> None:
    """Begin to load `array.flat[index]`. It changes no result, and does nothing outside compiled code."""


@overload(prefetch)
def _when_compiled(array: Any, index: Any) -> Any:
    def implementation(array: Any, index: Any) -> None:
        _instruction(array, index)  # type: ignore[call-arg]

    return implementation


@intrinsic
def _instruction(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, to keep, as data

    return numba.void(array, index), generate

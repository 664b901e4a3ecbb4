"""Sending a user's code to the workers of a cluster."""

import io
from typing import Any

import cloudpickle

from pursuit_mesa.support.global_draws import GENERATORS
from pursuit_mesa.support.plugins import modules_beside_plugins


def pickle_for_worker(thing: Any) -> bytes:
    """Like `cloudpickle.dumps`, but the modules beside a plugin go along, and the global generators do not.

    Otherwise `from random import shuffle` would take a copy of the generator with it, which nothing seeds.
    """
    for module in modules_beside_plugins():
        cloudpickle.register_pickle_by_value(module)
    _Pickler(pickled := io.BytesIO()).dump(thing)
    return pickled.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        for number, generator in enumerate(GENERATORS):
            if thing is generator:
                return _generator, (number,)
        return super().reducer_override(thing)


def _generator(number: int) -> Any:
    return GENERATORS[number]

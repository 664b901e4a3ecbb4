"""The `pursuit` program."""

import gc
import os
import signal
import sys

INTERRUPTED = 130


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    gc.set_threshold(200_000)  # imports make no garbage, and looking for it takes a fifth of their time
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every console has α and τ
    try:
        from pursuit_mesa.cli.main import run  # here, so that Ctrl-C during imports is quiet too

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        sys.stdout.flush()
        print("Interrupted.", file=sys.stderr)
        os._exit(status)  # without waiting for a thread that is compiling
    gc.freeze()  # skips the search for garbage at exit
    sys.exit(status)


if __name__ == "__main__":
    main()

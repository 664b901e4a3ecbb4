"""The `pursuit` program."""

import os
import signal
import sys

INTERRUPTED = 130


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    try:
        from pursuit_mesa.cli.main import run  # here, so that Ctrl-C during imports is quiet too

        status = run()
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        sys.stdout.flush()
        print("Interrupted.", file=sys.stderr)
        os._exit(status)  # without waiting for a thread that is compiling
    sys.exit(status)


if __name__ == "__main__":
    main()

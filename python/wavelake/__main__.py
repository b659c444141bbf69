"""The `wavelake` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python's handler would never get a turn. The command sets its own.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["wavelake", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

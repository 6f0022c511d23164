"""The `simprove` command, also reached by `python -m simprove`."""

import signal
import sys

from simprove._native import command


def main() -> None:
    """Runs the command line and exits with its status."""
    # Python's handler would only note Ctrl-C for later; the command sets up its own.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command.main(["simprove", *sys.argv[1:]], sys.executable))


if __name__ == "__main__":
    main()

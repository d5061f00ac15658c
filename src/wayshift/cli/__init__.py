"""The `wayshift` command. It reads options, calls the library and prints; it has no logic."""

import sys

from wayshift.cli import interrupts


def main() -> None:
    interrupts.listen()
    try:
        from wayshift.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = interrupts.STATUS
    sys.exit(status)

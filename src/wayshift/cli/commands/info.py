from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.console import say
from wayshift.cli.reading import Reading


def command(
    network: Annotated[Path, typer.Argument(metavar="NETWORK", help="A network file.")],
    reading: Reading,
) -> None:
    """Say what a network holds, and what was dropped or assumed in reading it."""
    found = reading.network(network)
    say("\n".join([repr(found), *found.about.notes]))

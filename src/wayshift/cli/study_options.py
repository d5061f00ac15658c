"""What `compare` and `reproduce` share: where runs go, and saying how they went."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import typer


@dataclass(frozen=True)
class StudyOptions:
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="The processes to run on. Default: one for each core."),
    ] = None
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler."),
    ] = None


@contextmanager
def counting_runs() -> Iterator[Callable[[int, int], None]]:
    """A `progress` function for a study."""
    from wayshift.cli.progress import Progress

    with Progress("Running") as progress:
        try:
            yield lambda done, total: progress.show(done, total, f"{done:,} of {total:,} runs")
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("The finished runs are kept. The same command goes on from there.")
            raise

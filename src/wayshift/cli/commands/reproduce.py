from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.console import note, say
from wayshift.cli.options import Force
from wayshift.cli.saving import check_results_folder
from wayshift.cli.study_options import StudyOptions, counting_runs

_OFFICE = "The office (yoshida and fernandez)"


def command(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="otaki, yoshida or fernandez.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for runs and results.")
    ],
    running: StudyOptions,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Runs of each experiment. Default: the paper's.")
    ] = None,
    map: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A grid in place of ours.", rich_help_panel=_OFFICE),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="X,Y", help="The new goal.", rich_help_panel=_OFFICE)
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="An old goal. Repeat it.", rich_help_panel=_OFFICE),
    ] = None,
    force: Force = False,
) -> None:
    """Run the experiments of a paper, and make its figures and tables."""
    from wayshift.reporting.reproduce import FILES, reproduce

    check_results_folder(out, FILES, force)
    office = {"map": map, "target": target, "sources": source}
    with counting_runs() as progress:
        found = reproduce(paper, out, seeds=seeds, progress=progress, **office, **vars(running))  # type: ignore[arg-type]
    say(found)
    note(f"Wrote the tables and figures to {out}.")

from pathlib import Path
from typing import Annotated, Any

import typer

from wayshift.cli.console import note, say
from wayshift.cli.options import Force
from wayshift.cli.saving import check_results_folder
from wayshift.cli.study_options import StudyOptions, counting_runs


def command(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for runs and results.")
    ],
    running: StudyOptions,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Use this many seeds, not the file's.")
    ] = None,
    force: Force = False,
) -> None:
    """Compare methods over maps, changes and seeds, with intervals and plots.

    Runs that the folder already holds are not run again.
    """
    from wayshift.reporting.compare import FILES, compare

    check_results_folder(out, FILES, force)
    settings: dict[str, Any] = {} if seeds is None else {"seeds": seeds}
    with counting_runs() as progress:
        result = compare(study, out, progress=progress, **vars(running), **settings)
    say(result)
    if result.errors:
        note(f"Runs that failed: {len(result.errors):,}. The first: {result.problems[0]}")
    reused = f" {result.resumed:,} runs were there already." if result.resumed else ""
    note(f"Wrote the tables and plots to {out}.{reused}")

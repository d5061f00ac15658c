"""`compare`: running a study and writing its folder."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from wayshift.core.files import PathLike
from wayshift.reporting.html.study_page import study_page
from wayshift.reporting.plots.studies import save_figures
from wayshift.reporting.plots.study_figures import study_figures
from wayshift.studies.comparison import TABLES, Comparison, run_study
from wayshift.studies.runner import Runner
from wayshift.studies.study_file import read_study

# What `write_folder` may replace.
FILES = (
    *(f"{name}.csv" for name in TABLES),
    "summary.md",
    "summary.tex",
    "record.json",
    "report.html",
    "plots/*.png",
    "plots/*.pdf",
)
_PLOT = re.compile(r"(scenario|sensitivity)-[0-9]+\.(png|pdf)")


def compare(
    study: PathLike | Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Comparison:
    """Run every method on the same instances of maps x changes x seeds.

    `study` is a TOML file or a dictionary of its keys; `settings` add keys or replace them. With
    `out`, each run is kept there as it finishes and is never run again, and the tables and plots
    follow. Runs use `workers` processes, by default one a core, or the Dask cluster of
    `scheduler`. `progress(done, total)` hears how far they are.
    """
    runner = Runner(None if out is None else Path(out), workers, scheduler, progress)
    result = run_study(read_study(study, **settings), runner)
    if runner.folder:
        write_folder(result, runner.folder)
    return result


def write_folder(result: Comparison, folder: Path) -> None:
    result.save(folder)
    study_page(result, folder / "report.html")
    drawn = save_figures(study_figures(result), folder / "plots")
    for path in (folder / "plots").iterdir():  # a larger study may have been here before
        if _PLOT.fullmatch(path.name) and path.stem not in drawn:
            path.unlink(missing_ok=True)

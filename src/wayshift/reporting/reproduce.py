"""`reproduce`: running a paper's experiments and writing its figures and tables."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.network.checks import check_range
from wayshift.network.network import Network
from wayshift.reporting.plots import office_figures, otaki_figures
from wayshift.reporting.plots.studies import save_figures
from wayshift.studies.papers import fernandez, yoshida
from wayshift.studies.papers.findings import Findings
from wayshift.studies.papers.office import Goals
from wayshift.studies.papers.otaki import experiments as otaki
from wayshift.studies.runner import Runner
from wayshift.studies.study import check_choice

# What it may write.
FILES = ("*.csv", "summary.md", "summary.tex", "record.json", "plots/*.png", "plots/*.pdf")
_PAPERS: dict[str, tuple[Callable[..., Findings], Callable[[Findings], Any]]] = {
    "otaki": (otaki.reproduce, otaki_figures.figures),
    "yoshida": (yoshida.reproduce, office_figures.yoshida_figures),
    "fernandez": (fernandez.reproduce, office_figures.fernandez_figures),
}


def reproduce(
    paper: str,
    out: PathLike | None = None,
    *,
    seeds: int | None = None,
    map: PathLike | Network | None = None,
    target: Any = None,
    sources: Sequence[Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Findings:
    """Run the experiments of "otaki", "yoshida" or "fernandez", at the paper's size or `seeds`.

    `map`, `target` and `sources` replace the office of the last two. Otherwise as `compare`.
    """
    check_choice("the paper", paper := str(paper).lower(), list(_PAPERS))
    if seeds is not None:
        check_range("seeds", seeds, 1, 10_000, whole=True)
    if paper == "otaki" and (map or target or sources):
        raise InputError("otaki draws its own maps: it takes no map, target or source.")
    office = [] if paper == "otaki" else [Goals.of(map, target, sources)]
    run, draw = _PAPERS[paper]
    runner = Runner(None if out is None else Path(out), workers, scheduler, progress)
    findings = run(runner, seeds, *office)
    if runner.folder:
        findings.save(runner.folder)
        save_figures(draw(findings), runner.folder / "plots")
    return findings

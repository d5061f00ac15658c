"""The figures of Otaki et al. and some of our own, each under both readings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.methods.transfer.td_errors import DEFINITIONS
from wayshift.reporting.plots.otaki_maps import hops_figure, maps_figure, values_figure
from wayshift.reporting.plots.studies import (
    GREY,
    UNTOUCHED,
    band,
    count_axis,
    finish,
    look,
    mean_band,
    new_figure,
    shared_legend,
)
from wayshift.studies.papers.findings import Findings
from wayshift.studies.papers.otaki.experiments import SIZES
from wayshift.studies.papers.otaki.future_work import PERIOD, READ_EVERY, RUSH
from wayshift.studies.papers.otaki.maps import DRAWINGS, RANDOM_MAPS
from wayshift.studies.papers.otaki.readings import READINGS, RIVALS, cases_of
from wayshift.studies.papers.otaki.tables import BATCH_SIZES, SHOWN, WINDOWS
from wayshift.studies.study import NOTHING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOOKS = {
    name: look(at) for at, name in enumerate(("error", "w-copy", "copy", "init", "w-copy-two-way"))
} | {NOTHING: UNTOUCHED}
_NEVER = 400_000  # steps: where a run that never recovered is drawn
_SMOOTHING = 3  # readings, four episodes apart
_SIZE_LABELS = {
    "close": "cells closed",
    "open": "cells opened",
    "distance": "moves to the old goal",
}


def figures(findings: Findings) -> Iterator[tuple[str, "Figure"]]:
    both = partial(_under_both, findings)
    yield "fig2-values", values_figure()
    yield "fig3-hops", hops_figure()
    yield "fig4-transfer", both(_transfer, 1, 2, (3.6, 2.5))
    yield "fig5-maps", maps_figure()
    for axis in ("episode", "step"):
        yield f"fig5-batch-size-by-{axis}", both(partial(_batches, axis), 2, 4, sharey="row")
    yield "fig6-wins", both(_wins, 1, 4)
    yield "readings", _readings(findings)
    yield "random-maps", both(_random_maps, 2, 4)
    yield "w-copy-against-error", both(_differences, 1, 4, (2.5, 2.8))
    yield "size-of-change", both(_sizes, 2, 3, (3.0, 2.0), sharey="row", sharex="col")
    yield "future-work", both(_future_work, 1, 3, (3.4, 2.5), note="undiscounted")


def _under_both(
    findings: Findings,
    draw: Callable[[Findings, str, Any], None],
    rows: int,
    columns: int,
    size: tuple[float, float] = (2.5, 2.1),
    note: str = "",
    **sharing: Any,
) -> "Figure":
    """`draw(findings, reading, panels)` for the closest reading, and below it for the other."""
    from matplotlib.figure import Figure

    figure = Figure((size[0] * columns, 2 * size[1] * rows + 1.0), layout="constrained")
    parts: Any = figure.subfigures(2, 1)
    for part, (name, reading) in zip(parts, READINGS.items(), strict=True):
        title = f"The {name} reading" + (f", {note}" if note else f": {reading}")
        part.suptitle(title, fontsize="medium", fontweight="bold")
        draw(
            findings,
            name,
            part.subplots(rows, columns, squeeze=False, **{"sharey": True} | sharing),
        )
    return shared_legend(figure)


def _error_curve(ax: Any, series: Any, axis: str, method: str, smooth: bool = True) -> None:
    errors = series.curve("test_error", axis)
    errors = _moving_average(errors) if smooth and axis == "episode" else errors
    mean_band(ax, series.checkpoints[axis], errors, method, _LOOKS[method])


def _moving_average(curves: Floats) -> Floats:
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(curves, _SMOOTHING, axis=1, mode="nearest").clip(0)


def _transfer(findings: Findings, reading: str, grid: Any) -> None:
    runs = findings.studies[f"M1 {reading}"].series["M1", "closing"]
    for ax, (axis, top) in zip(grid[0], {"episode": 120, "step": 1000}.items(), strict=True):
        for name in (NOTHING, "init", "copy", "error xi=25"):
            _error_curve(ax, runs[name], axis, name.split()[0])
        count_axis(ax, axis, top)
        finish(ax, ylabel="test error on M1" * (axis == "episode"))


def _batches(axis: str, findings: Findings, reading: str, grid: Any) -> None:
    tops = {"episode": (120, 400), "step": (1000, 8000)}[axis]
    for row, name, top in zip(grid, DRAWINGS, tops, strict=True):
        runs = findings.studies[f"{name} {reading}"].series[name, "closing"]
        for ax, size in zip(row, BATCH_SIZES, strict=True):
            for method in ("error", "w-copy"):
                _error_curve(ax, runs[f"{method} xi={size}"], axis, method)
            count_axis(ax, axis, top)
            finish(ax).set_title(rf"{name}, $\xi$ = {size}", fontsize="medium")
        row[0].set_ylabel("test error")


def _wins(findings: Findings, reading: str, grid: Any) -> None:
    colours = dict(zip(RIVALS, ("#0072b2", "#fdd0a2", "#f08c3c", "#a63603"), strict=True))
    cases = findings.tables["wins"].filter(reading=reading).group_by("case", maintain_order=True)
    for ax, ((case,), rows) in zip(grid[0], cases, strict=True):
        labels, bottom = list(map(str, rows["episodes"])), np.zeros(len(rows))
        for name, colour in (colours | {"all tie": "#e1e4e8"}).items():
            ax.bar(labels, rows[name], bottom=bottom, color=colour, label=name, edgecolor="white")
            bottom = bottom + rows[name].to_numpy()
        ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
        finish(ax, xlabel="episodes", ylim=(0, 1)).set_title(case, fontsize="medium")
        ax.grid(False)
    grid[0, 0].set_ylabel("maps won")


def _readings(findings: Findings) -> "Figure":
    """Each reading searched: how close it comes to the paper, against how well `error` learns."""
    figure, grid = new_figure(1, 1, size=(7.2, 3.4))
    ax, table = grid[0, 0], findings.tables["readings"]
    for at, name in enumerate(DEFINITIONS):
        rows, style = table.filter(td_error=name), look(at) | {"linestyle": "", "markevery": 1}
        ax.plot(rows["test error"], rows["distance"], label=name, markersize=5, **style)
    ordered = table.filter(table["w-copy < error"] == 4)
    ring: dict[str, Any] = {"ms": 11, "mfc": "none", "mec": "black", "label": "the paper's order"}
    ax.plot(ordered["test error"], ordered["distance"], "o", **ring)
    finish(ax, xlabel="mean test error of error", ylabel="distance from table 3", ylim=(0, None))
    return shared_legend(figure)


def _random_maps(findings: Findings, reading: str, grid: Any) -> None:
    cases = cases_of(*(findings.studies[f"{size} {reading}"] for size in RANDOM_MAPS))
    for column, (case, runs) in zip(grid.T, cases.items(), strict=True):
        for ax, axis in zip(column, ("episode", "step"), strict=True):
            for name in SHOWN:
                _error_curve(ax, runs[name], axis, name.split()[0], smooth=False)
            count_axis(ax, axis, runs["error"].checkpoints[axis][-1])
            finish(ax).set_yscale("symlog", linthresh=1, linscale=0.4)
        column[0].set_title(case, fontsize="medium")
    for ax in grid[:, 0]:
        ax.set(ylabel="test error", ylim=(-0.15, 1e5))


def _future_work(findings: Findings, reading: str, grid: Any) -> None:
    *roads, day = grid[0]
    cases = cases_of(findings.studies[f"town {reading}"])
    for ax, (case, runs) in zip(roads, cases.items(), strict=True):
        for name, series in runs.items():
            _error_curve(ax, series, "episode", name, smooth=False)
        count_axis(ax, "episode", series.checkpoints["episode"][-1])
        finish(ax).set_title(case, fontsize="medium")
    for name, curves in findings.extra["days"][reading].items():
        mean_band(day, READ_EVERY * np.arange(curves.shape[1]), curves, name, _LOOKS[name])
    count_axis(day, "episode", 2 * len(RUSH) * PERIOD)
    finish(day).set_title("town with two rush hours", fontsize="medium")
    roads[0].set_yscale("symlog", linthresh=100, linscale=0.4)
    roads[0].set(ylabel="test error (s)", ylim=(-10, None))


def _differences(findings: Findings, reading: str, grid: Any) -> None:
    table = findings.tables["w-copy-against-error"].filter(reading=reading)
    cases = table.group_by("case", maintain_order=True)
    for ax, ((case,), rows) in zip(grid[0], cases, strict=True):
        for at, window in enumerate(WINDOWS):
            height, style = np.arange(len(rows)) + 0.24 * (at - 1), look(at)
            style |= {"linestyle": "", "markevery": 1}
            ends = (rows[f"{window}_{end}"].to_numpy() for end in ("low", "high"))
            ax.hlines(height, *ends, color=style["color"], linewidth=1.3)
            ax.plot(rows[window], height, markersize=4, label=f"first {window}", **style)
        ax.axvline(0, color=GREY, linewidth=0.9)
        names = [name.replace("xi", r"$\xi$").replace("=", " = ") for name in rows["setting"]]
        ax.set_yticks(range(len(rows)), names)
        finish(ax, ylim=(len(rows) - 0.5, -0.5), xlabel="w-copy \N{MINUS SIGN} error (%)")
        ax.set_title(case, fontsize="medium")


def _sizes(findings: Findings, reading: str, grid: Any) -> None:
    for column, (kind, sizes) in zip(grid.T, SIZES.items(), strict=True):
        for method, style in _LOOKS.items():
            rows = findings.tables["size"].filter(reading=reading, change=kind, method=method)
            for ax, name in zip(column, ("test error", "steps to recover"), strict=True):
                if method != NOTHING or name == "test error":
                    estimate = [rows[name + end].to_numpy() for end in ("", "_low", "_high")]
                    estimate = [np.minimum(each, _NEVER) for each in estimate]
                    band(ax, sizes, estimate, method, style | {"markevery": 1})
        for ax in column:
            finish(ax, xscale="log").set_xticks(sizes, map(str, sizes))
            ax.minorticks_off()
        column[1].set_xlabel(_SIZE_LABELS[kind])
    grid[0, 0].set_yscale("symlog", linthresh=1, linscale=0.4)
    grid[0, 0].set(ylabel="mean test error", ylim=(0, None))
    grid[1, 0].set_yscale("symlog", linthresh=100, linscale=0.4)
    grid[1, 0].set(ylabel="steps to recover", ylim=(-10, 1.4 * _NEVER))
    grid[1, 0].set_yticks(
        [0, 1e2, 1e3, 1e4, 1e5, _NEVER], ["0", "100", "1k", "10k", "100k", "never"]
    )

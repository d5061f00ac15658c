"""The figures of Otaki et al., and two of our own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.methods.learning import solve
from wayshift.methods.measures import frontier, hops, known_truth
from wayshift.network.change import Change
from wayshift.reporting.plots.cells import draw_cells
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
from wayshift.studies.papers.otaki import BATCH_SIZES, DRAWINGS, RIVALS, SIZES, WINDOWS, small_map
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
    yield "fig2-values", _values()
    yield "fig3-hops", _hops()
    yield "fig4-transfer", _transfer(findings)
    yield "fig5-maps", _maps()
    for axis in ("episode", "step"):
        yield f"fig5-batch-size-by-{axis}", _batch_sizes(findings, axis)
    yield "fig6-wins", _wins(findings)
    yield "random-maps", _random_maps(findings)
    yield "w-copy-against-error", _differences(findings)
    yield "size-of-change", _sizes(findings)


def _shift(name: str) -> tuple[Any, Any, Any]:
    before, goal, cell = small_map(name)
    return before, before.apply(Change(close_nodes=[cell])), goal


def _values() -> "Figure":
    before, after, goal = _shift("M1")
    old, truth = solve(before, goal).solution, known_truth(after, goal)
    new = truth.solution.value
    backed_up = truth.action_values(old.value)[old.best[truth.task.states]]
    bellman = np.where(after.node_closed, np.nan, 0.0)
    bellman[truth.task.states] = np.abs(backed_up - old.value[truth.task.states])
    panels = {
        "values before": (before, old.value, "Blues"),
        "values after": (after, new, "Blues"),
        "change in value": (after, np.abs(new - old.value), "Oranges"),
        "Bellman error of\nthe old policy": (after, bellman, "Oranges"),
    }
    figure, grid = new_figure(1, 5, size=(2.0, 1.7))
    for ax, (title, (network, values, colours)) in zip(grid[0], panels.items(), strict=False):
        known = {
            cell: v for cell, v in zip(network.node_ids, values, strict=True) if np.isfinite(v)
        }
        texts = {cell: f"{v + 0:g}".replace("-", "\N{MINUS SIGN}") for cell, v in known.items()}
        shades = {cell: abs(value) for cell, value in known.items()}
        top = -new[np.isfinite(new)].min()
        draw_cells(ax, network, title, shades, texts | {goal: "G"}, top, colours)
    found = frontier(before, after, goal)
    texts = dict.fromkeys(found, "F") | {goal: "G"}
    draw_cells(grid[0, 4], after, "frontier", dict.fromkeys(found, 1.0), texts, colours="Oranges")
    return figure


def _hops() -> "Figure":
    before, after, goal = _shift("M1")
    figure, grid = new_figure(1, 4, size=(2.0, 1.6))
    for k, ax in enumerate(grid[0]):
        reached = dict.fromkeys(hops(after, frontier(before, after, goal), k, goal), 1.0)
        draw_cells(ax, after, f"$H^{k}(F)$", reached, {goal: "G"}, colours="Oranges")
    return figure


def _maps() -> "Figure":
    figure, grid = new_figure(1, 2, size=(3.2, 2.1))
    for name, ax in zip(DRAWINGS, grid[0], strict=True):
        before, after, goal = _shift(name)
        moved = solve(before, goal).costs() != solve(after, goal).costs()
        shades = dict.fromkeys(after.nodes.take(moved & ~after.node_closed), 0.2)
        texts = dict.fromkeys(frontier(before, after, goal), "F") | {goal: "G"}
        draw_cells(ax, after, f"{name}: values that change", shades, texts, colours="Oranges")
    return figure


def _error_curve(ax: Any, series: Any, axis: str, method: str, smooth: bool = True) -> None:
    errors = series.curve("test_error", axis)
    errors = _moving_average(errors) if smooth and axis == "episode" else errors
    mean_band(ax, series.marks[axis], errors, method, _LOOKS[method])


def _moving_average(curves: Floats) -> Floats:
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(curves, _SMOOTHING, axis=1, mode="nearest").clip(0)


def _transfer(findings: Findings) -> "Figure":
    runs = findings.studies["M1"].series["M1", "closing"]
    figure, grid = new_figure(1, 2, sharey=True)
    for ax, (axis, top) in zip(grid[0], {"episode": 120, "step": 1000}.items(), strict=True):
        for name in (NOTHING, "init", "copy", "error xi=25"):
            _error_curve(ax, runs[name], axis, name.split()[0])
        count_axis(ax, axis, top)
        finish(ax, ylabel="test error on M1" * (axis == "episode"))
    return shared_legend(figure)


def _batch_sizes(findings: Findings, axis: str) -> "Figure":
    figure, grid = new_figure(2, 4, size=(2.4, 2.1), sharey="row")
    tops = {"episode": (120, 400), "step": (1000, 8000)}[axis]
    for row, name, top in zip(grid, DRAWINGS, tops, strict=True):
        runs = findings.studies[name].series[name, "closing"]
        for ax, size in zip(row, BATCH_SIZES, strict=True):
            for method in ("error", "w-copy"):
                _error_curve(ax, runs[f"{method} xi={size}"], axis, method)
            count_axis(ax, axis, top)
            finish(ax).set_title(rf"{name}, $\xi$ = {size}", fontsize="medium")
        row[0].set_ylabel("test error")
    return shared_legend(figure)


def _wins(findings: Findings) -> "Figure":
    figure, grid = new_figure(1, 4, size=(2.4, 2.5), sharey=True)
    colours = dict(zip(RIVALS, ("#0072b2", "#fdd0a2", "#f08c3c", "#a63603"), strict=True))
    cases = findings.tables["wins"].group_by("case", maintain_order=True)
    for ax, ((case,), rows) in zip(grid[0], cases, strict=True):
        labels, bottom = list(map(str, rows["episodes"])), np.zeros(len(rows))
        for name, colour in (colours | {"all tie": "#e1e4e8"}).items():
            ax.bar(labels, rows[name], bottom=bottom, color=colour, label=name, edgecolor="white")
            bottom = bottom + rows[name].to_numpy()
        ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
        finish(ax, xlabel="episodes", ylim=(0, 1)).set_title(case, fontsize="medium")
        ax.grid(False)
    grid[0, 0].set_ylabel("maps with the least test error")
    return shared_legend(figure)


def _random_maps(findings: Findings) -> "Figure":
    figure, grid = new_figure(2, 4, size=(2.5, 2.2), sharey=True)
    cases = [item for size in ("10x10", "15x15") for item in findings.studies[size].series.items()]
    for column, (labels, runs) in zip(grid.T, cases, strict=True):
        for ax, axis in zip(column, ("episode", "step"), strict=True):
            for name in (NOTHING, "init", "copy", "error", "w-copy a=0.5", "w-copy-two-way"):
                _error_curve(ax, runs[name], axis, name.split()[0], smooth=False)
            count_axis(ax, axis, runs["error"].marks[axis][-1])
            finish(ax).set_yscale("symlog", linthresh=1, linscale=0.4)
        column[0].set_title(" ".join(labels), fontsize="medium")
    for ax in grid[:, 0]:
        ax.set(ylabel="test error", ylim=(-0.15, None))
    return shared_legend(figure)


def _differences(findings: Findings) -> "Figure":
    figure, grid = new_figure(1, 4, size=(2.5, 3.2), sharey=True)
    cases = findings.tables["w-copy-against-error"].group_by("case", maintain_order=True)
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
    return shared_legend(figure)


def _sizes(findings: Findings) -> "Figure":
    figure, grid = new_figure(2, 3, size=(3.0, 2.4), sharey="row", sharex="col")
    for column, (kind, sizes) in zip(grid.T, SIZES.items(), strict=True):
        for method, style in _LOOKS.items():
            rows = findings.tables["size"].filter(change=kind, method=method)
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
    grid[1, 0].set(ylabel="median steps to recover", ylim=(-10, 1.4 * _NEVER))
    grid[1, 0].set_yticks(
        [0, 1e2, 1e3, 1e4, 1e5, _NEVER], ["0", "100", "1k", "10k", "100k", "never"]
    )
    return shared_legend(figure)

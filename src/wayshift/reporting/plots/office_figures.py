"""The figures of the two papers on policy reuse."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.network.ids import spell
from wayshift.reporting.plots.cells import draw_cells
from wayshift.reporting.plots.curves import COLOURS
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
from wayshift.studies.papers.fernandez import TASKS
from wayshift.studies.papers.findings import Findings
from wayshift.studies.papers.office import BASELINES, EPISODES, Goals
from wayshift.studies.papers.yoshida import METHODS, RIVAL
from wayshift.studies.series import MethodRuns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS = 4


def yoshida_figures(findings: Findings) -> Iterator[tuple[str, "Figure"]]:
    yield "fig1-office", _office(findings.extra["goals"])
    yield "fig2-gains", _by_source(findings)
    yield "goal-distance", _by_distance(findings)


def fernandez_figures(findings: Findings) -> Iterator[tuple[str, "Figure"]]:
    yield "office", _office(findings.extra["goals"])
    yield "gains", _families(findings)
    yield "library", _library(findings)


def _office(goals: Goals) -> "Figure":
    figure, grid = new_figure(1, 1, size=(4.2, 3.6))
    ax = grid[0, 0]
    draw_cells(ax, goals.network, "")
    ax.scatter(*np.transpose(goals.sources), color=COLOURS[0], s=45, label="old goals")
    ax.scatter(*np.transpose([goals.target]), color=COLOURS[1], s=110, marker="*", label="new goal")
    return shared_legend(figure)


def _gain(ax: "Axes", series: MethodRuns, label: str, style: dict[str, Any]) -> None:
    band(ax, series.checkpoints["episode"], series.estimates["episode"]["gain"], label, style)
    count_axis(ax, "episode", EPISODES)


def _baselines(findings: Findings) -> dict[str, MethodRuns]:
    (runs,) = findings.studies["baselines"].series.values()
    return {name: runs[name] for name in BASELINES}


def _best_baseline(findings: Findings) -> tuple[MethodRuns, str]:
    name, series = max(_baselines(findings).items(), key=lambda item: item[1].scores["gain"].mean())
    return series, f"best without transfer ({name})"


def _from(goals: Goals, source: Any) -> str:
    moves = goals.distance(source)
    return f"({spell(source)}), " + (f"{moves:.0f} moves away" if moves < np.inf else "cut off")


def _by_source(findings: Findings) -> "Figure":
    goals: Goals = findings.extra["goals"]
    count = len(goals.sources)
    shape = -(-count // _COLUMNS), min(count, _COLUMNS)
    figure, grid = new_figure(*shape, size=(2.6 if count > 2 else 4.2, 2.6), sharey=True)
    runs = findings.studies["reuse"].series.values()
    for ax, source, by_method in zip(grid.ravel(), goals.sources, runs, strict=False):
        for at, method in enumerate([*METHODS, RIVAL]):
            _gain(ax, by_method[method], method, look(at))
        _gain(ax, *_best_baseline(findings), UNTOUCHED)
        finish(ax).set_title(_from(goals, source), fontsize="medium")
    for ax in grid.ravel()[count:]:
        ax.remove()
    for ax in grid[:, 0]:
        ax.set(ylabel="gain W", ylim=(0, None))
    return shared_legend(figure)


def _by_distance(findings: Findings) -> "Figure":
    figure, grid = new_figure(1, 1, size=(5.6, 3.0))
    ax, cells = grid[0, 0], findings.tables["distance"]
    means = cells.select("moves", *METHODS).group_by("moves").mean().sort("moves")
    for at, method in enumerate(METHODS):
        style = look(at) | {"markevery": 1}
        dots = {"color": style["color"], "marker": style["marker"], "linewidths": 0}
        ax.scatter(cells["moves"], cells[method], s=14, alpha=0.4, **dots)
        ax.plot(means["moves"], means[method], markersize=4, linewidth=1.4, label=method, **style)
    series, label = _best_baseline(findings)
    across = [0, means["moves"][-1] + 1]
    mean_band(ax, across, np.column_stack([series.scores["gain"]] * 2), label, UNTOUCHED)
    xlabel, ylabel = "moves between the old goal and the new", "gain W after 2,000 episodes"
    finish(ax, xlabel=xlabel, ylabel=ylabel, xlim=across, ylim=(0, None))
    return figure


def _families(findings: Findings) -> "Figure":
    goals: Goals = findings.extra["goals"]
    figure, grid = new_figure(
        1, 3, size=(3.4, 3.2 + 0.17 * max(len(goals.sources), 6)), sharey=True
    )
    alone, single, several = grid[0]
    for at, (name, series) in enumerate(_baselines(findings).items()):
        _gain(alone, series, name, look(at))
    runs = findings.studies["pi-reuse"].series.values()
    for at, (source, by_method) in enumerate(zip(goals.sources, runs, strict=True)):
        _gain(single, by_method["pi-reuse"], _from(goals, source), look(at))
    prq = findings.studies["prq"]
    for row, (which, by_method) in enumerate(
        zip(("all", "far"), prq.series.values(), strict=False)
    ):
        for at, method in enumerate(prq.methods[1:]):
            _gain(several, by_method[method], f"{method}, {which} sources", look(3 * row + at))
    for ax in (single, several):
        _gain(ax, _best_baseline(findings)[0], "best without transfer", UNTOUCHED)
    titles = "without transfer", "pi-reuse from one old goal", "from several old goals"
    for ax, title in zip(grid[0], titles, strict=True):
        finish(ax).set_title(title, fontsize="medium")
        ax.legend(frameon=False, fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.2))
    alone.set(ylabel="gain W", ylim=(0, None))
    figure.draw_without_rendering()  # with legends outside, the layout needs a second pass
    return figure


def _library(findings: Findings) -> "Figure":
    figure, grid = new_figure(1, 3, size=(3.4, 2.8))
    sizes, gains, plan = grid[0]
    tasks, number = findings.tables["library-tasks"], np.arange(1, TASKS + 1)
    for at, ((delta,), rows) in enumerate(tasks.group_by("delta", maintain_order=True)):
        size, gain = (rows[name].to_numpy().reshape(-1, TASKS) * 1.0 for name in ("size", "gain"))
        label, style = (f"δ = {delta}", look(at - 1)) if at else (delta, UNTOUCHED)
        mean_band(gains, number, gain.cumsum(axis=1) / number, label, style)
        if at:
            mean_band(sizes, number, size, label, style)
    finish(sizes, xlabel="tasks", ylabel="policies kept", xlim=(0, TASKS), ylim=(0, None))
    finish(gains, xlabel="tasks", ylabel="mean gain W so far", xlim=(0, TASKS))
    first = tasks.filter(delta="0.25", seed=tasks["seed"][0])
    kept = first.filter(kept=1)
    draw_cells(plan, findings.extra["goals"].network, "goals kept in one run, δ = 0.25")
    plan.scatter(first["x"], first["y"], color=GREY, s=6)
    plan.scatter(kept["x"], kept["y"], color=COLOURS[1], s=40, marker="s")
    return shared_legend(figure)

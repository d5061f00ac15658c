"""The figures of Otaki et al. that show a map: values, errors, the frontier and its hops."""

from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.wording import counted
from wayshift.methods.learning import solve
from wayshift.methods.measures import frontier, hops
from wayshift.methods.transfer.td_errors import DEFINITIONS
from wayshift.network.change import Change
from wayshift.network.network import Network
from wayshift.reporting.plots.cells import draw_cells
from wayshift.reporting.plots.studies import new_figure
from wayshift.studies.papers.otaki.maps import DRAWINGS, small_map
from wayshift.studies.papers.otaki.readings import first_errors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def values_figure() -> "Figure":
    """Above, what the closure does to M1. Below, the error that each definition sees of it."""
    before, after, goal = _shift("M1")
    old, new = (solve(network, goal).solution.value for network in (before, after))
    figure, (upper, lower) = new_figure(2, 4, size=(2.2, 1.8))
    top = -new[np.isfinite(new)].min()
    _numbers(upper[0], before, goal, "values before", old, top, "Blues")
    _numbers(upper[1], after, goal, "values after", new, top, "Blues")
    _numbers(upper[2], after, goal, "change in value", np.abs(new - old), top, "Oranges")
    found = frontier(before, after, goal)
    texts = dict.fromkeys(found, "F") | {goal: "G"}
    draw_cells(upper[3], after, "frontier", dict.fromkeys(found, 1.0), texts, colours="Oranges")
    for ax, name in zip(lower, DEFINITIONS, strict=True):
        errors = first_errors(name)
        title = f"{name} error ({counted(int((errors > 0).sum()), 'cell')})"
        _numbers(ax, after, goal, title, errors, 2, "Oranges")
    return figure


def hops_figure() -> "Figure":
    before, after, goal = _shift("M1")
    figure, grid = new_figure(1, 4, size=(2.0, 1.6))
    for k, ax in enumerate(grid[0]):
        reached = dict.fromkeys(hops(after, frontier(before, after, goal), k, goal), 1.0)
        draw_cells(ax, after, f"$H^{k}(F)$", reached, {goal: "G"}, colours="Oranges")
    return figure


def maps_figure() -> "Figure":
    figure, grid = new_figure(1, 2, size=(3.2, 2.1))
    for name, ax in zip(DRAWINGS, grid[0], strict=True):
        before, after, goal = _shift(name)
        moved = solve(before, goal).costs() != solve(after, goal).costs()
        shades = dict.fromkeys(after.nodes.take(moved & ~after.node_closed), 0.2)
        texts = dict.fromkeys(frontier(before, after, goal), "F") | {goal: "G"}
        draw_cells(ax, after, f"{name}: values that change", shades, texts, colours="Oranges")
    return figure


def _shift(name: str) -> tuple[Any, Any, Any]:
    before, goal, cell = small_map(name)
    return before, before.apply(Change(close_nodes=[cell])), goal


def _numbers(
    ax: "Axes", network: Network, goal: Any, title: str, values: Floats, top: float, colours: str
) -> None:
    cells = zip(network.node_ids, values, network.node_closed, strict=True)
    known = {cell: value for cell, value, closed in cells if not closed and not np.isnan(value)}
    signs = {ord("-"): "\N{MINUS SIGN}"}
    texts = {cell: f"{v + 0:.2g}".translate(signs).replace("inf", "∞") for cell, v in known.items()}
    shades = {cell: min(abs(value), top) for cell, value in known.items()}
    draw_cells(ax, network, title, shades, texts | {goal: "G"}, top, colours)

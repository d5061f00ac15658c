"""What a router has seen: real samples only, whatever the method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Outcomes
from wayshift.costs.statistics import Statistics, centre
from wayshift.loop.tally import OUTCOME, OutcomeTally, Tally, repeats_in, sum_by_edge
from wayshift.network.matching import Match, forward
from wayshift.planning.task import Task


def statistics_of_tally(task: Task, tally: Tally | OutcomeTally) -> Statistics:
    """A sample counts for the edge that was really travelled. A bump counts for none."""
    rows, edge = tally.sums, np.where(task.moving, task.layout.edge, -1)
    if isinstance(tally, OutcomeTally) and task.slippery and (grid := task.network.grid):
        rows = tally.seen
        rows = rows[rows["next"] != task.layout.source[rows["pair"]]]
        start = task.layout.source[rows["pair"]]
        move = grid.direction_of(task.network.nodes.values, start, rows["next"])
        edge = edge[task.layout.first[start] + move]
    seen = Statistics.empty(len(task.network.edges))
    sum_by_edge(rows, repeats_in(tally), edge, seen.count, seen.mean, seen.scatter)
    centre(seen.count, seen.mean, seen.scatter)
    return seen


def no_outcomes() -> NDArray[Any]:
    return np.zeros(0, OUTCOME)


def merged_outcomes(*tables: NDArray[Any]) -> NDArray[Any]:
    """One OUTCOME row for each distinct (pair, next, terminated) in the tables, sorted by pair."""
    rows = np.concatenate(tables, dtype=OUTCOME)
    key = rows["pair"].astype(np.int64) << 33 | rows["next"].astype(np.int64) << 1
    _, first, inverse = np.unique(key | rows["terminated"], return_index=True, return_inverse=True)
    merged = np.zeros(len(first), OUTCOME)
    for name in ("pair", "next", "terminated"):
        merged[name] = rows[name][first]
    for name in ("count", "total", "squares"):
        merged[name] = np.bincount(inverse, rows[name], len(first))
    return merged


def exact_outcomes(outcomes: Outcomes) -> NDArray[Any]:
    """A known model as the rows that a million samples of each pair would leave."""
    rows, sizes = np.zeros(len(outcomes.next), OUTCOME), np.diff(outcomes.first)
    rows["pair"] = np.repeat(np.arange(len(sizes)), sizes)
    rows["next"], rows["terminated"] = outcomes.next, outcomes.terminated
    for power, name in enumerate(("count", "total", "squares")):
        rows[name] = 1e6 * outcomes.probability * outcomes.reward**power
    return merged_outcomes(rows[rows["count"] > 0])


def carried_outcomes(rows: NDArray[Any], match: Match) -> NDArray[Any]:
    """The rows in the positions of the new network, less any that it has no pair or state for."""
    if not len(rows):
        return rows
    old = match.old.layout
    pair = forward(match.pairs, len(old.edge))[rows["pair"]]
    arrived = forward(match.states, len(old.node))[rows["next"]]
    kept = (pair >= 0) & (arrived >= 0)
    moved = rows[kept]
    moved["pair"], moved["next"] = pair[kept], arrived[kept]
    return moved


def slips_seen(task: Task, tally: Tally | OutcomeTally) -> tuple[float, float]:
    """Of the tries at an open move on a slippery grid: those that went astray, and all."""
    if not task.slippery or not isinstance(tally, OutcomeTally):
        return 0.0, 0.0
    rows = tally.seen
    rows = rows[task.moving[rows["pair"]]]
    astray = rows["next"] != task.next[rows["pair"]]
    return float(rows["count"][astray].sum()), float(rows["count"].sum())

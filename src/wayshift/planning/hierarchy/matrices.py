"""Costs between many places: RPHAST (Delling, Goldberg and Werneck, 2011) in vector lanes.

The places of one side are the columns, and LANES of them are searched at once: up from them, and
then down through the ancestors of the other side's places, the rows.
"""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, take
from wayshift.core.jit import concurrent, inline, kernel
from wayshift.core.lanes import LANES, gather_lanes, relax_lanes
from wayshift.core.threads import share_out
from wayshift.planning.ends import Ends
from wayshift.planning.hierarchy.contraction import NONE
from wayshift.planning.hierarchy.customization import Metric

_STEPS_A_THREAD = 500_000  # less work than this is done before a thread has started


class Arcs(NamedTuple):
    """The open slots of one direction among the vertices of a selection."""

    first: Ints
    upper: Ints
    weight: Floats


class RestrictedMetric(NamedTuple):
    """A copy of the part of a metric that one matrix needs, with its vertices numbered afresh."""

    parent: Ints
    rising: Arcs  # of the columns' ancestors
    falling: Arcs  # of the rows' ancestors
    swept: Ints  # the rows' ancestors, the highest first
    rows: Ends
    columns: Ends


def select(metric: Metric, rows: Ends, columns: Ends, rows_are_origins: bool) -> RestrictedMetric:
    tree = metric.hierarchy
    above = np.zeros((2, len(tree.rank)), bool)
    for marks, ends in zip(above, (rows, columns), strict=True):
        _mark_ancestors(tree.parent, tree.rank[ends.state], marks)
    kept = np.flatnonzero(above[0] | above[1]).astype(np.uint32)
    number = np.full(len(tree.rank) + 1, NONE)
    number[kept] = np.arange(len(kept))
    degree = tree.first[1:][kept] - tree.first[kept]

    def arcs(wanted: Flags, down: bool) -> Arcs:
        size = int(degree[wanted].sum())
        found = Arcs(np.zeros(len(kept) + 1, np.uint32), np.empty(size, np.uint32), np.empty(size))
        _copy_arcs(metric, kept, wanted, number, int(down), found)
        return found

    return RestrictedMetric(
        number[np.minimum(tree.parent[kept], len(tree.rank))],
        arcs(above[1][kept], rows_are_origins),
        arcs(above[0][kept], not rows_are_origins),
        np.flatnonzero(above[0][kept])[::-1].astype(np.uint32),
        *(ends._replace(state=take(number, tree.rank[ends.state])) for ends in (rows, columns)),
    )


def sweep(selection: RestrictedMetric) -> Floats:
    """The costs by row and column. Large matrices use every core that we may."""
    costs = np.empty((selection.rows.size, selection.columns.size))
    blocks, count = -(-costs.shape[1] // LANES), len(selection.parent)
    steps = blocks * (len(selection.falling.upper) + 4 * len(costs))

    def work(begin: int, end: int) -> None:
        room = np.full((count + 1) * LANES, np.inf)
        skip = -room.ctypes.data % 64 // 8  # so that no vector straddles two cache lines
        table = room[skip : skip + count * LANES].reshape(count, LANES)
        _sweep_blocks(selection, begin, end, table, np.zeros(count, bool), costs)

    share_out(work, blocks, steps // _STEPS_A_THREAD)
    return costs


@kernel
def _mark_ancestors(parent: Ints, vertices: Ints, marked: Flags) -> None:
    for vertex in vertices:
        while vertex != NONE and not marked[vertex]:
            marked[vertex], vertex = True, parent[vertex]


@kernel
def _copy_arcs(
    metric: Metric, kept: Ints, wanted: Flags, number: Ints, down: int, arcs: Arcs
) -> None:
    tree, size = metric.hierarchy, 0
    for at, vertex in enumerate(kept):
        if wanted[at]:
            for arc in range(tree.first[vertex], tree.first[vertex + 1]):
                weight = metric.weight[2 * arc + down]
                arcs.upper[size], arcs.weight[size] = number[tree.upper[arc]], weight
                size += weight < np.inf
        arcs.first[at + 1] = size


@inline
def _clear(table: Floats, vertex: int) -> None:
    for lane in range(LANES):
        table[vertex, lane] = np.inf


@inline
def _rise(selection: RestrictedMetric, left: int, width: int, table: Floats, risen: Flags) -> None:
    """Search upward from some columns. Only the rows of `table` that are `risen` then count."""
    columns, arcs = selection.columns, selection.rising
    for vertex in range(len(risen)):
        risen[vertex] = False
    for lane in range(width):
        for at in range(columns.first[left + lane], columns.first[left + lane + 1]):
            start = above = columns.state[at]
            while above != NONE and not risen[above]:
                _clear(table, above)
                risen[above], above = True, selection.parent[above]
            table[start, lane] = min(table[start, lane], columns.extra[at])
    for vertex in range(len(risen)):
        if risen[vertex]:
            for arc in range(arcs.first[vertex], arcs.first[vertex + 1]):
                relax_lanes(table, arcs.upper[arc], vertex, arcs.weight[arc])


@concurrent
def _sweep_blocks(
    selection: RestrictedMetric, begin: int, end: int, table: Floats, risen: Flags, costs: Floats
) -> None:
    rows, arcs = selection.rows, selection.falling
    for left in range(begin * LANES, end * LANES, LANES):
        width = min(LANES, costs.shape[1] - left)
        _rise(selection, left, width, table, risen)
        for vertex in selection.swept:
            if not risen[vertex]:
                _clear(table, vertex)
            low, high = arcs.first[vertex], arcs.first[vertex + 1]
            gather_lanes(table, vertex, arcs.upper[low:high], arcs.weight[low:high])
        for row in range(len(costs)):
            found = costs[row, left : left + width]
            for lane in range(width):
                found[lane] = np.inf
            for at in range(rows.first[row], rows.first[row + 1]):
                reached, extra = table[rows.state[at]], rows.extra[at]
                for lane in range(width):
                    found[lane] = min(found[lane], reached[lane] + extra)

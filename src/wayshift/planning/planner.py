"""Shortest paths between any places, by whichever algorithm is quickest for the work at hand."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import bound, inline, kernel
from wayshift.network.network import Network
from wayshift.planning.ends import Ends, node_ends
from wayshift.planning.hierarchy.customization import Metric
from wayshift.planning.hierarchy.matrices import select, sweep
from wayshift.planning.hierarchy.queries import Climb, new_climb, pair_costs, shortest_path
from wayshift.planning.hierarchy.upkeep import Topology, Upkeep
from wayshift.planning.prices import Prices, tilted
from wayshift.planning.search import (
    GAVE_UP,
    Search,
    lower_pace,
    new_search,
    search_costs,
    search_path,
)

# The edges, what they cost, and the state that they leave. The `extra` of the ends is left out.
Way = tuple[Ints, float, int]

_SHORT = 300  # states: a search of no more is as quick as the hierarchy, and never pays for it
_OPEN_CELLS, _OPEN_RUN = 100_000, 40  # a large open grid: its cells, and how far one sees in it


class _Trail(NamedTuple):
    pairs: Ints
    edges: Ints
    edge: Ints  # by pair
    cost: Floats  # by pair


@inline
def _sum_up(trail: _Trail, count: int) -> tuple[float, bool]:
    """Write the edges. Returns their cost, and whether one is so cheap that a loop might hide."""
    total, least = 0.0, np.inf
    for at in range(count):
        pair = trail.pairs[at]
        trail.edges[at] = trail.edge[pair]
        total, least = total + trail.cost[pair], min(least, trail.cost[pair])
    return total, least <= 1e-12 * total


@kernel
def _climbed(
    metric: Metric, climb: Climb, trail: _Trail, origins: Ends, targets: Ends, a: int, b: int
) -> tuple[int, float, int]:
    count, start = shortest_path(metric, climb, trail.pairs, origins, targets, a, b)
    cost, doubtful = _sum_up(trail, count)
    if doubtful and count > 0 and _loops(metric.layout.target, trail.pairs[:count], start, climb):
        count = GAVE_UP
    return count, cost, start


@inline
def _loops(target: Ints, pairs: Ints, start: int, climb: Climb) -> bool:
    """Whether a way comes to a state twice, as it may where sums round a loop's cost away."""
    place = climb.visited
    place[start] = len(pairs)
    for at, pair in enumerate(pairs):
        place[target[pair]] = at
    twice = place[start] != len(pairs)
    for at, pair in enumerate(pairs):
        twice |= place[target[pair]] != at
    return twice


@kernel
def _searched(
    search: Search,
    prices: Prices,
    trail: _Trail,
    origins: Ends,
    targets: Ends,
    a: int,
    b: int,
    limit: float,
) -> tuple[int, float, int, int]:
    count, start, reached = search_path(search, prices, trail.pairs, origins, targets, a, b, limit)
    return count, _sum_up(trail, count)[0], start, reached


class Planner:
    """It searches at first, and moves to a contraction hierarchy once that pays.

    `cost` is by pair, and is shared: whoever alters it calls `repriced`. Which way is given among
    equals does not depend on what was asked before. One thread may use a planner at a time.
    """

    def __init__(self, network: Network, cost: Floats, topology: Topology | None = None) -> None:
        self.network, self.cost = network, cost
        self.topology = topology or Topology(network.layout)
        self._exact = Upkeep(self.topology, Prices(cost, 0.0, 0.0))
        # A* crosses open ground by following ties, which a tilt would take from it.
        self._open = _is_large_and_open(network)
        self._untied = self._exact if self._open else Upkeep(self.topology, tilted(cost))
        self._climbing = False

    @property
    def prices(self) -> Prices:
        """What its ways are shortest by."""
        return self._untied.prices

    @cached_property
    def nodes(self) -> tuple[Ends, Ends]:
        """Every node as an origin, and as a target."""
        return node_ends(self.network.layout, len(self.network.nodes))

    def repriced(self, pairs: Ints) -> None:
        """Follow new costs of these pairs, which are uint32."""
        if self._exact.ready:
            self._exact.ready = self._exact.repair(pairs)
        if self._climbing:
            self._climbing = self._untied.ready = self._untied.repair(pairs)
        if self.network.grid and "_search" in vars(self):
            lower_pace(self._search, self.cost, pairs)

    def path(self, origin: int, target: int, ends: tuple[Ends, Ends] | None = None) -> Way | None:
        """The best way between two nodes, or between those places of `ends`. None if none."""
        count = GAVE_UP
        if self._climbing and ends:
            room = self._untied.metric, self._climb, self._trail
            count, cost, start = _climbed(*room, *ends, origin, target)
        elif self._climbing:
            count, cost, start = self._climb_nodes(origin, target)
        if count == GAVE_UP:
            patient = self._climbing or self._open
            limit = np.inf if patient else max(self._untied.allowance, 0.0) + _SHORT
            if ends:
                search = self._search, self.prices, self._trail
                count, cost, start, reached = _searched(*search, *ends, origin, target, limit)
            else:
                count, cost, start, reached = self._search_nodes(origin, target, limit)
            self._untied.searched += 0 if patient else max(reached - _SHORT, 0)
            if count == GAVE_UP:
                self.expect_paths(0)
                return self.path(origin, target, ends)
        return None if count < 0 else (self._trail.edges[:count].copy(), cost, start)

    def paths(self, origins: Ends, targets: Ends) -> Iterator[Way | None]:
        """The best way from each origin to the target in the same place."""
        self.expect_paths(origins.size)
        climb = None
        if self._climbing:
            room = self._untied.metric, self._climb, self._trail
            climb = bound(_climbed, *room, origins, targets, then=[0, 0])
        for trip in range(origins.size):
            count, cost, start = climb(trip, trip) if climb else (GAVE_UP, 0.0, 0)
            if count >= 0:
                yield self._trail.edges[:count].copy(), cost, start
            else:
                yield self.path(trip, trip, (origins, targets)) if count == GAVE_UP else None

    def expect_paths(self, count: float) -> None:
        """Get ready for this many ways across the map, if that pays."""
        ahead = count * len(self.network.layout.node) / 2 if count else 0.0
        self._climbing = not self._open and self._untied.prepare(ahead)

    def pair_costs(self, origins: Ends, targets: Ends) -> Floats:
        """The least cost from each origin to the target in the same place; inf if none."""
        costs, upkeep, work = np.empty(origins.size), self._exact, 0.0
        for at in range(len(costs)):
            if upkeep.prepare(work / (at + 1) * (len(costs) - at)):
                rest = [ends._replace(first=ends.first[at:]) for ends in (origins, targets)]
                pair_costs(upkeep.metric, self._climb, *rest, costs[at:])
                break
            target = targets.take(np.array([at]))
            work += self._search_row(origins, at, target, False, costs[at : at + 1])
        return costs

    def matrix(self, origins: Ends, targets: Ends) -> Floats:
        """The least cost from each origin, by row, to each target; inf where there is no way."""
        backward = targets.size <= origins.size
        few, many = (targets, origins) if backward else (origins, targets)
        costs, work = np.empty((few.size, many.size)), 0.0
        for at in range(few.size):
            if self._exact.prepare(work / max(at, 1) * (few.size - at)):
                costs = sweep(select(self._exact.metric, many, few, backward)).T
                break
            work += self._search_row(few, at, many, backward, costs[at])
        return np.ascontiguousarray(costs.T if backward else costs)

    def _search_row(self, ends: Ends, at: int, others: Ends, backward: bool, costs: Floats) -> int:
        reached = search_costs(self._search, self._exact.prices, ends, at, others, backward, costs)
        self._exact.searched += max(reached - _SHORT, 0)
        return max(int(reached) - _SHORT, 0)

    @cached_property
    def _search(self) -> Search:
        return new_search(self.network, self.cost)

    @cached_property
    def _climb(self) -> Climb:
        return new_climb(len(self.network.layout.node))

    @cached_property
    def _trail(self) -> _Trail:
        layout = self.network.layout
        pairs, edges = np.empty(len(layout.node), np.uint32), np.empty(len(layout.node), np.int64)
        return _Trail(pairs, edges, layout.edge, self.cost)

    @cached_property
    def _climb_nodes(self) -> Callable[[int, int], tuple[int, float, int]]:
        room = self._untied.metric, self._climb, self._trail
        return bound(_climbed, *room, *self.nodes, then=[0, 0])

    @cached_property
    def _search_nodes(self) -> Callable[[int, int, float], tuple[int, float, int, int]]:
        room = self._search, self.prices, self._trail
        return bound(_searched, *room, *self.nodes, then=[0, 0, 0.0])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh: machine code cannot be pickled, and the rest is soon made again."""
        return Planner, (self.network, self.cost)


def _is_large_and_open(network: Network) -> bool:
    if not network.grid or len(network.nodes) < _OPEN_CELLS:
        return False
    straight = network.layout.edge[:: network.grid.moves // 4]
    return bool(np.count_nonzero(straight < 0) * _OPEN_RUN < len(straight))

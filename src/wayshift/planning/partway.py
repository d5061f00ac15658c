"""Trips that start or end partway along an edge, as a search over states sees them."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout, spans
from wayshift.planning.ends import Ends
from wayshift.planning.planner import Planner

_SAME = 1e-8  # shares of an edge that differ only by rounding


class Partway(NamedTuple):
    """A spot on a road: each open edge through it, and the share of that edge before it."""

    edges: Ints
    shares: Floats

    def within(self, usable: Flags) -> "Partway":
        return Partway(self.edges[usable[self.edges]], self.shares[usable[self.edges]])


Spot = int | Partway  # a node, or a spot on a road


class Links(NamedTuple):
    """The ways between a spot and the states. Each covers `share` of `edge`, or nothing at -1."""

    state: Ints
    edge: Ints
    share: Floats

    @classmethod
    def at(cls, states: Ints) -> "Links":
        """Those of a node, which cover nothing."""
        return cls(states.astype(np.int64), np.full(len(states), -1), np.zeros(len(states)))

    def as_ends(self, first: Ints, by_edge: Floats) -> Ends:
        """As those of several places, each beginning where `first` says."""
        return Ends(first, self.state.astype(np.uint32), self.costs(by_edge))

    def costs(self, by_edge: Floats) -> Floats:
        return np.where(self.edge < 0, 0.0, self.share * by_edge[self.edge])


class Path(NamedTuple):
    """By edge travelled: the edge, and the share of it that is covered."""

    edges: Ints
    shares: Floats

    def cost(self, by_edge: Floats) -> float:
        return float(by_edge[self.edges] @ self.shares)


def leaving(layout: Layout, spot: Spot) -> Links:
    """On to the end of an edge, where its turn restrictions hold as if it had all been driven."""
    if not isinstance(spot, Partway):
        return Links.at(np.array([spot]))
    return Links(layout.arrival[spot.edges].astype(np.int64), spot.edges, 1 - spot.shares)


def entering(layout: Layout, spot: Spot) -> Links:
    """From each state at the node, or from each state that may turn into one of the edges."""
    if not isinstance(spot, Partway):
        return Links.at(np.flatnonzero(layout.node == spot))
    owner, states = states_before(layout, spot.edges)
    return Links(states, spot.edges[owner], spot.shares[owner])


def states_before(layout: Layout, edges: Ints) -> tuple[Ints, Ints]:
    """For each state that may turn into one of the edges: that edge's place, and the state."""
    owner, at = spans(layout.into_first, layout.arrival[edges])
    pairs = layout.into[at]
    ours = layout.edge[pairs] == edges[owner]
    return owner[ours], layout.source[pairs[ours]].astype(np.int64)


def within_an_edge(origin: Partway, target: Partway) -> tuple[Ints, Ints, Floats]:
    """Where a target lies ahead on the same edge: the entry of each, and the share between."""
    order = np.argsort(target.edges, kind="stable")
    low, high = (target.edges[order].searchsorted(origin.edges, side) for side in ("left", "right"))
    ours, at = spans(np.column_stack([low, high]).ravel(), 2 * np.arange(len(low)))
    between = target.shares[order[at]] - origin.shares[ours]
    ahead = between > -_SAME
    return ours[ahead], order[at[ahead]], np.where(between < _SAME, 0.0, between)[ahead]


def direct_paths(origin: Spot, target: Spot) -> list[Path]:
    """The ways from one spot to another that pass no node."""
    if not (isinstance(origin, Partway) and isinstance(target, Partway)):
        return []
    ours, _, shares = within_an_edge(origin, target)
    return [Path(*row) for row in zip(origin.edges[ours, None], shares[:, None], strict=True)]


def linked(start: Links, first: int, edges: Ints, end: Links, last: int) -> Path:
    """Whole edges, after the link `first` of `start` and before the link `last` of `end`."""
    edges = np.concatenate([start.edge[first : first + 1], edges, end.edge[last : last + 1]])
    shares = np.ones(len(edges))
    shares[0], shares[-1] = start.share[first], end.share[last]
    return Path(edges[edges >= 0], shares[edges >= 0])


def cheapest_path(planner: Planner, costs: Floats, origin: Spot, target: Spot) -> Path | None:
    """The best way between two spots, or None. `costs`, by edge, are those of the planner."""
    layout, paths = planner.network.layout, direct_paths(origin, target)
    start, end = leaving(layout, origin), entering(layout, target)
    a, b = (each.as_ends(np.array([0, len(each.state)], np.uint32), costs) for each in (start, end))
    if way := planner.path(0, 0, (a, b)):
        edges, _, state = way
        first = _cheapest_at(start, state, costs)
        last = _cheapest_at(end, layout.arrival[edges[-1]] if len(edges) else state, costs)
        paths.append(linked(start, first, edges, end, last))
    return min(paths, key=lambda path: path.cost(costs), default=None)


def _cheapest_at(links: Links, state: int, costs: Floats) -> int:
    return int(np.where(links.state == state, links.costs(costs), np.inf).argmin())

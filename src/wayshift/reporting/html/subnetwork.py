"""The part of a network that goes on a page: all of it, unless it is very large."""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.reporting import layers
from wayshift.reporting.difference import Difference
from wayshift.reporting.layers import Marks
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.origins import Policy

WHOLE_EDGES, WHOLE_CELLS = 400_000, 1_500_000  # a larger network or grid is thinned
ORIGINS = 20_000  # that can be clicked on a thinned map
MARKS = 20_000  # of one colour on a thinned map, beyond those on its routes
_PIXELS = 2048  # the longest side of a grid's picture
_UNITS = 2**20  # to the longest side of a road map


class Subnetwork:
    """The nodes and edges on the page, renumbered, in whole units with y growing downwards."""

    def __init__(self, change: Difference, geometry: MapGeometry, listed: Ints) -> None:
        """The routes of the `listed` origins, or with no goal pairs, survive any thinning."""
        self.change, self.geometry, network = change, geometry, change.network
        grid, count = network.grid, len(network.nodes)
        by_cells = grid and change.origins  # a policy needs no edges, but a search does
        self.thinned = count > WHOLE_CELLS if by_cells else len(network.edges) > WHOLE_EDGES
        self.origins = np.full(count, not self.thinned)
        self.policies: list[tuple[Policy, Flags]] = []  # with the states that are on the page
        nodes, edges = self._to_goal(listed) if change.origins else self._between(listed)
        self.layers = layers.change_layers(change, geometry, np.flatnonzero(edges & network.usable))
        self.items = {m: self._drawn(m, edges) for each in self.layers for m in each.marks}
        for marks, items in self.items.items():
            if marks.shape == "lines":
                edges[items] = True
        nodes[network.tail[edges]] = nodes[network.head[edges]] = True
        self.nodes, self.edges = np.flatnonzero(nodes), np.flatnonzero(edges)
        self.node_at, self.edge_at = numbering(nodes), numbering(edges)
        self.corner, self.scale = np.zeros(2), np.ones(2)
        if not grid:
            self.corner = np.array([geometry.xy[:, 0].min(), geometry.xy[:, 1].max()])
            side = (np.ptp(geometry.xy, axis=0) * (1, geometry.aspect)).max() or 1.0
            self.scale = np.array([1, -geometry.aspect]) * _UNITS / side
        self.shrink = -(-max(grid.width, grid.height) // _PIXELS) if grid else 1

    def _to_goal(self, listed: Ints) -> tuple[Flags, Flags]:
        network = self.change.network
        if self.thinned:
            self.origins[listed] = self.origins[_some(np.arange(len(self.origins)), ORIGINS)] = True
        self.policies = [(each, _reached(each, self.origins)) for each in self.change.policies()]
        nodes = self.origins.copy()
        edges = (network.usable | self.change.closed) & (not self.thinned and not network.grid)
        for policy, states in self.policies:
            nodes[policy.node[states]] = True
            taken = policy.edge[states]
            edges[taken[taken >= 0]] = not network.grid
        return nodes, edges

    def _between(self, listed: Ints) -> tuple[Flags, Flags]:
        change = self.change
        if not self.thinned:
            return self.origins.copy(), change.network.usable | change.closed
        assert change.trips
        pairs = change.flows.take(listed)
        self.origins[pairs.origin] = self.origins[pairs.destination] = True
        earlier = pairs if change.match.nodes is None else pairs.renumbered(change.match.nodes)
        loads = (
            change.before.edge_loads(earlier.take(change.trips.before[listed] < np.inf)),
            change.after.edge_loads(pairs.take(change.trips.after[listed] < np.inf)),
        )
        return self.origins.copy(), change.earlier(loads[0]) + change.later(loads[1]) > 0

    def _drawn(self, marks: Marks, on_routes: Flags) -> Ints:
        if not self.thinned or marks.shape == "cells":
            return marks.items
        kept = (
            on_routes[marks.items] if marks.shape == "lines" else np.zeros(len(marks.items), bool)
        )
        return np.concatenate([marks.items[kept], _some(marks.items[~kept], MARKS)])

    def place(self, xy: Floats) -> Ints:
        return np.rint((xy - self.corner) * self.scale).astype(np.int64)

    def box(self, nodes: Ints) -> list[list[int]]:
        """Two opposite corners of the rectangle round these nodes."""
        points = self.place(self.geometry.xy[nodes])
        return [points.min(axis=0).tolist(), points.max(axis=0).tolist()]

    def pixels(self, cells: Ints) -> Ints:
        """Where these nodes of a grid lie in its picture, which goes row by row."""
        network = self.change.network
        assert network.grid
        x, y = (network.nodes.values[cells] // self.shrink).T
        return np.asarray(y * -(-network.grid.width // self.shrink) + x)


def numbering(kept: Flags) -> Ints:
    """By position: its rank among the kept, or -1. Position -1 gives -1 too."""
    return np.append(np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1), np.int32(-1))


def _some(items: Ints, most: int) -> Ints:
    if len(items) <= most:
        return items
    return np.sort(np.random.default_rng(0).choice(items, most, replace=False))


def _reached(policy: Policy, origins: Flags) -> Flags:
    """By state: a route from one of the origins passes it. Each round doubles the reach."""
    reached, ahead = np.zeros(len(policy.next), bool), policy.next
    if origins.all():
        return ~reached
    starts = policy.start[origins]
    reached[starts[starts >= 0]] = reached[policy.node == policy.goal] = True
    while not reached[found := ahead[reached]].all():
        reached[found], ahead = True, ahead[ahead]
    return reached

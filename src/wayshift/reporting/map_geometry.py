"""Where a network's nodes and edges are drawn, and what its places are called."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.units import conversion
from wayshift.geo.distances import distances, ground_scale
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.network.shapes import edge_lines
from wayshift.reporting.graph_layout import completed, graph_layout


@dataclass(frozen=True, eq=False)
class MapGeometry:
    network: Network
    xy: Floats  # by node: the network's own coordinates, or a grid's cells
    laid_out: bool = False  # the positions are made up

    @classmethod
    def of(cls, network: Network) -> "MapGeometry":
        if network.actions:
            raise InputError("This world has states and actions but no map to draw.")
        if network.grid:
            return cls(network, network.nodes.values.astype(float))
        xy = network.xy
        placed = 0.0 if xy is None else np.isfinite(xy).all(axis=1).mean()
        if xy is None or placed < 0.5:
            return cls(network, graph_layout(network), laid_out=True)
        return cls(network, xy if placed == 1 else completed(network, xy))

    @property
    def aspect(self) -> float:
        """The length on the ground of a unit of y, over that of a unit of x."""
        if self.laid_out or not self.network.about.geographic:
            return 1.0
        east, north = ground_scale(self.xy.mean(axis=0), True)
        return min(float(north / east), 20.0)

    def lines(self, edges: Ints) -> Ragged:
        """For each of these edges, its points from tail to head."""
        return edge_lines(self.network, self.xy, edges, bent=not self.laid_out)

    def lengths(self, edges: Ints) -> Floats:
        """The straight distance that each of these edges covers, in units of x."""
        apart = self.xy[self.network.head[edges]] - self.xy[self.network.tail[edges]]
        return np.hypot(apart[:, 0], apart[:, 1] * self.aspect)

    def metres(self, edges: Ints) -> Floats | None:
        """The length of each of these edges on the ground, if that is known."""
        network = self.network
        if network.grid and network.grid.origin:
            return self.lengths(edges) * network.grid.step
        if network.about.geographic and not self.laid_out:
            lines = self.lines(edges)
            steps = distances(lines.values[:-1], lines.values[1:], True)
            owners = lines.owners
            within = steps * (owners[1:] == owners[:-1])
            return np.bincount(owners[1:], within, len(edges)).astype(float)
        unit = conversion(network.about.unit, "m")
        return None if unit is None else network.costs[edges] * unit

    def streets(self, edges: Ints) -> tuple[Ints, Ints]:
        """These edges with one of each two-way pair left out: the minor roads, and the fast."""
        tail, head = self.network.tail[edges], self.network.head[edges]
        ends = np.minimum(tail, head).astype(np.int64) * len(self.xy) + np.maximum(tail, head)
        if "shape" in self.network.details:  # parallel edges may run apart
            lines = self.lines(edges)
            middle = lines.first[:-1] + (lines.sizes - (tail > head)) // 2
            ends = np.column_stack([ends, lines.values[middle]])
        edges = edges[np.sort(np.unique(ends, axis=0, return_index=True)[1])]
        if self.laid_out or not len(edges):
            return edges, edges[:0]
        costs = self.network.costs[edges]
        speed = np.divide(self.lengths(edges), costs, out=np.zeros(len(edges)), where=costs > 0)
        fast = speed > 1.3 * np.median(speed)
        return edges[~fast], edges[fast]


def street_names(network: Network, edges: Ints) -> list[str]:
    """The distinct names of these edges, the commonest first."""
    if "name" not in network.details:
        return []
    names, which = Ids(network.details["name"].take(edges).values).distinct()
    return names.take(np.argsort(-np.bincount(which), kind="stable")).tolist()

"""Trips known only by their ends, as nodes or as coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.formats.tables.memo import once_for_each
from wayshift.formats.tables.table import Table
from wayshift.formats.trips.columns import DEGREES, Cast, number_cast
from wayshift.formats.trips.travelled import (
    OFF_THE_MAP,
    Fault,
    Keys,
    PlaceColumns,
    Travelled,
    positions,
)
from wayshift.geo.distances import distances
from wayshift.geo.nearest import RoadIndex
from wayshift.network.network import Network
from wayshift.network.projection import to_degrees


@once_for_each
def _islands(network: Network) -> Ints:
    """By edge: a number that differs between parts of the map that no edge joins."""
    size = len(network.nodes)
    graph = coo_array((np.ones(len(network.tail)), (network.tail, network.head)), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1][network.tail])


@once_for_each
def _roads(network: Network) -> RoadIndex:
    return RoadIndex(network)


@dataclass(frozen=True, eq=False)
class _Ends:
    network: Network

    def _unjoined(self, edge: Ints, keys: Keys) -> Fault:
        return "ends that no road joins", np.not_equal(*_islands(self.network)[edge].T), keys


@dataclass(frozen=True, eq=False)
class NodeEnds(_Ends):
    pairs: PlaceColumns  # which finds the two nodes, as `tail` and `head`

    @property
    def keys(self) -> Keys:
        return self.pairs.keys

    def casts(self, stored: pl.Schema) -> dict[str, Cast]:
        return self.pairs.casts(stored)

    @cached_property
    def _spots(self) -> tuple[Ints, Floats]:
        """By node, and last for an unknown one: an edge that touches it, and at which end."""
        network = self.network
        edge, along = np.full(len(network.nodes) + 1, -1, np.int32), np.ones(len(network.nodes) + 1)
        for edges in map(np.flatnonzero, (~network.usable, network.usable)):
            edge[network.head[edges]], along[network.head[edges]] = edges, 1
            edge[network.tail[edges]], along[network.tail[edges]] = edges, 0
        return edge, along

    def travelled(self, rows: pl.DataFrame) -> Travelled:
        nodes = np.column_stack([positions(rows["tail"]), positions(rows["head"])])
        edge, along = (by_node[nodes] for by_node in self._spots)
        faults = [("an unknown node", (edge < 0).any(axis=1), self.keys)]
        straight = None
        if (xy := self.network.coordinates) is not None:
            straight = distances(xy[nodes[:, 0]], xy[nodes[:, 1]], self.network.about.geographic)
        return Travelled(edge, [*faults, self._unjoined(edge, self.keys)], None, 0, along, straight)


@dataclass(frozen=True, eq=False)
class PointEnds(_Ends):
    table: Table
    keys: Keys  # x and y, or longitude and latitude, of the origin and then the destination

    def __post_init__(self) -> None:
        if self.network.coordinates is None:
            raise InputError(
                "its trips' ends are coordinates, and the network has none. Give the network a "
                "table of nodes with --nodes (nodes= in Python)."
            )
        if self.keys == DEGREES and not self.network.about.geographic:
            raise InputError(
                "it has latitudes and longitudes, and the network does not. Give nodes, or the "
                "network's own x and y."
            )

    @cached_property
    def _projected(self) -> bool:
        """Whether x and y are in the projection that the network's file was drawn in."""
        if self.keys == DEGREES or not self.network.about.crs:
            return False
        large = pl.any_horizontal(self.table.number(key).abs() > 180 for key in self.keys)
        return bool(2 * self.table.sample.select(large.sum()).item() > len(self.table.sample))

    def casts(self, stored: pl.Schema) -> dict[str, Cast]:
        return {f"{key} number": number_cast(self.table, key) for key in self.keys}

    def travelled(self, rows: pl.DataFrame) -> Travelled:
        xy = rows.select(f"{key} number" for key in self.keys).to_numpy().reshape(-1, 2)
        blank = np.asarray(np.isnan(xy).reshape(-1, 4).any(axis=1))
        xy = to_degrees(xy, self.network.about) if self._projected else xy
        edge, along = (each.reshape(-1, 2) for each in _roads(self.network).snap(xy))
        faults: list[Fault] = [
            ("a coordinate that is not a number", blank, self.keys),
            (OFF_THE_MAP, edge.min(axis=1) < 0, self.keys),
            self._unjoined(edge, self.keys),
        ]
        with np.errstate(invalid="ignore", over="ignore"):
            straight = distances(xy[0::2], xy[1::2], self.network.about.geographic)
        return Travelled(edge, faults, None, 0, along, straight)

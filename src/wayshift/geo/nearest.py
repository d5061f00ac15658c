"""The nearest spot on a connected road, for millions of points at a time.

Roads are cut into short pieces, whose midpoints go in a k-d tree. Longitudes and latitudes become
points in space, so that distances are metres on a map of any size.
"""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from wayshift.core.arrays import Flags, Floats, Ints, offsets
from wayshift.core.errors import InputError
from wayshift.geo.distances import EARTH_RADIUS
from wayshift.geo.islands import town_size
from wayshift.geo.roads import cost_shares, road_lines
from wayshift.network.network import Network

_CANDIDATES = 4  # pieces tried first for each point
_PAIRS = 2**18  # of a point and a piece, held at once
_CITY_REACH = 100.0  # metres


class RoadIndex:
    """`reach` is how far from every road a point is off the map: more where edges are long."""

    def __init__(self, network: Network) -> None:
        self._geographic = network.about.geographic
        edges = np.flatnonzero(connected_edges(network))
        lines = road_lines(network, edges)
        points, owner = self._in_space(lines.values), lines.owners
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        at = np.flatnonzero((owner[1:] == owner[:-1]) & (steps > 0))
        if not len(at):
            raise InputError("no open edge of the network has coordinates.")
        lengths = np.bincount(owner[at], steps[at])
        typical = float(np.median(lengths[lengths > 0]))
        self.reach = max(_CITY_REACH, typical / 2) if self._geographic else 2 * typical
        at = at[_first_of_each(points[at], points[at + 1])]
        self._longest = steps[at].mean() / 2
        cuts = np.ceil(steps[at] / self._longest).astype(int)
        at, parts = np.repeat(at, cuts), np.repeat(cuts, cuts)
        before = np.arange(len(at)) - np.repeat(offsets(cuts)[:-1], cuts)
        # By piece: its point, and last the share of its edge's cost that comes before that.
        values = np.column_stack([points, cost_shares(network, edges, lines)])
        self._step = (values[at + 1] - values[at]) / parts[:, None]
        self._start = values[at] + before[:, None] * self._step
        self._edge = edges[owner[at]].astype(np.int32)
        self._tree = KDTree((self._start + self._step / 2)[:, :-1])

    def snap(self, xy: Floats) -> tuple[Ints, Floats]:
        """By point: the nearest edge, or -1 off the map; and the share of it before the spot."""
        points = self._in_space(xy)
        edge, along = np.full(len(xy), -1, np.int32), np.zeros(len(xy))
        pending, count = np.flatnonzero((np.abs(points) < 1e15).all(axis=1)), _CANDIDATES
        while len(pending):
            unsure = []
            for rows in np.array_split(pending, -(-len(pending) * count // _PAIRS)):
                edge[rows], along[rows], sure = self._nearest(points[rows], count)
                unsure.append(rows[~sure])
            pending, count = np.concatenate(unsure), 4 * count
        return edge, along

    def _nearest(self, points: Floats, count: int) -> tuple[Ints, Floats, Flags]:
        """The best of the `count` nearest midpoints' pieces, and whether no other can be nearer."""
        slack = self._longest / 2
        middles, piece = self._tree.query(points, count, distance_upper_bound=self.reach + slack)
        piece = piece.clip(max=len(self._edge) - 1)  # any piece may stand in for a missing one
        offset, step = points[:, None] - self._start[piece, :-1], self._step[piece, :-1]
        part = (np.vecdot(offset, step) / np.vecdot(step, step)).clip(0, 1)
        offset -= part[..., None] * step
        squares = np.vecdot(offset, offset)
        best = np.arange(len(points)), squares.argmin(axis=1)
        piece, away = piece[best], np.sqrt(squares[best])
        along = self._start[piece, -1] + part[best] * self._step[piece, -1]
        edge = np.where(away <= self.reach, self._edge[piece], -1)
        return edge, along.round(6).clip(0, 1), middles[:, -1] >= away + slack

    def _in_space(self, xy: Floats) -> Floats:
        if not self._geographic:
            return np.asarray(xy, float)
        lon, lat = np.radians(np.where(np.abs(xy) <= (360, 90), xy, np.nan)).T
        ring = np.cos(lat)
        return EARTH_RADIUS * np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])


def connected_edges(network: Network) -> Flags:
    """The usable edges in large strongly connected parts, or all if most edges are in none."""
    layout, states = network.layout, len(network.layout.node)
    pairs = np.flatnonzero((layout.edge >= 0) & network.usable[layout.edge])
    source, target = layout.source[pairs], layout.target[pairs]
    graph = coo_array((np.ones(len(pairs), bool), (source, target)), (states, states))
    part = connected_components(graph, connection="strong")[1]
    large = np.bincount(part)[part[source]] >= town_size(network)
    connected = np.zeros(len(network.edges), bool)
    connected[layout.edge[pairs[large & (part[source] == part[target])]]] = True
    return connected if 2 * connected.sum() > network.usable.sum() else network.usable


def _first_of_each(a: Floats, b: Floats) -> Ints:
    """Of segments that join the same two points, either way round: the first."""
    step = b - a
    backward = step[np.arange(len(a)), np.abs(step).argmax(axis=1)] < 0
    ends = np.where(backward[:, None], np.hstack([b, a]), np.hstack([a, b]))
    return np.flatnonzero(
        pl.from_numpy(ends).select(pl.struct(pl.all()).is_first_distinct()).to_series()
    )

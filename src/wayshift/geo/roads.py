"""Positions along edges: as points, as shares of an edge's cost, and as OpenStreetMap nodes."""

from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.units import METRES_IN, length_unit
from wayshift.geo.distances import distances
from wayshift.geo.index import kept, node_points
from wayshift.network.ids import Id
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.network.shapes import between, edge_lines

NO_INNER_NODES = (
    "This network lacks the OpenStreetMap nodes inside its edges: it is from another format, or "
    "was saved by wayshift 0.1.0. `wayshift adapt MODEL --network FILE.osm.pbf -o NEW` adds them."
)


def road_lines(network: Network, edges: Ints) -> Ragged:
    """For each of these edges, its points from tail to head."""
    return edge_lines(network, node_points(network), edges)


def line_strings(lines: Ragged) -> Any:
    """An array of Shapely geometries."""
    import shapely

    return (
        shapely.linestrings(lines.values, indices=lines.owners) if len(lines) else np.full(0, None)
    )


def road_lengths(network: Network) -> Floats:
    """By edge: its line's length in metres, or in the unit of plain coordinates; NaN if unknown."""
    lines = road_lines(network, np.arange(len(network.edges)))
    points, owner = lines.values, lines.owners
    steps = distances(points[:-1], points[1:], network.about.geographic)
    return np.bincount(owner[1:], np.where(owner[1:] == owner[:-1], steps, 0)).astype(float)


def run_lengths(lines: Ragged, geographic: bool) -> Floats:
    """By point: how far along its line it lies, from 0 to 1."""
    points, owner = lines.values, lines.owners
    steps = np.nan_to_num(distances(points[:-1], points[1:], geographic))
    return running_shares(np.where(owner[1:] == owner[:-1], steps, 0), lines)


def running_shares(steps: Floats, rows: Ragged) -> Floats:
    """By item: the share of its row's steps that come before it. steps[i] leads to item i + 1."""
    run, owner, last = np.append(0, steps.cumsum()), rows.owners, rows.first[1:] - 1
    run -= run[rows.first[:-1]][owner]
    shares = np.divide(run, run[last][owner], out=np.zeros(len(run)), where=run > 0)
    shares[last] = 1
    return shares


def edge_metres(network: Network) -> Floats | None:
    """By edge: its cost if that is a length, or else its length on the Earth, if that is known."""
    if unit := length_unit(network.about.unit):
        return network.costs * METRES_IN[unit]
    if network.xy is None or not network.about.geographic:
        return None
    return road_lengths(network)


def cost_shares(network: Network, edges: Ints, lines: Ragged) -> Floats:
    """By point of the edges' `road_lines`: the share of its edge's cost that comes before it.

    That goes by length, unless the reader knew where along the edge the speed changes.
    """
    if (stated := network.details.get("cost_share")) is not None:
        return between(0, stated.take(edges), 1).values
    return run_lengths(lines, network.about.geographic)


def stretch(network: Network, edge: int, start: float, end: float) -> Floats:
    """The points of an edge from one share of its cost to a later one."""
    line = road_lines(network, edges := np.array([edge]))
    shares = cost_shares(network, edges, line)
    ends = np.column_stack([np.interp([start, end], shares, axis) for axis in line.values.T])
    return np.vstack([ends[0], line.values[(shares > start) & (shares < end)], ends[1]])


def osm_node_at(network: Network, node: Id) -> tuple[Ints, Ints]:
    """The edges that run through or end at an OpenStreetMap node, and its position in each."""
    ids = network.details.get("osm_node")
    if ids is None or not (number := network.nodes.parse(node)):
        return np.zeros(0, int), np.zeros(0, int)
    _, edges, at = osm_points(network, np.array(number[:1]))
    return edges, at - ids.first[edges]


def osm_points(network: Network, nodes: Ints) -> tuple[Ints, Ints, Ints]:
    """Wherever one of these OpenStreetMap nodes lies: which it is, the edge, and its point."""
    (keys, order), first = _sorted_osm_nodes(network), network.details["osm_node"].first
    bounds = np.column_stack([keys.searchsorted(nodes, side) for side in ("left", "right")])
    found = Ragged(bounds.ravel(), order).take(2 * np.arange(len(nodes)))
    return (
        found.owners,
        first.searchsorted(found.values.astype(first.dtype), "right") - 1,
        found.values,
    )


def osm_segments(network: Network) -> tuple[Ints, Ints]:
    """By OpenStreetMap segment: the point of the shapes at which it begins, and its edge."""
    edge = network.details["osm_node"].owners
    at = np.flatnonzero(edge[1:] == edge[:-1])
    return at, edge[at]


@kept
def _sorted_osm_nodes(network: Network) -> tuple[Ints, Ints]:
    ids = network.details["osm_node"].values
    order = np.argsort(ids, kind="stable")
    return ids[order], order

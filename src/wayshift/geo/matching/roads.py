"""A network as the matcher sees it: lines on a plane, and the legal turns between them.

A point is a complex number, x + iy: in metres if the network is in degrees, else in its own units.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints, offsets, spans
from wayshift.core.jit import inline
from wayshift.geo.index import kept, node_points
from wayshift.geo.roads import road_lines
from wayshift.network.network import Network

Points = NDArray[np.complex128]

_SHORTEST = 1e-4  # of the mean edge: the length given to an edge that has none
_MARGIN = 5  # mean edges


class RoadGeometry(NamedTuple):
    first: Ints  # edge e runs through point[first[e]:first[e + 1]]
    point: Points
    offset: Floats  # by point: the distance to it along its edge
    length: Floats  # by edge; above 0
    head: Points  # by edge: where it ends
    leaving: Points  # by edge: its direction at its tail, of length 1 or 0
    arriving: Points  # and at its head
    turn_first: Ints  # edge e may be followed by the edges turn[turn_first[e]:turn_first[e + 1]]
    turn: Ints


@kept
def plane_roads(network: Network) -> RoadGeometry:
    """An edge with an unknown end has the mean length. It can be driven, but no ping lies on it."""
    lines = road_lines(network, np.arange(len(network.edges)))
    point, owner = on_plane(network, lines.values), lines.owners
    begin, last = lines.first[:-1].astype(np.int64), lines.first[1:].astype(np.int64) - 1
    step = np.nan_to_num(np.diff(point, prepend=point[:1]))
    step[begin] = 0
    run = np.abs(step).cumsum()
    offset = run - run[begin][owner]
    length = offset[last]
    mean = float(length[length > 0].mean()) if length.any() else 1.0
    placed = np.isfinite(point[begin] + point[last])
    length = np.where(placed, np.maximum(length, _SHORTEST * mean), mean)
    directions = np.sign(step[begin + 1]), np.sign(step[last])
    return RoadGeometry(
        lines.first, point, offset, length, point[last], *directions, *_turns(network)
    )


def _turns(network: Network) -> tuple[Ints, Ints]:
    layout = network.layout
    owner, pair = spans(layout.first, layout.arrival)
    real = layout.edge[pair] >= 0  # not a move into a wall
    sizes = np.bincount(owner[real], minlength=len(layout.arrival))
    return offsets(sizes), layout.edge[pair[real]].astype(np.uint32)


def on_plane(network: Network, xy: Floats) -> Points:
    """Rows of the network's coordinates as points. One that is nowhere on Earth is NaN."""
    if network.about.geographic:
        xy = np.column_stack(_projection(network)(xy[:, 0], xy[:, 1]))
    known = np.where(np.isfinite(xy).all(axis=1, keepdims=True), xy, np.nan)
    return np.ascontiguousarray(known, np.float64).view(np.complex128)[:, 0]


def near_map(roads: RoadGeometry, point: Points) -> Points:
    """The points, NaN where they lie so far outside the map that they should sway no estimate."""
    near, margin = np.ones(len(point), bool), _MARGIN * roads.length.mean()
    for part in (np.real, np.imag):
        low, high = np.nanmin(part(roads.point)), np.nanmax(part(roads.point))
        near &= np.abs(part(point) - (low + high) / 2) <= high - low + margin
    return point if near.all() else np.where(near, point, np.nan)


@kept
def _projection(network: Network) -> Any:
    """Stereographic, about the middle of the map: 1,000 km from there, lengths are 0.6% long."""
    from pyproj import Proj

    lon, lat = node_points(network).T
    middle = np.angle(np.nanmean(np.exp(1j * np.radians(lon))), deg=True)
    return Proj(proj="stere", lon_0=middle, lat_0=np.clip(np.nanmean(lat), -90, 90), ellps="WGS84")


@inline
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inline
def apart(a: complex, b: complex) -> float:
    return np.sqrt(dot(a - b, a - b))


@inline
def nearest_on(roads: RoadGeometry, segment: int, point: complex) -> tuple[float, float]:
    """For the segment that begins at a point of the roads: (squared distance, offset)."""
    start, offset = roads.point[segment], roads.offset[segment]
    along, size = roads.point[segment + 1] - start, roads.offset[segment + 1] - offset
    share = min(max(dot(point - start, along) / (size * size), 0.0), 1.0) if size > 0 else 0.0
    aside = point - start - complex(share * along.real, share * along.imag)
    return dot(aside, aside), offset + share * size

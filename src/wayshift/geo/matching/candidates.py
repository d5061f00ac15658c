"""The spots on the roads where a ping may have been sent from.

The search runs once a ping inside a kernel, which cannot call Shapely. So segments are hashed by
the square cells that they cross.
"""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints, group, offsets, spans
from wayshift.core.jit import inline
from wayshift.geo.matching.roads import RoadGeometry, nearest_on

MOST = 48  # candidates of one ping
_FAR = 2.0**40  # cells from the origin, past which a point is on no map


class SegmentGrid(NamedTuple):
    side: float
    first: Ints  # a bucket holds segment[first[b]:first[b + 1]]; their number is a power of 2
    segment: Ints  # the point of the roads at which it begins
    edge: Ints  # beside `segment`


class Candidates(NamedTuple):
    """The nearest spot on each of the edges near one ping."""

    edge: Ints
    offset: Floats
    squared: Floats  # distance
    slot: Ints  # by edge of the network: its place here, or -1


def new_candidates(edges: int) -> Candidates:
    return Candidates(
        np.zeros(MOST, np.int32), np.zeros(MOST), np.zeros(MOST), np.full(edges, -1, np.int8)
    )


def hash_segments(roads: RoadGeometry, radius: float) -> SegmentGrid:
    """An index for searches of about this radius."""
    owner = np.repeat(np.arange(len(roads.length), dtype=np.int32), np.diff(roads.first))
    step = np.diff(roads.point)
    segment = np.flatnonzero((owner[1:] == owner[:-1]) & np.isfinite(step))
    size = np.abs(step[segment])
    side = max(1.5 * radius, float(size.mean()) if len(size) else 0.0)
    # A piece no longer than a cell's side meets only the cells of its box's corners.
    pieces = (size // side).astype(np.int64) + 1
    of, at = spans(first := offsets(pieces), np.arange(len(segment)))
    stride = (step[segment] / pieces / side)[of]
    start = roads.point[segment][of] / side + (at - first[of]) * stride
    buckets = 2 << len(of).bit_length()
    ends = start, start + stride
    corners = [(np.floor(a.real), np.floor(b.imag)) for a in ends for b in ends]
    keys = [_bucket.py_func(x.astype(int), y.astype(int), buckets) for x, y in corners]  # type: ignore[attr-defined]
    pairs = np.sort(np.concatenate([segment[of] * buckets + key for key in keys]))
    members, bucket = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], buckets)
    first, order = group(bucket, buckets)
    return SegmentGrid(side, first, members[order].astype(np.uint32), owner[members[order]])


@inline
def _bucket(column: int, row: int, buckets: int) -> int:
    return (column * 73_856_093 ^ row * 19_349_663) & (buckets - 1)


@inline
def find_candidates(
    roads: RoadGeometry, cells: SegmentGrid, point: complex, radius: float, found: Candidates
) -> int:
    """Replace `found` with the edges within `radius`, or the nearest of them. Gives their count."""
    for at in range(MOST):
        found.slot[found.edge[at]] = -1
    x, y, reach, count = point.real / cells.side, point.imag / cells.side, radius / cells.side, 0
    if not abs(x) + abs(y) < _FAR:
        return 0
    for column in range(int(np.floor(x - reach)), int(np.floor(x + reach)) + 1):
        for row in range(int(np.floor(y - reach)), int(np.floor(y + reach)) + 1):
            bucket = _bucket(column, row, len(cells.first) - 1)
            for at in range(cells.first[bucket], cells.first[bucket + 1]):
                squared, offset = nearest_on(roads, cells.segment[at], point)
                if squared <= radius * radius:
                    count = _offer(found, count, cells.edge[at], offset, squared)
    return count


@inline
def _offer(found: Candidates, count: int, edge: int, offset: float, squared: float) -> int:
    at = int(found.slot[edge])
    if at < 0 and count < MOST:
        at, count = count, count + 1
    else:
        at = at if at >= 0 else int(found.squared.argmax())
        if squared >= found.squared[at]:
            return count
        found.slot[found.edge[at]] = -1
    found.edge[at], found.offset[at], found.squared[at] = edge, offset, squared
    found.slot[edge] = at
    return count

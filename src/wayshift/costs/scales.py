"""The groups of edges that may change together: districts, classes of road, and streets."""

import math
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats, Ints, Reals, group
from wayshift.core.jit import kernel
from wayshift.network.network import Network

CLASSES = 9

_SMALLEST_DISTRICT = 6  # edges, about
_DEEPEST = 7
_SPEED_STEP = 0.25  # between classes of road, in log speed
_LONGEST_STREET = 8  # edges
_AXES = 8
_STRAIGHT = math.cos(math.radians(30))


class Scales:
    """Each array gives every edge the number of its group. They are worked out on first use.

    Districts form a quadtree: the whole network, its quarters, their quarters and so on, cut at
    quantiles of the coordinates. Without coordinates, hop counts from far-apart nodes serve.
    """

    def __init__(self, network: Network, nominal: Floats) -> None:
        self.network, self._nominal = network, nominal
        wanted = math.log(max(len(nominal) / _SMALLEST_DISTRICT, 1), 4)
        self.depth = min(max(round(wanted), 2), _DEEPEST)

    def districts(self, depth: int) -> Ints:
        """The 4 ** depth districts of one size."""
        return self.leaves >> 2 * (self.depth - depth)

    def radius(self, depth: int) -> float:
        """About that of a district."""
        return float(np.ptp(self.positions, axis=0).mean()) / 2 ** (depth + 1) + 1e-100

    @cached_property
    def groups(self) -> list[Ints]:
        """Each edge's group at every scale, from the widest down."""
        heading = self.headings()
        axis = np.rint(np.arctan2(*heading.T) * (_AXES / math.pi)).astype(np.int32) % _AXES
        districts = [self.districts(depth) for depth in range(2, self.depth, 2)]
        return [self.classes, axis, *districts, self.roads[0], self.streets]

    @cached_property
    def leaves(self) -> Ints:
        """The smallest districts. Those of a larger district are numbered in a row."""
        network, side = self.network, 2**self.depth
        spread = np.array([int(f"{cell:b}", 4) for cell in range(side)], np.int32)
        leaves = np.zeros(len(network.tail), np.int32)
        for axis in range(2):
            by_node = self.positions[:, axis]
            sample = by_node[network.tail[:: len(leaves) // 20_000 + 1]]
            cuts = np.quantile(sample, np.arange(1, side) / side)
            leaves += (spread[cuts.searchsorted(by_node)] << axis)[network.tail]
        return leaves

    @cached_property
    def leaf_sizes(self) -> Ints:
        return np.bincount(self.leaves, minlength=4**self.depth)

    @cached_property
    def classes(self) -> Ints:
        """Roads of a like nominal speed. A grid, or a map without coordinates, has one class."""
        if self._points is None or self.network.grid:
            return np.zeros(len(self._nominal), np.int32)
        length = np.hypot(*self._directions.T)
        known = (length > 0) & (self._nominal > 0)
        speed = np.log(np.divide(length, self._nominal, out=np.ones(len(known)), where=known))
        steps = (speed - (np.median(speed[known]) if known.any() else 0)) / _SPEED_STEP
        return np.clip(np.rint(steps * known) + CLASSES // 2, 0, CLASSES - 1).astype(np.int32)

    @cached_property
    def streets(self) -> Ints:
        """The roads, cut into short runs."""
        road, place = self.roads
        runs = -(-np.bincount(road) // _LONGEST_STREET)
        return ((np.cumsum(runs) - runs)[road] + place // _LONGEST_STREET).astype(np.int32)

    @cached_property
    def roads(self) -> tuple[Ints, Ints]:
        """Each edge's road, and its place along it. The edges of a road carry straight on or,
        without coordinates, meet at no junction."""
        road, place = np.full((2, len(self._nominal)), -1, np.int32)
        entered = np.zeros(len(road), bool)
        entered[self.onward[self.onward >= 0]] = True
        _number_roads(self.onward, entered, road, place)
        return road, place

    @cached_property
    def onward(self) -> Ints:
        """By edge: the one that continues it along its road, or -1."""
        network, count = self.network, len(self._nominal)
        onward, leaving = np.full(count, -1, np.int32), group(network.tail, len(network.nodes))
        entered = np.zeros(count, bool)
        _link_roads(network.tail, network.head, *leaving, self.headings(), onward, entered)
        return onward

    def headings(self) -> Reals:
        """By edge: a unit vector, or zero if there are no coordinates."""
        heading = np.zeros((len(self._nominal), 2), np.float32)
        if self._points is not None:
            heading[:] = self._directions / (np.hypot(*self._directions.T)[:, None] + 1e-300)
        return heading

    @cached_property
    def lengths(self) -> Floats:
        """By edge, in any unit. Without coordinates, the nominal costs stand in."""
        from wayshift.geo.roads import road_lengths

        return self._nominal if self._points is None else np.nan_to_num(road_lengths(self.network))

    @property
    def positions(self) -> Floats:
        """By node: its coordinates, or the hop counts that stand in for them."""
        return self._hops if self._points is None else self._points

    @cached_property
    def _hops(self) -> Floats:
        return _hop_coordinates(self.network)

    @cached_property
    def street_sizes(self) -> Ints:
        return np.bincount(self.streets).astype(np.int32)

    @cached_property
    def _points(self) -> Floats | None:
        """By node: coordinates with the same scale on both axes."""
        points = self.network.coordinates
        if points is None:
            return None
        known = np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])
        if 2 * known.sum() < len(points):
            return None
        points = np.where(known[:, None], points, points[known.argmax()])
        if self.network.about.geographic:
            points[:, 0] *= math.cos(math.radians(points[0, 1]))
        return points

    @property
    def _directions(self) -> Floats:
        assert self._points is not None
        return np.asarray(self._points[self.network.head] - self._points[self.network.tail])


def _hop_coordinates(network: Network) -> Floats:
    """By node: how much nearer it is to one end of the network than to the other, on two axes."""
    count = len(network.nodes)
    first, order = group(np.append(network.tail, network.head), count)
    neighbours = np.append(network.head, network.tail)[order]

    def hops(start: np.intp) -> Ints:
        found = np.full(count, -1, np.int64)
        _breadth_first(first, neighbours, int(start), found, np.empty(count, np.int64))
        return found

    west = hops(hops(np.intp(0)).argmax())
    east = hops(west.argmax())
    north = hops(np.minimum(west, east).argmax())
    south = hops((north + np.minimum(west, east)).argmax())
    return np.column_stack([west - east, north - south]) + np.arange(count)[:, None] / count


@kernel
def _breadth_first(first: Ints, neighbours: Ints, start: int, hops: Ints, queue: Ints) -> None:
    """Hops from `start`. Each part that it does not reach is placed beyond the last."""
    size = read = 0
    for turn in range(len(hops) + 1):
        root = turn - 1 if turn else start
        if hops[root] < 0:
            hops[root], queue[size] = hops[queue[size - 1]] + 1 if size else 0, root
            size += 1
        while read < size:
            node = queue[read]
            read += 1
            for other in neighbours[first[node] : first[node + 1]]:
                if hops[other] < 0:
                    hops[other], queue[size] = hops[node] + 1, other
                    size += 1


@kernel
def _link_roads(
    tail: Ints, head: Ints, first: Ints, leaving: Ints, heading: Floats, onward: Ints, entered: Ints
) -> None:
    """Give each edge the one that continues it, if any. No edge continues two."""
    for edge in range(len(tail)):
        best, straightest, ways, only = -1, _STRAIGHT, 0, -1
        for at in range(first[head[edge]], min(first[head[edge] + 1], first[head[edge]] + 16)):
            other = leaving[at]
            if head[other] != tail[edge]:
                ways, only = ways + 1, other
                cosine = heading[edge, 0] * heading[other, 0] + heading[edge, 1] * heading[other, 1]
                if cosine > straightest:
                    best, straightest = other, cosine
        best = only if ways == 1 else best
        if best >= 0 and not entered[best]:
            onward[edge], entered[best] = best, True


@kernel
def _number_roads(onward: Ints, entered: Ints, road: Ints, place: Ints) -> None:
    count = 0
    for rings in range(2):
        for start in range(len(onward)):
            edge, length = start if rings or not entered[start] else -1, 0
            while edge >= 0 and road[edge] < 0:
                count += length == 0
                road[edge], place[edge] = count - 1, length
                edge, length = onward[edge], length + 1

"""The best paths of many trips at once, each between two spots on the roads."""

import numpy as np

from wayshift.core.arrays import Floats, Ints, offsets, spans
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.planning.hierarchy.upkeep import Topology
from wayshift.planning.partway import Links, Path, states_before
from wayshift.planning.planner import Planner

_BATCH = 50_000  # trips


class Journeys:
    """A spot is `along` the way through an `edge`, or through the opposite edge; 0 and 1 are its
    nodes. Both arrays have a column for the origins, and one for the destinations."""

    def __init__(self, network: Network) -> None:
        self.network, self._topology = network, Topology(network.layout)
        self._opposite = opposites(network)

    def paths(self, edge: Ints, along: Floats, costs: Floats) -> tuple[Ints, Path]:
        """By trip: its number of edges, 0 if it has no path. Then the paths, one after another.

        `costs` are by edge, and inf for one that is closed.
        """
        by_pair = np.append(costs, np.inf)[self.network.layout.edge]
        planner = Planner(self.network, by_pair, self._topology)
        planner.expect_paths(len(edge))
        parts = [
            self._batch(planner, edge[at : at + _BATCH], along[at : at + _BATCH], costs)
            for at in range(0, len(edge), _BATCH)
        ]
        sizes, edges, shares = map(np.concatenate, zip(*parts, strict=True))
        return sizes, Path(edges, shares)

    def _batch(
        self, planner: Planner, edge: Ints, along: Floats, costs: Floats
    ) -> tuple[Ints, Ints, Floats]:
        layout, count = self.network.layout, len(edge)
        sides = [self._links(planner, edge[:, end], along[:, end], end) for end in (0, 1)]
        ends = [links.as_ends(first, np.minimum(costs, 1e30)) for first, links in sides]
        middles, starts = [np.zeros(0, np.int64)] * count, np.full(count, -1)
        for trip, way in enumerate(planner.paths(*ends)):
            if way:
                middles[trip], _, starts[trip] = way
        inner = np.fromiter(map(len, middles), np.int64, count)
        first = offsets(inner + 2).astype(np.int64)
        edges, shares = np.full(first[-1], -1, np.int32), np.ones(first[-1], np.float32)
        within = np.ones(first[-1], bool)
        within[first[:-1]] = within[first[1:] - 1] = False
        edges[within] = np.concatenate([np.zeros(0, np.int64), *middles])
        lasts = np.where(inner > 0, layout.arrival[edges[first[1:] - 2]], starts)
        for (begins, links), each, state, at in zip(
            sides, ends, (starts, lasts), (first[:-1], first[1:] - 1), strict=True
        ):
            chosen = _cheapest(begins, links, each.extra, state)
            edges[at], shares[at] = links.edge[chosen], links.share[chosen]
        owner = Ragged(first, edges).owners
        road, between = self._within_a_road(edge, along)
        direct = road >= 0
        edges[(direct | (starts < 0))[owner]] = -1
        edges[first[:-1][direct]], shares[first[:-1][direct]] = road[direct], between[direct]
        kept = (edges >= 0) & (shares > 0)
        kept &= np.bincount(owner, kept & np.isinf(costs[edges]), count)[owner] == 0
        return np.bincount(owner[kept], minlength=count), edges[kept], shares[kept]

    def _links(self, planner: Planner, edge: Ints, along: Floats, end: int) -> tuple[Ints, Links]:
        """The links of each spot, and where they begin."""
        network, is_node = self.network, (along <= 0) | (along >= 1)
        spots, inner = np.flatnonzero(is_node), np.flatnonzero(~is_node)
        nodes = np.where(along[spots] <= 0, network.tail[edge[spots]], network.head[edge[spots]])
        owner, at = spans(planner.nodes[end].first, nodes)
        parts = [(spots[owner], *Links.at(planner.nodes[end].state[at]))]
        for road, before in ((edge, along), (self._opposite[edge], 1 - along)):
            spots = inner[road[inner] >= 0]
            if end:
                owner, states = states_before(network.layout, road[spots])
                spots = spots[owner]
            else:
                states = network.layout.arrival[road[spots]]
            parts.append((spots, states, road[spots], before[spots] if end else 1 - before[spots]))
        owner, *columns = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(owner, kind="stable")
        first = offsets(np.bincount(owner, minlength=len(edge)))
        return first, Links(*(column[order] for column in columns))

    def _within_a_road(self, edge: Ints, along: Floats) -> tuple[Ints, Floats]:
        """By trip: the edge on which it can go from end to end, or -1, and the share between."""
        opposite = self._opposite[edge[:, 0]]
        same, facing = edge[:, 1] == edge[:, 0], edge[:, 1] == opposite
        ahead = np.where(same, along[:, 1], 1 - along[:, 1]) - along[:, 0]
        inner = ((along > 0) & (along < 1)).all(axis=1)
        road = np.where(ahead >= 0, edge[:, 0], opposite)
        return np.where((same | facing) & inner, road, -1), np.abs(ahead)


def _cheapest(first: Ints, links: Links, extra: Floats, state: Ints) -> Ints:
    """By spot: its cheapest link at the given state."""
    owner = Ragged(first, links.state).owners
    order = np.lexsort((extra, links.state != state[owner], owner))
    return order[first[:-1]]


def opposites(network: Network) -> Ints:
    """By edge: one that joins the same nodes the other way, or -1."""
    tail, head, nodes = network.tail.astype(np.int64), network.head, len(network.nodes)
    keys, wanted = tail * nodes + head, head.astype(np.int64) * nodes + tail
    order = np.lexsort((network.costs, keys))
    at = order[np.minimum(keys[order].searchsorted(wanted), len(keys) - 1)]
    return np.where((keys[at] == wanted) & (tail != head), at, -1)

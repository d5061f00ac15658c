"""Rules of the road as twin edges and banned turns: U-turns and local access."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, group, spans
from wayshift.network.forbidden import with_twin_names
from wayshift.network.ids import Ids

U_TURN = 20.0  # seconds to turn round, as in OSRM's car profile
_NEAR = 60.0  # seconds of two-way road from a restriction within which U-turns are banned


@dataclass(eq=False)
class Turns:
    """A graph's edges followed by their twins, and the turns that are banned among them all."""

    tail: Ints  # by original edge
    head: Ints
    nodes: int
    of: Ints  # by edge or twin: its original
    banned: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    delay: Floats = field(init=False)  # by edge or twin: seconds on top of the original's
    sources: list[int] = field(default_factory=list)  # by twin that `copy` made: what it copied

    def __post_init__(self) -> None:
        self.delay = np.zeros(len(self.of))

    def after(self, edges: Ints) -> tuple[Ints, Ints]:
        """Every legal turn from these edges: the edge, and the next."""
        first, leaving = group(self.tail[self.of], self.nodes)
        owner, at = spans(first, self.head[self.of[edges]])
        a, b, size = edges[owner].astype(np.int64), leaving[at].astype(np.int64), len(self.of)
        legal = ~np.isin(a * size + b, self.banned @ [size, 1])
        return a[legal], b[legal]

    def copy(self, edges: Ints) -> None:
        """Give each of these a twin with the same bans."""
        edges, twin = np.unique(edges), np.full(len(self.of), -1)
        twin[edges] = len(twin) + np.arange(len(edges))
        self.of = np.append(self.of, self.of[edges])
        self.sources += edges.tolist()
        self.delay = np.append(self.delay, self.delay[edges])
        a, b = self.banned.T
        for pair in (twin[a], b), (a, twin[b]), (twin[a], twin[b]):
            self.ban(*pair)

    def ban(self, arriving: Ints, leaving: Ints) -> None:
        pairs = np.column_stack([arriving, leaving])
        self.banned = np.concatenate([self.banned, pairs[(pairs >= 0).all(axis=1)]])

    def ids(self, names: Any) -> Ids:
        """The originals' names as text, then `name~1`, `name~2`, ... for their twins."""
        return Ids(with_twin_names(names, self.of[len(names) :]))


def near_restrictions(turns: Turns, reverse: Ints, seconds: Floats) -> tuple[Flags, Flags]:
    """By original edge: whether a U-turn at its end is near a banned turn, or just beyond those.

    A best route turns round only to get past a ban, and as soon as it may. The second set reaches
    so far that driving on to turn for nothing saves no time. So other edges need no state.
    """
    two_way = reverse >= 0
    near = two_way & _within(turns, two_way, seconds, turns.of[turns.banned[:, 0]], _NEAR)
    first = two_way & ~near & np.isin(turns.tail, turns.head[near])
    further = two_way & _within(turns, two_way, seconds, np.flatnonzero(first), U_TURN / 2)
    return near, (first | further) & ~near


def _within(turns: Turns, roads: Flags, seconds: Floats, edges: Ints, limit: float) -> Flags:
    """By original edge: whether it starts under `limit` along `roads` from the end of `edges`."""
    reached, chosen = np.full(turns.nodes, np.inf), np.flatnonzero(roads)
    frontier = np.unique(turns.head[edges])
    reached[frontier] = 0
    first, leaving = group(turns.tail[chosen], turns.nodes)
    while len(frontier):
        edges = chosen[leaving[spans(first, frontier)[1]]]
        time, heads = reached[turns.tail[edges]] + seconds[edges], turns.head[edges]
        better = time < np.minimum(reached[heads], limit)
        np.minimum.at(reached, heads[better], time[better])
        frontier = np.unique(heads[better])
    return np.isfinite(reached[turns.tail])


def control_u_turns(
    turns: Turns, reverse: Ints, near: Flags, beyond: Flags, local: Flags, blind: Flags
) -> None:
    """Ban turning round at the end of `near` edges. Delay it `beyond`, and where no road leads on.

    A `blind` edge ends at a barrier, and a `local` one is a way on only for local traffic.
    """
    a, b = turns.after(np.flatnonzero(near))
    b = turns.of[b]
    delayed = near | beyond
    delayed[a[(b != reverse[a]) & ~blind[b] & (local[a] | ~local[b])]] = False
    count = len(turns.of)
    a, b = turns.after(np.flatnonzero(delayed[turns.of] & ~blind[turns.of]))
    turns.copy(b[turns.of[b] == reverse[turns.of[a]]])
    turns.delay[count:] += U_TURN
    a, b = turns.after(np.flatnonzero((near | beyond)[turns.of]))
    wrong = (turns.of[b] == reverse[turns.of[a]]) & ~(delayed[turns.of[a]] & (b >= count))
    turns.ban(a[wrong], b[wrong])


def with_pockets(turns: Turns, local: Flags, drivable: Flags) -> Flags:
    """The `local` edges, and the others that only they join to the main body of the roads."""
    if not local.any():
        return local
    from scipy.sparse.csgraph import connected_components, dijkstra

    whole, public = _matrix(turns, drivable), _matrix(turns, drivable & ~local)
    island = connected_components(whole, connection="weak")[1]
    part = connected_components(public, connection="strong")[1]
    order = np.lexsort((-np.bincount(part)[part], island))
    cores = order[np.unique(island[order], return_index=True)[1]]

    def gained(graphs: tuple[Any, Any]) -> Flags:
        by_all, by_public = (dijkstra(graph, indices=cores, min_only=True) for graph in graphs)
        return np.isfinite(by_all) & np.isinf(by_public)

    return local | gained((whole, public))[turns.tail] | gained((whole.T, public.T))[turns.head]


def bar_through_traffic(turns: Turns, local: Flags, near: Flags, lifted: Flags) -> range:
    """A route may use `local` edges at its start and at its end, but not in between.

    Traffic from other roads enters on twins, which lead only to twins. An area with one entrance
    needs none, unless it is `near` a restriction and so a place to turn round.

    An edge whose rule is `lifted` at times also gets a twin that is a public road. These twins are
    returned, to be closed while the rule holds.
    """
    if not local.any():
        return range(0)
    from scipy.sparse.csgraph import connected_components

    area = connected_components(_matrix(turns, local), connection="weak")[1]
    gates = np.union1d(turns.tail[~local], turns.head[~local])
    tempting = np.bincount(area[gates], minlength=turns.nodes) > 1
    tempting[area[np.append(turns.tail[near], turns.head[near])]] = True
    roads, before = local & tempting[area[turns.tail]], len(turns.of)
    turns.copy(np.flatnonzero((roads & lifted)[turns.of]))
    count = len(turns.of)
    turns.copy(np.flatnonzero(roads[turns.of[:before]]))
    guarded = roads[turns.of]
    guarded[before:count] = False
    a, b = turns.after(np.flatnonzero(np.isin(turns.head[turns.of], turns.tail[roads])))
    wrong = np.where(guarded[a], (a >= count) != (b >= count), guarded[b] & (b < count))
    turns.ban(a[wrong], b[wrong])
    a, b = turns.after(np.arange(count, len(turns.of)))
    turns.ban(a[b < count], b[b < count])
    return range(before, count)


def _matrix(turns: Turns, chosen: Flags) -> Any:
    from scipy.sparse import csr_array

    ends = turns.tail[chosen].astype(np.int32), turns.head[chosen].astype(np.int32)
    return csr_array((np.ones(len(ends[0])), ends), shape=(turns.nodes, turns.nodes))

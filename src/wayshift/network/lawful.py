"""Rules of the road as twin edges and banned turns, and the rule for U-turns."""

from collections.abc import Iterable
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
    windows: dict[int, tuple[str, ...]] = field(default_factory=dict)  # that close an edge or twin
    delay: Floats = field(init=False)  # by edge or twin: seconds on top of the original's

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
        """Give each of these a twin with the same bans, delay and windows."""
        edges, twin = np.unique(edges), np.full(len(self.of), -1)
        twin[edges] = len(twin) + np.arange(len(edges))
        self.of = np.append(self.of, self.of[edges])
        self.windows |= {twin.item(e): self.windows[e] for e in edges.tolist() if e in self.windows}
        self.delay = np.append(self.delay, self.delay[edges])
        a, b = self.banned.T
        for pair in (twin[a], b), (a, twin[b]), (twin[a], twin[b]):
            self.ban(*pair)

    def ban(self, arriving: Ints, leaving: Ints) -> None:
        pairs = np.column_stack([arriving, leaving])
        self.banned = np.concatenate([self.banned, pairs[(pairs >= 0).all(axis=1)]])

    def close_during(self, edge: int, windows: Iterable[str]) -> None:
        if added := tuple(windows):
            self.windows[edge] = self.windows.get(edge, ()) + added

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

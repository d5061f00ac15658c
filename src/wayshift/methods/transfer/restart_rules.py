"""Starting episodes where the TD error is: the Error and W-Copy rules of Otaki et al.

Before each batch of episodes, TD errors are measured by probes. Only errors that the last batch
can have changed are measured again, so a batch costs what it touches and not the whole map.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Flags, Floats, Ints, Layout
from wayshift.core.jit import inline, kernel
from wayshift.core.random import below, uniform
from wayshift.loop.episodes import next_start, probed, touched
from wayshift.loop.q_table import QTable
from wayshift.loop.rules import epsilon_greedy
from wayshift.methods.transfer.td_errors import Trails, sum_along

NEVER = 2**30  # the hop count of a state that the frontier does not reach
# Outside the hops an error weighs next to nothing: it is drawn only if none is left inside.
_OUTSIDE = 1e-100
_TREE_DEPTH = 20  # roughly: what one update of the sum tree costs, in sums
_SETTLED = 0.1  # of the peak error inside the hops
_STALLED = 0.95  # of the last batch's error

PROGRESS = np.dtype(
    [
        ("left", "i8"),  # episodes in this batch
        ("radius", "i8"),  # k, the number of hops
        ("inside", "i8"),  # how much of the ring lies within the radius
        ("measured", "i8"),  # 1 once this batch's errors are known
        ("deferred", "i8"),  # 1 while so many are probed that the tree is summed once, afterwards
        ("peak", "f8"),
        ("last", "f8"),
    ]
)


class Pending(NamedTuple):
    """A set of small integers that is also a stack."""

    items: Ints  # items[0] is the size
    held: Flags


class ErrorStarts(NamedTuple):
    """A slot is what carries an error: a state, or a pair if `two_way`."""

    layout: Layout
    batch_size: int
    two_way: bool
    probes_all: bool  # every error is measured every batch
    stray: float  # the chance that a probe takes a random move, and not the greedy one
    follows: bool  # a state's error sums the TD errors along its trail
    trails: Trails
    any_predecessor: bool  # moves are random, so any pair into a state depends on its value
    floor: float  # smaller errors count as none
    ring: Ints  # the states to start in, by their first hop
    hops: Ints  # by state: the first even and the first odd k with the state in H^k
    closeness: Floats  # by state: w(s)
    known_value: Floats  # by state: its value when its predecessors were last probed
    error: Floats  # by slot
    sums: Floats  # a sum tree over the slots' weights
    to_probe: Pending  # slots
    stale: Pending  # slots whose own value this batch has changed
    changed: Pending  # their states
    progress: NDArray[Any]


def new_pending(count: int) -> Pending:
    return Pending(np.zeros(count + 1, np.uint32), np.zeros(count, bool))


def with_reach(starts: ErrorStarts, hops: Ints, closeness: Floats) -> ErrorStarts:
    """The rule with its hops spreading anew from another frontier. It keeps the errors measured."""
    ring = np.sort(starts.ring)
    progress = np.zeros(1, PROGRESS)
    progress["radius"], progress["last"] = 1, np.inf  # the first batch widens it to 2
    progress["deferred"] = 1
    return starts._replace(
        ring=ring[np.argsort(hops[ring].min(axis=1), kind="stable")],
        hops=hops,
        closeness=closeness,
        sums=np.append(np.zeros(len(starts.error)), starts.error * _OUTSIDE),
        progress=progress,
    )


@inline
def _add(pending: Pending, item: int) -> None:
    if not pending.held[item]:
        pending.held[item] = True
        pending.items[0] += 1
        pending.items[pending.items[0]] = item


@inline
def _take(pending: Pending) -> np.uint32:
    item = pending.items[pending.items[0]]
    pending.items[0] -= 1
    pending.held[item] = False
    return item


@inline
def _inside(starts: ErrorStarts, state: int) -> bool:
    return min(starts.hops[state, 0], starts.hops[state, 1]) <= starts.progress[0]["radius"]


@inline
def _weigh(starts: ErrorStarts, slot: int, state: int) -> None:
    scale = starts.closeness[state] if _inside(starts, state) else _OUTSIDE
    at, total = np.uint32(len(starts.error) + slot), starts.error[slot] * scale
    if starts.sums[at] != total:
        starts.sums[at] = total
        while at > 1 and not starts.progress[0]["deferred"]:
            total += starts.sums[at ^ 1]
            at = np.uint32(at >> 1)
            starts.sums[at] = total


@inline
def _draw(starts: ErrorStarts, rng: Ints) -> np.uint32:
    at, left = np.uint32(1), uniform(rng) * starts.sums[1]
    while at < len(starts.error):
        lower = starts.sums[2 * at]
        higher = (left >= lower) & (starts.sums[2 * at + 1] > 0.0)
        at, left = np.uint32(2 * at + higher), left - higher * lower
    slot = np.uint32(at - len(starts.error))
    return starts.layout.source[slot] if starts.two_way else slot


@inline
def _queue_state(starts: ErrorStarts, state: int) -> None:
    if not starts.two_way:
        _add(starts.to_probe, state)
    else:
        for pair in range(starts.layout.first[state], starts.layout.first[state + 1]):
            _add(starts.to_probe, pair)


@inline
def _widen(starts: ErrorStarts, radius: int) -> None:
    now = starts.progress[0]
    now["radius"] = radius
    while now["inside"] < len(starts.ring) and _inside(starts, starts.ring[now["inside"]]):
        state = starts.ring[now["inside"]]
        now["inside"] += 1
        if starts.two_way:
            _queue_state(starts, state)
        else:
            _weigh(starts, state, state)


@kernel
def _open_batch(starts: ErrorStarts, table: QTable) -> None:
    """Queue every error that may differ from what was last measured."""
    layout, now = starts.layout, starts.progress[0]
    now["left"], now["measured"] = starts.batch_size, 0
    while starts.stale.items[0]:
        _add(starts.to_probe, _take(starts.stale))
    while starts.changed.items[0]:
        state = _take(starts.changed)
        if abs(table.value[state] - starts.known_value[state]) > starts.floor:
            starts.known_value[state] = table.value[state]
            for at in range(layout.into_first[state], layout.into_first[state + 1]):
                pair, before = layout.into[at], layout.source[layout.into[at]]
                if starts.two_way:
                    _add(starts.to_probe, pair)
                elif starts.any_predecessor or table.best[before] == pair:
                    _add(starts.to_probe, before)
    if starts.probes_all:
        for at in range(len(starts.ring)):
            _queue_state(starts, starts.ring[at])
    _widen(starts, now["radius"] if starts.two_way else min(now["radius"] + 1, NEVER - 1))


@kernel
def _widen_if_settled(starts: ErrorStarts) -> None:
    """Go half as far again once the error inside has died down, or has stopped falling."""
    now, total = starts.progress[0], starts.sums[1]
    settled = total <= _SETTLED * now["peak"] or total >= _STALLED * now["last"]
    now["peak"], now["last"], now["measured"] = max(now["peak"], total), total, 1
    if settled and now["inside"] < len(starts.ring):
        state = starts.ring[now["inside"]]
        nearest = min(starts.hops[state, 0], starts.hops[state, 1])
        now["peak"], now["last"], now["measured"] = 0.0, np.inf, 0
        _widen(starts, max(nearest, now["radius"] + 1 + now["radius"] // 2))


@kernel
def _weigh_trails(starts: ErrorStarts) -> None:
    totals = starts.trails.totals[sum_along(starts.trails)]
    starts.progress[0]["measured"] = starts.progress[0]["deferred"] = 1
    for state in starts.ring:
        starts.error[state] = abs(totals[state]) if abs(totals[state]) > starts.floor else 0.0
        _weigh(starts, state, state)


@inline
def hop_count(even: int, odd: int, radius: int) -> int:
    """How many of H^1..H^radius hold a state. Hops go both ways, so it recurs every second one."""
    return max(0, (radius - even) // 2 + 1) + max(0, (radius - odd) // 2 + 1)


@next_start.of(ErrorStarts)
def _start_by_error(starts: Any, table: QTable, rng: Ints) -> tuple[int, int]:
    now = starts.progress[0]
    if now["left"] == 0:
        _open_batch(starts, table)
    while True:
        now["deferred"] |= starts.to_probe.items[0] * _TREE_DEPTH > len(starts.error)
        while starts.to_probe.items[0]:
            slot = _take(starts.to_probe)
            if not starts.two_way:
                if table.best[slot] != NO_PAIR and starts.stray:
                    return int(slot), int(epsilon_greedy(table, slot, starts.stray, rng))
                if table.best[slot] != NO_PAIR:
                    return int(slot), int(table.best[slot])
            elif table.q[slot] > -np.inf and _inside(starts, starts.layout.source[slot]):
                return int(starts.layout.source[slot]), int(slot)
        if starts.follows and not now["measured"]:
            _weigh_trails(starts)
        if now["deferred"]:
            for at in range(len(starts.error) - 1, 0, -1):
                starts.sums[at] = starts.sums[2 * at] + starts.sums[2 * at + 1]
            now["deferred"] = 0
        if now["measured"] or not starts.two_way:
            break
        _widen_if_settled(starts)
    now["left"] -= 1
    while starts.sums[1] > 0.0:
        # The tree leaves out the hop count, which changes everywhere each batch. Rejection adds it.
        state, radius = _draw(starts, rng), now["radius"]
        count = hop_count(starts.hops[state, 0], starts.hops[state, 1], radius)
        if starts.two_way or count == 0 or below(rng, radius) < count:
            return int(state), -1
    return int(starts.ring[below(rng, len(starts.ring))]), -1


@probed.of(ErrorStarts)
def _note_error(
    starts: Any, table: QTable, state: int, pair: int, target: float, onward: int
) -> bool:
    delta = target - (table.q[pair] if starts.two_way else table.value[state])
    wrong = abs(delta) > starts.floor
    if starts.follows:
        starts.trails.delta[state] = delta if wrong else 0.0
        starts.trails.successor[state] = len(starts.error) if onward < 0 else onward
        return False
    matters = not starts.two_way or pair == table.best[state] or target > table.value[state]
    slot = np.uint32(pair if starts.two_way else state)
    starts.error[slot] = abs(delta) if wrong and matters else 0.0
    _weigh(starts, slot, state)
    return starts.two_way and wrong


@touched.of(ErrorStarts)
def _note_change(starts: Any, state: int, pair: int) -> None:
    _add(starts.changed, state)
    _add(starts.stale, np.uint32(pair if starts.two_way else state))


@kernel
def count_hops(first: Ints, neighbour: Ints, seeds: Ints, hops: Ints, queue: Ints) -> None:
    """Fill `hops` with the shortest even and odd walk of at least one hop from any seed."""
    read, size = -len(seeds), 0
    while read < size:
        if read < 0:
            node, count = int(seeds[read]), 1
        else:
            node = int(queue[read] >> 1)
            count = hops[node, queue[read] & 1] + 1
        read += 1
        for at in range(first[node], first[node + 1]):
            if hops[neighbour[at], count & 1] == NEVER:
                hops[neighbour[at], count & 1] = count
                queue[size] = 2 * neighbour[at] + (count & 1)
                size += 1

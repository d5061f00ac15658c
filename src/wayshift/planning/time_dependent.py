"""The quickest way from a given time, where costs depend on the time.

An edge is travelled at the speed of whichever minute it is (Ichoua, Gendreau and Potvin, 2003).
A trip waits at the start of an edge until it can cross without meeting a closure. So leaving later
never means arriving earlier (the FIFO property), and Dijkstra's algorithm is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout
from wayshift.core.heap import Heap, pop, push
from wayshift.core.hints import signed
from wayshift.core.jit import concurrent, hook, inline, kernel
from wayshift.planning.partway import Links, Path

MINUTE = 60.0
_WEEK = 7 * 24 * 60  # minutes


class Closures(NamedTuple):
    """The spans of time in which edges are closed, each edge's in the order that they begin."""

    first: Ints  # by edge: where its spans start; not read if there are none at all
    spans: Floats  # rows of a beginning and an end, which may be inf
    lead: float  # seconds by which their clock is ahead of the search's


NO_CLOSURES = Closures(np.zeros(0, np.int64), np.zeros((0, 2)), 0.0)


class Roads(NamedTuple):
    """All that the time along an edge depends on."""

    costs: Any  # of a type that `cost_at` knows
    unit: float  # seconds in a unit of cost
    closures: Closures


@hook
def cost_at(costs: Any, edge: int, time: float) -> float:
    """What an edge would cost at the speed of this time. It is given by the type of `costs`."""
    return np.nan


@inline
def _crossing(costs: Any, edge: int, now: float, unit: float, share: float) -> float:
    """The seconds that a share of an edge takes from `now`. A unit of cost is `unit` seconds."""
    if share == 0:
        return 0.0
    minute = MINUTE * np.floor(now / MINUTE)
    done, taken, room = 0.0, 0.0, minute + MINUTE - now
    for _ in range(_WEEK):
        whole = share * unit * cost_at(costs, edge, minute)
        if (1 - done) * whole <= room:
            return taken + (1 - done) * whole
        done, taken, minute, room = done + room / whole, taken + room, minute + MINUTE, MINUTE
    return taken / max(done, 1e-300)  # it goes on at the pace of that week


@inline
def _passage(roads: Roads, edge: int, now: float, share: float) -> tuple[float, float]:
    """The seconds of waiting before an edge and then of crossing it, from `now`."""
    costs, unit, closures = roads
    wait, crossing = 0.0, _crossing(costs, edge, now, unit, share)
    if share == 0 or not len(closures.spans):
        return wait, crossing
    for span in range(closures.first[edge], closures.first[edge + 1]):
        begin = closures.spans[span, 0] - closures.lead - now
        end = closures.spans[span, 1] - closures.lead - now
        if wait < begin and wait + crossing <= begin:
            break
        if end == np.inf:
            return np.inf, crossing
        if wait < end:
            wait, crossing = end, _crossing(costs, edge, now + end, unit, share)
    return wait, crossing


@inline
def _delay(roads: Roads, edge: int, now: float, share: float) -> float:
    wait, crossing = _passage(roads, edge, now, share)
    return wait + crossing


@kernel
def time_path(roads: Roads, path: Path, depart: float, waits: Floats, crossings: Floats) -> None:
    """Write the seconds spent before each edge of a path, and on it."""
    spent = 0.0
    for at, edge in enumerate(path.edges):
        waits[at], crossings[at] = _passage(roads, edge, depart + spent, path.shares[at])
        spent += waits[at] + crossings[at]
        if spent == np.inf:
            return


@inline
def _set_out(
    roads: Roads, start: Links, depart: float, spent: Floats, came_by: Ints, heap: Heap
) -> None:
    for link, target in enumerate(start.state):
        then = _delay(roads, start.edge[link], depart, start.share[link])
        if then < spent[target]:
            spent[target], came_by[target] = then, -1 - link
            push(heap, target, -then)


@inline
def _go_on(
    layout: Layout,
    usable: Flags,
    roads: Roads,
    state: int,
    now: float,
    spent: Floats,
    came_by: Ints,
    heap: Heap,
) -> None:
    for pair in range(layout.first[state], layout.first[state + 1]):
        edge, onward = layout.edge[pair], layout.target[pair]
        if edge >= 0 and usable[edge] and spent[onward] > spent[state]:
            then = spent[state] + _delay(roads, edge, now, 1.0)
            if then < spent[onward]:
                spent[onward], came_by[onward] = then, pair
                push(heap, onward, -then)


@kernel
def earliest_arrival(
    layout: Layout,
    usable: Flags,
    roads: Roads,
    start: Links,
    end: Links,
    depart: float,
    spent: Floats,
    came_by: Ints,
    heap: Heap,
) -> int:
    """The link of `end` that arrives first, or -1. `spent`, in seconds, starts at inf.

    `came_by` gets the pair that leads to each state, or -1 less the link of `start` that does.
    """
    _set_out(roads, start, depart, spent, came_by, heap)
    best, last = np.inf, -1
    while heap.item[0] and -heap.key[1] < best:
        state = pop(heap)
        now = depart + spent[state]
        for link in range(len(end.state)):
            if end.state[link] == state:
                then = spent[state] + _delay(roads, end.edge[link], now, end.share[link])
                if then < best:
                    best, last = then, link
        _go_on(layout, usable, roads, state, now, spent, came_by, heap)
    return last


@concurrent
def earliest_arrivals(
    layout: Layout,
    usable: Flags,
    roads: Roads,
    start: Links,
    first: Ints,
    ends: Links,
    wanted: Flags,
    depart: float,
    spent: Floats,
    came_by: Ints,
    heap: Heap,
    seconds: Floats,
) -> None:
    """The time to each of many places, whose links begin at `first` and leave `wanted` states."""
    missing, heap.item[0] = signed(0), 0
    for each in range(len(spent)):
        spent[each], heap.place[each] = np.inf, 0
        missing += wanted[each]
    _set_out(roads, start, depart, spent, came_by, heap)
    while heap.item[0] and missing:
        state = pop(heap)
        missing -= wanted[state]
        _go_on(layout, usable, roads, state, depart + spent[state], spent, came_by, heap)
    for place in range(len(seconds)):
        seconds[place] = np.inf
        for link in range(first[place], first[place + 1]):
            then = spent[ends.state[link]]
            if then < seconds[place]:
                then += _delay(roads, ends.edge[link], depart + then, ends.share[link])
                seconds[place] = min(seconds[place], then)

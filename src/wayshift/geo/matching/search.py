"""The best transition to each candidate of a fix, from all the earlier states at once.

Detours and turns add up along a route, so one A* search serves every pair of states: each state
is a source, labelled with its score. Labels are by edge, at its head, so that turns can be priced.
"""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.heap import Heap, new_heap, pop, push
from wayshift.core.jit import inline
from wayshift.geo.matching.candidates import MOST, Candidates
from wayshift.geo.matching.lattice import BEGAN, STAYED, Lattice
from wayshift.geo.matching.model import Model, longest, timing
from wayshift.geo.matching.roads import RoadGeometry, apart

_LABEL = np.dtype(
    [("score", "f8"), ("seconds", "f8"), ("step", "i8"), ("parent", "i4"), ("source", "i4")]
)


class TargetFix(NamedTuple):
    """The fix that is being reached."""

    number: int  # no two steps of a search have the same
    point: complex
    time: float
    rate: float  # the penalty of a unit of weight
    candidates: int


class TransitionSearch(NamedTuple):
    penalty: Floats  # by turn
    label: np.ndarray  # by edge; valid if its step is this one
    heap: Heap
    # By candidate:
    emission: Floats
    score: Floats  # with the emission
    source: Ints  # the state that it is best reached from
    way: Ints  # the edge before its own, or STAYED, or BEGAN


def new_search(edges: int, penalty: Floats) -> TransitionSearch:
    by_candidate = (np.zeros(MOST, kind) for kind in (float, float, np.int32, np.int32))
    return TransitionSearch(penalty, np.zeros(edges, _LABEL), new_heap(edges), *by_candidate)


@inline
def reset(search: TransitionSearch, count: int) -> None:
    heap = search.heap
    for at in range(1, heap.item[0] + 1):
        heap.place[heap.item[at]] = 0
    heap.item[0] = 0
    for at in range(count):
        search.score[at], search.way[at] = np.inf, BEGAN


@inline
def add_source(
    roads: RoadGeometry,
    model: Model,
    found: Candidates,
    search: TransitionSearch,
    step: TargetFix,
    lattice: Lattice,
    state: int,
    score: float,
    taken: float,
) -> None:
    """Let routes leave from a state. A spot behind it on its own edge is put down to noise."""
    edge, offset = lattice.edge[state], lattice.offset[state]
    length, weight, seconds = roads.length[edge], model.weight[edge], model.seconds[edge]
    at = found.slot[edge]
    if at >= 0:
        ahead = found.offset[at] - offset
        expected = seconds * max(ahead, 0.0) / length
        stayed = score + step.rate * weight * ahead / length
        if ahead < 0:
            stayed += (ahead / (2 * model.noise)) ** 2
        _arrive(model, search, at, stayed, expected, taken, state, STAYED)
    rest = 1 - offset / length
    score += step.rate * weight * rest
    _label(roads, model, search, step, edge, score, seconds * rest, -1, state)


@inline
def _arrive(
    model: Model,
    search: TransitionSearch,
    at: int,
    score: float,
    expected: float,
    taken: float,
    source: int,
    way: int,
) -> bool:
    """Offer a route to a candidate. Says whether it is the best so far."""
    score += search.emission[at]
    if score >= search.score[at] or expected > longest(model, taken):
        return False
    score += timing(model, expected, taken)
    if score >= search.score[at]:
        return False
    search.score[at], search.source[at], search.way[at] = score, source, way
    return True


@inline
def _label(
    roads: RoadGeometry,
    model: Model,
    search: TransitionSearch,
    step: TargetFix,
    edge: int,
    score: float,
    seconds: float,
    parent: int,
    source: int,
) -> None:
    label = search.label[edge]
    if label.step == step.number and (score >= label.score or not search.heap.place[edge]):
        return
    label.step, label.score, label.seconds = step.number, score, seconds
    label.parent, label.source = parent, source
    left = apart(roads.head[edge], step.point)
    push(search.heap, edge, -score - (step.rate * model.lightest * left if left > 0 else 0.0))


@inline
def _horizon(model: Model, search: TransitionSearch, count: int, ceiling: float) -> float:
    """The estimate past which a route can better no candidate that would be kept."""
    for at in range(count):
        ceiling = min(ceiling, search.score[at] + model.prior.beam)
    horizon = -np.inf
    for at in range(count):
        horizon = max(horizon, min(search.score[at], ceiling) - search.emission[at])
    return horizon


@inline
def explore(
    roads: RoadGeometry,
    model: Model,
    found: Candidates,
    search: TransitionSearch,
    step: TargetFix,
    lattice: Lattice,
    times: Floats,
    ceiling: float,
) -> None:
    """Run the search from its sources. `times` are by fix. No score above `ceiling` is wanted."""
    heap, horizon = search.heap, _horizon(model, search, step.candidates, ceiling)
    while heap.item[0] and -heap.key[1] < horizon:
        edge = pop(heap)
        label = search.label[edge]
        seconds, source = label.seconds, label.source
        taken = step.time - times[lattice.fix[source]]
        if seconds > longest(model, taken):
            continue
        for turn in range(roads.turn_first[edge], roads.turn_first[edge + 1]):
            onto, score = roads.turn[turn], label.score + search.penalty[turn]
            whole, more = step.rate * model.weight[onto], model.seconds[onto]
            at = found.slot[onto]
            if at >= 0:
                share = found.offset[at] / roads.length[onto]
                there, expected = score + share * whole, seconds + share * more
                if _arrive(model, search, at, there, expected, taken, source, edge):
                    horizon = _horizon(model, search, step.candidates, ceiling)
            _label(roads, model, search, step, onto, score + whole, seconds + more, edge, source)

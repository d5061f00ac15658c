"""The states that the Viterbi algorithm keeps, fix after fix, and the way back through them."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import inline, kernel

OFF_MAP = -1  # as the edge of a state
STAYED, BEGAN = -1, -2  # as the way to a state: along the edge of the one before, or by no route


class Lattice(NamedTuple):
    """The first state of each fix is the one off the map. The rest is by state."""

    layer: Ints  # the i-th fix owns the states layer[i] to layer[i + 1]
    fix: Ints
    edge: Ints
    offset: Floats
    score: Floats  # the least sum of penalties that leads to it
    before: Ints  # the state that it does so from; -1 for none
    joined: Flags  # a route leads from that state
    route_first: Ints  # the edges entered on it are route[route_first[s]:route_first[s + 1]],
    route: Ints  # the last first


def new_lattice(fixes: int, states: int, edges: int) -> Lattice:
    def whole(size: int) -> Ints:
        return np.zeros(size, np.int32)

    return Lattice(
        layer=whole(fixes + 1),
        fix=whole(states),
        edge=whole(states),
        offset=np.zeros(states),
        score=np.zeros(states),
        before=whole(states),
        joined=np.zeros(states, bool),
        route_first=whole(states + 1),
        route=whole(edges),
    )


@inline
def add_state(
    lattice: Lattice, fix: int, edge: int, offset: float, score: float, before: int, joined: bool
) -> int:
    """Append a state, with an empty route, to those of the latest fix."""
    state = lattice.layer[fix + 1]
    lattice.layer[fix + 1] += 1
    lattice.fix[state], lattice.edge[state], lattice.offset[state] = fix, edge, offset
    lattice.score[state], lattice.before[state], lattice.joined[state] = score, before, joined
    lattice.route_first[state + 1] = lattice.route_first[state]
    return state


@inline
def best_state(lattice: Lattice, fix: int) -> int:
    best = lattice.layer[fix]
    for state in range(best + 1, lattice.layer[fix + 1]):
        if lattice.score[state] < lattice.score[best]:
            best = state
    return best


@kernel
def trace_back(lattice: Lattice, fixes: int, chosen: Ints) -> None:
    """By fix: its state on the best path. One that is passed over keeps its -1."""
    state = best_state(lattice, fixes - 1)
    while state >= 0:
        chosen[lattice.fix[state]] = state
        state = lattice.before[state]

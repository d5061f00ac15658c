"""Readings of the "sample-based TD error" by which Otaki et al. weigh a start s.

With delta(s, a) = r + gamma V(s') - V(s) for one sampled move:

    greedy      |delta(s, a)| for the greedy move
    on-policy   the same for an epsilon-greedy move, drawn anew each batch
    any-move    the same for a move drawn uniformly
    rollout     |sum over k of gamma^k delta(s_k, a_k)| along the greedy policy from s_0 = s,
                which telescopes to that policy's return from s, less V(s)
"""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import kernel

DEFINITIONS = ("greedy", "on-policy", "any-move", "rollout")


class Trails(NamedTuple):
    """The last probe of each state's greedy move. One more state stands for the episode's end."""

    discount: float
    delta: Floats  # by state
    successor: Ints  # by state
    totals: Floats  # two rows by state, to work in
    jumps: Ints  # likewise


def new_trails(states: int, discount: float) -> Trails:
    shape, end = (2, states + 1), np.full(states + 1, states)
    return Trails(discount, np.zeros(states + 1), end, np.zeros(shape), np.zeros(shape, np.int64))


@kernel
def sum_along(trails: Trails) -> int:
    """Sum delta over the next n moves, n doubling past the states. Returns the row of `totals`.

    E_2n(s) = E_n(s) + gamma^n E_n(the state n moves after s).
    """
    totals, jumps = trails.totals, trails.jumps
    for state in range(len(trails.delta)):
        totals[0, state], jumps[0, state] = trails.delta[state], trails.successor[state]
    row, moves, weight = 0, 1, trails.discount
    while moves < len(trails.delta):
        for state in range(len(trails.delta)):
            later = jumps[row, state]
            totals[1 - row, state] = totals[row, state] + weight * totals[row, later]
            jumps[1 - row, state] = jumps[row, later]
        row, moves, weight = 1 - row, 2 * moves, weight * weight
    return row

"""Plain parts of the episode loop: uniform starts, listed probes, epsilon-greedy, Q-learning."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.random import below, happens
from wayshift.loop.episodes import EXHAUSTED, TERMINATED, choose, learn, next_start
from wayshift.loop.q_table import QTable, assign, random_pair


class UniformStarts(NamedTuple):
    states: Ints


class ListedProbes(NamedTuple):
    """Single steps on given pairs, in order."""

    states: Ints
    pairs: Ints
    done: Ints  # one item: how many have been taken


class EpsilonGreedy(NamedTuple):
    epsilon: float  # the chance of a random move


class FreeMoves(NamedTuple):
    """What Q-learning needs to see through moves that cost nothing."""

    toll: float  # the token cost of such a move; 0 on reward tasks, where none is needed
    sums: NDArray[Any]  # the run's tally
    target: Ints
    terminal: Flags
    queue: Ints
    queued: Flags


class QLearning(NamedTuple):
    rate: float
    discount: float
    free: FreeMoves


@next_start.of(UniformStarts)
def _start_uniformly(starts: Any, table: QTable, rng: Ints) -> tuple[int, int]:
    return int(starts.states[below(rng, len(starts.states))]), -1


@next_start.of(ListedProbes)
def _next_probe(starts: Any, table: QTable, rng: Ints) -> tuple[int, int]:
    at = starts.done[0]
    if at == len(starts.pairs):
        return EXHAUSTED, -1
    starts.done[0] += 1
    return int(starts.states[at]), int(starts.pairs[at])


@inline
def epsilon_greedy(table: QTable, state: int, epsilon: float, rng: Ints) -> int:
    return random_pair(table, state, rng) if happens(rng, epsilon) else table.best[state]


@choose.of(EpsilonGreedy)
def _choose_epsilon_greedy(actor: Any, table: QTable, state: int, rng: Ints) -> int:
    return epsilon_greedy(table, state, actor.epsilon, rng)


@kernel
def _best_way_out(free: FreeMoves, table: QTable, state: int) -> float:
    """The value of `state` by the best paid move that free moves lead to.

    Values that bootstrap from each other round a cycle of free moves would hold any level for
    ever. Looking through the cycle anchors them, and the toll makes the nearest way out win.
    """
    free.queue[0], free.queued[state] = state, True
    read, size, level_end, toll, top = 0, 1, 1, 0.0, -np.inf
    while read < size:
        here = free.queue[read]
        if free.terminal[here]:
            top = max(top, -toll)
        for pair in range(table.first[here], table.first[here + 1]):
            if free.sums[pair]["count"] == 0 or free.sums[pair]["total"] != 0:
                top = max(top, table.q[pair] - toll)
            elif not free.queued[free.target[pair]]:
                free.queue[size], free.queued[free.target[pair]] = free.target[pair], True
                size += 1
        read += 1
        if read == level_end:
            level_end, toll = size, toll + free.toll
    for at in range(size):
        free.queued[free.queue[at]] = False
    return top


@learn.of(QLearning)
def q_update(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    """Q(s, a) += rate * (r + discount * max Q(s', .) - Q(s, a)). Only termination stops it."""
    arrived, reward, ending = sample
    ahead = 0.0 if ending == TERMINATED else table.value[arrived]
    new = table.q[pair] + learner.rate * (reward + learner.discount * ahead - table.q[pair])
    free = learner.free
    if reward == 0.0 and free.toll > 0.0 and free.sums[pair]["total"] == 0.0:
        new = learner.discount * _best_way_out(free, table, arrived) - free.toll
    return assign(table, state, pair, new, rng)

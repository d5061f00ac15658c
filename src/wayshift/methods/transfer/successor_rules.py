"""Learning successor features psi and reward weights w, and acting by max over i of psi_i . w."""

from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.loop.episodes import TERMINATED, learn
from wayshift.loop.q_table import QTable, assign

_ROUNDING = 1e-9  # a value that falls to this share of itself is 0, and must tie with other zeros


class Successors(NamedTuple):
    """The last policy is the new one. Each step shows one feature: its next state, or its pair."""

    psi: Floats  # by policy, pair and feature
    values: Floats  # by policy and pair: psi . w
    moves: Ints  # by policy and state; at NO_PAIR it makes the improved policy's move
    weights: Floats  # w, by feature
    seen: Floats  # by feature: its samples
    by_arrival: bool
    highest: float  # weight; below 0 where even a free move must cost a token, to break cycles
    longest: int  # with costs, the last feature must cost more than this many of the dearest move
    source: Ints  # by pair: its state
    visits: Floats  # by pair
    rate: float
    halved: float  # the samples of a pair by which its rate has halved
    discount: float


@inline
def _improve(learner: Successors, table: QTable, pair: int, rng: Ints) -> bool:
    """Q(s, a) = max over policies of psi_i(s, a) . w. A pair that is ruled out stays so."""
    if table.q[pair] == -np.inf:
        return False
    best = -np.inf
    for policy in range(len(learner.values)):
        best = max(best, learner.values[policy, pair])
    return assign(table, learner.source[pair], pair, best, rng)


@inline
def _continuation(learner: Successors, table: QTable, policy: int, state: int) -> tuple[int, int]:
    """Whose features go on from `state`, and by which pair: its own, or else the best of all."""
    pair = learner.moves[policy, state]
    if pair != NO_PAIR and table.q[pair] > -np.inf:
        return policy, pair
    pair, best = table.best[state], policy
    if pair != NO_PAIR:
        for other in range(len(learner.values)):
            if learner.values[other, pair] > learner.values[best, pair]:
                best = other
    return best, pair


@kernel
def _set_weight(learner: Successors, table: QTable, feature: int, new: float, rng: Ints) -> None:
    """Every value that depends on it follows at once."""
    change = new - learner.weights[feature]
    learner.weights[feature] = new
    if change == 0.0:
        return
    for pair in range(len(table.q)):
        moved = False
        for policy in range(len(learner.values)):
            shift = learner.psi[policy, pair, feature] * change
            if shift != 0.0:
                value, moved = learner.values[policy, pair] + shift, True
                learner.values[policy, pair] = value if abs(value) > _ROUNDING * abs(shift) else 0.0
        if moved:
            _improve(learner, table, pair, rng)


@learn.of(Successors)
def _update(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    """psi_i(s, a) += rate * (phi + discount * psi_i(s', pi_i(s')) - psi_i(s, a)), for each i."""
    arrived, reward, ending = sample
    shown = np.uint32(arrived if learner.by_arrival else pair)
    learner.seen[shown] += 1.0  # with one-hot features, least squares makes w the mean reward
    mean = learner.weights[shown] + (reward - learner.weights[shown]) / learner.seen[shown]
    _set_weight(learner, table, shown, min(mean, learner.highest), rng)
    if learner.longest * mean < learner.weights[-1]:
        _set_weight(
            learner, table, np.uint32(len(learner.weights) - 1), 2 * learner.longest * mean, rng
        )
    learner.visits[pair] += 1.0
    usual = learner.rate / (1.0 + learner.visits[pair] / learner.halved)
    for policy in range(len(learner.values)):
        own = learner.psi[policy, pair]
        rate = 1.0 if learner.longest and own[-1] > 0.0 else usual  # a stand-in is no estimate
        followed, onward = _continuation(learner, table, policy, arrived)
        ends = ending == TERMINATED or onward == NO_PAIR
        ahead = learner.psi[followed, pair if ends else onward]
        discount, value = 0.0 if ends else learner.discount, 0.0
        for feature in range(len(own)):
            own[feature] += rate * ((feature == shown) + discount * ahead[feature] - own[feature])
            value += own[feature] * learner.weights[feature]
        learner.values[policy, pair] = value
    return _improve(learner, table, pair, rng)

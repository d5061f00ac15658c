"""Parts of the episode loop for methods that plan on a model of the world."""

import math
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Flags, Floats, Ints
from wayshift.core.heap import Heap, pop, push
from wayshift.core.jit import inline, kernel
from wayshift.core.random import below, uniform
from wayshift.loop.episodes import TERMINATED, choose, learn
from wayshift.loop.q_table import QTable, assign, random_pair
from wayshift.planning.value_iteration import sweep


class Follow(NamedTuple):
    """Act by a given policy."""

    best: Ints


class RunningModel(NamedTuple):
    """Running means of each pair's reward, and running shares of its outcomes.

    A pair's outcomes are a linked list, and that of pair p begins with outcome p.
    """

    forgetting: float  # the least weight of a new sample
    discount: float
    cell: Ints  # by pair: where its reward is kept; pairs that take the same edge share one
    visits: Floats  # by cell
    reward: Floats  # by cell
    pair: Ints  # by outcome
    share: Floats  # by outcome
    next: Ints  # by outcome
    terminated: Flags  # by outcome
    link: Ints  # by outcome: the pair's next one, or 0 after its last
    used: Ints  # one item: how many outcomes there are; the rest of the arrays is room for more


class ModelBackups(NamedTuple):
    """For value iteration on a running model. The values are those of `table`."""

    model: RunningModel
    table: QTable
    rng: Ints


class Sweeping(NamedTuple):
    model: RunningModel
    backups: int  # states a step
    threshold: float  # a smaller change is not passed on
    before_first: Ints  # before[before_first[s]:before_first[s + 1]]: states that may lead to s
    before: Ints
    heap: Heap


class Dyna(NamedTuple):
    model: RunningModel
    backups: int  # pairs a step
    pairs: Ints  # those to draw from
    source: Ints


class Curious(NamedTuple):
    """Epsilon-greedy on Q plus a bonus for each step since a pair was last taken."""

    epsilon: float
    bonus: float
    taken: Floats  # by pair: when; the last item is the time now


@choose.of(Follow)
def _follow(actor: Any, table: QTable, state: int, rng: Ints) -> int:
    return table.best[state] if actor.best[state] == NO_PAIR else actor.best[state]


@choose.of(Curious)
def _choose_curiously(actor: Any, table: QTable, state: int, rng: Ints) -> int:
    chosen, now = table.best[state], actor.taken[-1]
    if uniform(rng) < actor.epsilon:
        chosen = random_pair(table, state, rng)
    else:
        top = table.q[chosen] + actor.bonus * math.sqrt(now - actor.taken[chosen])
        for pair in range(table.first[state], table.first[state + 1]):
            appeal = table.q[pair] + actor.bonus * math.sqrt(now - actor.taken[pair])
            if appeal > top:
                top, chosen = appeal, np.uint32(pair)
    actor.taken[chosen] = actor.taken[-1] = now + 1
    return chosen


@learn.of(RunningModel)
def remember(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    """Move the means and shares towards a sample. With no room, a new outcome replaces one."""
    arrived, reward, ending = sample
    cell, ends = learner.cell[pair], ending == TERMINATED
    learner.visits[cell] += 1
    rate = max(1.0 / learner.visits[cell], learner.forgetting)
    learner.reward[cell] += rate * (reward - learner.reward[cell])
    at, found = np.uint32(pair), np.int64(-1)
    while True:
        learner.share[at] *= 1.0 - rate
        if found < 0 and learner.next[at] == arrived and learner.terminated[at] == ends:
            found = np.int64(at)
        if not learner.link[at]:
            break
        at = learner.link[at]
    if found >= 0:
        at = np.uint32(found)
    elif learner.share[at] > 0.0 and learner.used[0] < len(learner.link):
        learner.link[at] = learner.used[0]
        learner.used[0] += 1
        at = learner.link[at]
    learner.share[at] += rate
    learner.pair[at], learner.next[at], learner.terminated[at] = pair, arrived, ends
    return False


@inline
def _back_up(model: RunningModel, table: QTable, state: int, pair: int, rng: Ints) -> None:
    if table.q[pair] > -np.inf:
        ahead, at = 0.0, np.uint32(pair)
        while True:
            if model.share[at] > 0.0 and not model.terminated[at]:
                ahead += model.share[at] * table.value[model.next[at]]
            at = model.link[at]
            if not at:
                break
        expected = model.reward[model.cell[pair]] + model.discount * ahead
        assign(table, state, pair, expected, rng)


@kernel
def _back_up_state(model: RunningModel, table: QTable, state: int, rng: Ints) -> float:
    """Returns by how much the state's value moved."""
    old = table.value[state]
    for pair in range(table.first[state], table.first[state + 1]):
        _back_up(model, table, state, pair, rng)
    return abs(table.value[state] - old) if old > -np.inf else 0.0


@sweep.of(ModelBackups)
def _sweep_model(backups: Any, order: Ints, value: Floats) -> float:
    largest = 0.0
    for state in order:
        largest = max(largest, _back_up_state(backups.model, backups.table, state, backups.rng))
    return largest


@learn.of(Sweeping)
def _sweep_by_priority(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    remember(learner.model, table, state, pair, sample, rng)
    push(learner.heap, state, np.inf)
    for _ in range(learner.backups):
        if not learner.heap.item[0]:
            break
        top = pop(learner.heap)
        change = _back_up_state(learner.model, table, top, rng)
        if change > learner.threshold:
            for at in range(learner.before_first[top], learner.before_first[top + 1]):
                push(learner.heap, learner.before[at], change)
    return False


@learn.of(Dyna)
def _replay_at_random(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    remember(learner.model, table, state, pair, sample, rng)
    _back_up(learner.model, table, state, pair, rng)
    for _ in range(learner.backups):
        replayed = learner.pairs[below(rng, len(learner.pairs))]
        _back_up(learner.model, table, learner.source[replayed], replayed, rng)
    return False

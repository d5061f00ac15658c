"""Worlds as parts of the episode loop."""

from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Flags, Floats, Ints, Outcomes
from wayshift.core.callback import call_back
from wayshift.core.hints import prefetch
from wayshift.core.jit import inline, kernel
from wayshift.core.random import from_quantiles, uniform
from wayshift.loop.episodes import BROKEN, FAILED, GOING, TERMINATED, foresee, reset, restrict, step
from wayshift.loop.q_table import QTable, pairs_of, rescan
from wayshift.loop.tally import expect

_CACHED_PAIRS = 400_000  # the rows of a smaller map stay in the cache


class DeterministicWorld(NamedTuple):
    """Each pair has one next state."""

    next: Ints  # by pair
    reward: Floats  # by pair: the mean
    terminal: Flags  # by state
    noise: Floats  # quantiles of the factor on each reward; empty for none
    rng: Ints


class StochasticWorld(NamedTuple):
    """Each pair has a list of outcomes."""

    outcomes: Outcomes
    noise: Floats
    rng: Ints


class TableWorld(NamedTuple):
    """Each pair has a list of outcomes, and the world has starts of its own."""

    outcomes: Outcomes
    starts: Floats  # by state: the chance of starting in it or in an earlier one
    rng: Ints


class LiveWorld(NamedTuple):
    """A world written in Python, reached through two C function pointers.

    `reset` takes the wanted state and `step` takes a pair. Both leave the state they come to,
    the reward and the ending in `reply`.
    """

    reset: int
    step: int
    reply: Floats


class MaskedWorld(NamedTuple):
    """A live world that says, on reaching a state, which of its pairs may be taken."""

    reset: int
    step: int
    reply: Floats
    allowed: Flags  # by pair, as last shown


@inline
def _noisy(world: Any, reward: float) -> float:
    return reward * from_quantiles(world.rng, world.noise) if len(world.noise) else reward


@inline
def draw_outcome(outcomes: Outcomes, pair: int, rng: Ints) -> tuple[int, float, int]:
    """One of a pair's outcomes, by their probabilities, in the form that `step` returns."""
    at, last = outcomes.first[pair], outcomes.first[pair + 1] - 1
    left = uniform(rng)
    for passed in range(at, last):  # to the end: a branch on the draw could not be predicted
        left -= outcomes.probability[passed]
        at = np.uint32(at + (left >= 0.0))
    ending = TERMINATED if outcomes.terminated[at] else GOING
    return outcomes.next[at], outcomes.reward[at], ending


@step.of(DeterministicWorld)
def _step_surely(world: Any, pair: int) -> tuple[int, float, int]:
    arrived = world.next[pair]
    ending = TERMINATED if world.terminal[arrived] else GOING
    return arrived, _noisy(world, world.reward[pair]), ending


@inline
def _prefetch_after(world: Any, table: QTable, tally: Any, pair: int) -> None:
    onward = world.next[np.uint32(pair)]
    ahead = pairs_of(table, onward)[0]
    prefetch(table.value, onward)
    prefetch(table.best, onward)
    prefetch(world.next, ahead)
    prefetch(world.reward, ahead)
    prefetch(table.q, ahead)
    expect(tally, ahead)


@foresee.of(DeterministicWorld)
def _foresee_surely(world: Any, table: QTable, tally: Any, state: int) -> None:
    if len(world.next) <= _CACHED_PAIRS:
        return
    begin, end = pairs_of(table, state)
    if table.in_fours:  # a grid: cells of one row lie side by side
        _prefetch_after(world, table, tally, begin + 1)
        _prefetch_after(world, table, tally, begin + 3)
        expect(tally, np.int64(begin) - 3)
        expect(tally, end)
    else:
        for pair in range(begin, end):
            _prefetch_after(world, table, tally, pair)


@step.of(StochasticWorld)
def _step_randomly(world: Any, pair: int) -> tuple[int, float, int]:
    arrived, reward, ending = draw_outcome(world.outcomes, pair, world.rng)
    return arrived, _noisy(world, reward), ending


@reset.of(TableWorld)
def _reset_by_table(world: Any, wanted: int) -> int:
    if wanted >= 0:
        return wanted
    drawn, low, high = uniform(world.rng) * world.starts[-1], 0, len(world.starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if drawn < world.starts[middle] else (middle + 1, high)
    return low


@step.of(TableWorld)
def _step_by_table(world: Any, pair: int) -> tuple[int, float, int]:
    return draw_outcome(world.outcomes, pair, world.rng)


@kernel
def reset_once(world: Any, state: int) -> int:
    """`reset`, for a caller in Python."""
    return reset(world, state)


@kernel
def step_once(world: Any, pair: int) -> tuple[int, float, int]:
    """`step`, for a caller in Python."""
    return step(world, np.uint32(pair))


@inline
def ask(address: int, argument: int, reply: Floats) -> tuple[Any, float, int]:
    """Call into Python. The reply reads as a failure unless the callback runs to its end."""
    reply[2] = FAILED
    call_back(address, argument)
    return np.uint32(reply[0]), reply[1], int(reply[2])


@reset.of(LiveWorld, MaskedWorld)
def _reset_live(world: Any, wanted: int) -> int:
    state, _, ending = ask(world.reset, wanted, world.reply)
    return BROKEN if ending == FAILED else int(state)


@step.of(LiveWorld, MaskedWorld)
def _step_live(world: Any, pair: int) -> tuple[int, float, int]:
    return ask(world.step, pair, world.reply)


@restrict.of(MaskedWorld)
def _apply_mask(world: Any, table: QTable, state: int, rng: Ints) -> None:
    """A pair that is allowed again starts level with the best, so that it gets tried."""
    if not len(table.q):
        return
    changed = False
    for pair in range(table.first[state], table.first[state + 1]):
        if world.allowed[pair] != (table.q[pair] > -np.inf):
            level = table.value[state] if table.value[state] > -np.inf else 0.0
            table.q[pair], changed = level if world.allowed[pair] else -np.inf, True
    if changed:
        rescan(table, state, rng)
        if table.best[state] == NO_PAIR:  # a dead end, where nothing more is earned or paid
            table.value[state] = 0.0

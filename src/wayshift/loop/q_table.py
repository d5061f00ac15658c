"""The table of action values, with each state's greedy pair kept beside it."""

from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.random import below


class QTable(NamedTuple):
    """What a learner holds. A pair that must not be taken has the value -inf."""

    first: Ints  # as in the layout
    q: Floats  # by pair; empty for a method that plans instead
    value: Floats  # by state: its highest q
    best: Ints  # by state: a pair with that value, or NO_PAIR
    in_fours: bool = False  # each state has four pairs, as on a grid, so `first` need not be read


@inline
def pairs_of(table: QTable, state: int) -> tuple[Any, Any]:
    """A state's first pair, and the one after its last."""
    if table.in_fours:
        return np.uint32(4 * state), np.uint32(4 * state + 4)
    return np.uint32(table.first[state]), np.uint32(table.first[state + 1])


def _choices(draws: int) -> Ints:
    """By a draw and a set of four bits: the bit that it picks. Each is picked as often."""
    table = np.zeros((draws, 16), np.uint32)
    for chosen in range(1, 16):
        bits = [bit for bit in range(4) if chosen >> bit & 1]
        table[:, chosen] = np.repeat(bits, draws // len(bits))
    return table


_DRAWS = 12  # shared evenly by one, two, three or four equals
_CHOICES = _choices(_DRAWS)


@inline
def _best_of_four(q: Floats, begin: int, rng: Ints) -> tuple[float, np.uint32]:
    """`_best_of` for the four moves of a grid, with the same draws."""
    a, b, c, d = q[begin], q[np.uint32(begin + 1)], q[np.uint32(begin + 2)], q[np.uint32(begin + 3)]
    left, right = a if a > b else b, c if c > d else d
    top = left if left > right else right
    equals = np.uint32((a >= top) + 2 * (b >= top) + 4 * (c >= top) + 8 * (d >= top))
    # A branch, though ties are hard to guess: without one, the next draw must wait for the values.
    if equals & (equals - 1) == 0:
        return top, np.uint32(begin + (equals >> 1) - (equals >> 3))  # the index of its one bit
    if not top > -np.inf:
        return -np.inf, NO_PAIR
    return top, np.uint32(begin + _CHOICES[below(rng, _DRAWS), equals])


@inline
def _best_of(q: Floats, begin: int, end: int, rng: Ints) -> tuple[float, np.uint32]:
    top, best, ties = -np.inf, NO_PAIR, 0
    for pair in range(begin, end):
        if q[pair] > top:
            top, best = q[pair], np.uint32(pair)
    for pair in range(begin, end):
        ties += q[pair] == top
    if ties > 1 and top > -np.inf:
        skip = np.int64(below(rng, ties))
        for pair in range(begin, end):
            skip -= q[pair] == top
            if skip < 0:
                return top, np.uint32(pair)
    return top, best


@inline
def rescan(table: QTable, state: int, rng: Ints) -> None:
    """Find the greedy pair of a state again, drawing at random among equals."""
    begin, end = pairs_of(table, state)
    if end - begin == 4:
        table.value[state], table.best[state] = _best_of_four(table.q, begin, rng)
    else:
        table.value[state], table.best[state] = _best_of(table.q, begin, end, rng)


@inline
def assign(table: QTable, state: int, pair: int, new: float, rng: Ints) -> bool:
    """Set one action value, and tell whether it changed.

    The greedy pair is drawn again when its value falls, and at every visit while the value is
    still zero, so that a learner which has seen no reward walks at random.
    """
    old = table.q[pair]
    table.q[pair] = new
    if new > table.value[state]:
        table.value[state], table.best[state] = new, pair
    elif (new < old or old == 0.0) and pair == table.best[state]:
        rescan(table, state, rng)
    return new != old


@inline
def random_pair(table: QTable, state: int, rng: Ints) -> np.uint32:
    """Any pair that may be taken. The state must have one."""
    begin, end = pairs_of(table, state)
    while True:
        pair = np.uint32(begin + below(rng, end - begin))
        if table.q[pair] > -np.inf:
            return pair


@kernel
def rescan_all(table: QTable, rng: Ints) -> None:
    for state in range(len(table.value)):
        rescan(table, state, rng)

"""Trips to one destination, followed together: their ways merge, so each state is passed once."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Flags, Floats, Ints, Layout
from wayshift.core.jit import kernel


class Branches(NamedTuple):
    """The part of a policy by which some origins reach the destination."""

    layout: Layout
    best: Ints  # by state
    states: Ints  # that are passed, each after the one that it leads to
    arrives: Flags  # by state: it is among those, or at the destination

    @classmethod
    def of(cls, layout: Layout, best: Ints, there: Flags, origins: Ints) -> "Branches":
        arrives, states = there.copy(), np.empty(len(best), np.uint32)
        count = _trace(
            layout.target, best, origins.astype(np.uint32), there.copy(), arrives, states
        )
        return cls(layout, best, states[:count], arrives)

    def sums(self, by_pair: Floats, origins: Ints) -> Floats:
        """By origin: the sum of each column of `by_pair` along its way; inf if it has none."""
        totals = np.zeros((len(self.best), by_pair.shape[1]))
        _sum_back(self, by_pair, totals)
        return np.where(self.arrives[origins, None], totals[origins], np.inf)

    def load(self, origins: Ints, weights: Floats, loads: Floats) -> None:
        """Add each origin's weight to the `loads` of the edges along its way."""
        _carry(self, np.bincount(origins, weights, len(self.best)), loads)


@kernel
def _trace(
    target: Ints, best: Ints, origins: Ints, seen: Flags, arrives: Flags, states: Ints
) -> int:
    count = 0
    for origin in origins:
        state, end = origin, count
        while not seen[state] and best[state] != NO_PAIR:
            seen[state], states[end] = True, state
            state, end = target[best[state]], end + 1
        if arrives[state]:  # otherwise it has stopped short or met a loop
            for at in range(count, end):
                arrives[states[at]] = True
            for at in range((end - count) // 2):
                states[count + at], states[end - 1 - at] = states[end - 1 - at], states[count + at]
            count = end
    return count


@kernel
def _sum_back(branches: Branches, by_pair: Floats, totals: Floats) -> None:
    for state in branches.states:
        pair = branches.best[state]
        onward = branches.layout.target[pair]
        for column in range(by_pair.shape[1]):
            totals[state, column] = totals[onward, column] + by_pair[pair, column]


@kernel
def _carry(branches: Branches, passing: Floats, loads: Floats) -> None:
    for at in range(len(branches.states) - 1, -1, -1):
        state = branches.states[at]
        pair = branches.best[state]
        passing[branches.layout.target[pair]] += passing[state]
        loads[branches.layout.edge[pair]] += passing[state]

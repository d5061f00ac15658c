"""The destinations that `repair` works for: one goal, a demand's, or every node."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.planning.assignment import by_destination
from wayshift.planning.task import Task

_STATES_A_SURVEY = 400_000  # in all its trees
_FEWEST, _MOST = 8, 128  # trees
_EVERYWHERE = 24  # trees, where each holds trips from every node


class Target(NamedTuple):
    """The trips to one destination."""

    goals: Ints  # its states
    origins: Ints
    weights: Floats | None = None  # by origin: its share of all trips; None if they are the same

    def trips(self, states: int) -> Floats:
        if self.weights is None:
            return np.bincount(self.origins, minlength=states) / len(self.origins)
        return np.asarray(np.bincount(self.origins, self.weights, states), float)

    def cost(self, value: Floats) -> float:
        """Its share of the cost of a mean trip. Trips that are cut off count for nothing."""
        if self.weights is None:
            return -float(value[self.origins].mean())
        values = value[self.origins]
        return -float((np.where(values > -np.inf, values, 0.0) * self.weights).sum())


class Targets:
    """With more destinations than a survey can afford, `draw` gives a fresh sample each time."""

    def __init__(self, task: Task, origins: Ints, random: np.random.Generator) -> None:
        self._task, self._origins, self._random = task, origins, random
        self.size = int(np.clip(_STATES_A_SURVEY // len(task.terminal), _FEWEST, _MOST))
        self._flows = task.demand if task.anywhere else None
        if self._flows is not None:
            self._flows = self._flows._replace(weight=self._flows.weight / self._flows.weight.sum())
            nodes, self._rows = zip(*by_destination(self._flows), strict=True)
            self._nodes = np.array(nodes)
            self._shares = np.array([self._flows.weight[rows].sum() for rows in self._rows])
        else:
            self._nodes = origins if task.anywhere else np.array([task.goal])
            self._shares = np.full(len(self._nodes), 1 / len(self._nodes))
            self.size = min(self.size, _EVERYWHERE)
        self.sampled = len(self._nodes) > self.size

    def draw(self, times: int = 1) -> list[Target]:
        """Up to `times` the usual number, weighted so that sums over them have no bias."""
        if not self._task.anywhere:
            return [Target(np.flatnonzero(self._task.terminal), self._origins)]
        chance = _inclusion(self._shares, times * self.size)
        order = self._random.permutation(len(chance))
        passed = np.floor(np.cumsum(chance[order]) + (start := self._random.random()))
        taken = (np.diff(passed, prepend=np.floor(start)) > 0) | (chance[order] == 1)
        return [self._target(at, 1 / chance.item(at)) for at in np.sort(order[taken])]

    def trips(self, count: int) -> list[Target]:
        """That many trips, drawn as they come. An origin is listed once for each."""
        drawn = self._random.choice(len(self._nodes), count, p=self._shares)
        targets = []
        for at, size in zip(*np.unique(drawn, return_counts=True), strict=True):
            goals, origins, weights = self._target(at, 1 / self._shares[at])
            targets.append(Target(goals, self._random.choice(origins, size, p=weights)))
        return targets

    def _target(self, at: int, scale: float) -> Target:
        goals = np.flatnonzero(self._task.layout.node == self._nodes[at])
        if self._flows is None:
            share = scale * self._shares[at] / len(self._origins)
            return Target(goals, self._origins, np.broadcast_to(share, len(self._origins)))
        origins, _, weights = self._flows.take(self._rows[at])
        return Target(goals, origins, scale * weights)


def _inclusion(shares: Floats, size: int) -> Floats:
    """The chance of each to be in a sample of this size: as its share, and 1 for the largest."""
    if size >= len(shares):
        return np.ones(len(shares))
    falling = np.sort(shares)[::-1]
    rest = np.cumsum(falling[::-1])[::-1][:size]
    return np.asarray(np.minimum(shares * ((size - np.arange(size)) / rest).max(), 1))

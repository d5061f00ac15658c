"""Routes for probe vehicles, on which an edge takes as long as it does within a trip.

That time depends on the speed at which a car comes in, on where the last traffic light left it
in the cycle of the next, and on the lane that its next turn needs. So a probe has a run-up along
the way that trips come, and is bound for the goal by the learner's policy.
"""

from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import NO_PAIR, Ints, group
from wayshift.planning.mdp import DeterministicMDP
from wayshift.planning.task import Task

RUN_UP = 30.0  # seconds at the speed limit
_LONGEST_RUN_UP = 20  # edges


@dataclass
class ProbeRoute:
    """A route of edge positions, and the places in it, in order, whose times are wanted."""

    edges: list[int]
    wanted: deque[int]


class ProbePlanner:
    def __init__(self, task: Task, random: np.random.Generator) -> None:
        self._task, self._random = task, random
        self._model = DeterministicMDP(task, task.network.costs)
        self._costs = task.network.costs.item
        self._into_first, self._into = group(task.network.head, len(task.network.nodes))
        self._best: Ints = np.zeros(0, np.uint32)
        self.follow(None)

    def follow(self, policy: Ints | None) -> None:
        """Go by `policy` wherever it leads to the goal, and elsewhere by the nominal costs."""
        task, best = self._task, self._model.solution.best
        if policy is not None:
            best = np.where(self._model.evaluate(policy) > -np.inf, policy, best)
        if np.array_equal(best, self._best):
            return
        self._best, layout = best, task.layout
        acting = (best != NO_PAIR) & ~task.terminal
        taken = np.full(len(best), -1)
        taken[acting] = layout.edge[best[acting]]
        self._onward = taken[layout.arrival]  # by edge: the next one, or -1
        self._remaining = -self._model.evaluate(best)[layout.arrival]  # by edge: time to the goal
        self._trips = np.zeros(len(self._onward))  # by edge: the origins whose route takes it
        edges = taken[task.origins]
        while len(edges := edges[edges >= 0]):
            np.add.at(self._trips, edges, 1)
            edges = self._onward[edges]

    def probe_routes(self, pairs: Ints) -> list[ProbeRoute]:
        """Routes that take each pair once. A run of pairs that reaches the goal is one trip."""
        layout, probe_routes = self._task.layout, []
        ends = self._task.terminal[layout.target[pairs]]
        breaks = np.flatnonzero(layout.target[pairs[:-1]] != layout.source[pairs[1:]]) + 1
        loose: Counter[int] = Counter()
        runs = np.split(layout.edge[pairs], breaks)
        for run, is_trip in zip(runs, ends[np.append(breaks, 0) - 1], strict=True):
            if is_trip and len(run) > 1:
                probe_routes.append(self.probe_route(run.tolist(), range(len(run))))
            else:
                loose.update(run.tolist())
        for edge in sorted(loose, key=lambda edge: -self._remaining[edge]):
            while loose[edge]:
                route = self.to_goal(edge)
                probe_routes.append(self.probe_route(route, self._gather(route, loose)))
        return probe_routes

    def probe_route(self, route: list[int], wanted: range | list[int]) -> ProbeRoute:
        """`route`, with a run-up put before it."""
        before: list[int] = []
        edge, time = route[0], 0.0
        while time < RUN_UP and len(before) < _LONGEST_RUN_UP:
            if (edge := self._previous(edge)) < 0 or edge in before or edge in route:
                break
            before.append(edge)
            time += self._costs(edge)
        return ProbeRoute(before[::-1] + route, deque(len(before) + at for at in wanted))

    def to_goal(self, edge: int) -> list[int]:
        route = [edge]
        while (edge := self._onward.item(edge)) >= 0:
            route.append(edge)
        return route

    def _gather(self, route: list[int], loose: Counter[int]) -> list[int]:
        """Take the loose edges that a car on `route` reaches sooner than a new car would."""
        wanted, idle = [], 0.0
        for at, edge in enumerate(route):
            if loose[edge]:
                loose[edge], idle = loose[edge] - 1, 0.0
                wanted.append(at)
            elif (idle := idle + self._costs(edge)) > RUN_UP:
                break
        return wanted

    def _previous(self, edge: int) -> int:
        """An edge from which to enter `edge`, drawn as trips come, or -1."""
        network, layout = self._task.network, self._task.layout
        node = network.tail[edge]
        before = self._into[self._into_first[node] : self._into_first[node + 1]]
        before = before[network.usable[before]]
        states = layout.arrival[before]
        legal = [edge in layout.edge[layout.first[s] : layout.first[s + 1]] for s in states]
        before = before[np.array(legal, bool)]
        weights = self._trips[before] * (self._onward[before] == edge)
        if not weights.any():  # no trip comes this way: take any road, but make no U-turn
            weights = (self._trips[before] + 1) * (network.tail[before] != network.head[edge])
        return int(self._random.choice(before, p=weights / weights.sum())) if weights.any() else -1

"""Judging a new router: against a world's truth, and against the router before it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.methods.run import Run, Watcher
from wayshift.network.matching import Match
from wayshift.planning.assignment import Optimum, demand_of
from wayshift.planning.mdp import MDP, DeterministicMDP, Gap
from wayshift.planning.task import Task
from wayshift.router.effects import origin_effects, trip_effects
from wayshift.router.router import Router
from wayshift.router.summary import Summary
from wayshift.router.trip_effects import FIXED_COSTS

_CHEAP = 2_000_000  # states in the trees of a demand whose gap is followed as a run goes


class Judge(Watcher):
    """Keeps each estimate of the gap, beside the true gap where that is cheap to know."""

    wants_estimates = True

    def __init__(self, task: Task, truth: MDP | None) -> None:
        self._task, self._truth = task, truth
        self.rows: list[tuple[float, float, float]] = []

    def gap(self, best: Ints | None, estimates: Floats) -> Gap | None:
        """That of a policy to the goal and, for other trips, of routes by the estimates."""
        if self._truth is None:
            return None
        if not self._task.by_pairs:
            return self._truth.gap(best) if best is not None else None
        goal = self._task.goal
        return self._optimum.gap_by(
            estimates, None if goal is None or best is None else (goal, best)
        )

    def on_estimate(self, run: Run, gap: float) -> None:
        if self.rows and run.steps < 1.1 * self.rows[-1][0]:
            return
        best = None if run.task.anywhere else run.table.best
        true = self.gap(best, run.estimates) if self._is_cheap else None
        self.rows.append(
            (run.steps, gap, np.nan if not true else np.inf if true.failed else true.gap)
        )

    @cached_property
    def _optimum(self) -> Optimum:
        assert self._truth
        return Optimum(self._task.network, self._truth.costs, demand_of(self._task))

    @cached_property
    def _is_cheap(self) -> bool:
        if not isinstance(self._truth, DeterministicMDP):
            return False
        trees = len(np.unique(self._optimum.flows.destination)) if self._task.by_pairs else 0
        return trees * len(self._task.terminal) <= _CHEAP


def with_effects(before: Router, after: Router, found: Match) -> Summary:
    """The later router's summary, with who is affected."""
    summary = after.summary
    if before.task.rewards or after.task.rewards:
        return summary
    if not before.task.anywhere and not after.task.anywhere:
        origins = origin_effects(before, after, found)
        summary = replace(
            summary,
            affected=int(origins.affected.sum()),
            route_changed=int(origins.route_changed.sum()),
            newly_cut_off=int(origins.cut_off.sum()),
        )
    if not after.task.by_pairs:
        return summary
    hit, notes = trip_effects(before, after, None, found), [FIXED_COSTS]
    if after.task.demand is None:
        notes += [f"With no demand given, they are for {len(hit.demand):,} pairs of nodes."]
    return replace(
        summary,
        trips=float(hit.demand.weights.sum()),
        trips_affected=hit.trips_affected,
        trips_route_changed=hit.trips_route_changed,
        trips_cut_off=hit.trips_cut_off,
        total_delay=hit.total_delay,
        notes=(*summary.notes, *notes),
    )

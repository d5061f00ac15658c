"""One run of a study: one method on one instance."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayshift.core.arrays import NO_PAIR, Ints
from wayshift.methods.base import Method
from wayshift.methods.learning import sources_of
from wayshift.methods.request import Request
from wayshift.methods.training import train_policy
from wayshift.planning.mdp import DeterministicMDP
from wayshift.studies.checkpoints import CheckpointWatcher, Scorer, checkpoints
from wayshift.studies.fingerprint import fingerprint, versions
from wayshift.studies.instances import Instance, make_instance
from wayshift.studies.rollouts import Rollouts
from wayshift.studies.sequences import tracked
from wayshift.studies.store import Outcome
from wayshift.studies.study import RunSettings, Scenario, Seeds, Study
from wayshift.worlds.changing import ChangingSimulator
from wayshift.worlds.gym.world import makers_of

_latest = threading.local()  # the instance in use; a Dask worker's threads must not share one


@dataclass(frozen=True, eq=False)
class Trial:
    """A scenario as a study runs it."""

    key: str
    scenario: Scenario
    conditions: RunSettings
    checkpoints: Sequence[Sequence[int]]


@dataclass(frozen=True, eq=False)
class StudyJob:
    trial: Trial
    seeds: Seeds
    method: Method | None
    method_key: str

    @property
    def kind(self) -> str:
        return f"{self.trial.key} {self.method_key}"

    @property
    def key(self) -> str:
        return f"{self.kind} {self.seeds.map} {self.seeds.change} {self.seeds.learner}"

    def __call__(self) -> Outcome:
        case, conditions = self._case(), self.trial.conditions
        if isinstance(case.world, ChangingSimulator):
            start = case.sources[0].router, case.world, self.method
            return tracked(*start, conditions, self.seeds.learner, self.trial.checkpoints[0])
        watcher = CheckpointWatcher(
            case.scorer, self.trial.checkpoints, self.trial.scenario.by_rollouts
        )
        if self.method is None:
            best, stopped = case.untouched(), "it takes no samples"
        else:
            budget = conditions.steps, conditions.episodes
            request = Request(
                self.method, *budget, self.seeds.learner, conditions.starts, None, [watcher]
            )
            best, stopped = train_policy(case.world, case.network, case.goal, case.sources, request)
        rollouts = None
        if self.trial.scenario.by_rollouts:
            task = watcher.named(case.task)
            rollouts = Rollouts(case.world, task, conditions.rollouts, self.seeds.learner)
        return Outcome(watcher.finish(best, rollouts), stopped, watcher.notes)

    def _case(self) -> "_Case":
        if getattr(_latest, "key", None) != (self.trial.key, self.seeds):
            forget_instance()
            before = self.trial.conditions.before
            _latest.case = _Case(make_instance(self.trial.scenario, self.seeds, before))
            _latest.key = self.trial.key, self.seeds
        return _latest.case


def _environments(scenario: Scenario) -> list[Any]:
    """Their code, which neither an id nor a pickle holds."""
    return makers_of(scenario.map.source) + makers_of(scenario.change.source)


def study_jobs(study: Study) -> dict[tuple[tuple[str, str], str, int], StudyJob]:
    """By (scenario, method, seed). They go seed by seed, so that an instance is made only once."""
    trials = [
        Trial(
            fingerprint(versions(), each.map, each.change, study.conditions, _environments(each)),
            each,
            study.conditions,
            [axis.tolist() for axis in checkpoints(study.conditions, each.by_rollouts)],
        )
        for each in study.scenarios
    ]
    entries = [
        (trial, label, method := study.method(trial.scenario.labels, label), fingerprint(method))
        for trial in trials
        for label in study.methods
    ]
    return {
        (trial.scenario.labels, label, seed): StudyJob(trial, seeds, method, key)
        for seed, seeds in study.replicates().items()
        for trial, label, method, key in entries
    }


def forget_instance() -> None:
    vars(_latest).clear()


class _Case:
    """An instance made ready, once for all methods."""

    def __init__(self, instance: Instance) -> None:
        self.world, self.goal = instance.world, instance.goal
        self.sources = sources_of(instance.routers, self.world) if instance.routers else []
        self.network = self.sources[0].match.network if self.sources else self.world.network
        self.task = self.world.task(self.network, self.goal)
        self.scorer = Scorer(self.world.truth(self.task))

    def untouched(self) -> Ints:
        """The policy of doing nothing: the old one or, with none, the best on nominal costs."""
        task = self.task
        if not task.rewards:
            nominal = DeterministicMDP(task, self.network.costs)
            return self.sources[0].best() if self.sources else nominal.solution.best
        # Having no move could outscore every policy, so a state without one takes its first.
        best, pairs = np.full(len(task.terminal), NO_PAIR), np.flatnonzero(task.usable)
        states, first = np.unique(task.layout.source[pairs], return_index=True)
        best[states] = pairs[first]
        old = self.sources[0].best() if self.sources else best
        return np.where(np.isin(old, pairs), old, best)

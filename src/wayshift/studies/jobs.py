"""One run of a study: one method on one instance."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wayshift.kernels.arrays import NO_PAIR, Ints
from wayshift.methods.base import Method
from wayshift.methods.learning import adapt, learn, solve
from wayshift.methods.source import Source
from wayshift.network.matching import merge
from wayshift.studies.fingerprint import fingerprint, versions
from wayshift.studies.instances import Instance, make_instance
from wayshift.studies.readings import Judge, Reader, marks
from wayshift.studies.store import Outcome
from wayshift.studies.study import Conditions, Scenario, Seeds, Study

_latest = threading.local()  # the instance in use; a Dask worker's threads must not share one


@dataclass(frozen=True, eq=False)
class Trial:
    """A scenario as a study runs it."""

    key: str
    scenario: Scenario
    conditions: Conditions
    marks: Sequence[Sequence[int]]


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
        instance, judge, kept = self._prepared()
        reader, conditions = Reader(judge, self.trial.marks), self.trial.conditions
        if self.method is None:
            return Outcome(reader.finish(kept), "it takes no samples")
        arguments = {
            "world": instance.world,
            "goal": instance.goal,
            "method": self.method,
            "steps": conditions.steps,
            "episodes": conditions.episodes,
            "starts": conditions.starts,
            "seed": self.seeds.learner,
            "watchers": [reader],
        }
        router = adapt(instance.routers, **arguments) if instance.routers else learn(**arguments)  # type: ignore[arg-type]
        return Outcome(reader.finish(router.solution.best), router.summary.stopped)

    def _prepared(self) -> tuple[Instance, Judge, Ints]:
        """The instance, its judge, and the policy of doing nothing."""
        if getattr(_latest, "key", None) != (self.trial.key, self.seeds):
            forget_instance()
            instance = make_instance(self.trial.scenario, self.seeds, self.trial.conditions.before)
            _latest.prepared = instance, *_judged(instance)
            _latest.key = self.trial.key, self.seeds
        return _latest.prepared


def study_jobs(study: Study) -> dict[tuple[tuple[str, str], str, int], StudyJob]:
    """By (scenario, method, seed). They go seed by seed, so that an instance is made only once."""
    counts = [axis.tolist() for axis in marks(study.conditions)]
    trials = [
        Trial(
            fingerprint(versions(), each.map, each.change, study.conditions),
            each,
            study.conditions,
            counts,
        )
        for each in study.scenarios
    ]
    keys = {label: fingerprint(method) for label, method in study.methods.items()}
    return {
        (trial.scenario.labels, label, seed): StudyJob(trial, seeds, method, keys[label])
        for seed, seeds in study.replicates().items()
        for trial in trials
        for label, method in study.methods.items()
    }


def forget_instance() -> None:
    vars(_latest).clear()


def _judged(instance: Instance) -> tuple[Judge, Ints]:
    """Doing nothing keeps the old policy. With none, it goes by the map or takes the first move."""
    world, old = instance.world, instance.routers[0] if instance.routers else None
    found = merge(old.network, world.network) if old else None
    task = world.task(found.network if found else world.network, instance.goal)
    first_moves = np.full(len(task.terminal), NO_PAIR)
    pairs = np.flatnonzero(task.usable)[::-1]
    first_moves[task.layout.source[pairs]] = pairs
    if old and found:
        best = Source(old, found).best()
    else:
        best = first_moves if task.rewards else solve(world.network, instance.goal).solution.best
    if task.rewards:  # standing still is not on offer, and could outscore every policy
        allowed = np.append(task.usable, False)[np.minimum(best, len(task.usable))]
        best = np.where(allowed, best, first_moves)
    return Judge(world.truth(task)), best

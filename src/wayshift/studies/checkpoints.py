"""Judging a policy against the hidden truth while it learns, by step and by episode."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.loop.tally import counts
from wayshift.methods.measures import value_error
from wayshift.methods.run import UNLIMITED, Run, Watcher
from wayshift.planning.mdp import MDP
from wayshift.planning.task import Task
from wayshift.studies.rollouts import Rollouts
from wayshift.studies.study import RunSettings

AXES = ("step", "episode")
METRICS: tuple[str, ...] = ("test_error", "gap", "failed", "gain", "regret", "test_return")
COLUMNS = (*AXES, *METRICS)
FINAL: int = len(AXES)  # in place of an axis: the evaluation at the end of a run

_EVEN_CHECKPOINTS, _ROLLOUT_CHECKPOINTS = 40, 20


def checkpoints(conditions: RunSettings, by_rollouts: bool = False) -> tuple[Ints, Ints]:
    """The step counts and the episode counts at which policies are read.

    Methods differ a thousandfold in the steps they need, so those go 20 to a decade. Episodes go
    evenly through their budget or, without one, 5 to a decade. Rollouts are dear, so they get
    fewer checkpoints, and only along the axis that the budget counts.
    """
    steps, episodes = conditions.steps, conditions.episodes
    by_step = _ladder(20, 1)
    by_episode = np.linspace(0, episodes, _EVEN_CHECKPOINTS + 1) if episodes else _ladder(5, 0)
    if by_rollouts:
        budget, none = episodes or steps, np.zeros(0)
        few = np.linspace(0, budget, _ROLLOUT_CHECKPOINTS + 1) if budget else _ladder(3, 2)
        by_step, by_episode = (none, few) if episodes else (few, none)
    return (
        np.union1d(_within(conditions.read_steps, by_step, steps), conditions.horizon or 0),
        _within(conditions.read_episodes, by_episode, episodes),
    )


def _ladder(per_decade: int, first_power: int) -> Floats:
    rungs = np.round(10 ** (np.arange(per_decade) / per_decade), 1)
    return np.outer(10.0 ** np.arange(first_power, 13), rungs).ravel()


def _within(given: Sequence[int] | None, usual: Floats, budget: int | None) -> Ints:
    counts = np.append(usual if given is None else given, [0, budget or 0])
    counts = np.unique(np.round(counts).astype(np.int64))
    return counts[counts <= (budget or UNLIMITED)]


class Scorer:
    """Knows one instance's truth, if it has one."""

    def __init__(self, truth: MDP | None) -> None:
        self._truth = truth
        self._last = b"", (np.nan, np.nan, np.nan)

    def scores(self, best: Ints) -> tuple[float, float, float]:
        """The test error, the gap, and the origins failed."""
        if self._truth and (policy := best.tobytes()) != self._last[0]:
            value = self._truth.evaluate(best)
            gap = self._truth.gap_of(value)
            self._last = policy, (value_error(self._truth, value), gap.gap, gap.failed)
        return self._last[1]

    def regret(self, counts: Floats) -> float:
        """The expected loss of the steps taken, each against the best move in its state."""
        return float((counts * self._losses).sum()) if self._truth else np.nan

    @cached_property
    def _losses(self) -> Floats:
        """By pair: V*(s) - Q*(s, a)."""
        assert self._truth
        value, source = self._truth.solution.value, self._truth.task.layout.source
        q = self._truth.action_values(value)
        return np.subtract(value[source], q, out=np.zeros(len(q)), where=q > -np.inf).clip(0)


class CheckpointWatcher(Watcher):
    """Keeps a row of (axis, *COLUMNS) for each checkpoint that a run passes, and one for its end.

    Policies that are to be played wait until the run is over, so that they cannot disturb it.
    """

    def __init__(
        self, scorer: Scorer, counts: Sequence[Sequence[int]], keeps_policies: bool = False
    ) -> None:
        self._scorer, self._checkpoints = scorer, [[*axis, UNLIMITED] for axis in counts]
        self._passed = [0, 0]
        self._rows: list[tuple[float, ...]] = []
        self._policies: list[Ints] | None = [] if keeps_policies else None  # by row
        self._run: Run | None = None

    def named(self, task: Task) -> Task:
        """`task`, with the states that the run has discovered."""
        network = self._run and self._run.sampler and self._run.sampler.discovered(task.network)
        return replace(task, network=network) if network else task

    @property
    def notes(self) -> str:
        return " ".join(self._run.notes) if self._run else ""

    def due(self, run: Run) -> tuple[int, int]:
        self._run = run
        return self._checkpoints[0][self._passed[0]], self._checkpoints[1][self._passed[1]]

    def look(self, run: Run) -> None:
        evaluation = self._evaluation(run.table.best)
        for axis, checkpoints in enumerate(self._checkpoints):
            while evaluation[axis] >= checkpoints[self._passed[axis]]:
                self._rows.append((axis, *evaluation))
                self._passed[axis] += 1
                if self._policies is not None:
                    self._policies.append(run.table.best.copy())

    def finish(self, best: Ints, rollouts: Rollouts | None = None) -> Floats:
        """All rows. The concluded policy stands in for any read after the last step."""
        last = self._evaluation(best)
        earlier = [row for row in self._rows if row[1] < last[0]]
        rows = np.array([*earlier, (FINAL, *last)], float)
        if rollouts and self._policies is not None:
            policies = [*self._policies[: len(earlier)], best]
            rows[:, 1 + COLUMNS.index("test_return")] = list(map(rollouts.mean_return, policies))
        return rows

    def _evaluation(self, best: Ints) -> tuple[float, ...]:
        if (run := self._run) is None:
            return 0, 0, *self._scorer.scores(best), np.nan, np.nan, np.nan
        regret = self._scorer.regret(counts(run.tally))
        return run.steps, run.episodes, *self._scorer.scores(best), run.gain, regret, np.nan

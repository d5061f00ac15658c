"""The runs of one method in one scenario, as arrays with one row a seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.studies.checkpoints import AXES, COLUMNS, METRICS, checkpoints
from wayshift.studies.recovery import recovery_step
from wayshift.studies.sequences import TRACKED, totals_of
from wayshift.studies.statistics import Estimate, mean, median
from wayshift.studies.store import Outcome
from wayshift.studies.study import Scenario, Study

CURVES = (*METRICS, "within")
SCORES: tuple[str, ...] = (
    "steps",
    "episodes",
    "test_error",
    "mean_test_error",
    "test_return",
    "mean_test_return",
    "gap",
    "failed",
    "gain",
    "regret",
    *TRACKED,
    "recovered",
    "steps_to_recover",
    "episodes_to_recover",
)
HIGHER_IS_BETTER = ("gain", "recovered", "test_return", "mean_test_return")
_CUMULATIVE = ("gain", "regret")
_ROUNDING = 1e-9


class Horizon(NamedTuple):
    """The checkpoint at which the metrics that build up over a run are compared."""

    axis: str
    at: int


@dataclass(frozen=True, eq=False)
class MethodRuns:
    outcomes: Mapping[int, Outcome]  # by seed
    checkpoints: Mapping[str, Ints]  # by axis
    main_axis: str  # the one that the budget counts
    tolerance: float
    horizon: Horizon | None = None
    chooses_starts: bool = False  # then it also chooses what its gain averages

    @property
    def seeds(self) -> Ints:
        return np.array(list(self.outcomes), np.int64)

    def curve(self, metric: str, axis: str) -> Floats:
        """By seed and checkpoint. `within` is 1 or 0, and a gap is inf while an origin fails.

        A policy outlasts its run, but gain and regret end with it: stopping earns no credit.
        """
        curve = self._column(self.evaluations[axis], metric)
        if metric not in _CUMULATIVE:
            return curve
        return np.where(self.checkpoints[axis] <= self.final[:, [AXES.index(axis)]], curve, np.nan)

    def area(self, metric: str, axis: str, until: float = np.inf) -> Floats:
        """By seed: the mean height of the curve up to a checkpoint, by the trapezoid rule."""
        at = self.checkpoints[axis][self.checkpoints[axis] <= until]
        curve = self.curve(metric, axis)[:, : len(at)]
        return np.asarray(np.trapezoid(curve, at) / at[-1]) if at[-1] else curve[:, 0]

    @cached_property
    def evaluations(self) -> dict[str, Floats]:
        """For each axis: by seed, checkpoint and column. A finished run keeps its last row."""
        cubes = {}
        for code, axis in enumerate(AXES):
            cube = cubes[axis] = np.repeat(self.final[:, None], len(self.checkpoints[axis]), axis=1)
            for curve, outcome in zip(cube, self.outcomes.values(), strict=True):
                rows = outcome.rows[outcome.rows[:, 0] == code, 1:]
                curve[: len(rows)] = rows
        cubes["episode"][self._only_probes, :, len(AXES) :] = np.nan
        return cubes

    @property
    def _only_probes(self) -> Flags:
        """By seed: it took steps but no episode, so by episode it would seem to learn for free."""
        return (self.final[:, 0] > 0) & (self.final[:, 1] == 0)

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """By axis and for each of CURVES: the mean over seeds by checkpoint, with its interval."""
        found = {}
        for axis in AXES:
            together = mean(np.stack([self.curve(metric, axis) for metric in CURVES], axis=1))
            found[axis] = dict(zip(CURVES, map(Estimate, *together), strict=True))
        return found

    @cached_property
    def final(self) -> Floats:
        """By seed and column: the evaluation at the end."""
        return np.array([outcome.rows[-1, 1:] for outcome in self.outcomes.values()])

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """For each of SCORES, by seed."""
        scores = {name: self._column(self.final, name) for name in COLUMNS}
        steps, episodes = self._recovery()
        scores |= {
            "steps": scores["step"],
            "episodes": scores["episode"],
            "mean_test_error": self.area("test_error", self.main_axis),
            "mean_test_return": self.area("test_return", self.main_axis),
            "gain": self._at_horizon("gain") + (np.nan if self.chooses_starts else 0.0),
            "regret": self._at_horizon("regret"),
            "recovered": self._column(self.final, "within"),
            "steps_to_recover": steps,
            "episodes_to_recover": episodes,
        }
        totals = np.array([totals_of(outcome) for outcome in self.outcomes.values()])
        scores |= zip(TRACKED, totals.T, strict=True)
        return {name: scores[name] for name in SCORES}

    def _at_horizon(self, metric: str) -> Floats:
        if not self.horizon or self.horizon.at not in self.checkpoints[self.horizon.axis]:
            return np.full(len(self.outcomes), np.nan)
        axis, at = self.horizon
        return self.curve(metric, axis)[:, self.checkpoints[axis].searchsorted(at)]

    def _recovery(self) -> Sequence[Floats]:
        """The checkpoint, on either axis, from which the gap stays within the tolerance."""
        evaluations = np.concatenate([*self.evaluations.values(), self.final[:, None]], axis=1)
        gaps, steps = self._column(evaluations, "gap"), evaluations[..., 0]
        first = recovery_step(steps, gaps, self.tolerance + _ROUNDING)
        since = np.where((steps >= first[:, None])[..., None], evaluations[..., :2], np.inf).min(
            axis=1
        )
        since[self._only_probes, 1] = np.nan
        return list(np.where(np.isnan(gaps[:, -1:]), np.nan, since).T)

    def _column(self, evaluations: Floats, name: str) -> Floats:
        if name == "within":
            gap = self._column(evaluations, "gap")
            return np.where(np.isnan(gap), np.nan, gap <= self.tolerance + _ROUNDING)
        values = evaluations[..., COLUMNS.index(name)]
        if name == "gap":
            return np.where(self._column(evaluations, "failed") > 0, np.inf, values)
        return values


def scenario_series(
    study: Study, scenario: Scenario, runs: Mapping[str, Mapping[int, Outcome]], main_axis: str
) -> dict[str, MethodRuns]:
    """The methods that finished a run of one scenario, on the same checkpoints and horizon."""
    ends = np.reshape(
        [each.rows[-1, 1:3] for done in runs.values() for each in done.values()], (-1, 2)
    )
    reached, given = _reached_checkpoints(study, scenario, ends), study.conditions.horizon
    horizon = Horizon("step", given) if given else _common_horizon(ends, reached, main_axis)
    chooses = {name for name, method in study.methods.items() if method and method.chooses_starts}
    return {
        name: MethodRuns(done, reached, main_axis, study.tolerance, horizon, name in chooses)
        for name, done in runs.items()
        if done
    }


def _reached_checkpoints(study: Study, scenario: Scenario, ends: Floats) -> dict[str, Ints]:
    """By axis: all the checkpoints of a budget; without one, those that the longest run met."""
    longest = ends.max(axis=0, initial=0)
    budgets, reached = (study.conditions.steps, study.conditions.episodes), {}
    for at, counts in enumerate(checkpoints(study.conditions, scenario.by_rollouts)):
        reached[AXES[at]] = (
            counts if budgets[at] else counts[: counts.searchsorted(longest[at]) + 1]
        )
    return reached


def _common_horizon(ends: Floats, reached: Mapping[str, Ints], main_axis: str) -> Horizon | None:
    """The last checkpoint that every run reached. `ends` has a row of (steps, episodes) a run.

    It counts episodes if the budget does and every run played some. A run with no step is left out.
    """
    ends = ends[ends[:, 0] > 0]
    if not len(ends):
        return None
    axis = main_axis if ends[:, 1].all() else "step"
    at = reached[axis][reached[axis] <= ends[:, AXES.index(axis)].min()].max()
    return Horizon(axis, int(at)) if at else None


def area_metric(series: Sequence[MethodRuns]) -> str:
    """The best summary of a whole learning curve that these runs have."""
    for metric in ("mean_test_error", "mean_test_return", "dynamic_regret", "mean_gap"):
        if any(not np.isnan(each.scores[metric]).all() for each in series):
            return metric
    return "gain"


def average_of(metric: str) -> Callable[[Floats], Estimate]:
    """The median for a metric that a single bad run makes infinite, or else the mean."""
    return median if metric in ("gap", "steps_to_recover") else mean

"""The conditions of the day: what slows or speeds the whole network, as weather does.

The log pace of a trip, which is its duration over the usual one, is

    pace(t) = level(t) + slow(t) + fast(t) + noise

`level` is a random walk, and `slow` and `fast` are Ornstein-Uhlenbeck processes that fade in days
and in hours. Now and then the first two jump. Two Kalman filters follow all three, one for the case
of a recent jump and one for that of none (an interacting multiple model).
"""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.jit import inline, kernel
from wayshift.core.units import DAY, HOUR
from wayshift.costs.filtering import normal

LEVEL, SLOW, FAST = range(3)
CALM, JUMPED, EITHER = range(3)

_STEP = 0.25 * HOUR  # trips are taken together in steps of this length
_CLEAR = 25.0  # twice the log likelihood ratio from which a shift is looked at
_BRIEF = 9 * HOUR
_PASSING = 0.1**2  # the variance that a step is then allowed for what soon passes
_ARRAYS = ("chance", "mean", "covariance")
_FITTED = ("slow_variance", "fast_variance", "fast_time")
_LOG_DEVIATION = 1.0  # of the lognormal prior on each of those


class Conditions(NamedTuple):
    """The filter's state at `time`, and its rates. Edges' levels already hold level + slow."""

    time: float = -math.inf
    chance: Floats = np.array([1.0, 0.0])  # by case, as are the next two
    mean: Floats = np.zeros((3, 3))
    covariance: Floats = np.zeros((3, 3, 3))
    drift: float = 0.005**2 / DAY  # variance that the level gains in a second
    slow_variance: float = 0.03**2
    slow_time: float = 3 * DAY
    fast_variance: float = 0.04**2
    fast_time: float = 2 * HOUR
    jump_rate: float = 1 / (30 * DAY)
    lasting_jump: float = 0.15**2  # the variance of a jump in the level
    passing_jump: float = 0.2**2  # and in the slow part

    @property
    def standing(self) -> float:
        """The log pace as things stand."""
        return float(self.mean[EITHER, LEVEL] + self.mean[EITHER, SLOW])


class Paces(NamedTuple):
    """In order of time: normal observations of the log pace."""

    time: Floats
    value: Floats
    precision: Floats

    def in_steps(self) -> "Paces":
        step = np.unique(self.time // _STEP, return_inverse=True)[1]
        precision = np.bincount(step, self.precision).astype(float)
        time, value = (np.bincount(step, self.precision * v) / precision for v in self[:2])
        return Paces(time, value, precision)

    def shifts(self, least: float) -> list[tuple[float, float]]:
        """The times at which the pace had moved this far from its mean since the last such time.

        What passed within a few hours does not count.
        """
        weight = 1 / (1 / self.precision + _PASSING)
        cuts = np.array([0, *_segmented(self.value, weight)])
        sums = np.add.reduceat(np.column_stack([weight * self.value, weight]), cuts)
        lasted = np.diff(self.time[cuts], append=np.inf) >= _BRIEF
        found, usual = [], sums[lasted][0]
        for time, segment in zip(
            self.time[cuts][lasted][1:].tolist(), sums[lasted][1:], strict=True
        ):
            shift = float(segment[0] / segment[1] - usual[0] / usual[1])
            found += [(time, shift)] * (abs(shift) >= least)
            usual = segment if abs(shift) >= least else usual + segment
        return found


def _segmented(value: Floats, weight: Floats) -> list[int]:
    """Where new segments begin, by binary segmentation."""
    if len(value) < 2:
        return []
    early, total = weight.cumsum()[:-1], (weight * value).cumsum()[:-1]
    share = early / weight.sum()
    gain = (total - share * (weight @ value)) ** 2 / (early * (1 - share) + 1e-9)
    cut = int(gain.argmax()) + 1
    if gain[cut - 1] < _CLEAR:
        return []
    later = _segmented(value[cut:], weight[cut:])
    return [*_segmented(value[:cut], weight[:cut]), cut, *(cut + at for at in later)]


@inline
def pace_forecast(conditions: Conditions, time: float) -> tuple[float, float]:
    """How far the log pace at this time is from that as things stand, and its variance."""
    if conditions.time == -np.inf:
        return 0.0, 0.0
    mean, c, ahead = (
        conditions.mean[EITHER],
        conditions.covariance[EITHER],
        abs(time - conditions.time),
    )
    slow, fast = math.exp(-ahead / conditions.slow_time), math.exp(-ahead / conditions.fast_time)
    shift = (slow - 1) * mean[SLOW] + fast * mean[FAST]
    variance = conditions.slow_variance * (1 - slow**2) + conditions.fast_variance * (1 - fast**2)
    variance += c[LEVEL, LEVEL] + slow**2 * c[SLOW, SLOW] + fast**2 * c[FAST, FAST]
    variance += 2 * (slow * c[LEVEL, SLOW] + fast * c[LEVEL, FAST] + slow * fast * c[SLOW, FAST])
    return shift, max(variance, 0.0)


def pace_forecasts(conditions: Conditions, time: Floats) -> Floats:
    """The `pace_forecast` at each time: a row of shifts, and one of variances."""
    found = np.empty((2, len(time)))
    _pace_forecasts(conditions, time, found)
    return found


@kernel
def _pace_forecasts(conditions: Conditions, time: Floats, found: Floats) -> None:
    for row in range(len(time)):
        found[0, row], found[1, row] = pace_forecast(conditions, time[row])


def fit_conditions(paces: Paces) -> Conditions:
    """The likeliest rates, and the state after the last pace."""
    from scipy.optimize import minimize

    def begun(logs: Floats) -> Conditions:
        usual = Conditions()
        rates = {n: getattr(usual, n) * math.exp(x) for n, x in zip(_FITTED, logs, strict=True)}
        first = usual._replace(time=float(paces.time[0]), **rates)
        variances = first.lasting_jump, first.slow_variance, first.fast_variance
        return first._replace(covariance=np.array([np.diag(variances)] * 3))

    def loss(logs: Floats) -> float:
        return float(logs @ logs / (2 * _LOG_DEVIATION**2) - follow(begun(logs), paces)[1])

    best = minimize(loss, np.zeros(3), method="L-BFGS-B", bounds=[(-6, 4)] * 3).x
    return follow(begun(best), paces)[0]


def follow(start: Conditions, paces: Paces) -> tuple[Conditions, float]:
    """The state after more paces, and their log likelihood. A late one counts as of the present."""
    state = start._replace(**{name: getattr(start, name).copy() for name in _ARRAYS})
    likelihood = _filter(state, paces, np.empty(3))
    return state._replace(time=max(state.time, float(paces.time.max()))), likelihood


@kernel
def _filter(state: Conditions, paces: Paces, room: Floats) -> float:
    """Alters the state's arrays. Returns the log likelihood."""
    now, total, chance = state.time, 0.0, state.chance
    for at in range(len(paces.time)):
        elapsed = max(paces.time[at] - now, 0.0)
        now += elapsed
        _switch(state, elapsed)
        for case in (CALM, JUMPED):
            _predict(state, case, elapsed, room)
            chance[case] *= _update(state, case, paces.value[at], 1 / paces.precision[at], room)
        density = chance[CALM] + chance[JUMPED]
        chance[CALM], chance[JUMPED] = chance[CALM] / density, chance[JUMPED] / density
        total += math.log(density)
    _mix(state, EITHER, CALM, JUMPED, chance[JUMPED])
    return total


@inline
def _switch(state: Conditions, elapsed: float) -> None:
    """Move probability between the cases: a jump happens, or one has become the usual."""
    chance = state.chance
    jumping = -math.expm1(-state.jump_rate * elapsed) * chance[CALM]
    settling = -math.expm1(-elapsed / state.slow_time) * chance[JUMPED]
    chance[CALM], chance[JUMPED] = (
        chance[CALM] - jumping + settling,
        chance[JUMPED] - settling + jumping,
    )
    _mix(state, EITHER, CALM, CALM, 0.0)
    state.covariance[EITHER, LEVEL, LEVEL] += state.lasting_jump
    state.covariance[EITHER, SLOW, SLOW] += state.passing_jump
    _mix(state, CALM, CALM, JUMPED, settling / (chance[CALM] + 1e-300))
    _mix(state, JUMPED, JUMPED, EITHER, jumping / (chance[JUMPED] + 1e-300))


@inline
def _mix(state: Conditions, into: int, a: int, b: int, share: float) -> None:
    """The normal with the moments of a mixture, in which `b` has this share."""
    mean, covariance = state.mean, state.covariance
    for i in range(3):
        for j in range(3):
            apart = (mean[b, i] - mean[a, i]) * (mean[b, j] - mean[a, j])
            within = (1 - share) * covariance[a, i, j] + share * covariance[b, i, j]
            covariance[into, i, j] = within + share * (1 - share) * apart
    for i in range(3):
        mean[into, i] = (1 - share) * mean[a, i] + share * mean[b, i]


@inline
def _predict(state: Conditions, case: int, elapsed: float, kept: Floats) -> None:
    mean, covariance = state.mean[case], state.covariance[case]
    kept[LEVEL], kept[SLOW] = 1.0, math.exp(-elapsed / state.slow_time)
    kept[FAST] = math.exp(-elapsed / state.fast_time)
    for i in range(3):
        mean[i] *= kept[i]
        for j in range(3):
            covariance[i, j] *= kept[i] * kept[j]
    covariance[LEVEL, LEVEL] += state.drift * elapsed
    covariance[SLOW, SLOW] += state.slow_variance * (1 - kept[SLOW] ** 2)
    covariance[FAST, FAST] += state.fast_variance * (1 - kept[FAST] ** 2)


@inline
def _update(state: Conditions, case: int, y: float, noise: float, with_y: Floats) -> float:
    """The Kalman update. Returns the density of y."""
    mean, covariance, miss, spread = state.mean[case], state.covariance[case], y, noise
    for i in range(3):
        with_y[i] = covariance[i, LEVEL] + covariance[i, SLOW] + covariance[i, FAST]
        miss, spread = miss - mean[i], spread + with_y[i]
    for i in range(3):
        mean[i] += with_y[i] / spread * miss
        for j in range(3):
            covariance[i, j] -= with_y[i] * with_y[j] / spread
    return normal(miss, spread) + 1e-100

"""What the model holds for each edge, and the expected cost that follows from it.

An edge is either calm, at its usual level plus a fluctuation, or disturbed, at another level.
A disturbance is a short incident, a long incident or a lasting change. Each level has a normal
posterior. Levels are medians of log cost, with the weekly term taken out.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats
from wayshift.core.jit import inline
from wayshift.costs.prior import Prior

States = NDArray[Any]

_DOUBLE = (
    "time",  # up to which the state is known; -inf if no dated observation has reached it
    "level",
    "disturbed",  # the level under the disturbance
    "previous",  # the level before the last lasting change
)
_SINGLE = (
    "level_variance",
    "shared",  # the level's loading on a standard normal error that all edges share
    "fluctuation",
    "fluctuation_variance",
    "covariance",  # of the level and the fluctuation
    "disturbed_variance",
    "short",  # the probability of each kind of disturbance
    "long",
    "lasting",
    "previous_variance",  # 0 if there is no previous level
    "noise",  # the variance of one traversal
    "freedom",  # the degrees of freedom behind it; 0 before the first traversal
    "onsets",  # incidents seen to begin
    "usual_onsets",  # and those that a typical edge would have had
    "count",  # traversals
    "delay",  # their summed relative delays, leaving out the worst episode
    "delay_squares",
    "worst",  # the summed delays of that episode
    "episode",  # and of the one under way
    "episode_squares",
    "episode_count",
    "lingering",  # the part of `delay` that came from incidents and not from single traversals
)
STATE = np.dtype([*((name, "f8") for name in _DOUBLE), *((name, "f4") for name in _SINGLE)])

FREE = -80.0  # the level of an edge that costs nothing
_WIDEST = 4.0  # variance of a log cost
EXACT = 1e-20  # the variance of an observation without noise


def log_cost(cost: Any) -> Floats:
    return np.asarray(np.log(np.maximum(cost, math.exp(FREE))))


def new_states(mean: Floats, variance: Floats) -> States:
    """Calm edges whose mean costs are lognormal with these moments."""
    states = np.zeros(len(mean), STATE)
    spread = np.log1p(variance / np.maximum(mean, 1e-100) ** 2)
    states["time"], states["level_variance"] = -np.inf, spread
    states["level"] = log_cost(mean) - states["level_variance"] / 2
    return states


@inline
def move(state: Any, shift: float) -> None:
    """Multiply all that is known of an edge's cost by exp(shift). A free edge stays free."""
    if state.level > FREE + 20:
        state.level += shift
        state.disturbed += shift
        state.previous += shift


@inline
def widen(state: Any, variance: float) -> None:
    """Add to the variance of the level, and leave the expected cost as it is."""
    before = state.level_variance
    state.level_variance = max(before + variance, 0.0)
    state.level -= (np.float64(state.level_variance) - before) / 2


@inline
def restart(state: Any, mean: float, variance: float) -> None:
    """Forget the levels. The mean cost becomes lognormal, with this variance of its logarithm."""
    state.level_variance, state.previous_variance = variance, 0.0
    state.short = state.long = state.lasting = state.covariance = 0.0
    state.delay = state.delay_squares = state.lingering = 0.0
    centre = math.log(mean) if mean > 0 else FREE
    state.level = centre - (np.float64(state.level_variance) + state.noise) / 2


@inline
def lognormal_mean(centre: float, variance: float) -> float:
    return math.exp(centre + variance / 2) if centre > FREE + 20 else 0.0


@inline
def disturbance(state: Any) -> float:
    """The probability that a disturbance is on, at the state's own time."""
    return np.float64(state.short) + state.long + state.lasting


@inline
def disturbed_chance(state: Any, prior: Prior, elapsed: float) -> float:
    """The probability that the present disturbance is still on after `elapsed` seconds."""
    chance = np.float64(state.lasting)
    if state.short + state.long > 0:
        chance += state.short * math.exp(-elapsed / prior.short_time)
        chance += state.long * math.exp(-elapsed / prior.long_time)
    return min(chance, 1.0)


@inline
def mean_delay(state: Any, prior: Prior, elapsed: float) -> float:
    """The relative delay of an average traversal from what recurs, some time after a calm one.

    Incidents need that time to build up to their usual share.
    """
    delay = np.float64(state.delay)
    if state.lingering and elapsed < np.inf:
        calm = math.exp(-elapsed / prior.short_time) + math.exp(-elapsed / prior.long_time)
        delay -= state.lingering * calm / 2
    return max(delay, 0.0) / max(state.count, 1.0)


@inline
def moments(state: Any, prior: Prior, elapsed: float, fluctuating: bool) -> tuple[float, float]:
    """The mean and the variance of the edge's expected cost, `elapsed` seconds after its state.

    The variance is that of a lognormal with the mixture's variance of log cost, leaving out the
    error that edges share. Unless `fluctuating`, the fluctuation and delays are at their average.
    """
    chance, noise = disturbed_chance(state, prior, elapsed), np.float64(state.noise)
    centre, spread = state.level, np.float64(state.level_variance)
    if fluctuating and state.fluctuation:
        centre += state.fluctuation * math.exp(-elapsed / prior.fluctuation_time)
    usual = lognormal_mean(centre, spread + noise)
    delay = mean_delay(state, prior, elapsed if fluctuating else np.inf)
    spread += noise * noise / (2 * state.freedom + 8)  # from the error of the noise
    spread += state.delay_squares / (max(state.count, 1.0) + state.delay) ** 2
    mean = calm = usual * (1 + delay)
    if chance:
        apart = lognormal_mean(state.disturbed, state.disturbed_variance + noise) - calm
        mean += chance * apart
        spread += chance * (state.disturbed_variance - spread)
        spread += chance * (1 - chance) * (state.disturbed - centre) ** 2
        if mean > 0:  # a rare jump that lasts is too far out for logarithms to describe
            rare = state.lasting * (1 - chance) * (apart / mean) ** 2
            spread = np.maximum(spread, math.log1p(rare))
    return mean, mean**2 * math.expm1(min(spread, _WIDEST))

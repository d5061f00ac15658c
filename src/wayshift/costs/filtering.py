"""The filter that takes an observation into an edge's state, whatever its source.

It is a switching Kalman filter. An observation y of log cost has one of these causes:

    calm       y = level + fluctuation + noise
    ongoing    y = disturbed + noise
    onset      y = level + a new jump + noise, which begins a disturbance
    return     y = previous + noise, which begins one too
    outlier    this traversal alone was held up, or wrongly recorded

Each cause gets its posterior probability. The levels that they imply are then merged by matching
moments, into one normal for the calm edge and one for the disturbed.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.jit import inline
from wayshift.costs.observations import averaged
from wayshift.costs.prior import Prior
from wayshift.costs.state import FREE, disturbance

LEAST_NOISE = 0.01**2  # single traversals never show an edge to be free of noise
CONFIRMED = 0.9  # the probability from which a lasting change becomes the usual level
_NOISE_MEMORY, _DELAY_MEMORY = 200.0, 5000.0  # traversals
_UNKNOWN_GAP = 10 * 86_400.0  # taken to lie between undated knowledge and the first dated row
_TAIL, _TAIL_START, _TAIL_INDEX = 0.005, 3.0, 3.0  # of jumps: a density, flat up to that size
_ORDINARY = 0.97  # the probability of calm from which a traversal has no delay worth counting
_PRONE = 15.0  # the most by which an edge's rate of incidents exceeds the typical one

_averaged = inline(averaged)


class Chances(NamedTuple):
    """The prior probabilities of what may have happened since the last observation."""

    short: float  # an incident began
    long: float
    slower: float  # a lasting change began
    faster: float
    back: float  # the edge returned to its previous level
    outlier: float


class Causes(NamedTuple):
    """The posterior probabilities of the causes of an observation, and its density."""

    calm: float
    ongoing: float
    onset: float
    density: float


@inline
def normal(miss: float, variance: float) -> float:
    precision = 1 / variance
    square = miss * miss * precision
    return math.exp(-square / 2) * math.sqrt(precision * (1 / math.tau)) if square < 400 else 0.0


@inline
def jump_size(prior: Prior, upward: bool) -> tuple[float, float]:
    """The mean and the variance of a jump in this direction."""
    return (prior.rise, prior.rise_variance) if upward else (-prior.fall, prior.fall_variance)


@inline
def jump_density(prior: Prior, jump: float, variance: float) -> tuple[float, float]:
    """The density of a jump seen with this error variance, and the share of it that is normal.

    The rest is a Pareto tail, so that a jump of any size can be believed in the end.
    """
    mean, spread = jump_size(prior, jump > 0)
    body, tail = normal(jump - mean, spread + variance), _TAIL
    if abs(jump) > _TAIL_START:
        tail *= math.exp(-_TAIL_INDEX * (min(abs(jump), 150.0) - _TAIL_START))
    return body + tail, body / (body + tail)


@inline
def outlier_density(prior: Prior, miss: float) -> float:
    """Of a real delay or a real quick run of this size, times its prior probability."""
    side = prior.slow_share if miss > 0 else 1 - prior.slow_share
    return prior.outlier_chance * side * normal(abs(miss) - prior.outlier, prior.outlier_variance)


@inline
def advance(state: Any, prior: Prior, time: float) -> Chances:
    """The prediction step: carry the state forward to `time`."""
    elapsed = max(time - state.time, 0.0) if state.time > -np.inf else _UNKNOWN_GAP
    drift = prior.drift * elapsed if state.time > -np.inf else 0.0
    state.time = max(time, state.time)
    state.level_variance += min(drift, prior.spread)

    kept = math.exp(-elapsed / prior.fluctuation_time)
    stationary = prior.fluctuation_share * state.noise
    state.fluctuation *= kept
    state.covariance *= kept
    state.fluctuation_variance = stationary + kept**2 * (state.fluctuation_variance - stationary)

    short, long = math.exp(-elapsed / prior.short_time), math.exp(-elapsed / prior.long_time)
    state.short, state.long = _flushed(state.short * short), _flushed(state.long * long)
    end_if_slight(state, prior.least_incident)
    passing = state.short + state.long
    wandered = prior.wander * min(elapsed, prior.long_time)
    state.disturbed_variance += wandered * passing / (passing + state.lasting + 1e-30)

    short, long = prior.short_share * (1 - short), prior.long_share * (1 - long)
    weight = prior.proneness_weight
    prone = min((state.onsets + weight) / (state.usual_onsets + weight), _PRONE)
    prone = min(prone, 0.5 / (prior.short_share + prior.long_share))
    state.usual_onsets += short + long
    lasting = prior.long_share * min(prior.lasting_odds * elapsed / prior.long_time, 3.0)
    return _with_lasting(state, prior, prone * short, prone * long, min(prone, 1.0) * lasting)


@inline
def tick(state: Any, prior: Prior) -> Chances:
    """The prediction step where order is the only clock. Nothing then fades or fluctuates."""
    state.fluctuation = state.fluctuation_variance = state.covariance = 0.0
    end_if_slight(state, prior.least_change)
    return _with_lasting(state, prior, 0.0, 0.0, prior.lasting_chance)


@inline
def end_if_slight(state: Any, least: float) -> None:
    """A disturbance that has come back to the usual level is over, though no data could tell."""
    square = (state.disturbed - state.level) ** 2 / (least**2 * max(state.noise, LEAST_NOISE))
    kept = square * square / (1 + square * square)
    state.short, state.long = state.short * kept, state.long * kept
    state.lasting *= kept


@inline
def _with_lasting(state: Any, prior: Prior, short: float, long: float, lasting: float) -> Chances:
    back = min(prior.return_odds * lasting, prior.return_chance) * (state.previous_variance > 0)
    return Chances(short, long, lasting / 2, lasting / 2, back, prior.outlier_chance)


@inline
def _flushed(chance: float) -> float:
    """Subnormal numbers would slow every later step."""
    return chance if chance > 1e-15 else 0.0


@inline
def update(state: Any, prior: Prior, chances: Chances, y: float, variance: float) -> Causes:
    """The update step, for an observation y whose own noise has this variance."""
    on = min(disturbance(state), 1.0)
    incident = chances.short + chances.long
    stays = max(1 - incident - chances.slower - chances.faster - chances.back, 1e-3)
    jump, total = y - state.level, variance + state.fluctuation_variance
    miss = jump - state.fluctuation
    spread = max(state.level_variance + 2 * state.covariance + total, variance)

    # Prior times likelihood, cause by cause.
    calm = (1 - on) * stays * normal(miss, spread)
    ongoing = on * stays * normal(y - state.disturbed, state.disturbed_variance + total)
    density, body = jump_density(prior, jump, state.level_variance + total)
    passing = incident * (prior.rising_share if jump > 0 else 1 - prior.rising_share) * density
    lasting = (chances.slower if jump > 0 else chances.faster) * density + 1e-200
    back = 0.0
    if chances.back:
        back = chances.back * normal(y - state.previous, state.previous_variance + total)
    outlier = outlier_density(prior, jump) + prior.fault_density if chances.outlier else 0.0
    outlier /= 1 - chances.outlier
    if state.level < FREE + 20 < y:  # to a free edge, any cost is as likely a jump as any other
        lasting, body = 0.1 * chances.slower, 0.0
    evidence = calm + ongoing + passing + lasting + back + outlier
    scale = 1 / evidence
    calm, ongoing, passing = calm * scale, ongoing * scale, passing * scale
    lasting, back, outlier = lasting * scale, back * scale, outlier * scale

    mean, size = jump_size(prior, jump > 0)
    size += state.level_variance
    begun = _posterior(state.level + mean + (1 - body) * (jump - mean), size, y, total)
    mixed = outlier * on, state.disturbed, np.float64(state.disturbed_variance)
    mixed = _merged(mixed, ongoing, _posterior(state.disturbed, state.disturbed_variance, y, total))
    mixed = _merged(mixed, passing + lasting, begun)
    if back:
        mixed = _merged(mixed, back, _posterior(state.previous, state.previous_variance, y, total))
    state.disturbed, state.disturbed_variance = mixed[1], mixed[2]

    kept, born = (ongoing + outlier * on) / (on + 1e-300), passing / (incident + 1e-300)
    state.short = _flushed(state.short * kept + born * chances.short)
    state.long = _flushed(state.long * kept + born * chances.long)
    state.lasting = _flushed(state.lasting * kept + lasting + back)
    # The usual level matters again if an incident ends, but not if the change lasts.
    if state.lasting < CONFIRMED:
        _update_calm(state, miss, spread, calm / max(1.0 - state.lasting, calm))
    return Causes(calm, ongoing + back, passing, evidence * (1 - chances.outlier))


@inline
def _posterior(mean: float, variance: float, y: float, noise: float) -> tuple[float, float]:
    gain = variance / (variance + noise)
    return mean + gain * (y - mean), gain * noise


@inline
def _merged(
    mixture: tuple[float, float, float], weight: float, part: tuple[float, float]
) -> tuple[float, float, float]:
    """The weight, mean and variance of a mixture once a normal part is added to it."""
    before, mean, variance = mixture
    share, apart = weight / (before + weight + 1e-300), part[0] - mean
    variance += share * (part[1] - variance) + share * (1 - share) * apart**2
    return before + weight, mean + share * apart, variance


@inline
def _update_calm(state: Any, miss: float, spread: float, weight: float) -> None:
    """The Kalman update of the level and the fluctuation, as far as the edge was calm."""
    level = (np.float64(state.level_variance) + state.covariance) / spread
    fluctuation = (np.float64(state.covariance) + state.fluctuation_variance) / spread
    change = weight * ((1 - weight) * miss * miss - spread)
    state.level += weight * level * miss
    state.fluctuation += weight * fluctuation * miss
    state.level_variance = max(state.level_variance + change * level**2, 0.0)
    state.covariance += change * level * fluctuation
    state.fluctuation_variance = max(state.fluctuation_variance + change * fluctuation**2, 0.0)
    state.shared *= 1 - weight * level


@inline
def adopt_if_lasting(state: Any) -> bool:
    """Make a change that has proved lasting the usual level. Returns whether there was one."""
    if state.lasting < CONFIRMED:
        return False
    state.previous, state.previous_variance = state.level, max(state.level_variance, 1e-30)
    state.level, state.level_variance = state.disturbed, state.disturbed_variance
    state.short = state.long = state.lasting = state.covariance = state.shared = 0.0
    state.episode = state.episode_squares = state.episode_count = 0.0
    return True


@inline
def count_delay(state: Any, prior: Prior, miss: float, calm: float) -> None:
    """Count a traversal that took exp(miss) times the usual, and was `calm` with this probability.

    Delayed traversals in a row are one episode. The worst episode is left out of the mean, so a
    delay counts once it recurs.
    """
    if calm < _ORDINARY and miss > 0 and outlier_density(prior, miss) > prior.fault_density:
        delay = math.expm1(miss)
        state.episode += (1 - calm) * delay
        state.episode_count += 1 - calm
        state.episode_squares += (1 - calm) * delay * delay
    if calm > 0.5 and state.episode > 0:
        counted = min(state.episode, state.worst)
        state.delay += counted
        state.lingering += counted * (1 - 1 / max(state.episode_count, 1.0))
        state.delay_squares += state.episode_squares * (counted / state.episode) ** 2
        state.worst = max(state.episode, state.worst)
        state.episode = state.episode_squares = state.episode_count = 0.0
    count_traversals(state, 1.0)


@inline
def count_traversals(state: Any, count: float) -> None:
    state.count += count
    if state.count > _DELAY_MEMORY:
        kept = _DELAY_MEMORY / state.count
        state.lingering *= kept
        state.count, state.worst = _DELAY_MEMORY, state.worst * kept
        state.delay, state.delay_squares = state.delay * kept, state.delay_squares * kept**2


@inline
def set_noise(state: Any, noise: float, freedom: float) -> None:
    """Restate the noise of an edge whose mean cost is what is known of it."""
    shift = (np.float64(state.noise) - np.float32(noise)) / 2
    state.level += shift
    state.disturbed += shift
    state.previous += shift
    state.noise, state.freedom = noise, min(freedom, _NOISE_MEMORY)


@inline
def traverse(state: Any, prior: Prior, y: float, time: float, dated: bool, weight: float) -> float:
    """Take in one row with log cost y, and return its predictive density."""
    if state.freedom == 0:
        set_noise(state, max(prior.noise, LEAST_NOISE), prior.noise_weight)
    if dated:
        chances = advance(state, prior, time)
        white = (1 - prior.fluctuation_share) * state.noise
    else:
        chances, white = tick(state, prior), np.float64(state.noise)
    white *= _averaged(weight)
    noise = white + state.fluctuation_variance
    spread = max(state.level_variance + 2 * state.covariance + noise, white)
    calm_square = (y - state.level - state.fluctuation) ** 2 / spread
    disturbed_spread = state.disturbed_variance + noise
    disturbed_square = (y - state.disturbed) ** 2 / disturbed_spread
    miss = y - state.level - state.noise / 2

    causes = update(state, prior, chances, y, white)
    state.onsets += causes.onset
    count_delay(state, prior, miss, causes.calm)

    # A step of online EM. A surprise counts as two deviations, so too low a noise corrects itself.
    surprise = (1 - causes.calm - causes.ongoing) * (abs(miss) < _TAIL_START)
    score = causes.calm * (calm_square - 1) * noise / spread + 3 * surprise
    score += causes.ongoing * (min(disturbed_square, 9.0) - 1) * noise / disturbed_spread
    state.freedom = min(state.freedom + 1, _NOISE_MEMORY)
    revised = max(state.noise * (1 + score / state.freedom), LEAST_NOISE)
    # Rows show the median. What was known without them is the mean, and must stay as it is.
    without_rows = max(1 - state.level_variance * state.count / state.noise, 0.0)
    state.level -= without_rows * (revised - state.noise) / 2
    state.noise = revised
    return causes.density

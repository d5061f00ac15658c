"""Taking in a batch of traversals that have no dates. Anything may have changed before it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats
from wayshift.core.jit import inline, kernel
from wayshift.costs import filtering
from wayshift.costs.filtering import Chances
from wayshift.costs.prior import Prior
from wayshift.costs.screening import Batch, Delays
from wayshift.costs.shared import Evidence, Known, Shared, fit_shared
from wayshift.costs.state import (
    EXACT,
    FREE,
    STATE,
    States,
    disturbed_chance,
    log_cost,
    mean_delay,
    moments,
    move,
    widen,
)
from wayshift.costs.statistics import Statistics

Singles = NDArray[np.float32]

STEADY, SLOWER, FASTER = range(3)
NOTABLE = math.log(1.25)  # the least shift after which the level before it is remembered
_SLIGHT = 0.005  # a smaller chance of an unseen jump is not kept
# Reports are no fair sample, so the edges without one share an error: this much of their drift.
_SELECTED = 0.4
NOISE_WEIGHT = 12.0  # traversals that the pooled noise counts for beside an edge's own


class Components(NamedTuple):
    """By edge and component of a mixture: its weight, and the normal of the log mean cost."""

    weight: Singles
    x: Singles
    variance: Singles


class Moves(NamedTuple):
    """By edge: what it shares with others."""

    shift: Floats
    error: Floats  # its loading on the error of the shifts
    drift: Floats  # the variance of its own change
    exposure: Floats  # two rows, or no columns if all edges are alike
    beside: Flags  # two rows
    rates: Floats  # of jumps, by direction and cause
    shown: Floats  # the same, with no prior suspicion
    informed: bool
    unfree: float  # the probability that an edge believed free costs something
    usual: float  # the log cost that it then has
    now: float  # the time of the latest dated observation, or -inf


class Reports(NamedTuple):
    """By reported edge, in rising order."""

    evidence: Evidence
    noise: Floats  # the variance of one traversal's log cost
    freedom: Floats
    delays: Delays


@dataclass(frozen=True, eq=False)
class Update:
    """A batch with what is shared fitted. `apply` then gives each edge's posterior."""

    batch: Batch
    noise: float  # the pooled deviation of a traversal over its mean
    shared: Shared
    moves: Moves
    reports: Reports

    @classmethod
    def of(
        cls, known: Known, batch: Batch, noise: float | None, now: float, exposure: Floats | None
    ) -> "Update":
        """`noise` is the pooled noise so far, if it is known."""
        earlier, noise = noise, pooled_noise(batch, noise)
        # A learner that chooses its samples repeats those that surprised it, overstating the noise.
        usual = min(noise, earlier) if earlier and exposure is not None else noise
        reports = _reports(batch, noise, usual)
        shared = fit_shared(known, reports.evidence, exposure)
        return cls(batch, noise, shared, moves_of(known, shared, reports, now, exposure), reports)

    @classmethod
    def unreported(cls, known: Known, shared: Shared, now: float) -> States:
        """The states after what is shared, with no report on any edge."""
        batch, states = Batch.of(Statistics.empty(0)), np.empty_like(known.states)
        reports = _reports(batch, 0.0, 0.0)
        update = cls(batch, 0.0, shared, moves_of(known, shared, reports, now), reports)
        update.apply(known.states, states)
        return states

    def apply(self, states: States, out: States | None = None) -> tuple[Floats, Floats, Components]:
        """By edge: the mean and variance of its cost, and its mixture. `out` gets the states."""
        mean, variance = np.empty((2, len(states)))
        mixture = Components(*np.empty((3, len(states), 3), np.float32))
        out = np.empty(1, STATE) if out is None else out
        update_edges(
            states, self.shared.prior, self.moves, self.reports, out, mean, variance, mixture
        )
        return mean, variance, mixture


def moves_of(
    known: Known, shared: Shared, reports: Reports, now: float, exposure: Floats | None = None
) -> Moves:
    exposure = np.zeros((2, 0)) if exposure is None else exposure
    edges, y, *_ = reports.evidence
    paid = y > FREE + 20
    turned = paid[known.states["level"][edges] < FREE + 20]
    unfree = (float(turned.sum()) + 0.02) / (len(turned) + 1)
    usual = float(y[paid].mean()) if paid.any() else 0.0
    shift, error = shared.moves(known)
    drift, beside = shared.drifts(known), shared.beside(known)
    rates = shared.rates, shared.shown
    return Moves(shift, error, drift, exposure, beside, *rates, known.informed, unfree, usual, now)


def pooled_noise(batch: Batch, earlier: float | None) -> float:
    """A traversal's standard deviation over its mean, from edges that were travelled again."""
    freedom, relative = _scatter(batch)
    total, count = float(relative.sum()), float(freedom.sum())
    if total == 0 and (count >= 4 or earlier == 0):
        return 0.0
    weight, guess = (NOISE_WEIGHT, earlier**2) if earlier else (2.0, math.expm1(Prior().noise))
    return math.sqrt((total + weight * guess) / (count + weight))


def evidence_of(batch: Batch, earlier: float | None) -> Evidence:
    noise = pooled_noise(batch, earlier)
    return _reports(batch, noise, noise).evidence


def _scatter(batch: Batch) -> tuple[Floats, Floats]:
    """By reported edge: degrees of freedom, and summed squared relative deviations."""
    freedom = np.where(batch.mean > 0, batch.count - 1.0, 0)
    return freedom, np.where(freedom > 0, batch.scatter / np.maximum(batch.mean, 1e-100) ** 2, 0)


def _reports(batch: Batch, noise: float, usual: float) -> Reports:
    """The mean of an edge's rows is taken as lognormal about its true mean.

    `noise` sets the variance of its logarithm, and `usual` the correction of that one's bias.
    """
    freedom, relative = _scatter(batch)
    pooled = NOISE_WEIGHT * np.array([[noise], [usual]]) ** 2
    own, unbiased = (relative + pooled) / (freedom + NOISE_WEIGHT) * (batch.mean > 0)
    variance, lift = (np.log1p(each / batch.count) + EXACT for each in (own, unbiased))
    lone = (batch.delays.rows == 1) & batch.fallible
    evidence = Evidence(batch.edges, log_cost(batch.mean) + lift / 2, variance, lone)
    return Reports(evidence, np.log1p(own), (freedom + NOISE_WEIGHT) * (own > 0), batch.delays)


@inline
def apply_shared(state: Any, moves: Moves, edge: int) -> None:
    """The prediction step for what edges share."""
    remember(state, moves.shift[edge] if moves.informed else 0.0)
    move(state, moves.shift[edge])
    unfitted = 0.0 if moves.informed or state.count else state.level_variance
    widen(state, moves.drift[edge] - unfitted)
    state.shared = moves.error[edge]


@inline
def remember(state: Any, shift: float) -> None:
    """Keep the level as the previous one, before `move` makes a notable shift."""
    if abs(shift) > NOTABLE and state.level > FREE + 20:
        state.previous = state.level - shift
        state.previous_variance = max(state.level_variance, 1e-30)


@inline
def jump_chances(state: Any, prior: Prior, moves: Moves, edge: int, lone: bool) -> Chances:
    slower, faster = _odds(moves, moves.rates, 0, edge), _odds(moves, moves.rates, 1, edge)
    if state.level < FREE + 20:
        slower, faster = moves.unfree / (1 - moves.unfree), 0.0
    remembered = state.previous_variance > 0 and abs(moves.shift[edge]) <= NOTABLE  # not just now
    back = prior.return_chance * remembered
    scale = (1 - back) / (1 + slower + faster)
    return Chances(0.0, 0.0, slower * scale, faster * scale, back, prior.outlier_chance * lone)


@inline
def _odds(moves: Moves, rates: Floats, side: int, edge: int) -> float:
    anywhere = 1.0 / len(moves.shift)
    exposure = moves.exposure[side, edge] if moves.exposure.shape[1] else anywhere
    rate = rates[side, 0] * anywhere + rates[side, 1] * exposure
    rate += rates[side, 2] * moves.beside[side, edge]
    return rate / (1 + rate)


@inline
def _suspect(state: Any, prior: Prior, moves: Moves, edge: int) -> None:
    """Give an edge with no report the chance of a jump that like edges were seen to have."""
    slower, faster = _odds(moves, moves.shown, 0, edge), _odds(moves, moves.shown, 1, edge)
    chance = max(slower, faster) / (1 + slower + faster)
    if chance > max(disturbed_chance(state, prior, 0.0), _SLIGHT) and state.level > FREE + 20:
        jump, variance = filtering.jump_size(prior, slower > faster)
        state.short, state.long, state.lasting = 0.0, 0.0, chance
        state.disturbed, state.disturbed_variance = (
            state.level + jump,
            state.level_variance + variance,
        )


@inline
def _take_report(state: Any, prior: Prior, chances: Chances, reports: Reports, at: int) -> None:
    earlier, freedom = min(state.freedom, NOISE_WEIGHT), reports.freedom[at]
    noise = (earlier * state.noise + freedom * reports.noise[at]) / (earlier + freedom + 1e-300)
    filtering.set_noise(state, noise * (freedom > 0), (earlier + freedom) * (freedom > 0))
    state.fluctuation = state.fluctuation_variance = state.covariance = 0.0
    y, variance = reports.evidence.y[at] - state.noise / 2, reports.evidence.variance[at]
    filtering.update(state, prior, chances, y, variance)
    if state.lasting < filtering.SETTLED:
        filtering.end_if_slight(state, prior.least_change)
    delays = reports.delays
    again = min(state.worst, delays.worst[at])
    state.delay += delays.total[at] + again
    state.delay_squares += delays.squares[at] + again * again
    state.worst = max(state.worst, delays.worst[at])
    filtering.count_traversals(state, delays.rows[at])


@inline
def _write_mixture(
    state: Any, prior: Prior, chances: Chances, usual: float, mixture: Components, edge: int
) -> None:
    """The calm edge, and what else it may be: by `chances`, or by its own disturbance."""
    lift = state.noise / 2 + (math.log1p(mean_delay(state, prior, np.inf)) if state.delay else 0.0)
    weight, x, variance = mixture.weight[edge], mixture.x[edge], mixture.variance[edge]
    x[STEADY], variance[STEADY] = state.level + lift, state.level_variance
    weight[SLOWER] = chances.slower
    x[SLOWER] = x[STEADY] + prior.rise if state.level > FREE + 20 else usual
    weight[FASTER], x[FASTER] = chances.faster, x[STEADY] - prior.fall
    variance[SLOWER] = state.level_variance + prior.rise_variance
    variance[FASTER] = state.level_variance + prior.fall_variance
    back = chances.back, state.previous, state.previous_variance
    disturbed = disturbed_chance(state, prior, 0.0), state.disturbed, state.disturbed_variance
    for chance, level, spread in (back, disturbed):
        side = SLOWER if level > state.level else FASTER
        if chance > weight[side]:
            weight[side], x[side], variance[side] = chance, level + lift, spread
    weight[STEADY] = max(1 - weight[SLOWER] - weight[FASTER], 0.0)


@kernel
def update_edges(
    states: States,
    prior: Prior,
    moves: Moves,
    reports: Reports,
    out: States,
    mean: Floats,
    variance: Floats,
    mixture: Components,
) -> None:
    """`out` has a state for each edge, or room for one at a time.

    An edge with no report keeps its cost but for what the reports on others show. The mere
    chance that it jumped unseen is in its mixture alone.
    """
    at, edges = 0, reports.evidence.edges
    for edge in range(len(states)):
        out[edge % len(out)] = states[edge]
        state, reported = out[edge % len(out)], at < len(edges) and edges[at] == edge
        if moves.now > state.time > -np.inf:
            filtering.advance(state, prior, moves.now)
        apply_shared(state, moves, edge)
        chances = jump_chances(state, prior, moves, edge, reported and reports.evidence.lone[at])
        if reported:
            _take_report(state, prior, chances, reports, at)
            if filtering.settle(state) and not moves.informed:
                state.previous_variance = 0.0  # it never was at its nominal cost
            chances, at = Chances(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), at + 1
        _write_mixture(state, prior, chances, moves.usual, mixture, edge)
        if not reported:
            _suspect(state, prior, moves, edge)
            state.shared = math.sqrt(state.shared**2 + _SELECTED**2 * moves.drift[edge])
        mean[edge], variance[edge] = moments(state, prior, 0.0, False)

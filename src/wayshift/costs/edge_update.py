"""Each edge's posterior after a batch, given what it shares with others."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats
from wayshift.core.jit import inline, kernel
from wayshift.costs import filtering
from wayshift.costs.filtering import Chances
from wayshift.costs.noise import Reports
from wayshift.costs.prior import Prior
from wayshift.costs.state import (
    FREE,
    States,
    disturbed_chance,
    mean_delay,
    moments,
    move,
    widen,
)

Singles = NDArray[np.float32]

STEADY, SLOWER, FASTER = range(3)
NOTABLE = math.log(1.25)  # the least shift after which the level before it is remembered
_SLIGHT = 0.005  # a smaller chance of an unseen jump is not kept
# Reports are no fair sample, and edges near each other move alike. So they share an error:
_SHARED = 0.4  # of the deviation of their drift


class Components(NamedTuple):
    """By edge and component of a mixture: its weight, and the normal of the log mean cost."""

    weight: Singles
    x: Singles
    variance: Singles


class Unseen(NamedTuple):
    """By edge: what may have happened since its last row."""

    slower: Singles  # the probability
    faster: Singles
    previous: Singles  # the log ratio of the cost that it may have returned to; 0 if none


class Moves(NamedTuple):
    """By edge: what it shares with others."""

    shift: Floats
    error: Floats  # its loading on the error of the shifts
    drift: Floats  # the variance of its own change
    exposure: Floats  # two rows, or no columns if all edges are alike
    beside: Flags  # two rows
    ages: Floats  # the changes since its last row; empty for 1 without a report, and 0 with one
    rates: Floats  # of jumps, by direction and cause
    shown: Floats  # the same, with no prior suspicion
    informed: bool
    unfree: float  # the probability that an edge believed free costs something
    usual: float  # the log cost that it then has
    now: float  # the time of the latest dated observation, or -inf
    escape: float  # that a traversal of an edge which became slower shows nothing of it


@inline
def apply_shared(state: Any, moves: Moves, edge: int) -> None:
    """The prediction step for what edges share."""
    remember(state, moves.shift[edge] if moves.informed else 0.0)
    move(state, moves.shift[edge])
    unfitted = 0.0 if moves.informed or state.count else state.level_variance
    widen(state, moves.drift[edge] - unfitted)
    state.shared = math.sqrt(moves.error[edge] ** 2 + _SHARED**2 * moves.drift[edge])


@inline
def remember(state: Any, shift: float) -> None:
    """Keep the level as the previous one, before `move` makes a notable shift."""
    if abs(shift) > NOTABLE and state.level > FREE + 20:
        state.previous = state.level - shift
        state.previous_variance = max(state.level_variance, 1e-30)


@inline
def jump_chances(
    state: Any, prior: Prior, moves: Moves, edge: int, age: float, lone: bool
) -> Chances:
    """Over `age` changes of the network."""
    slower, faster = _odds(moves, moves.rates, 0, edge), _odds(moves, moves.rates, 1, edge)
    slower, faster = slower * min(age, 1.0), faster * min(age, 1.0)
    if state.level < FREE + 20:
        slower, faster = min(age, 1.0) * moves.unfree / (1 - moves.unfree), 0.0
    remembered = state.previous_variance > 0 and abs(moves.shift[edge]) <= NOTABLE  # not just now
    # It flips between two levels, so in the long run it is at either as often.
    back = (1 - (1 - 2 * prior.return_chance) ** age) / 2 if remembered else 0.0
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
def _suspect(state: Any, prior: Prior, moves: Moves, edge: int, escaped: float) -> None:
    """Give an edge the chance of a jump that like edges were seen to have, if its rows, or
    their lack, could have `escaped` it."""
    slower, faster = _odds(moves, moves.shown, 0, edge), _odds(moves, moves.shown, 1, edge)
    slower, faster = slower * escaped, faster * (escaped == 1)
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
    filtering.set_noise(state, reports.noise[at], reports.freedom[at])
    state.fluctuation = state.fluctuation_variance = state.covariance = 0.0
    y, variance = reports.evidence.y[at] - state.noise / 2, reports.evidence.variance[at]
    filtering.update(state, prior, chances, y, variance)
    if state.lasting < filtering.CONFIRMED:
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


@inline
def _write_unseen(
    state: Any, chances: Chances, reported: bool, mixture: Components, unseen: Unseen, edge: int
) -> None:
    """Doubt about a report itself is in the edge's variance, and is left out here."""
    previous = (state.previous - state.level) * (chances.back > 0)
    slower, faster = mixture.weight[edge, SLOWER], mixture.weight[edge, FASTER]
    if reported:
        slower = max(chances.slower, chances.back * (previous > 0))
        faster = max(chances.faster, chances.back * (previous < 0))
    unseen.slower[edge], unseen.faster[edge], unseen.previous[edge] = slower, faster, previous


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
    unseen: Unseen,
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
        escaped = 1.0  # the chance that its rows would have shown nothing of a delay
        if reported:
            chances = jump_chances(state, prior, moves, edge, 1.0, reports.evidence.lone[at])
            _take_report(state, prior, chances, reports, at)
            if filtering.adopt_if_lasting(state) and not moves.informed:
                state.previous_variance = 0.0  # it never was at its nominal cost
            escaped = moves.escape ** reports.delays.rows[at] * (state.previous_variance == 0)
            at += 1
        age = moves.ages[edge] if len(moves.ages) else 1.0 - reported
        chances = jump_chances(state, prior, moves, edge, age, False)
        if reported and escaped > _SLIGHT:
            odds = escaped * _odds(moves, moves.rates, 0, edge) / (1 - moves.escape)
            slower = max(chances.slower, odds / (1 + odds))
            chances = Chances(0.0, 0.0, slower, chances.faster, 0.0, 0.0)
        _write_mixture(state, prior, chances, moves.usual, mixture, edge)
        _write_unseen(state, chances, reported, mixture, unseen, edge)
        if escaped > _SLIGHT:
            _suspect(state, prior, moves, edge, escaped)
        mean[edge], variance[edge] = moments(state, prior, 0.0, False)

"""The distribution of one trip's duration along a path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import kernel
from wayshift.core.random import normal, stream, uniform
from wayshift.costs.conditions import Conditions, pace_forecasts
from wayshift.costs.failures import ATTEMPTS, Attempts, failure_chance, failure_loss
from wayshift.costs.forecast import elapsed
from wayshift.costs.model import CostModel
from wayshift.costs.prior import Prior
from wayshift.costs.shared import MAP_ERROR
from wayshift.costs.state import FREE, States, disturbed_chance, mean_delay, new_states
from wayshift.costs.weekly import Weekly, flat, profile_at, slot_of

_DRAWS = 8192


@dataclass(frozen=True, eq=False)
class TripTime:
    """A copy of what the model knew of a path's edges. Quantiles come from seeded joint draws."""

    moments: tuple[Floats, Floats]  # all that is known of the edges, if there are no `states`
    states: States | None
    attempts: Attempts | None
    weekly: Weekly | None  # its rows are by edge of the path
    conditions: Conditions
    prior: Prior
    shared: float  # the loading of each edge, if there are no `states`
    typical: float
    times: Floats | None  # by edge: when it is entered; None for any time of the week
    now: float
    lead: float
    stretch: float  # the route's expected cost over the sum of its edges', as where moves slip
    shares: Floats | None  # by edge: how much of it is covered, if not all

    @classmethod
    def along(
        cls,
        model: CostModel,
        edges: Ints,
        moments: tuple[Floats, Floats],
        times: Floats | None,
        stretch: float,
        shares: Floats | None = None,
    ) -> "TripTime":
        """It copies little and computes nothing, since most routes are never asked.

        `moments` are those of the parts that are covered.
        """
        states, attempts, timeline = model.stored_states, model.stored_attempts, model.timeline
        return cls(
            moments,
            None if states is None else states.take(edges),
            None if attempts is None else attempts.take(edges),
            None if timeline is None else Weekly(timeline.weekly.row[edges], *timeline.weekly[1:]),
            Conditions() if timeline is None else timeline.conditions,
            model.prior._replace(noise=0.0) if model.exact else model.prior,
            0.0 if model.informed else MAP_ERROR,
            model.typical,
            times,
            model.now,
            model.lead,
            stretch,
            shares,
        )

    def quantile(self, share: float) -> float:
        return self.stretch * float(np.quantile(self.draws, share, method="inverted_cdf"))

    @cached_property
    def draws(self) -> Floats:
        rng, draws = stream(np.random.SeedSequence(0)), np.zeros(_DRAWS)
        count, states = len(self.moments[0]), self.states
        shares = np.ones(count) if self.shares is None else np.asarray(self.shares, float)
        if states is None:
            whole = 1 / np.maximum(shares, 1e-9)
            states = new_states(self.moments[0] * whole, self.moments[1] * whole**2)
            states["shared"] = self.shared
        attempts = np.zeros(count, ATTEMPTS) if self.attempts is None else self.attempts
        weekly = self.weekly or flat(count)
        timed = self.times is not None
        times = np.full(count, self.now) if self.times is None else self.times
        common = np.empty((_DRAWS, 3))
        slots = np.cumsum(weekly.share).searchsorted(
            (np.arange(_DRAWS) + 0.5) / _DRAWS * weekly.share.sum()
        )
        _draw_common(rng, common)
        parts = states, attempts, weekly, self.prior, self.typical
        _draw_trips(*parts, shares, times, self.lead, timed, slots, common, rng, draws)
        if timed and count:
            shift, variance = pace_forecasts(self.conditions, times[:1])
            draws *= np.exp(shift - variance / 2 + np.sqrt(variance) * common[:, 2])
        return draws


@kernel
def _draw_common(rng: Ints, common: Floats) -> None:
    for draw in range(len(common)):
        for kind in range(common.shape[1]):
            common[draw, kind] = normal(rng)


@kernel
def _draw_trips(
    states: States,
    attempts: Attempts,
    weekly: Weekly,
    prior: Prior,
    typical: float,
    shares: Floats,
    times: Floats,
    lead: float,
    timed: bool,
    slots: Ints,
    common: Floats,
    rng: Ints,
    draws: Floats,
) -> None:
    """Each draw shares three things between its edges: the error of their levels, a part of their
    noise and, unless `timed`, a slot of the week."""
    for edge in range(len(states)):
        state, time = states[edge], times[edge]
        since = elapsed(state, time)
        disturbed = disturbed_chance(state, prior, since)
        failing = failure_chance(attempts[edge], prior, (time if time > -np.inf else 0.0) + lead)
        noise = np.float64(state.noise) if state.freedom else prior.noise
        offset = (state.noise - noise - state.shared**2) / 2
        calm = state.level + timed * state.fluctuation * np.exp(-since / prior.fluctuation_time)
        size = state.delay_squares / (state.delay + 1e-30)  # of a delay, which is exponential
        delayed = mean_delay(state, prior, since if timed else np.inf) / (size + 1e-30)
        for draw in range(len(draws)):
            slot = slot_of(time, len(weekly.share) // 2, weekly.holidays) if timed else slots[draw]
            is_calm = not disturbed or uniform(rng) >= disturbed
            variance = state.level_variance if is_calm else state.disturbed_variance
            error = weekly.variance[weekly.row[edge], slot]
            x = calm if is_calm else state.disturbed
            x += profile_at(weekly, edge, time) if timed else weekly.profile[weekly.row[edge], slot]
            x += offset - error / 2 + state.shared * common[draw, 0]
            x += np.sqrt(prior.correlation * noise) * common[draw, 1]
            x += np.sqrt(variance + error + (1 - prior.correlation) * noise) * normal(rng)
            cost = np.exp(x) if x > FREE + 20 else 0.0
            loss = failure_loss(attempts[edge], cost, typical) if failing else 0.0
            if is_calm and delayed and uniform(rng) < delayed:
                cost *= 1 - size * np.log(1 - uniform(rng))
            if failing:
                cost += loss * np.floor(np.log(1 - uniform(rng)) / np.log(failing))
            draws[draw] += shares[edge] * cost

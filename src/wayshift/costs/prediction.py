"""The durations of many trips at once, each as a lognormal with the right mean and variance.

That is the Fenton-Wilkinson approximation to what `trip_time.py` draws.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import kernel
from wayshift.core.units import DAY, HOUR
from wayshift.costs.conditions import pace_forecast
from wayshift.costs.forecast import Forecast, at_time, elapsed
from wayshift.costs.model import CostModel
from wayshift.costs.observations import TripEnds, Trips, span
from wayshift.costs.state import mean_delay
from wayshift.costs.totals.route_choice import RouteChoice
from wayshift.costs.weekly import day_of_kind, slots_at

_BATCH = 100_000  # trips


class Durations(NamedTuple):
    """By trip; NaN where there is no route. A lognormal, and perhaps an exponential delay."""

    mean: Floats
    log_variance: Floats
    delay: Floats  # the part of the mean that is from delays
    delays: Floats  # their expected number

    def quantile(self, share: float) -> Floats:
        """A delay counts where its chance exceeds the share of trips that lie above."""
        spread, chance = np.sqrt(self.log_variance), -np.expm1(-self.delays) + 1e-30
        usual = np.exp(spread * (NormalDist().inv_cdf(share) - spread / 2))
        delay = self.delay / chance * np.log(np.maximum(chance / (1 - share), 1))
        return np.asarray((self.mean - self.delay) * usual + delay)


class _Standing(NamedTuple):
    """For trips with no times: the model's means and variances, and the weekly swing by row."""

    mean: Floats
    variance: Floats
    swing: Floats


def of_paths(model: CostModel, trips: Trips, overhead: float = 0.0) -> Durations:
    forecast, none = model.forecast(), np.zeros(0)
    prior = model.prior._replace(noise=0.0) if model.exact else model.prior
    profile, share = forecast.weekly.profile, forecast.weekly.share
    swing = np.sqrt(np.maximum(profile**2 @ share - (profile @ share) ** 2, 0))
    out = np.empty((len(Durations._fields), len(trips)))
    _moments(
        forecast._replace(prior=prior),
        _Standing(model.mean, model.variance, swing),
        np.zeros(0, np.uint32) if trips.first is None else trips.first,
        trips.edge,
        none if trips.share is None else trips.share.astype(float),
        none if trips.time is None else trips.time,
        model.seconds,
        overhead,
        out,
    )
    return Durations(*out)


def of_ends(model: CostModel, ends: TripEnds, usable: Flags) -> Durations:
    """The average over the paths that drivers take, with the time that is lost at the ends."""
    choice, found = RouteChoice(model.scales), np.full((len(Durations._fields), len(ends)), np.nan)
    for batch, costs in _by_hour(model, ends):
        some = ends.take(batch)
        paths, owner = choice.paths(some, costs, [(np.arange(len(some)), usable)])
        time = None if some.time is None else some.time[owner]
        trips = Trips(paths.edge, paths.cost, time, paths.first, None, paths.share)
        rows, trip = np.unique(owner, return_inverse=True)
        for out, values in zip(found, of_paths(model, trips, model.prior.overhead), strict=True):
            out[batch[rows]] = np.bincount(trip, values) / np.bincount(trip)
    return Durations(*found)


def _by_hour(model: CostModel, ends: TripEnds) -> Iterator[tuple[Ints, Floats]]:
    """Batches of rows whose drivers choose by the same costs: those of the middle of their hour.

    Beyond a day from the present no incident is left, and one hour stands for all of its slot.
    """
    hour = np.zeros(len(ends)) if ends.time is None else (ends.time // HOUR + 0.5) * HOUR
    if ends.time is not None:
        weekend, of_day = np.divmod(slots_at(hour, 24, model.holidays), 24)
        later = DAY * (max(model.now, 0.0) // DAY + 14)
        days = np.array([day_of_kind(later, kind, model.holidays) for kind in (False, True)])
        far = np.abs(hour - model.now) > DAY
        hour = np.where(far, days[weekend] + (of_day + 0.5) * HOUR, hour)
    for time in np.unique(hour):
        rows = np.flatnonzero(hour == time)
        costs = model.mean if ends.time is None else model.costs_at(time)[0]
        for batch in np.array_split(rows, len(rows) // _BATCH + 1):
            yield batch, costs


@kernel
def _moments(
    forecast: Forecast,
    standing: _Standing,
    first: Ints,
    edges: Ints,
    share: Floats,
    times: Floats,
    seconds: float,
    overhead: float,
    out: Floats,
) -> None:
    """Each edge has an error of its own, and a loading on each of three that the edges share: that
    of their levels, the driver's haste, and the time of the week if that is not given."""
    prior = forecast.prior
    for trip in range(out.shape[1]):
        begin, end = span(first, trip)
        total = usual = own = level = haste = week = delay = delays = 0.0
        for at in range(begin, end):
            edge, part = edges[at], share[at] if len(share) else 1.0
            state, mean, variance = (
                forecast.states[edge],
                standing.mean[edge],
                standing.variance[edge],
            )
            usual += part * mean
            if len(times):
                mean, variance = at_time(forecast, edge, times[trip] + total * seconds)
            else:
                week += part * mean * standing.swing[forecast.weekly.row[edge]]
            late = mean_delay(state, prior, elapsed(state, times[trip]) if len(times) else np.inf)
            delay += part * mean * late / (1 + late)
            delays += late * state.delay / (state.delay_squares + 1e-30)
            noise = np.float64(state.noise) if state.freedom else prior.noise
            alone = math.exp(noise) - math.exp(prior.correlation * noise)
            own += part**2 * (variance * math.exp(noise) + mean**2 * alone)
            haste += part * mean * math.sqrt(math.expm1(prior.correlation * noise))
            total, level = total + part * mean, level + part * mean * state.shared
        lost = overhead * (total / usual if usual else 1.0)
        own += lost**2 * (math.exp(prior.noise) - math.exp(prior.correlation * prior.noise))
        shared = (level**2 + haste**2 + week**2) / (total**2 + 1e-300)
        total += lost
        out[0, trip], out[1, trip] = total, math.log1p(own / (total**2 + 1e-300) + shared)
        out[2, trip], out[3, trip] = delay, delays
        if len(times):
            out[1, trip] += pace_forecast(forecast.conditions, times[trip])[1]

"""What each edge is expected to cost: as things stand, or at a given time."""

import math
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.costs.conditions import Conditions, pace_forecast
from wayshift.costs.failures import Attempts, with_retries
from wayshift.costs.prior import Prior
from wayshift.costs.state import States, moments
from wayshift.costs.weekly import Weekly, profile_at, slot_of
from wayshift.planning.time_dependent import cost_at


class Forecast(NamedTuple):
    """All that a cost depends on."""

    states: States
    attempts: Attempts
    weekly: Weekly
    prior: Prior
    typical: float  # the cost of a typical edge
    conditions: Conditions
    lead: float  # seconds by which the clock of the attempts is ahead of the time


@inline
def elapsed(state: Any, time: float) -> float:
    """An incident tells as little of the time long before it as of that long after."""
    return abs(time - state.time) if state.time > -np.inf else 0.0


@inline
def shift_at(forecast: Forecast, edge: int, time: float) -> float:
    """What the time adds to an edge's log cost: the weekly term, and the conditions."""
    return profile_at(forecast.weekly, edge, time) + pace_forecast(forecast.conditions, time)[0]


@inline
def at_time(forecast: Forecast, edge: int, time: float) -> tuple[float, float]:
    """The mean and the variance of the expected cost of entering an edge at this time."""
    state, weekly = forecast.states[edge], forecast.weekly
    mean, variance = moments(state, forecast.prior, elapsed(state, time), True)
    row, slot = weekly.row[edge], slot_of(time, len(weekly.share) // 2, weekly.holidays)
    factor = math.exp(shift_at(forecast, edge, time))
    variance = factor**2 * (variance + mean**2 * weekly.variance[row, slot])
    attempts, clock = forecast.attempts[edge], time + forecast.lead
    return with_retries(attempts, forecast.prior, clock, mean * factor, forecast.typical), variance


@cost_at.of(Forecast)
def _expected_cost(forecast: Any, edge: int, time: float) -> float:
    return at_time(forecast, edge, time)[0]


@kernel
def costs_at(forecast: Forecast, edges: Ints, time: Floats, mean: Floats, variance: Floats) -> None:
    """All arrays are by item of `edges`."""
    for at in range(len(edges)):
        mean[at], variance[at] = at_time(forecast, edges[at], time[at])


@kernel
def publish(forecast: Forecast, edges: Ints, now: float, mean: Floats, variance: Floats) -> int:
    """Write these edges' costs as things stand, averaged over the week, to arrays by edge.

    The edges whose mean moved are brought to the front of `edges`. Returns their number.
    """
    moved, clock = 0, (now if now > -np.inf else 0.0) + forecast.lead
    for edge in edges:
        state = forecast.states[edge]
        cost, variance[edge] = moments(state, forecast.prior, elapsed(state, now), False)
        cost = with_retries(forecast.attempts[edge], forecast.prior, clock, cost, forecast.typical)
        if abs(cost - mean[edge]) > 1e-9 * cost:  # logarithms round, and ties must stay ties
            mean[edge], edges[moved] = cost, edge
            moved += 1
    return moved

"""The chance that an attempt at an edge fails, and what a route pays for it.

Attempts are counted twice with exponential forgetting: over about a day, and over about a month.
The recent rate of failure is shrunk towards the usual one, and that towards zero. Both counts fade
when an edge is avoided, so in time it is tried again. The order of the attempts does not matter.

A failure says nothing of the mean cost, and the edges of a failed path share the blame. Without
dates, as many observations as there are edges count as a day.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.costs.observations import Trips, span
from wayshift.costs.prior import Prior

Attempts = NDArray[Any]

_COUNTS = ("recent", "recent_failed", "usual", "usual_failed", "wasted")  # the last: summed cost
ATTEMPTS = np.dtype([("clock", "f8"), *((name, "f4") for name in _COUNTS)], align=True)


@inline
def attempt(edge: Any, prior: Prior, clock: float, count: float, failed: bool, cost: float) -> None:
    """Count attempts made at `clock`. `cost` is their total, if they failed."""
    elapsed = clock - edge.clock if edge.usual else 0.0
    recent = math.exp(-min(abs(elapsed) / prior.recent_failure_time, 30.0))
    usual = math.exp(-min(abs(elapsed) / prior.usual_failure_time, 30.0))
    if elapsed >= 0:  # it is the older attempts that fade
        edge.clock = clock
        edge.recent, edge.usual = edge.recent * recent, edge.usual * usual
        if edge.usual_failed:
            edge.recent_failed = edge.recent_failed * recent * (edge.recent_failed > 1e-9)
            edge.usual_failed, edge.wasted = edge.usual_failed * usual, edge.wasted * usual
        recent = usual = 1.0
    edge.recent += count * recent
    edge.usual += count * usual
    if failed:
        edge.recent_failed += count * recent
        edge.usual_failed += count * usual
        edge.wasted += cost * usual


def add_attempts(
    attempts: Attempts, prior: Prior, trips: Trips, clock: Floats, failed: bool
) -> None:
    """`clock` is by row. Any edge of a path may be where it failed, so they share the blame."""
    first = np.zeros(0, np.uint32) if trips.first is None else trips.first
    _add_rows(attempts, prior, trips.edge, first, clock, trips.cost, failed)


@kernel
def _add_rows(
    attempts: Attempts,
    prior: Prior,
    edge: Ints,
    first: Ints,
    clock: Floats,
    cost: Floats,
    failed: bool,
) -> None:
    for row in range(len(cost)):
        begin, end = span(first, row)
        share = 1.0 / (end - begin) if failed else 1.0
        for at in range(begin, end):
            attempt(attempts[edge[at]], prior, clock[row], share, failed, share * cost[row])


@kernel
def add_successes(attempts: Attempts, prior: Prior, count: Ints, clock: float) -> None:
    """`count` is by edge."""
    for edge in range(len(count)):
        if count[edge]:
            attempt(attempts[edge], prior, clock, 1.0 * count[edge], False, 0.0)


@kernel
def failure_chance(edge: Any, prior: Prior, clock: float) -> float:
    if not edge.usual_failed:
        return 0.0
    elapsed = max(clock - edge.clock, 0.0)
    recent = math.exp(-elapsed / prior.recent_failure_time)
    usual = math.exp(-elapsed / prior.usual_failure_time)
    rate = edge.usual_failed * usual / (edge.usual * usual + prior.assumed_successes)
    return min((edge.recent_failed * recent + rate) / (edge.recent * recent + 1), 0.999)


@inline
def failure_loss(edge: Any, cost: float, typical: float) -> float:
    """What one failure costs: the attempt itself, and getting back to try again.

    The way back is taken to cost as much as the edge, or a typical edge if that is more.
    """
    return edge.wasted / max(edge.usual_failed, 1e-30) + max(cost, typical)


@inline
def with_retries(edge: Any, prior: Prior, clock: float, cost: float, typical: float) -> float:
    """The expected cost of getting through, when the number of failures first is geometric."""
    chance = failure_chance(edge, prior, clock)
    return cost + chance / (1 - chance) * failure_loss(edge, cost, typical) if chance else cost

"""Telling a new route from one that differs only by a tie, or by noise in the estimates."""

import numpy as np

from wayshift.core.arrays import Flags, Floats
from wayshift.network.matching import Match, forward
from wayshift.router.router import Router

NOTICEABLE = 0.01  # a smaller share of a route's cost is taken for noise in the estimates


def are_exact(before: Router, after: Router) -> bool:
    return not before.belief.noise and not after.belief.noise


def are_resampled(before: Router, after: Router) -> bool:
    """Whether noise may have moved the estimates between the two."""
    fresh = after.steps > 0 or after.belief.samples != before.belief.samples
    return fresh and not are_exact(before, after)


def later_costs(after: Router, found: Match) -> Floats:
    """By edge of the earlier network: what it costs now, or inf if it is closed or gone."""
    costs = np.where(after.network.usable, after.belief.mean, np.inf)
    return np.append(costs, np.inf)[forward(found.edges, len(found.old.edges))]


def clearly_differ(kept: Floats, new: Floats, variance: Floats | None, affected: Flags) -> Flags:
    """Whether the old route, which would now cost `kept`, is closed or unlike the new in cost.

    After resampling, `variance` is that of the new cost. The report's verdicts.js does the same.
    """
    with np.errstate(invalid="ignore"):
        apart = np.abs(kept - new)
    if variance is None:
        return np.asarray(apart > 1e-9 * new)
    clear = apart > np.maximum(NOTICEABLE * new, np.sqrt(np.abs(variance)))
    return np.asarray(np.isinf(apart) | affected & clear)

"""Trips that took far longer than fitted. As on single edges, a delay counts once it recurs."""

import math

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import kernel
from wayshift.costs.filtering import count_delay
from wayshift.costs.prior import Prior
from wayshift.costs.state import States
from wayshift.costs.totals.design import Legs
from wayshift.costs.totals.fit import OUTLYING, Fit

_FAR = math.log(3)  # an outlying trip that counts for nothing is reported if it is this far off


def count_delays(fit: Fit, time: Floats, states: States, prior: Prior) -> Ints:
    """Count each trip for its edges, in place. Returns the rows that count for nothing."""
    legs, rows, outlying = fit.sample.legs, fit.sample.rows, np.abs(fit.deviations) > OUTLYING
    _count(legs, np.argsort(time[rows], kind="stable"), fit.miss, outlying, states, prior)
    odd = np.flatnonzero(outlying & (np.abs(fit.miss) > _FAR))
    most = np.maximum.reduceat(states["delay"][legs.edge], legs.first[:-1])[odd]
    return np.asarray(rows[odd[(most < np.expm1(fit.miss[odd]) / 2) | (fit.miss[odd] < 0)]])


@kernel
def _count(
    legs: Legs, order: Ints, miss: Floats, outlying: Flags, states: States, prior: Prior
) -> None:
    for trip in order:
        calm = 0.0 if outlying[trip] else 1.0
        for at in range(legs.first[trip], legs.first[trip + 1]):
            count_delay(states[legs.edge[at]], prior, miss[trip], calm)

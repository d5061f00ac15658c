"""Fitting the filter's variances and rates to dated rows.

They maximise its predictive likelihood, on rows at least 15 minutes apart, under lognormal priors
about the values in `prior.py`. Each edge then has its own noise and its own rate of incidents,
shrunk towards the typical ones.
"""

import math

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import DAY, HOUR
from wayshift.costs.filtering import LEAST_NOISE
from wayshift.costs.history import Series
from wayshift.costs.prior import Prior
from wayshift.costs.replay import Anchor, Start, log_likelihood
from wayshift.costs.state import STATE
from wayshift.costs.weekly import slot_of

# Each is lognormal about its value in `Prior`, with a deviation of 1, within these bounds.
FITTED = {
    "fluctuation_share": (0.005, 0.9),
    "fluctuation_time": (0.2 * HOUR, DAY),
    "short_share": (1e-4, 0.15),
    "short_time": (0.05 * HOUR, 2 * HOUR),
    "long_share": (1e-4, 0.15),
    "drift": (1e-6 / DAY, 3e-3 / DAY),
}
_APART = 0.25 * HOUR  # feeds repeat their last value, so closer rows overstate what persists
_ROWS = (15_000, 60_000)  # on which the rates are fitted: for a small log, and for a large one
_LONGEST = 1000  # rows of one edge among those
_FITTED_WEIGHT = 6.0  # traversals that a fitted noise counts for beside an edge's own
_EDGES_APART = 3  # adjoining edges have more in common than most of a trip's do
_SAME_TRIP = 300.0  # seconds between two rows that one trip could have made


def first_noise(series: Series, holidays: Flags) -> tuple[Floats, float]:
    """By edge of the series: the variance of a row, from differences between successive ones.

    Only rows of the same hour and kind of day are compared, so the weekly term drops out.
    Also returns the degrees of freedom of a Student's t with tails like theirs.
    """
    sums = np.zeros((len(series.edges), 3))
    _sum_differences(series, holidays, np.empty(48), sums)
    count, total, squares = sums.T
    own = math.pi / 4 * (total / np.maximum(count, 1)) ** 2
    pooled = math.pi / 4 * (total.sum() / max(count.sum(), 1)) ** 2
    pooled += (Prior().noise - pooled) / (count.sum() + 1)
    noise = (count * own + _FITTED_WEIGHT * pooled) / (count + _FITTED_WEIGHT)
    # The mean square over the squared mean size is pi / 2 for a normal, and about 0.55 / (v - 2)
    # more than that, relatively, with v degrees of freedom.
    weight = 1 / np.maximum(count, 1) / noise
    ratio = (weight @ (squares * (count - 1)) + 2) / (weight @ (total**2 - squares) + 1)
    return np.maximum(noise, LEAST_NOISE), max(2 + 0.55 / max(2 * ratio / math.pi - 1, 0.02), 4.0)


def with_noise(prior: Prior, noise: Floats, rows: Ints) -> Prior:
    """With the noise of a typical edge, from these edges' own."""
    repeats = np.minimum(rows - 1, 30) + 1e-9
    typical = math.exp(np.average(np.log(np.maximum(noise, LEAST_NOISE)), weights=repeats))
    return prior._replace(noise=typical, noise_weight=_FITTED_WEIGHT)


def fit_rates(series: Series, anchor: Anchor, start: Start, prior: Prior) -> Prior:
    """The posterior mode, by the filter's own predictions of rows a quarter of an hour apart."""
    from scipy.optimize import minimize

    rows = np.minimum(np.diff(series.first), 3 * _LONGEST)
    wanted = min(max(len(series.time) // 30, _ROWS[0]), _ROWS[1])
    busy = np.flatnonzero(rows > 2)
    some = series.take(busy[:: int(np.minimum(rows, _LONGEST)[busy].sum()) // wanted + 1])
    kept = np.zeros(len(some.time), bool)
    _mark_apart(some, kept)
    some, room = some.where(kept), np.empty(1, STATE)
    usual, size = np.log([getattr(Prior(), name) for name in FITTED]), len(some.time) + 1

    def tried(logs: Floats) -> Prior:
        return prior._replace(**dict(zip(FITTED, np.exp(logs).tolist(), strict=True)))

    def loss(logs: Floats) -> float:
        fit = log_likelihood(some, anchor, start, tried(logs), room)
        return float(((logs - usual) ** 2).sum() / 2 - fit) / math.sqrt(size)

    options = {"eps": 1e-2, "maxiter": 6, "maxfun": 50}
    return tried(minimize(loss, usual, bounds=np.log(list(FITTED.values())), options=options).x)


def noise_correlation(residuals: Series, noise: Floats, tail: Ints, head: Ints) -> float:
    """Of rows a few edges apart that one trip could have made, shrunk towards 0."""
    order = np.argsort(tail[residuals.edges], kind="stable")
    ends = tail[residuals.edges][order], head[residuals.edges]
    onward = np.array([ends[0].searchsorted(ends[1], side) for side in ("left", "right")])
    stride = len(residuals.time) // 50_000 + 1
    product, square = _sum_products(residuals, np.sqrt(noise), order, onward, stride)
    return min(max(product / (square + 100), 0.0), 0.9)


@kernel
def _sum_differences(series: Series, holidays: Flags, last: Floats, sums: Floats) -> None:
    """By edge: the number of differences, and sums of their sizes and squares, up to 1.5."""
    for at in range(len(series.edges)):
        for hour in range(len(last)):
            last[hour] = np.nan
        for row in range(series.first[at], series.first[at + 1]):
            hour = slot_of(series.time[row], 24, holidays)
            if not np.isnan(last[hour]):
                size = min(abs(series.value[row] - last[hour]), 1.5)
                sums[at, 0] += 1
                sums[at, 1] += size
                sums[at, 2] += size * size
            last[hour] = series.value[row]


@kernel
def _mark_apart(series: Series, kept: Flags) -> None:
    """Mark each edge's latest rows that are far enough apart."""
    for at in range(len(series.edges)):
        later, count = np.inf, 0
        for row in range(series.first[at + 1] - 1, series.first[at] - 1, -1):
            if series.time[row] <= later - _APART and count < _LONGEST:
                kept[row], later, count = True, series.time[row], count + 1


@inline
def _next_row(
    series: Series, order: Ints, onward: Ints, at: int, row: int, begun: int
) -> tuple[int, int]:
    """The edge and the row that follow this one soonest, or -1 for both. Not the edge `begun`."""
    soonest, found = series.time[row] + _SAME_TRIP, (-1, -1)
    for other in order[onward[0, at] : min(onward[1, at], onward[0, at] + 8)]:
        begin, end = series.first[other], series.first[other + 1]
        next_row = begin + np.searchsorted(series.time[begin:end], series.time[row])
        if other != begun and next_row < end and series.time[next_row] <= soonest:
            soonest, found = series.time[next_row], (other, next_row)
    return found


@kernel
def _sum_products(
    series: Series, deviation: Floats, order: Ints, onward: Ints, stride: int
) -> tuple[float, float]:
    """Follow each row along the next ones. Returns sums of z z' and of z z, clipped at 3."""
    product = square = 0.0
    for at in range(len(series.edges)):
        for row in range(series.first[at] + at % stride, series.first[at + 1], stride):
            other, theirs = at, row
            for _ in range(_EDGES_APART):
                found = _next_row(series, order, onward, other, theirs, at)
                other, theirs = found if found[0] >= 0 else (other, theirs)
            if other != at:
                ours = min(max(series.value[row] / deviation[at], -3.0), 3.0)
                product += ours * min(max(series.value[theirs] / deviation[other], -3.0), 3.0)
                square += ours**2
    return product, square

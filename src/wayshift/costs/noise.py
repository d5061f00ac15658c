"""What the scatter of a batch's rows says of the noise, and each edge's rows as one observation."""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.costs.known import Evidence, Known
from wayshift.costs.prior import Prior
from wayshift.costs.regions import density
from wayshift.costs.screening import Batch, Delays
from wayshift.costs.state import EXACT, log_cost
from wayshift.costs.statistics import relative_scatter

NOISE_WEIGHT = 12.0  # traversals that the pooled noise counts for beside an edge's own

_NEW_NOISE = 0.1  # the prior odds that the noise has changed
_KURTOSIS = 4.0  # less 1: it sets the error of a variance. Travel times have more than a normal's
_FEWEST_REPEATED, _GROSS = 20, 3.0  # edges that show a spread; the ratio from which one has jumped
_TAIL_WEIGHT = 5000.0  # traversals that the earlier chance of a long delay counts for
_WAIT_WEIGHT, _MOST_WEIGHT = 3, 5  # degrees of freedom: of the prior of no waits, and of one edge


class Reports(NamedTuple):
    """By reported edge, in rising order."""

    evidence: Evidence
    noise: Floats  # the variance of one traversal's log cost
    freedom: Floats
    delays: Delays


def reports_of(known: Known, batch: Batch, noise: float, usual: float) -> Reports:
    """The mean of an edge's rows is taken as lognormal about its true mean.

    `noise` sets the variance of its logarithm, and `usual` the correction of that one's bias.
    """
    freedom, relative = _scatter(batch)
    ratio, weight = known.noise_ratios(batch.edges)
    weight = np.maximum(weight, NOISE_WEIGHT)
    earlier = weight * ratio * np.array([[noise], [usual]]) ** 2
    own, unbiased = (relative + earlier) / (freedom + weight) * (batch.mean > 0)
    variance, lift = (np.log1p(each / batch.count) + EXACT for each in (own, unbiased))
    lone = (batch.delays.rows == 1) & batch.fallible
    evidence = Evidence(batch.edges, log_cost(batch.mean) + lift / 2, variance, lone)
    return Reports(evidence, np.log1p(own), (freedom + weight) * (own > 0), batch.delays)


def pooled_noise(batch: Batch, earlier: float | None) -> float:
    """A traversal's standard deviation over its mean, from edges that were travelled again.

    The earlier one is kept as far as it is likelier than a new one to have given their scatter.
    """
    freedom, relative = _scatter(batch)
    total, count = float(relative.sum()), float(freedom.sum())
    if total == 0 and (count >= 4 or earlier == 0):
        return 0.0
    weight, guess = (NOISE_WEIGHT, earlier**2) if earlier else (2.0, math.expm1(Prior().noise))
    variance = (total + weight * guess) / (count + weight)
    if earlier and count:
        ratio, error = math.log(max(total / count / guess, 1e-9)), _KURTOSIS / count
        new, same = _NEW_NOISE * density(ratio, error + 2), density(ratio, error)
        variance += float(same / (same + new + 1e-300)) * (guess - variance)
    return math.sqrt(variance)


def tail_chance(batch: Batch, noise: float, earlier: float) -> float:
    """The share of traversals that were held up for long, as the scatter of their edges shows.

    Such a one adds 4 to the summed squares, or more, beyond what `noise` could give.
    """
    freedom, relative = _scatter(batch)
    held = relative > 4 + noise**2 * (freedom + 3 * np.sqrt(2 * freedom))
    return (float(held.sum()) + _TAIL_WEIGHT * earlier) / (float(freedom.sum()) + _TAIL_WEIGHT)


def evidence_of(known: Known, batch: Batch, earlier: float | None) -> Evidence:
    noise = pooled_noise(batch, earlier)
    return reports_of(known, batch, noise, noise).evidence


def spread_of(known: Known, batch: Batch) -> float:
    """The variance of true costs about a map's, by the method of moments (Bühlmann and Straub).

    It is the covariance of two traversals of one edge, and so holds for noise of any shape.
    """
    nominal = known.nominal[batch.edges]
    repeated = np.flatnonzero((batch.count > 1) & (nominal > 0) & (batch.mean > 0))
    if known.informed or len(repeated) < _FEWEST_REPEATED:
        return 0.0
    count, ratio = batch.count[repeated], batch.mean[repeated] / nominal[repeated]
    error = batch.scatter[repeated] / nominal[repeated] ** 2 / (count * (count - 1))
    usual = ratio < _GROSS * np.median(ratio)
    ratio, error = ratio[usual], error[usual]
    return math.log1p(max(ratio.var() - error.mean(), 0.0) / ratio.mean() ** 2)


def escape_chance(known: Known, batch: Batch, shift: Floats) -> float:
    """That a traversal of a slower edge is not delayed, as when the light is green.

    If it is otherwise delayed by a uniform wait, the delay has mean m and variance v with
    1 + v / m^2 = 4 / 3 / (1 - chance).
    """
    usual = np.exp(known.centre(batch.edges) + shift[batch.edges])
    slower = np.flatnonzero((batch.count > 1) & (batch.mean > 2 * usual))
    freedom = batch.count[slower] - 1
    relative = batch.scatter[slower] / freedom / (batch.mean - usual)[slower] ** 2
    weight = np.minimum(freedom, _MOST_WEIGHT)
    pooled = float(weight @ np.minimum(relative, _MOST_WEIGHT) / (weight.sum() + _WAIT_WEIGHT))
    return max(1 - 4 / 3 / (1 + pooled), 0.0)


def _scatter(batch: Batch) -> tuple[Floats, Floats]:
    return relative_scatter(batch.count, batch.mean, batch.scatter)

"""Whether the network changed in the middle of an undated series of rows, and where.

A candidate splits each edge's rows into earlier and later ones. The earlier rows and the edge's
prior predict the log mean of the later ones. If nothing changed, the miss is normal. If something
did, it has the density

    (1 - share) * normal(miss, variance + drift) + share * normal(miss, JUMP)

The Bayes factor of the candidate is the product of these ratios over the edges, averaged over a
few sizes of drift. One pass from the last row to the first gives it for every candidate.
"""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.costs.filtering import normal
from wayshift.costs.state import FREE, log_cost
from wayshift.costs.statistics import Statistics, relative_scatter

DRIFTS = np.array([0.0, 0.1, 0.2, 0.5]) ** 2
SHARE, JUMP = 0.02, 1.5**2  # of the edges that jump at a change, and the variance of a jump
_NOISE_WEIGHT = 2.0  # so low that one long delay among a few rows shows as noise, and not as change
_USUAL_MISFIT, _WORST_MISFIT = 2.0, 25.0  # squared deviations of an edge's log variance
_FITTING = 30  # edges taken to fit, so that the few which changed do not hide their own change
_LEAST_VARIANCE = 1e-12  # the means of exact rows differ by rounding


class RowSums(NamedTuple):
    """In the order of time. A row may hold several traversals of its edge."""

    edge: Ints
    sums: Floats  # by row: their number, the sum of their costs, and that of the squares

    def totals(self, edges: int) -> Floats:
        """The sums by edge."""
        return np.column_stack([np.bincount(self.edge, s, edges) for s in self.sums.T]).astype(
            float
        )

    def between(self, first: int, end: int | None = None) -> "RowSums":
        return RowSums(self.edge[first:end], self.sums[first:end])


class Expected(NamedTuple):
    """By edge, before any of the rows."""

    centre: Floats  # of its log mean cost
    variance: Floats
    noise: Floats  # the variance of a traversal over its squared mean


def log_bayes_factors(rows: RowSums, expected: Expected, outlier_chance: float) -> Floats:
    """By row: for a change just before it. `rows.edge` are positions in `expected`."""
    edges = len(expected.centre)
    earlier = rows.totals(edges)
    # A shift that all edges share would be no news of a change between the rows.
    apart = log_cost(earlier[:, 1] / earlier[:, 0]) + np.log1p(expected.noise / earlier[:, 0]) / 2
    expected = expected._replace(centre=expected.centre + np.median(apart - expected.centre))
    later, by_edge = np.zeros((edges, 3)), np.zeros((edges, len(DRIFTS)))
    factors = np.empty((len(rows.edge), len(DRIFTS)))
    _scan(rows, expected, outlier_chance, DRIFTS, earlier, later, by_edge, factors)
    top = factors.max(axis=1)
    return np.asarray(top + np.log(np.exp(factors - top[:, None]).mean(axis=1)))


def misfit(rows: RowSums, noise: Floats) -> Floats:
    """How unlike their `noise` the edges scatter: summed squared deviations, and their number.

    With f degrees of freedom, the log of a normal sample's variance has a variance of 2 / (f - 1).
    """
    seen = Statistics.of_sums(*rows.totals(len(noise)).T)
    freedom, relative = relative_scatter(seen.count, seen.mean, seen.scatter)
    judged = (freedom > 2) & (noise > 0)
    freedom, ratio = freedom[judged], relative[judged] / (freedom * noise)[judged]
    deviations = np.minimum(np.log(np.maximum(ratio, 1e-9)) ** 2 * (freedom - 1) / 2, _WORST_MISFIT)
    return np.array([deviations.sum(), len(deviations)])


def tempering(total: float, count: float) -> float:
    """The power of the likelihood, given the `misfit`. It is 1 unless that is twice what chance
    gives, and then falls steeply, as at traffic lights."""
    return min(1.0, _USUAL_MISFIT * (count + _FITTING) / (total + _FITTING)) ** 3


@inline
def _scatter(sums: Floats) -> float:
    """The summed squares of the traversals' relative deviations from their mean."""
    return max(sums[0] * (sums[0] * sums[2] / sums[1] ** 2 - 1), 0.0) if sums[1] > 1e-100 else 0.0


@inline
def _observed(sums: Floats, noise: float) -> tuple[float, float]:
    """The log mean cost, without its bias, and the variance of that."""
    noise = max(noise, (_scatter(sums) + _NOISE_WEIGHT * noise) / (sums[0] - 1 + _NOISE_WEIGHT))
    variance = math.log1p(noise / sums[0]) + _LEAST_VARIANCE
    return math.log(max(sums[1] / sums[0], math.exp(FREE))) + variance / 2, variance


@kernel
def _scan(
    rows: RowSums,
    expected: Expected,
    outlier_chance: float,
    drifts: Floats,
    earlier: Floats,
    later: Floats,
    by_edge: Floats,
    factors: Floats,
) -> None:
    """Move the rows from `earlier` to `later`, last first, and keep each edge's log factor."""
    for row in range(len(rows.edge) - 1, -1, -1):
        edge = rows.edge[row]
        before, after = earlier[edge], later[edge]
        for power in range(3):
            before[power] -= rows.sums[row, power]
            after[power] += rows.sums[row, power]
        for at in range(len(drifts)):
            following = factors[row + 1, at] if row + 1 < len(factors) else 0.0
            factors[row, at], by_edge[edge, at] = following - by_edge[edge, at], 0.0
        if before[0] < 0.5:
            continue
        noise = expected.noise[edge]
        (first, first_error), (second, error) = _observed(before, noise), _observed(after, noise)

        # The earlier rows either bear out the prior, or show a jump from it.
        surprise, spread = first - expected.centre[edge], expected.variance[edge] + first_error
        steady = (1 - SHARE) * normal(surprise, spread)
        steady /= steady + SHARE * normal(surprise, JUMP) + 1e-300
        gain = expected.variance[edge] / spread
        miss, variance = second - first + (1 - gain) * surprise, gain * first_error + error
        jump = normal(second - first, JUMP) + 1e-30
        outlier, null = outlier_chance * jump * (min(before[0], after[0]) < 1.5), 0.0
        for at in range(len(drifts)):
            density = steady * normal(miss, variance + drifts[at])
            density += (1 - steady) * normal(second - first, first_error + error + drifts[at])
            null = null if at else density + outlier + 1e-40
            by_edge[edge, at] = math.log(((1 - SHARE) * density + SHARE * jump + outlier) / null)
            factors[row, at] += by_edge[edge, at]

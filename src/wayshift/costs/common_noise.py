"""Noise that undated rows share with those taken just before and after them, as in a shower.

    log cost[t] = its edge's level + common[t] + white noise

`common` is a stationary autoregression over the order of the rows. Its variance and its memory are
chosen by marginal likelihood, from how the rows of one edge differ among themselves. A Kalman
smoother then estimates it. Its average over a batch cannot be told from a shift of the whole
network, except by its size.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import kernel
from wayshift.costs.prior import Prior
from wayshift.costs.regions import WHOLE_SCALE, density
from wayshift.costs.splitting import Expected
from wayshift.costs.state import log_cost

_DEVIATIONS, _MEMORIES = (0.05, 0.1, 0.15, 0.22, 0.33, 0.5), (30.0, 75.0, 200.0, 500.0)
_KEPT = 10.0  # the log odds on the variance and the memory that were known before
_JUDGED = 20_000  # the latest rows, by which they are chosen
_WHITE_WEIGHT = 30.0  # pairs of rows that the white noise known before counts for
_WILD = 3.0  # deviations: a row counts as no further from its edge's level
_SHIFTED = 0.1  # the prior probability that the whole network shifted before a batch


@dataclass(frozen=True, eq=False)
class CommonNoise:
    variance: float
    memory: float  # the rows in which it falls to 1/e
    values: Floats  # by row, up to a constant

    @classmethod
    def of(cls, edge: Ints, cost: Floats, expected: Expected, prior: Prior) -> "CommonNoise":
        """`edge` has positions in `expected`."""
        y, white = log_cost(cost), np.log1p(expected.noise[edge]) + 1e-6
        y = _winsorized(edge, y, _WILD * np.sqrt(white))
        kinds = [(prior.common_noise, prior.common_memory), (0.0, prior.common_memory)]
        kinds += product(np.square(_DEVIATIONS).tolist(), _MEMORIES)
        residual, error = (each[-_JUDGED:] for each in _residuals(edge, y, white, 0.0, 1e12))
        # The difference of two rows in a row is all white, and so shows the scale of that.
        pairs = np.flatnonzero(error[1:] + error[:-1] < 1e6)
        squares = np.diff(residual)[pairs] ** 2 / (error[pairs] + error[pairs + 1])
        scale = (squares.sum() + _WHITE_WEIGHT) / (len(pairs) + _WHITE_WEIGHT)
        white, error = white * scale, error * scale
        scratch = np.empty((2, len(residual)))
        likelihood = [_smooth(residual, error, *kind, *scratch) for kind in kinds]
        likelihood[0] += _KEPT
        variance, memory = kinds[int(np.argmax(likelihood))]

        values, centre = np.zeros(len(y)), expected.centre[edge] - white / 2
        for _ in range(2 * bool(variance)):
            others = y - values
            level = centre + np.median(others - centre), expected.variance[edge]
            residual, error = _residuals(edge, others, white, *level)
            _smooth(residual + values, error, variance, memory, values, np.empty(len(y)))
        return cls(variance, memory, values)

    def of_batch(self, rows: slice, shift: float | None) -> tuple[Floats, float]:
        """By row: the factor that it is due to. Then the variance of the batch's average error.

        `shift` is how far the batch lies from what was known, in log cost, if anything was.
        """
        factor = np.exp(self.values[rows])
        span = len(factor) / self.memory
        error = 2 * self.variance * (span + math.expm1(-span)) / span**2
        if shift is None or not error:
            return factor / factor.mean(), error
        # Either the average is all of the shift, or the rest has the Cauchy prior of the network.
        average, step = np.linspace(-5 * math.sqrt(error), 5 * math.sqrt(error), 101, retstep=True)
        rest = WHOLE_SCALE / (math.pi * (WHOLE_SCALE**2 + (shift - average) ** 2))
        average = np.append(average, shift)
        weight = np.append(_SHIFTED * rest * step, 1 - _SHIFTED) * density(average, error)
        mean = np.average(average, weights=weight)
        error = float(np.average((average - mean) ** 2, weights=weight))
        return factor / factor.mean() * np.exp(mean), error


def _winsorized(edge: Ints, y: Floats, reach: Floats) -> Floats:
    """Each row within `reach` of Huber's mean of its edge."""
    kept = y
    for _ in range(3):
        mean = (np.bincount(edge, kept) / np.bincount(edge))[edge]
        kept = np.clip(y, mean - reach, mean + reach)
    return kept


def _residuals(
    edge: Ints, y: Floats, white: Floats, centre: Floats | float, variance: Floats | float
) -> tuple[Floats, Floats]:
    """By row: its miss from the level that the prior and the other rows give, and its variance."""
    others, total = np.bincount(edge)[edge] - 1, np.bincount(edge, y)[edge] - y
    precision = others / white + 1 / (variance + 1e-6)
    level = (total / white + centre / (variance + 1e-6)) / precision
    error = white + 1 / precision
    return np.clip(y - level, -_WILD * np.sqrt(error), _WILD * np.sqrt(error)), error


@kernel
def _smooth(
    residual: Floats, error: Floats, variance: float, memory: float, means: Floats, spreads: Floats
) -> float:
    """Rauch, Tung and Striebel's smoother, into `means`. Returns the log likelihood ratio
    against no common noise."""
    if variance == 0:
        return 0.0
    kept, mean, spread, ratio = math.exp(-1 / memory), 0.0, variance, 0.0
    for row in range(len(residual)):
        mean, spread = kept * mean, variance + kept**2 * (spread - variance)
        miss, total = residual[row] - mean, spread + error[row]
        ratio += residual[row] ** 2 / error[row] - miss**2 / total - math.log(total / error[row])
        mean, spread = mean + spread / total * miss, spread * error[row] / total
        means[row], spreads[row] = mean, spread
    for row in range(len(residual) - 2, -1, -1):
        gain = kept * spreads[row] / (variance + kept**2 * (spreads[row] - variance))
        means[row] += gain * (means[row + 1] - kept * means[row])
    return ratio / 2

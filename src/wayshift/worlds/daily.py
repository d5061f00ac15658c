"""Patterns over the periods of a day, estimated from thin data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating[Any]]

_COMMON_VARIANCE = 0.25  # beforehand, of the log of a period's common factor
_COMMON_CORRELATION = 0.7  # an hour apart


def smoothed(
    seen: Reals, precision: Reals, variance: float, hourly: float
) -> tuple[Reals, Reals, Reals]:
    """Kalman smoothing round the clock: means, variances, and each column's log-likelihood.

    Rows are periods. Beforehand each value is normal about 0 with this `variance`, and `hourly`
    is the correlation of values an hour apart.
    """
    onward = filtered(seen, precision, variance, hourly)
    back = filtered(seen[::-1], precision[::-1], variance, hourly)
    total = 1 / onward[1] + 1 / back[1][::-1] - 1 / variance + precision
    pull = onward[0] / onward[1] + (back[0] / back[1])[::-1] + seen * precision
    return pull / total, 1 / total, onward[2]


def filtered(
    seen: Reals, precision: Reals, variance: float, hourly: float
) -> tuple[Reals, Reals, Reals]:
    """The same, with each period predicted from those before it alone."""
    periods = len(seen)
    link = hourly ** (24 / periods)
    means, variances = np.empty_like(seen), np.empty_like(seen)
    mean, doubt = np.zeros_like(seen[0]), np.full_like(seen[0], variance)
    for period in range(-(periods // 6), periods):  # a run-up from the evening before
        means[period], variances[period] = mean, doubt
        doubt = doubt / (1 + doubt * precision[period])
        mean = link * (mean + doubt * precision[period] * (seen[period] - mean))
        doubt = link**2 * doubt + (1 - link**2) * variance
    widening = 1 + variances * precision
    misfit = np.log(widening) + precision * (seen - means) ** 2 / widening
    return means, variances, -0.5 * misfit.sum(axis=0)


def common_profile(ratio: Reals, weight: Reals) -> NDArray[np.float64]:
    """By period: the factor that edges share. Rows of `ratio` are edges' costs over their level.

    It takes several edges that agree: one edge's rush hour says little about the others.
    """
    weight = weight / (1 + 0.1 * weight)  # however many rows an edge has, it is one edge
    ratio, total = np.minimum(ratio, 10), weight.sum(axis=0, dtype=float) + 1e-100
    edges = np.maximum(np.count_nonzero(weight, axis=0), 1e-3)
    mean = np.maximum((weight * ratio).sum(axis=0) / total, 0.01)
    scatter = (weight * (ratio / mean - 1) ** 2).sum(axis=0) / total
    precision = (edges / (scatter + 4 / edges**2))[:, None]
    logs = smoothed(np.log(mean)[:, None], precision, _COMMON_VARIANCE, _COMMON_CORRELATION)[0]
    return np.exp(logs[:, 0])

"""Gaussian-process regression over the slots of a week, in time linear in their number.

For one series of weighted cell means,

    y = level + (1 + loading) * base + u + error,    u ~ normal(0, swing * K)

K is the product of an Ornstein-Uhlenbeck correlation round the clock and a correlation between
weekdays and weekends. Its inverse is banded once the slots are in a suitable order, so the
posterior follows from a banded Cholesky factorisation, with its variances by Takahashi's
recurrence. The swing is one of a few values, and the result is averaged over them.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import DAY, HOUR

Table = NDArray[np.float32]  # by series and slot

LEVEL_VARIANCE = 0.1
_BAND = 5
_LEAST_STEP = 30.0  # seconds that lie between periods of one hour, for an hourly profile
_UNLIKELY = 0.03  # the posterior probability below which a swing is left out of the average


class Correlation(NamedTuple):
    """The inverse of K, and the prior variance of the loading."""

    order: Ints  # the slots, as the band has them
    band: Floats  # band[i, j] is the entry j places right of the diagonal in row i
    log_determinant: float
    loading: float = 0.1


class SlotSums(NamedTuple):
    """By series and slot: the precision of the cell's mean, and that times the mean."""

    precision: Table
    weighted: Table
    base_row: Ints  # by series: its row of the table of bases


@lru_cache(maxsize=32)
def correlation(periods: int, length: float, likeness: float, hourly: bool = False) -> Correlation:
    """`length` is the correlation time in seconds, `likeness` that of weekdays and weekends.

    An `hourly` profile changes on the hour and hardly in between, as timetables and shifts do.
    """
    steps = np.diff(np.arange(periods + 1) * DAY / periods // (HOUR if hourly else 1)) * (
        HOUR if hourly else 1
    )
    kept, onward = (
        np.exp(-np.maximum(steps, _LEAST_STEP) / length),
        np.roll(np.eye(periods), 1, axis=1),
    )
    own, between = kept**2 / (1 - kept**2), onward * (kept / (1 - kept**2))[:, None]
    ring = np.diag(1 + own + np.roll(own, 1)) - between - between.T
    inverse = np.kron(np.linalg.inv([[1, likeness], [likeness, 1]]), ring)
    zigzag = np.column_stack([np.arange(periods), np.arange(periods)[::-1]]).ravel()[:periods]
    order = np.column_stack([zigzag, zigzag + periods]).ravel()
    padded = np.pad(inverse[np.ix_(order, order)], (0, _BAND))
    band = np.column_stack([padded.diagonal(j)[: len(order)] for j in range(_BAND + 1)])
    return Correlation(order, band, float(np.linalg.slogdet(inverse)[1]))


def log_likelihoods(cells: SlotSums, bases: Table, kind: Correlation, swings: Floats) -> Floats:
    """By series and swing, up to a constant for each series."""
    found = np.empty((len(cells.base_row), len(swings)))
    _likelihoods(cells, bases, kind, swings, _room(kind), found)
    return found


def smooth(
    cells: SlotSums, bases: Table, kind: Correlation, swings: Floats, shares: Floats
) -> tuple[Table, Table]:
    """By series and slot: the posterior mean of all but the level, and the variance of all."""
    chance = np.ones((len(cells.base_row), 1))
    if len(swings) > 1:
        chance = posterior(log_likelihoods(cells, bases, kind, swings), shares)
    chance[chance < _UNLIKELY] = 0
    mean, variance = np.zeros((2, *cells.precision.shape), np.float32)
    chance /= chance.sum(axis=1, keepdims=True)
    _average(cells, bases, kind, swings, chance, _room(kind), mean, variance)
    return mean, variance


def posterior(log_likelihood: Floats, shares: Floats) -> Floats:
    chance = shares * np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return np.asarray(chance / chance.sum(axis=1, keepdims=True))


class _Room(NamedTuple):
    factor: Floats  # the band of L, with 1 / D in place of its diagonal
    sides: Floats  # right-hand sides: the data, then the columns of the level and the loading
    inverse: Floats  # the band of the inverse
    sums: Floats  # by slot, over swings: the mean without the level, and two moments with it


def _room(kind: Correlation) -> _Room:
    return _Room(*(np.zeros((len(kind.order) + _BAND, width)) for width in (6, 3, 6, 3)))


@inline
def _factorise(
    cells: SlotSums, base: Table, at: int, kind: Correlation, swing: float, room: _Room
) -> tuple[float, float, float, float, float, float]:
    """Factorise the posterior precision of u, and substitute forwards.

    Returns the log likelihood, the posterior means of the level and the loading, and the three
    entries of their covariance.
    """
    factor, sides, size = room.factor, room.sides, len(kind.order)
    m00, m01, m11, g0, g1 = 1 / LEVEL_VARIANCE, 0.0, 1 / kind.loading, 0.0, 0.0
    for i in range(size):
        slot = kind.order[i]
        weight, shape = np.float64(cells.precision[at, slot]), np.float64(base[slot])
        data = cells.weighted[at, slot] - weight * shape
        for j in range(_BAND + 1):
            factor[i, j] = kind.band[i, j] * (1 / swing)
        factor[i, 0] += weight
        sides[i, 0], sides[i, 1], sides[i, 2] = data, weight, weight * shape
        m00, m01, m11 = m00 + weight, m01 + weight * shape, m11 + weight * shape * shape
        g0, g1 = g0 + data, g1 + data * shape
    twice, product = kind.log_determinant - size * math.log(swing), 1.0
    for i in range(size):
        pivot, b, c0, c1 = 1 / factor[i, 0], sides[i, 0], sides[i, 1], sides[i, 2]
        for j in range(1, _BAND + 1):
            ratio = factor[i, j] * pivot
            for k in range(j, _BAND + 1):
                factor[i + j, k - j] -= ratio * factor[i, k]
            sides[i + j, 0] -= ratio * b
            sides[i + j, 1] -= ratio * c0
            sides[i + j, 2] -= ratio * c1
            factor[i, j] = ratio
        factor[i, 0], product, twice = pivot, product * pivot, twice + b * b * pivot
        if i % 16 == 15:
            twice, product = twice + math.log(product), 1.0
        m00, m01, m11 = m00 - c0 * c0 * pivot, m01 - c0 * c1 * pivot, m11 - c1 * c1 * pivot
        g0, g1 = g0 - c0 * b * pivot, g1 - c1 * b * pivot
    scale = 1 / (m00 * m11 - m01 * m01)
    level, loading = (m11 * g0 - m01 * g1) * scale, (m00 * g1 - m01 * g0) * scale
    twice += math.log(product * scale / (LEVEL_VARIANCE * kind.loading)) + g0 * level + g1 * loading
    return twice / 2, level, loading, m11 * scale, -m01 * scale, m00 * scale


@inline
def _substitute_back(room: _Room, size: int) -> None:
    """Finish the three solves, and find the band of the inverse."""
    factor, sides, inverse = room.factor, room.sides, room.inverse
    for i in range(size - 1, -1, -1):
        for side in range(3):
            total = sides[i, side] * factor[i, 0]
            for j in range(1, _BAND + 1):
                total -= factor[i, j] * sides[i + j, side]
            sides[i, side] = total
        diagonal = factor[i, 0]
        for j in range(1, _BAND + 1):
            total = 0.0
            for k in range(1, _BAND + 1):
                total -= factor[i, k] * inverse[i + min(j, k), abs(j - k)]
            inverse[i, j], diagonal = total, diagonal - factor[i, j] * total
        inverse[i, 0] = diagonal


@kernel
def _likelihoods(
    cells: SlotSums, bases: Table, kind: Correlation, swings: Floats, room: _Room, found: Floats
) -> None:
    for at in range(len(found)):
        base = bases[cells.base_row[at]]
        for which in range(len(swings)):
            found[at, which] = _factorise(cells, base, at, kind, swings[which], room)[0]


@kernel
def _average(
    cells: SlotSums,
    bases: Table,
    kind: Correlation,
    swings: Floats,
    chance: Floats,
    room: _Room,
    mean: Table,
    variance: Table,
) -> None:
    size, sides, sums = len(kind.order), room.sides, room.sums
    for at in range(len(chance)):
        base = bases[cells.base_row[at]]
        for i in range(size):
            sums[i, 0] = sums[i, 1] = sums[i, 2] = 0.0
        for which in range(len(swings)):
            weight = chance[at, which]
            if not weight:
                continue
            _, level, loading, v00, v01, v11 = _factorise(
                cells, base, at, kind, swings[which], room
            )
            _substitute_back(room, size)
            for i in range(size):
                shape = base[kind.order[i]]
                h0, h1 = 1 - sides[i, 1], shape - sides[i, 2]
                whole = shape + sides[i, 0] + level * h0 + loading * h1
                spread = room.inverse[i, 0] + v00 * h0 * h0 + 2 * v01 * h0 * h1 + v11 * h1 * h1
                sums[i, 0] += weight * (whole - level)
                sums[i, 1] += weight * whole
                sums[i, 2] += weight * (whole * whole + spread)
        for i in range(size):
            mean[at, kind.order[i]] = sums[i, 0]
            variance[at, kind.order[i]] = sums[i, 2] - sums[i, 1] ** 2

"""Fitting the weekly term: a profile for the network, one for each district, one for each edge.

Rows are first reduced to a weighted mean for each edge and slot. Student-t weights keep an
incident from passing for a habit, the rows of one day count for less than as many days, and each
newer day fades the older ones of its slot.

The variance of a shared profile is estimated from products of different edges' cells, so that one
edge's rush hour is never put on others. That of an edge's own is a mixture over a few swings,
with its shares and its correlations chosen by marginal likelihood.
"""

import math
from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import DAY, HOUR
from wayshift.costs.history import Series, weight_of
from wayshift.costs.smoothing import (
    LEVEL_VARIANCE,
    Correlation,
    SlotSums,
    Table,
    correlation,
    log_likelihoods,
    posterior,
    smooth,
)
from wayshift.costs.weekly import Weekly, flat, slot_of

DISTRICTS = 16
LARGEST = math.log(1e3)  # the bound on a profile

_SWINGS = np.array([0.015, 0.08, 0.2, 0.45, 0.9]) ** 2  # variances of an edge's own profile
_LENGTHS, _LIKENESSES = (1.3 * HOUR, 4 * HOUR, 12 * HOUR), (0.3, 0.8)
_LOADINGS = (0.01, 0.5)  # variances, to try beside the usual one
_UNSEEN_RUSH = 0.05  # the variance of a profile before it is fitted, for those weights
_NEARBY = 2 * HOUR  # within which rows share a part of their noise
_MEMORY = 20.0  # days of a slot
_OWN = 0.1  # the variance that an edge's own profile adds to its word on a shared one
_CHOICE_CELLS = 30_000  # enough to choose the correlations and the shares
_LEAST_CELLS = 2_000_000  # in the table; or one for each row, if that is more


class Inherited(NamedTuple):
    """Cells whose rows the model does not have. Each period counts for a weekday and a weekend."""

    edges: Ints
    precision: Table  # by edge and period
    value: Table


@dataclass(frozen=True, eq=False)
class CentredRows:
    """Log costs less their level."""

    series: Series
    noise: Floats  # by edge of the series
    same_day: float  # of the noise: the part that rows close in time share
    freedom: float  # of the Student's t that the rows follow


def fit_weekly(
    sources: list[CentredRows],
    district: Ints,
    periods: int,
    holidays: Flags,
    earlier: Weekly | None,
    inherited: Inherited | None = None,
    own_days: int = 2,
) -> Weekly:
    """`earlier` is the fit that rows are weighed against. Each profile averages to a factor of 1.

    An edge's own profile is fitted to `own_days` kinds of day: none, weekdays, or both.
    """
    own = (
        _busy_edges(sources, inherited, len(district), 2 * periods)
        if own_days
        else np.zeros(0, int)
    )
    row = district.astype(np.int32)
    row[own] = DISTRICTS + np.arange(len(own))
    precision, weighted = np.zeros((2, len(own), 2 * periods), np.float32)
    cells = SlotSums(precision, weighted, district[own])
    sums = _Sums(
        row, district, cells, np.zeros((DISTRICTS, 2 * periods, 6)), np.zeros((2 * periods, 3))
    )
    if earlier is None:
        earlier = flat(len(row), periods, holidays)
        earlier = earlier._replace(variance=earlier.variance + np.float32(_UNSEEN_RUSH))
    for source in sources:
        _collect(source.series, source.noise, source.same_day, source.freedom, earlier, sums)
    if inherited:
        columns = np.tile(np.arange(periods) * inherited.value.shape[1] // periods, 2)
        weight = inherited.precision[:, columns] * np.float32(
            inherited.value.shape[1] / len(columns)
        )
        _collect_cells(inherited.edges, weight, inherited.value[:, columns], sums)

    share = sums.pools[:, :, _ROWS].sum(axis=0) + 1e-9
    profile, variance = _shared_profiles(sums.pools, periods)
    typical = _UNSEEN_RUSH
    if len(own):
        cells.precision[:, own_days * periods :] = cells.weighted[:, own_days * periods :] = 0
        kind, shares = _own_prior(cells, profile, periods)
        mine, error = smooth(cells, profile, kind, _SWINGS, shares)
        # The filter has the level's part of the error.
        error -= 1 / (cells.precision.sum(axis=1, keepdims=True) + 1 / LEVEL_VARIANCE)
        typical = float(shares @ _SWINGS)
        profile, variance = np.vstack([profile, mine]), np.vstack([variance, error])
    variance[:DISTRICTS] += typical
    np.clip(profile, -LARGEST, LARGEST, out=profile)
    share /= share.sum()
    profile -= np.log(np.exp(profile) @ share.astype(np.float32))[:, None]
    return Weekly(row, profile, np.maximum(variance, 0, out=variance), share, holidays=holidays)


def _busy_edges(
    sources: list[CentredRows], inherited: Inherited | None, edges: int, slots: int
) -> Ints:
    """Those that get a profile of their own: any with two rows, as far as there is room."""
    rows = np.zeros(edges)
    for source in sources:
        rows[source.series.edges] += np.diff(source.series.first)
    room = int(max(_LEAST_CELLS, rows.sum()) // slots)
    if inherited:
        rows[inherited.edges], room = np.inf, room + len(inherited.edges)
    busy = np.flatnonzero(rows > 1)
    return (
        busy if len(busy) <= room else np.sort(busy[np.argsort(-rows[busy], kind="stable")[:room]])
    )


_W, _WZ, _WW, _WWZ, _WWZZ, _ROWS = range(6)  # sums over edges, of weights w and values z


def _shared_profiles(pools: Floats, periods: int) -> tuple[Table, Table]:
    """By district and slot: the network's profile plus the district's, and the variance of that."""
    whole = pools.sum(axis=0, keepdims=True)
    common, common_variance = _shared_profile(
        whole, np.zeros((1, 2 * periods), np.float32), periods
    )
    local, local_variance = _shared_profile(pools, common, periods)
    return common + local, common_variance + local_variance


def _shared_profile(pools: Floats, base: Table, periods: int) -> tuple[Table, Table]:
    w, wz, ww, wwz, wwzz, _ = np.moveaxis(pools, 2, 0)
    wz, wwzz = wz - base * w, wwzz - 2 * base * wwz + base**2 * ww
    swing = (wz**2 - wwzz).sum() / ((w**2 - ww).sum() + 1.0)
    none = np.zeros(w.shape, np.float32)
    if swing < 1e-6:
        return none, none
    cells = SlotSums(w.astype(np.float32), wz.astype(np.float32), np.zeros(len(w), np.int32))
    swings, kinds = np.array([swing]), _correlations(periods)
    kind = max(kinds, key=lambda kind: log_likelihoods(cells, none, kind, swings).sum())
    mean, variance = smooth(cells, none, kind, swings, np.ones(1))
    return mean, np.minimum(variance, np.float32(swing))


def _correlations(periods: int) -> list[Correlation]:
    kinds = product(_LENGTHS, _LIKENESSES, (False, True)[: 1 + (periods > 24)])
    return [correlation(periods, *kind) for kind in kinds]


def _own_prior(cells: SlotSums, bases: Table, periods: int) -> tuple[Correlation, Floats]:
    """The likeliest correlation, and the share of edges that have each swing, by EM."""
    some = SlotSums(*(part[:: cells.precision.size // _CHOICE_CELLS + 1].copy() for part in cells))

    def fit(kind: Correlation) -> tuple[float, Correlation, Floats]:
        found, shares = log_likelihoods(some, bases, kind, _SWINGS), np.ones(len(_SWINGS))
        for _ in range(20):
            shares = posterior(found, shares).sum(axis=0) + 0.2
            shares /= shares.sum()
        top = found.max(axis=1, keepdims=True)
        return float(np.log(np.exp(found - top) @ shares).sum() + top.sum()), kind, shares

    best = max(map(fit, _correlations(periods)), key=itemgetter(0))
    others = (fit(best[1]._replace(loading=loading)) for loading in _LOADINGS)
    return max(best, *others, key=itemgetter(0))[1:]


class _Sums(NamedTuple):
    row: Ints
    district: Ints
    cells: SlotSums
    pools: Floats  # by district and slot
    scratch: Floats  # by slot, for one edge: precision, weighted value, rows


@inline
def _flush(sums: _Sums, edge: int) -> None:
    """Move one edge's cells from the scratch to its own row and to its district's pool."""
    scratch, own = sums.scratch, sums.row[edge] - DISTRICTS
    for slot in range(len(scratch)):
        precision = scratch[slot, 0]
        if precision > 0:
            w, z, pool = (
                1 / (1 / precision + _OWN),
                scratch[slot, 1] / precision,
                sums.pools[sums.district[edge], slot],
            )
            pool[_W] += w
            pool[_WZ] += w * z
            pool[_WW] += w * w
            pool[_WWZ] += w * w * z
            pool[_WWZZ] += w * w * z * z
            pool[_ROWS] += scratch[slot, 2]
            if own >= 0:
                sums.cells.precision[own, slot] += precision
                sums.cells.weighted[own, slot] += scratch[slot, 1]
            scratch[slot, 0] = scratch[slot, 1] = scratch[slot, 2] = 0.0


@kernel
def _collect(
    series: Series, noise: Floats, same_day: float, freedom: float, earlier: Weekly, sums: _Sums
) -> None:
    periods, scratch = len(sums.scratch) // 2, sums.scratch
    for at in range(len(series.edges)):
        edge, row, end = series.edges[at], series.first[at], series.first[at + 1]
        nearby, ended = 0.0, -np.inf
        while row < end:
            slot, begin = slot_of(series.time[row], periods, earlier.holidays), row
            until = (math.floor(series.time[row] * periods / DAY) + 1) * DAY / periods
            usual = earlier.profile[earlier.row[edge], slot]
            inverse = 1 / (noise[at] + earlier.variance[earlier.row[edge], slot])
            count = weights = total = 0.0
            while row < end and (series.time[row] < until or row == begin):
                share = weight_of(series, row)
                weight = (freedom + 1) / (freedom + (series.value[row] - usual) ** 2 * inverse)
                count, weights = count + share, weights + share * weight
                total, row = total + share * weight * series.value[row], row + 1
            nearby = count + nearby * math.exp(min(ended - until, 0.0) / _NEARBY)
            precision, ended = weights / (noise[at] * (1 - same_day + same_day * nearby)), until
            kept = 1 - min(count, 1.0) / _MEMORY
            scratch[slot, 0] = kept * scratch[slot, 0] + precision
            scratch[slot, 1] = kept * scratch[slot, 1] + precision * total / weights
            scratch[slot, 2] += count
        _flush(sums, edge)


@kernel
def _collect_cells(edges: Ints, precision: Table, value: Table, sums: _Sums) -> None:
    for at in range(len(edges)):
        for slot in range(len(sums.scratch)):
            weight = precision[at, slot]
            if weight > 0:
                sums.scratch[slot, 0], sums.scratch[slot, 1] = weight, weight * value[at, slot]
                sums.scratch[slot, 2] = 0.1 * weight
        _flush(sums, edges[at])

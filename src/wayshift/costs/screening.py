"""Summarising traversals that have no order in time, edge by edge.

A row far from its edge's median is an outlier: the filter's outlier density there exceeds the
density of the noise. As in the filter, a recording fault is left out, and so is an edge's worst
delay, while the delays that recur beside it count towards the mean. Where they are frequent, as at
traffic lights, a few rows could all be delays and pass for a jam. There they are ordinary rows, and
the worst counts as the second worst.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from wayshift.core.arrays import Floats, Ints, offsets
from wayshift.core.jit import inline, kernel
from wayshift.costs.filtering import normal, outlier_density
from wayshift.costs.prior import Prior
from wayshift.costs.state import States
from wayshift.costs.statistics import Statistics, sums_by_edge

_MEDIAN_OF = 31  # rows an edge, at most
_MAD = 0.6745  # the median absolute deviation of a standard normal
_COMMON, _Z_COMMON = 0.05, 1.96  # a share of the rows, and the normal deviation that it exceeds
_FREQUENT = 0.1  # of one edge's rows: delays that recur more often are its noise
_POOLED_WEIGHT = 12  # rows that the pooled deviation counts for beside an edge's own
_MOST_REPEATS = 2_000_000  # of rows that are means over vehicles; or three a row
_NEAR_ZERO = 0.02  # of a typical duration: added before logarithms, since a duration may be 0


class Delays(NamedTuple):
    """By reported edge. A delay is relative to the mean of the edge's ordinary rows."""

    rows: Floats  # ordinary or not
    total: Floats  # leaving out the worst
    squares: Floats
    worst: Floats


@dataclass(frozen=True, eq=False)
class Batch:
    """By reported edge: its ordinary traversals."""

    edges: Ints
    count: Ints
    mean: Floats
    scatter: Floats  # summed squared deviations
    delays: Delays
    fallible: bool  # a row may be wrongly recorded, so an edge's only row may be an outlier
    left_out: Ints  # rows

    @classmethod
    def of(cls, seen: Statistics) -> "Batch":
        """From a simulator, whose every sample is true."""
        edges = np.flatnonzero(seen.count)
        count, none = seen.count[edges], np.zeros(len(edges))
        delays = Delays(count.astype(float), none, none, none)
        return cls(edges, count, seen.mean[edges], seen.scatter[edges], delays, False, edges[:0])


class Earlier(Protocol):
    """The model before the batch."""

    mean: Floats  # settles which half of an edge's rows is ordinary, if they are split
    prior: Prior

    def states_of(self, edges: Ints) -> States: ...


def screened(edge: Ints, cost: Floats, earlier: Earlier) -> Batch:
    by_edge, prior = np.bincount(edge, minlength=len(earlier.mean)), earlier.prior
    edges = np.flatnonzero(by_edge)
    place = (np.cumsum(by_edge > 0, dtype=np.int32) - 1)[edge]
    rows = by_edge[edges]
    noise = earlier.states_of(edges)["noise"]
    bounds = _ordinary_range(place, cost, rows, earlier.mean[edges], noise, prior)
    sums, odd = np.zeros((len(edges), 3)), np.empty(len(cost), bool)
    _sum_ordinary(place, cost, bounds, sums, odd)

    odd = np.flatnonzero(odd)
    owner, value = place[odd], cost[odd]
    quick = value < bounds[owner, 0]
    kept = quick & (np.bincount(owner[quick], minlength=len(edges))[owner] > 1)
    sums += sums_by_edge(owner[kept], value[kept], len(edges))  # they can move a mean only so far

    delay = value / np.maximum(sums[:, 1] / sums[:, 0], 1e-100)[owner] - 1
    real = np.flatnonzero(~quick & (delay < fault_bound(prior)))
    real = real[np.lexsort((delay[real], owner[real]))]
    last = np.diff(owner[real], append=-1) != 0
    recurrences = np.bincount(owner[real[~last]], minlength=len(edges))
    frequent = (recurrences > _FREQUENT * rows)[owner[real]]
    waits, worst, recurring = real[frequent], real[last & ~frequent], real[~last & ~frequent]
    winsorised = value[real[np.flatnonzero(frequent) - last[frequent]]]
    sums += sums_by_edge(owner[waits], winsorised, len(edges))
    ordinary = Statistics.of_sums(*sums.T)
    kept[waits] = kept[recurring] = True

    def total(rows: Ints, power: int) -> Floats:
        return np.bincount(owner[rows], delay[rows] ** power, len(edges)).astype(float)

    delays = Delays(rows.astype(float), total(recurring, 1), total(recurring, 2), total(worst, 1))
    return Batch(edges, ordinary.count, ordinary.mean, ordinary.scatter, delays, True, odd[~kept])


def screened_means(edge: Ints, cost: Floats, vehicles: Floats, earlier: Earlier) -> Batch:
    """For rows that are means. Each is repeated for its vehicles, and then counts as one row."""
    room = max(_MOST_REPEATS, 3 * len(edge))
    repeats = np.maximum(np.rint(vehicles * min(room / vehicles.sum(), 1)), 1).astype(int)
    row = np.repeat(np.arange(len(edge)), repeats)
    batch = screened(edge[row], cost[row], earlier)
    part = np.bincount(edge)[batch.edges] / batch.delays.rows
    count = np.maximum(np.rint(batch.count * part), 1).astype(np.int64)
    delays = Delays(*(each * part for each in batch.delays))
    left_out = np.flatnonzero(np.bincount(row[batch.left_out], minlength=len(edge)) == repeats)
    return Batch(batch.edges, count, batch.mean, batch.scatter * part, delays, True, left_out)


def fault_bound(prior: Prior) -> float:
    """The multiple of the usual cost from which a fault is likelier than a real delay."""
    peak = prior.outlier_chance * prior.slow_share / math.sqrt(math.tau * prior.outlier_variance)
    reach = math.sqrt(2 * prior.outlier_variance * math.log(peak / prior.fault_density))
    return math.exp(prior.outlier + reach)


def _ordinary_range(
    place: Ints, cost: Floats, rows: Ints, expected: Floats, noise: Floats, prior: Prior
) -> Floats:
    """By reported edge: the lowest and the highest cost that is no outlier."""
    stride = -(-rows // _MEDIAN_OF)
    size = -(-rows // stride)
    first = offsets(size).astype(np.int64)
    sample = np.zeros(first[-1])
    _sample_rows(place, cost, stride, np.zeros_like(stride), first[:-1].copy(), sample)
    lift = _NEAR_ZERO * float(np.median(sample[:: len(sample) // 9999 + 1])) + 1e-100
    sample = np.log(sample + lift)
    _sort_runs(first, sample)
    low, high = sample[first[:-1] + (size - 1) // 2], sample[first[:-1] + size // 2]
    guess = np.log(expected + lift)
    guess += np.median((low - guess)[:: len(low) // 9999 + 1]) * (len(low) > 2)
    centre = np.where(np.abs(high - guess) < np.abs(low - guess), high, low)

    sample = np.abs(sample - np.repeat(centre, size))
    _sort_runs(first, sample)
    own = sample[first[:-1] + (size - 1) // 2] / _MAD
    pooled = float(np.median(own[size > 4])) if (size > 4).any() else 0.0
    variance = (size * own**2 + _POOLED_WEIGHT * pooled**2) / (size + _POOLED_WEIGHT)
    # Delays that many rows have, as at traffic lights, are no outliers but part of the noise.
    repeated = sample[np.repeat(size > 1, size)]
    common = np.quantile(repeated, 1 - _COMMON) / _Z_COMMON if len(repeated) > 100 else 0.0
    variance = np.maximum(np.maximum(variance, noise), max(Prior().noise, common**2))
    bounds = np.empty((len(rows), 2))
    _outlier_bounds(variance * (1 + 1 / size), prior, bounds)
    return np.asarray(np.exp(centre[:, None] + bounds) - lift)


@inline
def _crossing(variance: float, prior: Prior, sign: float) -> float:
    """The miss beyond which an outlier is likelier than noise, by fixed-point iteration."""
    miss = 3 * math.sqrt(variance)
    for _ in range(3):
        odd = outlier_density(prior, sign * miss) + prior.fault_density
        miss = math.sqrt(2 * variance * math.log(max(normal(0.0, variance) / odd, 2.0)))
    return sign * miss


@kernel
def _outlier_bounds(variance: Floats, prior: Prior, bounds: Floats) -> None:
    for at in range(len(variance)):
        bounds[at, 0] = _crossing(variance[at], prior, -1.0)
        bounds[at, 1] = _crossing(variance[at], prior, 1.0)


@kernel
def _sum_ordinary(place: Ints, cost: Floats, bounds: Floats, sums: Floats, odd: Ints) -> None:
    """Add 1, the cost and its square to sums[place], or else mark the row as odd."""
    for row in range(len(place)):
        at, value = np.uint32(place[row]), cost[row]
        odd[row] = (value < bounds[at, 0]) | (value > bounds[at, 1])
        if not odd[row]:
            sums[at, 0] += 1.0
            sums[at, 1] += value
            sums[at, 2] += value * value


@kernel
def _sample_rows(
    place: Ints, cost: Floats, stride: Ints, wait: Ints, slot: Ints, sample: Floats
) -> None:
    """Write every stride[p]-th cost of each place p from slot[p] on. `wait` starts at 0."""
    for row in range(len(place)):
        at = np.uint32(place[row])
        if wait[at] == 0:
            sample[slot[at]], wait[at] = cost[row], stride[at]
            slot[at] += 1
        wait[at] -= 1


@kernel
def _sort_runs(first: Ints, values: Floats) -> None:
    """Sort each of many short runs in place."""
    for run in range(len(first) - 1):
        for at in range(first[run] + 1, first[run + 1]):
            value, place = values[at], at
            while place > first[run] and values[place - 1] > value:
                values[place] = values[place - 1]
                place -= 1
            values[place] = value

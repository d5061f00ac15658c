"""The log duration of each trip as a function of tables of log costs, and its Jacobian.

    duration = exp(hour) * (sum over its edges of cost * exp(level + local + week) + overhead)

`level` is by window of time and edge, `local` by cell and hour of the day, `week` by period of the
week, and `hour` by hour of the calendar. All tables lie end to end in one vector.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wayshift.core.arrays import Ints, Reals
from wayshift.core.jit import inline, kernel
from wayshift.costs.weekly import Weekly, period_of_week, profile_at


class Legs(NamedTuple):
    """Trip i has the items first[i] to first[i + 1]. Its path may be a mixture of several."""

    first: Ints
    edge: Ints
    cost: Reals  # as known beforehand, times the share covered and the weight of the path
    period: Ints  # of the week
    paths: Reals  # by trip: the effective number of paths in its mixture


class Positions(NamedTuple):
    """Where in the vector of tables each value stands."""

    level: Ints  # by window and edge
    local: Ints  # by edge: its cell's first slot
    slot: Ints  # by period of the week: the slot within a cell
    week: int
    window: Ints  # by trip
    hour: Ints  # by trip
    overhead: int
    detour: int  # the power of the distance driven over the length of the path


class Extras(NamedTuple):
    """By trip: what it has besides its edges, if only its ends are known."""

    overhead: Reals  # as known beforehand; otherwise 0
    detour: Reals  # the log of that ratio, less its usual value; otherwise 0


@dataclass(frozen=True, eq=False)
class Linearised:
    """By trip."""

    log_mean: Reals
    concentration: Reals  # the sum of the squared shares that its parts have in its time
    jacobian: sparse.csr_array


@kernel
def time_legs(
    first: Ints, edge: Ints, cost: Reals, span: Reals, weekly: Weekly, periods: int, out: Ints
) -> None:
    """Write the period of each item, and multiply its cost by the weekly factor known for it.

    `span` has each path's start and duration, which is shared out by the costs.
    """
    for path in range(len(first) - 1):
        total, done = 1e-30, 0.0
        for at in range(first[path], first[path + 1]):
            total += cost[at]
        for at in range(first[path], first[path + 1]):
            time = span[path, 0] + span[path, 1] * done / total
            done += cost[at]
            out[at] = period_of_week(time, 7 * periods, weekly.holidays)
            cost[at] *= math.exp(profile_at(weekly, edge[at], time))


class Design:
    """It keeps the room of the Jacobian, so each `at` spoils the last."""

    def __init__(self, legs: Legs, places: Positions, ends: Extras, size: int) -> None:
        self._parts, self._size = (legs, places, ends), size
        self._first = np.zeros(len(legs.first), np.int64)
        self._column, self._value = np.empty(0, np.int32), np.empty(0, np.float32)
        self._fill(np.zeros(size))  # with no room, it only counts
        self._column = np.empty(self._first[-1], np.int32)
        self._value = np.empty(self._first[-1], np.float32)

    def at(self, tables: Reals) -> Linearised:
        log_mean, concentration = self._fill(tables.astype(float))
        first = self._first.astype(np.int32 if len(self._value) < 2**31 else np.int64)
        shape = len(log_mean), self._size
        jacobian = sparse.csr_array((self._value, self._column, first), shape, copy=False)
        return Linearised(log_mean, concentration, jacobian)

    def _fill(self, tables: Reals) -> Reals:
        out, where = np.empty((2, len(self._first) - 1)), np.full(self._size, -1, np.int64)
        rows = _JacobianRows(self._first, self._column, self._value, where)
        _linearise(*self._parts, tables, np.exp(np.clip(tables, -30, 30)), rows, out)
        return out


class _JacobianRows(NamedTuple):
    first: Ints
    column: Ints
    value: Reals
    where: Ints  # by column: its latest entry


@inline
def _add(rows: _JacobianRows, trip: int, end: int, column: int, value: float) -> int:
    """Add to the trip's entry in this column. Returns the new end of its row."""
    at, room = rows.where[column], len(rows.value) > 0
    if at < rows.first[trip]:
        rows.where[column] = end
        if room:
            rows.column[end], rows.value[end] = column, value
        return end + 1
    if room:
        rows.value[at] += value
    return end


@kernel
def _linearise(
    legs: Legs,
    places: Positions,
    ends: Extras,
    tables: Reals,
    factor: Reals,
    rows: _JacobianRows,
    out: Reals,
) -> None:
    for trip in range(len(legs.first) - 1):
        total, squares, end = 0.0, 0.0, rows.first[trip]
        for at in range(legs.first[trip], legs.first[trip + 1]):
            edge, period = legs.edge[at], legs.period[at]
            level = places.level[places.window[trip], edge]
            local, week = places.local[edge] + places.slot[period], places.week + period
            cost = legs.cost[at] * factor[level] * factor[local] * factor[week]
            total, squares = total + cost, squares + cost * cost * legs.paths[trip]
            end = _add(rows, trip, end, level, cost)
            end = _add(rows, trip, end, local, cost)
            end = _add(rows, trip, end, week, cost)
        if ends.overhead[trip]:
            cost = ends.overhead[trip] * factor[places.overhead]
            total, squares = total + cost, squares + cost * cost
            end = _add(rows, trip, end, places.overhead, cost)
        for at in range(rows.first[trip], min(end, len(rows.value))):
            rows.value[at] /= total
        end = _add(rows, trip, end, places.hour[trip], 1.0)
        if ends.detour[trip]:
            end = _add(rows, trip, end, places.detour, ends.detour[trip])
        rows.first[trip + 1] = end
        beyond = tables[places.hour[trip]] + tables[places.detour] * ends.detour[trip]
        out[0, trip], out[1, trip] = math.log(total) + beyond, squares / total**2

"""The weekly term: how an edge's log cost varies with the time of day, on weekdays and weekends.

A slot is a period of a weekday, or of a weekend day. Slots are numbered through the weekday first.
A public holiday counts as a Sunday.
"""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import DAY
from wayshift.costs.history import Series
from wayshift.costs.smoothing import Table

MONDAY = 4 * DAY  # the first of 1970
SHORT_LOG = 0.9 * DAY  # within less, a change cannot be told from a time of day
NO_HOLIDAYS = np.zeros(0, bool)
_DAY = int(DAY)  # whole numbers divide several times as fast


class Weekly(NamedTuple):
    """Edge e costs exp(profile[row[e], slot]) times what it does on average.

    The tables have a row for each busy edge, and rows that the other edges share. `days` adds
    how each day of the week differs from others of its kind, over the whole network.
    """

    row: Ints
    profile: Table
    variance: Table  # of the profile's error
    share: Floats  # by slot: of all observations
    days: Floats = np.zeros(7)  # by period of the week, from Monday's first
    holidays: Flags = NO_HOLIDAYS  # by day since 1970

    @property
    def periods(self) -> int:
        return len(self.share) // 2


def flat(edges: int, periods: int = 1, holidays: Flags = NO_HOLIDAYS) -> Weekly:
    """No variation in time."""
    share = np.repeat([5 / 7, 2 / 7], periods) / periods
    none = np.zeros((1, 2 * periods), np.float32)
    return Weekly(np.zeros(edges, np.int32), none, none, share, holidays=holidays)


@inline
def day_of_week(time: float, holidays: Flags) -> int:
    """From 0 for Monday. 1970 began on a Thursday."""
    day = math.floor(time) // _DAY
    return 6 if 0 <= day < len(holidays) and holidays[day] else (day + 3) % 7


@inline
def slot_of(time: float, periods: int, holidays: Flags) -> int:
    return math.floor(time) % _DAY * periods // _DAY + periods * (day_of_week(time, holidays) >= 5)


@inline
def period_of_week(time: float, periods: int, holidays: Flags) -> int:
    """`periods` are those of a whole week."""
    return (day_of_week(time, holidays) * _DAY + math.floor(time) % _DAY) * periods // (7 * _DAY)


@inline
def profile_at(weekly: Weekly, edge: int, time: float) -> float:
    usual = weekly.profile[weekly.row[edge], slot_of(time, len(weekly.share) // 2, weekly.holidays)]
    shift: float = usual + weekly.days[period_of_week(time, len(weekly.days), weekly.holidays)]
    return shift


def slots_at(time: Floats, periods: int, holidays: Flags) -> Ints:
    """`slot_of` many times."""
    found = np.empty(len(time), np.int64)
    _slots(time, periods, holidays, found)
    return found


def day_of_kind(day: float, weekend: bool, holidays: Flags) -> float:
    """The first midnight from this one that begins a weekday, or a weekend day."""
    while (day_of_week.py_func(day, holidays) >= 5) != weekend:  # type: ignore[attr-defined]
        day += DAY
    return day


def slots_of_week(periods: int) -> Ints:
    """By period of the week: its slot. `periods` are those of a day."""
    day, period = np.divmod(np.arange(7 * periods), periods)
    return period + periods * (day >= 5)


def added(a: Weekly, b: Weekly) -> Weekly:
    """The sum of two weekly terms, with the periods and the variances of the second."""
    if not a.profile.any():
        return b
    pairs, row = np.unique(a.row.astype(np.int64) * len(b.profile) + b.row, return_inverse=True)
    first, second = np.divmod(pairs, len(b.profile))
    slots = np.arange(2 * b.periods) * a.periods // b.periods
    profile = a.profile[first][:, slots] + b.profile[second]
    days = sum(w.days[np.arange(7 * b.periods) * len(w.days) // (7 * b.periods)] for w in (a, b))
    variance = b.variance[second]
    return Weekly(row.astype(np.int32), profile, variance, b.share, np.asarray(days), b.holidays)


def profiles(weekly: Weekly, edge: Ints, time: Floats) -> Floats:
    """The profile of each edge at its time."""
    found = np.empty(len(edge))
    _profiles(weekly, edge, time, found)
    return found


def plus_weekly(series: Series, weekly: Weekly, sign: float) -> Series:
    """The series with the weekly term added, or with a sign of -1 taken out."""
    if not weekly.profile.any():
        return series
    value = np.empty_like(series.value)
    _add(series, weekly, sign, value)
    return series._replace(value=value)


@kernel
def _slots(time: Floats, periods: int, holidays: Flags, found: Ints) -> None:
    for row in range(len(time)):
        found[row] = slot_of(time[row], periods, holidays)


@kernel
def _profiles(weekly: Weekly, edge: Ints, time: Floats, found: Floats) -> None:
    for row in range(len(edge)):
        found[row] = profile_at(weekly, edge[row], time[row])


@kernel
def _add(series: Series, weekly: Weekly, sign: float, value: Floats) -> None:
    for at in range(len(series.edges)):
        for row in range(series.first[at], series.first[at + 1]):
            usual = profile_at(weekly, series.edges[at], series.time[row])
            value[row] = series.value[row] + sign * usual

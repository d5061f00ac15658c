"""Observations as rows: a duration, the edges that it covered, and a time if known."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Reals, offsets
from wayshift.core.jit import inline, kernel
from wayshift.network.ragged import Ragged

_SHARED_NOISE = 0.15


@dataclass(frozen=True, eq=False)
class Trips:
    """One row a traversal of an edge or, with `first`, one row a trip along a path."""

    edge: Ints  # by row or, with `first`, path after path
    cost: Floats
    time: Floats | None = None  # seconds on the local clock
    first: Ints | None = None  # row i travels edge[first[i]:first[i + 1]]
    failed: Flags | None = None  # the attempt did not get through; None if all did
    share: Floats | None = None  # by item of a path: how much of the edge it covers; None if all
    vehicles: Floats | None = None  # whose mean each duration is; None if each is one vehicle's
    key: Ints | None = None  # of the pings that a row was cut from, or 0; rows may share one

    def __len__(self) -> int:
        return len(self.cost)

    def take(self, rows: Any) -> "Trips":
        """The rows at these positions, or those marked."""
        time, failed, *more = _taken(rows, self.time, self.failed, self.vehicles, self.key)
        failed = failed if failed is not None and failed.any() else None
        if self.first is None:
            return Trips(self.edge[rows], self.cost[rows], time, None, failed, None, *more)
        rows = np.arange(len(self))[rows]
        paths = Ragged(self.first, self.edge).take(rows)
        share = None if self.share is None else Ragged(self.first, self.share).take(rows).values
        return Trips(paths.values, self.cost[rows], time, paths.first, failed, share, *more)

    @property
    def sizes(self) -> Ints:
        """By row: its number of edges."""
        return np.ones(len(self), int) if self.first is None else np.diff(self.first)

    @property
    def owner(self) -> Ints:
        """By item of `edge`: its row."""
        rows = np.arange(len(self), dtype=np.int32)
        return rows if self.first is None else np.repeat(rows, self.sizes)

    def totals(self, by_item: Any) -> Any:
        """By row: the sum over its items of `edge`."""
        if self.first is None or not len(self):
            return by_item
        return np.add.reduceat(by_item, self.first[:-1].astype(np.int64))

    def along(self, by_edge: Floats) -> Floats:
        """By row: the sum over what it covered."""
        values = by_edge.astype(np.float32)[self.edge]
        return np.asarray(self.totals(values if self.share is None else values * self.share), float)

    def legs(self, expected: Floats) -> "Trips":
        """One row an item of `edge`, with each duration shared out in proportion to `expected`.

        `expected` is the cost of each item's whole edge, and above 0. So are the durations given.
        """
        if self.first is None:
            return self
        covered = self.totals(expected if self.share is None else expected * self.share)
        return Trips(self.edge, expected * np.repeat(self.cost / covered, self.sizes))

    def hashes(self) -> Ints:
        """By row: 64 bits that tell it from any other. Costs count to single precision."""
        bits, none = np.empty(len(self), np.uint64), np.zeros(0, np.uint32)
        first = none if self.first is None else self.first
        cost = self.cost.astype(np.float32).view(np.uint32)
        _hash_rows(self.edge, first, cost, np.zeros(0) if self.time is None else self.time, bits)
        if self.failed is not None:
            bits ^= self.failed
        return bits


@dataclass(frozen=True, eq=False)
class TripEnds:
    """Trips whose paths are not known. Column 0 is for the origin, and 1 for the destination.

    An end is the spot `along` the way through an edge, from 0 at its tail to 1 at its head. At 0
    and 1 it is the node itself. In between it is also that spot on the opposite edge, if any.
    """

    edge: Ints
    along: Floats
    cost: Floats  # by row; NaN if it is only to be predicted
    time: Floats | None = None  # seconds on the local clock
    metres: Floats | None = None  # the distance driven; NaN where it is not known

    def __len__(self) -> int:
        return len(self.cost)

    def take(self, rows: Any) -> "TripEnds":
        """The rows at these positions, or those marked."""
        return TripEnds(*_taken(rows, self.edge, self.along, self.cost, self.time, self.metres))

    def hashes(self) -> Ints:
        """By row: 64 bits that tell it from any other."""
        spots = np.hstack([self.edge, np.rint(self.along * 2**16)]).astype(np.int32)
        return Trips(spots.ravel(), self.cost, self.time, offsets(np.full(len(self), 4))).hashes()


def _taken(rows: Any, *columns: Any) -> list[Any]:
    return [None if column is None else column[rows] for column in columns]


class PingKeys(NamedTuple):
    keys: Ints  # by ping
    middles: Ints  # by leg, in order: the ping whose key it has

    def behind(self, legs: Ints) -> Ints:
        """The keys of all the pings that go with these legs, each up to the next leg's middle."""
        sizes = np.diff(self.middles[1:], prepend=0, append=len(self.keys))
        return self.keys[np.repeat(np.isin(self.keys[self.middles], legs), sizes)]


@dataclass(frozen=True, eq=False)
class Record:
    """Experience gathered in advance, which a learner gets all at once."""

    trips: Trips
    unit: str  # of the durations: ms, s, min or h
    unit_stated: bool = True  # if not, it was only assumed
    dated: bool = True  # any times put the rows in order, and are not just times of day
    timezone: str | None = None
    periods: int | None = None  # of a day, if the user chose them
    exact: bool = False  # a simulator wrote it, so no duration is a recording fault
    notes: tuple[str, ...] = ()
    ends: TripEnds | None = None  # more trips, besides `trips`, which may then be empty
    pings: PingKeys | None = None  # if legs were cut from some

    @cached_property
    def costs(self) -> Floats:
        """By row. Those of `trips` are numbered first."""
        return np.append(self.trips.cost, self.ends.cost if self.ends else [])

    @cached_property
    def times(self) -> Floats:
        """By row, if they have times."""
        return np.concatenate([p.time for p in (self.trips, self.ends) if p and p.time is not None])

    def take(self, rows: Ints) -> "Record":
        """The rows at these positions, which are in order."""
        ours, theirs = np.split(rows, [rows.searchsorted(len(self.trips))])
        ends = self.ends.take(theirs - len(self.trips)) if self.ends and len(theirs) else None
        return replace(self, trips=self.trips.take(ours), ends=ends)


def weights_of(vehicles: Reals) -> Reals:
    """Counts of vehicles, scaled so that a row of weight 1 has the average noise."""
    return np.asarray(vehicles * (1 / vehicles).mean())


def averaged(weight: Any) -> Any:
    """The noise of a row of this weight, over that of a typical one. Vehicles share a part."""
    return _SHARED_NOISE + (1 - _SHARED_NOISE) / weight


@inline
def span(first: Ints, row: int) -> tuple[Any, Any]:
    """A row's items of `edge`. `first` is empty if each row has one."""
    return (np.int64(first[row]), np.int64(first[row + 1])) if len(first) else (row, row + 1)


@inline
def _mixed(bits: np.uint64, more: Any) -> np.uint64:
    bits = (bits + np.uint64(more) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)


@kernel
def _hash_rows(edge: Ints, first: Ints, cost: Ints, time: Floats, out: Ints) -> None:
    for row in range(len(cost)):
        begin, end = span(first, row)
        bits = _mixed(np.uint64(0), cost[row])
        for at in range(begin, end):
            bits = _mixed(bits, edge[at])
        out[row] = _mixed(bits, np.int64(np.rint(1000 * time[row])) if len(time) else 0)

"""Telling travel from stops, and timing it.

A wait at a light and a crawl in a jam are travel. Standing still for longer than any such wait is
a stop, and so is standing at the start or the end of a path.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.geo.matching.model import Model
from wayshift.geo.matching.paths import MatchedPaths, line_of
from wayshift.geo.matching.pings import Pings
from wayshift.geo.matching.roads import RoadGeometry

_STILL = 3.0  # in units of the noise: a vehicle that moves less is at a standstill
_CRAWL = 3.0  # standstills that run into each other over this many such lengths are a crawl,
_PARKED = 7.5  # unless one lasts this many of the longest waits
_SILENT, _SLOW = 3.0, 3.0  # times the usual interval, and times the expected duration


@dataclass(frozen=True, eq=False)
class Drives:
    """A batch of paths laid end to end on one line, and the pings along it."""

    roads: RoadGeometry
    model: Model
    edge: Ints  # by item
    pings: Pings
    number: Ints  # by ping: its position among all those of the fleet
    at: Floats  # by ping: its distance along the line
    joined: Flags  # by ping: it is on the same path as the one before
    interval: float  # the usual seconds between pings
    longest_wait: float  # seconds

    @classmethod
    def of(
        cls,
        roads: RoadGeometry,
        model: Model,
        paths: MatchedPaths,
        pings: Pings,
        interval: float,
        wait: float,
    ) -> "Drives":
        by_ping = pings.take(paths.ping), paths.ping, paths.at, paths.joined
        return cls(roads, model, paths.edge, *by_ping, interval, wait)

    @cached_property
    def line(self) -> Floats:
        """By item, and once more for the end: the distance at which it begins."""
        return line_of(self.edge, self.roads.length)

    @cached_property
    def elapsed(self) -> Floats:
        """By ping: seconds on a clock that runs on from each path to the next."""
        time = self.pings.time
        return np.where(self.joined, np.diff(time, prepend=time[:1]), 1.0).cumsum()

    @cached_property
    def path_ends(self) -> tuple[Ints, Ints]:
        """By ping: the first and the last ping of its path."""
        first, path = np.flatnonzero(~self.joined), np.cumsum(~self.joined) - 1
        return first[path], np.append(first[1:], len(path))[path] - 1

    @cached_property
    def stopped(self) -> Flags:
        """By ping: the time since the one before holds a stop, or a part of one."""
        still, count, ping = _STILL * self.model.noise, len(self.at), np.arange(len(self.at))
        until = np.minimum(self.at.searchsorted(self.at + still, "right") - 1, self.path_ends[1])
        lasts = self.elapsed[until] - self.elapsed
        long, parked = lasts > self.longest_wait, lasts > _PARKED * self.longest_wait
        begin, end = runs(_covered(ping[long], until[long], count))
        stop = self.at[end] - self.at[begin] <= _CRAWL * still
        stopped = _covered(begin[stop], end[stop], count)
        stopped |= _covered(ping[parked], until[parked], count) | self._silent
        # A vehicle came to rest after one ping, and left before another.
        stopped[1:] |= stopped[:-1].copy() & ~self._silent[:-1]
        stopped[:-1] |= stopped[1:].copy() & ~self._silent[1:]
        return stopped & self.joined

    @cached_property
    def _silent(self) -> Flags:
        """By ping: the tracker was off before it, for much longer than the way can have taken."""
        due = np.interp(self.at, self.line, line_of(self.edge, self.model.seconds))
        taken, expected = (np.diff(each, prepend=each[:1]) for each in (self.elapsed, due))
        return (taken > _SILENT * self.interval) & (taken > _SLOW * expected + self.longest_wait)

    @cached_property
    def travel(self) -> Flags:
        """By ping: the time since the one before was spent travelling."""
        still, (first, last) = _STILL * self.model.noise, self.path_ends
        begun = self.at > self.at[first] + still
        unfinished = np.roll(self.at, 1) < self.at[last] - still
        return self.joined & ~self.stopped & begun & unfinished

    @cached_property
    def passing(self) -> Floats:
        """By entry of `line`: when that node was passed, on the clock of `elapsed`.

        Between two pings, time is shared out as the model expects. Vehicles wait before a junction
        and not beyond it, so a wait that noise puts just past a node is moved back over it.
        """
        due = line_of(self.edge, self.model.seconds)
        pinged = np.interp(self.at, self.line, due)

        def when(distance: Floats) -> Floats:
            return np.interp(np.interp(distance, self.line, due), pinged, self.elapsed)

        margin = np.minimum(self.model.noise, np.append(np.diff(self.line), 0) / 4)
        there, past, on = (when(self.line + steps * margin) for steps in (0, 1, 3))
        return np.maximum(there, past - (on - past) / 2)

    def clock(self, elapsed: Floats, ping: Ints) -> Floats:
        """Moments of `elapsed` on the local clock. Each comes with a ping of its path near it."""
        return self.pings.clock[ping] + (elapsed - self.elapsed[ping])


def runs(intervals: Flags) -> tuple[Ints, Ints]:
    """The first and the last ping of each run of intervals, marked at the pings that end them."""
    change = np.diff(intervals.astype(np.int8), append=0)
    return np.flatnonzero(change > 0), np.flatnonzero(change < 0)


def _covered(begin: Ints, end: Ints, count: int) -> Flags:
    """By ping: whether the interval that it ends lies between some `begin` and its `end`."""
    opened, closed = (np.bincount(each + 1, minlength=count + 1) for each in (begin, end))
    return np.cumsum(opened - closed)[:count] > 0

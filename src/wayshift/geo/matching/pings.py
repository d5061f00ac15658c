"""Pings, and the fixes that they are thinned to before matching."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.jit import kernel
from wayshift.geo.matching.roads import Points, apart

_NEAR, _CLEAR = 2.0, 5.0  # in units of the noise: still at the last fix, and clearly not


@dataclass(frozen=True, eq=False)
class Pings:
    """Sorted by track and then by time, which rises strictly within a track."""

    track: Ints  # the number of its vehicle or trip
    time: Floats  # seconds, on a clock that is never put back
    point: Points
    clock: Floats  # the same moments on the local clock

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: Any) -> "Pings":
        return Pings(self.track[rows], self.time[rows], self.point[rows], self.clock[rows])


class Fixes(NamedTuple):
    """The means of runs of pings that lie within the noise of each other."""

    first: Ints  # fix f stands for the pings first[f] to first[f + 1]
    point: Points
    time: Floats
    starts: Flags  # nothing joins it to the fix before


def thin(pings: Pings, starts: Flags, noise: float) -> Fixes:
    """One fix for a vehicle at rest, and one every few `noise` for a vehicle that pings often."""
    opens = starts.copy()
    _open_fixes(pings.point, noise, opens)
    first = np.append(np.flatnonzero(opens), len(pings))

    def mean(values: Any) -> Any:
        return np.add.reduceat(values, first[:-1]) / np.diff(first)

    return Fixes(first, mean(pings.point), mean(pings.time), starts[first[:-1]])


@kernel
def _open_fixes(point: Points, noise: float, opens: Flags) -> None:
    """A ping that is only a little way off opens a fix if the next one bears it out."""
    mean, count = 0j, 0
    for at in range(len(point)):
        away = apart(point[at], mean)
        if not away <= _CLEAR * noise:
            opens[at] = True
        elif away > _NEAR * noise and not opens[at]:
            last = at + 1 == len(point) or opens[at + 1]
            opens[at] = last or apart(point[at + 1], mean) > _NEAR * noise
        count = 1 if opens[at] else count + 1
        mean = point[at] if opens[at] else mean + (point[at] - mean) * (1 / count)

"""Totals as the regression takes them: with paths, windows of time and hours."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Ints, Reals, offsets
from wayshift.core.units import DAY, HOUR
from wayshift.costs.joining import joined_paths
from wayshift.costs.observations import Trips, averaged, weights_of
from wayshift.costs.scales import Scales
from wayshift.costs.totals.design import Extras, Legs, time_legs
from wayshift.costs.totals.fit import Sample
from wayshift.costs.totals.route_choice import RouteChoice
from wayshift.costs.totals.rows import Totals
from wayshift.costs.weekly import Weekly

_WINDOWS = 5  # at most
_LEAST_WINDOW, _EDGES_A_TRIP = 50, 8  # trips in the last; and it has one for this many edges
_DETOURS = math.log(0.7), math.log(3)  # beyond which a recorded distance is not believed
_DISTANCE_ERROR = 0.05  # of a log distance: the scale of a Student's t with 3 degrees of freedom


@dataclass(frozen=True, eq=False)
class Clock:
    """What is known of time before the fit."""

    weekly: Weekly
    periods: int  # of a day
    seconds: float  # in a unit of cost
    calendar: bool  # the times have real dates


class Mixtures(NamedTuple):
    """Some rows' paths, in order."""

    paths: Trips
    owner: Ints  # by path: its row


class SampleBuilder:
    def __init__(self, totals: Totals, scales: Scales, clock: Clock) -> None:
        self.totals, self._scales, self._clock = totals, scales, clock
        hours, self._hour = np.unique(totals.time // HOUR, return_inverse=True)
        self.hours, self.cuts = (hours + 0.5) * HOUR, self._cuts()
        self._choice = RouteChoice(scales)

    def _cuts(self) -> Reals:
        """When each window but the first begins. They shrink by one ratio towards the present."""
        time, paths = np.sort(self.totals.time), self.totals.paths
        edges = len(self.totals.open_until)
        if paths and not self.totals.ends:
            edges = int(np.count_nonzero(np.bincount(paths.edge)))
        least = min(max(_LEAST_WINDOW, edges // _EDGES_A_TRIP), len(time))
        later = min(_WINDOWS - 1, int(math.log2(len(time) / least)))
        cuts = time[len(time) - np.geomspace(len(time), least, later + 1)[1:].astype(int)]
        cuts = np.unique(cuts if self._clock.calendar else cuts // DAY * DAY)
        return np.asarray(cuts[cuts > time[0]])

    def mixtures(self, rows: Ints, costs: Reals, each: int, seed: int) -> Mixtures:
        """The paths that are known, and `each` by these costs for a trip that has only its ends."""
        totals, parts, owners = self.totals, [], []
        known, latent = np.split(rows, [rows.searchsorted(totals.with_paths)])
        if totals.paths and len(known):
            whole = len(known) == len(totals.paths)
            parts.append(totals.paths if whole else totals.paths.take(known))
            owners.append(known)
        if totals.ends and len(latent):
            ends = totals.ends.take(latent - totals.with_paths)
            openings = totals.open_to(totals.time[latent])
            paths, owner = self._choice.paths(ends, costs, openings, each, seed)
            parts.append(paths)
            owners.append(latent[owner])
        paths = joined_paths([replace(part, time=None) for part in parts])
        return Mixtures(paths, np.concatenate(owners))

    def sample(self, found: Mixtures, costs: Reals, overhead: float, measured: bool) -> Sample:
        """`costs` are by edge, as known beforehand. Distances count if they are `measured`."""
        (paths, owner), totals, clock = found, self.totals, self._clock
        assert paths.first is not None
        rows, leader, trip = np.unique(owner, return_index=True, return_inverse=True)
        weight, detour = 1 / np.bincount(trip)[trip], np.zeros(len(rows), np.float32)
        if measured and totals.ends and totals.ends.metres is not None:
            metres = np.append(np.full(totals.with_paths, np.nan), totals.ends.metres)
            weight, detour = _by_distance(metres[owner], paths.along(self._scales.lengths), trip)
        cost = costs.astype(np.float32)[paths.edge]
        cost *= 1 if paths.share is None else paths.share
        cost *= 1 if len(owner) == len(rows) else np.repeat(weight.astype(np.float32), paths.sizes)
        seconds = np.minimum(totals.cost[owner] * clock.seconds, DAY)
        first, period = paths.first.astype(np.int64), np.empty(len(cost), np.uint16)
        span = np.column_stack([totals.time[owner], seconds])
        time_legs(first, paths.edge, cost, span, clock.weekly, clock.periods, period)
        first = first[offsets(np.bincount(trip))]
        return Sample(
            rows,
            Legs(first, paths.edge, cost, period, 1 / np.bincount(trip, weight**2)),
            Extras((rows >= totals.with_paths) * np.float32(overhead), detour),
            np.log(np.maximum(totals.cost[rows], 1e-30)),
            1.0 if paths.vehicles is None else averaged(weights_of(paths.vehicles[leader])),
            self.cuts.searchsorted(totals.time[rows], "right").astype(np.int8),
            self._hour[rows],
        )


def _by_distance(metres: Reals, length: Reals, trip: Ints) -> tuple[Reals, Reals]:
    """By path: its weight in its trip's mixture, given the distance. By trip: its detour."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.log(metres / length)
        known = np.isfinite(ratio)
        ratio -= np.median(ratio[known]) if known.any() else 0.0
    believed = (ratio > _DETOURS[0]) & (ratio < _DETOURS[1])
    ratio = np.where((np.bincount(trip, believed) > 0)[trip], np.nan_to_num(ratio).clip(-5, 5), 0.0)
    weight = (1 + (ratio / _DISTANCE_ERROR) ** 2 / 3) ** -2
    weight /= np.bincount(trip, weight)[trip]
    return weight, np.bincount(trip, weight * ratio).astype(np.float32)

"""The moments at which whole districts, or the whole network, shifted.

Binary segmentation: a CUSUM over districts proposes the next moment, and `find_regions` judges it
on each edge's mean after that moment against its level before. A moment with no region is dropped.
"""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import HOUR
from wayshift.costs.history import Series, weight_of
from wayshift.costs.regions import Region, Residuals, find_regions, shifts_of
from wayshift.costs.scales import Scales
from wayshift.costs.state import FREE

MOST_MOMENTS = 6
_PROPOSALS, _REFUSALS = 9, 2
_BINS = 200  # of equal numbers of rows, besides some that shrink towards the present
_ROWS = 1_000_000  # enough to find the moments by
_DEPTH = 3  # of the smallest districts that propose
_PROOF = 16.0  # the squared CUSUM below which a moment is not worth judging
_OWN_CHANGE = 0.01  # the density of a change of one edge alone between two segments
_WILD = 3.0  # a row counts as no further than this from its edge's level
_INCIDENT_SHARE, _INCIDENT_TIME = 0.4, 4 * HOUR  # of the noise: what rows share, and for how long
_LEAST_SHIFT = 0.07  # whole cities differ by less than this from one ordinary day to the next
_DRIFT = 0.02**2  # between two segments


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Arrays by edge follow the series. Means and levels are as before the first moment."""

    moments: Floats
    regions: list[list[Region]]  # by moment
    shifts: Floats  # by segment and edge: the sum of the shifts before it
    mean: Floats  # by edge: of its rows
    variance: Floats  # of that mean; inf with no rows
    level: Floats  # by edge: the posterior mean


class Segmenter:
    def __init__(
        self,
        series: Series,
        noise: Floats,
        known: tuple[Floats, Floats],
        since: Floats,
        scales: Scales,
    ) -> None:
        """By edge of the series: its noise, and the mean and variance that its level had, up to a
        common factor, at the time `since`. Rows and shifts up to that time are already in it."""
        self.series, self.noise, self.scales, self.since = series, noise, scales, since
        self.known, self.known_variance = known
        self.stride = len(series.time) // _ROWS + 1
        unshifted = np.zeros((1, len(noise)))
        self.centre = self.known
        for reach in (np.inf, _WILD):
            count, total, _ = self._sums(np.zeros(0), unshifted, reach)[:, 0]
            self.centre = np.where(count > 0, total / np.maximum(count, 1e-9), self.known)

    def best(self) -> Segmentation:
        fit, bins, refused = self.at(np.zeros(0)), self._bins(), 0
        tried: list[int] = []
        for _ in range(_PROPOSALS if len(self.noise) > 1 and len(bins) else 0):
            proposal = self._proposal(fit, bins, tried)
            if proposal is None or refused == _REFUSALS or len(fit.moments) == MOST_MOMENTS:
                break
            tried.append(proposal)
            trial = self.at(np.sort(np.append(fit.moments, bins[proposal])))
            if not trial.regions[trial.moments.searchsorted(bins[proposal])]:
                refused += 1
            else:
                fit = self._pruned(trial)
        return fit

    def confirmed(self, moments: Floats) -> Segmentation:
        """The fit with those of the moments that these rows show, the first of each gap."""
        time = np.sort(self.series.time)
        gaps, first = np.unique(time.searchsorted(moments), return_index=True)
        return self._pruned(self.at(moments[first[(gaps > 0) & (gaps < len(time))]]))

    def _pruned(self, fit: Segmentation) -> Segmentation:
        shown = [bool(each) for each in fit.regions]
        return fit if all(shown) else self.at(fit.moments[shown])

    def at(self, moments: Floats) -> Segmentation:
        """The fit with changes at these moments: a Kalman filter from segment to segment."""
        edges, shifts = self.series.edges, np.zeros((len(moments) + 1, len(self.noise)))
        count, total, span = self._sums(moments, shifts, _WILD)
        mean, priced = total / np.maximum(count, 1e-9), self.known > FREE + 20
        shared = _INCIDENT_SHARE / (1 + span / _INCIDENT_TIME)
        error = self.noise * ((1 - shared) / np.maximum(count, 1e-9) + shared)
        precision = (count > 0) / (error + _DRIFT * bool(len(moments)))

        opening = (count[0] > 0) & priced & (self.since == -np.inf)
        factor = np.median((mean[0] - self.known)[opening]) if opening.any() else 0.0
        level, variance = self.known + factor * (self.since == -np.inf), self.known_variance
        regions = []
        for segment in range(len(shifts)):
            if segment:
                seen = np.flatnonzero((count[segment] > 0) & priced)
                miss = (mean[segment] - shifts[segment - 1] - level)[seen]
                spread = variance[seen] + 1 / precision[segment, seen]
                residuals = Residuals(edges[seen], miss, spread, np.full(len(seen), _OWN_CHANGE))
                found = find_regions(self.scales, residuals, streets=False)
                regions.append([region for region in found if abs(region.shift) > _LEAST_SHIFT])
                shift = shifts_of(self.scales, regions[-1], edges)[0]
                shifts[segment] = shifts[segment - 1] + shift * (moments[segment - 1] > self.since)
            gain = variance * precision[segment] / (variance * precision[segment] + 1)
            level = level + gain * (mean[segment] - shifts[segment] - level)
            variance = variance * (1 - gain)
        weight = precision.sum(axis=0)
        pooled = (precision * (mean - shifts)).sum(axis=0) / np.maximum(weight, 1e-100)
        error = np.divide(1, weight, out=np.full(len(weight), np.inf), where=weight > 0)
        return Segmentation(moments, regions, shifts, pooled, error, level)

    def _sums(self, moments: Floats, shifts: Floats, reach: float) -> Floats:
        sums = np.zeros((3, *shifts.shape))
        _sum_segments(self.series, self.since, self.centre, reach, moments, self.stride, sums)
        return sums

    def _bins(self) -> Floats:
        """The moments that may be proposed: times of rows, after the first."""
        time = np.sort(self.series.time[:: len(self.series.time) // 50_000 + 1])
        recent = len(time) - np.geomspace(1, len(time), 30).astype(int)
        bins = np.unique(time[np.append(np.arange(_BINS) * len(time) // _BINS, recent)])
        return bins[bins > time[0]]

    def _proposal(self, fit: Segmentation, bins: Floats, tried: list[int]) -> int | None:
        """The bin at which some district's residuals change most."""
        depth = min(_DEPTH, self.scales.depth)
        district = self.scales.districts(depth)[self.series.edges]
        pools = np.zeros((2, 4**depth, len(bins) + 1))
        rows = self.series, self.since, self.noise, self.stride
        _pool_residuals(*rows, fit.level + fit.shifts, fit.moments, bins, district, pools)
        best = np.zeros(len(bins))
        for _ in range(depth + 1):
            weight, total = pools.cumsum(axis=2)
            share = weight / np.maximum(weight[:, -1:], 1e-100)
            square = (total - share * total[:, -1:]) ** 2 / (weight * (1 - share) + 1.0)
            best = np.maximum(best, square[:, :-1].max(axis=0))
            pools = pools.reshape(2, -1, min(4, pools.shape[1]), len(bins) + 1).sum(axis=2)
        for at in tried:
            best[max(at - 2, 0) : at + 3] = 0
        return int(best.argmax()) if best.max() > _PROOF else None


@inline
def _stride(series: Series, at: int, stride: int) -> int:
    """An edge with few rows keeps them all."""
    return max(1, min(stride, (series.first[at + 1] - series.first[at]) // 32))


@kernel
def _sum_segments(
    series: Series,
    since: Floats,
    centre: Floats,
    reach: float,
    moments: Floats,
    stride: int,
    sums: Floats,
) -> None:
    """By segment and edge: the number of rows, their sum, and the time that they span."""
    for at in range(len(series.edges)):
        segment, began = 0, 0.0
        for row in range(series.first[at], series.first[at + 1], _stride(series, at, stride)):
            time = series.time[row]
            while segment < len(moments) and time >= moments[segment]:
                segment += 1
            if time > since[at]:
                began = began if sums[0, segment, at] else time
                value = min(max(series.value[row], centre[at] - reach), centre[at] + reach)
                sums[0, segment, at] += weight_of(series, row)
                sums[1, segment, at] += weight_of(series, row) * value
                sums[2, segment, at] = time - began


@kernel
def _pool_residuals(
    series: Series,
    since: Floats,
    noise: Floats,
    stride: int,
    expected: Floats,
    moments: Floats,
    bins: Floats,
    district: Ints,
    pools: Floats,
) -> None:
    """By district and bin: summed precisions, and summed clipped residuals times those."""
    for at in range(len(series.edges)):
        segment, place, repeats, reach = 0, -1, 0.0, 2 * np.sqrt(noise[at]) + 0.1
        for row in range(series.first[at], series.first[at + 1], _stride(series, at, stride)):
            time = series.time[row]
            while segment < len(moments) and time >= moments[segment]:
                segment += 1
            if place < 0 or (place < len(bins) and time >= bins[place]):
                place, repeats = np.searchsorted(bins, time, side="right"), 0.0
            if time > since[at]:
                precision = weight_of(series, row) / (noise[at] + 0.01) / (1 + repeats / 2)
                miss = min(max(series.value[row] - expected[segment, at], -reach), reach)
                pools[0, district[at], place] += precision
                pools[1, district[at], place] += precision * miss
                repeats += weight_of(series, row)

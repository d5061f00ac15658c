"""Fitting the terms to dated traversals of single edges, by turns (backfitting).

The weekly term is fitted to the rows less their levels, and the levels, change points and
incidents to the rows less the weekly term.
"""

from dataclasses import replace

import numpy as np

from wayshift.core.arrays import Flags
from wayshift.core.units import DAY
from wayshift.costs import rates
from wayshift.costs.batch import Update
from wayshift.costs.change_points import Segmentation, Segmenter
from wayshift.costs.conditions import pace_forecasts
from wayshift.costs.history import Series
from wayshift.costs.known import Evidence, Known
from wayshift.costs.prior import Prior
from wayshift.costs.regions import shifts_of
from wayshift.costs.replay import Anchor, Start, over_all_edges, replay
from wayshift.costs.scales import Scales
from wayshift.costs.shared import fit_shared
from wayshift.costs.state import States
from wayshift.costs.timeline import Timeline
from wayshift.costs.weekly import (
    SHORT_LOG,
    Weekly,
    added,
    flat,
    plus_weekly,
    slots_at,
)
from wayshift.costs.weekly_fit import DISTRICTS, CentredRows, fit_weekly

# The part of the noise that nearby rows share, for each unit of fluctuation and of incidents.
_SAME_DAY, _INCIDENTS = 2.5, 5.0
_MOVED = 0.1**2  # the variance that a known level may have gained before the first row


def take_traversals(known: Known, timeline: Timeline, periods: int) -> tuple[Known, Timeline]:
    """The timeline's weekly term and conditions are what totals have shown, and are added to."""
    series = plus_weekly(timeline.rows.logs(), timeline.weekly, -1)
    if timeline.paces:
        series.value[:] -= pace_forecasts(timeline.conditions, series.time)[0]
    holidays, inherited = timeline.weekly.holidays, timeline.inherited
    rows = _Backfitting(series, timeline.anchor, known.scales, holidays)
    span, districts = np.ptp(series.time), known.scales.districts(2)
    short = timeline.calendar and span < SHORT_LOG and not inherited

    def fitted(source: CentredRows, earlier: Weekly | None, own_days: int = 2) -> Weekly:
        weekly = fit_weekly([source], districts, periods, holidays, earlier, inherited, own_days)
        return _as_of_latest(weekly, series) if short else weekly

    weekly = fitted(rows.rough(known, flat(len(districts))), None, 0)
    # A log's only weekend cannot tell a change from its own profile, so weekdays first decide.
    weekdays = _beside_one_weekend(series, holidays) if not inherited else None
    weekly = fitted(rows.rough(known, weekly, weekdays), weekly, 2 if weekdays is None else 1)
    rows.take(known, weekly, False, weekdays)
    weekly = fitted(rows.residuals(weekly), weekly)
    states, prior = rows.take(known, weekly, True)
    prior = prior._replace(overhead=known.prior.overhead)
    if timeline.weekly.profile.any() and len(timeline.totals or ()) > len(series.time):
        prior = prior._replace(correlation=known.prior.correlation)  # most rows are totals
        weekly = weekly._replace(share=timeline.weekly.share)
    timeline = replace(timeline, weekly=added(timeline.weekly, weekly), start=rows.start)
    return known.after(states, prior), timeline


def _beside_one_weekend(series: Series, holidays: Flags) -> Flags | None:
    """The rows of weekdays, if they are the most and the others are of one weekend."""
    if np.ptp(series.time) > 14 * DAY:
        return None
    weekdays = slots_at(series.time, 1, holidays) == 0
    single = 0.5 < weekdays.mean() < 1 and np.ptp(series.time[~weekdays]) < 5 * DAY
    return weekdays if single else None


def _as_of_latest(weekly: Weekly, series: Series) -> Weekly:
    """Within one day a change may be a time of day. Make the latest costs the usual ones."""
    latest = np.full(len(weekly.profile), series.time.max())
    own = weekly.row[series.edges] >= DISTRICTS
    latest[weekly.row[series.edges[own]]] = series.time[series.first[1:][own] - 1]
    slot = slots_at(latest, weekly.periods, weekly.holidays)
    weekly.profile[:] -= weekly.profile[np.arange(len(slot)), slot][:, None]
    return weekly


class _Backfitting:
    def __init__(self, series: Series, anchor: Anchor, scales: Scales, holidays: Flags) -> None:
        self.series, self.anchor, self.scales = series, anchor, scales
        self.rows = np.diff(self.series.first)
        self.noise, self.freedom = rates.first_noise(self.series, holidays)
        self.prior = rates.with_noise(Prior(), self.noise, self.rows)
        self.start: Start | None = None
        self._residuals = self.series

    def rough(self, known: Known, weekly: Weekly, judges: Flags | None = None) -> CentredRows:
        """The rows less one level an edge, and less the shifts that any `judges` bear out."""
        plain = plus_weekly(self.series, weekly, -1)
        if judges is None:
            found = self._segmenter(known, plain).at(np.zeros(0))
        else:
            found = self._segmentation(known, plain, judges)
        value = self.series.value - np.repeat(found.level.astype(np.float32), self.rows)
        for moment, shift in zip(found.moments, np.diff(found.shifts, axis=0), strict=True):
            value -= (plain.time >= moment) * np.repeat(shift.astype(np.float32), self.rows)
        return self._source(self.series._replace(value=value))

    def residuals(self, weekly: Weekly) -> CentredRows:
        """The rows less the level that the last `take` found at their time."""
        return self._source(plus_weekly(self._residuals, weekly, 1))

    def take(
        self, known: Known, weekly: Weekly, last: bool, judges: Flags | None = None
    ) -> tuple[States, Prior]:
        plain, edges = plus_weekly(self.series, weekly, -1), self.series.edges
        anchor = self.anchor._replace(states=known.states)
        self.start = start = self._start(known, self._segmentation(known, plain, judges))
        if not last:
            self.prior = rates.fit_rates(plain, anchor, start, self.prior)
        states, residual = (
            np.empty_like(known.states),
            np.empty(0 if last else len(plain.time), np.float32),
        )
        replay(over_all_edges(plain, len(states)), anchor, start, self.prior, states, residual)
        if not last:
            self._residuals = plain._replace(value=residual)
            self.noise = np.maximum(states["noise"][edges].astype(float), rates.LEAST_NOISE)
            ends = self.scales.network.tail, self.scales.network.head
            correlation = rates.noise_correlation(self._residuals, self.noise, *ends)
            self.prior = rates.with_noise(self.prior, self.noise, self.rows)
            self.prior = self.prior._replace(correlation=correlation)
        return states, self.prior

    def _source(self, series: Series) -> CentredRows:
        prior = self.prior
        passing = prior.short_share + prior.long_share
        same_day = min(_SAME_DAY * prior.fluctuation_share + _INCIDENTS * passing, 0.8)
        return CentredRows(series, self.noise, same_day, self.freedom)

    def _segmentation(self, known: Known, series: Series, judges: Flags | None) -> Segmentation:
        """Change points are sought in all rows, and must be borne out by any that are `judges`."""
        found = self._segmenter(known, series).best()
        if judges is None or not len(found.moments):
            return found
        return self._segmenter(known, series.where(judges)).confirmed(found.moments)

    def _segmenter(self, known: Known, series: Series) -> Segmenter:
        edges = series.edges
        centre = known.centre(edges) - self.noise / 2
        variance = known.states["level_variance"][edges].astype(float)
        variance += _MOVED if known.informed else Prior().spread
        since = self.anchor.time[edges]
        return Segmenter(series, self.noise, (centre, variance), since, known.scales)

    def _start(self, known: Known, found: Segmentation) -> Start:
        """Fit what is shared to each edge's mean before the change points."""
        edges, series, since = self.series.edges, self.series, self.anchor.time[self.series.edges]
        y, free = found.mean + self.noise / 2, since == -np.inf
        seen = free & np.isfinite(found.variance)
        evidence = Evidence(edges[seen], y[seen], found.variance[seen], self.rows[seen] == 1)
        shared = fit_shared(known, evidence)
        moments, regions = found.moments, found.regions
        if known.informed and shared.regions:  # a shift at the first row, which may yet pass
            moments, regions = np.append(series.time.min(), moments), [shared.regions, *regions]
            shared = replace(shared, regions=[])
        states = Update.unreported(known, shared, -np.inf)
        spread = known.prior.spread if known.informed else max(shared.drift, 0.01)
        self.prior = self.prior._replace(spread=spread)
        level, variance = states["level"].copy(), states["level_variance"].astype(float)
        if not known.informed:  # levels have heavy tails about the map's
            error = variance[edges] + found.variance
            far = free & (self.rows > 1) & ((y - level[edges]) ** 2 > 9 * error)
            far &= states["count"][edges] == 0
            level[edges[far]], variance[edges[far]] = y[far], spread
        level[edges[~free]] = series.value[series.first[:-1][~free]]
        variance[edges[~free]] = 1.0
        shifts = np.zeros((len(moments), len(level)), np.float32)
        for at, each in enumerate(regions):
            shifts[at] = shifts_of(self.scales, each)[0]
        latest = float(series.time.max())
        return Start(level, variance, states["shared"].astype(float), moments, shifts, latest)

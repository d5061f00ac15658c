"""Fitting every term to all the dated observations.

Traversals of single edges and trips with only a total are fitted one kind after the other. The
later kind starts from what the earlier made of the levels and of the weekly term.
"""

from dataclasses import dataclass, replace

from wayshift.core.arrays import Floats
from wayshift.core.units import DAY
from wayshift.costs.conditions import Conditions
from wayshift.costs.known import Known
from wayshift.costs.prior import Prior
from wayshift.costs.scales import Scales
from wayshift.costs.state import States
from wayshift.costs.timeline import PERIODS, Timeline
from wayshift.costs.traversals import take_traversals
from wayshift.costs.weekly import NO_HOLIDAYS, flat
from wayshift.costs.weekly_fit import fit_weekly
from wayshift.network.timetable import holidays_of


@dataclass(frozen=True, eq=False)
class Refit:
    states: States
    prior: Prior
    timeline: Timeline


def refit(timeline: Timeline, nominal: Floats, scales: Scales, seconds: float) -> Refit:
    """`seconds` are those in a unit of cost. The timeline must hold a successful observation."""
    informed, rows = timeline.informed, timeline.rows
    known = Known(timeline.anchor.states, nominal, scales, Prior(), informed, timeline.other_unit)
    totals = timeline.totals and timeline.totals.in_order()
    periods = timeline.periods or max(_periods_shown(p.time) for p in (rows, totals) if p)
    if timeline.inherited and not timeline.periods:
        periods = max(periods, timeline.inherited.value.shape[1])
    holidays = holidays_of(scales.network) if timeline.calendar else NO_HOLIDAYS
    weekly = flat(len(nominal), holidays=holidays)
    found = replace(timeline, weekly=weekly, conditions=Conditions(), paces=None)
    found = replace(found, totals=totals, start=None)
    # Only the filter of single edges sees incidents, so it goes last unless its rows are stale.
    stale = rows and totals and rows.time.max() < totals.time.max() - DAY
    if rows and stale:
        known, found = take_traversals(known, found, periods)
    if totals:
        known, found = _take_totals(known, found, periods, seconds)
    if rows and not stale:
        known, found = take_traversals(known, found, periods)
    start = None if totals else found.start
    found = replace(found, totals=timeline.totals, start=start, fitted=len(timeline))
    return Refit(known.states, known.prior, found)


def _take_totals(
    known: Known, timeline: Timeline, periods: int, seconds: float
) -> tuple[Known, Timeline]:
    from wayshift.costs.totals.posterior import take_totals  # it needs SciPy
    from wayshift.costs.totals.samples import Clock

    assert timeline.totals
    weekly = timeline.weekly
    if timeline.inherited and not timeline.rows:
        weekly = fit_weekly(
            [], known.scales.districts(2), periods, weekly.holidays, None, timeline.inherited
        )
    found = take_totals(known, timeline.totals, Clock(weekly, periods, seconds, timeline.calendar))
    newer = timeline.anchor.time >= timeline.totals.time.max()
    found.states[newer] = known.states[newer]
    timeline = replace(
        timeline, weekly=found.weekly, conditions=found.conditions, paces=found.paces
    )
    return known.after(found.states, found.prior), timeline


def _periods_shown(time: Floats) -> int:
    """Of a day: no more than the stamps tell apart. Dates alone show one."""
    for periods in (1, 24, 48):
        if not (time[:1000] % (DAY / periods)).any() and not (time % (DAY / periods)).any():
            return periods
    return PERIODS

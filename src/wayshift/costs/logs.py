"""Taking a log into the cost model: its unit, its place in time, and the rows that are new."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import CALENDAR, DAY, SECONDS_IN, time_unit
from wayshift.costs.failures import add_attempts
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Record, TripEnds, Trips
from wayshift.costs.ping_keys import note_pings, without_known_pings
from wayshift.costs.sampling import Estimator
from wayshift.costs.screening import Batch, fault_bound, screened, screened_means
from wayshift.costs.statistics import Statistics
from wayshift.costs.timeline import Timeline
from wayshift.costs.totals.rows import Totals
from wayshift.costs.weekly import MONDAY, day_of_kind

# A refit is due once the dated rows have grown by these shares: since the last fit, or at once.
_GROWTH, _BURST = 0.1, 0.005
_FEWEST, _EDGES_A_REPORT = 16, 500  # and by this many rows, and one for this many edges
_NO_ROWS = Trips(np.zeros(0, np.int32), np.zeros(0), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Logged:
    """What came of a log."""

    model: CostModel
    new: int  # rows that the model had not seen
    failed: int  # of those
    seen: Statistics  # of the new rows that got through along a known path
    outliers: list[tuple[Floats, Ints, str]]  # left out: their costs, edges, and on or from


def take_log(model: CostModel, record: Record, usable: Flags, live: bool = False) -> Logged:
    """`model` may be altered. `usable` marks the edges that were open to the trips.

    A few `live` trips move only the conditions, and the rest of the model at the next refit.
    Their pings are those that `take_live_pings` left.
    """
    if live:
        return _take_record(model, record, usable, True)
    logged = _take_record(model, without_known_pings(model, record), usable, False)
    note_pings(logged.model, record)
    return logged


def take_live_pings(model: CostModel, record: Record) -> Record:
    """The record with only the legs whose pings are new, which the model now notes."""
    begin_timeline(model, float(record.times.max()), model.adopt_unit(record.unit))
    new = without_known_pings(model, record)
    note_pings(model, record)
    return new


def _take_record(model: CostModel, record: Record, usable: Flags, live: bool) -> Logged:
    trips, ends = in_unit_of(model, record)
    if not trips and not ends:
        return Logged(model, 0, 0, Statistics.empty(len(model.mean)), [])
    other_unit, time = model.adopt_unit(record.unit), (ends or trips).time
    if not (calendar := is_calendar(time, record.dated)):
        trips, ends = _unseen(model, trips, ends)
    if time is None:
        return _take_undated(model, trips, ends, usable, other_unit, record.exact)
    if not calendar:
        trips, ends = _on_a_usual_day(model, trips, ends, record.dated)
    record = replace(record, trips=trips, ends=ends)
    return _take_timed(model, record, usable, other_unit, calendar, live)


def in_unit_of(model: CostModel, record: Record) -> tuple[Trips, TripEnds | None]:
    trips, ends, ratio = record.trips, record.ends, SECONDS_IN[record.unit] / model.seconds
    if not record.unit_stated or not time_unit(model.unit) or ratio == 1:
        return trips, ends
    return replace(trips, cost=trips.cost * ratio), ends and replace(ends, cost=ends.cost * ratio)


def is_calendar(time: Floats | None, dated: bool) -> bool:
    """Whether a log's times have real dates."""
    return bool(dated and time is not None and len(time) and abs(time[0]) >= CALENDAR)


def refit_due(model: CostModel, unfitted: int, burst: int = 0) -> bool:
    """A refit costs in proportion to all the rows, so enough reports must share that cost."""
    fitted = model.timeline.fitted if model.timeline is not None else 0
    grown = unfitted > max(_GROWTH * fitted, min(_FEWEST, fitted))
    sudden = burst > max(_BURST * fitted, 4 * _FEWEST)
    return (grown or sudden) and unfitted * _EDGES_A_REPORT > len(model.mean)


def by_kind(trips: Trips) -> tuple[Trips, Trips]:
    """Traversals of one whole edge, and paths. A few of the first kind stay among the paths."""
    if trips.first is None:
        return trips, trips.take(slice(0))
    whole = trips.sizes == 1
    if trips.share is not None:
        whole &= trips.share[trips.first[:-1]] == 1
    if 2 * whole.sum() <= len(trips):
        return replace(trips.take(slice(0)), first=None, share=None), trips
    return replace(trips.take(whole), first=None, share=None), trips.take(~whole)


def _split(trips: Trips) -> tuple[Trips, Trips]:
    """Those that got through, and those that failed."""
    if trips.failed is None:
        return trips, trips.take(slice(0))
    return trips.take(~trips.failed), trips.take(trips.failed)


def _unseen(model: CostModel, trips: Trips, ends: TripEnds | None) -> tuple[Trips, TripEnds | None]:
    """Rows without dates have no identity, but a log has. Drop an earlier one that opens this."""
    parts = []
    for rows in (trips, ends):
        sums = np.cumsum(rows.hashes() if rows else [])
        opening = (n for n, total in model.logs if n <= len(sums) and sums[n - 1] == total)
        if (known := max(opening, default=0)) < len(sums):
            model.logs = (*model.logs, (len(sums), int(sums[-1])))
        parts.append(rows.take(slice(known, None)) if rows and known else rows)
    return parts[0], parts[1]  # type: ignore[return-value]


def _published(
    model: CostModel,
    passed: list[Trips],
    failed: list[Trips],
    ends: TripEnds | None,
    outliers: list[Ints],
) -> Logged:
    """Bring the costs up to date, and say what came of the log.

    The lists have the traversals and then the paths. `outliers` goes on to the `ends`.
    """
    model.publish()
    seen = Statistics.of_rows(passed[0].edge, passed[0].cost, len(model.mean))
    if paths := passed[1]:
        legs = paths.legs(model.mean[paths.edge] + 1e-100)
        seen += Statistics.of_rows(legs.edge, legs.cost, len(model.mean))
    odd = [(passed[0].cost[outliers[0]], passed[0].edge[outliers[0]], "on")]
    if paths and paths.first is not None:
        odd.append((paths.cost[outliers[1]], paths.edge[paths.first[outliers[1]]], "from"))
    if ends and len(outliers) > 2:
        odd.append((ends.cost[outliers[2]], ends.edge[outliers[2], 0], "from"))
    failures = sum(map(len, failed))
    return Logged(model, sum(map(len, passed)) + failures + len(ends or ()), failures, seen, odd)


def _take_undated(
    model: CostModel,
    trips: Trips,
    ends: TripEnds | None,
    usable: Flags,
    other_unit: float,
    exact: bool,
) -> Logged:
    (rows, failed_rows), (paths, failed_paths) = map(_split, by_kind(trips))
    outliers = [np.zeros(0, int)] * 3
    if rows:
        model, outliers[0] = _take_rows(model, rows, other_unit, exact)
    if paths or ends:
        left_out = _take_totals(model, Totals.of(paths, ends, usable), other_unit * (not rows))
        whole = left_out < len(paths)
        outliers[1:] = left_out[whole], left_out[~whole] - len(paths)
    for failed in (failed_rows, failed_paths):
        model.lead += model.tick * len(failed)
        model.samples += len(failed)
        add_attempts(model.attempts, model.prior, failed, np.full(len(failed), model.clock), True)
    return _published(model, [rows, paths], [failed_rows, failed_paths], ends, outliers)


def _take_rows(
    model: CostModel, rows: Trips, other_unit: float, exact: bool
) -> tuple[CostModel, Ints]:
    """Returns the new model, and the rows that count for nothing."""
    if exact:
        batch = Batch.of(Statistics.of_rows(rows.edge, rows.cost, len(model.mean)))
    elif rows.vehicles is None:
        batch = screened(rows.edge, rows.cost, model)
    else:
        batch = screened_means(rows.edge, rows.cost, rows.vehicles, model)
    after = Estimator(model, known=model.known(other_unit)).posterior(batch).model
    lone = batch.edges[batch.delays.rows == 1]
    lone = lone[batch.mean[batch.delays.rows == 1] > fault_bound(model.prior) * after.mean[lone]]
    lone = np.flatnonzero(np.isin(rows.edge, lone)) if len(lone) else lone
    return after, np.append(batch.left_out, lone)


def _take_totals(model: CostModel, totals: Totals, other_unit: float) -> Ints:
    """In place. Returns the rows that count for nothing."""
    from wayshift.costs.totals.posterior import take_totals  # it needs SciPy

    found = take_totals(model.known(other_unit), totals)
    moved = np.abs(found.states["level"] - model.states["level"]) > 0.01
    moved |= found.states["count"] > model.states["count"]
    model.stored_states, model.informed, model.exact = found.states, True, False
    model.prior = found.prior if model.timeline is None else model.prior
    model.samples += len(totals)
    if paths := totals.paths:
        model.lead += model.tick * len(paths.edge)
        add_attempts(model.attempts, model.prior, paths, np.full(len(paths), model.clock), False)
    model.pin(np.flatnonzero(moved))
    return found.left_out


def _on_a_usual_day(
    model: CostModel, trips: Trips, ends: TripEnds | None, dated: bool
) -> tuple[Trips, TripEnds | None]:
    """Times that have no dates are put after all that the model has."""
    times = [p.time % (math.inf if dated else DAY) if p else np.zeros(0) for p in (trips, ends)]  # type: ignore[operator]
    shift = next_usual_day(model) - DAY * (np.concatenate(times).min(initial=1e18) // DAY)
    return replace(trips, time=times[0] + shift), ends and replace(ends, time=times[1] + shift)


def _take_timed(
    model: CostModel, record: Record, usable: Flags, other_unit: float, calendar: bool, live: bool
) -> Logged:
    rows, paths = by_kind(record.trips or _NO_ROWS)
    more = Totals.of(paths, record.ends, usable)
    if not rows and not more:
        return Logged(model, 0, 0, Statistics.empty(len(model.mean)), [])
    latest = max(float(part.time.max()) for part in (rows, more) if part)  # type: ignore[union-attr]
    timeline, (rows, failed_rows) = begin_timeline(model, latest, other_unit), _split(rows)
    history, rows = timeline.rows.merged(rows, not calendar)
    failures, failed_rows = timeline.failures.merged(failed_rows, not calendar)
    totals = timeline.totals
    if more:
        totals, more = (totals or replace(more, paths=None, ends=None)).merged(more, not calendar)
    paths, failed_paths = _split(more.paths or _NO_ROWS)
    periods = record.periods or timeline.periods
    model.timeline = replace(
        timeline,
        rows=history,
        failures=failures,
        totals=totals,
        periods=periods,
        timezone=record.timezone or timeline.timezone,
        calendar=calendar or timeline.calendar,
    )
    model.now = max(model.now, latest)
    for part, fails in ((rows, False), (paths, False), (failed_rows, True), (failed_paths, True)):
        assert part.time is not None
        add_attempts(model.attempts, model.prior, part, part.time + model.lead, fails)
        model.samples += len(part)
    model.samples += len(more.ends or ())
    if rows or paths or more.ends or (periods != timeline.periods and timeline.fitted):
        unfitted = len(model.timeline) - timeline.fitted
        if live and calendar and timeline.paces and not rows and not refit_due(model, unfitted):
            from wayshift.costs.totals.live import follow_totals

            follow_totals(model, Totals(paths, more.ends, more.open_until), usable)
        else:
            model.refit()
    bound = fault_bound(model.prior)
    faults = [np.flatnonzero(part.cost > bound * part.along(model.mean)) for part in (rows, paths)]
    return _published(model, [rows, paths], [failed_rows, failed_paths], more.ends, faults)


def begin_timeline(model: CostModel, time: float, other_unit: float) -> Timeline:
    """The model's timeline. What it knew without dates is taken to have held at `time`."""
    if model.now == -math.inf:
        model.attempts["clock"] += time
        model.now = time
    if model.timeline is None:
        model.timeline = Timeline.begun(model.states, model.informed, other_unit)
    return model.timeline


def usual_day(model: CostModel, day: float) -> float:
    """The first midnight from this one that begins a weekday, or a weekend day if most rows did."""
    share = model.timeline.weekly.share if model.timeline is not None else np.array([1.0, 0.0])
    return day_of_kind(day, share[len(share) // 2 :].sum() > 0.75, model.holidays)


def next_usual_day(model: CostModel) -> float:
    return usual_day(
        model, max(DAY * (model.now // DAY + 1), MONDAY) if model.now > -math.inf else MONDAY
    )

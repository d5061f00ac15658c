"""Learning on the earlier part of a log and judging on the later, beside plain forecasts."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from wayshift.core import progress
from wayshift.core.arrays import Flags, Floats
from wayshift.core.errors import InputError
from wayshift.core.units import DAY, EPOCH, HOUR, SECONDS_IN, datetime_at
from wayshift.costs.findings import ChangePoint, change_points
from wayshift.costs.logs import is_calendar
from wayshift.costs.observations import Record
from wayshift.methods.learning import learn
from wayshift.network.checks import check_range
from wayshift.network.network import Network
from wayshift.router.prediction import COLUMNS, durations
from wayshift.router.router import Router
from wayshift.studies.plain_forecasts import PlainForecasts
from wayshift.worlds.trip_log import Recorded, TripLog

Day = str | date | datetime

OURS = "wayshift"
_LEARNT_SHARE = 0.75  # of the rows, unless the split is given
_LIVE_STEP, _LIVE_STEPS = 0.25 * HOUR, 2000  # between a live router's updates; and the most
_ABSURD = 20.0  # times its hourly median, or that many times less: such a row is not judged


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`table` has a row for each method, and `by_day` one for each method and day.

    `error` is the mean absolute error of the median, in `unit`. `bias` is the sum of the expected
    durations over that of the real ones, less 1. `coverage` is the share within the 90% range.
    `predictions` has every judged trip, once for each method.
    """

    table: pl.DataFrame
    by_day: pl.DataFrame
    predictions: pl.DataFrame
    changes: list[ChangePoint]  # that the router finds in the whole log
    unit: str
    learnt: int  # rows
    split: datetime
    notes: tuple[str, ...]
    router: Router  # as it stood at the split, or if live at the end

    def __str__(self) -> str:
        width = max(map(len, self.table["method"]))
        lines = [f"{'':{width}}  {f'error ({self.unit})':>11}  {'bias':>7}  in 90% range"]
        for method, _, error, bias, coverage in self.table.iter_rows():
            within = "" if coverage is None else f"{coverage:.1%}"
            lines.append(f"{method:{width}}  {error:11.4g}  {bias:+7.1%}  {within:>12}")
        judged = f"judged on {self.table['trips'][0]:,} from {self.split:%Y-%m-%d %H:%M}"
        return "\n".join(
            [f"Learnt from {self.learnt:,} rows, and {judged}.", *lines, *map(str, self.changes)]
        )


def evaluate(
    network: Network,
    trips: Any,
    *,
    since: Day | None = None,
    split: Day | None = None,
    until: Day | None = None,
    sample: int | None = None,
    live: bool = False,
    seed: int = 0,
    **options: Any,
) -> Evaluation:
    """Learn from the rows that ended before `split`, and predict those that began after it.

    `trips` is a `TripLog`, or what one takes with these `options`. Only rows from `since` to
    `until` count. The split is by default after three quarters of them. `sample` learns from that
    many, drawn at random. A `live` router is also given each later row once it has ended, and the
    plain forecasts are then fitted again each night.
    """
    log = trips if isinstance(trips, TripLog) else TripLog(network, trips, **options)
    record = _within(log.record(None), since, until)
    time, end = record.times, record.times + record.costs * SECONDS_IN[record.unit]
    cut = _seconds("split", split) if split else float(np.quantile(time, _LEARNT_SHARE))
    early, late = end < cut, time >= cut
    if not early.any() or not late.any():
        span = " to ".join(
            f"{datetime_at(each):%Y-%m-%d %H:%M}" for each in (time.min(), time.max())
        )
        raise InputError(f"The split must have rows on both sides, and the log runs from {span}.")
    if sample is not None:
        check_range("sample", sample, 1, 2**62, whole=True)
        early[np.random.default_rng(seed).permutation(np.flatnonzero(early))[sample:]] = False
    router = learn(Recorded(network, record.take(np.flatnonzero(early))))
    judged = record.take(np.flatnonzero(late))
    ours = _live(router, record, late, end >= cut, end) if live else _predicted(router, judged)
    found = {OURS: ours} | _plain(PlainForecasts.of(network, record), time, end, early, late, live)
    rows, notes = _predictions(found, judged)
    whole = router if live else learn(Recorded(network, record))
    return Evaluation(
        _scores(rows, "method"),
        _scores(rows.with_columns(day=pl.col("time").dt.date()), "method", "day").sort(
            "day", maintain_order=True
        ),
        rows,
        change_points(whole.belief),
        record.unit,
        int(early.sum()),
        datetime_at(cut),
        (*record.notes, *notes),
        router,
    )


def _seconds(name: str, day: Day) -> float:
    try:
        moment = datetime.fromisoformat(str(day))
    except ValueError:
        raise InputError(f"{name}: {day!r} is no date. Write it as 2024-03-04.") from None
    return (moment.replace(tzinfo=None) - EPOCH).total_seconds()


def _within(record: Record, since: Day | None, until: Day | None) -> Record:
    """The rows that got through, and that began in this span."""
    if not is_calendar((record.ends or record.trips).time, record.dated):
        raise InputError(
            "To learn from the earlier rows and judge on the later, a log needs dates."
        )
    kept = record.times >= (_seconds("since", since) if since else -np.inf)
    kept &= record.times < (_seconds("until", until) if until else np.inf)
    if record.trips.failed is not None:
        kept[: len(record.trips)] &= ~record.trips.failed
    if not kept.any():
        raise InputError("The log has no rows between since and until.")
    return record.take(np.flatnonzero(kept))


def _predicted(router: Router, asked: Record) -> Floats:
    found = durations(router.network, router.belief, asked.trips, asked.ends, True)
    return found * (router.belief.seconds / SECONDS_IN[asked.unit])


def _live(router: Router, record: Record, late: Flags, coming: Flags, end: Floats) -> Floats:
    """Step by step: predict the rows that begin, and then give the router those that ended."""
    time, found = record.times, np.full((len(COLUMNS), len(late)), np.nan)
    first, last = time[late].min(), time[late].max()
    step = max(_LIVE_STEP, (last - first) / _LIVE_STEPS)
    for begin, stop in pairwise(np.arange(first, last + 2 * step, step)):
        progress.report(begin - first, last + step - first, "replaying the log")
        if len(rows := np.flatnonzero(late & (time >= begin) & (time < stop))):
            found[:, rows] = _predicted(router, record.take(rows))
        if len(rows := np.flatnonzero(coming & (end < stop))):
            router.observe_trips(Recorded(router.network, record.take(rows)))
            coming[rows] = False
    return found[:, late]


def _plain(
    plain: PlainForecasts, time: Floats, end: Floats, early: Flags, late: Flags, live: bool
) -> dict[str, Floats]:
    day, found = time // DAY * DAY if live else np.zeros(len(time)), {}
    for name, forecast in plain.forecasts().items():
        values = np.full((len(COLUMNS), len(time)), np.nan)
        for midnight in np.unique(day[late]):
            rows = late & (day == midnight)
            values[:, rows] = forecast(early | late & (end < midnight), rows)
        found[name] = values[:, late]
    return found


def _predictions(found: dict[str, Floats], judged: Record) -> tuple[pl.DataFrame, list[str]]:
    """The rows that every method can predict and that are not absurd, with notes on the others."""
    routed = np.isfinite([values[0] for values in found.values()]).all(axis=0)
    ratio = judged.costs / (list(found.values())[-1][1] + 1e-300)
    sound = routed & (ratio < _ABSURD) & (ratio > 1 / _ABSURD)
    if not sound.any():
        raise InputError("None of the later rows has a route and a duration that can be right.")
    causes = {
        "no route": ~routed,
        f"a duration {_ABSURD:g} times off the hourly median": routed & ~sound,
    }
    notes = [
        f"Not judged: {rows.sum():,} with {cause}." for cause, rows in causes.items() if rows.any()
    ]
    time = pl.Series(1000 * judged.times[sound]).cast(pl.Int64).cast(pl.Datetime("ms"))
    real = {"time": time, "actual": judged.costs[sound]}
    tables = [
        pl.DataFrame(
            {"method": name} | real | dict(zip(COLUMNS, values[:, sound], strict=True)),
            nan_to_null=True,
        )
        for name, values in found.items()
    ]
    return pl.concat(tables), notes


def _scores(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    actual = pl.col("actual")
    return rows.group_by(keys, maintain_order=True).agg(
        trips=pl.len(),
        error=(pl.col("median") - actual).abs().mean(),
        bias=pl.col("expected").sum() / actual.sum() - 1,
        coverage=actual.is_between("low", "high").mean(),
    )

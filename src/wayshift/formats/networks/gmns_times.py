"""GMNS's times of day: what `link_tod.csv` and `movement_tod.csv` change, and when."""

import re
from itertools import compress

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.formats.networks.gmns import LANES, USES, Folder, rows_named
from wayshift.formats.networks.gmns_parts import lanes_admit
from wayshift.formats.tables import names
from wayshift.formats.tables.distinct import positions_in
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.rows import Rows
from wayshift.network.conditions import windows_of

USUAL = "usual"  # the period in which no time of day applies
_IDS = {"link": "link_id", "movement": "mvmt_id"}
_WHEN = ("time_day", "timeday_id")
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "holiday")
_SHORT = ("Su", "Mo", "Tu", "We", "Th", "Fr", "Sa", "PH")
_CLOCK = r"([01]?\d|2[0-4]):?([0-5]\d)(?::00)?"
_TIME_DAY = re.compile(f"([01]{{8}})_{_CLOCK}_{_CLOCK}")
_CAUSE = "give a time_day such as 01111100_0700_0900, or a timeday_id of time_set_definitions.csv."
_CHOOSE = (
    "it is not the usual value, and an edge has one nominal cost. Choose a time with --period "
    f'"Mon 08:00" (period= in Python), or keep the usual values with --period {USUAL}.'
)


def timed_access(folder: Folder, rows: Rows, kind: str) -> tuple[Flags, pl.Series]:
    """By row of links or movements: whether the use may ever pass, and the windows when not.

    A row of the `_tod` table overrides, for its times, the cells that it does not leave blank.
    """
    by_use, by_lanes = folder.allows(rows), folder.has_lanes(rows)
    if kind == "link":
        by_lanes = by_lanes & lanes_admit(folder, rows)
    allowed, hours = by_use & by_lanes, pl.repeat("", len(rows), eager=True)
    optional = {key: Column((key,)) for key in _WHEN} | {"uses": USES, "lanes": LANES}
    if (
        len(rows)
        and "id" in rows
        and (times := folder.table(f"{kind}_tod", (_IDS[kind],), **optional))
    ):
        at = rows_named(times.filled(_IDS[kind]), rows.frame["id"])
        then = np.where(_given(times, "uses"), folder.allows(times), by_use[at])
        then &= np.where(_given(times, "lanes"), folder.has_lanes(times), by_lanes[at])
        differs = (at >= 0) & (then != allowed[at])
        spans, span = _spans(folder, times.where(differs), _IDS[kind])
        spelt = [_opening_hours(*each) if "1" in each[0] else None for each in spans]
        own = pl.Series(spelt, dtype=pl.String).gather(span)
        listed = pl.DataFrame({"row": at[differs], "hours": own}).drop_nulls()
        listed = listed.group_by("row").agg(pl.col("hours").str.join("\t"))
        hours = hours.scatter(listed["row"], listed["hours"])
    return _reversed_during(allowed, hours)


def _reversed_during(allowed: Flags, hours: pl.Series) -> tuple[Flags, pl.Series]:
    """`timed_access`, given by row the usual rule and the hours, between tabs, of its opposite."""
    texts = hours.unique()
    closed = [
        windows_of(usual, [(not usual, each) for each in text.split("\t") if each])
        for text in texts
        for usual in (False, True)
    ]
    rule = 2 * positions_in(texts, hours) + allowed
    windows = pl.Series("windows", [list(each or ()) for each in closed], pl.List(pl.String))
    return np.array([each is not None for each in closed], bool)[rule], windows.gather(rule)


def period_slowdowns(folder: Folder, links: Rows) -> Floats:
    """By link: its usual speed over that in the folder's period. Walkers keep their own pace."""
    times = _varying(folder, links, "link", "free_speed") if folder.top_speed == np.inf else None
    if not times:
        return np.ones(len(links))
    usual = links.numbers("speed", blank=0) if "speed" in links else np.zeros(len(links))
    then = _in_period(folder, links, times, "link", "free_speed", usual)
    cause = "link_tod.csv gives it a speed for the period, so it needs a usual free_speed."
    links.refuse((then != usual) & (usual <= 0), "id", cause)
    return np.divide(usual, then, out=np.ones(len(links)), where=then != usual)


def period_penalties(folder: Folder, movements: Rows, usual: Floats) -> Floats:
    """By movement: its seconds in the folder's period."""
    times = _varying(folder, movements, "movement", "penalty")
    return _in_period(folder, movements, times, "movement", "penalty", usual) if times else usual


def _varying(folder: Folder, rows: Rows, kind: str, column: str) -> Rows | None:
    """The table of times of day, if it gives values in this column and they are wanted."""
    if "id" not in rows or folder.period == USUAL:
        return None
    optional = {key: Column((key,)) for key in (*_WHEN, column)}
    times = folder.table(f"{kind}_tod", (_IDS[kind],), **optional)
    return times if times and _given(times, column).any() else None


def _in_period(
    folder: Folder, rows: Rows, times: Rows, kind: str, column: str, usual: Floats
) -> Floats:
    """An edge has one nominal cost, so a table in which that changes needs a period."""
    at = rows_named(times.filled(_IDS[kind]), rows.frame["id"])
    then = times.numbers(column, blank=np.nan)
    differs = (at >= 0) & ~np.isnan(then) & (then != usual[at])
    if folder.period is None:
        times.refuse(differs, column, _CHOOSE)
        return usual
    low = then <= 0 if kind == "link" else then < 0
    cause = "it must be above zero." if kind == "link" else "it must be 0 s or more."
    times.refuse(differs & (low | np.isinf(then)), column, cause)
    day, minute = _day_and_minute(folder.period)
    spans, span = _spans(folder, times.where(differs), _IDS[kind])
    differs[differs] = np.array([_covers(each, day, minute) for each in spans], bool)[span]
    values = usual.copy()
    values[at[differs]] = then[differs]
    return values


def checked_period(period: str | None) -> str | None:
    if period is None:
        return None
    if (period := str(period).strip().lower()) != USUAL:
        _day_and_minute(period)
    return period


def _day_and_minute(period: str) -> tuple[int, int]:
    """A period such as `Mon 08:00` as a position among GMNS's days, and minutes since midnight."""
    found = re.fullmatch(r"([a-z]{2,9}),? +([01]?\d|2[0-3]):([0-5]\d)", period)
    for at, day in enumerate(_DAYS):
        if found and day.startswith(found[1]):
            return at, 60 * int(found[2]) + int(found[3])
    raise InputError(f'the period must be a day and a time, such as "Mon 08:00", or {USUAL}.')


def _covers(span: tuple[str, ...], day: int, minute: int) -> bool:
    """A span that passes midnight belongs to the day on which it begins."""
    days, start, end = span[0], *(60 * int(span[at]) + int(span[at + 1]) for at in (1, 3))
    if start < end:
        return days[day] == "1" and start <= minute < end
    eve = day if _DAYS[day] == "holiday" else (day - 1) % 7
    return (days[day] == "1" and minute >= start) or (days[eve] == "1" and minute < end)


def _given(rows: Rows, key: str) -> Flags:
    return rows.frame[key].is_not_null().to_numpy() if key in rows else np.zeros(len(rows), bool)


def _spans(folder: Folder, rows: Rows, id_key: str) -> tuple[list[tuple[str, ...]], Ints]:
    """The distinct spans, and which of them each row has.

    A span is a bit for each day, and the hours and minutes of its start and its end.
    """
    own, named = (pl.col(key) if key in rows else pl.lit(None, pl.String) for key in _WHEN)
    spelt = pl.coalesce(own, named.replace_strict(_time_sets(folder), default=""), pl.lit(""))
    written = rows.frame.with_columns(span=spelt)["span"]
    texts, spans = written.unique(maintain_order=True), []
    span = positions_in(texts, written)
    for number, text in enumerate(texts):
        if not (found := _TIME_DAY.fullmatch(text)):
            at = int(np.argmax(span == number))
            raise rows.error(at, next((k for k in _WHEN if _given(rows, k)[at]), id_key), _CAUSE)
        spans.append(found.groups())
    return spans, span


def _time_sets(folder: Folder) -> dict[str, str]:
    """Each named set of times, spelt as a `time_day`."""
    needed = ("timeday_id", *_DAYS, "start_time", "end_time")
    if not (rows := folder.table("time_set_definitions", needed)):
        return {}
    days = pl.concat_str([_bits(rows, day) for day in _DAYS])
    spelt = pl.concat_str(days, "start_time", "end_time", separator="_").fill_null("")
    return dict(zip(rows.filled("timeday_id"), rows.frame.select(spelt).to_series(), strict=True))


def _bits(rows: Rows, day: str) -> pl.Series:
    words = rows.filled(day).str.to_lowercase()
    rows.refuse(~words.is_in(names.YES + names.NO), day, "it must be true or false.")
    return words.is_in(names.YES).cast(pl.Int8)


def _opening_hours(days: str, *clock: str) -> str:
    start, end = (f"{int(hour):02}:{minute}" for hour, minute in (clock[:2], clock[2:]))
    return f"{','.join(compress(_SHORT, map(int, days)))} {start}-{end}"

"""When an entry of a change file holds."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from wayshift.core.errors import InputError
from wayshift.core.units import datetime_at
from wayshift.formats.source import shown
from wayshift.network import windows

_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(\d\d){1,2}\b"
    r"|\d\d?\w{0,2}[- ][a-z]{3,9}[- ,]+\d{4}|[a-z]{3,9} \d\d?\w{0,2},? \d{4}",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)
_ANY_DAY = "2000-01-01"


def looks_dated(value: Any) -> bool:
    """Whether it is a date, a time of day, or milliseconds since 1970: too long for a node id."""
    text = str(value)
    return bool(_DATE.match(text) or _CLOCK.fullmatch(text) or re.fullmatch(r"\d{13}", text))


def window_of(entry: Mapping[str, Any]) -> str | None:
    """None if the entry holds for good. An end date with no time includes that day."""
    start, end = (_written(entry, side) for side in ("start", "end"))
    if "hours" in entry:
        if start or end:
            raise InputError("Give dates or hours, which can hold dates: 2024 May 03 07:00-09:00.")
        return windows.checked(str(entry["hours"]))
    if not start and not end:
        return None
    if _CLOCK.fullmatch(start) and _CLOCK.fullmatch(end):
        return "-".join(f"{_moment(f'{_ANY_DAY} {each}'):%H:%M}" for each in (start, end))
    first, last = (_moment(each) if each else None for each in (start, end))
    if last and last.year < 9999 and not re.search(r":|\dT\d|^\d{9}", end):
        last += timedelta(days=1)
    elif first and last and "date" in entry and "end" not in entry and _earlier(last, first):
        last += timedelta(days=1)  # one date, and hours that run past midnight
    return windows.dated(first, last)


def _earlier(a: datetime, b: datetime) -> bool:
    return a.replace(tzinfo=None) < b.replace(tzinfo=None)


def _written(entry: Mapping[str, Any], side: str) -> str:
    """A date and a time of day may stand in two columns."""
    date, time = str(entry.get(side, entry.get("date", ""))), str(entry.get(f"{side}_time", ""))
    if date and _CLOCK.fullmatch(time) and ":" not in date:
        return f"{date} {time}"
    return date if ":" in date and _CLOCK.fullmatch(time) else time or date


@lru_cache(maxsize=1 << 16)
def _moment(text: str) -> datetime:
    if re.fullmatch(r"\d{10}(\d{3})?", text):  # seconds since 1970, or ArcGIS's milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    readings = _readings(text)
    if len(readings) == 1:
        return readings.pop()
    fault = "may have the day or the month first" if readings else "is not a date"
    raise InputError(f"{shown(text)} {fault}. Write it as 2024-05-03 or 2024-05-03 18:00.")


def _readings(text: str) -> set[datetime]:
    """What the text can mean, by the rules for the times of a trip log."""
    import polars as pl

    from wayshift.formats.trips import stamps

    parts = pl.select(stamps.stamp_parts(pl.lit(text)).alias("parts")).unnest("parts")
    offset = parts.select(stamps.utc_offset()).item()
    orders = ("dmy",) if parts["mark"].item() == "." else ("dmy", "mdy")
    seconds = {parts.select(stamps.stamp_seconds(order, True, None)).item() for order in orders}
    with suppress(OverflowError, ValueError):
        zone = None if offset is None else timezone(timedelta(seconds=offset))
        found = (datetime_at(s) for s in seconds if s is not None)
        return {moment.replace(tzinfo=zone) for moment in found}
    return set()

"""Windows of time in which an edge is closed.

A window is text, so that it is saved and carried along as an edge's name is. It is `START/END` in
ISO 8601, of which either may be blank; or OpenStreetMap's opening hours; or `!` and several opening
hours, a line each, for the times outside all of them. A time with no zone is on the map's clock.
A leading `+` marks hours that a change announced, as opposed to a rule of the map itself.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from wayshift.core.arrays import Flags
from wayshift.core.errors import InputError
from wayshift.core.units import EPOCH

Where = tuple[float, float] | None  # latitude and longitude, for holidays and the sun

HORIZON = timedelta(days=8)  # how far ahead a change is looked for
_CALENDAR_END = datetime(2100, 1, 1)
_DATED = re.compile(r"(\d{4}-[^/]+)?/(\d{4}-[^/]+)?")
_SEASONS = "winter", "spring", "summer", "autumn"
_MONTHS = "Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"  # of those, in the north
_SEASON = re.compile(rf"(?i)\b({'|'.join(_SEASONS)})\b")
_LOCAL = re.compile(r"(?i)PH|SH|sun[rs]|dawn|dusk|" + "|".join(_SEASONS))
_IN_HOLIDAYS = re.compile(r"SH(?![ ,PH]*(off|closed))")


def dated(start: datetime | None, end: datetime | None) -> str:
    """The window from one moment up to another. None leaves that side open."""
    if start and end and (start.tzinfo is None) == (end.tzinfo is None) and end <= start:
        raise InputError(f"The end, {end}, is not after the start, {start}.")
    return "/".join(moment.isoformat() if moment else "" for moment in (start, end))


def outside(schedules: Iterable[str]) -> str:
    return "!" + "\n".join(schedules)


def announced(window: str) -> str:
    """The window as a change's, which opening the edge lifts. Every dated window is one."""
    return window if is_announced(window) else f"+{window}"


def is_announced(window: str) -> bool:
    return window.startswith("+") or _is_dated(window)


def is_schedule(text: str) -> bool:
    return _hours(text, None) is not None


def checked(window: Any) -> str:
    """A window as text, from text or from a pair of datetimes."""
    pair = isinstance(window, tuple | list) and len(window) == 2
    if pair and all(each is None or isinstance(each, datetime) for each in window):
        return dated(*window)
    if isinstance(window, str):
        hours = window.removeprefix("+")
        schedules = hours[1:].split("\n") if hours.startswith("!") else [hours]
        if _is_dated(window):
            return dated(*_ends(window))
        if all(map(is_schedule, schedules)):
            return window
    raise InputError(
        f"{str(window)[:80]!r} is not a window. Give a start and an end as datetimes, or opening "
        'hours such as "Mo-Fr 07:00-09:00".'
    )


def on_clock(moment: datetime, zone: str) -> datetime:
    """What the clocks of a zone show at a moment. With no zone, they are this computer's."""
    if moment.tzinfo is None or not 1 < moment.year < 9999:
        return moment.replace(tzinfo=None)
    return moment.astimezone(ZoneInfo(zone) if zone else None).replace(tzinfo=None)


def state(window: str, at: datetime, zone: str, where: Where) -> tuple[bool, datetime]:
    """Whether a window is in force at a time on the map's clock, and until when at least."""
    if _is_dated(window):
        start, end = (each and on_clock(each, zone) for each in _ends(window))
        later = [each for each in (start, end) if each and each > at]
        return (not start or start <= at) and (not end or at < end), min([*later, at + HORIZON])
    window = window.removeprefix("+")
    if not window.startswith("!"):
        word, until = _scheduled(window, at, where)
        return word != "closed", until
    words, ends = zip(
        *(_scheduled(each, at, where) for each in window[1:].split("\n")), strict=True
    )
    return "open" not in words, min(ends)


def spans(window: str, start: datetime, zone: str, where: Where) -> list[tuple[float, float]]:
    """When a window is in force within the `HORIZON` from `start`, in seconds on the map's clock.

    A span that lasts to the horizon is taken never to end.
    """
    found, at = [], start
    while at < start + HORIZON:
        holds, until = state(window, at, zone, where)
        if holds:
            end = (until - EPOCH).total_seconds() if until < start + HORIZON else np.inf
            found.append(((at - EPOCH).total_seconds(), end))
        at = until
    return found


def minutes_within(schedule: str, start: datetime, count: int) -> Flags:
    """For each of `count` minutes from `start`: whether it lies within these opening hours."""
    within, minute = np.zeros(count, bool), timedelta(minutes=1)
    for begin, end, word, _ in _hours(schedule, None).intervals(start, start + count * minute):
        stop = (end - start) // minute if end else count
        within[(begin - start) // minute : stop] = _word(word) == "open"
    return within


@lru_cache(maxsize=16)
def public_holidays(where: Where) -> Flags:
    """By day since 1970, up to the last that the library knows. They are the whole country's."""
    found = _hours("PH", where).intervals(EPOCH, _CALENDAR_END) if where else ()
    days = [
        day
        for begin, end, word, _ in found
        if _word(word) == "open"
        for day in range(*((each.replace(tzinfo=None) - EPOCH).days for each in (begin, end)))
    ]
    return np.bincount(np.array(days, int)) > 0


def zone_at(where: Where) -> str:
    """The name of the time zone at a place; empty if the place is not known."""
    from opening_hours import OpeningHours

    if where is None:
        return ""
    hours = OpeningHours("10:00-11:00", coords=where, auto_country=False)
    change = hours.next_change(datetime(2000, 1, 1))
    return str(change.tzinfo or "") if change else ""


def _is_dated(window: str) -> bool:
    return bool(_DATED.fullmatch(window))


def _word(state: Any) -> str:
    return str(state).lower().rpartition(".")[2]


def _scheduled(text: str, at: datetime, where: Where) -> tuple[str, datetime]:
    """The library's word for the state, in which "open" means within the hours, and its end."""
    hours = _hours(text, where if _LOCAL.search(text) else None)
    span = hours and next(iter(hours.intervals(at, at + HORIZON)), None)
    if not span:
        return "unknown", at + HORIZON
    until = span[1].replace(tzinfo=None) if span[1] else at + HORIZON
    # School holidays differ by district, and the library has no calendar of them. Hours that
    # only leave them out are those of term time.
    word = "unknown" if _IN_HOLIDAYS.search(text) else _word(span[2])
    return word, max(until, at + timedelta(seconds=1))


@lru_cache(maxsize=1 << 16)
def _ends(window: str) -> tuple[datetime | None, datetime | None]:
    try:
        start, end = (datetime.fromisoformat(each) if each else None for each in window.split("/"))
    except ValueError as error:
        raise InputError(f"{window[:80]!r} is not a window: {error}.") from error
    return start, end


@lru_cache(maxsize=4096)
def _hours(text: str, where: Where) -> Any:
    """Seasons are the meteorological ones of the hemisphere."""
    import opening_hours

    ahead = 2 if where and where[0] < 0 else 0
    text = _SEASON.sub(lambda word: _MONTHS[_SEASONS.index(word[1].lower()) - ahead], text)
    return opening_hours.OpeningHours(text, coords=where) if opening_hours.validate(text) else None

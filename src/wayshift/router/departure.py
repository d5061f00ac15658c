"""Times as users give them, on the clocks of the cost model and of the map."""

import math
import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.units import DAY, EPOCH, datetime_at
from wayshift.costs.logs import usual_day
from wayshift.costs.model import CostModel
from wayshift.costs.weekly import MONDAY
from wayshift.network.network import Network
from wayshift.network.timetable import WINDOWS, moment_on

When = str | time | datetime
_CLOCK = re.compile(r"(\d\d?)(?:[:h]([0-5]\d)(?::([0-5]\d))?)? ?(?:([ap])\.?m\.?)?")


class Departure(NamedTuple):
    """A time of day alone falls on one date for the forecasts, and on another for the windows."""

    time: float  # seconds on the cost model's clock
    moment: datetime | None = None  # on the map's clock, if the map has windows

    def moved_to(self, time: float) -> "Departure":
        return Departure(time, self.moment and self.moment + timedelta(seconds=time - self.time))


def departure_at(network: Network, model: CostModel, when: When) -> Departure | None:
    """None if neither the costs nor the closures depend on it."""
    timeline, when = model.timeline, _parsed(when)
    if WINDOWS not in network.details:
        seconds_of(when, model)  # it must still be a time
        varies = timeline is not None and (timeline.weekly.periods > 1 or time_of_day(when) is None)
        return Departure(moment_of(when, model)[0]) if varies else None
    if (seconds := time_of_day(when)) is None:
        start = moment_of(when, model)[0]
        assert isinstance(when, datetime)
        moment = moment_on(network, when)
        if timeline is not None:
            return Departure(start, moment)
    else:
        moment = datetime_at(float(next_on_map(network, seconds)))
        if timeline is not None and timeline.weekly.periods > 1:
            return Departure(moment_of(when, model)[0], moment)
    return Departure((moment - EPOCH).total_seconds(), moment)


def next_on_map(network: Network, times: Any) -> Any:
    """For each of these times of day: the next such on the map's clock, from this minute on."""
    now = network.moment or (network.timetable.now() if network.timetable else datetime.now())
    minute = (now.replace(second=0, microsecond=0) - EPOCH).total_seconds()
    return minute + (times - minute) % DAY


def network_at(network: Network, model: CostModel, when: When | None) -> Network:
    """The network with its timed closures as they stand for a trip's start, or else now."""
    if not when or not network.timetable:
        return network
    depart = departure_at(network, model, when)
    return network.at(depart.moment) if depart else network


def seconds_of(when: When, model: CostModel) -> float:
    """Since midnight for a time of day, and otherwise as `moment_of`."""
    seconds = time_of_day(when)
    return moment_of(when, model)[0] if seconds is None else seconds


def moment_of(when: When, model: CostModel) -> tuple[float, bool]:
    """Seconds on the local clock since the start of 1970, and whether `when` had a date.

    A datetime with a zone is moved to the model's, if it has one. A time of day is the next such
    time after the model's latest observation, on the kind of day that it has seen most.
    """
    when, timeline = _parsed(when), model.timeline
    if isinstance(when, datetime):
        if when.tzinfo:
            zone = timeline.timezone if timeline is not None else None
            when = (when.astimezone(ZoneInfo(zone)) if zone else when).replace(tzinfo=None)
        return (when - EPOCH).total_seconds(), True
    if not isinstance(when, time):
        raise InputError(
            f'{when!r} is not a time of day. Write it as "08:15", "8:15 pm" or "2024-03-04 08:15".'
        )
    if timeline is None or (
        timeline.weekly.periods == 1 and (timeline.fitted or timeline.inherited)
    ):
        raise InputError(
            "This router knows no costs by time of day. Give the report a date as well, or no time."
        )
    return float(next_time_of_day(model, np.float64(_since_midnight(when)))), False


def next_time_of_day(model: CostModel, times: Any) -> Any:
    """For each of these times: the next such after the latest observation, on a usual day."""
    today, now = divmod(model.now if model.now > -math.inf else MONDAY, DAY)
    first, second = (usual_day(model, DAY * (today + ahead)) for ahead in (0, 1))
    return np.where(times % DAY >= now, first, second) + times % DAY


def time_of_day(when: When) -> float | None:
    """Seconds since midnight, if `when` is a time of day with no date."""
    when = _parsed(when)
    return _since_midnight(when) if isinstance(when, time) else None


def _since_midnight(when: time) -> float:
    return when.hour * 3600.0 + when.minute * 60 + when.second


def _parsed(text: When) -> When:
    """Text as a time of day or a datetime, if it is one."""
    if not isinstance(text, str):
        return text
    match = _CLOCK.fullmatch(text.strip().lower())
    if match and (match[2] or match[4]) and int(match[1]) <= (12 if match[4] else 24):
        hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1]) % 24
        return time(hour, int(match[2] or 0), int(match[3] or 0))
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip()) if ":" in text else text
    return text


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds) % int(DAY), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"

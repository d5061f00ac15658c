"""Routes that set out at a given time."""

import datetime
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.heap import new_heap
from wayshift.core.units import DAY, EPOCH
from wayshift.costs.forecast import Forecast, costs_at
from wayshift.costs.logs import usual_day
from wayshift.costs.model import CostModel
from wayshift.costs.weekly import MONDAY
from wayshift.network.network import Network
from wayshift.planning.partway import Path, Spot, direct_paths, entering, leaving, linked
from wayshift.planning.time_dependent import earliest_arrival, time_path

When = str | datetime.time | datetime.datetime
_CLOCK = re.compile(r"(\d\d?)(?:[:h]([0-5]\d)(?::([0-5]\d))?)? ?(?:([ap])\.?m\.?)?")


@dataclass(frozen=True, eq=False)
class Journey:
    """By edge travelled."""

    edges: Ints
    shares: Floats  # how much of it is covered
    entered: Floats  # seconds on the local clock
    costs: Floats  # as travelled, at the speed of each minute in turn
    moments: tuple[Floats, Floats]  # the mean and variance of that part at the time of entry


def moment_of(when: When, model: CostModel) -> tuple[float, bool]:
    """Seconds on the local clock since the start of 1970, and whether `when` had a date.

    A datetime with a zone is moved to the model's, if it has one. A time of day is the next such
    time after the model's latest observation, on the kind of day that it has seen most.
    """
    when, timeline = parsed(when), model.timeline
    if isinstance(when, datetime.datetime):
        if when.tzinfo:
            zone = timeline.timezone if timeline is not None else None
            when = (when.astimezone(ZoneInfo(zone)) if zone else when).replace(tzinfo=None)
        return (when - EPOCH).total_seconds(), True
    if not isinstance(when, datetime.time):
        raise InputError(
            f'{when!r} is not a time of day. Write it as "08:15", "8:15 pm" or "2024-03-04 08:15".'
        )
    if timeline is None or (
        timeline.weekly.periods == 1 and (timeline.fitted or timeline.inherited)
    ):
        raise no_times()
    return float(next_time_of_day(model, np.float64(_since_midnight(when)))), False


def next_time_of_day(model: CostModel, time: Any) -> Any:
    """For each of these times: the next such after the latest observation, on a usual day."""
    today, now = divmod(model.now if model.now > -math.inf else MONDAY, DAY)
    first, second = (usual_day(model, DAY * (today + ahead)) for ahead in (0, 1))
    return np.where(time % DAY >= now, first, second) + time % DAY


def time_of_day(when: When) -> float | None:
    """Seconds since midnight, if `when` is a time of day with no date."""
    when = parsed(when)
    return _since_midnight(when) if isinstance(when, datetime.time) else None


def _since_midnight(when: datetime.time) -> float:
    return when.hour * 3600.0 + when.minute * 60 + when.second


def no_times() -> InputError:
    return InputError(
        "This router knows no costs by time of day. Learn from a trip log that has a "
        "time column, or leave out the departure time."
    )


def parsed(text: When) -> When:
    """Text as a time of day or a datetime, if it is one."""
    if not isinstance(text, str):
        return text
    match = _CLOCK.fullmatch(text.strip().lower())
    if match and (match[2] or match[4]) and int(match[1]) <= (12 if match[4] else 24):
        hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1]) % 24
        return datetime.time(hour, int(match[2] or 0), int(match[3] or 0))
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(text.strip()) if ":" in text else text
    return text


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds) % int(DAY), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def quickest(
    network: Network, forecast: Forecast, unit: float, origin: Spot, goal: Spot, depart: float
) -> Journey | None:
    """The way that arrives first, or None. A unit of cost is `unit` seconds."""
    paths = direct_paths(origin, goal) + _searched(network, forecast, unit, origin, goal, depart)
    journeys = (journey_along(forecast, unit, path, depart) for path in paths)
    return min(journeys, key=lambda journey: journey.costs.sum(), default=None)


def journey_along(forecast: Forecast, unit: float, path: Path, depart: float) -> Journey:
    spent, (mean, variance) = np.empty(len(path.edges) + 1), np.empty((2, len(path.edges)))
    time_path(forecast, unit, path, depart, spent)
    entered = depart + spent[:-1]
    costs_at(forecast, path.edges, entered, mean, variance)
    moments = mean * path.shares, variance * path.shares**2
    return Journey(*path, entered, np.diff(spent) / unit, moments)


def _searched(
    network: Network, forecast: Forecast, unit: float, origin: Spot, goal: Spot, depart: float
) -> list[Path]:
    """The quickest way that passes a node, if there is one."""
    layout, states = network.layout, len(network.layout.node)
    start, end = leaving(layout, origin), entering(layout, goal)
    spent, came_by = np.full(states, np.inf), np.empty(states, np.int64)
    search = start, end, depart, spent, came_by, new_heap(states)
    last = earliest_arrival(layout, network.usable, forecast, unit, *search)
    if last < 0:
        return []
    back, pair = [], came_by.item(end.state.item(last))
    while pair >= 0:
        back.append(layout.edge.item(pair))
        pair = came_by.item(layout.source.item(pair))
    return [linked(start, -1 - pair, np.array(back[::-1], np.int64), end, last)]

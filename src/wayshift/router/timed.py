"""Trips that meet windows of closure as they pass. A trip goes round a closure, and never waits."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from wayshift.core.units import EPOCH
from wayshift.costs.model import CostModel
from wayshift.network.network import Network
from wayshift.network.timetable import Timetable, moment_on
from wayshift.planning.partway import Partway, Spot
from wayshift.router.departure import (
    Journey,
    When,
    moment_of,
    no_times,
    parsed,
    quickest,
    time_of_day,
)


class Departure(NamedTuple):
    """A time of day alone falls on one date for the forecasts, and on another for the windows."""

    time: float  # seconds on the cost model's clock
    moment: datetime | None = None  # on the map's clock, if the map has windows

    def moved_to(self, time: float) -> "Departure":
        return Departure(time, self.moment and self.moment + timedelta(seconds=time - self.time))


def departure_at(network: Network, model: CostModel, when: When) -> Departure:
    timeline, when = model.timeline, parsed(when)
    if not network.timetable:
        time = moment_of(when, model)[0]
        if timeline is None:
            raise no_times()
        return Departure(time)
    if (seconds := time_of_day(when)) is None:
        time = moment_of(when, model)[0]
        assert isinstance(when, datetime)
        moment = moment_on(network, when)
        if timeline is not None:
            return Departure(time, moment)
    else:
        now = network.moment or network.timetable.now()
        moment = datetime(now.year, now.month, now.day) + timedelta(seconds=seconds)
        moment += timedelta(days=moment < now.replace(second=0, microsecond=0))
        if timeline is not None and timeline.weekly.periods > 1:
            return Departure(moment_of(when, model)[0], moment)
    return Departure((moment - EPOCH).total_seconds(), moment)


def lawful_journey(
    network: Network, model: CostModel, origin: Spot, goal: Spot, depart: Departure
) -> Journey | None:
    """The quickest way, searched again without each edge that it would find closed."""
    forecast, unit, timetable = model.forecast(), model.seconds, network.timetable
    if not timetable or not depart.moment:
        return quickest(network, forecast, unit, origin, goal, depart.time)
    shut = np.zeros(len(network.edges), bool)
    while True:
        ends = [s.within(~shut) if isinstance(s, Partway) else s for s in (origin, goal)]
        journey = quickest(network.with_shut(shut), forecast, unit, ends[0], ends[1], depart.time)
        if journey is None:
            return None
        spent = np.append(0, journey.costs.cumsum()) * unit
        moments = [depart.moment + timedelta(seconds=min(each, 1e9)) for each in spent.tolist()]
        if not (barred := _barred(timetable, journey, moments)):
            return journey
        shut = shut | timetable.closed(depart.moment, moments[-1])[0]
        shut[barred] = True


def _barred(timetable: Timetable, journey: Journey, moments: list[datetime]) -> list[int]:
    """The first edge that is closed as the trip passes. It would meet the rest at other times."""
    passages = zip(journey.edges.tolist(), moments, moments[1:], strict=False)
    return next(([edge] for edge, *times in passages if timetable.bars(edge, *times)), [])

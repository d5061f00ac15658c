"""Trips that meet windows of closure as they pass. A trip goes round a closure, and never waits."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.units import EPOCH
from wayshift.costs.model import CostModel
from wayshift.network.network import Network
from wayshift.network.timetable import WINDOWS, Timetable, moment_on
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


class Avoided(NamedTuple):
    """Closed edges that a trip went round."""

    edges: Ints
    passed: datetime  # it could not have left any of them sooner


def departure_at(network: Network, model: CostModel, when: When) -> Departure:
    timeline, when = model.timeline, parsed(when)
    if WINDOWS not in network.details:  # one that has had windows goes on taking a time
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
        now = network.moment or (network.timetable.now() if network.timetable else datetime.now())
        moment = datetime(now.year, now.month, now.day) + timedelta(seconds=seconds)
        moment += timedelta(days=moment < now.replace(second=0, microsecond=0))
        if timeline is not None and timeline.weekly.periods > 1:
            return Departure(moment_of(when, model)[0], moment)
    return Departure((moment - EPOCH).total_seconds(), moment)


def lawful_journey(
    network: Network, model: CostModel, origin: Spot, goal: Spot, depart: Departure
) -> Journey | None:
    """The quickest way that meets no closure, or None."""
    return avoiding_closures(network, model, origin, goal, depart)[0]


def avoiding_closures(
    network: Network, model: CostModel, origin: Spot, goal: Spot, depart: Departure
) -> tuple[Journey | None, list[Avoided]]:
    """The quickest way, searched again without each edge that it would find closed."""
    forecast, unit, timetable = model.forecast(), model.seconds, network.timetable
    avoided: list[Avoided] = []
    if not timetable or not depart.moment:
        return quickest(network, forecast, unit, origin, goal, depart.time), avoided
    shut = np.zeros(len(network.edges), bool)
    while True:
        ends = [s.within(~shut) if isinstance(s, Partway) else s for s in (origin, goal)]
        journey = quickest(network.with_shut(shut), forecast, unit, ends[0], ends[1], depart.time)
        if journey is None:
            return None, avoided
        spent = np.append(0, journey.costs.cumsum()) * unit
        moments = [depart.moment + timedelta(seconds=min(each, 1e9)) for each in spent.tolist()]
        if (barred := _first_barred(timetable, journey, moments)) is None:
            return journey, avoided
        shut = shut.copy()
        shut[barred.edges] = True
        throughout = timetable.closed(depart.moment, moments[-1])[0] & ~shut
        avoided += [barred, Avoided(np.flatnonzero(throughout), depart.moment)]
        shut |= throughout


def _first_barred(
    timetable: Timetable, journey: Journey, moments: list[datetime]
) -> Avoided | None:
    """The first edge that is closed as the trip passes. It would meet the rest at other times."""
    for edge, enters, leaves in zip(journey.edges.tolist(), moments, moments[1:], strict=False):
        if timetable.bars(edge, enters, leaves):
            return Avoided(np.array([edge]), leaves)
    return None

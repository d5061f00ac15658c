"""The quickest way from a given time. A trip goes round a closure, and never waits."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.heap import new_heap
from wayshift.costs.forecast import Forecast, costs_at
from wayshift.costs.model import CostModel
from wayshift.network.network import Network
from wayshift.network.timetable import Timetable
from wayshift.planning.partway import Partway, Path, Spot, direct_paths, entering, leaving, linked
from wayshift.planning.time_dependent import earliest_arrival, time_path
from wayshift.router.departure import Departure


@dataclass(frozen=True, eq=False)
class Journey:
    """By edge travelled."""

    edges: Ints
    shares: Floats  # how much of it is covered
    entered: Floats  # seconds on the local clock
    costs: Floats  # as travelled, at the speed of each minute in turn
    moments: tuple[Floats, Floats]  # the mean and variance of that part at the time of entry


class Avoided(NamedTuple):
    """Closed edges that a trip went round."""

    edges: Ints
    passed: datetime  # it could not have left any of them sooner


def quickest_journey(
    network: Network, model: CostModel, origin: Spot, goal: Spot, depart: Departure
) -> tuple[Journey | None, list[Avoided]]:
    """The quickest way, searched again without each edge that it would find closed."""
    forecast, unit, timetable = model.forecast(), model.seconds, network.timetable
    avoided: list[Avoided] = []
    if not timetable or not depart.moment:
        return _quickest(network, forecast, unit, origin, goal, depart.time), avoided
    shut = np.zeros(len(network.edges), bool)
    while True:
        ends = [s.within(~shut) if isinstance(s, Partway) else s for s in (origin, goal)]
        journey = _quickest(network.with_shut(shut), forecast, unit, ends[0], ends[1], depart.time)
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


def _quickest(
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

"""The quickest way from a given time. A trip waits for a closure to end if that is quickest."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout
from wayshift.core.heap import new_heap
from wayshift.core.units import EPOCH, time_unit
from wayshift.costs.forecast import costs_at
from wayshift.costs.model import CostModel
from wayshift.network.network import Network
from wayshift.planning.partway import Partway, Path, Spot, direct_paths, entering, leaving, linked
from wayshift.planning.time_dependent import (
    NO_CLOSURES,
    Closures,
    Roads,
    earliest_arrival,
    time_path,
)
from wayshift.router.departure import Departure


@dataclass(frozen=True, eq=False)
class Journey:
    """By edge travelled."""

    edges: Ints
    shares: Floats  # how much of it is covered
    entered: Floats  # seconds on the local clock
    waits: Floats  # before it is entered, in the unit of the costs
    costs: Floats  # as travelled, at the speed of each minute in turn
    moments: tuple[Floats, Floats]  # the mean and variance of that part at the time of entry

    @property
    def total(self) -> float:
        return float(self.waits.sum() + self.costs.sum())


def roads_from(network: Network, model: CostModel, depart: Departure) -> tuple[Flags, Roads]:
    """The edges that a trip may use at some time, and what it will find on them."""
    roads = Roads(model.forecast(), model.seconds, NO_CLOSURES)
    if not network.timetable or not depart.moment:
        return network.usable, roads
    if model.unit and not time_unit(model.unit):  # metres do not tell when an edge is reached
        return network.at(depart.moment).usable, roads
    spans = network.timetable.spans(depart.moment.date())
    lead = (depart.moment - EPOCH).total_seconds() - depart.time
    closures = Closures(spans.first.astype(np.int64, copy=False), spans.values, lead)
    return network.usable_without(None), roads._replace(closures=closures)


def quickest_journey(
    network: Network, model: CostModel, origin: Spot, goal: Spot, depart: Departure
) -> Journey | None:
    """The way that arrives first, or None."""
    usable, roads = roads_from(network, model, depart)
    origin, goal = (s.within(usable) if isinstance(s, Partway) else s for s in (origin, goal))
    paths = direct_paths(origin, goal)
    paths += _searched(network.layout, usable, roads, origin, goal, depart.time)
    journeys = filter(None, (journey_along(roads, path, depart.time) for path in paths))
    return min(journeys, key=lambda journey: journey.total, default=None)


def journey_along(roads: Roads, path: Path, depart: float) -> Journey | None:
    """None if a closure on the path does not end."""
    waits, crossings, mean, variance = np.zeros((4, len(path.edges)))
    time_path(roads, path, depart, waits, crossings)
    if np.isinf(waits + crossings).any():
        return None
    entered = depart + np.cumsum(waits + crossings) - crossings
    costs_at(roads.costs, path.edges, entered, mean, variance)
    moments = mean * path.shares, variance * path.shares**2
    return Journey(*path, entered, waits / roads.unit, crossings / roads.unit, moments)


def _searched(
    layout: Layout, usable: Flags, roads: Roads, origin: Spot, goal: Spot, depart: float
) -> list[Path]:
    """The quickest way that passes a node, if there is one."""
    states = len(layout.node)
    start, end = leaving(layout, origin), entering(layout, goal)
    spent, came_by = np.full(states, np.inf), np.empty(states, np.int64)
    search = start, end, depart, spent, came_by, new_heap(states)
    last = earliest_arrival(layout, usable, roads, *search)
    if last < 0:
        return []
    back, pair = [], came_by.item(end.state.item(last))
    while pair >= 0:
        back.append(layout.edge.item(pair))
        pair = came_by.item(layout.source.item(pair))
    return [linked(start, -1 - pair, np.array(back[::-1], np.int64), end, last)]

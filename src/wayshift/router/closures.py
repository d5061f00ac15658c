"""What closures do to the predicted trips of a table: a wait, another way, or no route.

Most trips meet no closure that begins or ends while they are under way, and are predicted in bulk.
The others are timed one by one, as `Router.route` times them.
"""

from collections.abc import Iterator
from math import isclose
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import EPOCH, datetime_at
from wayshift.costs.model import CostModel
from wayshift.costs.observations import TripEnds, Trips
from wayshift.network.network import Network
from wayshift.planning.journeys import opposites
from wayshift.planning.partway import Partway, Path, Spot
from wayshift.router.departure import Departure
from wayshift.router.timed import Journey, journey_along, quickest_journey, roads_from

Outcome = tuple[int, Journey | None]  # a row, and how its trip goes: None if it cannot be made


class Starts(NamedTuple):
    """By row: when the trip sets out, in seconds."""

    time: Floats  # on the cost model's clock
    moment: Floats  # on the map's

    def departure(self, row: int) -> Departure:
        return Departure(self.time.item(row), datetime_at(self.moment.item(row)))


def steady_spells(network: Network, moments: Floats) -> Iterator[tuple[Ints, Flags, float]]:
    """The rows that set out while the same edges are shut, those edges, and when that ends."""
    assert network.timetable
    order = np.argsort(moments, kind="stable")
    while len(order):
        shut, until = network.timetable.closed(datetime_at(moments[order[0]]))
        end = (until - EPOCH).total_seconds()
        count = max(int(moments[order].searchsorted(end)), 1)
        yield order[:count], shut, end
        order = order[count:]


def held_paths(
    network: Network, model: CostModel, trips: Trips, starts: Starts | None
) -> Iterator[Outcome]:
    """The paths that wait for a closure to end, or meet one that does not."""
    usable = network.usable_without(None) if starts else network.usable
    blocked = trips.along((~usable).astype(float)) > 0
    yield from ((row, None) for row in np.flatnonzero(blocked).tolist())
    if not starts or not network.timetable:
        return
    rows = np.flatnonzero(~blocked & (trips.along(network.timetable.rows.sizes.astype(float)) > 0))
    first = np.arange(len(trips) + 1) if trips.first is None else trips.first
    for row in rows[np.argsort(starts.moment[rows])].tolist():  # spans are kept for a few days
        items, depart = slice(first[row], first[row + 1]), starts.departure(row)
        edges = trips.edge[items].astype(np.int64)
        shares = np.ones(len(edges)) if trips.share is None else trips.share[items].astype(float)
        usable, roads = roads_from(network, model, depart)
        journey = journey_along(roads, Path(edges, shares), depart.time)
        if not journey or not usable[edges].all():
            yield row, None
        elif journey.waits.any():
            yield row, journey


def diverted_ends(
    network: Network, model: CostModel, ends: TripEnds, starts: Starts, longest: Floats
) -> Iterator[Outcome]:
    """The trips that fare otherwise than if the closures stayed as they were at the departure.

    `longest` is, by row, the seconds that it may then take, or NaN if it has no route.
    """
    opposite = opposites(network)
    for rows, shut, until in steady_spells(network, starts.moment):
        frozen = network.with_shut(shut)
        for row in rows[~(starts.moment[rows] + longest[rows] < until)].tolist():
            origin, goal = (
                _spot(network, opposite, ends.edge.item(row, end), ends.along.item(row, end))
                for end in (0, 1)
            )
            depart = starts.departure(row)
            timed = quickest_journey(network, model, origin, goal, depart)
            plain = quickest_journey(frozen, model, origin, goal, Departure(depart.time))
            if not (timed and plain and isclose(timed.total, plain.total)):
                yield row, timed


def _spot(network: Network, opposite: Ints, edge: int, along: float) -> Spot:
    if not 0 < along < 1:
        return int((network.head if along else network.tail)[edge])
    sides = (edge, along), (opposite.item(edge), 1 - along)
    passing = [(e, at) for road, at in sides if road >= 0 for e in network.twins.get(road, [road])]
    return Partway(*map(np.array, zip(*passing, strict=True)))

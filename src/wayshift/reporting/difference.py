"""Two routers laid over one network: everything that a picture of a change shows."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.methods.transfer.frontier import Shift
from wayshift.network.matching import carry, forward, match, merge
from wayshift.planning.demand import Demand, Flows
from wayshift.reporting.origins import Origins, Policy
from wayshift.router.effects import altered_edges, trip_effects
from wayshift.router.router import Router
from wayshift.router.units import unit_ratio


class Difference:
    """Arrays are by node or edge of `network`: the later one, with what it lost added, closed.

    It has `origins` if both routers have a goal, and `trips` if there is a demand or they do not.
    """

    def __init__(self, before: Router, after: Router, demand: Demand | None = None) -> None:
        if not isinstance(before, Router) or not isinstance(after, Router):
            raise InputError("Give two routers: the one before the change and the one after.")
        self.before, self.after = before, after
        self.match = merge(before.network, after.network)
        self.network = network = self.match.network
        self.unit_ratio = unit_ratio(before, after, self.match)
        anywhere = before.task.anywhere or after.task.anywhere
        self.has_demand = demand is not None or after.task.demand is not None
        by_pairs = anywhere or self.has_demand
        self.origins = None if anywhere else Origins.of(before, after, self.match)
        self.trips = trip_effects(before, after, demand) if by_pairs else None
        was_usable = carry(before.network.usable, self.match.edges, False)
        self.closed: Flags = was_usable & ~network.usable
        self.opened: Flags = ~was_usable & network.usable
        self.repriced: Flags = was_usable & network.usable & self.match.repriced

    def earlier(self, by_edge: NDArray[Any], missing: Any = 0) -> NDArray[Any]:
        """Values by edge of the earlier router, by edge of `network`."""
        return carry(by_edge, self.match.edges, missing)

    def later(self, by_edge: NDArray[Any], missing: Any = 0) -> NDArray[Any]:
        """The same for the later router."""
        return np.pad(by_edge, (0, len(self.closed) - len(by_edge)), constant_values=missing)

    @cached_property
    def costs(self) -> tuple[Floats, Floats]:
        """By edge: each router's estimate in the later unit, or 0 where it has no such edge."""
        earlier = self.unit_ratio * self.earlier(self.before.belief.mean)
        return earlier, self.later(self.after.belief.mean)

    @cached_property
    def variances(self) -> tuple[Floats, Floats]:
        earlier = self.unit_ratio**2 * self.earlier(self.before.belief.variance)
        return earlier, self.later(self.after.belief.variance)

    @cached_property
    def altered(self) -> Flags:
        """By edge: it is known or believed to have changed."""
        found = match(self.before.network, self.after.network)
        return self.later(altered_edges(self.before, self.after, found)[0], True)

    @cached_property
    def closed_nodes(self) -> Ints:
        was_open = ~carry(self.before.network.node_closed, self.match.nodes, True)
        return np.flatnonzero(was_open & self.network.node_closed)

    @cached_property
    def opened_nodes(self) -> Ints:
        was_closed = carry(self.before.network.node_closed, self.match.nodes, True)
        return np.flatnonzero(was_closed & ~self.network.node_closed)

    @cached_property
    def frontier(self) -> Ints:
        old_goal, goal = self.before.task.goal, self.after.task.goal
        if old_goal is None or goal is None:
            return np.zeros(0, np.int64)
        return np.flatnonzero(Shift(self.match, old_goal, goal).frontier())

    @cached_property
    def numberings(self) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
        """For each router: where its nodes, and its edges, stand in `network`."""
        old, new = self.before.network, self.after.network
        moved = forward(self.match.nodes, len(old.nodes)), forward(self.match.edges, len(old.edges))
        return moved, (np.arange(len(new.nodes)), np.arange(len(new.edges)))

    def policies(self) -> list[Policy]:
        routers = zip((self.before, self.after), self.numberings, strict=True)
        return [Policy.of(router, *at, len(self.network.nodes)) for router, at in routers]

    @cached_property
    def flows(self) -> Flows:
        """The pairs of `trips`, row for row."""
        assert self.trips
        return self.trips.demand.on(self.network)

    @cached_property
    def stranded(self) -> Ints:
        """By pair, for those cut off: the end that lost the larger share of its pairs."""
        assert self.trips
        origin, destination = (
            np.bincount(ends, self.trips.cut_off)[ends] / np.bincount(ends)[ends]
            for ends in self.flows[:2]
        )
        return np.where(origin >= destination, self.flows.origin, self.flows.destination)

    def loads(self, flows: Flows) -> tuple[Floats, Floats]:
        """By edge: how many of these trips pass it before and after. Each must have both routes."""
        earlier = flows if self.match.nodes is None else flows.renumbered(self.match.nodes)
        old, new = self.before.edge_loads(earlier), self.after.edge_loads(flows)
        return self.earlier(old), self.later(new)

    @cached_property
    def trip_loads(self) -> tuple[Floats, Floats]:
        """Of the trips that count towards the total delay."""
        assert self.trips
        return self.loads(self.flows.take(self.trips.delayed))

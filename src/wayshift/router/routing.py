"""Choosing how a route is found: from a policy, by the planner, or by a search in time."""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from wayshift.core.errors import InputError, NoRoute
from wayshift.core.units import time_unit
from wayshift.network.network import Network
from wayshift.planning.partway import Partway
from wayshift.router.arrival import latest_departure
from wayshift.router.deferred import DeferredRoutes
from wayshift.router.departure import When, departure_at, network_at, seconds_of
from wayshift.router.live import LiveState
from wayshift.router.places import (
    End,
    find_ends,
    no_route,
    no_timed_route,
    node_named,
    route_between,
    setting_out,
    timed_route,
    with_ends,
)
from wayshift.router.policy import need_goal
from wayshift.router.route import Route, follow
from wayshift.router.solutions import SolutionCache


class RouteFinder:
    """Answers `Router.route`, under the router's lock."""

    def __init__(
        self, state: LiveState, solutions: SolutionCache, lock: AbstractContextManager[Any]
    ) -> None:
        self._state, self._solutions = state, solutions
        self.deferred = DeferredRoutes(state, lock)

    def find(
        self,
        origin: Any,
        destination: Any,
        depart: When | None,
        arrive_by: When | None,
        confidence: float | None,
    ) -> Route:
        state, network = self._state, mapped(self._state.base.network)
        start = node_named(network, origin)
        goal = self._own_goal() if destination is None else node_named(network, destination)
        if start >= 0 and goal >= 0 and depart is arrive_by is confidence is None:
            return self._between_nodes(start, goal)
        network = state.task.network
        then = network_at(network, state.belief, arrive_by if depart is None else depart)
        ends = _end(then, origin, start, "origin"), _end(then, destination, goal, "goal")
        if arrive_by is not None and depart is None:
            untimed = partial(self._untimed, *ends)
            return latest_departure(state, ends, untimed, arrive_by, confidence)
        if arrive_by is not None or confidence is not None:
            raise InputError("Give either depart, or arrive_by with or without confidence.")
        if depart is None:
            return self._untimed(*ends)
        return self._leaving(*ends, depart)

    def _leaving(self, origin: End, goal: End, when: When) -> Route:
        state, belief = self._state, self._state.belief
        if (depart := departure_at(state.task.network, belief, when)) is None:
            route = self._untimed(origin, goal)
            timed = time_unit(belief.unit)
            return setting_out(route, seconds_of(when, belief), belief.seconds) if timed else route
        if (found := timed_route(state, origin, goal, depart)) is None:
            raise no_timed_route(state, origin, goal, "at that time")
        return found

    def _untimed(self, origin: End, goal: End) -> Route:
        if isinstance(origin.spot, Partway) or isinstance(goal.spot, Partway):
            return route_between(self._state, origin, goal)
        return with_ends(self._between_nodes(origin.spot, goal.spot), origin, goal)

    def _between_nodes(self, start: int, goal: int) -> Route:
        state = self._state
        if not self._solutions.serves(goal):
            if (way := state.planner.path(start, goal)) is None:
                raise no_route(state.task.network, End(start), End(goal))
            return self.deferred.route(start, way[0], way[1])
        value, best = self._solutions.to(goal)
        if value[start] == -np.inf:
            raise no_route(state.task.network, End(start), End(goal))
        edges = follow(state.base.network, best, start, goal)
        cost = abs(float(value[start] if state.base.slippery else state.belief.mean[edges].sum()))
        return self.deferred.route(start, edges, cost)

    def _own_goal(self) -> int:
        """The goal that the router was given, or else the one that its episodes most often met."""
        task, outcomes = self._state.base, self._state.outcomes
        if task.goal is not None:
            return task.goal
        need_goal(task, for_route=True)
        if not len(ends := outcomes[outcomes["terminated"]]):
            raise NoRoute("The router has not found the goal yet. Learn with more steps.")
        return int(task.layout.node[ends["next"][ends["count"].argmax()]])


def mapped(network: Network) -> Network:
    if network.actions:
        raise InputError("This router has no map, so no routes. Use policy() or next_edge().")
    return network


def _end(network: Network, place: Any, node: int, role: str) -> End:
    return End(node) if node >= 0 else find_ends(network, [place], role)[0]

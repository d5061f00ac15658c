"""The ends of a route: from places as they are given, to spots that a search takes, and back."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.errors import NoRoute
from wayshift.geo.places import Place, find_places
from wayshift.network.ids import spell
from wayshift.network.network import Network
from wayshift.planning.partway import Partway, Path, Spot, cheapest_path
from wayshift.router.departure import Departure, clock
from wayshift.router.live import LiveState
from wayshift.router.route import Route, route_along
from wayshift.router.timed import Journey, quickest_journey


class End(NamedTuple):
    """`place` is there unless the end was given as a plain node."""

    spot: Spot
    place: Place | None = None

    @property
    def partway(self) -> bool:
        return isinstance(self.spot, Partway)

    def name(self, network: Network) -> str:
        spot = self.spot
        return str(self.place) if isinstance(spot, Partway) else spell(network.nodes[spot])

    def closure(self, network: Network) -> str:
        """What is closed here, in words, if anything is."""
        if isinstance(self.spot, Partway):
            return "" if len(self.spot.edges) else f"the road at {self.place} is closed"
        return f"{self.name(network)} is closed" if network.node_closed[self.spot] else ""


def node_named(network: Network, place: Any) -> int:
    """The position of the node with this id, or -1 if the place is anything else."""
    if type(place) is Place:
        return -1
    if network.grid and network.grid.origin:  # 2.0,1.0 is in metres, though it spells a cell
        cell = type(place) is tuple and all(type(number) is int for number in place)
        return network.nodes.find(place) if cell else -1
    return network.nodes.find(place)


def find_ends(network: Network, places: Iterable[Any], role: str) -> list[End]:
    """A spot has only the edges that are open now, whenever its place was found."""
    ends = []
    for place in find_places(network, places, role):
        if not place.along:
            ends.append(End(network.node(place.node, role), place if place.point else None))
            continue
        edges = np.array([network.edges.index(edge, "edge") for edge, _ in place.along])
        shares = np.array([share for _, share in place.along], float)
        ends.append(End(Partway(edges, shares.clip(0, 1)).within(network.usable), place))
    return ends


def route_between(state: LiveState, origin: End, goal: End) -> Route:
    """By the cost estimates as things stand."""
    mean = state.belief.mean
    if (path := cheapest_path(state.planner, mean, origin.spot, goal.spot)) is None:
        raise no_route(state.task.network, origin, goal)
    return _route_on(state, origin, goal, path, path.cost(mean))


def timed_route(state: LiveState, origin: End, goal: End, depart: Departure) -> Route | None:
    """The route that arrives first, if there is one."""
    belief = state.belief
    journey = quickest_journey(state.task.network, belief, origin.spot, goal.spot, depart)
    if journey is None:
        return None
    route = _route_on(
        state, origin, goal, Path(journey.edges, journey.shares), journey.total, journey
    )
    return setting_out(route, depart.time, belief.seconds)


def setting_out(route: Route, time: float, unit: float) -> Route:
    """With its times of departure and arrival. A unit of cost is `unit` seconds."""
    return replace(route, depart=clock(time), arrive=clock(time + route.cost * unit))


def no_timed_route(state: LiveState, origin: End, goal: End, when: str) -> NoRoute:
    """It blames the timed closures if there would be a route without them."""
    network = state.task.network
    free = network.with_shut(np.zeros(len(network.edges), bool))
    joined = quickest_journey(free, state.belief, origin.spot, goal.spot, Departure(0.0))
    return no_route(network, origin, goal, f"every way is closed {when}" if joined else "")


def with_ends(route: Route, origin: End, goal: End) -> Route:
    """With its places, and without the nodes that lie behind its start or beyond its end."""
    nodes = route.nodes[origin.partway : len(route.nodes) - goal.partway]
    return replace(route, nodes=nodes, start=origin.place, end=goal.place)


def no_route(network: Network, origin: End, goal: End, why: str = "") -> NoRoute:
    why = origin.closure(network) or goal.closure(network) or why or "it is cut off"
    return NoRoute(f"No route from {origin.name(network)} to {goal.name(network)}: {why}.")


def _route_on(
    state: LiveState, origin: End, goal: End, path: Path, cost: float, timed: Journey | None = None
) -> Route:
    network = state.task.network
    first = network.tail[path.edges[0]] if isinstance(origin.spot, Partway) else origin.spot
    seen, shares = state.statistics.count, path.shares if origin.partway or goal.partway else None
    route = route_along(network, seen, state.belief, first, path.edges, cost, timed, shares)
    return with_ends(route, origin, goal)

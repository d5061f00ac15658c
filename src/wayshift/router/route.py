"""A route, and how it is read off a policy."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.errors import NoRoute
from wayshift.core.wording import counted
from wayshift.costs.model import CostModel
from wayshift.costs.trip_time import TripTime
from wayshift.geo.places import Place
from wayshift.geo.points import Point
from wayshift.network.checks import check_range
from wayshift.network.grid import Grid
from wayshift.network.ids import Id, spell
from wayshift.network.network import Network
from wayshift.planning.mdp import MDP, DeterministicMDP, Solution
from wayshift.planning.shortest_paths import walk
from wayshift.planning.task import Task
from wayshift.router.timed import Journey
from wayshift.router.waiting import StagedTime, Wait, staged, waits_of


@dataclass(frozen=True)
class Route:
    nodes: list[Id]  # those that it passes: there may be none between two spots on one road
    edges: list[Id]
    cost: float  # expected, by the router's estimates
    interval: tuple[float, float]  # holds the true mean cost with 90% belief
    unobserved: list[Id]  # its edges of which no sample was ever seen
    depart: str | None = None  # as "08:15:00", if the route was asked for at a time of day
    arrive: str | None = None
    unit: str = ""  # of the costs, if it is known
    trip_time: TripTime | StagedTime | None = field(default_factory=lambda: None, compare=False)
    start: Place | None = None  # where it begins and ends, unless that was given as a node
    end: Place | None = None
    shares: list[float] | None = None  # by edge: how much is covered, if an end is partway
    points: list[Point] | None = field(default_factory=lambda: None)  # ROS: its cells in map metres
    edge_costs: list[float] | None = None  # by edge, of the part covered, if they vary with time
    waits: tuple[Wait, ...] = ()  # for timed closures to end

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A field that `DeferredRoutes` has yet to work out."""
            self._complete()
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        self._complete()
        return vars(self)

    def _complete(self) -> None:
        if deferred := vars(self).get("_deferred"):
            deferred[0].complete(self)

    @property
    def ends(self) -> tuple[str, str]:
        """Its origin and its destination, as they would be typed."""
        return str(self.start or spell(self.nodes[0])), str(self.end or spell(self.nodes[-1]))

    def quantile(self, share: float) -> float:
        """The cost that one trip along the route stays within, with this probability.

        It allows for the noise of a trip, for incidents and failures, and for the errors of the
        estimates, those that edges share included.
        """
        check_range("The share of trips", share, 0, 1)
        return self.trip_time.quantile(share) if self.trip_time else self.cost

    def __repr__(self) -> str:
        ends = " to ".join(self.ends)
        when = f", {self.depart} to {self.arrive}" if self.depart else ""
        when += f", with {counted(len(self.waits), 'wait')}" if self.waits else ""
        cost = f"{self.cost:.6g} {self.unit}".strip()
        return f"<Route {ends}: {len(self.edges)} edges, cost {cost}{when}>"


def route_along(
    network: Network,
    seen: Ints,
    belief: CostModel,
    origin: int,
    edges: Ints,
    cost: float,
    journey: Journey | None = None,
    shares: Floats | None = None,
) -> Route:
    """In users' ids. `seen` counts the samples of each edge. A timed route has a `journey`.

    `shares` says how much of each edge is covered, if not all.
    """
    moments = journey.moments if journey else (belief.mean[edges], belief.variance[edges])
    if shares is not None and not journey:
        moments = moments[0] * shares, moments[1] * shares**2
    total = float(moments[0].sum())
    entered, stretch = journey.entered if journey else None, cost / total if total else 1.0
    waits = waits_of(journey, network.edges) if journey else ()
    trip_time: TripTime | StagedTime
    if journey and waits:
        interval, trip_time = staged(journey, belief)
    else:
        interval = belief.interval(edges, cost, moments)
        trip_time = TripTime.along(belief, edges, moments, entered, stretch, shares)
    nodes, grid = network.nodes.take(np.append(origin, network.head[edges])), network.grid
    return Route(
        nodes=nodes.tolist(),
        edges=network.edges.take(edges).tolist(),
        cost=cost,
        interval=interval,
        unobserved=network.edges.take(edges[seen[edges] == 0]).tolist(),
        unit=belief.unit,
        trip_time=trip_time,
        shares=None if shares is None else shares.tolist(),
        points=_map_metres(grid, nodes.values) if grid and grid.origin else None,
        edge_costs=journey.costs.tolist() if journey else None,
        waits=waits,
    )


def _map_metres(grid: Grid, cells: Ints) -> list[Point]:
    return [(x, y) for x, y in grid.centres(cells).round(9).tolist()]


def follow(network: Network, best: Ints, origin: int, goal: int) -> Ints:
    """The edges that a policy takes from one node to another."""
    layout = network.layout
    if best[goal] != NO_PAIR:  # a policy that had to find its goal has a move there too
        best = np.where(layout.node == goal, NO_PAIR, best)
    pairs = np.empty(len(best), np.uint32)
    length = walk(layout.target, best, origin, pairs)
    last = layout.node[layout.target[pairs[length - 1]]] if length > 0 else origin
    if length >= 0 and last == goal:
        return layout.edge[pairs[:length]]
    fault = "goes round in a loop" if length < 0 else f"has no move at {spell(network.nodes[last])}"
    raise NoRoute(
        f"No route is learnt from {spell(network.nodes[origin])}: the policy {fault}. "
        "Learn with more steps."
    )


def without_bumps(task: Task, solution: Solution) -> Solution:
    """A learnt policy on a grid, with no move where it would push at a wall or a closed edge."""
    moves = np.append(task.moving, False)[np.minimum(solution.best, len(task.moving))]
    return Solution(solution.value, np.where(moves, solution.best, NO_PAIR))


def drawable(model: MDP, solution: Solution | None) -> Solution:
    """A planned solution, by default the model's own, with moves that can be read as routes."""
    value, best = solution = solution or model.solution
    return Solution(value, _straightened(model, solution) if model.task.slippery else best)


def _straightened(model: MDP, solution: Solution) -> Ints:
    """An optimal policy for a slippery grid, made fit to be drawn as routes.

    The best way past a risk may be to push at a wall and slip sideways. Where the intended moves
    lead nowhere, take those that give up the least expected cost.
    """
    task, (value, best) = model.task, solution
    arrives = DeterministicMDP(task, task.network.costs).evaluate(best) > -np.inf
    if arrives[task.states].all():
        return best
    pairs = np.flatnonzero(task.moving & task.alive[task.layout.source])
    loss = value[task.layout.source[pairs]] - model.action_values(value)[pairs]
    costs = np.zeros(len(task.network.edges))
    costs[task.layout.edge[pairs]] = np.clip(loss, 0, -2 * value[task.states].min())
    return np.where(arrives, best, DeterministicMDP(task, costs).solution.best)

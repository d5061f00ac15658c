"""`Router`: the public face of what has been learnt. The modules beside it do the work."""

import math
import threading
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.core.units import time_unit
from wayshift.costs.model import CostModel
from wayshift.costs.statistics import Statistics
from wayshift.network.change import Change
from wayshift.network.checks import cost_fault
from wayshift.network.ids import Id, spell
from wayshift.network.matching import Match
from wayshift.network.network import Network
from wayshift.planning.assignment import least_costs, sums_along
from wayshift.planning.demand import Demand, Flows, checked_demand
from wayshift.planning.loads import edge_loads
from wayshift.planning.mdp import MDP, Solution
from wayshift.planning.task import Task, check_suits_demand
from wayshift.router.departure import When, departure_at, moment_of, network_at
from wayshift.router.live import LiveState, UnfittedState
from wayshift.router.locking import InState, locked
from wayshift.router.matrix import matrix_between
from wayshift.router.model_file.parts import RouterParts
from wayshift.router.model_file.store import read_model, write_model
from wayshift.router.policy import first_edges, move_ids, need_goal, next_move
from wayshift.router.route import Route
from wayshift.router.routing import RouteFinder, mapped
from wayshift.router.solutions import SolutionCache
from wayshift.router.statistics import no_outcomes
from wayshift.router.summary import Summary, Trace

if TYPE_CHECKING:
    import polars as pl


class Router:
    """Routes between any places, a policy if it has a goal, and the beliefs behind them.

    `learn`, `adapt`, `solve` and `load` make routers. `belief` and `statistics` hold arrays in
    the order of `network.edge_ids`. Any threads may query a router while another updates it.
    """

    belief = InState[CostModel]()
    summary = InState[Summary]()
    q = InState[Floats | None]()  # by pair, if the method learnt action values rather than planned
    statistics = InState[Statistics]()
    outcomes = InState[NDArray[Any]]()  # OUTCOME rows

    def __init__(
        self,
        task: Task,
        solution: Solution,
        belief: CostModel,
        summary: Summary,
        *,
        q: Floats | None = None,
        statistics: Statistics | None = None,
        outcomes: NDArray[Any] | None = None,
        trace: Trace | None = None,
        fit: Callable[[], CostModel] | None = None,
    ) -> None:
        """If `fit` is given, its result replaces `belief` when a cost is first asked for."""
        self.trace = trace or Trace()
        statistics = statistics or Statistics.empty(len(task.network.edges))
        outcomes = no_outcomes() if outcomes is None else outcomes
        parts = RouterParts(task, solution, belief, summary, q, statistics, outcomes, self.trace)
        self._state = UnfittedState(parts, fit) if fit else LiveState(parts)
        self._solutions, self._lock = SolutionCache(self._state), threading.RLock()
        self._routes = RouteFinder(self._state, self._solutions, self._lock)

    @property
    @locked
    def task(self) -> Task:
        return self._state.task

    @property
    @locked
    def solution(self) -> Solution:
        """Values and greedy pairs, by state."""
        return self._state.solution

    @property
    def network(self) -> Network:
        return self.task.network

    @property
    def goal(self) -> Id | None:
        task = self._state.base
        return None if task.goal is None else task.network.nodes[task.goal]

    @property
    def demand(self) -> Demand | None:
        """The trips that it was learnt for, if any were given."""
        task = self._state.base
        return None if task.demand is None else Demand.of_flows(task.demand, task.network.nodes)

    @property
    @locked
    def unit(self) -> str:
        """That of every cost it gives, such as "s"; empty if it is not known."""
        return self._state.cost_model.unit

    @property
    def steps(self) -> int:
        """The samples used by the call that made this router."""
        return self.summary.steps

    @property
    def changed_edges(self) -> list[Id]:
        """The edges that `adapt` believes changed unannounced, the largest change first."""
        return self._state.base.network.edges.take(self.trace.changed).tolist()

    @locked
    def model(self, goal: int | None = None) -> MDP:
        """The routing task, or the one to another node, as the router's estimates have it."""
        return self._state.model(goal)

    @locked
    def action_values(self) -> Floats:
        """By pair: Q, as learnt, or as it follows from the values."""
        return self.model().action_values(self.solution.value) if self.q is None else self.q

    def route(
        self,
        origin: Any,
        destination: Any = None,
        depart: When | None = None,
        *,
        arrive_by: When | None = None,
        confidence: float | None = None,
    ) -> Route:
        """The way to the goal by the policy, or to any `destination` by the cost estimates.

        Each end is a node id, a `Place`, or anything that `find_place` takes.

        With `depart`, a datetime or a time of day such as "08:15", it is the way that arrives
        first, by the forecasts for the moments that the trip passes through, and it may wait for
        a closure to end. With `arrive_by`, it sets out as late as it can to be on time with
        `confidence`, or by default on average.
        """
        with self._lock:
            self._keep_time()
            return self._routes.find(origin, destination, depart, arrive_by, confidence)

    @locked
    def matrix(
        self,
        origins: Iterable[Any],
        destinations: Iterable[Any] | None = None,
        depart: When | None = None,
    ) -> Floats:
        """The expected cost from each origin, by row, to each destination; inf with no route.

        Places are as for `route`. The destinations are by default the origins.
        """
        self._keep_time()
        mapped(self._state.base.network)
        return matrix_between(self._state, origins, destinations, depart)

    @locked
    def sums_along(self, flows: Flows, by_edge: Floats) -> Floats:
        """For each row of `by_edge`, its sum along the route of each trip; inf if there is none."""
        self._keep_time()
        state, goal = self._state, self._state.base.goal
        planner, learnt = state.planner, state.q is not None
        policy = (goal, self._solutions.to(goal).best) if learnt and goal is not None else None
        return sums_along(planner, flows, by_edge, policy)

    @locked
    def edge_loads(self, flows: Flows) -> Floats:
        """By edge: the trips whose routes pass it. Every trip must have a route."""
        self._keep_time()
        goal = self._state.base.goal
        policy = None if goal is None else (goal, self._solutions.to(goal).best)
        return edge_loads(self._state.planner, flows, policy)

    def edge_costs(self, depart: When | None = None) -> Floats:
        """By edge: its expected cost as things stand, or if entered at `depart`."""
        return self.edge_moments(depart)[0]

    @locked
    def edge_moments(self, depart: When | None = None) -> tuple[Floats, Floats]:
        """As `edge_costs`, with the variance of each."""
        belief = self._state.belief
        if depart is None or not (departure := departure_at(self.network, belief, depart)):
            return belief.mean.copy(), belief.variance.copy()
        return belief.costs_at(departure.time)

    @locked
    def first_edges(self) -> Ints:
        """By node position: the position of the edge to take when starting there, or -1."""
        return first_edges(self._state.base.network, self._moves())

    @locked
    def costs(self, demand: Demand | None = None) -> Floats:
        """By node position: the policy's expected cost to the goal; inf where it has no route.

        Given a `demand`, it is by pair: the expected cost of one trip, by the cost estimates.
        """
        self._keep_time()
        if demand is not None:
            check_suits_demand(self._state.base)
            return least_costs(self._state.planner, checked_demand(demand).on(self.network))
        need_goal(self._state.base)
        task, (value, best) = self.task, self.solution
        if not task.rewards and not task.slippery:
            value = self.model().evaluate(best)
        return 0.0 - value[: len(task.network.nodes)]

    @locked
    def policy(self) -> dict[Id, Id]:
        """{node: the edge to take when starting there}, or {state: action} without a map."""
        network, edges = self._state.base.network, self.first_edges()
        nodes = np.flatnonzero(edges >= 0)
        return dict(zip(network.nodes.take(nodes), move_ids(network, edges[nodes]), strict=True))

    @locked
    def next_edge(self, node: Id, arrived_by: Id | None = None) -> Id | None:
        """The move to make at `node`, obeying the turns allowed after `arrived_by`.

        On OpenStreetMap, turning back along that edge counts as 20 s. None at the goal.
        """
        return next_move(self._state, self._moves(), node, arrived_by)

    @locked
    def update(self, change: Change) -> None:
        """Apply an announced change in place, repairing routes from the cost estimates."""
        if not isinstance(change, Change):
            raise InputError(f"Expected a wayshift.Change, not {type(change).__name__}.")
        self._routes.deferred.complete_all()
        self._state.apply(change)

    @locked
    def network_at(self, depart: When | None = None) -> Network:
        """The network with its timed closures as they stand now, or for a trip's start."""
        self._keep_time()
        return network_at(self.network, self._state.belief, depart) if depart else self.network

    @locked
    def set_time(self, moment: datetime | str | None) -> None:
        """Judge timed closures at this date and time from now on; with None, by the clock again."""
        self._routes.deferred.complete_all()
        self._state.judge(moment)

    def observe(
        self, edge: Id, cost: float = math.nan, depart: When | None = None, failed: bool = False
    ) -> None:
        """Take in one observed cost of an edge, in the router's unit. Routes follow it at once.

        `depart` is when the edge was entered. With a date, the report counts at that time, and only
        once. If the attempt `failed`, `cost` is what it wasted, and may be left out.
        """
        cost = 0.0 if failed and cost != cost else cost
        with self._lock:
            at = self._state.base.network.edges.index(edge, "edge")
            if fault := cost_fault(cost):
                raise InputError(f"Edge {spell(edge)} has cost {cost!r}: {fault}.")
            time, dated = (
                (None, False) if depart is None else moment_of(depart, self._state.cost_model)
            )
            self._routes.deferred.complete_all()
            self._state.observe(at, float(cost), time, dated, bool(failed))

    def observe_trips(self, trips: Any, **options: Any) -> None:
        """Take in dated trips as they end: a `TripLog`, or what one takes with these `options`.

        They show at once how slow the whole network is. The rest follows at the next refit.
        """
        from wayshift.formats.trips.zones import in_zone
        from wayshift.worlds.trip_log import Recorded, TripLog

        belief, network = self.belief, self.network
        zone = belief.timeline.timezone if belief.timeline is not None else None
        if not isinstance(trips, Recorded):
            trips = TripLog(network, trips, **options)
        if not np.array_equal(trips.network.edge_ids, network.edge_ids):
            raise InputError("These trips were read on another network. Give them to adapt.")
        record = trips.record(None, belief.mean * belief.seconds if time_unit(self.unit) else None)
        with self._lock:
            self._routes.deferred.complete_all()
            self._state.observe_log(in_zone(record, zone))

    @locked
    def predict(self, trips: Any, **options: Any) -> "pl.DataFrame":
        """Row for row of a log, which needs no durations: `expected`, `median`, and the 90% range
        from `low` to `high`. They are null where a row is unusable or has no route. A trip with a
        time meets timed closures as a `route` does.

        `trips` and `options` are as for a `TripLog`.
        """
        import polars as pl

        from wayshift.router.prediction import predicted, queries_of

        self._keep_time()
        network, belief = mapped(self.network), self._state.belief
        queries = queries_of(trips, network, belief, options)
        return pl.concat(predicted(network, belief, each) for each in queries)

    @locked
    def save(self, path: PathLike) -> None:
        """Write a self-contained model file. An earlier file stays whole until this one is."""
        known = self.task, self.solution, self._state.stored_belief(), self.summary, self.q
        write_model(RouterParts(*known, self.statistics, self.outcomes, self.trace), path)

    @locked
    def carried_belief(self, match: Match) -> CostModel:
        """A copy of the cost model, on a changed network."""
        return self._state.stored_belief().carried(match)

    @locked
    def share_topology(self, later: "Router") -> None:
        """Spare a new router the building of a hierarchy, if its map is laid out as ours is."""
        later._state.share_topology(self._state)

    @locked
    def __getstate__(self) -> dict[str, Any]:
        _ = self._state.cost_model  # a fit that is still to come cannot be pickled
        return {name: part for name, part in vars(self).items() if name not in ("_lock", "_routes")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
        self._routes = RouteFinder(self._state, self._solutions, self._lock)

    def __repr__(self) -> str:
        goal = "" if self.goal is None else f" to {spell(self.goal)}"
        return f"<Router{goal} by {self.summary.method}, {self.steps:,} steps, on {self.network!r}>"

    def _moves(self) -> Ints:
        """By state: the pair that the policy takes now."""
        need_goal(self._state.base)
        self._keep_time()
        return self._solutions.to(self._state.base.goal).best

    def _keep_time(self) -> None:
        if self._state.timed and self._state.overdue() and not self._state.base.rewards:
            self.set_time(None)


def load(path: PathLike, at: datetime | str | None = None) -> Router:
    """Open a model file written by `Router.save`. `at` is as for `Router.set_time`."""
    router = Router(**vars(read_model(path)))
    if at is None:
        router._keep_time()
    else:
        router.set_time(at)
    return router

"""Sending a demand along shortest paths. Costs stay fixed, however many trips take a road."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.network.network import Network
from wayshift.planning.demand import Flows
from wayshift.planning.mdp import Gap, new_tree
from wayshift.planning.planner import Planner
from wayshift.planning.prices import list_prices
from wayshift.planning.shortest_paths import dijkstra
from wayshift.planning.task import Task
from wayshift.planning.trees import Branches

Policy = tuple[int, Ints]  # a goal, and the pair to take in each state

_FEWEST, _MOST = 50, 200  # origins, and destinations, that stand for all; fewer on a large map
_STATES_A_PATH = 150  # a tree settles this many in the time that one path takes
_PATH_GROWTH = 2.5  # or, on a large map, this many times the root of its states
_CELLS_A_PAIR = 30  # a matrix fills this many in the time of one pair


def demand_of(task: Task) -> Flows:
    """The task's own or, failing that, one trip between each two of a fixed sample of nodes."""
    if task.demand is not None:
        return task.demand
    nodes, random = np.flatnonzero(~task.network.node_closed), np.random.default_rng(0)
    count = min(len(nodes), _MOST, max(_FEWEST, 10**7 // max(len(nodes), 1)))
    origin, destination = np.meshgrid(*(random.choice(nodes, count, False) for _ in range(2)))
    flows = Flows(origin.ravel(), destination.ravel(), np.ones(count**2))
    return flows.take(flows.origin != flows.destination).merged()


def by_destination(flows: Flows) -> Iterator[tuple[int, Ints]]:
    """Each destination, with its rows. Those that name an absent node are left out."""
    order = np.argsort(flows.destination, kind="stable")
    order = order[np.minimum(flows.origin, flows.destination)[order] >= 0]
    nodes, begins = np.unique(flows.destination[order], return_index=True)
    return zip(nodes.tolist(), np.split(order, begins[1:]), strict=False)


def least_costs(planner: Planner, flows: Flows) -> Floats:
    """By row: the cost of the best way, or inf."""
    origins, targets = planner.nodes
    starts, ends = (np.flatnonzero(np.bincount(nodes)) for nodes in flows[:2])
    if len(starts) * len(ends) <= _CELLS_A_PAIR * len(flows.weight):
        row, column = starts.searchsorted(flows.origin), ends.searchsorted(flows.destination)
        return planner.matrix(origins.take(starts), targets.take(ends))[row, column]
    return planner.pair_costs(origins.take(flows.origin), targets.take(flows.destination))


def sums_along(
    planner: Planner, flows: Flows, by_edge: Floats, policy: Policy | None = None
) -> Floats:
    """For each row of `by_edge`, its sum along the way of each trip; inf where there is none.

    The values must not be negative. Trips to the goal of `policy` follow that.
    """
    sums = np.full((len(by_edge), len(flows.weight)), np.inf)
    by_pair = by_edge[:, planner.network.layout.edge].T
    by_pair = np.ascontiguousarray(np.where(planner.cost[:, None] < np.inf, by_pair, np.inf))
    for rows, way in ways_of(planner, flows, policy):
        if isinstance(way, Branches):
            sums[:, rows] = way.sums(by_pair, flows.origin[rows]).T
        else:
            sums[:, rows] = by_edge.take(way, axis=1).sum(axis=1)
    return sums


def ways_of(
    planner: Planner, flows: Flows, policy: Policy | None
) -> Iterator[tuple[Any, Branches | Ints]]:
    """The rows to one destination with their branches or, if they are few, a row with its edges.

    Each is good until the next is asked for.
    """
    layout = planner.network.layout
    groups, states = list(by_destination(flows)), len(layout.node)
    few = states / max(_STATES_A_PATH, _PATH_GROWTH * states**0.5)
    planner.expect_paths(sum(len(rows) for _, rows in groups if len(rows) < few))
    tree = new_tree(layout, np.empty(len(layout.edge)))
    list_prices(planner.prices, tree.cost)
    for destination, rows in groups:
        best = policy[1] if policy and policy[0] == destination else None
        if best is None and len(rows) < few:
            for row, origin in zip(rows.tolist(), flows.origin[rows].tolist(), strict=True):
                if way := planner.path(origin, destination):
                    yield row, way[0]
            continue
        there = layout.node == destination
        if best is None:
            dijkstra(tree, np.flatnonzero(there))
            best = tree.best
        yield rows, Branches.of(layout, best, there, flows.origin[rows])


class Optimum:
    """What a demand costs on true costs, against which the routes of an estimate are judged."""

    def __init__(self, network: Network, costs: Floats, flows: Flows) -> None:
        self.flows, self._task = flows, Task(network, None)
        self.costs = np.where(network.usable, costs, np.inf)  # by edge
        self._planner = Planner(network, self._task.pair_costs(costs))

    @cached_property
    def least(self) -> Floats:
        return least_costs(self._planner, self.flows)

    def gap(self, achieved: Floats) -> Gap:
        """`achieved` is, by row, the true cost of the route given; inf if none can be driven."""
        return Gap.between(0.0 - achieved, 0.0 - self.least, self.flows.weight)

    def gap_by(self, estimates: Floats, policy: Policy | None = None) -> Gap:
        """That of the routes which these costs, by edge of the same network, make the best."""
        costs = self._task.pair_costs(estimates)
        planner = Planner(self._task.network, costs, self._planner.topology)
        return self.gap(sums_along(planner, self.flows, self.costs[None], policy)[0])

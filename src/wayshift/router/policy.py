"""A router's moves towards its goal, in users' ids."""

import numpy as np

from wayshift.core.arrays import NO_PAIR, Ints
from wayshift.core.errors import InputError, NoRoute
from wayshift.network.ids import Id, spell
from wayshift.network.network import Network
from wayshift.planning.task import Task


def need_goal(task: Task, for_route: bool = False) -> None:
    if task.anywhere and for_route:
        raise InputError(
            "This router has no goal, so a route needs a destination. Give one with --to "
            "(destination= in Python)."
        )
    if task.anywhere:
        raise InputError(
            "This router has no goal, so it has no policy and no cost by node. Give it one with "
            "`wayshift adapt MODEL --goal PLACE -o NEW` (goal= in Python)."
        )


def first_edges(network: Network, best: Ints) -> Ints:
    """By node: the edge that the policy `best` takes when starting there, or -1."""
    edges = network.layout.edge
    return np.append(edges, -1)[np.minimum(best[: len(network.nodes)], len(edges))]


def next_move(task: Task, best: Ints, node: Id, arrived_by: Id | None) -> Id | None:
    """As `Router.next_edge`."""
    network, layout = task.network, task.layout
    state = at = network.node(node)
    if arrived_by is not None:
        edge = network.edges.index(arrived_by, "edge")
        if network.head[edge] != at:
            raise InputError(f"Edge {spell(arrived_by)} does not end at node {spell(node)}.")
        state = layout.arrival[edge]
    if at == task.goal:
        return None
    if (pair := best[state]) == NO_PAIR or layout.edge[pair] < 0:
        raise NoRoute(f"No move from {spell(node)}: it is cut off, or none is learnt.")
    return move_ids(network, layout.edge[pair : pair + 1])[0]


def move_ids(network: Network, edges: Ints) -> list[Id]:
    """The ids of these edges or, without a map, the actions that they stand for."""
    if network.actions:
        return (edges % len(network.actions) + network.actions.start).tolist()
    return network.edges.take(edges).tolist()

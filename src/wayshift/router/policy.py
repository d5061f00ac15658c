"""A router's moves towards its goal, in users' ids."""

import numpy as np

from wayshift.core.arrays import NO_PAIR, Ints
from wayshift.core.errors import InputError, NoRoute
from wayshift.network.ids import Id, spell
from wayshift.network.lawful import U_TURN
from wayshift.network.network import Network
from wayshift.planning.mdp import Solution
from wayshift.planning.task import Task
from wayshift.router.live import LiveState
from wayshift.router.turning import best_after, turns_back_free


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


def next_move(live: LiveState, best: Ints, node: Id, arrived_by: Id | None) -> Id | None:
    """As `Router.next_edge`."""
    network, layout = live.base.network, live.base.layout
    state = at = network.node(node)
    if arrived_by is not None:
        edge = network.edges.index(arrived_by, "edge")
        if network.head[edge] != at:
            raise InputError(f"Edge {spell(arrived_by)} does not end at node {spell(node)}.")
        state = layout.arrival[edge]
    if at == live.base.goal:
        return None
    if (pair := best[state]) == NO_PAIR or layout.edge[pair] < 0:
        raise NoRoute(f"No move from {spell(node)}: it is cut off, or none is learnt.")
    if arrived_by is not None and turns_back_free(live.task.network, edge, pair):
        # Learnt action values may be far from what following them costs.
        value = live.solution.value if live.q is None else live.model().evaluate(best)
        costs, u_turn = live.belief.mean, U_TURN / live.belief.seconds
        pair = best_after(live.task.network, Solution(value, best), costs, edge, u_turn)
    return move_ids(network, layout.edge[pair : pair + 1])[0]


def move_ids(network: Network, edges: Ints) -> list[Id]:
    """The ids of these edges or, without a map, the actions that they stand for."""
    if network.actions:
        return (edges % len(network.actions) + network.actions.start).tolist()
    return network.edges.take(edges).tolist()

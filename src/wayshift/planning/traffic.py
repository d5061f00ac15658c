"""How many trips to one goal take each edge."""

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.jit import kernel
from wayshift.planning.mdp import Solution, new_tree
from wayshift.planning.shortest_paths import Tree, dijkstra
from wayshift.planning.task import Task


def route_traffic(task: Task, costs: Floats, origins: Ints) -> tuple[Solution, Floats]:
    """The shortest paths under these costs, and by edge the share of `origins` that take it."""
    layout, states = task.layout, len(task.terminal)
    tree = new_tree(layout, task.pair_costs(costs))
    settled = dijkstra(tree, np.flatnonzero(task.terminal))
    trips = np.bincount(origins, minlength=states) / max(len(origins), 1)
    traffic = np.zeros(len(costs))
    load_tree(tree, settled, trips, traffic)
    return Solution(tree.value, tree.best), traffic


@kernel
def load_tree(tree: Tree, settled: int, trips: Floats, traffic: Floats) -> None:
    """Send each state's trips down the tree, adding them to the states and edges that they pass."""
    for at in range(settled - 1, -1, -1):
        state = tree.order[at]
        if tree.best[state] != NO_PAIR:
            trips[tree.layout.target[tree.best[state]]] += trips[state]
            traffic[tree.layout.edge[tree.best[state]]] += trips[state]

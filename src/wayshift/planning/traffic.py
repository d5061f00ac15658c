"""How many trips to one goal take each edge."""

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.jit import kernel
from wayshift.planning.mdp import Solution, new_tree
from wayshift.planning.shortest_paths import dijkstra
from wayshift.planning.task import Task


def route_traffic(task: Task, costs: Floats, origins: Ints) -> tuple[Solution, Floats]:
    """The shortest paths under these costs, and by edge the share of `origins` that take it."""
    layout, states = task.layout, len(task.terminal)
    tree = new_tree(layout, task.pair_costs(costs))
    outward = tree.order[: dijkstra(tree, np.flatnonzero(task.terminal))]
    trips = np.bincount(origins, minlength=states) / max(len(origins), 1)
    traffic = np.zeros(len(costs))
    _send_inward(outward, tree.best, layout.target, layout.edge, trips, traffic)
    return Solution(tree.value, tree.best), traffic


@kernel
def _send_inward(
    outward: Ints, best: Ints, target: Ints, edge: Ints, trips: Floats, traffic: Floats
) -> None:
    for state in outward[::-1]:
        pair = best[state]
        if pair != NO_PAIR:
            traffic[edge[pair]] += trips[state]
            trips[target[pair]] += trips[state]

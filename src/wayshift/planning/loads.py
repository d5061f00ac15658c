"""How many of a demand's trips pass each edge."""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout
from wayshift.planning.assignment import Policy, are_few, by_destination
from wayshift.planning.demand import Flows
from wayshift.planning.mdp import new_tree
from wayshift.planning.planner import Planner
from wayshift.planning.prices import list_prices
from wayshift.planning.shortest_paths import dijkstra


def edge_loads(planner: Planner, flows: Flows, policy: Policy | None = None) -> Floats:
    """By edge, on the ways that `sums_along` takes. Every trip must have one."""
    layout, loads = planner.network.layout, np.zeros(len(planner.network.edges))
    tree = new_tree(layout, np.empty(len(layout.edge)))
    list_prices(planner.prices, tree.cost)
    for destination, rows in by_destination(flows):
        best = policy[1] if policy and policy[0] == destination else None
        origins, weights = flows.origin[rows], flows.weight[rows]
        if best is None and are_few(rows, len(layout.node)):
            for origin, weight in zip(origins.tolist(), weights.tolist(), strict=True):
                if way := planner.path(origin, destination):
                    loads[way[0]] += weight
            continue
        there = layout.node == destination
        if best is None:
            dijkstra(tree, np.flatnonzero(there))
            best = tree.best
        edge, onward = moves_of(layout, best, there)
        passing = _passing(np.where(edge < 0, len(edge), onward), origins, weights)
        loads += np.bincount(edge + 1, passing, len(loads) + 1)[1:]
    return loads


def moves_of(layout: Layout, best: Ints, terminal: Flags) -> tuple[Ints, Ints]:
    """By state: the edge that a policy takes, or -1; and where it leads, or the state itself."""
    edge = np.append(layout.edge, -1)[np.minimum(best, len(layout.edge))]
    edge[terminal] = -1
    return edge, np.where(edge < 0, np.arange(len(edge)), np.append(layout.arrival, 0)[edge])


def _passing(onward: Ints, origins: Ints, weights: Floats) -> Floats:
    """By state: the weight that passes it. Routes end one past the last state.

    Each round doubles the number of moves that the weights have been carried.
    """
    end = len(onward)
    ahead, total = np.append(onward, end), np.bincount(origins, weights, end + 1)
    for _ in range(end.bit_length()):
        total = total + np.bincount(ahead, total, end + 1)
        if ((ahead := ahead[ahead]) == end).all():
            break
    return np.asarray(total[:end], float)

"""The best move of a vehicle under way, for which turning back takes time.

A best route turns round only to get past a restriction, so an OpenStreetMap network prices U-turns
only there (`network/lawful.py`). A vehicle that meets a new closure may want one anywhere.
"""

import heapq

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats
from wayshift.network.network import Network
from wayshift.planning.mdp import Solution


def turns_back_free(network: Network, edge: int, pair: int) -> bool:
    """Whether this move after `edge` is a U-turn whose time is not in the network's costs."""
    nodes = network.details.get("osm_node")
    if nodes is None or pair == NO_PAIR:
        return False
    onward = network.layout.edge.item(pair)
    original = network.twins.get(onward, [onward])[0]
    priced = network.costs[onward] > network.costs[original]
    return not priced and np.array_equal(nodes[onward], nodes[edge][::-1])


def best_after(network: Network, policy: Solution, costs: Floats, edge: int, u_turn: float) -> int:
    """The pair to take after `edge` if every U-turn costs `u_turn`.

    This is A* over edges, with the policy's values as the lower bound. That bound is exact at any
    edge from which the policy drives on, so the search ends at the first such edge.
    """
    layout, seen = network.layout, set[int]()
    queue = [(0.0, 0.0, edge, -1)]  # bound, cost so far, the last edge, and the first pair
    while queue:
        _, spent, last, first = heapq.heappop(queue)
        if last in seen:
            continue
        seen.add(last)
        state = layout.arrival[last]
        if first >= 0 and not turns_back_free(network, last, policy.best[state]):
            return first
        for pair in range(layout.first[state], layout.first[state + 1]):
            onward, rest = layout.edge.item(pair), -policy.value[layout.target[pair]]
            if network.usable[onward] and rest < np.inf:
                then = spent + costs[onward] + u_turn * turns_back_free(network, last, pair)
                heapq.heappush(queue, (then + rest, then, onward, pair if first < 0 else first))
    return int(policy.best[layout.arrival[edge]])

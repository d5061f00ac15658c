"""Applying a change to a solved tree in place."""

from typing import NamedTuple

import numpy as np

from wayshift.kernels.arrays import Flags, Floats, Ints
from wayshift.kernels.jit import inline, kernel
from wayshift.kernels.paths import Tree, mend_tree


class Editable(NamedTuple):
    """A tree with what decides the cost of each of its pairs."""

    tree: Tree
    estimate: Floats  # by edge
    edge_closed: Flags
    node_closed: Flags
    diagonals: bool  # a grid of 8 moves, where a closed cell also closes the moves round it
    aliases_first: Ints  # aliases[aliases_first[n]:aliases_first[n + 1]]: the states at node n
    aliases: Ints
    changed: Ints  # room for the pairs whose cost changes


@inline
def _reprice(live: Editable, pair: int, count: int) -> int:
    """Work out a pair's cost afresh, and list it if that differs. Returns the list's length."""
    layout, closed = live.tree.layout, live.node_closed
    edge, state = layout.edge[pair], layout.source[pair]
    blocked = edge < 0 or live.edge_closed[edge]
    blocked = blocked or closed[layout.node[state]] or closed[layout.node[layout.target[pair]]]
    if live.diagonals and pair & 1:
        after = layout.first[state] + ((pair + 1) & 7)
        blocked = blocked or closed[layout.target[pair - 1]] or closed[layout.target[after]]
    cost = np.inf if blocked else live.estimate[edge]
    if cost == live.tree.cost[pair]:
        return count
    live.tree.cost[pair], live.changed[count] = cost, pair
    return count + 1


@kernel
def refresh(live: Editable, places: Ints) -> int:
    """Repair the tree after the given places were edited: n for node n, and ~e for edge e."""
    layout, count = live.tree.layout, 0
    for place in places:
        node = place if place >= 0 else layout.node[layout.arrival[~place]]
        for alias in range(live.aliases_first[node], live.aliases_first[node + 1]):
            state = live.aliases[alias]
            for pair in range(layout.first[state], layout.first[state + 1]):
                count = _reprice(live, pair, count)
            for at in range(layout.into_first[state], layout.into_first[state + 1]):
                count = _reprice(live, layout.into[at], count)
                if live.diagonals and place >= 0:
                    beside = layout.source[layout.into[at]]
                    for pair in range(layout.first[beside] + 1, layout.first[beside + 1], 2):
                        count = _reprice(live, pair, count)
    return mend_tree(live.tree, live.changed, count)

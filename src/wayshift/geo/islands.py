"""Telling the roads of a town from a car park or a stub that is cut off from it."""

import numpy as np

from wayshift.core.arrays import Flags, Ints, Layout
from wayshift.core.jit import kernel
from wayshift.network.network import Network

_ISLAND = 200  # nodes; on a small network, a tenth of them
_STATES_A_NODE = 16  # room for the states that turn restrictions add


def town_size(network: Network) -> int:
    """The fewest nodes that are more than an island."""
    return max(1, min(_ISLAND, len(network.nodes) // 10))


def first_connected(
    network: Network, first: Ints, items: Ints, *, of_edges: bool, backwards: bool
) -> Ints:
    """For each run of edges or nodes, where the first stands that leads to enough nodes, or -1.

    With `backwards`, enough nodes must lead to it. Run i is items[first[i]:first[i + 1]].
    """
    layout, items = network.layout, items.astype(np.int64)
    if of_edges:
        starts, through = (layout.arrival if backwards else network.tail)[items], items
    else:
        starts, through = items, np.full(len(items), -1)
    enough = town_size(network)
    marks = np.zeros(len(layout.node), np.uint8)
    queue = np.empty(_STATES_A_NODE * enough + 1, np.int64)
    found = np.full(len(first) - 1, -1)
    runs = first.astype(np.int64), starts.astype(np.int64), through
    _first_connected(layout, network.usable, *runs, backwards, enough, marks, queue, found)
    return found


@kernel
def _first_connected(
    layout: Layout,
    usable: Flags,
    first: Ints,
    starts: Ints,
    through: Ints,
    backwards: bool,
    enough: int,
    marks: Ints,
    queue: Ints,
    found: Ints,
) -> None:
    for run in range(len(found)):
        for at in range(first[run], first[run + 1]):
            queue[0] = starts[at]
            if _spreads(layout, usable, through[at], backwards, enough, marks, queue):
                found[run] = at
                break


@kernel
def _spreads(
    layout: Layout,
    usable: Flags,
    through: int,
    backwards: bool,
    enough: int,
    marks: Ints,
    queue: Ints,
) -> bool:
    """Breadth-first search from the state queue[0], leaving by the edge `through` unless it is -1.

    Bit 1 of `marks` is for states and bit 2 for nodes. They are cleared again.
    """
    done, size, nodes = 0, 1, 0
    first = layout.into_first if backwards else layout.first
    while done < size < len(queue) and nodes < enough:
        for at in range(first[queue[done]], first[queue[done] + 1]):
            pair = np.int64(layout.into[at]) if backwards else np.int64(at)
            edge = layout.edge[pair]
            state = layout.source[pair] if backwards else layout.target[pair]
            allowed = edge >= 0 and usable[edge] and (done > 0 or through < 0 or edge == through)
            if allowed and not marks[state] & 1 and size < len(queue):
                nodes += not marks[layout.node[state]] & 2
                marks[state] |= 1
                marks[layout.node[state]] |= 2
                queue[size] = state
                size += 1
        done += 1
    for at in range(size):
        marks[queue[at]] = marks[layout.node[queue[at]]] = 0
    return nodes >= enough or size == len(queue)

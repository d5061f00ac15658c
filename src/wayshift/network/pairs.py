"""Finding edges by the nodes they join."""

import numpy as np

from wayshift.kernels.arrays import Ints
from wayshift.network.network import Network


def edges_between(network: Network, tail: Ints, head: Ints) -> tuple[Ints, Ints, Ints]:
    """(order, first, count): pair i is joined by the edges order[first[i]:][:count[i]].

    All are positions. Parallel edges come in the network's order.
    """
    size = len(network.nodes)
    keys = network.tail.astype(np.int64) * size + network.head
    order = np.argsort(keys, kind="stable")
    keys, wanted = keys[order], np.asarray(tail, np.int64) * size + head
    first = keys.searchsorted(wanted)
    return order, first, keys.searchsorted(wanted, side="right") - first

"""Adding twins of edges to a network, to stand for "this edge, entered in a certain way"."""

from dataclasses import replace

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.network.assemble import written_ids
from wayshift.network.forbidden import with_twin_names
from wayshift.network.parts import N


def with_twins(network: N, copied: Ints) -> N:
    """The network with a copy of each of these edges after its own. No turn is banned for them."""
    if not len(copied):
        return network
    text, original = network.edges.text(), np.concatenate([np.arange(len(network.edges)), copied])
    return replace(
        network,
        edges=written_ids(with_twin_names(text, copied), "edge"),
        tail=network.tail[original],
        head=network.head[original],
        costs=network.costs[original],
        edge_closed=network.edge_closed[original],
        details={key: detail.take(original) for key, detail in network.details.items()},
    )

"""Adding cells to a grid, so that a wall can be opened."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wayshift.network.ids import Id, Ids
from wayshift.network.parts import N


def with_cells(network: N, cells: Iterable[Id]) -> N:
    """The grid with any walls among `cells` added as closed nodes, with their edges."""
    assert network.grid
    parsed = (network.nodes.parse(cell) for cell in cells if network.nodes.find(cell) < 0)
    walls = sorted({cell for cell in parsed if cell and network.grid.contains(cell)})
    return grown(network, Ids.of(walls)) if walls else network


def grown(network: N, cells: Ids) -> N:
    """The grid with more cells, closed, and every move that its cells allow but it lacks."""
    assert network.grid
    nodes = network.nodes.concat(cells)
    tail, head, lengths = network.grid.edges(nodes.values)
    known = np.zeros((len(nodes), network.grid.moves), bool)
    known[network.tail, network.grid.direction_of(nodes.values, network.tail, network.head)] = True
    new = ~known[tail, network.grid.direction_of(nodes.values, tail, head)]
    return replace(
        network,
        nodes=nodes,
        edges=Ids.numbered(len(network.edges) + int(new.sum())),
        tail=np.concatenate([network.tail, tail[new]]),
        head=np.concatenate([network.head, head[new]]),
        costs=np.concatenate([network.costs, lengths[new]]),
        edge_closed=np.pad(network.edge_closed, (0, new.sum())),
        node_closed=np.pad(network.node_closed, (0, len(cells)), constant_values=True),
        zones=np.zeros(len(nodes), bool),
        details={k: rows.concat(rows.blank(new.sum())) for k, rows in network.details.items()},
    )

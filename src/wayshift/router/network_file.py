"""A network as part of a model file."""

from dataclasses import asdict

import numpy as np

from wayshift.limits import MAX_COST
from wayshift.network.grid import Grid
from wayshift.network.ids import Ids
from wayshift.network.network import About, Network
from wayshift.network.ragged import Ragged
from wayshift.router.archive import Archive, expect

_ARRAYS = ("tail", "head", "costs", "edge_closed", "node_closed", "banned", "zones", "xy")


def pack_network(network: Network, archive: Archive) -> None:
    archive.header.update(
        about=asdict(network.about),
        grid=network.grid and asdict(network.grid),
        actions=network.actions and [network.actions.start, network.actions.stop],
        named_edges=network.named_edges,
        details=list(network.details),
    )
    archive.put("nodes", network.nodes.values)
    archive.put("edges", network.edges.values)
    for name in _ARRAYS:
        if (array := getattr(network, name)) is not None:
            archive.put(name, array)
    for name, rows in network.details.items():
        archive.put(f"details.{name}.first", rows.first)
        archive.put(f"details.{name}", rows.values)


def unpack_network(archive: Archive) -> Network:
    header = archive.header
    nodes, edges = Ids(archive.column("nodes")), Ids(archive.column("edges"))
    expect("f" not in (nodes.values.dtype.kind, edges.values.dtype.kind), "an id")
    count, size = len(nodes), len(edges)
    network = Network(
        nodes,
        edges,
        tail=archive.get("tail", np.uint32, size, within=(0, count - 1)),
        head=archive.get("head", np.uint32, size, within=(0, count - 1)),
        costs=archive.get("costs", np.float64, size, within=(0, MAX_COST)),
        edge_closed=archive.get("edge_closed", bool, size),
        node_closed=archive.get("node_closed", bool, count),
        banned=archive.get("banned", np.uint32, None, 2, within=(0, size - 1)),
        zones=archive.get("zones", bool, count),
        named_edges=bool(header["named_edges"]),
        xy=archive.get("xy", np.float64, count, 2) if "xy" in archive.arrays else None,
        grid=None if header["grid"] is None else archive.plain(Grid, "grid"),
        actions=None if header["actions"] is None else range(*header["actions"]),
        details={name: _details(archive, name, size) for name in header["details"]},
        about=archive.plain(About, "about"),
    )
    if network.actions is not None:
        expect(size == count * len(network.actions) > 0, "the number of actions")
    if network.grid:
        _check_grid(network, network.grid)
    return network


def _details(archive: Archive, name: str, edges: int) -> Ragged:
    values = archive.column(f"details.{name}")
    first = archive.get(f"details.{name}.first", np.uint32, edges + 1, within=(0, len(values)))
    expect(np.all(first[1:] >= first[:-1]), f"details.{name}")
    return Ragged(first, values)


def _check_grid(network: Network, grid: Grid) -> None:
    cells = network.nodes.values
    expect(cells.shape[1:] == (2,) and len(cells) and not len(network.banned), "the grid")
    for column, size in zip(cells.T, (grid.width, grid.height), strict=True):
        expect(column.min() >= 0 and column.max() < size, "a cell")
        expect(np.all(np.abs(column[network.head] - column[network.tail]) <= 1), "a move")

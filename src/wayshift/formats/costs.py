"""Tables of costs for the edges of a network."""

from pathlib import Path

import numpy as np
import polars as pl

from wayshift.errors import InputError
from wayshift.files import PathLike
from wayshift.formats import cells, names
from wayshift.formats.table import Column, Rows, open_table
from wayshift.kernels.arrays import Floats, Ints
from wayshift.network.network import Network
from wayshift.network.pairs import edges_between


def read_costs(
    path: PathLike,
    network: Network,
    *,
    id_column: str | int | None = None,
    from_column: str | int | None = None,
    to_column: str | int | None = None,
    cost_column: str | int | None = None,
    encoding: str | None = None,
) -> Floats:
    """A cost for each edge of `network`, from a table of edge and cost or of from, to and cost.

    Edges that are not listed keep their nominal cost.
    """
    columns = {
        "edge": Column(names.EDGE, id_column, "id_column"),
        "from": Column(names.FROM, from_column, "from_column"),
        "to": Column(names.TO, to_column, "to_column"),
        "cost": Column(names.COST, cost_column, "cost_column"),
    }
    needs = (("edge", "cost"), ("from", "to", "cost"))
    rows = open_table(Path(path), columns, needs, encoding=encoding).load()
    if not len(rows):
        raise InputError(f"{path}: the table has a header but no rows.")
    costs = network.costs.copy()
    costs[_edges(rows, network)] = rows.costs("cost")
    return costs


def _edges(rows: Rows, network: Network) -> Ints:
    if "from" in rows and "to" in rows and not _ids_agree(rows, network):
        return _edges_by_ends(rows, network)
    edges = rows.positions("edge", network.edges, "edge")
    rows.refuse(~pl.Series(edges).is_first_distinct(), "edge", "an earlier row has the same edge.")
    return edges


def _ids_agree(rows: Rows, network: Network) -> bool:
    """Whether the table's edge ids are the network's, and not a numbering of its own."""
    if "edge" not in rows:
        return False
    edges = cells.locate(rows.frame["edge"], network.edges)
    return edges.min() >= 0 and all(
        np.array_equal(cells.locate(rows.frame[key], network.nodes), ends[edges])
        for key, ends in (("from", network.tail), ("to", network.head))
    )


def _edges_by_ends(rows: Rows, network: Network) -> Ints:
    """Rows that repeat a pair of nodes stand for its parallel edges, in order."""
    tail, head = (rows.positions(key, network.nodes, "node") for key in ("from", "to"))
    order, first, count = edges_between(network, tail, head)
    rows.refuse(count == 0, "to", "no edge leads there from the row's first node.")
    pair = pl.DataFrame({"pair": first}).select(
        rank=pl.int_range(pl.len()).over("pair"), rows=pl.len().over("pair")
    )
    if (unclear := pair["rows"].to_numpy() != count).any():
        row = int(unclear.argmax())
        raise InputError(
            f"{rows.place(row)}: these two nodes have {count[row]} edge(s) between them and "
            f"{pair['rows'][row]} row(s). Give one row for each edge, or use edge ids."
        )
    return np.asarray(order[first + pair["rank"].to_numpy()])

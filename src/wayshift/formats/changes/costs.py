"""Tables of costs for the edges of a network."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.source import naming, plain_name
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.titles import cost_scale
from wayshift.network.network import Network
from wayshift.network.pairs import edges_between, ranks

if TYPE_CHECKING:
    from wayshift.formats.tables.rows import Rows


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

    A TNTP flow file serves too. Edges that are not listed keep their nominal cost. A unit in the
    title of the cost column is converted to the network's.
    """
    from wayshift.formats.networks.tntp import read_flows
    from wayshift.formats.tables.opening import open_table
    from wayshift.formats.tables.rows import load_rows

    columns = {
        "edge": Column(names.EDGE, id_column, "id_column"),
        "from": Column(names.FROM, from_column, "from_column"),
        "to": Column(names.TO, to_column, "to_column"),
        "cost": Column(names.COST, cost_column, "cost_column", measured=True),
    }
    needs = (("edge", "cost"), ("from", "to", "cost"))
    if plain_name(Path(path)).endswith(".tntp"):
        rows = read_flows(Path(path), cost_column)
    else:
        rows = load_rows(open_table(path, columns, needs, encoding=encoding))
    if not len(rows):
        raise InputError(f"{path}: the table has a header but no rows.")
    costs = network.costs.copy()
    edges = _edges(rows, network)
    # A table of every edge leaves no nominal cost that its unit could disagree with.
    alone = len(edges) == len(costs) and not network.about.unit
    with naming(Path(path)):
        scale = 1.0 if alone else cost_scale(rows.table.title("cost"), network.about.unit)
    costs[edges] = rows.costs("cost") * scale
    for twin in np.setdiff1d(list(network.twins), edges).astype(int).tolist():
        edge = network.twins[twin][0]
        costs[twin] = costs[edge] + (network.costs[twin] - network.costs[edge])
    return costs


def _edges(rows: "Rows", network: Network) -> Ints:
    if "from" in rows and "to" in rows and not _ids_agree(rows, network):
        return _edges_by_ends(rows, network)
    edges = rows.positions("edge", network.edges, "edge")
    rows.refuse(ranks(edges) > 0, "edge", "an earlier row has the same edge.")
    return edges


def _ids_agree(rows: "Rows", network: Network) -> bool:
    """Whether the table's edge ids are the network's, and not a numbering of its own."""
    if "edge" not in rows:
        return False
    edges = rows.locate("edge", network.edges)
    return edges.min() >= 0 and all(
        np.array_equal(rows.locate(key, network.nodes), ends[edges])
        for key, ends in (("from", network.tail), ("to", network.head))
    )


def _edges_by_ends(rows: "Rows", network: Network) -> Ints:
    """Rows that repeat a pair of nodes stand for its parallel edges, in order."""
    tail, head = (rows.positions(key, network.nodes, "node") for key in ("from", "to"))
    order, first, count = edges_between(network, tail, head)
    rows.refuse(count == 0, "to", "no edge leads there from the row's first node.")
    listed = np.bincount(first)[first]
    if (unclear := listed != count).any():
        row = int(unclear.argmax())
        raise InputError(
            f"{rows.place(row)}: these two nodes have {count[row]} edge(s) between them and "
            f"{listed[row]} row(s). Give one row for each edge, or use edge ids."
        )
    return np.asarray(order[first + ranks(first)])

"""A network as a table with one row an edge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from wayshift.errors import InputError
from wayshift.files import PathLike
from wayshift.formats import cells, names
from wayshift.formats.header import simplify, unit_in
from wayshift.formats.points import Points, read_points
from wayshift.formats.table import Column, Rows, open_table
from wayshift.kernels.arrays import Flags, Floats, Ints
from wayshift.network.assemble import assemble, labels
from wayshift.network.geometry import distances
from wayshift.network.ids import Ids
from wayshift.network.network import About, Network
from wayshift.network.ragged import Ragged

Choice = str | int | None
_COMPUTED = ("straight-line", "hops")  # values of cost_column that name no column


def read_edge_list(
    path: Path,
    *,
    from_column: Choice = None,
    to_column: Choice = None,
    cost_column: Choice = None,
    id_column: Choice = None,
    encoding: str | None = None,
    nodes: PathLike | None = None,
    node_columns: str | Sequence[str] | None = None,
    two_way: bool = False,
) -> Network:
    """Each row is one directed edge, or with `two_way` one edge each way."""
    columns = {
        "from": Column(names.FROM, from_column, "from_column"),
        "to": Column(names.TO, to_column, "to_column"),
        "cost": Column(names.COST, cost_column, "cost_column"),
        "id": Column(names.EDGE, id_column, "id_column"),
        "name": Column(names.NAME),
        "way": Column(names.WAY),
    }
    if cost_column in _COMPUTED:
        del columns["cost"]
    if id_column == "none":
        del columns["id"]
    needs = [key for key in ("from", "to", "cost") if key in columns]
    rows = open_table(path, columns, [needs], encoding=encoding).load()
    places, tail, head = number_nodes(rows)
    if nodes is None:
        points = _sibling_points(path, places, node_columns, encoding)
    else:
        points = read_points(Path(nodes), places, node_columns, encoding)
    costs, unit, note = _costs(rows, cost_column, points, tail, head)
    about = About(unit=unit, geographic=points.geographic, notes=(note, *points.notes))
    advice = "To number the edges from 0 instead, give none as the id column."
    edges = rows.ids("id", advice) if "id" in rows else None
    network = assemble(
        places, tail, head, costs, edges, xy=points.xy, details=details_of(rows), about=about
    )
    return with_reverses(network, np.ones(len(rows), bool)) if two_way else network


def number_nodes(rows: Rows) -> tuple[Ids, Ints, Ints]:
    """The nodes that the `from` and `to` columns name, in order, and each row's two ends."""
    if not len(rows):
        raise InputError("the table has a header but no rows.")
    ends = cells.typed(pl.concat([rows.filled("from"), rows.filled("to")], rechunk=False))
    distinct = ends.unique().sort()
    at = cells.positions_in(distinct, ends)
    return cells.as_ids(distinct), at[: len(rows)], at[len(rows) :]


def details_of(rows: Rows) -> dict[str, Ragged]:
    """Street names and OpenStreetMap way ids, where the table has them."""
    details = {}
    if "name" in rows and rows.frame["name"].null_count() < len(rows):
        details["name"] = labels(cells.as_text(rows.frame["name"]))
    if "way" in rows:
        found = rows.frame["way"].fill_null("").str.replace_all(r"\.0+\b", "")
        ways = found.str.extract_all(r"\b[0-9]{1,18}\b")
        flat = ways.explode().drop_nulls().cast(pl.Int64)
        details["way"] = Ragged.of(ways.list.len().to_numpy(), flat.to_numpy(writable=True))
    return details


def with_reverses(network: Network, chosen: Flags) -> Network:
    """Add the reverse of each chosen edge. The reverse of the edge `7` is called `-7`."""
    if not chosen.any():
        return network
    back = np.flatnonzero(chosen)
    both = np.concatenate([np.arange(len(chosen)), back])
    edges = None
    if network.named_edges:
        text = pl.Series(network.edges.text().tolist(), dtype=pl.String)
        ids = cells.typed(pl.concat([text, "-" + text.gather(back)]))
        if len(clashes := ids.filter(ids.is_duplicated())):
            raise InputError(f"the reverse of an edge needs the id {clashes[0]}, which is taken.")
        edges = cells.as_ids(ids)
    details = {key: detail.take(both) for key, detail in network.details.items()}
    if shape := details.get("shape"):
        added = shape.take(np.arange(len(chosen), len(both))[::-1])
        details["shape"] = network.details["shape"].concat(
            Ragged.of(added.sizes[::-1], added.values[::-1])
        )
    tail = np.concatenate([network.tail, network.head[back]])
    head = np.concatenate([network.head, network.tail[back]])
    note = f"Rows that give an edge each way: {len(back):,}."
    about = replace(network.about, notes=(*network.about.notes, note))
    fields = {"xy": network.xy, "details": details, "about": about}
    return assemble(network.nodes, tail, head, network.costs[both], edges, **fields)


def _costs(
    rows: Rows, choice: Choice, points: Points, tail: Ints, head: Ints
) -> tuple[Floats, str, str]:
    """The costs, their unit if it is known, and a note on where they are from."""
    if choice == "hops":
        return np.ones(len(rows)), "", "Every edge costs 1."
    if choice == "straight-line":
        if points.xy is None or np.isnan(points.xy).any():
            raise InputError("straight-line costs need a table with every node (--nodes, nodes=).")
        lengths = distances(points.xy[tail], points.xy[head], points.geographic)
        return lengths, "m" if points.geographic else "", "Costs are straight-line distances."
    title = rows.table.title("cost")
    unit = unit_in(title) or ("s" if simplify(title).endswith(("times", "sec", "seconds")) else "")
    return rows.costs("cost"), unit, f"Costs are from the column {title}."


def _sibling_points(
    path: Path, nodes: Ids, order: str | Sequence[str] | None, encoding: str | None
) -> Points:
    """Coordinates from the file named like this one with `node` for `edge`, if it fits."""
    for word in ("nodes", "node"):
        name = re.sub(r"(?i)(edge|link|arc|net)s?(?=\.)", word, path.name)
        if name != path.name and path.with_name(name).is_file():
            try:
                return read_points(path.with_name(name), nodes, order, encoding)
            except InputError as error:
                return Points(notes=(f"No coordinates were read: {error}",))
    return Points()

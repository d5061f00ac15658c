"""A network as a table with one row an edge. A GMNS link table is one too."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.networks import edge_access, edge_costs, edge_ends, edge_states, gmns
from wayshift.formats.networks.edge_costs import Choice, Costs, Measures
from wayshift.formats.networks.edge_states import BACKWARD, BOTH, FORWARD, NEITHER
from wayshift.formats.networks.gmns_movements import with_movements
from wayshift.formats.networks.gmns_parts import refuse_parts
from wayshift.formats.networks.gmns_times import checked_period, period_slowdowns, timed_access
from wayshift.formats.networks.headerless import is_id_from_to, three_columns
from wayshift.formats.networks.points import Points, find_points, node_rows, read_points
from wayshift.formats.source import counted, plain_name, read_bytes, sibling
from wayshift.formats.tables import cells, names
from wayshift.formats.tables.header import Column, Needs
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.formats.tables.titles import simplify
from wayshift.network.assemble import assemble, labels, with_reverses
from wayshift.network.checks import checked_costs
from wayshift.network.ids import TEXT
from wayshift.network.network import Network
from wayshift.network.osmnx import listed_texts
from wayshift.network.ragged import Ragged
from wayshift.network.shapes import joined_shapes, wkt_lines
from wayshift.network.timetable import with_windows

Names = str | Sequence[str] | None
_DETAILS = {
    "name": Column(names.NAME),
    "way": Column(names.WAY),
    "geometry": Column(("geometry", "wkt")),
}


def read_edge_list(
    path: Path,
    *,
    from_column: Choice = None,
    to_column: Choice = None,
    cost_column: Choice = None,
    id_column: Choice = None,
    ignore_columns: Names = None,
    encoding: str | None = None,
    nodes: PathLike | None = None,
    node_columns: Names = None,
    two_way: bool = False,
    vehicle: str | None = None,
    period: str | None = None,
) -> Network:
    """Each row is a directed edge, or one each way if `two_way` or its own columns say so."""
    chosen, ignored = (from_column, to_column, cost_column, id_column), _listed(ignore_columns)
    try:
        rows, judged = _load(path, chosen, ignored, encoding), tuple[str, ...]()
    except InputError:
        if not (bare := _bare_columns(path, chosen, nodes, node_columns, encoding)):
            raise
        rows, cost_column = _load(path, bare, ignored, encoding), bare[2]
        judged = (f"It has no header, so columns {bare[0]} and {bare[1]} are taken as the ends.",)
    unread = frozenset(map(simplify, ignored))
    rows, folder = _with_rules(rows, unread, encoding, vehicle, period)
    rows, left_out = _open_links(rows, folder) if folder else (rows, ())
    rows, directions, unused = _oriented(edge_ends.with_node_ids(rows), bool(two_way))
    config = folder.config() if folder else {}
    crs = config.get("crs") or _crs_beside(path)
    network, points, placed_by = _mapped(
        rows, directions.ways == BACKWARD, nodes, node_columns, encoding, crs
    )
    costs = _costs(rows, cost_column, network, folder, config)
    read = {"from", "to", "id", "uses", "blocked", "open", "status", *_DETAILS, *placed_by}
    read |= {*costs.keys, *directions.keys, *edge_access.tag_keys(rows), *["lanes"] * bool(folder)}
    columns = rows.table.header.describe(read)
    notes = (*costs.notes[:1], columns, *costs.notes[1:], *judged, *left_out, *unused)
    about = replace(network.about, unit=costs.unit, notes=(*notes, *network.about.notes))
    network = replace(network, costs=checked_costs(costs.values, network.edges), about=about)
    network = _timed(network, rows) if folder else network
    network = _directed(network, rows, directions, edge_costs.reverse_costs(rows, costs))
    network = edge_access.with_node_rules(network, points.rows, unread) if points.rows else network
    return with_movements(network, folder) if folder and "id" in rows else network


def _listed(given: Names) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given or ())


def _with_rules(
    rows: Rows, ignored: frozenset[str], encoding: str | None, vehicle: Any, period: str | None
) -> tuple[Rows, gmns.Folder | None]:
    """The rows with their columns on access, or else the GMNS tables that are to be beside them."""
    folder, use = None, str(vehicle or "auto").lower()
    if gmns.is_gmns(rows.table):
        folder = gmns.Folder(rows.table.path, encoding, use, checked_period(period), ignored)
    elif period is not None:
        raise InputError("the option period needs a GMNS link table.")
    else:
        rows = edge_access.with_tags(rows, ignored, vehicle)
        if vehicle is not None and not (use in gmns.CARS and edge_access.tag_keys(rows)):
            raise InputError(
                "the option vehicle needs a column allowed_uses; for a car, access or highway."
            )
    edge_access.refuse_unread(rows, ignored)
    return rows, folder


def _costs(
    rows: Rows, choice: Choice, network: Network, folder: gmns.Folder | None, config: dict[str, str]
) -> Costs:
    known = edge_costs.stated_measures(config, folder.top_speed) if folder else Measures()
    costs = edge_costs.find_costs(rows, choice, network, known)
    if not folder or choice is not None:
        return costs
    slowdowns = period_slowdowns(folder, rows)
    note = counted((int((slowdowns != 1).sum()), "Links with another speed in the period: {}."))
    return replace(costs, values=costs.values * slowdowns, notes=(*costs.notes, *note))


def _load(path: Path, chosen: tuple[Choice, ...], ignored: list[str], encoding: str | None) -> Rows:
    tail, head, cost, edge = chosen
    columns = {
        "from": Column(names.FROM, tail, "from_column"),
        "to": Column(names.TO, head, "to_column"),
        **edge_costs.cost_columns(cost),
        **({} if edge == "none" else {"id": Column(names.EDGE, edge, "id_column")}),
        **_DETAILS,
        **edge_states.COLUMNS,
        **edge_ends.COLUMNS,
        "uses": gmns.USES,
        "lanes": gmns.LANES,
    }
    unread = frozenset(map(simplify, ignored))
    columns = {key: replace(column, ignored=unread) for key, column in columns.items()}
    priced = [[key] for key in ("cost", "time", "weight", "length", "speed") if key in columns]
    needs: Needs = [*(["from", "to", *keys] for keys in priced or [[]]), *edge_ends.NEEDS]
    table = open_table(path, columns, needs, encoding=encoding, quiet=True)
    own = {simplify(name) for name in ignored if "." not in name}  # others are of other tables
    for name in own - set(map(simplify, table.header.titles)):
        raise InputError(
            f"there is no column {name} to ignore. Name a node table's as nodes.{name}."
        )
    if gmns.is_gmns(table):
        return load_rows(gmns.with_blanks(table))
    return load_rows(edge_costs.without_spares(table).without("lanes"))


def _node_files(path: Path) -> list[str]:
    words = ("nodes", "node", "points")
    return [re.sub(r"(edge|link|arc|net)s?(?=\.)", word, plain_name(path)) for word in words]


def _bare_columns(
    path: Path,
    chosen: tuple[Choice, ...],
    nodes: PathLike | None,
    order: Names,
    encoding: str | None,
) -> tuple[Choice, ...]:
    """Three columns with no header, if the cost column or the nodes show which is which."""
    tail, head, cost, edge = chosen
    if tail or head or (rows := three_columns(path, encoding)) is None:
        return ()
    if str(cost) == "3" and not edge:
        return 1, 2, cost, None
    if not (table := nodes or sibling(path, *_node_files(path))):
        return ()
    ids = node_rows(Path(table), order, encoding)[0].frame["id"]
    return (
        (2, 3, cost or "straight-line", edge or 1) if len(ids) and is_id_from_to(rows, ids) else ()
    )


def _oriented(rows: Rows, two_way: bool) -> tuple[Rows, edge_states.Directions, tuple[str, ...]]:
    """The rows that run some way. One that runs only backwards gets its reverse cost."""
    directions = edge_states.find_directions(rows, two_way)
    ways, frame = directions.ways, rows.frame
    if key := edge_costs.reverse_key(rows, ("cost", "time", "weight", "length")):
        # Its own cost may be negative or blank. The true one is set with the other reverse costs.
        frame = frame.with_columns(
            frame["reverse"].zip_with(pl.Series(ways == BACKWARD), frame[key]).alias(key)
        )
    rows, runs = replace(rows, frame=frame), ways != NEITHER
    notes = counted(
        (int((~runs).sum()), "Rows that run in neither direction, left out: {}."),
        (int((ways == BACKWARD).sum()), "Rows that run only backwards, turned round: {}."),
    )
    return rows if runs.all() else rows.where(runs), replace(directions, ways=ways[runs]), notes


def _mapped(
    rows: Rows,
    backward: Flags,
    nodes: PathLike | None,
    order: Names,
    encoding: str | None,
    crs: str,
) -> tuple[Network, Points, tuple[str, ...]]:
    """The rows as edges of cost 1, their nodes' coordinates, and any columns that gave those."""
    path, (places, tail, head) = rows.table.path, edge_ends.number_nodes(rows)
    usual = _node_files(path)
    points = find_points(nodes, path, usual, lambda p: read_points(p, places, order, encoding))
    if keys := edge_ends.coordinate_keys(rows) if points.xy is None else ():
        points = edge_ends.end_points(rows, len(places), tail, head)
    tail, head = np.where(backward, head, tail), np.where(backward, tail, head)
    details = _details(rows, points.xy, tail, head)
    advice = "To number the edges from 0 instead, give none as the id column."
    edges = rows.ids("id", advice) if "id" in rows else None
    network = assemble(Network, places, tail, head, np.ones(len(rows)), edges, details=details)
    return points.given_to(network, crs), points, keys


def _details(rows: Rows, xy: Floats | None, tail: Ints, head: Ints) -> dict[str, Ragged]:
    """Street names, OpenStreetMap way ids and shapes, where the table has them."""
    given = {k: c for k in _DETAILS if k in rows and (c := rows.frame[k]).is_not_null().any()}
    details = {}
    if "name" in given:
        details["name"] = _street_names(given["name"])
    if "way" in given:
        found = given["way"].fill_null("").str.replace_all(r"\.0+\b", "")
        ways = found.str.extract_all(r"\b[0-9]{1,18}\b")
        flat = ways.explode().drop_nulls().cast(pl.Int64)
        details["way"] = Ragged.of(ways.list.len().to_numpy(), flat.to_numpy(writable=True))
    if "geometry" in given and xy is not None:
        details["shape"] = joined_shapes(wkt_lines(given["geometry"]), xy[tail], xy[head])
    return details


def _street_names(column: pl.Series) -> Ragged:
    if not column.str.starts_with("[").any():
        return labels(cells.as_text(column))
    lists = list(map(listed_texts, column))
    flat = np.array([name for each in lists for name in each], TEXT)
    return Ragged.of(np.array(list(map(len, lists))), flat)


def _open_links(rows: Rows, folder: gmns.Folder) -> tuple[Rows, tuple[str, ...]]:
    allowed, windows = timed_access(folder, rows, "link")
    rows, notes = folder.open_links(replace(rows, frame=rows.frame.with_columns(windows)), allowed)
    refuse_parts(folder, rows)
    return rows, notes


def _timed(network: Network, rows: Rows) -> Network:
    listed = rows.frame["windows"]
    windows = {at: listed[at].to_list() for at in (listed.list.len() > 0).arg_true()}
    note = counted((len(windows), "Links that link_tod.csv closes at certain times: {}."))
    about = replace(network.about, notes=(*network.about.notes, *note))
    return with_windows(replace(network, about=about), windows)


def _directed(
    network: Network, rows: Rows, directions: edge_states.Directions, reverse_costs: Floats
) -> Network:
    """Give each two-way row its reverse, unless the table lists that itself. Then close edges."""
    closed, both = edge_states.closed_rows(rows), directions.ways == BOTH
    notes = counted((int(closed.sum()), "Rows marked as closed: {}."))
    network = replace(network, about=replace(network.about, notes=(*network.about.notes, *notes)))
    if (directions.ways != FORWARD).any():
        if directions.may_list_reverses and "reverse" not in directions.keys:
            both &= ~edge_states.listed_both_ways(network.tail, network.head, both)
        own = np.where(directions.ways == BACKWARD, reverse_costs, network.costs)
        network = with_reverses(network, both)
        costs = checked_costs(np.concatenate([own, reverse_costs[both]]), network.edges)
        network = replace(network, costs=costs)
    network = replace(network, edge_closed=np.concatenate([closed, closed[both]]))
    return edge_access.with_access(network, rows, both)


def _crs_beside(path: Path) -> str:
    """FleetPy keeps the coordinate system in a one-line file."""
    found = sibling(path, "crs.info")
    return read_bytes(found)[:1000].decode("ascii", "ignore") if found else ""

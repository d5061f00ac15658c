"""OSRM's segment speed file as a change: rows of `from node,to node,km/h`, where 0 closes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.remarks import remark
from wayshift.formats.source import chunks
from wayshift.geo.distances import distances
from wayshift.geo.roads import osm_segments
from wayshift.geo.select import Draft, Selection
from wayshift.network.network import Network

if TYPE_CHECKING:
    from wayshift.formats.tables.table import Table

_TITLE_ROW = r"(?:sep=.|[^,;|\t\r\n]*+[,;\t ]*+)[\r\n]"
_NODE = r"""[ "']*\d+(?:\.0+)?[ "]*[,;\t|]"""
_START = re.compile(f"\ufeff?(?:{_TITLE_ROW})*+{_NODE}{_NODE}")
_TITLES = {"from": "from node", "to": "to node", "speed": "speed (km/h)"}


def open_speed_file(path: Path, network: Network, encoding: str | None = None) -> "Table | None":
    """It has no header, so it is known by its first row: two whole numbers, and more."""
    from wayshift.formats.tables.header import Column
    from wayshift.formats.tables.opening import open_table

    if "osm_node" not in network.details:
        return None
    try:
        start = next(chunks(path), b"")[:10_000].decode(encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        return None  # the reader of other tables says what is wrong
    if not _START.match(start):
        return None
    columns = {key: Column((), at) for at, key in enumerate(_TITLES, 1)}
    table = open_table(path, columns, encoding=encoding, quiet=True)
    titles = table.header.titles
    return replace(table, header=replace(table.header, titles=[*_TITLES.values(), *titles[3:]]))


def add_speeds(draft: Draft, table: "Table") -> None:
    """An edge's other segments keep their time. A file may cover more than the map."""
    import polars as pl

    from wayshift.formats.tables.rows import load_rows

    network, keys, rows = draft.network, tuple(_TITLES), load_rows(table)
    remark(f"{table.path.name}: {table.header.describe()}")
    given = pl.DataFrame({"speed": rows.costs("speed")} | {k: rows.numbers(k) for k in keys[:2]})
    given = given.unique(keys[:2], keep="last")
    (at, edge), nodes = osm_segments(network), network.details["osm_node"].values.astype(float)
    ours = pl.DataFrame({"from": nodes[at], "to": nodes[at + 1], "at": at, "edge": edge})
    found = ours.join(given, on=keys[:2])
    if not (used := found.n_unique(keys[:2])):
        raise InputError("it reads as OSRM's speed file, but no row is a segment of this map.")
    draft.left_out["they are not on the map"] += len(given) - used
    at, edge, speed = (found[key].to_numpy() for key in ("at", "edge", "speed"))
    draft.add(Selection(np.unique(edge[speed == 0]).tolist()), "close")
    at, edge, speed = at[speed > 0], edge[speed > 0], speed[speed > 0]
    points, shares = (network.details[name].values for name in ("shape", "cost_share"))
    seconds = 3.6 * distances(points[at], points[at + 1], True) / speed
    more = np.bincount(edge, seconds - network.costs[edge] * (shares[at + 1] - shares[at]))
    for each in np.unique(edge).tolist():
        if network.twins.get(each, [each])[0] == each:
            draft.add(Selection([each]), "cost", max(float(network.costs[each] + more[each]), 0))

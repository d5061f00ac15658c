"""The two ends of each row of an edge list: node ids, coordinates, or both."""

from dataclasses import replace

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.formats.networks.points import Points, coordinates
from wayshift.formats.tables import cells, names
from wayshift.formats.tables.distinct import factorize
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.rows import Rows
from wayshift.network.ids import Ids

_ENDS = {
    "from": ("from", "start", "source", "src", "origin", "1"),
    "to": ("to", "end", "target", "dst", "destination", "dest", "2"),
}
_AXES = {"lon": names.LON, "lat": names.LAT, "x": ("x",), "y": ("y",)}
COLUMNS = {
    f"{end}_{axis}": Column(tuple(n for w in words for s in usual for n in (w + s, s + w)))
    for end, words in _ENDS.items()
    for axis, usual in _AXES.items()
}
NEEDS = (("from_lon", "from_lat", "to_lon", "to_lat"), ("from_x", "from_y", "to_x", "to_y"))
_DECIMALS = 7  # a centimetre, in degrees


def coordinate_keys(rows: Rows) -> tuple[str, ...]:
    return next((keys for keys in NEEDS if all(key in rows for key in keys)), ())


def with_node_ids(rows: Rows) -> Rows:
    """Where only coordinates give the ends, each node is named by its own: `lat,lon` or `x,y`."""
    if "from" in rows and "to" in rows:
        return rows
    for key in coordinate_keys(rows):
        rows.filled(key)
    named = {}
    for end, xy in zip(_ENDS, _points(rows), strict=True):
        parts = pl.from_numpy(np.round(xy[:, ::-1] if _in_degrees(rows) else xy, _DECIMALS) + 0.0)
        text = pl.all().cast(pl.String).str.strip_suffix(".0")
        named[end] = parts.select(pl.concat_str(text, separator=",")).to_series()
    return replace(rows, frame=rows.frame.with_columns(**named))


def number_nodes(rows: Rows) -> tuple[Ids, Ints, Ints]:
    """The nodes that the `from` and `to` columns name, in order, and each row's two ends."""
    if not len(rows):
        raise InputError("there are no rows of edges.")
    ends = cells.typed(pl.concat([rows.filled("from"), rows.filled("to")], rechunk=False))
    distinct, at = factorize(ends)
    return cells.as_ids(distinct), at[: len(rows)], at[len(rows) :]


def end_points(rows: Rows, nodes: int, tail: Ints, head: Ints) -> Points:
    """The coordinates that the rows give their nodes."""
    table = np.full((nodes, 2), np.nan)
    for end, xy in zip((tail, head), _points(rows), strict=True):
        given = ~np.isnan(xy).any(axis=1)
        table[end[given]] = xy[given]
    return Points(table, _in_degrees(rows))


def _in_degrees(rows: Rows) -> bool:
    return coordinate_keys(rows) == NEEDS[0]


def _points(rows: Rows) -> list[Floats]:
    keys = coordinate_keys(rows)
    return [coordinates(rows, pair, _in_degrees(rows)) for pair in (keys[:2], keys[2:])]

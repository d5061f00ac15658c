"""Tables with no header, where only one meaning of the columns fits."""

from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.errors import InputError
from wayshift.formats.tables import cells
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.lookup import Lookup
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.network.projection import looks_geographic

_ROAD_LATITUDES = (-56, 72)  # from Cape Horn to the North Cape


def node_order(path: Path, encoding: str | None) -> str | None:
    """The columns of a table of an id and two coordinates, or None if it is not one."""
    if (rows := three_columns(path, encoding)) is None:
        return None
    xy = np.column_stack([rows.numbers(key) for key in "bc"])
    if not (looks_geographic(xy) or looks_geographic(xy[:, ::-1])):
        return "id,x,y"
    south, north = _ROAD_LATITUDES
    first, second = (south <= axis.min() and axis.max() <= north for axis in xy.T)
    if first == second:
        raise InputError(
            f"{path}: it has no header, and either column could be the latitude. Give id,lat,lon "
            "or id,lon,lat as --node-columns (node_columns= in Python)."
        )
    return "id,lat,lon" if first else "id,lon,lat"


def is_id_from_to(rows: Rows, nodes: pl.Series) -> bool:
    """Whether the last two columns are all `nodes`, and the first is distinct and is not."""
    lookup = Lookup(cells.as_ids(cells.typed(nodes.drop_nulls().unique())))
    known = [(lookup.locate(rows.frame[key]) >= 0).all() for key in "abc"]
    return known == [False, True, True] and rows.frame["a"].is_unique().all()


def three_columns(path: Path, encoding: str | None) -> Rows | None:
    """A table of just three columns, as a, b and c, if the last is all numbers and has no title."""
    columns = {key: Column((), at) for at, key in enumerate("abc", 1)}
    try:
        table = open_table(path, columns, encoding=encoding, quiet=True)
        if table.header.titles[:3] != ["1", "2", "3"] or table.header.skip:
            return None
        rows, more = load_rows(table), table.own_columns()[:, 3:]
        rows.numbers("c")
    except InputError:
        return None
    return None if any(column.count() for column in more) else rows

"""Tables of plain numbers with no header, where only one meaning of the columns fits."""

from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.errors import InputError
from wayshift.formats.tables.table import Column, Rows, open_table
from wayshift.network.projection import looks_geographic

_ROAD_LATITUDES = (-56, 72)  # from Cape Horn to the North Cape


def node_order(path: Path, encoding: str | None) -> str | None:
    """The columns of a table of an id and two coordinates, or None if it is not one."""
    if (rows := _three_numbers(path, encoding)) is None:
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


def is_id_from_to(path: Path, nodes: pl.Series, encoding: str | None) -> bool:
    """Whether the last two columns are all `nodes`, and the first is distinct and is not."""
    if (rows := _three_numbers(path, encoding)) is None:
        return False
    known = [rows.frame[key].is_in(nodes.implode()).all() for key in "abc"]
    return known == [False, True, True] and rows.frame["a"].is_unique().all()


def _three_numbers(path: Path, encoding: str | None) -> Rows | None:
    columns = {key: Column((), at) for at, key in enumerate("abc", 1)}
    try:
        table = open_table(path, columns, encoding=encoding, quiet=True)
        if table.header.titles != ["1", "2", "3"]:
            return None
        rows = table.load()
        for key in columns:
            rows.numbers(key)
    except InputError:
        return None
    return rows

"""Tables of node coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.changes.geojson import read_features
from wayshift.formats.networks.headerless import node_order
from wayshift.formats.source import naming, plain_name, sibling
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.lookup import Lookup
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.network.ids import Ids, spell
from wayshift.network.network import Network
from wayshift.network.projection import placed

_COLUMNS = {"id": names.NODE, "lon": names.LON, "lat": names.LAT, "x": names.X, "y": names.Y}
_NEEDS = (("id", "x", "y"), ("id", "lon", "lat"))


@dataclass(frozen=True)
class Points:
    """Coordinates by node, NaN where the file gives none, and what to tell the user of them."""

    xy: Floats | None = None
    geographic: bool = False
    notes: tuple[str, ...] = ()
    rows: Rows | None = None  # of the node table, if they came from one

    def given_to(self, network: Network, crs: str = "") -> Network:
        notes = (*network.about.notes, *self.notes)
        about = replace(network.about, geographic=self.geographic, notes=notes)
        return placed(replace(network, xy=self.xy, about=about), "" if self.geographic else crs)


def find_points(
    given: PathLike | None, beside: Path, names: Sequence[str], read: Callable[[Path], Points]
) -> Points:
    """Read the file that was given, or else one of these names in the same folder if it fits."""
    if given is not None:
        return read(Path(given))
    if (path := sibling(beside, *names)) is None:
        return Points()
    try:
        return read(path)
    except InputError as error:
        return Points(notes=(f"No coordinates were read: {error}",))


def read_points(
    path: Path, nodes: Ids, order: str | Sequence[str] | None = None, encoding: str | None = None
) -> Points:
    """Read a node table. `order`, such as "id,lat,lon", names its columns from left to right."""
    if plain_name(path).endswith((".geojson", ".json")):
        return _read_features(path, nodes)
    rows, judged = node_rows(path, order, encoding)
    degrees = "lon" in rows and "lat" in rows
    keys = ("lon", "lat") if degrees else ("x", "y")
    xy = coordinates(rows, keys, degrees)
    rows.refuse(~rows.filled("id").is_first_distinct(), "id", "an earlier row has the same id.")
    points = place_nodes(path, nodes, rows.frame["id"], xy, degrees)
    note = [f"{path.name} has no header. By their values, its columns are {judged}."] * bool(judged)
    return replace(points, notes=(*points.notes, *note), rows=rows)


def node_rows(
    path: Path, order: str | Sequence[str] | None, encoding: str | None
) -> tuple[Rows, str | None]:
    """A node table's rows, and the order of its columns if that had to be judged by values."""
    try:
        table, judged = open_table(path, _columns(order), _NEEDS, encoding=encoding), None
    except InputError:
        if order is not None or not (judged := node_order(path, encoding)):
            raise
        table = open_table(path, _columns(judged), _NEEDS, encoding=encoding, quiet=True)
    return load_rows(table), judged


def coordinates(rows: Rows, keys: Sequence[str], degrees: bool) -> Floats:
    """Two columns as (x, y) or (lon, lat), NaN where blank."""
    xy = np.column_stack([rows.numbers(key, blank=np.nan) for key in keys])
    for key, values, limit in zip(keys, xy.T, (180, 90) if degrees else (1e15, 1e15), strict=True):
        rows.refuse(np.abs(values) > limit, key, f"it must lie between -{limit:g} and {limit:g}.")
    return xy


def place_nodes(
    path: Path, nodes: Ids, ids: pl.Series, xy: Floats, geographic: bool = False
) -> Points:
    """Give `nodes` the coordinates listed for `ids`. Most of them must be listed."""
    at = Lookup(nodes).locate(ids)
    table = np.full((len(nodes), 2), np.nan)
    table[at[at >= 0]] = np.where(np.abs(xy) <= 1e15, xy, np.nan)[at >= 0]
    missing = np.isnan(table).any(axis=1)
    if missing.mean() > 0.5:
        raise InputError(
            f"{path}: it has no coordinates for {missing.sum():,} of the {len(nodes):,} nodes, "
            f"such as {nodes[int(missing.argmax())]}."
        )
    table[missing] = np.nan
    note = f"Coordinates are from {path.name}"
    if missing.any():
        note += f"; nodes without any: {missing.sum():,}"
    return Points(table, geographic, (note + ".",))


def _read_features(path: Path, nodes: Ids) -> Points:
    with naming(path):
        points = {spell(f.get(names.NODE)): f.point for f in read_features(path) if f.point}
    xy = np.array(list(points.values())).reshape(-1, 2)
    ids = pl.Series(list(points), dtype=pl.String)
    return place_nodes(path, nodes, ids, xy, bool((np.abs(xy) <= (180, 90)).all()))


def _columns(order: str | Sequence[str] | None) -> dict[str, Column]:
    if order is None:
        return {key: Column(usual, None, "node_columns") for key, usual in _COLUMNS.items()}
    words = [w.strip().lower() for w in (order.split(",") if isinstance(order, str) else order)]
    if not any(set(need) <= set(words) for need in _NEEDS):
        raise InputError(
            f"node_columns lists the node table's columns from left to right, such as id,x,y or "
            f"id,lat,lon, with _ for one to skip; not {order!r}."
        )
    return {
        key: Column(usual, words.index(key) + 1 if key in words else None)
        for key, usual in _COLUMNS.items()
        if key in words
    }

"""Places in a table: a column of anything that `find_place` takes, or two of coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.source import shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.geo.places import Place, find_places
from wayshift.geo.points import read_point
from wayshift.geo.snapping import Snapper
from wayshift.network.network import Network

_AXES = {"lat": names.LAT, "lon": names.LON, "x": names.X, "y": names.Y}
_PLACE = ("place", "node", "node_id", "osmid", "cell", "location")
_LABEL = ("name", "id", "label", "stop_id", "stop", "station", "customer", "site")


@dataclass(frozen=True)
class PlaceTable:
    """A row a place."""

    rows: Rows
    key: str

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def note(self) -> str:
        """What was assumed, if anything."""
        if self.key != "name":
            return ""
        table = self.rows.table
        return f"{table.path} has no coordinates, so {shown(table.title('name'))} is read as nodes."

    def labels(self, network: Network) -> list[str]:
        """Each row's name or, failing that, its place as it would be typed."""
        written = _written(self.rows, self.key, network)
        named = self.rows.frame["name"].to_list() if "name" in self.rows else written
        return [name or place for name, place in zip(named, written, strict=True)]

    def places(self, network: Network, role: str) -> list[Place]:
        return _found(self.rows, self.key, network, role)


def read_place_table(path: PathLike, encoding: str | None = None) -> PlaceTable:
    """It has `place` or `node`, `lat` and `lon`, or `x` and `y`; and perhaps `name` or `id`."""
    columns = place_columns("place", _PLACE, [""]) | {"name": Column(_LABEL)}
    needs = place_needs("place")
    rows = load_rows(open_table(path, columns, [*needs, ["name"]], encoding=encoding))
    if not len(rows):
        raise InputError(f"{path}: the table has no rows.")
    placed = any(all(key in rows for key in keys) for keys in needs)
    return PlaceTable(rows, "place" if placed else "name")


def place_columns(key: str, usual: tuple[str, ...], words: Sequence[str]) -> dict[str, Column]:
    """The column `key`, and those of coordinates whose names have one of `words` at an end."""
    columns = {key: Column(usual)}
    for axis, spellings in _AXES.items():
        titles = ((f"{word}_{name}", f"{name}_{word}") for word in words for name in spellings)
        columns[f"{key} {axis}"] = Column(tuple(title for both in titles for title in both))
    return columns


def place_needs(key: str) -> list[list[str]]:
    return [[key], [f"{key} lat", f"{key} lon"], [f"{key} x", f"{key} y"]]


def locate_places(rows: Rows, key: str, network: Network, role: str) -> Ints:
    """By row: the position of its node, or of the nearest one. Coordinates off the map give -1.

    If most of them are off it, that is an error.
    """
    nodes = np.full(len(rows), -1)
    if key not in rows:
        points = [read_point(network, text) for text in _written(rows, key, network)]
        if all(points):
            snaps = Snapper(network, role, to_edges=False).snap(np.array(points))
            nodes[:] = [snap.items[0] if snap else -1 for snap in snaps]
        if 2 * np.count_nonzero(nodes >= 0) >= len(nodes):
            return nodes
    elif not (network.grid and network.grid.origin):
        nodes[:] = rows.locate(key, network.nodes)
    if (rest := nodes < 0).any():
        places = _found(rows.where(rest), key, network, role)
        nodes[rest] = [network.nodes.find(place.node) for place in places]
    return nodes


def _found(rows: Rows, key: str, network: Network, role: str) -> list[Place]:
    written = _written(rows, key, network)
    distinct = list(dict.fromkeys(written))
    try:
        found = dict(zip(distinct, find_places(network, distinct, role), strict=True))
    except InputError as error:
        row = written.index(_first_refused(network, distinct, role))
        raise InputError(f"{rows.place(row)}: {error}") from None
    return [found[text] for text in written]


def _first_refused(network: Network, places: list[str], role: str) -> str:
    while len(places) > 1:
        half = len(places) // 2
        try:
            find_places(network, places[:half], role)
            places = places[half:]
        except InputError:
            places = places[:half]
    return places[0]


def _written(rows: Rows, key: str, network: Network) -> list[str]:
    """Each row's place as it would be typed."""
    geographic, framed = network.about.geographic, network.grid and network.grid.origin
    if key in rows:
        texts, at = rows.filled(key).to_list(), rows.locate(key, network.nodes)
        known = np.flatnonzero((at >= 0) & (not framed))
        for row, text in zip(known, network.nodes.take(at[known]).text().tolist(), strict=True):
            texts[row] = text
        return texts
    degrees = f"{key} lat" in rows and f"{key} lon" in rows
    if degrees and not geographic and not (f"{key} x" in rows and f"{key} y" in rows):
        raise InputError(
            f"{rows.table.path}: it has latitudes and longitudes, and the network does not. "
            "Give nodes, or the network's own x and y."
        )
    axes = [f"{key} {axis}" for axis in (("lon", "lat") if degrees and geographic else "xy")]
    xy = np.column_stack([rows.numbers(axis) for axis in axes])
    for axis, values in zip(axes, xy.T, strict=True):
        rows.refuse(~(np.abs(values) < 1e15), axis, "that is no coordinate.")
    if geographic and (degrees or (np.abs(xy) <= (180, 90)).all()):
        return [f"{y},{x}" for x, y in xy.tolist()]
    pointed = any(rows.frame[axis].str.contains(r"[.,]").any() for axis in axes)
    if network.grid and not (framed and pointed) and not (xy % 1).any():
        return [f"{x},{y}" for x, y in xy.astype(np.int64).tolist()]
    return [f"{x},{y}{'m' * geographic}" for x, y in xy.tolist()]

"""Writing rows about a network as CSV or GeoJSON, a slice at a time."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints, spans
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike, check_suffix, replacing
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.reporting.map_geometry import MapGeometry

Column = NDArray[Any] | Callable[[slice], pl.Series]
Geometry = Callable[[Floats, slice], pl.Series]  # from nodes' coordinates, to JSON text by row

_SLICE = 100_000
_FORMULA = r"^['\s]*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]"  # the last four are the full-width forms
SAFE_INTEGER = 2**53  # JSON readers round what is larger


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns of `size` rows."""

    size: int
    columns: Mapping[str, Column]
    geometry: Geometry

    def slices(self) -> Iterator[tuple[slice, pl.DataFrame]]:
        for start in range(0, max(self.size, 1), _SLICE):
            rows = slice(start, start + _SLICE)
            yield rows, pl.DataFrame({k: _part(v, rows) for k, v in self.columns.items()})


def is_geojson(path: PathLike, network: Network) -> bool:
    """Whether `path` asks for GeoJSON rather than CSV. Refuses what cannot be written."""
    suffix = check_suffix(path, ".csv", ".geojson", ".json")
    if suffix != ".csv" and not network.grid and network.xy is None:
        raise InputError(f"{path}: the network has no coordinates, so write a .csv instead.")
    return suffix != ".csv"


def write_sheet(sheet: Sheet, network: Network, path: PathLike) -> None:
    geojson = is_geojson(path, network)
    with replacing(path) as stream:
        if geojson:
            _write_features(sheet, network, stream)
        else:
            _write_rows(sheet, stream)


def named(ids: Ids, positions: Ints) -> Column:
    """The ids at these positions, blank at -1."""
    numbers = ids.values if ids.kind == "int" else np.zeros(1)
    exact = numbers.min(initial=0) > -SAFE_INTEGER and numbers.max(initial=0) < SAFE_INTEGER

    def column(rows: slice) -> pl.Series:
        at = positions[rows]
        values = _series(ids.values[at])
        return (values if exact else values.cast(pl.String)).set(pl.Series(at < 0), None)

    return column


def joined(details: Ragged, edges: Ints) -> Column:
    """Each edge's values as one text, blank where it has none and at -1."""

    def column(rows: slice) -> pl.Series:
        present = np.flatnonzero(edges[rows] >= 0)
        owner, at = spans(details.first, edges[rows][present])
        values = _series(details.values[at]).cast(pl.String)
        return _gathered(len(edges[rows]), present[owner], values, ";")

    return column


def points(nodes: Ints) -> Geometry:
    """The geometry of nodes."""
    return lambda xy, rows: _wrapped('{"type":"Point","coordinates":', _pairs(xy[nodes[rows]]), "}")


def chords(starts: Ints, ends: Ints) -> Geometry:
    """The geometry of straight lines between nodes."""

    def geometry(xy: Floats, rows: slice) -> pl.Series:
        both = _pairs(xy[starts[rows]]) + "," + _pairs(xy[ends[rows]])
        return _wrapped('{"type":"LineString","coordinates":[', both, "]}")

    return geometry


def lines(network: Network, edges: Ints) -> Geometry:
    """The geometry of edges, null at -1."""

    def geometry(xy: Floats, rows: slice) -> pl.Series:
        present = np.flatnonzero(edges[rows] >= 0)
        traced = MapGeometry(network, xy).lines(edges[rows][present])
        return line_strings(traced, present, len(edges[rows]))

    return geometry


def line_strings(traced: Ragged, owner: Ints, size: int) -> pl.Series:
    """For each of `size` owners, its lines as one; null if it has none, or a point is unknown."""
    owner, corners = np.repeat(owner, traced.sizes), traced.values
    kept = np.diff(owner, prepend=-1) > 0
    kept[1:] |= (corners[1:] != corners[:-1]).any(axis=1)
    kept |= np.bincount(owner[kept], minlength=size)[owner] < 2  # a line needs two points
    kept &= ~np.isin(owner, owner[~np.isfinite(corners).all(axis=1)])
    listed = _gathered(size, owner[kept], _pairs(corners[kept]), ",")
    return _wrapped('{"type":"LineString","coordinates":[', listed, "]}")


def inert(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that a spreadsheet would run gets an apostrophe before it, which our readers drop."""
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(r"^-\d+(\.\d+)?$")
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def _write_rows(sheet: Sheet, stream: BinaryIO) -> None:
    for rows, frame in sheet.slices():
        table = inert(frame).write_csv(include_header=not rows.start, quote_style="necessary")
        stream.write(table.encode())


def _write_features(sheet: Sheet, network: Network, stream: BinaryIO) -> None:
    xy, credit = network.coordinates, network.about.credit
    assert xy is not None
    opening = {"type": "FeatureCollection", "generator": "wayshift"}
    opening |= {"attribution": credit} if credit else {}
    stream.write(json.dumps(opening)[:-1].encode() + b', "features": [')
    for rows, frame in sheet.slices():
        feature = pl.concat_str(
            pl.lit('\n{"type":"Feature","properties":'),
            pl.struct(pl.all()).struct.json_encode(),
            pl.lit(',"geometry":'),
            pl.lit(sheet.geometry(xy, rows)).fill_null("null"),
            pl.lit("}"),
        )
        stream.write(b"," * bool(rows.start) + frame.select(feature.str.join(",")).item().encode())
    stream.write(b"\n]}\n")


def _part(column: Column, rows: slice) -> pl.Series:
    return column(rows) if callable(column) else _series(column[rows])


def _series(values: NDArray[Any]) -> pl.Series:
    """Tuples become `x,y`, and numbers that are not finite become blank."""
    if values.ndim == 2:
        parts = pl.DataFrame(values, orient="row")
        return parts.select(pl.concat_str(pl.all(), separator=",")).to_series()
    if values.dtype.kind in "TU":
        return pl.Series(values.tolist(), dtype=pl.String)
    if values.dtype.kind == "f":
        return pl.Series(np.where(np.isfinite(values), values, np.nan), nan_to_null=True)
    return pl.Series(values)


def _pairs(xy: Floats) -> pl.Series:
    """`[x,y]` to seven decimals, which is a centimetre in degrees."""
    x, y = (_series(np.round(axis, 7)).cast(pl.String) for axis in xy.T)
    return _wrapped("[", x + "," + y, "]")


def _wrapped(before: str, text: pl.Series, after: str) -> pl.Series:
    return pl.select(pl.concat_str(pl.lit(before), pl.lit(text), pl.lit(after))).to_series()


def _gathered(size: int, owner: Ints, text: pl.Series, separator: str) -> pl.Series:
    """By owner: its texts joined, or null. `owner` is sorted."""
    frame = pl.DataFrame({"owner": owner, "text": text}).set_sorted("owner")
    groups = frame.group_by("owner", maintain_order=True).agg("text")
    at = np.full(size, np.nan)
    at[groups["owner"].to_numpy()] = np.arange(len(groups))
    return groups["text"].list.join(separator).gather(_series(at).cast(pl.UInt32))

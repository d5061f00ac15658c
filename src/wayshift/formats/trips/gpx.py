"""The track points of a GPX file, as a table of pings."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from wayshift.core.errors import InputError
from wayshift.formats.markup import Attributes, walk
from wayshift.formats.source import plain_name
from wayshift.formats.tables.header import Header
from wayshift.formats.tables.table import LINE, RAGGED, Table

_KEYS = ("vehicle", "trip", "lat", "lon", "time")
_TITLES = ["trk", "trkseg", "lat", "lon", "time_utc"]  # GPX times are in UTC, said or not


def is_gpx(source: Any) -> bool:
    return isinstance(source, str | PathLike) and plain_name(Path(source)).endswith(".gpx")


def open_gpx(path: Path) -> Table:
    """A track is a vehicle, named after the file and numbered if there are several in it.

    A segment is a trip. Routes and waypoints are plans, and are not read.
    """
    points = _Points()
    walk(path, "gpx", points.start, points.end, points.text)
    if not points.rows:
        raise InputError(f"{path}: it has no track points (<trkpt>).")
    rows = pl.DataFrame(points.rows, dict.fromkeys(_KEYS, pl.String), orient="row")
    name = pl.lit(path.name[: len(plain_name(path)) - len(".gpx")])
    rows = rows.with_columns(vehicle=name + " " + pl.col("vehicle") if points.tracks > 1 else name)
    raw = rows.lazy().with_row_index(LINE, 1).with_columns(**{RAGGED: pl.lit(False)})
    return Table(path, Header(_TITLES, {key: at for at, key in enumerate(_KEYS)}), raw)


class _Points:
    def __init__(self) -> None:
        self.rows: list[list[str | None]] = []
        self.tracks = self._segments = 0
        self._open: list[str] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        self._open.append(tag)
        self.tracks += tag == "trk"
        self._segments += tag == "trkseg"
        if tag == "trkpt":
            place = attributes.get("lat"), attributes.get("lon")
            self.rows.append([str(self.tracks), str(self._segments), *place, None])

    def end(self, tag: str) -> None:
        self._open.pop()

    def text(self, text: str) -> None:
        if self._open[-2:] == ["trkpt", "time"]:
            self.rows[-1][-1] = (self.rows[-1][-1] or "") + text

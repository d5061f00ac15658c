"""Tables of GPS pings: a vehicle or a trip, a time and a position, in any order of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.progress import report
from wayshift.core.remarks import remark
from wayshift.formats.source import naming, shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.table import RAGGED, Table
from wayshift.formats.tables.titles import simplify
from wayshift.formats.trips.columns import (
    TIME,
    TRIP,
    VEHICLE,
    Cast,
    LogOptions,
    mended,
    number_cast,
    open_log,
    open_source,
    zoned,
)
from wayshift.formats.trips.gpx import is_gpx, open_gpx
from wayshift.formats.trips.log import Skipped, by_cause
from wayshift.formats.trips.read import LATEST, left_out
from wayshift.formats.trips.times import Times, find_times, is_filled
from wayshift.geo.index import node_points
from wayshift.network.network import Network
from wayshift.network.projection import to_degrees


def _axis(usual: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(w + name for w in ("", "gps_", "position_", "pose_", "vehicle_") for name in usual)


_TIME = zoned((*TIME, "gps_time", "fix_time", "device_time", "unix_time", "epoch", "stamp", "t"))
_AXES = {"lon": names.LON, "lat": names.LAT, "x": names.X, "y": names.Y}
_PAIRS = ("lon", "lat"), ("x", "y")


@dataclass(frozen=True, eq=False)
class PingTable:
    """The usable rows of one source, with x and y in the network's coordinates."""

    name: str
    rows: pl.DataFrame  # vehicle, trip, time (never put back), clock (local), x, y
    skipped: tuple[Skipped, ...]
    times: Times
    named: bool  # it has a column of vehicles or trips


def is_pings(source: Any, network: Network, options: LogOptions) -> bool:
    """Rows with one position each, unless they also say what was travelled and for how long.

    Trackers send an `id`, a `route` and a `speed` too, and those do not make a log of edges.
    """
    if is_gpx(source) or options.x_column or options.y_column or options.track_column:
        return True
    try:
        open_source(source, {key: Column(_axis(a)) for key, a in _AXES.items()}, _PAIRS, options)
    except InputError:
        return False
    try:
        log = open_log(source, options)
    except InputError:
        return not (options.edge_column or options.cost_column or options.from_column)
    by_edge = "way" in log or ("edge" in log and simplify(log.title("edge")) != "id")
    return not (by_edge or options.edge_column or "duration" in log or "end" in log)


def read_ping_table(source: Any, network: Network, options: LogOptions) -> PingTable:
    table = open_gpx(Path(source)) if is_gpx(source) else _open(source, options)
    with naming(table.path):
        if not len(table.sample):
            raise InputError("it has a header but no rows.")
        return _Reader(table, network, options).read()


def _open(source: Any, options: LogOptions) -> Table:
    columns = {
        "time": Column(_TIME, options.time_column, "time_column"),
        "date": Column(("date", "day")),
        "vehicle": Column(VEHICLE, options.track_column, "track_column"),
        **{key: Column(_axis(usual)) for key, usual in _AXES.items()},
    }
    if options.x_column or options.y_column:
        columns["x"] = Column(_axis(names.X + names.LON), options.x_column, "x_column")
        columns["y"] = Column(_axis(names.Y + names.LAT), options.y_column, "y_column")
        del columns["lon"], columns["lat"]
    else:
        columns["lon"] = replace(columns["lon"], option="x_column")
        columns["lat"] = replace(columns["lat"], option="y_column")
    if options.track_column is None:
        columns |= {"trip": Column(TRIP), "id": Column(("id",))}
    needs = [(*pair, "time") for pair in _PAIRS if pair[0] in columns]
    return open_source(source, columns, needs, options)


class _Reader:
    def __init__(self, table: Table, network: Network, options: LogOptions) -> None:
        self.table, self.network, self.axes = table, network, _choose_axes(table, network)
        times = find_times(table, options.time_format, options.timezone)
        steady = find_times(table, options.time_format, "UTC")
        if times is None or steady is None:
            raise InputError("the pings have no times.")
        self.times = times
        self.casts: dict[str, Cast] = {"moment": steady}
        if not times.quick.meta.eq(steady.quick):
            self.casts["clock"] = times
        for name, key in zip(("east", "north"), self.axes, strict=True):
            self.casts[name] = number_cast(table, key)
        self.keys = [key for key in ("vehicle", "trip") if key in table and is_filled(table, key)]
        if not self.keys and "id" in table and table.sample["id"].is_duplicated().any():
            self.keys = ["id"]  # one that never repeats numbers the rows
        self.skipped: list[Skipped] = []
        read = table.header.describe([*self.keys, *self.axes, "date", "time"])
        one = " All of one vehicle: --trips-track-column names a column." * (not self.keys)
        remark(f"{table.path.name}: {read} Rows are GPS pings.{one}")

    def read(self) -> PingTable:
        rows = pl.concat(self._batches())
        if (lost := sum(each.count for each in self.skipped)) > len(rows) or not len(rows):
            causes = " ".join(map(str, by_cause(self.skipped)))
            raise InputError(
                f"only {len(rows):,} of its {len(rows) + lost:,} pings can be used. {causes}"
            )
        xy = self._in_network(rows.select("x", "y").to_numpy())
        rows = rows.with_columns(x=xy[:, 0], y=xy[:, 1])
        skipped = by_cause(self.skipped)
        return PingTable(str(self.table.path), rows, skipped, self.times, bool(self.keys))

    def _batches(self) -> Iterator[pl.DataFrame]:
        table, done = self.table, 0
        quick = {name: cast.quick for name, cast in self.casts.items()}
        labels = [pl.col(k).cast(pl.String).str.strip_chars().replace("", None) for k in self.keys]
        vehicle, trip = [*labels, *[pl.lit(None, pl.String)] * 2][:2]
        for batch in table.batches(table.raw.with_columns(**quick)):
            report(0, None, f"{(done := done + len(batch)):,} rows of {table.path.name}")
            batch = mended(batch, self.casts)
            yield batch.filter(self._sound(batch, vehicle)).select(
                vehicle=vehicle.cast(pl.Categorical),
                trip=trip.cast(pl.Categorical),
                time="moment",
                clock="clock" if "clock" in self.casts else "moment",
                x="east",
                y="north",
            )

    def _sound(self, batch: pl.DataFrame, vehicle: pl.Expr) -> pl.Series:
        east, north = pl.col("east"), pl.col("north")
        degrees = self.axes[0] == "lon"
        most = (180, 90) if degrees else (1e15, 1e15)
        checks = [
            ("more cells than the header", ~pl.col(RAGGED), ()),
            ("a time that cannot be read", pl.col("moment").abs() < LATEST, ("date", "time")),
            ("no position", (east.abs() <= most[0]) & (north.abs() <= most[1]), self.axes),
        ]
        if degrees:  # what a receiver sends while it has no fix
            checks.append(("no position", (east != 0) | (north != 0), self.axes))
        if self.keys:
            checks.append((f"no {self.keys[0]}", vehicle.is_not_null(), ("time",)))
        good = pl.repeat(True, len(batch), eager=True)
        for cause, check, keys in checks:
            passed = batch.select(check.fill_null(False)).to_series()
            if (bad := good & ~passed).any():
                self.skipped += left_out(self.table, cause, batch.filter(bad), keys)
            good &= passed
        return good

    def _in_network(self, xy: Floats) -> Floats:
        about = self.network.about
        if not about.geographic or np.mean(np.abs(xy) <= (180, 90)) > 0.75:
            return xy
        if not about.crs:
            x, y = (shown(self.table.title(key)) for key in self.axes)
            raise InputError(f"{x} and {y} are not degrees. The network needs lat and lon.")
        return to_degrees(xy, about)


def _choose_axes(table: Table, network: Network) -> tuple[str, str]:
    try:
        node_points(network)
    except InputError:
        raise InputError(
            "pings need a network with coordinates: give it a table of nodes."
        ) from None
    present = [pair for pair in _PAIRS if pair[0] in table and pair[1] in table]
    if network.about.geographic:
        return present[0]
    if present[-1] != ("x", "y"):
        raise InputError(
            "it has latitudes and longitudes, and the network does not. "
            "Give the network's own x and y."
        )
    return present[-1]

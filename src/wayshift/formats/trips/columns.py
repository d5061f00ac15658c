"""The columns of a trip log, and the unit of its durations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from wayshift.core.errors import InputError
from wayshift.core.units import SECONDS_IN, SPEED_WORDS, length_unit, time_unit
from wayshift.formats.source import naming, shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column, Columns, Needs, match_titles
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.table import LINE, RAGGED, Table
from wayshift.formats.tables.titles import length_unit_in, simplify, split_unit
from wayshift.formats.trips.calendar import CALENDAR

_STEMS = (
    *("travel_time", "duration", "trip_time", "trip_duration", "total_time", "total_duration"),
    *("traversal_time", "operation_time", "elapsed", "elapsed_time", "time_taken"),
    *("mean_travel_time", "avg_travel_time", "avg_measured_time", "travel_time_all_vehicles"),
)
_DURATION = (
    *_STEMS,
    *(f"{stem}_{word}{unit}" for stem in _STEMS for word in ("", "in_") for unit in SECONDS_IN),
    *("cost", "seconds", "minutes", "trip_seconds", "trip_minutes"),
)
_TAXIS = ("tpep", "lpep", "trip")
TIME = (
    *("time", "timestamp", "datetime", "time_of_day", "depart", "departure", "departure_time"),
    *("depart_time", "start_time", "started_at", "entered", "entered_at", "entry_time"),
    *("enter_time", "pickup_datetime", "ts", "when", "hour", "date_started", "time_started"),
    *("tstamp", "measurement_tstamp", "recorded_at", "observed_at", "start_timestamp"),
    *(f"{word}_pickup_datetime" for word in _TAXIS),
    *("pickup_time", "pickup_at", "trip_start_timestamp", "trip_start_time", "start_datetime"),
    *("start_date", "started", "departed_at", "hour_of_day"),
)
_END = (
    *("end_time", "ended_at", "exit_time", "exited_at", "arrival_time", "arrived_at"),
    *("finish_time", "finished_at", "dropoff_datetime", "end_timestamp", "leave_time"),
    *(f"{word}_dropoff_datetime" for word in _TAXIS),
    *("dropoff_time", "dropoff_at", "trip_end_timestamp", "trip_end_time", "end_datetime"),
    *("stop_time", "end_date", "ended", "arrival", "arrive"),
)
_LENGTH = (*names.LENGTH, "trip_distance", "trip_length", "trip_miles", "trip_km", "km")
_SPEED = tuple(
    f"{name}{unit}{statistic}"
    for name in ("speed", "avg_speed", "mean_speed", "average_speed", "current_speed")
    for statistic in ("", "mean", "avg", "median", "p50")
    for unit in (*SPEED_WORDS, "")
)
_VEHICLES = (
    *("vehicle_count", "vehicles", "n_vehicles", "num_vehicles", "probe_count", "sample_count"),
    *("sample_size", "samples", "num_samples", "observations", "count"),
)
_STATUS = (
    *("failed", "is_failed", "failure", "success", "is_success", "succeeded", "successful"),
    *("status", "outcome", "result", "trip_status", "ok", "aborted", "completed", "arrived"),
)
_CLOCK = r"^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$"
PATH = (
    "path",
    "nodes",
    "edges",
    "node_path",
    "edge_path",
    "node_ids",
    "edge_ids",
    "links",
    "route",
)
CELL_PARTS = ("from_x", "from_y", "to_x", "to_y")
DEGREES = ("from_lon", "from_lat", "to_lon", "to_lat")
_END_WORDS = {
    "from": "from start origin pickup source src orig o pu begin departure start_station "
    "pickup_centroid 1",
    "to": "to end destination dropoff target dst dest d do finish arrival end_station "
    "dropoff_centroid 2",
}
_AXES = {"lon": names.LON, "lat": names.LAT, "x": names.X, "y": names.Y}
_COORDINATES = {
    f"{end}_{axis}": Column(
        tuple(n for w in words.split() for s in usual for n in (f"{w}_{s}", s + w))
    )
    for end, words in _END_WORDS.items()
    for axis, usual in _AXES.items()
}


def _ids(words: str) -> tuple[str, ...]:
    return tuple(w + end for w in words.split() for end in ("", "_id", "_name", "_no", "_number"))


VEHICLE = _ids("vehicle veh device tracker robot agv taxi cab bus truck van car driver asset unit")
VEHICLE += (*_ids("user courier"), "vin", "imei", "plate")
TRIP = _ids("trip track trace trajectory traj journey ride run session")


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """How to read a log, where its header does not say. None leaves a matter to the file."""

    edge_column: str | int | None = None
    from_column: str | int | None = None
    to_column: str | int | None = None
    path_column: str | int | None = None
    cost_column: str | int | None = None
    time_column: str | int | None = None
    status_column: str | int | None = None  # "none" leaves it unread
    speed_column: str | int | None = None
    vehicles_column: str | int | None = None  # "none" leaves it unread
    track_column: str | int | None = None  # this and the next three are for pings
    x_column: str | int | None = None
    y_column: str | int | None = None
    longest_wait: float | None = None
    path_of: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    unit: str | None = None
    length_unit: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.length_unit is not None:
            if not (unit := length_unit(str(self.length_unit))):
                raise InputError(
                    "--length-unit (length_unit= in Python) is m, km, mi or ft, not "
                    f"{shown(self.length_unit)}."
                )
            object.__setattr__(self, "length_unit", unit)


def zoned(usual: tuple[str, ...]) -> tuple[str, ...]:
    """The names, and then each with a word for its clock, as in `ts_local` or `utc_time`."""
    clocks = ("local", "utc", "gmt")
    return (*usual, *(n for c in clocks for name in usual for n in (f"{name}_{c}", f"{c}_{name}")))


def _osm(*words: str) -> tuple[str, ...]:
    return tuple(f"osm_{word}_node{end}" for word in words for end in ("_id", ""))


def open_log(source: Any, options: LogOptions, *, need_durations: bool = True) -> Table:
    """Find a log's columns in a file or a Polars table."""

    def column(usual: tuple[str, ...], option: str) -> Column:
        return Column(usual, getattr(options, option), option)

    columns = {
        "duration": column(_DURATION, "cost_column"),
        "time": column(zoned(TIME), "time_column"),
        "date": Column(("date", "day")),
        "edge": column((*names.EDGE, "tmc"), "edge_column"),
        "from": column((*_osm("start", "from"), *names.FROM), "from_column"),
        "to": column((*_osm("end", "to"), *names.TO), "to_column"),
        "path": column(PATH, "path_column"),
        "end": Column(zoned(_END)),
        "speed": column(_SPEED, "speed_column"),
        "way": Column(names.WAY),
        **{key: Column((key,)) for key in (*CALENDAR, "direction")},
        "length": Column(_LENGTH, measured=True),
        **_COORDINATES,
    }
    for key, usual in (("status", _STATUS), ("vehicles", _VEHICLES)):
        if getattr(options, f"{key}_column") != "none":
            columns[key] = column(usual, f"{key}_column")
    columns["vehicle"] = Column(VEHICLE + TRIP)
    places = (["edge"], ["from", "to"], ["path"], CELL_PARTS, DEGREES, ["way"])
    lasting = (["duration"], ["time", "end"], ["speed"]) if need_durations else ([],)
    needs = [(*keys, *how) for how in lasting for keys in places]
    return open_source(source, columns, needs, options)


def open_source(source: Any, columns: Columns, needs: Needs, options: LogOptions) -> Table:
    """As `open_table`, for a file or a Polars table."""
    if isinstance(source, str | PathLike):
        table = open_table(Path(source), columns, needs, encoding=options.encoding, quiet=True)
        return _plain(table, options.unit)
    if not isinstance(source, pl.DataFrame | pl.LazyFrame):
        kind = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
        raise InputError(f"A trip log is a file name or a Polars table, not a {kind}.")
    with naming(name := Path("The trip table")):
        header = match_titles(source.collect_schema().names(), columns, needs)
    ours = source.lazy().select(pl.nth(at).alias(key) for key, at in header.places.items())
    rows = ours.with_row_index(LINE, 1).with_columns(**{RAGGED: pl.lit(False)})
    return _plain(Table(name, header, rows), options.unit)


def _plain(table: Table, unit: str | None) -> Table:
    """With durations as numbers, and cells such as [x, y] as text. A path may stay a list."""
    named = table.raw.collect_schema().get("vehicle", pl.String())
    if named.is_nested() or named in (pl.Object, pl.Binary):  # a `track` may be a geometry
        table = table.without("vehicle")
    casts, titles = [], list(table.header.titles)
    for key, kind in table.raw.collect_schema().items():
        cell, depth = pl.col(key), 0
        while isinstance(kind, pl.List | pl.Array):
            kind, depth = kind.inner, depth + 1  # type: ignore[assignment]
        odd = kind.is_nested() or kind in (pl.Object, pl.Binary)
        odd |= kind == pl.Duration and (depth > 0 or key not in ("duration", "time"))
        if odd or depth > {"path": 2, "from": 1, "to": 1}.get(key, 0):
            title = shown(table.title(key))
            raise InputError(f"{table.path}: column {title} holds neither text nor numbers.")
        if depth == 2:
            points = cell.cast(pl.List(pl.List(pl.String)))
            casts.append(points.list.eval(pl.element().list.join(",")))
        elif depth == 1:
            items = cell.cast(pl.List(pl.String))
            casts.append(items if key == "path" else items.list.join(","))
        elif kind == pl.Duration and key == "time":
            casts.append(cell.dt.total_milliseconds().cast(pl.Datetime("ms")))
        elif kind == pl.Duration:
            unit = time_unit(str(unit)) or "s"
            casts.append(cell.dt.total_microseconds() / (1e6 * SECONDS_IN[unit]))
            titles[table.header.places[key]] = f"duration ({unit})"
    return replace(
        table, header=replace(table.header, titles=titles), raw=table.raw.with_columns(casts)
    )


@dataclass(frozen=True)
class Cast:
    """Two ways to read a column. Each gives null where it cannot."""

    quick: pl.Expr  # on the cells as stored
    careful: pl.Expr  # on `as_text` of the rows that `quick` fails


@dataclass(frozen=True)
class DurationCast(Cast):
    unit: str  # that both give
    stated: bool  # False if seconds were assumed
    written: str  # the unit of the numbers in the log


def as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Every cell as trimmed text, null where blank."""
    flat = rows.with_columns(pl.selectors.list().list.join(" "))
    return flat.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))


def mended(batch: pl.DataFrame, casts: Mapping[str, Cast]) -> pl.DataFrame:
    """The batch with a second try at each cell that failed."""
    for name, cast in casts.items():
        if batch[name].has_nulls():
            failed = batch[name].is_null().arg_true()
            again = as_text(batch[failed]).with_columns(again=cast.careful)["again"]
            batch = batch.with_columns(batch[name].scatter(failed, again))
    return batch


def number_cast(table: Table, key: str) -> Cast:
    stored, number = table.raw.collect_schema()[key], table.number(key)
    if stored.is_numeric():
        return Cast(pl.col(key).cast(pl.Float64), number)
    return Cast(number if stored == pl.String else pl.lit(None, pl.Float64), number)


def distance_unit(table: Table, options: LogOptions) -> str:
    """The stated unit of the log's distances, if it has such a column."""
    if "length" not in table:
        return ""
    return options.length_unit or length_unit_in(table.title("length"))


def find_durations(table: Table, unit: str | None, network_unit: str) -> DurationCast:
    """Costs are in the network's unit if that is one of time, and otherwise in the log's."""
    if unit is not None and not time_unit(str(unit)):
        raise InputError(f"--unit (unit= in Python) is ms, s, min or h, not {shown(unit)}.")
    said = time_unit(unit or "") or _unit_of(table.title("duration")) or time_unit(network_unit)
    result = time_unit(network_unit) or said or "s"
    ours, theirs = SECONDS_IN[result], SECONDS_IN[said or "s"]
    cell = pl.col("duration")
    cast = number_cast(table, "duration")
    quick, number = cast.quick, cast.careful
    if theirs != ours:
        quick, number = quick * (theirs / ours), number * (theirs / ours)
    hours, minutes, seconds = (cell.str.extract(_CLOCK, at).cast(pl.Float64) for at in (1, 2, 3))
    careful = pl.coalesce(number, (hours * 3600 + minutes * 60 + seconds) / ours)
    stated = bool(said) or table.sample["duration"].str.contains(_CLOCK).any()
    return DurationCast(quick, careful, result, stated, said or "s")


def _unit_of(title: str) -> str | None:
    suffix = re.sub(f"^({'|'.join(map(simplify, _STEMS))})(in)?", "", simplify(title))
    return time_unit(split_unit(title)[1]) or time_unit(suffix)

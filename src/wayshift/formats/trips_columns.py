"""The columns of a trip log, and the unit of its durations."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from wayshift.errors import InputError
from wayshift.formats import names
from wayshift.formats.header import match_titles, simplify, unit_in
from wayshift.formats.source import naming, shown
from wayshift.formats.table import LINE, RAGGED, Column, Table, open_table

_UNITS = {
    0.001: ("ms", "msec", "millis", "milliseconds"),
    1.0: ("s", "sec", "secs", "second", "seconds"),
    60.0: ("min", "mins", "minute", "minutes"),
    3600.0: ("h", "hr", "hrs", "hour", "hours"),
}
SECONDS_IN = {word: seconds for seconds, words in _UNITS.items() for word in words}
_STEMS = ("travel_time", "duration", "trip_time", "trip_duration", "total_time", "total_duration")
_DURATION = (
    *_STEMS,
    *(f"{stem}_{unit}" for stem in _STEMS for unit in SECONDS_IN),
    *("elapsed", "elapsed_time", "cost", "seconds", "minutes"),
)
_TIME = (
    *("time", "timestamp", "datetime", "time_of_day", "depart", "departure", "departure_time"),
    *("depart_time", "start_time", "started_at", "entered", "entered_at", "entry_time"),
    *("enter_time", "pickup_datetime", "time_utc", "timestamp_utc", "ts", "when", "hour"),
)
_PATH = (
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


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """How to read a log, where its header does not say. None leaves a matter to the file."""

    edge_column: str | int | None = None
    from_column: str | int | None = None
    to_column: str | int | None = None
    path_column: str | int | None = None
    cost_column: str | int | None = None
    time_column: str | int | None = None
    path_of: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    unit: str | None = None
    encoding: str | None = None


def open_log(source: Any, options: LogOptions) -> Table:
    """Find a log's columns in a file or a Polars table."""

    def column(usual: tuple[str, ...], option: str) -> Column:
        return Column(usual, getattr(options, option), option)

    columns = {
        "duration": column(_DURATION, "cost_column"),
        "time": column(_TIME, "time_column"),
        "date": Column(("date", "day")),
        "edge": column(names.EDGE, "edge_column"),
        "from": column(names.FROM, "from_column"),
        "to": column(names.TO, "to_column"),
        "path": column(_PATH, "path_column"),
        **{part: Column((part,)) for part in CELL_PARTS},
    }
    needs = [(*keys, "duration") for keys in (["edge"], ["from", "to"], ["path"], CELL_PARTS)]
    if isinstance(source, str | PathLike):
        return open_table(Path(source), columns, needs, encoding=options.encoding)
    if not isinstance(source, pl.DataFrame | pl.LazyFrame):
        kind = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
        raise InputError(f"A trip log is a file name or a Polars table, not a {kind}.")
    with naming(name := Path("The trip table")):
        header = match_titles(source.collect_schema().names(), columns, needs)
    ours = source.lazy().select(pl.nth(at).alias(key) for key, at in header.places.items())
    return Table(name, header, ours.with_row_index(LINE, 1).with_columns(**{RAGGED: pl.lit(False)}))


@dataclass(frozen=True)
class Durations:
    """How to read the durations as costs. Each expression is null where it cannot."""

    quick: pl.Expr  # on the cells as stored
    careful: pl.Expr  # on trimmed text
    seconds: float  # in one unit of cost


def find_durations(table: Table, unit: str | None, network_unit: str) -> Durations:
    """Costs are in the network's unit if that is one of time, and otherwise in the log's."""
    if unit is not None and unit not in SECONDS_IN:
        raise InputError(f"--unit (unit= in Python) is ms, s, min or h, not {shown(unit)}.")
    title, stored = table.title("duration"), table.raw.collect_schema()["duration"]
    suffix = next((simplify(title).removeprefix(simplify(stem)) for stem in _STEMS
                   if simplify(title).startswith(simplify(stem))), simplify(title))  # fmt: skip
    ours = SECONDS_IN.get(network_unit.lower())
    theirs = SECONDS_IN.get(unit or unit_in(title).lower() or suffix) or ours or 1.0
    ours = ours or theirs
    cell = pl.col("duration")
    if isinstance(stored, pl.Duration):
        cost = cell.dt.total_microseconds() / (1e6 * ours)
        return Durations(cost, pl.lit(None, pl.Float64), ours)
    number = table.number("duration")
    quick = cell.cast(pl.Float64) if stored.is_numeric() else number
    if stored != pl.String and not stored.is_numeric():
        quick = pl.lit(None, pl.Float64)
    if theirs != ours:
        quick, number = quick * (theirs / ours), number * (theirs / ours)
    hours, minutes, seconds = (
        cell.str.extract(r"^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$", part).cast(pl.Float64)
        for part in (1, 2, 3)
    )
    return Durations(
        quick, pl.coalesce(number, (hours * 3600 + minutes * 60 + seconds) / ours), ours
    )

"""Durations for a log that has none: from its start and end times, or from its speeds."""

from dataclasses import replace

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.units import DAY, METRES_IN, METRES_PER_SECOND, length_unit
from wayshift.formats.source import shown
from wayshift.formats.tables.table import Table
from wayshift.formats.tables.titles import length_unit_in, speed_unit_in
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.times import find_times
from wayshift.geo.distances import distances
from wayshift.network.network import Network


def with_durations(
    table: Table, network: Network, options: LogOptions
) -> tuple[Table, tuple[str, ...], Floats | None]:
    """The log with a duration column, and the columns that this is from.

    Speeds with no lengths give seconds a metre. Then each edge's metres come third.
    """
    if "duration" in table:
        return table.without("end", "speed"), ("duration",), None
    if options.unit is not None:
        raise InputError("--unit (unit= in Python) needs a column of durations.")
    if "end" in table and "time" in table:
        return _with_seconds(table, _elapsed(table, options.time_format)), ("end",), None
    if "speed" not in table:
        return _with_seconds(table, pl.lit(None)), (), None
    title = table.title("speed")
    if not (unit := speed_unit_in(title)):
        raise InputError(
            f"there are no durations, and the column {shown(title)} states no unit. Call it "
            "speed_kph, speed_mph or speed_mps, or name the durations with --cost-column "
            "(cost_column= in Python)."
        )
    pace = 1 / (_number(table, "speed") * METRES_PER_SECOND[unit])
    if "length" in table and (length := length_unit_in(table.title("length"))):
        seconds = pace * _number(table, "length") * METRES_IN[length]
        return _with_seconds(table, seconds), ("speed", "length"), None
    return _with_seconds(table, pace), ("speed",), _metres(network)


def _number(table: Table, key: str) -> pl.Expr:
    return pl.col(key) if table.raw.collect_schema()[key].is_numeric() else table.number(key)


def _elapsed(table: Table, spelling: str | None) -> pl.Expr:
    """Both times are read in UTC, so that a change of the clocks adds no hour."""
    start, end = (find_times(table, spelling, "UTC", key) for key in ("time", "end"))
    if start is None or end is None:
        raise InputError("there are no durations, and the start or end times are blank.")
    stored = table.raw.collect_schema()
    began, ended = (
        pl.coalesce(times.quick, times.careful) if stored[key] == pl.String else times.quick
        for key, times in (("time", start), ("end", end))
    )
    if start.dated and end.dated and "date" not in table:
        return ended - began
    return (ended - began + DAY / 2) % DAY - DAY / 2  # a trip may pass midnight


def _with_seconds(table: Table, seconds: pl.Expr) -> Table:
    titles = [*table.header.titles, "duration (s)"]
    places = table.header.places | {"duration": len(titles) - 1}
    header = replace(table.header, titles=titles, places=places)
    return replace(
        table, header=header, raw=table.raw.with_columns(duration=seconds.cast(pl.Float64))
    )


def _metres(network: Network) -> Floats:
    if unit := length_unit(network.about.unit):
        return network.costs * METRES_IN[unit]
    if network.xy is None or not network.about.geographic:
        raise InputError(
            "speeds need lengths. Give the log a column such as length_m, or the network "
            "coordinates or a cost column such as length_m."
        )
    if not (shape := network.details.get("shape")):
        return distances(network.xy[network.tail], network.xy[network.head], True)
    steps = distances(shape.values[:-1], shape.values[1:], True)
    along = np.concatenate([[0], np.nancumsum(steps)])
    return np.asarray(along[shape.first[1:] - 1] - along[shape.first[:-1]])

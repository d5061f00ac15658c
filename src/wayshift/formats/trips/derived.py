"""Durations for a log that has none: from its start and end times, or from its speeds."""

from typing import NamedTuple

import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.units import DAY, METRES_IN, METRES_PER_SECOND, speed_unit
from wayshift.formats.source import shown
from wayshift.formats.tables.table import Table
from wayshift.formats.tables.titles import simplify, speed_unit_in
from wayshift.formats.trips.columns import Cast, LogOptions, distance_unit, mended, number_cast
from wayshift.formats.trips.times import find_times
from wayshift.geo.roads import edge_metres
from wayshift.network.network import Network

_SECONDS = "duration (s)"


class Derived(NamedTuple):
    table: Table  # with a column of durations
    sources: tuple[str, ...]  # the columns that this is from
    metres: Floats | None = None  # by edge, if the durations are only seconds a metre
    speed_unit: str = ""


def with_durations(table: Table, network: Network, options: LogOptions) -> Derived:
    """A duration ranks above two times, and those above a speed, unless they bound a period."""
    if "duration" in table and not options.speed_column:
        return Derived(table.without("end", "speed"), ("duration",))
    if "end" in table and "time" in table and not options.speed_column:
        timed = table.with_column("duration", _elapsed(table, options.time_format), _SECONDS)
        if "speed" not in table or not _are_periods(timed):
            if options.unit is not None:
                raise InputError("--unit (unit= in Python) needs a column of durations or speeds.")
            return Derived(timed, ("end",))
    if "speed" not in table:
        return Derived(table.with_column("duration", pl.lit(None, pl.Float64), _SECONDS), ())
    unit = _speed_unit(table, options.unit)
    pace = 1 / (_number(table, "speed") * METRES_PER_SECOND[unit])
    if length := distance_unit(table, options):
        seconds = pace * _number(table, "length") * METRES_IN[length]
        return Derived(
            table.with_column("duration", seconds, _SECONDS), ("speed", "length"), None, unit
        )
    metres = _metres(network, options.length_unit)
    return Derived(table.with_column("duration", pace, _SECONDS), ("speed",), metres, unit)


def _are_periods(table: Table) -> bool:
    """Whether the rows last whole minutes, give or take a last second, and so are not trips."""
    seconds = table.sample["duration"].cast(pl.Float64).drop_nulls()
    whole = ((seconds + 1) % 60 <= 1) & (seconds > 0)
    return whole.all() and 2 * seconds.is_in(seconds.mode().head(1).implode()).sum() > len(seconds)


def _speed_unit(table: Table, given: str | None) -> str:
    if given is not None:
        if unit := speed_unit(str(given)):
            return unit
        raise InputError(
            f"--unit (unit= in Python) of speeds is km/h, mph or m/s, not {shown(given)}."
        )
    title = table.title("speed")
    npmrds = {"tmccode", "measurementtstamp"} <= set(map(simplify, table.header.titles))
    if unit := speed_unit_in(title) or "mph" * npmrds:
        return unit
    raise InputError(
        f"there are no durations, and the column {shown(title)} states no unit. Give km/h, mph or "
        "m/s as --unit (unit= in Python), or name the durations with --cost-column (cost_column= "
        "in Python)."
    )


def _number(table: Table, key: str) -> pl.Expr:
    cast = number_cast(table, key)
    if table.raw.collect_schema()[key] != pl.String:
        return cast.quick
    return table.number(key, pl.col(key).str.strip_chars())


def _elapsed(table: Table, spelling: str | None) -> pl.Expr:
    """Both times are read in UTC, so that a change of the clocks adds no hour."""
    start, end = (find_times(table, spelling, "UTC", key) for key in ("time", "end"))
    if start is None or end is None:
        raise InputError("there are no durations, and the start or end times are blank.")
    stored = table.raw.collect_schema()
    began, ended = (
        _either(times) if stored[key] == pl.String else times.quick
        for key, times in (("time", start), ("end", end))
    )
    if start.dated and end.dated and "date" not in table:
        return (ended - began).cast(pl.Float64)
    return (ended - began + DAY / 2) % DAY - DAY / 2  # a trip may pass midnight


def _either(cast: Cast) -> pl.Expr:
    """The quick reading, or else the careful one. `coalesce` would work out both for every row."""

    def read(cells: pl.Series) -> pl.Series:
        return mended(cells.struct.unnest(), {"read": cast})["read"]

    cells = pl.struct(*dict.fromkeys(cast.careful.meta.root_names()), read=cast.quick)
    return cells.map_batches(read, pl.Float64, is_elementwise=True)


def _metres(network: Network, length_unit: str | None) -> Floats:
    if (metres := edge_metres(network)) is not None:
        return metres
    if length_unit and not network.about.unit:
        return network.costs * METRES_IN[length_unit]
    advice = " If its costs are lengths, give their unit as --length-unit (length_unit= in Python)."
    raise InputError(
        "speeds need lengths. Give the log a column such as length_m, or the network coordinates "
        f"or a cost column such as length_m.{advice * (not network.about.unit)}"
    )

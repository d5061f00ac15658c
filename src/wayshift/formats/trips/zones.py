"""Putting a log on the clock of a map or of a model."""

from dataclasses import replace
from typing import Any, TypeVar

import polars as pl

from wayshift.core.arrays import Floats
from wayshift.costs.observations import Record
from wayshift.formats.trips.log import Log
from wayshift.formats.trips.stamps import clock_seconds
from wayshift.formats.trips.times import zone_note
from wayshift.network.network import Network
from wayshift.network.timetable import zone_of

Timed = TypeVar("Timed", Log, Record)


def on_map_clock(log: Log, network: Network, chosen: str | None) -> Log:
    """A log in UTC goes by the clocks where the map lies, unless the user has `chosen` a zone."""
    return in_zone(log, zone_of(network)) if log.timezone == "UTC" and not chosen else log


def in_zone(log: Timed, zone: str | None) -> Timed:
    """With the times that the clocks of this zone showed. One with no zone or dates is left."""
    was = log.timezone
    if not was or not zone or was == zone or not log.dated:
        return log

    def moved(rows: Any) -> Any:
        timed = rows and rows.time is not None
        return replace(rows, time=_converted(rows.time, was, zone)) if timed else rows

    notes = tuple(note.replace(zone_note(was), zone_note(zone)) for note in log.notes)
    return replace(log, trips=moved(log.trips), ends=moved(log.ends), timezone=zone, notes=notes)


def _converted(seconds: Floats, was: str, zone: str) -> Floats:
    """A time that the clocks skipped is taken an hour later."""

    def instants(later: float) -> pl.Expr:
        stamps = (1e3 * (pl.col("seconds") + later)).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return stamps.dt.replace_time_zone(was, ambiguous="earliest", non_existent="null")

    there = pl.coalesce(instants(0), instants(3600)).dt.convert_time_zone(zone)
    found = pl.DataFrame({"seconds": seconds}).select(clock_seconds(there))
    return found.to_series().to_numpy(writable=True)

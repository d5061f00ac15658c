"""The pings of any number of files as one fleet's, and what matching them gives."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, Ints, offsets
from wayshift.core.errors import InputError
from wayshift.core.units import CALENDAR, SECONDS_IN, time_unit
from wayshift.costs.joining import joined_trips
from wayshift.costs.observations import PingKeys, Trips
from wayshift.costs.ping_keys import keys_of
from wayshift.formats.source import counted, naming
from wayshift.formats.tables import cells
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.log import Log, by_cause
from wayshift.formats.trips.pings import PingTable
from wayshift.geo.index import node_points
from wayshift.geo.matching.legs import PingLegs
from wayshift.geo.matching.matcher import LONGEST_WAIT, Matcher
from wayshift.geo.matching.pings import Pings
from wayshift.geo.matching.roads import on_plane
from wayshift.geo.matching.traversals import Traversals
from wayshift.geo.points import spell_point
from wayshift.network.checks import check_range
from wayshift.network.network import Network


class PingLog:
    """Called with each edge's expected cost, or None for the nominal, it gives the legs driven."""

    def __init__(self, tables: Mapping[str, PingTable], network: Network, options: LogOptions):
        first, several = next(iter(tables.values())), len(tables) > 1
        self.name = first.name + f" and {len(tables) - 1:,} more" * several
        self.network, self.times = network, first.times
        self.unit = time_unit(network.about.unit) or "s"
        self.longest_wait = LONGEST_WAIT if options.longest_wait is None else options.longest_wait
        check_range("longest_wait", self.longest_wait, 0, 1e6)
        _check_clocks(tables)
        self.skipped = by_cause(
            replace(each, examples=tuple(f"{name} " * several + text for text in each.examples))
            for name, table in tables.items()
            for each in table.skipped
        )
        rows = pl.concat(_labelled(name, table, several) for name, table in tables.items())
        self._middle = rows.select(pl.col("x", "y").median()).row(0)
        with naming(self.name):
            self.pings, self._keys, self.vehicles, self._repeats = _in_order(rows, network)

    def __call__(self, costs: Floats | None) -> Log:
        matcher, unit, middles = self._matcher(costs), self.unit, []

        def rows(legs: PingLegs) -> Trips:
            middles.append(legs.middle)
            cost, first, key = legs.seconds / SECONDS_IN[unit], offsets(legs.sizes), legs.middle
            return Trips(legs.edge, cost, legs.clock, first, share=legs.share, key=self._keys[key])

        trips = joined_trips(map(rows, matcher.legs()))
        notes, clock = self._notes(matcher, len(trips)), (self.times.dated, self.times.timezone)
        keys = PingKeys(self._keys, np.concatenate(middles))
        return Log(trips, self.skipped, notes, unit, True, *clock, pings=keys)

    def traversals(self, costs: Floats | None) -> tuple[pl.DataFrame, tuple[str, ...]]:
        """A row for each edge driven, which it gives by position; and the account."""
        matcher = self._matcher(costs)
        parts = [pl.DataFrame(part._asdict(), nan_to_null=True) for part in matcher.traversals()]
        notes = self._notes(matcher, sum(map(len, parts)))
        track, edge, clock, seconds, pings = map(pl.col, Traversals._fields)
        dates = np.abs(self.pings.clock).max() >= CALENDAR
        rows = pl.concat(parts).select(
            vehicle=pl.lit(self.vehicles).gather(track),
            edge=edge,
            time=(1e3 * clock).round().cast(pl.Int64).cast(pl.Datetime("ms"))
            if dates
            else clock.round(3),
            travel_time=(seconds / SECONDS_IN[self.unit]).round_sig_figs(5),
            pings_on_edge=pings,
        )
        return rows, (*map(str, self.skipped), *notes)

    def _matcher(self, costs: Floats | None) -> Matcher:
        return Matcher(self.network, self.pings, costs, self.longest_wait)

    def _notes(self, matcher: Matcher, found: int) -> tuple[str, ...]:
        tally, network = matcher.tally, self.network
        unit = _length_unit(network)
        notes = (
            f"Matched {tally['matched']:,} of {len(self.pings):,} pings. They are about "
            f"{matcher.interval:.3g} s apart, with noise of about {matcher.noise:.3g} {unit}.",
            *counted(
                (self._repeats, "Left out {} ping(s) with the vehicle and time of another."),
                (tally["off the map"], "Left out {} ping(s) off the map."),
                (tally["outliers"], "Left out {} ping(s) far from the route of those around them."),
                (tally["alone"], "Left out {} ping(s) that no route joins to another."),
                (tally["gaps"], "Guessed no route over {} long gap(s) between pings."),
                (
                    tally["stops"],
                    f"Left out {{}} stop(s) of over {self.longest_wait:g} s, "
                    f"{tally['stopped'] / 60:,.0f} min in all.",
                ),
            ),
        )
        if not found:
            middle = np.nanmedian(node_points(network), axis=0).tolist()
            raise InputError(
                f"{self.name}: the pings show no travel on this network. They lie around "
                f"{spell_point(network, self._middle)}, and the network around "
                f"{spell_point(network, middle)}. {' '.join(notes)}"
            )
        return (*notes, self.times.note) if self.times.note else notes


def _length_unit(network: Network) -> str:
    if network.about.geographic or (network.grid and network.grid.origin):
        return "m"
    return "cells" if network.grid else "in the units of x and y"


def _check_clocks(tables: Mapping[str, PingTable]) -> None:
    clocks = {(t.times.dated, t.times.timezone): name for name, t in tables.items()}
    if len(clocks) > 1:
        raise InputError(
            f"{' and '.join(clocks.values())} are not on one clock. Give dates in all, and name "
            "the local zone with --timezone (timezone= in Python)."
        )


def _labelled(name: str, table: PingTable, several: bool) -> pl.DataFrame:
    """A file that names no vehicles holds one, which is named after it if there are others."""
    label = pl.lit(name if several else "1").cast(pl.Categorical)
    return table.rows if table.named else table.rows.with_columns(vehicle=label)


def _in_order(rows: pl.DataFrame, network: Network) -> tuple[Pings, Ints, pl.Series, int]:
    """The pings; their keys; by track, its vehicle; and how many repeated a time and were dropped.

    Tracks are in the order in which they begin, so the order of the rows changes nothing.
    """
    keys = ["vehicle", "trip"]
    tracks = rows.group_by(keys).agg(pl.col("time").min())
    tracks = tracks.sort("time", pl.col(keys).cast(pl.String)).select(keys).with_row_index("track")
    rows = rows.join(tracks, on=keys, nulls_equal=True).drop(keys).sort("track", "time", "x", "y")
    fresh = ((pl.col("track").diff() != 0) | (pl.col("time").diff() != 0)).fill_null(True)
    moved = (pl.col("x").diff() != 0) | (pl.col("y").diff() != 0)
    if len(tracks) == 1 and 2 * rows.select((~fresh & moved).sum()).item() >= len(rows):
        raise InputError(
            "most pings share their time with others elsewhere. Name the column of vehicles with "
            "--trips-track-column (track_column= in Python)."
        )
    kept = rows.filter(fresh)
    xy = kept.select("x", "y").to_numpy()
    track, time, clock = (kept[key].to_numpy() for key in ("track", "time", "clock"))
    vehicles = cells.typed(tracks["vehicle"].cast(pl.String))
    pings = Pings(track, time, on_plane(network, xy), clock)
    return pings, keys_of(xy, time), vehicles, len(rows) - len(kept)

"""`match_pings`, and writing what it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from wayshift.core.errors import InputError, did_you_mean
from wayshift.core.files import check_suffix, replacing
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.kinds import named_sources
from wayshift.formats.trips.ping_log import PingLog
from wayshift.formats.trips.pings import read_ping_table
from wayshift.network.network import Network
from wayshift.reporting.export.sheets import SAFE_INTEGER, Sheet, lines, named, write_sheet
from wayshift.router.router import Router

_OPTIONS = (
    *("track_column", "x_column", "y_column", "time_column"),
    *("time_format", "timezone", "longest_wait", "encoding"),
)


def match_pings(network: Network | Router, pings: Any, **options: Any) -> pl.DataFrame:
    """A row for each edge that GPS pings show was driven: vehicle, edge, time and travel_time.

    `pings` is a CSV, Parquet or GPX file, a Polars table, a folder, or a list of those. Given a
    router, its learnt costs help to choose between routes. `time` is when the edge was entered.
    `travel_time` is in the network's unit of time or else seconds. It leaves out any stop, and is
    null if less than half of the edge was timed.

    The options are `TripLog`'s: `track_column`, `x_column`, `y_column`, `time_column`,
    `time_format`, `timezone`, `longest_wait` and `encoding`.
    """
    return Matches.of(network, pings, **options).table().drop("pings_on_edge")


def check_matches_name(path: Path) -> None:
    check_suffix(path, ".csv", ".parquet", ".geojson", ".json")


@dataclass(frozen=True, eq=False)
class Matches:
    network: Network
    rows: pl.DataFrame  # with positions of edges
    notes: tuple[str, ...]  # what was estimated, and what was left out

    @classmethod
    def of(cls, on: Network | Router, pings: Any, **options: Any) -> "Matches":
        if not isinstance(on, Network | Router):
            raise InputError(f"Expected a network or a router, not {type(on).__name__}.")
        for name in options.keys() - set(_OPTIONS):
            raise InputError(f"match_pings has no option {name}.{did_you_mean(name, _OPTIONS)}")
        network, costs = (on, None) if isinstance(on, Network) else (on.network, on.belief.mean)
        how, sources = LogOptions(**options), named_sources(pings).items()
        tables = {name: read_ping_table(source, network, how) for name, source in sources}
        return cls(network, *PingLog(tables, network, how).traversals(costs))

    def table(self) -> pl.DataFrame:
        ids = self.network.edges
        edges = pl.Series(ids.values) if ids.kind == "int" else pl.Series(ids.text().tolist())
        return self.rows.with_columns(edge=edges.gather(self.rows["edge"]))

    def write(self, path: Path) -> None:
        check_matches_name(path)
        if path.suffix.lower() == ".parquet":
            with replacing(path) as stream:
                self.table().write_parquet(stream, metadata={"generator": "wayshift"})
            return
        edges = self.rows["edge"].to_numpy()
        columns = {
            "vehicle": _exact(self.rows["vehicle"]).__getitem__,
            "edge": named(self.network.edges, edges),
            **{column.name: column.__getitem__ for column in self.rows.drop("vehicle", "edge")},
        }
        write_sheet(Sheet(len(edges), columns, lines(self.network, edges)), self.network, path)


def _exact(ids: pl.Series) -> pl.Series:
    """JSON readers round large integers."""
    large = ids.dtype.is_integer() and not ids.is_between(-SAFE_INTEGER, SAFE_INTEGER, "none").all()
    return ids.cast(pl.String) if large else ids

"""Predictions for a table of trips."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import EPOCH
from wayshift.costs.logs import is_calendar
from wayshift.costs.model import CostModel
from wayshift.costs.observations import TripEnds, Trips
from wayshift.costs.prediction import Durations, of_ends, of_paths
from wayshift.network.network import Network
from wayshift.router.departure import next_time_of_day

if TYPE_CHECKING:
    import polars as pl

    from wayshift.formats.trips.queries import Queries

COLUMNS = ("expected", "median", "low", "high")


def durations(
    network: Network, model: CostModel, trips: Trips, ends: TripEnds | None, dated: bool
) -> Floats:
    """A row for each of `COLUMNS`, and a column for each of the trips and then of the ends."""
    parts = [np.zeros((len(Durations._fields), 0))]
    if trips:
        parts.append(
            np.array(of_paths(model, replace(trips, time=_times(model, trips.time, dated))))
        )
    if ends:
        found, timed = (
            np.empty((len(parts[0]), len(ends))),
            replace(ends, time=_times(model, ends.time, dated)),
        )
        for rows, usable in _openings(
            network, ends.time if is_calendar(ends.time, dated) else None
        ):
            found[:, rows] = of_ends(model, timed.take(rows), usable)
        parts.append(found)
    each = Durations(*np.hstack(parts))
    return np.array([each.mean, *map(each.quantile, (0.5, 0.05, 0.95))])


def predicted(network: Network, model: CostModel, queries: "Queries") -> "pl.DataFrame":
    """Row for row, and null where a row is unusable or has no route."""
    import polars as pl

    log, table = queries.log, np.full((len(COLUMNS), queries.size), np.nan)
    table[:, queries.rows] = durations(network, model, log.trips, log.ends, log.dated)
    return pl.DataFrame(dict(zip(COLUMNS, table, strict=True)), nan_to_null=True)


def queries_of(
    source: Any, network: Network, model: CostModel, options: dict[str, Any]
) -> list["Queries"]:
    """One for each file or table. Times with a zone are read on the model's clock."""
    from wayshift.formats.trips.kinds import named_sources
    from wayshift.formats.trips.queries import read_queries
    from wayshift.worlds.trip_log import TripLog, log_options

    if isinstance(source, TripLog):
        source, options = source.source, source.options | options
    if model.timeline is not None and model.timeline.timezone:
        options = options | {"timezone": model.timeline.timezone}
    sources = named_sources(source).values()
    return [read_queries(each, network, log_options(options)) for each in sources]


def _times(model: CostModel, time: Floats | None, dated: bool) -> Floats | None:
    if time is None or model.timeline is None:
        return None
    return time if is_calendar(time, dated) else next_time_of_day(model, time)


def _openings(network: Network, time: Floats | None) -> Iterator[tuple[Ints | slice, Flags]]:
    """The trips that set out while the same edges are open, with those edges."""
    if time is None or not network.timetable:
        yield slice(None), network.usable
        return
    order = np.argsort(time, kind="stable")
    while len(order):
        shut, until = network.timetable.closed(EPOCH + timedelta(seconds=time[order[0]]))
        count = max(int(time[order].searchsorted((until - EPOCH).total_seconds())), 1)
        yield order[:count], network.usable_without(shut)
        order = order[count:]

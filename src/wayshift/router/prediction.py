"""Predictions for a table of trips."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.logs import is_calendar
from wayshift.costs.model import CostModel
from wayshift.costs.observations import TripEnds, Trips
from wayshift.costs.prediction import Durations, of_ends, of_paths
from wayshift.network.network import Network
from wayshift.router.closures import Starts, diverted_ends, held_paths, steady_spells
from wayshift.router.departure import next_on_map, next_time_of_day
from wayshift.router.timed import Journey
from wayshift.router.waiting import staged

if TYPE_CHECKING:
    import polars as pl

    from wayshift.formats.trips.queries import Queries

COLUMNS = ("expected", "median", "low", "high")
_QUANTILES = (0.5, 0.05, 0.95)


def durations(
    network: Network, model: CostModel, trips: Trips, ends: TripEnds | None, dated: bool
) -> Floats:
    """A row for each of `COLUMNS`, and a column for each of the trips and then of the ends.

    A path is taken to be open, and other trips find the roads as they were when they set out.
    """
    parts = [np.zeros((len(Durations._fields), 0))]
    if trips:
        timed_trips = replace(trips, time=_times(model, trips.time, dated))
        parts.append(np.array(of_paths(model, timed_trips)))
    if ends:
        found = np.empty((len(parts[0]), len(ends)))
        timed = replace(ends, time=_times(model, ends.time, dated))
        for rows, usable in _openings(network, _starts(network, model, ends.time, dated)):
            found[:, rows] = of_ends(model, timed.take(rows), usable)
        parts.append(found)
    each = Durations(*np.hstack(parts))
    return np.array([each.mean, *map(each.quantile, _QUANTILES)])


def predicted(network: Network, model: CostModel, queries: "Queries") -> "pl.DataFrame":
    """Row for row, and null where a row is unusable or has no route."""
    import polars as pl

    trips, ends, dated = queries.log.trips, queries.log.ends, queries.log.dated
    found = durations(network, model, trips, ends, dated)
    if trips:
        starts = _starts(network, model, trips.time, dated)
        for row, journey in held_paths(network, model, trips, starts):
            found[:, row] = _of_journey(model, journey)
    if ends and (starts := _starts(network, model, ends.time, dated)):
        longest = found[COLUMNS.index("high"), len(trips) :] * model.seconds
        for row, journey in diverted_ends(network, model, ends, starts, longest):
            found[:, len(trips) + row] = _of_journey(model, journey) + model.prior.overhead
    table = np.full((len(COLUMNS), queries.size), np.nan)
    table[:, queries.rows] = found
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


def _starts(network: Network, model: CostModel, time: Floats | None, dated: bool) -> Starts | None:
    """None unless there are times, and closures that depend on them."""
    if time is None or not network.timetable:
        return None
    moment = time if is_calendar(time, dated) else next_on_map(network, time)
    on_model = _times(model, time, dated)
    return Starts(moment if on_model is None else on_model, moment)


def _openings(network: Network, starts: Starts | None) -> Iterator[tuple[Ints | slice, Flags]]:
    """The trips that set out while the same edges are open, with those edges."""
    if not starts:
        yield slice(None), network.usable
        return
    for rows, shut, _ in steady_spells(network, starts.moment):
        yield rows, network.usable_without(shut)


def _of_journey(model: CostModel, journey: Journey | None) -> Floats:
    """A value for each of `COLUMNS`."""
    if journey is None:
        return np.full(len(COLUMNS), np.nan)
    return np.array([journey.total, *map(staged(journey, model)[1].quantile, _QUANTILES)])

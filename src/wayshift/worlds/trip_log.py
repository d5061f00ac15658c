"""A world of recorded trips."""

from contextlib import AbstractContextManager
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError, did_you_mean
from wayshift.costs.observations import Record
from wayshift.network.checks import check_range
from wayshift.network.network import Network
from wayshift.planning.task import Task
from wayshift.worlds.base import Sampler, World

if TYPE_CHECKING:
    from wayshift.formats.trips.columns import LogOptions
    from wayshift.formats.trips.log import Log, Skipped


def log_options(options: dict[str, Any]) -> "LogOptions":
    from wayshift.formats.trips.columns import LogOptions

    known = [field.name for field in fields(LogOptions)]
    for name in options.keys() - known:
        raise InputError(f"TripLog has no option {name}.{did_you_mean(name, known)}")
    return LogOptions(**options)


class Recorded(World):
    """Observations that have been read already."""

    chosen_starts = announces = False

    def __init__(self, network: Network, record: Record) -> None:
        super().__init__(network)
        self._record = record

    def open(self, task: Task, seed: np.random.SeedSequence) -> AbstractContextManager[Sampler]:
        raise InputError("A trip log cannot be sampled: it holds only what was recorded.")

    def record(self, steps: int | None, seconds: Floats | None = None) -> Record:
        return self._record


class TripLog(Recorded):
    """Recorded experience. Nothing can be chosen.

    `source` is a CSV or Parquet file, a Polars table, a folder, or a list of those. A row is one
    traversal (`edge`, or `from` and `to`) or one trip (`path`, or only its two ends), with its
    `travel_time`, and perhaps the `time` at which it began and a `status` that says if it failed.
    With times, costs are also learnt for each period of the day, of `period_minutes` (15 unless
    given). A `.xml` file is read as SUMO's vehroute output. GPS pings, in a table or a GPX file,
    are matched to the roads, and standing still for over `longest_wait` seconds is no travel.

    The options say what the header does not: `edge_column`, `from_column`, `to_column`,
    `path_column`, `cost_column`, `speed_column`, `vehicles_column`, `time_column`, `status_column`,
    `track_column`, `x_column`, `y_column`, `path_of`, `time_format`, `timezone`, `unit`,
    `length_unit` and `encoding`. `rows` counts the observations, and `skipped` the rows that gave
    none.
    """

    def __init__(
        self, network: Network, source: Any, *, period_minutes: int | None = None, **options: Any
    ) -> None:
        from wayshift.formats.trips.kinds import read_logs

        World.__init__(self, network)
        self.source, self.options = source, options
        self._periods = None if period_minutes is None else _periods_a_day(period_minutes)
        self._parts = read_logs(source, network, log_options(options))
        self._latest: Log | None = None
        if not any(map(callable, self._parts.values())):
            self._parts = {"": self._log()}  # the parts need not be held as well

    @property
    def rows(self) -> int:
        return len(self._latest or self._log())

    @property
    def skipped(self) -> tuple["Skipped", ...]:
        return (self._latest or self._log()).skipped

    def _log(self, seconds: Floats | None = None) -> "Log":
        from wayshift.formats.trips.log import joined_logs
        from wayshift.formats.trips.zones import on_map_clock

        logs = {name: log(seconds) if callable(log) else log for name, log in self._parts.items()}
        zone = self.options.get("timezone")
        self._latest = joined_logs(
            {n: on_map_clock(log, self.network, zone) for n, log in logs.items()}
        )
        return self._latest

    def record(self, steps: int | None, seconds: Floats | None = None) -> Record:
        """With more rows than `steps`: the newest or, if there are no dates, an even spread."""
        log = self._log(None if seconds is None else seconds[: len(self.network.edges)])
        how = log.unit, log.unit_stated, log.dated, log.timezone, self._periods, log.exact
        notes = (*map(str, log.skipped), *log.notes)
        record = Record(log.trips, *how, notes, log.ends, log.pings)
        if steps is None or steps >= len(log):
            return record
        rows, which = np.arange(steps) * len(log) // max(steps, 1), "an even spread"
        if log.dated:
            rows = np.sort(np.argsort(record.times, kind="stable")[len(log) - steps :])
            which = "the newest"
        note = f"Used {steps:,} of the log's {len(log):,} rows: {which}."
        return replace(record.take(rows), notes=(*record.notes, note))

    def __repr__(self) -> str:
        return f"<TripLog of {self.rows:,} rows on {self.network!r}>"


def _periods_a_day(minutes: int) -> int:
    check_range("period_minutes", minutes, 5, 1440, whole=True)
    if 1440 % minutes:
        raise InputError(f"period_minutes must divide a day evenly, as 15 or 60 do, not {minutes}.")
    return 1440 // int(minutes)

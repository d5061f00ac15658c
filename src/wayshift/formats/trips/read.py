"""Tables of trips: one row a traversal of an edge, or one row a trip with its path or its ends.

Rows stream through casts that suit a clean file. Only those that fail get a second, slower look,
and what still cannot be used is counted by cause.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_COST
from wayshift.core.progress import report
from wayshift.core.remarks import remark
from wayshift.core.units import SECONDS_IN
from wayshift.costs.joining import joined_ends, joined_trips
from wayshift.costs.observations import TripEnds, Trips
from wayshift.formats.source import counted, naming, shown
from wayshift.formats.tables.cells import EITHER_WAY
from wayshift.formats.tables.table import LINE, RAGGED, Table
from wayshift.formats.trips.calendar import with_calendar
from wayshift.formats.trips.columns import (
    Cast,
    LogOptions,
    as_text,
    distance_unit,
    find_durations,
    mended,
    number_cast,
    open_log,
)
from wayshift.formats.trips.derived import with_durations
from wayshift.formats.trips.ends import NodeEnds, PointEnds
from wayshift.formats.trips.lengths import TOO_FAST, find_lengths
from wayshift.formats.trips.log import EXAMPLES, Log, Skipped, by_cause
from wayshift.formats.trips.places import find_places
from wayshift.formats.trips.segments import Ways, pooled
from wayshift.formats.trips.status import FAILED, IGNORE, NEITHER, find_status
from wayshift.formats.trips.times import find_times
from wayshift.formats.trips.travelled import OFF_THE_MAP, Fault, Keys, Travelled, trial
from wayshift.formats.trips.vehicles import vehicle_hashes
from wayshift.network.network import Network

_UNDECIDED = "a status that is neither success nor failure"
_ADVICE = {
    _UNDECIDED: IGNORE,
    TOO_FAST: "If the durations are not in seconds, give --unit (unit= in Python).",
}
_STANDSTILL, _NO_VEHICLES = "a speed that is 0, negative or endless", "no vehicles"
_HARMLESS = (OFF_THE_MAP, _NO_VEHICLES)  # however many, they are no sign of a wrong file
_OPTIONAL = {"outcome": "status", "metres": "length", "count": "vehicles"}  # a cast and its column
LATEST = 1e11  # seconds either side of 1970: about 3,000 years


def read_trips(source: Any, network: Network, options: LogOptions) -> Log:
    """Read a CSV or Parquet file, or a Polars table. A log that is mostly unusable is an error."""
    table = open_log(source, options)
    with naming(table.path):
        return Reader(table, network, options).read()


def _counts(table: Table, chosen: bool) -> Cast | None:
    """How to read the numbers of vehicles. A column of their names is left unread."""
    if "vehicles" not in table:
        return None
    cast, cell = number_cast(table, "vehicles"), pl.col("vehicles")
    grouped = pl.when(cell.str.contains(EITHER_WAY)).then(cell.str.replace("[.,]", ""))
    cast = Cast(cast.quick, pl.coalesce(grouped.cast(pl.Float64), cast.careful))  # counts are whole
    numbers, cells = table.sample.select(cast.careful.count(), cells=cell.count()).row(0)
    if 2 * numbers < cells and chosen:
        raise InputError(
            f"the column {shown(table.title('vehicles'))} holds no counts of vehicles."
        )
    careful = pl.when(cell.is_null()).then(1.0).otherwise(cast.careful.fill_null(np.nan))
    return Cast(cast.quick, careful) if 2 * numbers >= cells else None


class Reader:
    """`row_for_row` keeps rows without a sound duration, and the `lines` of all that are kept."""

    def __init__(
        self, table: Table, network: Network, options: LogOptions, *, row_for_row: bool = False
    ) -> None:
        if not len(table.sample):
            raise InputError("the log has a header but no rows.")
        header, self.row_for_row = table.header, row_for_row
        self.places = find_places(table, network, options, row_for_row)
        self.lengths = None
        if isinstance(self.places, NodeEnds | PointEnds):
            sample, unit = trial(self.places, table.sample), distance_unit(table, options)
            self.lengths = find_lengths(table, network, sample, unit)
        table, calendar = with_calendar(table)
        self.table, sources, self.metres, self.speed_unit = with_durations(table, network, options)
        table, given = self.table, None if self.speed_unit else options.unit
        self.durations = find_durations(table, given, network.about.unit)
        self.times = find_times(table, options.time_format, options.timezone)
        self.status = find_status(table, options.status_column is not None)
        casts = {
            "cost": self.durations,
            "clock": self.times,
            "outcome": self.status.cast,
            "metres": self.lengths and self.lengths.cast,
            "count": not self.lengths and _counts(table, options.vehicles_column is not None),
        }
        self.casts = self.places.casts(table.raw.collect_schema())
        self.casts |= {name: cast for name, cast in casts.items() if isinstance(cast, Cast)}
        if self.metres is not None and self.lengths:
            raise InputError("the speed of a trip needs its length, in a column such as length_m.")
        if row_for_row and isinstance(self.places, Ways):
            raise InputError("a way is no trip. Give edges, paths or the ends of trips.")
        read = [*self.places.keys, *sources, *calendar, "date", "time"]
        read += [key for name, key in _OPTIONAL.items() if name in self.casts]
        dated = self.times and self.times.dated
        self.named = bool(dated) and "vehicle" in table and not isinstance(self.places, Ways)
        self.vehicles: list[Ints] = []
        read += ["vehicle"] * self.named
        remark(f"{table.path.name}: {header.describe(read)} {self._how(bool(sources))}".strip())
        self.skipped: list[Skipped] = []
        self.lines: list[Ints] = []
        self.used = 0
        self.guessed = 0  # trips that may have taken any of some parallel edges

    def _how(self, lasting: bool) -> str:
        unit = f"are in {self.durations.written}" if self.durations.stated else "state no unit"
        said = ["Rows are trips known by their ends."] * bool(self.lengths)
        said += [
            f"Speeds are in {self.speed_unit}." if self.speed_unit else f"Durations {unit}."
        ] * lasting
        return " ".join(
            said + ["No times: --trips-time-column names their column."] * (not self.times)
        )

    def read(self) -> Log:
        pieces = map(self._usable, self._batches())
        ends = joined_ends(pieces) if self.lengths else None
        trips, times, skipped = joined_trips(pieces), self.times, by_cause(self.skipped)
        used = self.used
        lost = sum(each.count for each in skipped if each.cause not in _HARMLESS)
        if lost > used or not used:
            advice = [_ADVICE[each.cause] for each in skipped if each.cause in _ADVICE]
            raise InputError(
                f"only {used:,} of its {used + sum(each.count for each in skipped):,} rows can be "
                f"used. Is it a log of this network? {' '.join([*map(str, skipped), *advice])}"
            )
        notes = counted(
            (self.guessed, "{} path(s) pass between nodes with parallel edges: took the cheapest.")
        )
        notes += tuple(
            each.note for each in (times, self.status, self.lengths) if each and each.note
        )
        clock = (times.dated, times.timezone) if times else (False, None)
        rows = trips if self.row_for_row else pooled(trips)
        return Log(
            rows,
            skipped,
            notes,
            self.durations.unit,
            self.durations.stated,
            *clock,
            ends=ends,
            vehicle=np.concatenate(self.vehicles) if self.named and rows is trips else None,
        )

    def _batches(self) -> Iterator[pl.DataFrame]:
        quick, done = {name: cast.quick for name, cast in self.casts.items()}, 0
        for batch in self.table.batches(self.table.raw.with_columns(**quick)):
            yield mended(batch, self.casts)
            done += len(batch)
            report(0, None, f"{done:,} rows of {self.table.path.name}")

    def _usable(self, batch: pl.DataFrame) -> Any:
        """The batch's `Trips` or `TripEnds`."""
        went = self.places.travelled(batch)
        cost, failed, doubts = self._costs(batch, went)
        time = batch["clock"].to_numpy() if self.times else None
        faults = [("more cells than the header", batch[RAGGED].to_numpy(), ()), *went.faults]
        if self.row_for_row:
            cost = np.where(np.any([rows for _, rows, _ in doubts], axis=0), np.nan, cost)
        else:
            faults += doubts
        if time is not None:
            unread = ~(np.abs(time) < LATEST)
            faults.append(("a time that cannot be read", unread, ("date", "time")))
        self.guessed += went.guessed
        good = np.ones(len(batch), bool)
        for cause, rows, keys in faults:
            if rows.any():
                self.skipped += left_out(self.table, cause, batch.filter(rows & good), keys)
                good &= ~rows
        self.used += int(good.sum())
        if self.row_for_row:
            self.lines.append(batch[LINE].to_numpy()[good])
        if self.named:
            self.vehicles.append(vehicle_hashes(batch["vehicle"])[good])
        vehicles = batch["count"].to_numpy() if "count" in self.casts else None
        piece: Any = Trips(went.edge, cost, time, went.first, failed, went.share, vehicles)
        if self.lengths and went.along is not None:
            piece = TripEnds(went.edge, went.along, cost, time, self.lengths.driven(went, batch))
        piece = piece if good.all() else piece.take(good)
        return self.places.by_edge(piece) if isinstance(self.places, Ways) else piece

    def _costs(
        self, batch: pl.DataFrame, went: Travelled
    ) -> tuple[Floats, Flags | None, list[Fault]]:
        """By row: its duration and whether it failed; and why some durations are no evidence."""
        cost, failed = batch["cost"].to_numpy(), None
        doubts: list[Fault] = []
        if "count" in self.casts:
            count = batch["count"].to_numpy()
            doubts.append((_NO_VEHICLES, count == 0, ("vehicles",)))
            wrong = ~((count > 0) & (count < MAX_COST))
            doubts.append(("a count of vehicles that is no number from 0 up", wrong, ("vehicles",)))
        if self.speed_unit:
            doubts.append((_STANDSTILL, (cost <= 0) | (cost == np.inf), ("speed",)))
        if self.metres is not None:
            cost = cost.clip(-MAX_COST, MAX_COST) * went.metres(self.metres)
        if self.status.cast:
            outcome = batch["outcome"].to_numpy()
            doubts.append((_UNDECIDED, outcome == NEITHER, ("status",)))
            if self.lengths:
                doubts.append(
                    ("a failure, on a path that is not known", outcome == FAILED, ("status",))
                )
            elif (outcome == FAILED).any():  # these need no duration
                failed = outcome == FAILED
                cost = np.where(failed & ~((cost >= 0) & (cost <= MAX_COST)), 0.0, cost)
        doubts += [
            ("a duration that is not a number", np.isnan(cost), ("duration",)),
            ("a negative or endless duration", (cost < 0) | (cost > MAX_COST), ("duration",)),
        ]
        if self.lengths:
            seconds = cost.clip(0, MAX_COST) * SECONDS_IN[self.durations.unit]
            doubts += self.lengths.faults(went, seconds, self.places.keys)
        return cost, failed, doubts


def left_out(table: Table, cause: str, rows: pl.DataFrame, keys: Keys) -> list[Skipped]:
    """The count of these rows, with the cells under `keys` as examples. Empty rows are no fault."""
    text = as_text(rows).filter(pl.any_horizontal(pl.col(list(table.header.places)).is_not_null()))
    examples = tuple(
        " ".join(
            [f"{table.row_word} {row[LINE]}", *(shown(row[k] or "") for k in keys if k in row)]
        )
        for row in text.head(EXAMPLES).iter_rows(named=True)
    )
    return [Skipped(cause, len(text), examples)] if len(text) else []

"""Trip logs: one row a traversal of an edge, or one row a trip with its path.

Rows stream through casts that suit a clean file. Only those that fail get a second, slower look,
and what still cannot be used is counted by cause.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from wayshift.errors import InputError
from wayshift.formats.source import counted, naming, shown
from wayshift.formats.table import LINE, RAGGED, Table
from wayshift.formats.trips_columns import CELL_PARTS, LogOptions, find_durations, open_log
from wayshift.formats.trips_edges import Finder, PathStyle, find_style
from wayshift.formats.trips_times import find_times
from wayshift.kernels.arrays import Flags, Floats, Ints, offsets
from wayshift.limits import MAX_COST
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged

EXAMPLES = 3
_LATEST = 1e11  # seconds either side of 1970: about 3,000 years
_BATCH_ROWS = 100_000

Fault = tuple[str, Flags, tuple[str, ...]]  # a cause, the rows that have it, the columns to show


@dataclass(frozen=True)
class Skipped:
    """The rows of a log that were left out for one cause."""

    cause: str
    count: int
    examples: tuple[str, ...]

    def __str__(self) -> str:
        rows = f"{self.count:,} row{'s' * (self.count != 1)}"
        return f"Left out {rows} with {self.cause}, such as {'; '.join(self.examples)}."


@dataclass(frozen=True, eq=False)
class Trips:
    """The usable rows of a log."""

    edge: Ints  # by row or, with `first`, path after path
    cost: Floats
    time: Floats | None = None  # seconds on the local clock
    first: Ints | None = None  # row i travels edge[first[i]:first[i + 1]]

    def __len__(self) -> int:
        return len(self.cost)

    def take(self, rows: Any) -> "Trips":
        """The rows at these positions, or those marked."""
        time = None if self.time is None else self.time[rows]
        if self.first is None:
            return Trips(self.edge[rows], self.cost[rows], time)
        paths = Ragged(self.first, self.edge).take(np.arange(len(self))[rows])
        return Trips(paths.values, self.cost[rows], time, paths.first)


@dataclass(frozen=True, eq=False)
class Log:
    trips: Trips
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    seconds: float  # in one unit of cost
    dated: bool  # the times put the rows in order
    timezone: str | None
    exact: bool = False  # a simulator wrote it, so no duration is a recording fault


def read_trips(source: Any, network: Network, options: LogOptions) -> Log:
    """Read a CSV or Parquet file, or a Polars table. A log that is mostly unusable is an error."""
    table = open_log(source, options)
    with naming(table.path):
        return _Reader(table, network, options).read()


class _Reader:
    def __init__(self, table: Table, network: Network, options: LogOptions) -> None:
        self.table, self.finder = table, Finder(network)
        self.stored = table.raw.collect_schema()
        if not len(table.sample):
            raise InputError("the log has a header but no rows.")
        self.durations = find_durations(table, options.unit, network.about.unit)
        self.times = find_times(table, options.time_format, options.timezone)
        self.style: PathStyle | None = None
        self.keys = self._choose_keys(options)
        self.casts = {"cost": (self.durations.quick, self.durations.careful)}
        if self.times:
            self.casts["clock"] = (self.times.quick, self.times.careful)
        self.casts |= self._id_casts(self.keys)
        self.skipped: dict[str, Skipped] = {}
        self.guessed = 0  # trips that may have taken any of some parallel edges

    def read(self) -> Log:
        quick = {name: casts[0] for name, casts in self.casts.items()}
        query = self.table.raw.with_columns(**quick)
        trips = _joined(map(self._usable, self.table.batches(query, _BATCH_ROWS)))
        skipped = tuple(sorted(self.skipped.values(), key=lambda each: -each.count))
        used, lost = len(trips), sum(each.count for each in skipped)
        if lost > used or not used:
            raise InputError(
                f"only {used:,} of its {used + lost:,} rows can be used. Is it a log of this "
                f"network? {' '.join(map(str, skipped))}"
            )
        notes = counted(
            (self.guessed, "{} path(s) pass between nodes with parallel edges: took the cheapest.")
        )
        times = self.times
        return Log(
            trips,
            skipped,
            (*notes, times.note) if times and times.note else notes,
            self.durations.seconds,
            bool(times and times.dated),
            times.timezone if times else None,
        )

    def _choose_keys(self, options: LogOptions) -> tuple[str, ...]:
        """The columns that say where a row went. Of several, those that fit the sample best."""
        table = self.table
        offered = [("edge",), ("path",), ("from", "to"), CELL_PARTS]
        offered = [keys for keys in offered if all(key in table for key in keys)]
        chosen = [keys for keys in offered if getattr(options, f"{keys[0]}_column", None)]
        offered = chosen or offered
        if len(offered) > 1 and ("edge",) in offered and table.title("edge").lower() == "id":
            offered.remove(("edge",))  # it more likely numbers the rows
        rows = table.collect(
            table.raw.filter(pl.col(LINE).is_in(table.sample[LINE][:300].implode())).head(300)
        )
        if ("path",) in offered:
            self.style = find_style(rows["path"], table.title("path"), options.path_of, self.finder)
        if len(offered) == 1:
            return offered[0]
        found = {}
        for keys in offered:
            careful = {name: casts[1] for name, casts in self._id_casts(keys).items()}
            found[keys] = self._travelled(rows.with_columns(_as_text(rows).select(**careful)), keys)
        fits = {keys: (~np.any([f[1] for f in found[keys][1]], axis=0)).sum() for keys in offered}
        if ("edge",) in found and ("from", "to") in found:
            by_id, by_ends = found["edge",][0].values, found["from", "to"][0].values
            network, both = self.finder.network, (by_id >= 0) & (by_ends >= 0)
            if (network.tail[by_id] != network.tail[by_ends])[both].sum() > both.sum() / 2:
                fits["edge",] = -1  # the log numbers the edges in its own way
        return max(offered, key=lambda keys: fits[keys])

    def _id_casts(self, keys: tuple[str, ...]) -> dict[str, tuple[pl.Expr, pl.Expr]]:
        nodes, edges = self.finder.nodes, self.finder.edges
        if keys == CELL_PARTS:
            cells = (pl.concat_str(keys[at : at + 2], separator=",") for at in (0, 2))
            casts = ((nodes.exact(cell), nodes.lenient(cell)) for cell in cells)
            return dict(zip(("tail", "head"), casts, strict=True))
        roles = {"edge": ("at", edges), "from": ("tail", nodes), "to": ("head", nodes)}
        return {
            name: (
                lookup.exact(pl.col(key), self.stored[key]),
                lookup.lenient(pl.col(key)),
            )
            for key, (name, lookup) in roles.items()
            if key in keys
        }

    def _usable(self, batch: pl.DataFrame) -> Trips:
        if any(batch[name].has_nulls() for name in self.casts):
            batch = self._mended(batch)
        paths, faults = self._travelled(batch, self.keys)
        cost = batch["cost"].to_numpy()
        time = batch["clock"].to_numpy() if self.times else None
        if batch[RAGGED].any():
            faults.insert(0, ("more cells than the header", batch[RAGGED].to_numpy(), ()))
        faults.append(("a duration that is not a number", np.isnan(cost), ("duration",)))
        faults.append(
            ("a negative or endless duration", (cost < 0) | (cost > MAX_COST), ("duration",))
        )
        if time is not None:
            unread = ~(np.abs(time) < _LATEST)
            faults.append(("a time that cannot be read", unread, ("date", "time")))
        bad = np.zeros(len(batch), bool)
        for cause, rows, keys in faults:
            if rows.any():
                self._count(cause, batch, np.flatnonzero(rows & ~bad), keys)
                bad |= rows
        trips = Trips(paths.values, cost, time, paths.first if self.keys == ("path",) else None)
        return trips.take(~bad) if bad.any() else trips

    def _mended(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch with a second try at each cell that failed."""
        for name, (_, careful) in self.casts.items():
            if len(failed := batch[name].is_null().arg_true()):
                again = _as_text(batch[failed]).with_columns(again=careful)["again"]
                batch = batch.with_columns(batch[name].scatter(failed, again))
        return batch

    def _travelled(self, batch: pl.DataFrame, keys: tuple[str, ...]) -> tuple[Ragged, list[Fault]]:
        """Each row's edges. Only for paths are the rows of the result marked out."""
        if self.style and keys == ("path",):
            paths = self.style.read(batch["path"], self.finder)
            if keys == getattr(self, "keys", None):
                self.guessed += int((paths.parallel & ~paths.unknown & ~paths.broken).sum())
            return paths.edges, [
                (f"unknown {self.style.of} in the path", paths.unknown, keys),
                ("a path that does not join up", paths.broken, keys),
            ]
        unmarked = np.zeros(0, np.uint32)
        if keys == ("edge",):
            edge = batch["at"].fill_null(-1).to_numpy()
            return Ragged(unmarked, edge), [("an unknown edge", edge < 0, keys)]
        tail, head = (batch[end].fill_null(-1).to_numpy() for end in ("tail", "head"))
        edge, several = self.finder.between(tail, head)
        return Ragged(unmarked, edge), [
            ("an unknown node", (tail < 0) | (head < 0), keys),
            ("two nodes that no edge joins", edge < 0, keys),
            ("two nodes that several edges join (give edge ids)", several, keys),
        ]

    def _count(self, cause: str, batch: pl.DataFrame, rows: Ints, keys: tuple[str, ...]) -> None:
        text = _as_text(batch[rows])
        ours = [key for key in self.table.header.places if key in text.columns]
        text = text.filter(pl.any_horizontal(pl.col(ours).is_not_null()))  # empty rows are no fault
        if not len(text):
            return
        word = "line" if self.table.header.skip else "row"
        examples = tuple(
            " ".join(
                [f"{word} {row[LINE]}", *(shown(row[key] or "") for key in keys if key in row)]
            )
            for row in text.head(EXAMPLES).iter_rows(named=True)
        )
        known = self.skipped.get(cause, Skipped(cause, 0, ()))
        self.skipped[cause] = Skipped(
            cause, known.count + len(text), (known.examples + examples)[:EXAMPLES]
        )


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Every cell as trimmed text, null where blank."""
    flat = rows.with_columns(pl.selectors.list().list.join(" "))
    return flat.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))


def _joined(pieces: Iterable[Trips]) -> Trips:
    """Buffers grow in place, so the rows are never held twice."""
    edge, cost, time, sizes = (bytearray() for _ in range(4))
    for piece in pieces:
        edge.extend(piece.edge.data)
        cost.extend(piece.cost.data)
        time.extend(b"" if piece.time is None else piece.time.data)
        sizes.extend(b"" if piece.first is None else np.diff(piece.first).data)
    return Trips(
        np.frombuffer(edge, np.int32),
        np.frombuffer(cost),
        np.frombuffer(time) if time else None,
        offsets(np.frombuffer(sizes, np.uint32)) if sizes else None,
    )

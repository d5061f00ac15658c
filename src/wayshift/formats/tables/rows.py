"""A table's rows in memory, with casts whose errors name the line."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_COST
from wayshift.formats.source import shown
from wayshift.formats.tables import cells
from wayshift.formats.tables.decoding import is_parquet
from wayshift.formats.tables.distinct import has_repeats
from wayshift.formats.tables.lookup import Lookup
from wayshift.formats.tables.table import LINE, RAGGED, Table
from wayshift.network.checks import cost_fault
from wayshift.network.ids import Ids


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of `Table.scan` in memory. Each cast stops at the first cell that it cannot use."""

    table: Table
    frame: pl.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, key: str) -> bool:
        return key in self.table

    def where(self, chosen: Any) -> "Rows":
        return Rows(self.table, self.frame.filter(chosen))

    def with_places(self, places: dict[str, int]) -> "Rows":
        """With more of the file's columns, each under a key, by their places among the titles."""
        if not places:
            return self
        table, header = self.table, self.table.header
        assert table.whole is not None
        more = table.whole.select(pl.nth(at).alias(key) for key, at in places.items())
        text = table.collect(
            more.select(map(cells.stripped, places, more.collect_schema().dtypes()))
        )
        table = replace(table, header=replace(header, places=header.places | places))
        return Rows(table, self.frame.hstack(text[self.frame[LINE] - header.skip - 1]))

    def place(self, row: int) -> str:
        word = "row" if is_parquet(self.table.path) else "line"
        return f"{self.table.path}, {word} {self.frame[LINE][row]}"

    def refuse(self, bad: Any, key: str, cause: str) -> None:
        """Raise an error about the first row that `bad` marks, if there is one."""
        if bad.any():
            raise self.error(int(np.argmax(np.asarray(bad))), key, cause)

    def error(self, row: int, key: str, cause: str) -> InputError:
        value = self.frame[key][row]
        found = "is empty" if value is None else f"holds {shown(value)}"
        return InputError(
            f"{self.place(row)}: column {shown(self.table.title(key))} {found}: {cause}"
        )

    def filled(self, key: str) -> pl.Series:
        """A column of text in which no cell is blank."""
        self.refuse(self.frame[key].is_null(), key, "every row needs a value there.")
        return self.frame[key]

    def numbers(self, key: str, *, blank: float | None = None) -> Floats:
        """Floats. A blank cell is an error, unless `blank` says what it stands for."""
        text = self.filled(key) if blank is None else self.frame[key]
        cast = cells.as_number(pl.col(key), text, self.table.header.separator)
        numbers = self.frame.select(cast).to_series()
        if (bad := numbers.is_null() & text.is_not_null()).any():
            unclear = re.match(cells.EITHER_WAY, text[row := bad.arg_true()[0]])
            cause = "it is unclear whether that marks thousands or decimals. Write 1234 or 1.2340."
            raise self.error(row, key, cause if unclear else "that is not a number.")
        return (numbers if blank is None else numbers.fill_null(blank)).to_numpy(writable=True)

    def costs(self, key: str) -> Floats:
        """Finite numbers that are not negative."""
        costs = self.numbers(key)
        if (bad := ~((costs >= 0) & (costs <= MAX_COST))).any():
            raise self.error(row := int(bad.argmax()), key, f"{cost_fault(costs[row])}.")
        return costs

    def ids(self, key: str, advice: str = "") -> Ids:
        """Ids that do not repeat: int64 if all are plain integers, else text."""
        values = cells.typed(self.filled(key))
        if has_repeats(values):
            cause = f"an earlier row has the same id. {advice}".strip()
            self.refuse(~values.is_first_distinct(), key, cause)
        return cells.as_ids(values)

    def locate(self, key: str, ids: Ids) -> Ints:
        """Where each cell stands among `ids`, or -1."""
        return Lookup(ids).locate(self.frame[key])

    def positions(self, key: str, ids: Ids, what: str) -> Ints:
        """Where each cell stands among `ids`. `what`, "node" or "edge", is for the error."""
        at = Lookup(ids).locate(self.filled(key))
        if (at < 0).any():
            row = int(at.argmin())
            raise self.error(
                row, key, f"there is no such {what}.{ids.suggestion(self.frame[key][row])}"
            )
        return at


def load_rows(table: Table) -> Rows:
    """Every row, in memory. A ragged row is an error."""
    rows = Rows(table, table.collect(table.scan()))
    if rows.frame[RAGGED].any():
        raise InputError(
            f"{rows.place(rows.frame[RAGGED].arg_true()[0])}: the row has more than "
            f"{len(table.header.titles)} cells. A cell that holds "
            f"{table.header.separator!r} needs quotes around it."
        )
    last = rows.where(rows.frame[LINE] == rows.frame[LINE].max()) if len(rows) > 1 else None
    if last:
        key = min(table.header.places, key=table.header.places.__getitem__)
        summary = last.frame[key].str.contains(r"(?i)^((grand |sub)?totals?|sum):?$")
        last.refuse(summary.fill_null(False), key, "that looks like a row of totals. Remove it.")
    return rows

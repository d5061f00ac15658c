"""The one reader of CSV and Parquet tables.

    table = open_table(path, {"edge": Column(names.EDGE), "cost": Column(names.COST)})
    rows = table.load()        # in memory, with casts whose errors name the line
    table.scan()               # or lazily, for files too long to hold

Every cell is read as text and cast on purpose, since a guessed type turns the id 007 into 7.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.core.limits import MAX_COST
from wayshift.core.remarks import remark
from wayshift.formats.source import (
    check_file,
    chunks,
    is_compressed,
    naming,
    plain_name,
    read_bytes,
    shown,
)
from wayshift.formats.tables import cells
from wayshift.formats.tables.distinct import has_repeats
from wayshift.formats.tables.header import Column, Columns, Header, Needs, find_header, match_titles
from wayshift.formats.tables.lookup import Lookup
from wayshift.network.checks import cost_fault
from wayshift.network.ids import Ids

__all__ = ["LINE", "RAGGED", "Column", "Rows", "Table", "open_table"]

LINE = "line"  # the column of line numbers, from 1; in Parquet, of row numbers
RAGGED = "ragged"  # the column that marks rows with more cells than the header
_SAMPLE_ROWS = 5_000
_ENCODING = "Name its encoding with --encoding (encoding= in Python), such as cp1252 or utf-16."


@dataclass(frozen=True, eq=False)
class Table:
    """A table whose columns have been found and whose rows have not been read."""

    path: Path
    header: Header
    raw: pl.LazyFrame  # LINE, RAGGED and our columns as stored: in Parquet, with their own types
    whole: pl.LazyFrame | None = None  # every column of the file, as stored

    def __contains__(self, key: str) -> bool:
        return key in self.header.places

    def title(self, key: str) -> str:
        """What the file calls one of our columns."""
        return self.header.titles[self.header.places[key]]

    @property
    def row_word(self) -> str:
        """What LINE counts."""
        return "line" if self.header.skip else "row"

    def without(self, *keys: str) -> "Table":
        """The table less some of our columns, which are then never parsed."""
        places = {key: at for key, at in self.header.places.items() if key not in keys}
        header = replace(self.header, places=places)
        return replace(self, header=header, raw=self.raw.drop(keys, strict=False))

    def with_column(self, key: str, values: pl.Expr, title: str = "") -> "Table":
        """With one of our columns worked out from others. A `title` is for a new one."""
        header = self.header
        if title:
            places = header.places | {key: len(header.titles)}
            header = replace(header, titles=[*header.titles, title], places=places)
        return replace(self, header=header, raw=self.raw.with_columns(values.alias(key)))

    def own_columns(self) -> pl.DataFrame:
        """Every column of the file under its own title, without empty lines."""
        assert self.whole is not None
        rows, titles = self.collect(self.whole.filter(self._filled)), self.header.titles
        rows.columns = [
            title if title and title not in titles[:at] else f"{title or 'column'}_{at + 1}"
            for at, title in enumerate(titles)
        ]
        return rows

    def own_lines(self) -> Ints:
        """By row of `own_columns`: its LINE."""
        assert self.whole is not None
        filled = self.collect(self.whole.select(self._filled)).to_series()
        return filled.arg_true().to_numpy() + self.header.skip + 1

    @property
    def _filled(self) -> pl.Expr:
        if _is_parquet(self.path):
            return pl.first().is_null() | True
        return pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False)

    def scan(self) -> pl.LazyFrame:
        """LINE, RAGGED and our columns as trimmed text, null where blank. No empty rows."""
        types = self.raw.collect_schema()
        text = self.raw.with_columns(_text(key, types[key]) for key in self.header.places)
        return text.filter(pl.any_horizontal(pl.col(list(self.header.places)).is_not_null()))

    def number(self, key: str, text: pl.Expr | None = None) -> pl.Expr:
        """A column of `scan`, or `text` made from it, as floats. Null where it is no number."""
        return cells.as_number(
            pl.col(key) if text is None else text, self.sample[key], self.header.separator
        )

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows of `scan`."""
        return self.collect(self.scan().head(_SAMPLE_ROWS))

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        """Run a query built on `scan` or `raw`, streaming the file."""
        with _reading(self.path):
            return query.collect(engine="streaming")

    def batches(self, query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """The same, a piece at a time and in order."""
        with _reading(self.path):
            pieces: Iterator[pl.DataFrame]
            try:
                pieces = query.collect_batches(engine="streaming")
            except (AttributeError, TypeError):  # Polars marks that call as unstable
                pieces = query.collect(engine="streaming").iter_slices()
            yield from pieces

    def load(self) -> "Rows":
        """Every row, in memory. A ragged row is an error."""
        rows = Rows(self, self.collect(self.scan()))
        if rows.frame[RAGGED].any():
            raise InputError(
                f"{rows.place(rows.frame[RAGGED].arg_true()[0])}: the row has more than "
                f"{len(self.header.titles)} cells. A cell that holds "
                f"{self.header.separator!r} needs quotes around it."
            )
        last = rows.where(rows.frame[LINE] == rows.frame[LINE].max()) if len(rows) > 1 else None
        if last:
            key = min(self.header.places, key=self.header.places.__getitem__)
            summary = last.frame[key].str.contains(r"(?i)^((grand |sub)?totals?|sum):?$")
            last.refuse(
                summary.fill_null(False), key, "that looks like a row of totals. Remove it."
            )
        return rows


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
        cells = table.collect(more.select(map(_text, places, more.collect_schema().dtypes())))
        table = replace(table, header=replace(header, places=header.places | places))
        return Rows(table, self.frame.hstack(cells[self.frame[LINE] - header.skip - 1]))

    def place(self, row: int) -> str:
        word = "row" if _is_parquet(self.table.path) else "line"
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


def open_table(
    path: PathLike,
    columns: Columns,
    needs: Needs | None = None,
    *,
    encoding: str | None = None,
    quiet: bool = False,
) -> Table:
    """Find `columns` in a CSV or Parquet file.

    `needs` lists sets of keys, of which the table must have one in full; by default, all keys.
    It remarks on the columns that it found, unless `quiet` leaves that to the caller.
    """
    path, needs = Path(path), needs or [list(columns)]
    check_file(path)
    with naming(path), _reading(path):
        if _is_parquet(path):
            table = _open_parquet(path, columns, needs)
        else:
            table = _open_csv(path, columns, needs, encoding)
    if not quiet:
        remark(f"{path.name}: {table.header.describe()}")
    return table


def _is_parquet(path: Path) -> bool:
    return plain_name(path).endswith((".parquet", ".pq"))


def _open_parquet(path: Path, columns: Columns, needs: Needs) -> Table:
    source = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    header = match_titles(source.collect_schema().names(), columns, needs)
    if source.select(pl.len()).collect().item() > (allowed := check_file(path) // 4):
        raise InputError(f"it unpacks to more than {allowed:,} rows, the limit for its size.")
    ours = source.select(pl.nth(at).alias(key) for key, at in header.places.items())
    raw = ours.with_row_index(LINE, 1).with_columns(**{RAGGED: pl.lit(False)})
    return Table(path, header, raw, source)


def _open_csv(path: Path, columns: Columns, needs: Needs, encoding: str | None) -> Table:
    source: Path | bytes = path.resolve()
    if encoding is not None:
        source = read_bytes(path).decode(encoding).encode()
    elif is_compressed(path):
        source = read_bytes(path)
    start = source[: 2**20] if isinstance(source, bytes) else next(chunks(path), b"")
    text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    if "\0" in text:
        raise InputError(f"it holds NUL bytes, so it is not text or is UTF-16. {_ENCODING}")
    newline = "\r" if "\r" in text and "\n" not in text else "\n"
    lines = text.split(newline, _SAMPLE_ROWS)[:_SAMPLE_ROWS]
    header = find_header([line.rstrip("\r") for line in lines], columns, needs)
    width = len(header.titles)
    rows = pl.scan_csv(
        source,
        has_header=False,
        separator=header.separator,
        eol_char=newline,
        skip_lines=header.skip,
        schema={f"column_{at + 1}": pl.String for at in range(width + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    _refuse_namesakes(rows, header, columns)
    ours = rows.select(
        *(pl.nth(at).alias(key) for key, at in header.places.items()),
        pl.nth(width).str.contains(r"\S").fill_null(False).alias(RAGGED),
    )
    whole = rows.select(pl.nth(range(width)))
    return Table(path, header, ours.with_row_index(LINE, header.skip + 1), whole)


def _refuse_namesakes(rows: pl.LazyFrame, header: Header, columns: Columns) -> None:
    """One of our columns may be there twice only if both say the same."""
    for key, at in header.places.items():
        title = header.titles[at]
        if columns[key].number is not None or header.titles.count(title) == 1:
            continue
        same = [pl.nth(i).str.strip_chars() for i, t in enumerate(header.titles) if t == title]
        apart = pl.any_horizontal(cell.ne_missing(same[0]) for cell in same[1:])
        marked = rows.select(apart.alias("apart")).with_row_index(LINE, header.skip + 1)
        if len(first := marked.filter("apart").head(1).collect(engine="streaming")):
            raise InputError(
                f"two columns are named {shown(title)}, and they differ on line "
                f"{first[LINE][0]}. Rename one."
            )


def _text(key: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(key)
    if isinstance(kind, pl.List | pl.Array):
        return column.cast(pl.List(pl.String)).list.join(" ")
    if kind != pl.String:
        return column.cast(pl.String)
    trimmed = column.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed).alias(key)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Say in the user's terms why a table could not be decoded or parsed."""
    try:
        yield
    except UnicodeError as error:
        codec = getattr(error, "encoding", "utf-8")
        raise InputError(f"{path}: it is not {codec} text. {_ENCODING}") from error
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f"{path}: {str(error).split(';')[0]}. {_ENCODING}") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).strip().split("\n")[0][:200]
        if _is_parquet(path):
            raise InputError(f"{path}: it cannot be read as Parquet: {cause}.") from error
        if "utf-8" in cause.lower() or "utf8" in cause.lower():
            raise InputError(f"{path}: it is not utf-8 text. {_ENCODING}") from error
        raise InputError(
            f"{path}{_open_quote(path) or f': it is not a table: {cause}.'}"
        ) from error


def _open_quote(path: Path) -> str | None:
    lines = enumerate(io.BytesIO(read_bytes(path)), 1)
    odd = next((number for number, line in lines if line.count(b'"') % 2), None)
    cause = 'a quote is not closed. Write a " inside a cell as "", and put the cell in quotes.'
    return f", line {odd}: {cause}" if odd else None

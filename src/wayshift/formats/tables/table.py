"""A table whose columns have been found: scanning or streaming its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from wayshift.core.arrays import Ints
from wayshift.formats.tables import cells
from wayshift.formats.tables.decoding import is_parquet, reading
from wayshift.formats.tables.header import Header

LINE = "line"  # the column of line numbers, from 1; in Parquet, of row numbers
RAGGED = "ragged"  # the column that marks rows with more cells than the header
SAMPLE_ROWS = 5_000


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
        if is_parquet(self.path):
            return pl.first().is_null() | True
        return pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False)

    def scan(self) -> pl.LazyFrame:
        """LINE, RAGGED and our columns as trimmed text, null where blank. No empty rows."""
        types = self.raw.collect_schema()
        text = self.raw.with_columns(cells.stripped(key, types[key]) for key in self.header.places)
        return text.filter(pl.any_horizontal(pl.col(list(self.header.places)).is_not_null()))

    def number(self, key: str, text: pl.Expr | None = None) -> pl.Expr:
        """A column of `scan`, or `text` made from it, as floats. Null where it is no number."""
        return cells.as_number(
            pl.col(key) if text is None else text, self.sample[key], self.header.separator
        )

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows of `scan`."""
        return self.collect(self.scan().head(SAMPLE_ROWS))

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        """Run a query built on `scan` or `raw`, streaming the file."""
        with reading(self.path):
            return query.collect(engine="streaming")

    def batches(self, query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """The same, a piece at a time and in order."""
        with reading(self.path):
            pieces: Iterator[pl.DataFrame]
            try:
                pieces = query.collect_batches(engine="streaming")
            except (AttributeError, TypeError):  # Polars marks that call as unstable
                pieces = query.collect(engine="streaming").iter_slices()
            yield from pieces

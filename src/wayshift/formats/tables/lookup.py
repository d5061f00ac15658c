"""Finding the ids that a column names, as Polars expressions, so that a long file can stream."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wayshift.core.arrays import Ints
from wayshift.formats.tables.memo import once_for_each
from wayshift.network.ids import Ids


@once_for_each
def _spellings(ids: Ids) -> pl.DataTypeExpr:
    """As an expression, since Polars would convert a plain Enum anew for each cast."""
    if ids.kind == "text":
        return pl.Enum(ids.values.tolist()).to_dtype_expr()
    parts = pl.from_numpy(ids.values.reshape(len(ids), -1), orient="row")
    return pl.Enum(parts.select(pl.concat_str(pl.all(), separator=",")).to_series()).to_dtype_expr()


@dataclass(frozen=True, eq=False)
class Lookup:
    """Expressions for the position of an id among `ids`, null if there is none."""

    ids: Ids

    @cached_property
    def _consecutive(self) -> bool:
        values = self.ids.values
        return (
            self.ids.kind == "int" and 0 <= values[0] < 2**30 and bool(np.all(np.diff(values) == 1))
        )

    def exact(self, cell: pl.Expr, stored: pl.DataType | None = None) -> pl.Expr:
        if self._consecutive and (stored is None or stored == pl.String or stored.is_integer()):
            at = cell.cast(pl.Int32, strict=False) - int(self.ids.values[0])
            known = at.is_between(0, len(self.ids) - 1)
            if stored is None or stored == pl.String:  # `007` and `+7` are not 7, and sort before 1
                known &= (cell >= "1") | (cell == "0")
            return pl.when(known).then(at)
        spelt = cell.cast(pl.String).cast(_spellings(self.ids), strict=False)
        return spelt.to_physical().cast(pl.Int32)

    def lenient(self, text: pl.Expr) -> pl.Expr:
        """It also takes `(3, 4)` for a cell, and a spreadsheet's `7.0` or `'7` for 7."""
        unmarked = text.str.strip_prefix("'")
        if self.ids.kind == "tuple":
            return self.exact(text.str.replace_all(r"[\s()\[\]]|\.0+\b", "").str.strip_prefix("'"))
        whole = unmarked.str.replace(r"^(-?\d{1,15})[.,]0+$", "${1}")
        # A text id may itself begin with the mark or end in .0, so the closest spelling wins.
        spellings = (text, unmarked, whole) if self.ids.kind == "text" else (whole,)
        return pl.coalesce(map(self.exact, spellings))

    def locate(self, text: pl.Series) -> Ints:
        """The position of each id in a column that is in memory, or -1."""
        frame, cell = text.to_frame("id"), pl.col("id")
        at = frame.select(self.exact(cell)).to_series()
        if at.null_count() > text.null_count():
            at = frame.select(self.lenient(cell)).to_series()
        return at.fill_null(-1).to_numpy()

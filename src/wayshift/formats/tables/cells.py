"""Turning columns of text into numbers and ids. Nothing is left for Polars to guess."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayshift.network.ids import TEXT, Ids

_SPACED = r"^[-+]?\d{1,3}([ '’\u00a0\u202f]\d{3})+([.,]\d+)?$"  # noqa: RUF001
_GROUPED_BY_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_GROUPED_BY_POINTS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$"
EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234: a thousand and more, or one and a bit?


def as_number(text: pl.Expr, sample: pl.Series, separator: str) -> pl.Expr:
    """`text` as floats, null where it is no number. `sample` shows which decimal mark is used."""
    if not sample.str.contains(r"[, '’\u00a0\u202f]").any() and separator != ";":  # noqa: RUF001
        return text.cast(pl.Float64, strict=False)
    if sample.str.contains(_SPACED).any():
        joined = text.str.replace_all(r"[^-+.,\d]", "")
        text = pl.when(text.str.contains(_SPACED)).then(joined).otherwise(text)
    mark = _decimal_mark(sample, separator)
    other, grouped = (".", _GROUPED_BY_POINTS) if mark == "," else (",", _GROUPED_BY_COMMAS)
    if not sample.str.contains("[.,]").any():  # either mark may come further down
        return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    plain: pl.Expr = pl.when(~text.str.contains(other, literal=True)).then(text)
    # A lone 1.234 among decimal commas may be a slip: believe it only beside a 1.234,5.
    groups = sample.filter(sample.str.contains(other, literal=True))
    if (groups.str.contains(grouped) & ~groups.str.contains(EITHER_WAY)).any():
        ungrouped = text.str.replace_all(other, "", literal=True)
        plain = pl.when(text.str.contains(grouped)).then(ungrouped).otherwise(plain)
    return plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _decimal_mark(sample: pl.Series, separator: str) -> str:
    """The mark that more values can only be using for decimals. Semicolons suggest a comma."""
    clear = sample.filter(~sample.str.contains(EITHER_WAY))
    commas = clear.str.contains(r"^[^,]*\d,\d+([eE][-+]?\d+)?$").sum()
    points = clear.str.contains(r"^[^.]*\.\d+([eE][-+]?\d+)?$").sum()
    if commas != points:
        return "," if commas > points else "."
    # 2.500 and 1.250 are a fixed format, but beside a 950 they may well be thousands.
    fixed = sample.drop_nulls().str.contains(r"\.\d{3}$").all()
    return "," if separator == ";" and not (fixed and sample.count()) else "."


def as_integers(text: pl.Series) -> pl.Series:
    """Integers where `text` spells one plainly, as `7` or a spreadsheet's `7.0`; else null."""
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count() and text.str.contains(".", literal=True).any():
        text = text.str.replace(r"^(-?\d{1,15})\.0+$", "${1}")
        numbers = text.cast(pl.Int64, strict=False)
    suspects = (text < "1").arg_true()  # a sign or a leading zero sorts before 1
    odd = suspects.filter(text.gather(suspects).str.contains(r"^(\+|-0|0.)"))
    return numbers.scatter(odd, None) if len(odd) else numbers


def typed(text: pl.Series) -> pl.Series:
    """Ids as int64 if every one is a plain integer, and otherwise as they are written."""
    if as_integers(head := text.head(100)).null_count() > head.null_count():
        return text
    numbers = as_integers(text)
    return numbers if numbers.null_count() == text.null_count() else text


def as_ids(values: pl.Series) -> Ids:
    """A column from `typed` as ids."""
    return Ids(as_text(values) if values.dtype == pl.String else values.to_numpy(writable=True))


def as_text(text: pl.Series) -> NDArray[Any]:
    """A NumPy text array. It goes through Python strings, so a slice at a time."""
    array, step = np.empty(len(text), TEXT), 100_000
    for at in range(0, len(text), step):
        array[at : at + step] = text.slice(at, step).fill_null("").to_list()
    return array


def stripped(key: str, kind: pl.DataType) -> pl.Expr:
    """A column of any type as trimmed text, null where blank."""
    column = pl.col(key)
    if isinstance(kind, pl.List | pl.Array):
        return column.cast(pl.List(pl.String)).list.join(" ")
    if kind != pl.String:
        return column.cast(pl.String)
    trimmed = column.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed).alias(key)

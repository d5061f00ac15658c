"""Times that a feed spreads over several columns, or counts in periods of the day."""

import polars as pl

from wayshift.formats.tables.table import Table
from wayshift.formats.tables.titles import simplify

CALENDAR = ("year", "month", "minute", "epoch")
_EPOCHS_AN_HOUR = 12  # in NPMRDS


def with_calendar(table: Table) -> tuple[Table, tuple[str, ...]]:
    """The table with a plain `date` and `time`, and the further columns that these are from.

    A row for a whole hour or epoch is put at its middle.
    """
    read: list[str] = []
    title = {key: simplify(table.title(key)) if key in table else "" for key in ("date", "time")}
    if "year" in table and "month" in table and title["date"] == "day":
        year, month, day = (
            _number(key).cast(pl.Int32, strict=False) for key in ("year", "month", "date")
        )
        table = table.with_column("date", pl.format("{}-{}-{}", year, month, day))
        read += ["year", "month"]
    if "epoch" in table and "date" in table and "time" not in table:
        digits = pl.col("date").cast(pl.String).str.strip_chars()
        date = digits.str.replace(r"^(0?[1-9]|1[0-2])([0-3]\d)(20\d\d)$", "$3-$1-$2")  # NPMRDS's
        hours = (_number("epoch") + 0.5) / _EPOCHS_AN_HOUR
        table = table.with_column("date", date).with_column("time", hours, "hour")
        read.append("epoch")
    elif title["time"] == "hour" and "minute" in table:
        table = table.with_column("time", _number("time") + _number("minute") / 60)
        read.append("minute")
    elif title["time"] in ("hourofday", "hour" if read else None) and _whole_hours(table):
        table = table.with_column("time", _number("time") + 0.5)
    return table, tuple(read)


def _whole_hours(table: Table) -> bool:
    return bool(table.sample.select((_number("time") % 1 == 0).all()).item())


def _number(key: str) -> pl.Expr:
    return pl.col(key).cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)

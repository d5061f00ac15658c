"""The timestamps of a trip log, as seconds on the local clock since the start of 1970."""

from dataclasses import dataclass
from itertools import product
from zoneinfo import ZoneInfo

import polars as pl

from wayshift.core.errors import InputError
from wayshift.core.units import DAY
from wayshift.formats.source import shown
from wayshift.formats.tables.table import LINE, Table
from wayshift.formats.tables.titles import simplify, words_in
from wayshift.formats.trips.columns import Cast
from wayshift.formats.trips.stamps import (
    clock_seconds,
    either_way,
    local_seconds,
    stamp_parts,
    stamp_seconds,
    utc_offset,
)

_OPTION = "--time-format (time_format= in Python)"
_ORDERS = ("dmy", "mdy")
_COUNTS = {"seconds": (1, 0), "hours": (3600, 0), "excel": (DAY, -25_569 * DAY)}  # scale, origin
_EXCEL_DAYS = (36_526, 51_136)  # the years 2000 to 2039
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?$"
_QUICK_DATES = {
    None: ("%Y-%m-%d", "%Y/%m/%d"),
    "dmy": ("%d.%m.%Y", "%d/%m/%Y"),
    "mdy": ("%m/%d/%Y",),
}
_QUICK_CLOCKS = (
    *(" %H:%M:%S", "T%H:%M:%S", " %H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f"),
    *(" %I:%M:%S %p", " %I:%M %p"),
)


@dataclass(frozen=True)
class Times(Cast):
    """How to read a log's times."""

    note: str = ""
    dated: bool = True  # False for times of day alone, which do not order the rows
    timezone: str | None = None


def find_times(
    table: Table, spelling: str | None, timezone: str | None, key: str = "time"
) -> Times | None:
    """The reading of the column `key` and the dates, or None if the log has no such times."""
    _check_options(spelling, timezone)
    keys = [each for each in ("date", key) if each in table and is_filled(table, each)]
    if not keys:
        return None
    title = table.title(keys[-1])
    if not {"utc", "gmt"} & set(words_in(title)):
        return _as_written(table, keys, spelling, timezone)
    utc = _as_written(table, keys, spelling, "UTC")
    if timezone in (None, "UTC"):
        return Times(utc.quick, utc.careful, zone_note("UTC"), utc.dated, "UTC")
    if not utc.dated:
        raise InputError(f"{shown(title)} has no dates, so it cannot be put in {timezone} time.")
    quick, careful = (local_seconds(seconds, timezone) for seconds in (utc.quick, utc.careful))
    return Times(quick, careful, zone_note(timezone), True, timezone)


def _as_written(table: Table, keys: list[str], spelling: str | None, timezone: str | None) -> Times:
    if len(keys) == 2 and not _has_dates(table, "date") and "%" not in str(spelling):
        keys = keys[1:]  # the other column names or numbers the days
    kind = table.raw.collect_schema()[keys[-1]]
    if isinstance(kind, pl.Datetime):
        zone = (timezone or kind.time_zone) if kind.time_zone else None
        stamp = pl.col(keys[-1])
        seconds = clock_seconds(stamp.dt.convert_time_zone(zone) if zone else stamp)
        return Times(seconds, pl.lit(None, pl.Float64), zone_note(zone), True, zone or timezone)
    if spelling and "%" in spelling:
        return _by_pattern(table, pl.concat_str(keys, separator=" "), spelling, timezone)
    if _is_numeric(table, keys[-1]):
        return _numbers(table, keys, spelling, timezone)
    if len(keys) == 2 and _has_dates(table, keys[1]):
        keys = keys[1:]
    return _written(table, pl.concat_str(keys, separator=" "), spelling, timezone)


def _check_options(spelling: str | None, timezone: str | None) -> None:
    if spelling not in (None, *_ORDERS, *_COUNTS) and "%" not in str(spelling):
        raise InputError(
            f"{_OPTION} is one of {', '.join([*_ORDERS, *_COUNTS])}, or a pattern such as "
            f"'%d/%m/%Y %H:%M', not {shown(spelling)}."
        )
    try:
        if timezone is not None:
            ZoneInfo(timezone)
    except (KeyError, ValueError, OSError, TypeError) as error:
        raise InputError(
            f"there is no time zone {shown(timezone)}. Give a name such as Europe/Paris."
        ) from error


def is_filled(table: Table, key: str) -> bool:
    return bool(len(_first_rows(table, pl.col(key), 1)))


def _has_dates(table: Table, key: str) -> bool:
    found = stamp_parts(pl.col(key)).struct.field("a").is_not_null().any()
    return bool(_first_rows(table, pl.col(key)).select(found).item())


def _first_rows(table: Table, text: pl.Expr, rows: int = 200) -> pl.DataFrame:
    """The first rows in which `text` is not blank."""
    found = table.sample.filter(text.is_not_null()).head(rows)
    return (
        found if len(found) else table.collect(table.scan().filter(text.is_not_null()).head(rows))
    )


def _is_numeric(table: Table, key: str) -> bool:
    rows = _first_rows(table, pl.col(key))
    plain = table.number(key).is_not_null() & ~pl.col(key).str.contains(_COMPACT)
    return bool(rows.select(plain.mean()).item() > 0.5)


def zone_note(zone: str | None) -> str:
    advice = " For local time, name a zone with --timezone (timezone= in Python)."
    return f"Times of day are in {zone}.{advice * (zone == 'UTC')}" if zone else ""


def _by_pattern(table: Table, text: pl.Expr, pattern: str, timezone: str | None) -> Times:
    dated = any(code in pattern for code in ("%Y", "%y", "%F", "%D", "%s", "%+"))
    if not dated:
        text, pattern = "1970 " + text, "%Y " + pattern
        if "%d" not in pattern:
            text, pattern = "01-01 " + text, "%m-%d " + pattern
    zoned = any(code in pattern for code in ("%z", "%:z", "%#z", "%s", "%+"))
    seconds = clock_seconds(text.str.to_datetime(pattern, time_unit="ms", strict=False))
    seconds = local_seconds(seconds, timezone) if zoned else seconds
    try:
        table.sample.select(seconds)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{_OPTION} is not a valid pattern: {str(error)[:100]}") from error
    zone = (timezone or "UTC") if zoned else None
    return Times(seconds, seconds, zone_note(zone), dated, zone or timezone)


def _numbers(table: Table, keys: list[str], spelling: str | None, timezone: str | None) -> Times:
    """Unix time in any unit, or a count of seconds, hours or a spreadsheet's days."""
    key = keys[-1]
    careful = table.number(key)
    stored = table.raw.collect_schema()[key]
    quick = pl.col(key).cast(pl.Float64) if stored.is_numeric() else careful
    values = _first_rows(table, pl.col(key)).select(careful).to_series()
    typical = float(values.abs().median())  # type: ignore[arg-type]
    if spelling not in _COUNTS and typical >= 1e8:
        scale = next((s for s in (1, 1e3, 1e6) if typical / s < 1e11), 1e9)
        quick, careful = (local_seconds(number / scale, timezone) for number in (quick, careful))
        return Times(quick, careful, zone_note(timezone or "UTC"), True, timezone or "UTC")
    order = spelling
    if spelling not in _COUNTS:
        spelling = "hours" if simplify(table.title(key)).startswith("hour") else "seconds"
        if values.is_between(*_EXCEL_DAYS).all():
            _refuse_if_days(table, key)
    scale, origin = _COUNTS[str(spelling)]
    quick, careful = (number * scale + origin for number in (quick, careful))
    if len(keys) == 2 and spelling != "excel":
        day = _written(table, pl.col("date"), order, None)
        return Times(quick + day.quick, careful + day.careful, timezone=timezone)
    note = "" if spelling == "excel" else f"Times are read as {spelling} since a midnight."
    return Times(quick, careful, note, spelling != "hours" or typical > 24, timezone)


def _refuse_if_days(table: Table, key: str) -> None:
    number = table.number(key)
    if table.collect(table.scan().select(number.is_between(*_EXCEL_DAYS).all())).item():
        row = _first_rows(table, pl.col(key), 1)
        raise InputError(
            f"line {row[LINE][0]}: the time {shown(row[key][0])} may count seconds, or days as "
            f"spreadsheets do. Say seconds or excel with {_OPTION}."
        )


def _written(table: Table, text: pl.Expr, order: str | None, timezone: str | None) -> Times:
    """Dates and times of day in words and digits."""
    rows = _first_rows(table, text)
    parts = rows.select(stamp_parts(text).struct.unnest())
    dated = parts["a"].is_not_null().any()
    if order not in _ORDERS:
        order = _date_order(table, text) if parts.select(either_way().any()).item() else None
    offsets = parts.select(utc_offset()).to_series().drop_nulls().unique().sort().to_list()
    if timezone is None and len(offsets) > 1 and offsets[-1] - offsets[0] > 3600:
        raise InputError(
            "the times have different UTC offsets. Name the network's own time zone with "
            "--timezone (timezone= in Python)."
        )
    reading = stamp_seconds(order, dated, timezone)
    careful = stamp_parts(text).map_batches(
        lambda found: found.struct.unnest().select(reading).to_series(),
        pl.Float64,
        is_elementwise=True,
    )
    zone = (timezone or ("UTC" if offsets == [0] else None)) if offsets else None
    quick = _shortcut(rows, text, careful, order, timezone if offsets else None)
    return Times(quick, careful, zone_note(zone), dated, zone or timezone)


def _shortcut(
    rows: pl.DataFrame, text: pl.Expr, careful: pl.Expr, order: str | None, zone: str | None
) -> pl.Expr:
    """A fixed pattern, if one reads these rows as `careful` does: it is many times faster."""
    stamps, wanted = rows.select(text).to_series(), rows.select(careful).to_series()
    for date, clock, suffix in product(_QUICK_DATES[order], _QUICK_CLOCKS, ("", "Z", "%:z")):
        pattern = date + clock + suffix
        if stamps.head(3).str.to_datetime(pattern, strict=False).is_null().all():
            continue
        read = text.str.to_datetime(pattern, time_unit="ms", strict=False)
        quick = local_seconds(clock_seconds(read), zone if suffix else None)
        agrees = (rows.select(quick).to_series() - wanted).abs() < 0.01
        if agrees.all() and agrees.any():
            return pl.when(quick > -3e9).then(quick)  # %Y takes "24" for a year of antiquity
    return careful


def _date_order(table: Table, text: pl.Expr) -> str:
    """Whether days or months come first, as any row of the whole log shows."""
    dates = table.scan().group_by(text.str.extract(r"^(\S+)").alias("day")).agg(pl.col(LINE).min())
    found = table.collect(dates).sort(LINE).with_columns(stamp_parts(pl.col("day")).struct.unnest())
    found = found.filter(either_way())
    first, second = (found[part].cast(pl.Int32) for part in "ab")
    days_first, months_first = ((first > 12) & (second <= 12)), ((second > 12) & (first <= 12))
    if days_first.any() != months_first.any():
        return "dmy" if days_first.any() else "mdy"
    if not months_first.any() and ((found["mark"] == ".").all() or (first == second).all()):
        return "dmy"  # no country writes month.day.year
    row = found.filter(first != second).row(0, named=True)
    raise InputError(
        f"line {row[LINE]}: the dates do not show whether the day or the month comes first in "
        f"{shown(row['day'])}. Say dmy or mdy with {_OPTION}."
    )

"""GMNS's times of day: when `link_tod.csv` and `movement_tod.csv` bar a use, as opening hours."""

import re
from collections import defaultdict
from itertools import compress

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Ints
from wayshift.formats.networks.gmns import LANES, USES, Folder
from wayshift.formats.tables import names
from wayshift.formats.tables.distinct import positions_in
from wayshift.formats.tables.table import Column, Rows
from wayshift.network.conditions import windows_of

_IDS = {"link": "link_id", "movement": "mvmt_id"}
_WHEN = ("time_day", "timeday_id")
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "holiday")
_SHORT = ("Su", "Mo", "Tu", "We", "Th", "Fr", "Sa", "PH")
_CLOCK = r"([01]?\d|2[0-4]):?([0-5]\d)(?::00)?"
_TIME_DAY = re.compile(f"([01]{{8}})_{_CLOCK}_{_CLOCK}")
_CAUSE = "give a time_day such as 01111100_0700_0900, or a timeday_id of time_set_definitions.csv."


def timed_access(folder: Folder, rows: Rows, kind: str) -> tuple[Flags, pl.Series]:
    """By row of links or movements: whether the use may ever pass, and the windows when not.

    A row of the `_tod` table overrides, for its times, the cells that it does not leave blank.
    """
    by_use, by_lanes = folder.allows(rows), folder.has_lanes(rows)
    allowed, windows = by_use & by_lanes, [list[str]()] * len(rows)
    optional = {key: Column((key,)) for key in _WHEN} | {"uses": USES, "lanes": LANES}
    if (
        len(rows)
        and "id" in rows
        and (times := folder.table(f"{kind}_tod", (_IDS[kind],), **optional))
    ):
        at = _rows_named(times.filled(_IDS[kind]), rows.frame["id"])
        then = np.where(_given(times, "uses"), folder.allows(times), by_use[at])
        then &= np.where(_given(times, "lanes"), folder.has_lanes(times), by_lanes[at])
        differs = (at >= 0) & (then != allowed[at])
        changes: dict[int, list[tuple[bool, str | None]]] = defaultdict(list)
        schedules = _schedules(folder, times.where(differs), _IDS[kind])
        for row, allows, hours in zip(at[differs], then[differs], schedules, strict=True):
            changes[row] += [(bool(allows), hours)] if hours else []
        for row, timed in changes.items():
            closed = windows_of(bool(allowed[row]), timed)
            allowed[row], windows[row] = closed is not None, list(closed or ())
    return allowed, pl.Series("windows", windows, pl.List(pl.String))


def _rows_named(wanted: pl.Series, ids: pl.Series) -> Ints:
    """Where each wanted id first stands, or -1. A spreadsheet's `7.0` is 7."""
    ids, wanted = (each.str.replace(r"^(\d+)\.0+$", "${1}") for each in (ids, wanted))
    first = ids.is_first_distinct().arg_true()
    return np.append(first.to_numpy().astype(int), -1)[positions_in(ids[first], wanted)]


def _given(rows: Rows, key: str) -> Flags:
    return rows.frame[key].is_not_null().to_numpy() if key in rows else np.zeros(len(rows), bool)


def _schedules(folder: Folder, rows: Rows, id_key: str) -> list[str]:
    """By row: its times, which are empty if it has no day."""
    schedules, sets = [], _time_sets(folder)
    for at, row in enumerate(rows.frame.iter_rows(named=True)):
        found = _TIME_DAY.fullmatch(row.get("time_day") or sets.get(row.get("timeday_id"), ""))
        if not found:
            raise rows.error(at, next((key for key in _WHEN if row.get(key)), id_key), _CAUSE)
        schedules.append(_opening_hours(*found.groups()) if "1" in found[1] else "")
    return schedules


def _time_sets(folder: Folder) -> dict[str | None, str]:
    """Each named set of times, spelt as a `time_day`."""
    needed = ("timeday_id", *_DAYS, "start_time", "end_time")
    if not (rows := folder.table("time_set_definitions", needed)):
        return {}
    days = pl.concat_str([_bits(rows, day) for day in _DAYS])
    spelt = pl.concat_str(days, "start_time", "end_time", separator="_").fill_null("")
    return dict(zip(rows.filled("timeday_id"), rows.frame.select(spelt).to_series(), strict=True))


def _bits(rows: Rows, day: str) -> pl.Series:
    words = rows.filled(day).str.to_lowercase()
    rows.refuse(~words.is_in(names.YES + names.NO), day, "it must be true or false.")
    return words.is_in(names.YES).cast(pl.Int8)


def _opening_hours(days: str, *clock: str) -> str:
    start, end = (f"{int(hour):02}:{minute}" for hour, minute in (clock[:2], clock[2:]))
    return f"{','.join(compress(_SHORT, map(int, days)))} {start}-{end}"

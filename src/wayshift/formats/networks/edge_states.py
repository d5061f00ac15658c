"""What an edge list says of each row: which ways it runs, and whether it is closed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Ints
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.rows import Rows

NEITHER, FORWARD, BACKWARD, BOTH = range(4)  # a bit for each direction

COLUMNS = {
    "directed": Column(("directed",)),
    "oneway": Column(("oneway", "is_oneway")),
    "two_way": Column(("two_way", "is_two_way", "bidirectional", "is_bidirectional", "both_ways")),
    "direction": Column(("direction", "dir", "travel_direction", "dir_travel")),
    "blocked": Column(("blocked", "is_blocked", "closed", "is_closed", "disabled")),
    "open": Column(("open", "is_open", "enabled", "is_enabled", "passable")),
    "status": Column(("status", "road_status", "edge_status", "link_status")),
}


def meaning(value: int, words: str | tuple[str, ...]) -> dict[str, int]:
    return dict.fromkeys(words.split() if isinstance(words, str) else words, value)


_WAYS = (
    meaning(FORWARD, "forward forwards fwd oneway ft ab")
    | meaning(BACKWARD, "backward backwards reverse reversed tf ba -1")
    | meaning(BOTH, "both bothways bothdirections twoway bidirectional b 2")
)
_ONE_WAY = meaning(FORWARD, names.YES) | meaning(BOTH, names.NO)
_DIRECTIONS = {
    "directed": _ONE_WAY,
    "oneway": _WAYS
    | _ONE_WAY
    | meaning(NEITHER, "reversible 3")
    | meaning(BOTH, "alternating unknown"),
    "two_way": meaning(BOTH, names.YES) | meaning(FORWARD, names.NO),
    "direction": _WAYS | meaning(FORWARD, "1") | meaning(BOTH, "0"),
}
_HEADING = r"^((north|south)?(east|west)?|[ns]?[ew]?|in|out)(b|bound)?$"
_STATUS = meaning(0, "open opened active ok clear normal available passable enabled") | meaning(
    1, "closed blocked shut inactive unavailable impassable disabled construction underconstruction"
)
_CLOSED = {
    "blocked": _STATUS | meaning(1, names.YES) | meaning(0, names.NO),
    "open": _STATUS | meaning(0, names.YES) | meaning(1, names.NO),
    "status": _STATUS,
}
_IGNORE = "To leave the column unread, name it in --ignore-columns (ignore_columns= in Python)."


@dataclass(frozen=True, eq=False)
class Directions:
    ways: Ints  # by row: NEITHER, FORWARD, BACKWARD or BOTH
    keys: tuple[str, ...]  # the columns that said so

    @property
    def may_list_reverses(self) -> bool:
        """OSMnx and others mark a street as two-way and still give each direction a row."""
        return bool({"oneway", "two_way", "direction"} & set(self.keys))


def find_directions(rows: Rows, two_way: bool) -> Directions:
    """A row runs each way that all its columns allow. If none speaks, `two_way` decides."""
    ways, stated, keys = np.full(len(rows), BOTH, np.int8), np.zeros(len(rows), bool), []
    for key in _DIRECTIONS:
        if key not in rows or (meanings := _dialect(key, _words(rows, key))) is None:
            continue
        said = decoded(rows, key, meanings, BOTH if key == "oneway" else -1)
        if key == "directed" and two_way:
            continue
        ways &= said  # a blank is -1, which has every bit
        stated |= said >= 0
        keys.append(key)
    if "reverse" in rows:
        for key, way in (("cost", FORWARD), ("forward", FORWARD), ("reverse", BACKWARD)):
            if key in rows:  # in pgRouting, a negative cost says that there is no such direction
                ways[rows.numbers(key, blank=-1 if way == BACKWARD else 0) < 0] &= ~way
                keys.append(key)
    elif not two_way:
        np.putmask(ways, ~stated, FORWARD)
    return Directions(ways, tuple(keys))


def closed_rows(rows: Rows) -> Flags:
    closed = np.zeros(len(rows), bool)
    for key, meanings in _CLOSED.items():
        if key in rows:
            closed |= decoded(rows, key, meanings, 0) == 1
    return closed


def listed_both_ways(tail: Ints, head: Ints, two_way: Flags) -> Flags:
    """Two-way rows whose reverse has its own row, in a table where that is the rule."""
    a, b = (pl.Series(end[two_way], dtype=pl.UInt64) for end in (tail, head))
    paired = (b * 2**32 + a).is_in((a * 2**32 + b).implode()).to_numpy()
    listed = np.zeros(len(tail), bool)
    listed[two_way] = paired & (2 * paired.sum() > len(paired))
    return listed


def _words(rows: Rows, key: str) -> dict[str, str]:
    """Each distinct cell of a column, and its spelling without case, spaces or hyphens."""
    cells = rows.frame[key].drop_nulls().unique()
    plain = cells.str.to_lowercase().str.replace_all(r"[\s_]|\b-", "")
    number = plain.str.replace(",", ".").cast(pl.Float64, strict=False)  # as 1,0 or 1E+00
    plain = number.cast(pl.String).str.strip_suffix(".0").fill_null(plain)
    return dict(zip(cells, plain, strict=True))


def _dialect(key: str, words: Mapping[str, str]) -> dict[str, int] | None:
    """What the words of this column mean, or None if they say nothing of one-way streets."""
    found, meanings = set(words.values()), _DIRECTIONS[key]
    if not found:
        return None
    if key in ("oneway", "direction") and found & {"ft", "tf"}:  # Esri's codes
        return meanings | {"n": NEITHER}
    if key in ("oneway", "direction") and "b" in found:  # from, to or both, as in shapefiles
        return meanings | {"f": FORWARD, "t": BACKWARD}
    compass = key == "direction" and pl.Series(list(found)).str.contains(_HEADING).all()
    return None if compass else meanings


def decoded(rows: Rows, key: str, meanings: Mapping[str, int], blank: int) -> Ints:
    """By row: what its word means. An unknown word is an error."""
    known = {cell: meanings[word] for cell, word in _words(rows, key).items() if word in meanings}
    column = rows.frame[key]
    codes = column.replace_strict(known, default=None, return_dtype=pl.Int8)
    words, values = list(meanings), list(meanings.values())
    examples = " or ".join(words[values.index(value)] for value in sorted(set(values)))
    cause = f"it must be a word such as {examples}. {_IGNORE}"
    rows.refuse(codes.is_null() & column.is_not_null(), key, cause)
    return codes.fill_null(blank).to_numpy()

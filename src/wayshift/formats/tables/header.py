"""Finding a table's separator, its header row and our columns in it."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_COLUMNS, MAX_TITLE_LINES
from wayshift.formats.source import shown
from wayshift.formats.tables.names import ALSO_VALUES
from wayshift.formats.tables.titles import simplify, split_unit

_SEPARATORS = ",;\t| "
_LISTED = 20
_NUMBER = re.compile(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column we look for: its usual names, best first, and the user's choice, if any.

    `chosen` is a name or a number counted from 1. `option` is the keyword that sets it.
    The title of a `measured` column may end in a unit, as `duration_min` does.
    """

    names: tuple[str, ...]
    chosen: str | int | None = None
    option: str = ""
    measured: bool = False
    ignored: frozenset[str] = frozenset()  # simplified titles that the user wants left unread

    @cached_property
    def usual(self) -> tuple[str, ...]:
        return tuple(map(simplify, self.names))

    @property
    def number(self) -> int | None:
        """The position from 0 that `chosen` gives, if it is a number."""
        text = str(self.chosen)
        return int(text) - 1 if re.fullmatch("[1-9][0-9]{0,5}", text) else None


Columns = Mapping[str, Column]
Needs = Sequence[Sequence[str]]  # a table must have all the columns of one of these


@dataclass(frozen=True)
class Header:
    """`titles` are the header's cells, `places` where our columns stand among them."""

    titles: list[str]
    places: dict[str, int]
    separator: str = ","
    skip: int = 0  # lines before the first row of data

    def describe(self, keys: Iterable[str] | None = None) -> str:
        """A sentence on the columns that were read, by default all of ours, and the others."""
        read = {self.places[key] for key in keys or self.places if key in self.places}
        taken, left = (
            [title[:40] for at, title in enumerate(self.titles) if title and (at in read) == wanted]
            for wanted in (True, False)
        )
        more = f" and {len(left) - _LISTED} more" * (len(left) > _LISTED)
        unread = f" Not read: {', '.join(left[:_LISTED])}{more}." * bool(left)
        return f"Columns read: {', '.join(taken)}.{unread}"


def find_header(lines: list[str], columns: Columns, needs: Needs) -> Header:
    """The first line that names the needed columns; failing that, columns given by number."""
    nearest: tuple[tuple[int, int], list[str]] = ((-1, 0), [])
    for at, separator, cells in _splittings(lines):
        places = _match(cells, columns)
        header = Header(cells, places, separator, at + 1)
        named = sum(columns[key].number is None for key in places)
        if places and _is_data(header, lines, columns):
            named = 0
        elif not _missing(places, columns, needs) and _is_header(cells, places, columns):
            return header
        score = (named, sum(map(bool, cells)) if separator != " " else 0)
        if score > nearest[0]:
            nearest = (score, cells)
    numbered = {key: c.number for key, c in columns.items() if c.number is not None}
    if numbered and not _missing(numbered, columns, needs):
        return _by_number(lines, numbered)
    raise _lacking(nearest[1], columns, needs)


def match_titles(titles: list[str], columns: Columns, needs: Needs) -> Header:
    """Our columns among names that are known to be a header."""
    places = _match(titles, columns)
    if _missing(places, columns, needs):
        raise _lacking(titles, columns, needs)
    return Header(titles, places)


def _splittings(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each early line that is not empty, split by each separator that it may use."""
    filled = ((at, line) for at, line in enumerate(lines) if line.strip(_SEPARATORS))
    early = list(islice(filled, MAX_TITLE_LINES))
    # Spaces come last, since they would also split a title such as "Costs from A to B".
    for separators in (_SEPARATORS[:-1], " "):
        for at, line in early:
            present = sorted((s for s in separators if s in line), key=line.count, reverse=True)
            for separator in present or separators.strip()[:1]:
                yield at, separator, _split(line, separator)


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator), [])
    except csv.Error as error:
        raise InputError(f"it is not a table: {error}.") from error
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"the limit for a table is {MAX_COLUMNS:,} columns.")
    return [cell.strip() for cell in cells]


def _match(cells: list[str], columns: Columns) -> dict[str, int]:
    simple = [simplify(cell) for cell in cells]
    places = {}
    for key, column in columns.items():
        if column.chosen is None:
            continue
        if column.number is not None:
            if column.number < len(cells):
                places[key] = column.number
        elif column.chosen in cells:
            places[key] = cells.index(str(column.chosen))
        elif (name := simplify(str(column.chosen))) and name in simple:
            places[key] = simple.index(name)
    measured = any(column.measured for column in columns.values())
    bare = [split_unit(cell)[0] for cell in cells if measured]
    for key, column in columns.items():
        spellings = [simple, bare] if column.measured else [simple]
        found = (each.index(name) for name in column.usual for each in spellings if name in each)
        free = [
            at for at in found if at not in places.values() and simple[at] not in column.ignored
        ]
        if column.chosen is None and free:
            places[key] = free[0]
    return places


def _is_header(cells: list[str], places: dict[str, int], columns: Columns) -> bool:
    """Any line has a second column: only a name shows that a line is the header."""
    return any(
        columns[key].number is None or simplify(cells[at]) in columns[key].usual
        for key, at in places.items()
    ) and not any(
        _NUMBER.fullmatch(cells[at]) for key, at in places.items() if columns[key].number is None
    )


def _is_data(header: Header, lines: list[str], columns: Columns) -> bool:
    """Whether a line such as `A,B,2` is a row, whose ids only happen to be names of columns."""
    cells, places = header.titles, header.places
    ours = [(columns[key], at, simplify(cells[at])) for key, at in places.items()]
    named = {at: word for column, at, word in ours if column.number is None or word in column.usual}
    chosen = any(column.chosen is not None and column.number is None for column, _, _ in ours)
    if not named or chosen or not set(named.values()) <= set(ALSO_VALUES):
        return False
    above, below = (
        [row for line in part if len(row := _split(line, header.separator)) == len(cells)]
        for part in (lines[: header.skip - 1], lines[header.skip :][:MAX_TITLE_LINES])
    )
    below = [row for row in below if row != cells and any(row)]
    if below and all(_NUMBER.fullmatch(row[at]) for row in below for at in named):
        return False  # words above numbers
    words = set(named.values())
    numbers_below = any(_NUMBER.fullmatch(cell) for row in below for cell in row)
    return (
        any(map(_NUMBER.fullmatch, cells))
        or any(map(all, above))  # the table has begun already
        or any(simplify(row[at]) in words for row in below for at in named)
        or ({"a", "b"} <= words and not numbers_below)
    )


def _missing(places: Mapping[str, int], columns: Columns, needs: Needs) -> list[str]:
    """The fewest columns that would do. Among equals, those of the need that is most nearly met,
    where one that an option can meet counts as a column and a half nearer."""
    chosen = [key for key, column in columns.items() if column.chosen is not None]
    named = {key for key, column in columns.items() if column.option}
    nearest = sorted(
        needs, key=lambda need: -len(places.keys() & need) - 1.5 * (set(need) <= {*places, *named})
    )
    gaps = ([key for key in (*chosen, *need) if key not in places] for need in nearest)
    return min(gaps, key=len)


def _by_number(lines: list[str], places: dict[str, int]) -> Header:
    """The data starts at the first line wide enough, unless words there stand above numbers."""
    wide = [row for row in _splittings(lines) if len(row[2]) > max(places.values())]
    wide = [row for row in wide if _may_be_data([row[2][at] for at in sorted(places.values())])]
    if not wide:
        raise InputError(f"no row has a value in each column up to {max(places.values()) + 1}.")
    used = [row[1] for row in wide]
    # With decimal commas, a comma splits every row too.
    separator = max((*";\t|,", " "), key=lambda s: used.count(s) if s != " " else 0.5)
    rows = [row for row in wide if row[1] == separator]
    line, _, cells = rows[0]
    numeric = [at for at in places.values() if _NUMBER.fullmatch(rows[-1][2][at])]
    if numeric and not any(_NUMBER.fullmatch(cells[at]) for at in places.values()):
        return Header(cells, places, separator, line + 1)
    return Header([str(at + 1) for at in range(len(cells))], places, separator, line)


def _may_be_data(cells: list[str]) -> bool:
    """Titles leave cells blank. So may a row of numbers, which must not vanish with them."""
    filled = list(filter(None, cells))
    numbers = len(filled) > 1 and all(map(_NUMBER.fullmatch, filled))
    return all(cells) or (bool(cells[0]) and numbers)


def _lacking(titles: list[str], columns: Columns, needs: Needs) -> InputError:
    if not any(titles):
        return InputError("the table is empty.")
    listed, places = ", ".join(map(shown, titles[:40])), _match(titles, columns)
    if not (missing := _missing(places, columns, needs)):
        usual = ",".join(columns[key].names[0] for key in sorted(places, key=places.__getitem__))
        return InputError(f"{listed} looks like a row of data. Give it a header such as {usual}.")
    column = columns[key := missing[0]]
    if column.chosen is not None:
        return InputError(f"there is no column {shown(column.chosen)}. The columns are {listed}.")
    advice = f"Call it {column.names[0]}"
    if column.option:
        flag = column.option.replace("_", "-")
        advice += f", or give its name or number with --{flag} ({column.option}= in Python)"
    return InputError(f"there is no {key} column among {listed}. {advice}.")

"""What GMNS adds to an edge list: uses and their groups, lanes, and units."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Ints
from wayshift.core.errors import InputError
from wayshift.formats.source import counted, plain_name, sibling
from wayshift.formats.tables.distinct import positions_in
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.formats.tables.table import Table
from wayshift.formats.tables.titles import simplify

USES = Column(("allowed_uses", "allowed_us"))  # a shapefile cuts titles to ten letters
LANES, SPEED = Column(("lanes",)), Column(("free_speed",))
CARS = ("auto", "car", "sov", "drive", "passenger")
TOP_SPEEDS = {"walk": 5 / 3.6, "bike": 20 / 3.6}


def is_gmns(table: Table) -> bool:
    titles = set(map(simplify, table.header.titles))
    return bool(titles & {"freespeed", "alloweduses"}) or {"linkid", "fromnodeid"} <= titles


def with_blanks(table: Table) -> Table:
    """The specification lets `NaN` stand for a missing value."""
    return replace(table, raw=table.raw.with_columns(pl.col(pl.String).replace("NaN", None)))


def rows_named(wanted: pl.Series, ids: pl.Series) -> Ints:
    """Where each wanted id first stands, or -1. A spreadsheet's `7.0` is 7."""
    ids, wanted = (each.str.replace(r"^(\d+)\.0+$", "${1}") for each in (ids, wanted))
    first = ids.is_first_distinct().arg_true()
    return np.append(first.to_numpy().astype(int), -1)[positions_in(ids[first], wanted)]


@dataclass(frozen=True)
class Folder:
    """The tables beside a link table, as they bear on one use, such as `auto` or `walk`."""

    links: Path
    encoding: str | None
    use: str
    period: str | None = None  # the time of the week whose speeds and penalties count
    ignored: frozenset[str] = frozenset()  # simplified, each after the name of its table

    @property
    def top_speed(self) -> float:
        return TOP_SPEEDS.get(self.use, np.inf)

    def table(self, name: str, needed: tuple[str, ...], **optional: Column) -> Rows | None:
        """`movement.csv` beside `link.csv`, or `city_movement.csv` beside `city_link.csv`."""
        own = plain_name(self.links).replace("link", name)
        if (path := sibling(self.links, own)) is None:
            return None
        columns = {key: Column((key,)) for key in needed}
        columns |= {
            k: c for k, c in optional.items() if simplify(name + c.names[0]) not in self.ignored
        }
        return load_rows(with_blanks(open_table(path, columns, [needed], encoding=self.encoding)))

    def config(self) -> dict[str, str]:
        """The units and the coordinate system in `config.csv`, if there is one."""
        if (path := sibling(self.links, "config.csv")) is None:
            return {}
        keys = ("long_length", "short_length", "speed", "crs")
        columns = {key: Column((key,)) for key in keys}
        rows = load_rows(open_table(path, columns, [[key] for key in keys], encoding=self.encoding))
        first = rows.frame.row(0, named=True) if len(rows) else {}
        return {key: first[key] for key in keys if first.get(key)}

    def open_links(self, rows: Rows, allowed: Flags) -> tuple[Rows, tuple[str, ...]]:
        """The `allowed` links, and a note on the others."""
        named = {*self._groups(), *(use for uses in self._groups().values() for use in uses)}
        if "uses" in rows:
            named |= set(_listed(rows.frame["uses"].unique()).explode().drop_nulls())
        known = (*named, *CARS, *TOP_SPEEDS, "bus", "truck")
        if len(rows) and (not allowed.any() or self.use not in known):
            raise InputError(
                f"no link names the use {self.use}. Choose one with --vehicle (vehicle= in "
                f"Python): {', '.join(sorted(named)[:20]) or 'auto, bike, walk'}."
            )
        closed = (int((~allowed).sum()), f"Links closed to {self.use}, left out: {{}}.")
        return rows.where(allowed), counted(closed)

    def allows(self, rows: Rows) -> Flags:
        """By row: the use is among those allowed. A blank allows all."""
        if "uses" not in rows:
            return np.ones(len(rows), bool)
        listed = _listed(rows.frame["uses"].fill_null("all"))
        return listed.list.eval(pl.element().is_in(self._names())).list.any().to_numpy()

    def has_lanes(self, rows: Rows) -> Flags:
        """By row: there is a lane, or the use has no motor and needs none."""
        if "lanes" not in rows or self.use in TOP_SPEEDS:
            return np.ones(len(rows), bool)
        none = rows.frame["lanes"].str.contains(r"^0([.,]0+)?$").fill_null(False).to_numpy()
        unfilled = none.all() and rows.table.path == self.links  # as some exports leave it
        return np.asarray(~none | unfilled)

    def _names(self) -> list[str]:
        """The use, and each group that holds it, directly or through another group."""
        found, groups = {"all", *(CARS if self.use in CARS else [self.use])}, self._groups()
        while more := {group for group, uses in groups.items() if found & uses} - found:
            found |= more
        return sorted(found)

    def _groups(self) -> dict[str, set[str]]:
        if not (rows := self.table("use_group", ("use_group", "uses"))):
            return {}
        groups, uses = rows.filled("use_group").str.to_lowercase(), _listed(rows.filled("uses"))
        return dict(zip(groups, map(set, uses.to_list()), strict=True))


def _listed(uses: pl.Series) -> pl.Series:
    return uses.str.normalize("NFKC").str.to_lowercase().str.extract_all(r"\w[\w+]*")

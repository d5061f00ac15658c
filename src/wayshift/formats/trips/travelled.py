"""Where the rows of a log went, whichever columns say so."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.formats.trips.columns import Cast, as_text
from wayshift.network.ragged import Ragged

Keys = tuple[str, ...]
Fault = tuple[str, Flags, Keys]  # a cause, the rows that have it, the columns to show

OFF_THE_MAP = "a place off the map"  # no fault of a log, which may cover more than the network


@dataclass(frozen=True, eq=False)
class Travelled:
    edge: Ints  # by row or, with `first`, path after path; with `along`, a column for each end
    faults: list[Fault]
    first: Ints | None = None
    guessed: int = 0  # paths that may have taken any of some parallel edges
    along: Floats | None = None  # as in `TripEnds`
    straight: Floats | None = None  # by row: the distance between its ends, in the map's unit
    share: Floats | None = None  # by item of a path: how much of its edge's cost it covers
    length: Floats | None = None  # and how much of its length

    def metres(self, by_edge: Floats) -> Floats:
        """By row: its length."""
        metres = by_edge[self.edge] * (1 if self.length is None else self.length)
        if self.first is None:
            return metres
        return np.bincount(Ragged(self.first, metres).owners, metres, len(self.first) - 1).astype(
            float
        )

    @property
    def usable(self) -> Flags:
        return ~np.any([rows for _, rows, _ in self.faults], axis=0)


class PlaceColumns(Protocol):
    """One way in which a log says where its rows went."""

    @property
    def keys(self) -> Keys:
        """The columns that it reads."""

    def casts(self, stored: pl.Schema) -> dict[str, Cast]:
        """The further columns that `travelled` needs."""

    def travelled(self, rows: pl.DataFrame) -> Travelled: ...


def trial(places: PlaceColumns, rows: pl.DataFrame) -> Travelled:
    """Where a few rows went, without the streaming reader."""
    careful = {name: cast.careful for name, cast in places.casts(rows.schema).items()}
    return places.travelled(as_text(rows).select(**careful) if careful else rows)


def positions(column: pl.Series) -> Ints:
    return (column.fill_null(-1) if column.has_nulls() else column).to_numpy()

"""Joining pieces of observations into one set of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wayshift.core.arrays import Ints, offsets
from wayshift.costs.observations import TripEnds, Trips


@dataclass
class _Column:
    """It grows in place, so that rows are never held twice. A piece may lack it."""

    dtype: type
    usual: float = 0  # stands in where a piece lacks it
    data: bytearray = field(default_factory=bytearray)
    lacking: int = 0

    def add(self, values: Any, count: int) -> None:
        if values is None:
            self.lacking += count
        else:
            self._fill()
            self.data.extend(np.ascontiguousarray(values, self.dtype).ravel().data)

    def array(self) -> Any:
        """None if no piece had it."""
        if not self.data:
            return None
        self._fill()
        return np.frombuffer(self.data, self.dtype)

    def _fill(self) -> None:
        self.data.extend(np.full(self.lacking, self.usual, self.dtype).data)
        self.lacking = 0


def joined_trips(pieces: Iterable[Trips]) -> Trips:
    """Rows of edges and of paths, in order. If every path is one whole edge, they are edges."""
    edge, share, sizes = _Column(np.int32), _Column(float, 1), _Column(np.uint32, 1)
    cost, time, failed, vehicles = _Column(float), _Column(float), _Column(bool), _Column(float, 1)
    key = _Column(np.uint64)
    for piece in filter(len, pieces):
        rows, items = len(piece), len(piece.edge)
        edge.add(piece.edge, items)
        share.add(_unless_ones(piece.share), items)
        sizes.add(None if piece.first is None else _unless_ones(piece.sizes), rows)
        cost.add(piece.cost, rows)
        time.add(piece.time, rows)
        failed.add(piece.failed, rows)
        key.add(piece.key, rows)
        vehicles.add(_unless_ones(piece.vehicles), rows)
    if not cost.data:
        return Trips(np.zeros(0, np.int32), np.zeros(0))
    first: Ints | None = offsets(sizes.array()) if sizes.data else None
    if first is None and share.data:
        first = np.arange(sizes.lacking + 1, dtype=np.uint32)
    more = failed.array(), share.array(), vehicles.array(), key.array()
    return Trips(edge.array(), cost.array(), time.array(), first, *more)


def joined_ends(pieces: Iterable[TripEnds]) -> TripEnds | None:
    """None if they have no rows."""
    edge, along = _Column(np.int32), _Column(float)
    cost, time, metres = _Column(float), _Column(float), _Column(float, np.nan)
    for piece in filter(len, pieces):
        values = piece.edge, piece.along, piece.cost, piece.time, piece.metres
        for column, each in zip((edge, along, cost, time, metres), values, strict=True):
            column.add(each, len(piece))
    if not cost.data:
        return None
    spots = edge.array().reshape(-1, 2), along.array().reshape(-1, 2)
    return TripEnds(*spots, cost.array(), time.array(), metres.array())


def joined_paths(parts: Sequence[Trips]) -> Trips:
    """As `joined_trips` for rows with paths, which they keep however short."""
    rows = parts[0] if len(parts) == 1 else joined_trips(parts)
    return rows if rows.first is not None else replace(rows, first=offsets(rows.sizes))


def _unless_ones(values: Any) -> Any:
    return None if values is None or (values == 1).all() else values

"""The dated traversals that a model has been given, each once, by edge and in order of time."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats, Ints, offsets, spans
from wayshift.core.jit import inline, kernel
from wayshift.costs.observations import Trips, weights_of
from wayshift.costs.sorting import in_order
from wayshift.costs.state import FREE


class Series(NamedTuple):
    """Values on a log scale for some edges. Edge edges[i] has the rows first[i] to first[i + 1]."""

    edges: Ints
    first: Ints
    time: Floats
    value: NDArray[np.float32]
    weight: NDArray[np.float32] = np.zeros(0, np.float32)  # by row; empty if each counts once

    def take(self, places: Ints) -> "Series":
        """The edges at these places in `edges`."""
        rows = spans(self.first, places)[1]
        first = offsets(np.diff(self.first)[places]).astype(np.int64)
        return Series(self.edges[places], first, *self._rows(rows))

    def where(self, kept: Flags) -> "Series":
        """The rows that are marked."""
        first = np.append(0, np.cumsum(kept))[self.first]
        return Series(self.edges, first, *self._rows(kept))

    def _rows(self, rows: Any) -> tuple[Any, Any, Any]:
        return (
            self.time[rows],
            self.value[rows],
            self.weight[rows if len(self.weight) else slice(0)],
        )


@inline
def weight_of(series: Series, row: int) -> float:
    return np.float64(series.weight[row]) if len(series.weight) else 1.0


@dataclass(frozen=True, eq=False)
class History:
    """Edge e has the rows first[e] to first[e + 1]."""

    first: Ints
    time: Floats
    cost: NDArray[np.float32]
    vehicles: NDArray[np.float32] | None = None  # whose mean each cost is; None if all are 1

    @classmethod
    def empty(cls, edges: int) -> "History":
        return cls(np.zeros(edges + 1, np.int64), np.zeros(0), np.zeros(0, np.float32))

    def __len__(self) -> int:
        return len(self.time)

    def merged(self, trips: Trips, distinct: bool = False) -> tuple["History", Trips]:
        """With these traversals added, and those of them that were new.

        A row that repeats another of the same edge and moment counts once, unless the rows are
        known to be `distinct`, or other costs at that moment show that vehicles share the stamp.
        """
        assert trips.time is not None
        if not len(trips):
            return self, trips
        first, rows = in_order(trips.edge, trips.time, trips.cost, len(self.first) - 1)
        size, edge = len(self) + len(trips), np.empty(len(trips), np.int32)
        out = np.empty_like(self.first), np.empty(size), np.empty(size, np.float32)
        new = _merge((self.first, self.time, self.cost), first, rows, distinct, out, edge)
        history = History(out[0], out[1][: out[0][-1]], out[2][: out[0][-1]])
        if self.vehicles is not None or trips.vehicles is not None:
            history = replace(history, vehicles=_vehicles(history.rows(), self.rows(), trips))
        if new == len(trips):
            return history, trips
        return history, Trips(edge[:new], rows[:new, 1], rows[:new, 0])

    def rows(self) -> Trips:
        edge = np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))
        return Trips(edge, self.cost, self.time, vehicles=self.vehicles)  # type: ignore[arg-type]

    def holds(self, edge: int, time: float, cost: float) -> bool:
        begin, end = self.first[edge : edge + 2].tolist()
        low, high = begin + self.time[begin:end].searchsorted((time - 1e-3, time + 1e-3))
        return low < high and np.float32(cost) in self.cost[low:high]

    def take(self, edges: Ints) -> "History":
        """A history whose edge i is our edges[i]; one of -1 has no rows."""
        edges = np.where(edges < 0, len(self.first) - 1, edges)
        first = np.append(self.first, len(self))
        rows = spans(first, edges)[1]
        sizes = first[edges + 1] - first[edges]
        vehicles = None if self.vehicles is None else self.vehicles[rows]
        return History(offsets(sizes).astype(np.int64), self.time[rows], self.cost[rows], vehicles)

    def logs(self) -> Series:
        """The log costs of the edges that have rows."""
        edges = np.flatnonzero(np.diff(self.first))
        value = np.maximum(self.cost, np.float32(np.exp(FREE)))
        first = np.append(self.first[edges], len(self))
        series = Series(edges, first, self.time, np.log(value, value))
        if self.vehicles is None or not len(self):
            return series
        return series._replace(weight=weights_of(self.vehicles))


def _vehicles(rows: Trips, *sources: Trips) -> NDArray[np.float32]:
    """By row: the count that it has in the sources, or the largest if it stands there twice."""
    hashes = np.concatenate([source.hashes() for source in sources])
    counts = [np.ones(len(s)) if s.vehicles is None else s.vehicles for s in sources]
    order = np.lexsort((-np.concatenate(counts), hashes))
    return np.concatenate(counts).astype(np.float32)[
        order[hashes[order].searchsorted(rows.hashes())]
    ]


Columns = tuple[Ints, Floats, NDArray[np.float32]]


@inline
def _end_of_echoes(rows: Floats, row: int, end: int) -> int:
    """The end of the moment that begins at `row`, if it has only one cost; otherwise `row`."""
    last = row
    while last + 1 < end and rows[last + 1, 0] == rows[row, 0]:
        last += 1
    return last + 1 if rows[last, 1] == rows[row, 1] else row


@kernel
def _merge(
    old: Columns, first: Ints, rows: Floats, distinct: bool, out: Columns, owner: Ints
) -> int:
    """Each old row cancels one row that equals it. Returns the number of new rows.

    Those are moved to the front of `rows`, with their edges in `owner`.
    """
    size, new, moment = 0, 0, np.nan
    for edge in range(len(first) - 1):
        out[0][edge], at, stop = size, old[0][edge], old[0][edge + 1]
        echoes = first[edge]  # the rows before this one only repeat the first of their moment
        for row in range(first[edge], first[edge + 1]):
            if row < echoes:
                continue
            if not distinct and (row == first[edge] or rows[row, 0] != moment):
                echoes = _end_of_echoes(rows, row, first[edge + 1])
            moment = rows[row, 0]
            time, cost, known = np.rint(1000 * rows[row, 0]) / 1000, np.float32(rows[row, 1]), False
            while at < stop and not known and (old[1][at], old[2][at]) <= (time, cost):
                known = old[1][at] == time and old[2][at] == cost
                out[1][size], out[2][size] = old[1][at], old[2][at]
                size, at = size + 1, at + 1
            if not known:
                out[1][size], out[2][size] = time, cost
                rows[new, 0], rows[new, 1], owner[new] = moment, rows[row, 1], edge
                size, new = size + 1, new + 1
        for rest in range(at, stop):
            out[1][size], out[2][size] = old[1][rest], old[2][rest]
            size += 1
    out[0][-1] = size
    return new

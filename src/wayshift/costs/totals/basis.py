"""The coefficients of all terms in one vector, and the map Φ from them to the tables."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wayshift.core.arrays import Flags, Ints, Reals
from wayshift.costs.totals.design import Positions
from wayshift.costs.totals.solving import product
from wayshift.costs.totals.terms import Cells, Term, profile_modes
from wayshift.costs.weekly import slots_of_week

_HOURS = 24  # slots of a day in a local profile, at most


@dataclass(frozen=True, eq=False)
class Terms:
    """The rows of `first` and `changes` are edges, and each ends with the edges' own term."""

    first: list[Term]  # of the levels in the first window
    changes: list[Term]  # from each window to the next
    windows: int
    cells: Cells | None  # None if the trips have no times
    week: list[Term]
    calendar: list[Term]
    scalars: list[Term]  # two rows: the overhead, and the power of the detour


class Coefficients:
    """They stand in this order: the levels' window by window, the whole network's, the cells'."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.edges = terms, terms.first[0].matrix.shape[0]
        first, later = terms.first, terms.changes
        self._by_window = [_joined(first), *[_joined(later)] * (terms.windows - 1)]
        shared = terms.week, terms.calendar, terms.scalars
        self.shared = sparse.block_diag([_joined(each) for each in shared], "csr")
        self.week_size = terms.week[0].matrix.shape[0]
        self.hours = min(self.week_size // 7, _HOURS) if terms.cells else 0
        self.modes = profile_modes(self.hours) if terms.cells else np.zeros((0, 0), np.float32)
        local = terms.cells.terms if terms.cells else []
        self.local = _joined(local) if local else sparse.csr_array((0, 0), dtype=np.float32)

        blocks = [*first, *later * (terms.windows - 1), *(t for each in shared for t in each)]
        sizes = [term.matrix.shape[1] for term in blocks]
        sizes += [term.matrix.shape[1] * len(self.modes) for term in local]
        self.block = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
        self.deviations = np.array([term.deviation for term in [*blocks, *local]])
        self.shrunk = np.array([term.shrunk for term in [*blocks, *local]])
        self.level_ends = np.cumsum([matrix.shape[1] for matrix in self._by_window])
        self.own = self.level_ends[:, None] - self.edges + np.arange(self.edges)  # by window

    def level_rows(self, window: int, edges: Ints | slice) -> sparse.csr_array:
        """Φ for these edges in one window: the first levels, and every change up to it."""
        rows = sparse.hstack([matrix[edges] for matrix in self._by_window[: window + 1]], "csr")
        rows.resize((rows.shape[0], self.level_ends[-1]))
        return rows

    def levels(self, values: Reals, window: int) -> Reals:
        """By edge, for coefficients with these values."""
        parts = np.split(values, self.level_ends)[: window + 1]
        return np.asarray(sum(m @ part for m, part in zip(self._by_window, parts, strict=False)))

    def level_variances(self, variances: Reals, window: int) -> Reals:
        """By edge, for independent coefficients with these variances."""
        parts = zip(
            self._by_window[: window + 1], np.split(variances, self.level_ends), strict=False
        )
        return np.asarray(sum(matrix.power(2) @ part for matrix, part in parts))


class Basis:
    """Φ for the levels that are `used`, by window and edge, on the coefficients that bear on them.

    The tables are in this order: levels, the week, the calendar, the two scalars, the cells.
    """

    def __init__(self, coefficients: Coefficients, used: Flags) -> None:
        self._all, self.used = coefficients, used
        rows = [coefficients.level_rows(w, np.flatnonzero(row)) for w, row in enumerate(used)]
        levels = sparse.vstack(rows, "csr")
        active = np.unique(levels.indices)
        self.active = np.append(active, np.arange(levels.shape[1], len(coefficients.block)))
        self._matrix = sparse.block_diag(
            [levels[:, active], coefficients.shared], "csr", np.float32
        )
        self.week, self.cells = levels.shape[0], self._matrix.shape[0]
        self.calendar = self.week + coefficients.week_size
        self.size = self.cells + coefficients.local.shape[0] * len(coefficients.modes) + 1

    def places(self, window: Ints, hour: Ints) -> Positions:
        """Trips with no times have every cell at the last place, which is always 0."""
        every, periods = self._all, self._all.week_size // 7
        level = np.cumsum(self.used, dtype=np.int32).reshape(self.used.shape) - 1
        cell = every.terms.cells.of_edge if every.terms.cells else np.zeros(every.edges, np.int32)
        local = (self.cells + cell * len(every.modes)).astype(np.int32)
        slot = (slots_of_week(periods) * every.hours // periods).astype(np.int32)
        hour = (self.calendar + hour).astype(np.int32)
        return Positions(
            level, local, slot, self.week, window, hour, self.cells - 2, self.cells - 1
        )

    def tables(self, coefficients: Reals) -> Reals:
        local, modes, columns = self._all.local, self._all.modes, coefficients.shape[1]
        ours, theirs = np.split(coefficients, [self._matrix.shape[1]])
        by_slot = _each(modes, theirs.reshape(local.shape[1], len(modes), columns))
        by_cell = local @ by_slot.reshape(local.shape[1], len(modes) * columns)
        zero = np.zeros((1, columns), np.float32)
        return np.vstack([product(self._matrix, ours), by_cell.reshape(-1, columns), zero])

    def transposed(self, tables: Reals) -> Reals:
        local, modes, columns = self._all.local, self._all.modes, tables.shape[1]
        ours, by_cell = np.split(tables[:-1], [self.cells])
        by_slot = local.T @ by_cell.reshape(local.shape[0], len(modes) * columns)
        theirs = _each(modes.T, by_slot.reshape(local.shape[1], len(modes), columns))
        return np.vstack(
            [product(self._matrix, ours, transposed=True), theirs.reshape(-1, columns)]
        )


def _each(matrix: Reals, stack: Reals) -> Reals:
    return np.asarray(np.ascontiguousarray(matrix) @ stack)


def _joined(terms: list[Term]) -> sparse.csr_array:
    return sparse.hstack([term.matrix for term in terms], "csr", np.float32)

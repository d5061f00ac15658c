"""The terms of log cost that totals are regressed on, each a sparse basis with one prior deviation.

Smooth terms are sums of tent functions: on a lattice over the map, along a road, or in time.
Lengths are in typical edges.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wayshift.core.arrays import Ints, Reals
from wayshift.core.units import DAY, HOUR
from wayshift.costs.scales import Scales

DISTRICTS = (8, 24, 72)  # the spacings of the lattices
_STRETCHES = (4, 16)  # edges of one road
_DAY_BEGINS = 4 * HOUR  # the small hours belong to the day before
_CELL, _MOST_CELLS = 10, 1000  # the side of a cell at the least, and their number at the most
_OWN_CELLS, _USES_A_CELL = (100, 2000), 2000  # edges with a profile of their own
_PROFILE_TIME, _LIKENESS = 4 * HOUR, 0.5  # of a local profile; and between weekday and weekend


@dataclass(frozen=True, eq=False)
class Term:
    """The values are matrix @ coefficients, which are independent and normal."""

    matrix: sparse.csr_array
    deviation: float  # before any data; it is then fitted
    shrunk: bool = False  # its deviation falls to 0 unless the data bear it out


def indicator(group: Ints, groups: int | None = None) -> sparse.csr_array:
    """A column for each group that has members, or for each of `groups`."""
    if groups is None:
        members, group = np.unique(group, return_inverse=True)
        groups = len(members)
    rows = np.arange(len(group) + 1, dtype=np.int32)
    ones = np.ones(len(group), np.float32)
    return sparse.csr_array((ones, group.astype(np.int32), rows), (len(group), groups))


def tents(points: Reals, group: Ints | int = 0, period: int = 2**20) -> sparse.csr_array:
    """Linear interpolation between whole numbers, along each axis of `points`, group by group."""
    low = np.floor(points)
    keys, weights = np.broadcast_to(group, len(points))[:, None], np.ones((len(points), 1))
    for at, part in zip(low.T.astype(np.int64), (points - low).T, strict=True):
        keys = np.hstack([keys * period + ((at + side) % period)[:, None] for side in (0, 1)])
        weights = np.hstack([weights * (1 - part)[:, None], weights * part[:, None]])
    used, column = np.unique(keys.ravel(), return_inverse=True)
    rows = np.arange(0, keys.size + 1, keys.shape[1])
    parts = weights.ravel().astype(np.float32), column.astype(np.int32), rows
    return sparse.csr_array(parts, (len(points), len(used)))


def times(matrix: sparse.csr_array, factors: Reals) -> sparse.csr_array:
    """A copy of the basis for each column of `factors`, with each row multiplied by that."""
    copies = [sparse.diags_array(column.astype(np.float32)) @ matrix for column in factors.T]
    return sparse.hstack(copies, "csr")


def column(values: Reals) -> sparse.csr_array:
    return sparse.csr_array(values.astype(np.float32)[:, None])


class MapTerms:
    """Terms with a row for each edge."""

    def __init__(self, scales: Scales) -> None:
        network, self.scales = scales.network, scales
        tails, heads = scales.positions[network.tail], scales.positions[network.head]
        lengths = np.hypot(*(heads - tails).T)
        typical = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
        self.middles = ((tails + heads) / 2 - tails.min(axis=0)) / typical
        self.heading = x, y = scales.headings().T
        self.axis = np.column_stack([x * x - y * y, 2 * x * y])  # the same in both directions
        self.districts = [tents(self.middles / spacing) for spacing in DISTRICTS]
        self.everywhere = column(np.ones(len(lengths)))

    def levels(self, smallness: Reals, quietness: Reals) -> list[Term]:
        """How costs differ from the map's, but for each edge's own part.

        Real costs go less by an edge's size than nominal ones do, which `smallness` allows for.
        And drivers avoid slow roads, so an edge that few of them chose is likely to be slow.
        """
        road, place = self.scales.roads
        return [
            Term(column(smallness), 0.3),
            Term(column(quietness), 0.2),
            Term(indicator(self.scales.classes), 0.15),
            *(Term(lattice, 0.15) for lattice in self.districts),
            Term(sparse.csr_array(self.axis), 0.15),
            Term(times(self.districts[1], self.axis), 0.1),
            *(Term(tents(place[:, None] / length, road), 0.2) for length in _STRETCHES),
        ]

    def changes(self) -> list[Term]:
        """How they may change from one window of time to the next."""
        return [Term(lattice, 0.04, True) for lattice in self.districts[:2]]

    def profiles(self) -> list[Term]:
        """How edges share a profile over the day, beyond that of the whole network."""
        small, middle, large = self.districts
        return [
            Term(small, 0.08),
            Term(middle, 0.14),
            Term(times(large, np.column_stack([self.axis, self.heading.T])), 0.05),
            Term(indicator(self.scales.classes), 0.05),
        ]


class Cells:
    """Groups of edges with one weekly profile: those that are near and alike, or one busy edge."""

    def __init__(self, terms: MapTerms, uses: Reals) -> None:
        self._terms, side = terms, float(_CELL)
        sector = np.rint(np.arctan2(*terms.heading[::-1]) * 4 / np.pi).astype(np.int64) % 8
        while True:
            x, y = (terms.middles // side).astype(np.int64).T
            keys, cell = np.unique((x * 2**24 + y) * 8 + sector, return_inverse=True)
            if len(keys) <= _MOST_CELLS:
                break
            side *= 1.5
        busy = np.argsort(-uses, kind="stable")[
            : np.clip(int(uses.sum()) // _USES_A_CELL, *_OWN_CELLS)
        ]
        self.busy = busy[uses[busy] > 0]
        cell[self.busy] = len(keys) + np.arange(len(self.busy))
        self.of_edge = np.unique(cell, return_inverse=True)[1].astype(np.int32)
        self.count = int(self.of_edge.max()) + 1

    @cached_property
    def terms(self) -> list[Term]:
        """With a row for each cell."""
        members = indicator(self.of_edge, self.count).T.tocsr()
        mean = sparse.diags_array(1 / members.sum(axis=1)) @ members
        own = indicator(self.of_edge[self.busy], self.count).T.tocsr()
        shared = [Term(mean @ term.matrix, term.deviation) for term in self._terms.profiles()]
        return [*shared, Term(own, 0.4, True)]


def profile_modes(hours: int) -> Reals:
    """By slot of a local profile: the principal modes of its prior, which has a variance of 1."""
    kind, hour = np.divmod(np.arange(2 * hours), hours)
    apart = np.abs(hour[:, None] - hour) * DAY / hours
    covariance = np.exp(-np.minimum(apart, DAY - apart) / _PROFILE_TIME)
    variances, modes = np.linalg.eigh(covariance * np.where(kind[:, None] == kind, 1, _LIKENESS))
    return np.asarray(modes * np.sqrt(np.maximum(variances, 0)), np.float32)


def week_terms(periods: int, dated: bool) -> list[Term]:
    """The whole network's profile, with a row for each period of the week."""
    time = ((np.arange(7 * periods) + 0.5) * DAY / periods)[:, None]
    day = (time[:, 0] - _DAY_BEGINS * dated) // DAY % 7
    weekend = day >= 5
    days = [Term(tents(time / (6 * HOUR), period=28), 0.05), Term(indicator(day), 0.05)]
    return [
        Term(tents(time / (2 * HOUR), period=12), 0.2),
        Term(tents(time / (4 * HOUR), weekend, 6), 0.1),
        Term(tents(time / HOUR, weekend, 24), 0.07),
        *days * dated,
    ]


def calendar_terms(time: Reals, dated: bool) -> list[Term]:
    """The whole network's pace at these times, beyond its profile."""
    days = Term(indicator((time - _DAY_BEGINS * dated) // DAY), 0.04)
    if not dated:
        return [days]
    return [days, *(Term(tents(time[:, None] / span), 0.04) for span in (3 * HOUR, 4 * DAY))]

"""The count, mean and scatter of each edge's samples."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import kernel
from wayshift.network.matching import Match, carry


@dataclass(eq=False)
class Statistics:
    """By edge: the number of samples, their mean cost, and their summed squared deviations."""

    count: Ints
    mean: Floats  # 0 where the count is 0
    scatter: Floats

    @classmethod
    def empty(cls, edges: int) -> "Statistics":
        return cls(np.zeros(edges, np.int64), np.zeros(edges), np.zeros(edges))

    @classmethod
    def of_sums(cls, count: Floats, total: Floats, squares: Floats) -> "Statistics":
        seen = cls(count.astype(np.int64), total.astype(float), squares.astype(float))
        centre(seen.count, seen.mean, seen.scatter)
        return seen

    @classmethod
    def of_rows(cls, edge: Ints, cost: Floats, edges: int) -> "Statistics":
        return cls.of_sums(*sums_by_edge(edge, cost, edges).T)

    @property
    def spread(self) -> Floats:
        """By edge: the standard deviation of a sample; NaN with fewer than two."""
        return np.sqrt(self.scatter / np.where(self.count > 1, self.count - 1, np.nan))

    def __add__(self, other: "Statistics") -> "Statistics":
        count, shift = self.count + other.count, other.mean - self.mean
        share = other.count / np.maximum(count, 1)
        scatter = self.scatter + other.scatter + shift * shift * share * self.count
        return Statistics(count, self.mean + shift * share, scatter)

    def since(self, earlier: "Statistics") -> tuple[Ints, Floats]:
        """The edges that have samples beyond those, and for each their number, sum and squares."""
        edges = np.flatnonzero(self.count > earlier.count)
        return edges, self._sums(edges) - earlier._sums(edges)

    def _sums(self, edges: Ints) -> Floats:
        count, mean = self.count[edges], self.mean[edges]
        return np.column_stack([count, count * mean, self.scatter[edges] + count * mean**2])

    def add(self, edge: int, cost: float) -> None:
        """Count one more sample, in place."""
        shift = cost - self.mean[edge]
        self.count[edge] += 1
        self.mean[edge] += shift / self.count[edge]
        self.scatter[edge] += shift * (cost - self.mean[edge])

    def carried(self, match: Match) -> "Statistics":
        return Statistics(
            *(carry(a, match.edges, 0) for a in (self.count, self.mean, self.scatter))
        )


def relative_scatter(count: Ints, mean: Floats, scatter: Floats) -> tuple[Floats, Floats]:
    """By edge: degrees of freedom, and summed squared deviations over the squared mean."""
    freedom = np.where(mean > 0, count - 1.0, 0)
    return freedom, np.where(freedom > 0, scatter / np.maximum(mean, 1e-100) ** 2, 0)


def sums_by_edge(edge: Ints, cost: Floats, edges: int) -> Floats:
    """A row for each edge: the number of its costs, their sum, and the sum of their squares."""
    sums = np.zeros((edges, 3))
    _add_rows(edge, cost, sums)
    return sums


@kernel
def _add_rows(edge: Ints, cost: Floats, sums: Floats) -> None:
    for row in range(len(edge)):
        at, value = np.uint32(edge[row]), cost[row]
        sums[at, 0] += 1.0
        sums[at, 1] += value
        sums[at, 2] += value * value


@kernel
def centre(count: Ints, total: Floats, squares: Floats) -> None:
    """Turn totals into means, and sums of squares into sums of squared deviations."""
    for at in range(len(count)):
        if count[at]:
            mean = total[at] / count[at]
            scatter, rounding = (
                squares[at] - total[at] * mean,
                max(4e-16 * count[at], 1e-11) * squares[at],
            )
            total[at], squares[at] = mean, scatter if scatter > rounding else 0.0

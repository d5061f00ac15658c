"""Plain statistics of each edge's cost: a mean, and the number of samples that it counts for."""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.statistics import Statistics, relative_scatter
from wayshift.methods.run import Run

_CERTAIN = 1e6  # the samples that an exactly known cost counts for, as an exact outcome does
_USUAL_NOISE, _LEAST_NOISE = 0.3, 0.01
_WIDEST = 1.0  # the relative error of a mean with no sample behind it


class Samples(NamedTuple):
    """A round's samples, by edge sampled."""

    edges: Ints
    size: Floats  # how many
    mean: Floats


def earlier_counts(run: Run) -> Floats:
    """By edge: the samples behind the earlier router's estimate, unless it has a new price."""
    if not run.sources:
        return np.zeros(len(run.belief.mean))
    source = run.sources[0]
    count = source.router.statistics.carried(source.match).count
    solved = run.belief.exact & (run.belief.variance == 0) & (count == 0)
    return np.where(solved, _CERTAIN, count) * ~source.match.repriced


class EdgeMeans:
    """Discounted means (Kocsis and Szepesvári): a sample taken n steps ago weighs exp(-n / window).

    They start from the earlier router's estimates, each counting for at most `trust` samples.
    """

    def __init__(self, run: Run, trust: float, window: float) -> None:
        self.mean, self.count = run.belief.mean.copy(), np.minimum(earlier_counts(run), trust)
        self.recent = np.zeros(len(self.mean))  # the part of `count` that is from this run
        self.window, self.now = window, 0
        self._seen = Statistics.empty(len(self.mean))
        self._earlier = _scatter(run.sources[0].router.statistics if run.sources else self._seen)
        self.noise = self._pooled_noise()  # a sample's standard deviation over its mean

    def error(self) -> Floats:
        """By edge: the standard error of its mean, over that mean."""
        return 1 / np.sqrt(self.count / self.noise**2 + 1 / _WIDEST**2)

    def advance(self, run: Run) -> Samples:
        """Discount by the steps since the last call, and return the samples taken in them."""
        discount, self.now = math.exp((self.now - run.steps) / self.window), run.steps
        self.count *= discount
        self.recent *= discount
        earlier, self._seen = self._seen, run.statistics()
        (edges, sums), self.noise = self._seen.since(earlier), self._pooled_noise()
        return Samples(edges, sums[:, 0], np.maximum(sums[:, 1], 0) / sums[:, 0])

    def ratios(self, samples: Samples) -> Floats:
        """Their means over ours, from a thousandth to a thousand."""
        tiny = 1e-100  # an edge that was free and still is has a ratio of 1
        return np.clip((samples.mean + tiny) / (self.mean[samples.edges] + tiny), 1e-3, 1e3)

    def pool(self, samples: Samples, gain: float) -> None:
        """Scale the edges not sampled of late by the error that first looks have in common."""
        unseen = np.exp(-3 * self.recent)
        weight, error = gain * unseen[samples.edges], np.minimum(self.ratios(samples) - 1, 1)
        self.mean *= 1 + unseen * (weight @ error) / (1 + weight.sum())

    def add(self, samples: Samples) -> None:
        edges, count, mean = samples
        self.count[edges] += count
        self.recent[edges] += count
        self.mean[edges] += count / self.count[edges] * (mean - self.mean[edges])

    def _pooled_noise(self) -> float:
        scatter, freedom = self._earlier + _scatter(self._seen) + (_USUAL_NOISE**2, 1)
        return max(math.sqrt(scatter / freedom), _LEAST_NOISE)


def _scatter(seen: Statistics) -> Floats:
    """The summed squares of the samples' relative deviations, and their degrees of freedom."""
    edges = np.flatnonzero(seen.count > 1)
    freedom, relative = relative_scatter(seen.count[edges], seen.mean[edges], seen.scatter[edges])
    return np.array([relative.sum(), freedom.sum()])

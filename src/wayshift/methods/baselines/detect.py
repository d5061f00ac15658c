"""`detect`: watch the edges that matter, and start an edge's mean afresh when it has changed."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.methods.baselines.bandits import EdgeBandit
from wayshift.methods.baselines.cusum import Cusum
from wayshift.methods.baselines.edge_means import EdgeMeans, Samples
from wayshift.methods.run import Run
from wayshift.network.checks import check_range
from wayshift.network.network import Network

_LEAD = 30.0  # times the usual worth of a look, beside an edge that got faster
_CONFIRMED = 15.0  # the log likelihood ratio from which an alarm is no longer doubted
_WILDEST = 2.5  # the most that one edge's ratio, or its inverse, says of its district
_GUESS = 2.0  # the samples that a mean counts for once its district has moved it


class WatchedMeans(EdgeMeans):
    """Means with change tests, and what the alarms so far suggest. Arrays are by edge."""

    def __init__(self, run: Run, trust: float, window: float, districts: int) -> None:
        super().__init__(run, trust, window)
        self.network, edges = run.task.network, len(self.mean)
        self.cusum, self.district_cusum = Cusum(edges), Cusum(districts**2)
        self.district = districts_of(self.network, max(districts, 1))
        self.looked = np.full(edges, -np.inf)  # the step of its last sample
        self.previous = np.full(edges, np.inf)  # the mean before the last alarm
        self.lead = np.ones(edges)  # the fall found beside it since its last sample, as a ratio

    def restart(self, changed: Samples, before: Floats) -> None:
        """Keep only these samples of their edges, and note the edges beside any that fell."""
        edges, count, mean = changed
        self.previous[edges], self.count[edges], self.mean[edges] = before, count, mean
        if (fell := mean < before).any():
            tail, head = self.network.tail, self.network.head
            at_node = np.ones(len(self.network.nodes))
            at_node[tail[edges[fell]]] = at_node[head[edges[fell]]] = mean[fell] / before[fell]
            self.lead = np.minimum(self.lead, np.minimum(at_node[tail], at_node[head]))

    def rescale(self, edges: Ints, ratio: float) -> None:
        self.previous[edges], self.count[edges] = self.mean[edges], _GUESS
        self.mean[edges] *= ratio

    def doubted(self) -> Ints:
        """The edges whose samples have yet to rule out their previous, lower mean."""
        edges = np.flatnonzero((self.previous > 0) & (self.previous < self.mean))
        r = self.mean[edges] / self.previous[edges]
        return edges[self.count[edges] * (r - 1 - np.log(r)) < _CONFIRMED * self.noise**2]


@dataclass(frozen=True, kw_only=True)
class Detect(EdgeBandit):
    """A CUSUM test on each edge, with samples where traffic times cost is highest."""

    name: ClassVar[str] = "detect"
    trust: float = 100.0
    exploration: float = 2.0
    threshold: float = 5.0  # the log likelihood ratio that raises an alarm
    hope: float = 0.6  # an edge not yet looked at is explored as if it cost this share
    revisit: float = 1e5  # the steps after which a look has lost all but 1/e of its worth
    districts: int = 0  # also test each part of the map, cut into this many by this many

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("threshold", self.threshold, 0.1, 1e6)
        check_range("hope", self.hope, 0, 1)
        check_range("revisit", self.revisit, 1, 1e12)
        check_range("districts", self.districts, 0, 1000, whole=True)

    def statistics(self, run: Run) -> WatchedMeans:
        return WatchedMeans(run, self.trust, self.window, self.districts)

    def explore(self, means: Any, random: np.random.Generator) -> tuple[Floats, Floats]:
        """An unseen edge may be quicker, back at its previous cost, or like its neighbour."""
        stale, doubted = self._stale(means, slice(None)), means.doubted()
        hoped = np.minimum(means.mean, means.previous) * np.minimum(self.hope, means.lead)
        error = means.error()
        costs = means.mean * np.exp(-self.exploration * error)
        costs += stale * np.minimum(hoped - costs, 0)
        costs[doubted] = np.minimum(costs[doubted], means.previous[doubted])
        suspicion = (means.cusum.highest / self.threshold) ** 2
        return costs, stale * np.where(means.lead < 1, _LEAD, 1) + suspicion + error**2

    def update(self, means: Any, samples: Samples) -> None:
        edges, ratio, before = samples.edges, means.ratios(samples), means.mean.copy()
        behind = means.count[edges]  # a mean from few samples is itself noisy
        shape = behind / (behind + samples.size) / means.noise**2
        changed = means.cusum.test(samples, ratio, shape, self.threshold)
        stale = self._stale(means, edges)
        super().update(means, samples)
        means.restart(changed, before[changed.edges])
        means.looked[edges], means.lead[edges] = means.now, 1.0
        if self.districts:
            self._test_districts(means, edges, ratio, stale + 1e-9)

    def _test_districts(
        self, means: WatchedMeans, edges: Ints, ratio: Floats, weight: Floats
    ) -> None:
        """A look at a stale edge is one sample of its district. An alarm moves the stale edges."""
        ratio = np.clip(ratio, 1 / _WILDEST, _WILDEST)
        districts, at = np.unique(means.district[edges], return_inverse=True)
        count = np.bincount(at, weight).astype(float)
        looks = Samples(districts, count, np.bincount(at, weight * ratio) / count)
        shape = np.full(len(count), 1 / means.noise**2)
        moved = means.district_cusum.test(looks, looks.mean, shape, 2 * self.threshold)
        for district, shift in zip(moved.edges, moved.mean, strict=True):
            inside = np.flatnonzero(means.district == district)
            means.rescale(inside[self._stale(means, inside) > 0.5], shift)

    def _stale(self, means: WatchedMeans, edges: Ints | slice) -> Floats:
        """1 for an edge that was never looked at, and 0 just after a look."""
        return -np.expm1((means.looked[edges] - means.now) / self.revisit)


def districts_of(network: Network, side: int) -> Ints:
    """By edge: one of side x side parts with as many edges each. With no coordinates, all are 0."""
    district = np.zeros(len(network.edges), np.int64)
    if network.coordinates is not None and side > 1:
        x, y = network.coordinates[network.tail].T
        share = np.arange(len(district)) / len(district)
        district[np.argsort(y, kind="stable")] = share * side
        district[np.lexsort((x, district))] = share * side**2
    return district

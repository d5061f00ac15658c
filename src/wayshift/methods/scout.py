"""Where one more sample would be worth most, and how far the routes still are from the best."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from wayshift.kernels.arrays import Floats, Ints
from wayshift.kernels.paths import grow_tree
from wayshift.kernels.stakes import LONGEST, Stakes, draw_costs, load_tree, weigh_decisions
from wayshift.network.model import Solution, new_tree
from wayshift.network.task import Task
from wayshift.router.belief import Revision
from wayshift.router.inference import JUMPS

_MEMORY = 0.5  # the share of the stakes kept from one survey to the next
_WILD = 0.6  # the deviation of log costs in the draws that show which roads could come into use
DRAWS = 3
POW = 1.0
THIN = 6.0
KF = 1.0


class Scout:
    """Solves the task under costs drawn from the belief, and weighs the decisions in each."""

    def __init__(self, task: Task, origins: Ints, rng: Ints) -> None:
        self._task, self._rng = task, rng
        states, edges = len(task.terminal), len(task.network.edges)
        self._trips = np.bincount(origins, minlength=states) / len(origins)
        self._goals = np.flatnonzero(task.terminal)
        self._tree = new_tree(task.layout, np.full(len(task.layout.edge), np.inf))
        self._moving = np.flatnonzero(task.moving).astype(np.uint32)
        self._edges = task.layout.edge[self._moving]
        self._through, self._costs = np.empty(states), np.empty(edges)
        self._scratch = np.empty(states, np.uint32), np.empty(LONGEST, np.uint32)
        self._stakes: Stakes | None = None
        self._settled = 0
        self._traffic = np.zeros(edges)  # on the routes that are best by the mean costs

    def solve(self, costs: Floats) -> Solution:
        """Shortest paths under these edge costs. The arrays are reused by the next call."""
        self._tree.cost[self._moving] = costs[self._edges]
        self._settled = grow_tree(self._tree, self._goals)
        return Solution(self._tree.value, self._tree.best)

    def exposure(self, mean: Floats, random: np.random.Generator) -> Floats:
        """By edge, in two rows: how much it could matter if it got slower, or faster."""
        stakes, none = _no_stakes(len(mean)), np.zeros(len(mean))
        self.solve(mean)
        self._weigh(none, none, stakes)
        steady = np.zeros((3, len(mean)))
        steady[0] = 1
        x, wild = np.log(mean + 1e-300) + 0 * steady, np.full_like(steady, _WILD**2)
        possible = stakes.faster
        for _ in range(DRAWS):
            draw_costs(steady, x, wild, _normal_quantiles(), self._rng, self._costs)
            self.solve(self._costs)
            drawn = _no_stakes(len(mean))
            self._weigh(none, none, drawn)
            possible = possible + drawn.faster
        # One sample speaks for a whole stretch, so thin the edges out, at random.
        self._possible = possible / (DRAWS + 1)
        return np.array([stakes.traffic, possible**POW * random.random(len(mean)) ** THIN])

    def survey(self, revision: Revision) -> list[float]:
        """Weigh the stakes afresh. The last `solve` must have been on the belief's mean costs.

        Returns the gap of those routes under each of a few draws.
        """
        posterior = revision.posterior
        means = np.exp(posterior.x + posterior.variance / 2)
        self._rise = np.abs(means[1] - means[0])
        self._variance = means[0] ** 2 * np.expm1(posterior.variance[0])
        self._variance[posterior.seen] = revision.belief.variance[posterior.seen]
        self._suspicion = posterior.weight[1:].copy()
        self._suspicion[:, posterior.seen] = 0
        self._blur = (revision.noise * revision.belief.mean) ** 2 + 1e-300

        total = _no_stakes(len(self._costs))
        self._weigh(self._variance, self._rise, total)
        self._traffic = total.traffic.copy()
        self._ideal = float((self._traffic * revision.belief.mean).sum()) + 1e-300
        gaps = []
        for _ in range(DRAWS):
            gaps.append(self.draw_gap(revision))
            stakes = _no_stakes(len(self._costs))
            self._weigh(self._variance, self._rise, stakes)
            for whole, part in zip(total, stakes, strict=True):
                whole += part
        fresh = Stakes(*(whole / (DRAWS + 1) for whole in total))
        old = self._stakes or fresh
        self._stakes = Stakes(*(b + _MEMORY * (a - b) for a, b in zip(old, fresh, strict=True)))
        return gaps

    def draw_gap(self, revision: Revision) -> float:
        """The gap that the surveyed routes would have in one world drawn from the belief."""
        posterior = revision.posterior
        parts = posterior.weight, posterior.x, posterior.variance
        draw_costs(*parts, _normal_quantiles(), self._rng, self._costs)
        value = self.solve(self._costs).value
        origins = np.flatnonzero(self._trips)
        ideal = -float((value[origins] * self._trips[origins]).sum())
        return max(float((self._traffic * self._costs).sum()) / ideal - 1, 0.0)

    def unlooked(self) -> float:
        """The gap to expect from faster roads among those that no sample has touched."""
        return float((self._suspicion[1] * self._possible).sum()) / self._ideal

    def worth(self, edges: Ints | slice = slice(None), earlier: Ints | int = 0) -> Floats:
        """The regret a trip that one sample of each edge saves, after `earlier` more of them."""
        assert self._stakes
        variance, blur, stakes = self._variance[edges], self._blur[edges], self._stakes
        variance = variance * (blur / (blur + earlier * variance))
        learning = stakes.turning[edges] / 2 * variance * (variance / (variance + blur))
        slower, faster = self._suspicion[:, edges]
        looking = slower * stakes.slower[edges] + KF * faster * self._possible[edges]
        return learning + looking * (earlier == 0)

    def best_samples(self, count: int) -> Ints:
        """That many edges to sample, the most useful first. An edge may come several times."""
        worth = self.worth()
        size = min(count, len(worth))
        edges = np.argpartition(worth, -size)[-size:]
        depth = max(min(count, 8), 4 * count // size)
        ladder = self.worth(edges, np.arange(depth)[:, None]).ravel()
        chosen = np.argsort(-ladder, kind="stable")[:count]
        return edges[chosen[ladder[chosen] > 0] % size]

    def _load(self, traffic: Floats) -> None:
        load_tree(self._tree, self._settled, self._trips, self._through, traffic)

    def _weigh(self, variance: Floats, rise: Floats, stakes: Stakes) -> None:
        self._load(stakes.traffic)
        spreads = variance, rise, -math.expm1(JUMPS[1, 0])
        weigh_decisions(self._tree, self._settled, self._through, *spreads, *self._scratch, stakes)


def _no_stakes(edges: int) -> Stakes:
    return Stakes(*np.zeros((4, edges)))


@cache
def _normal_quantiles() -> Floats:
    return np.array([NormalDist().inv_cdf((knot + 0.4) / 1024.8) for knot in range(1025)])

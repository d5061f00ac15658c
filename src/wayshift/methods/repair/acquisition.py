"""Where one more sample would be worth most, and how far the routes still are from the best."""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.edge_update import SLOWER, STEADY, Singles
from wayshift.costs.prior import Prior
from wayshift.costs.sampling import Posterior
from wayshift.methods.repair.faster_roads import open_ends
from wayshift.methods.repair.information import (
    InformationValue,
    Room,
    draw_costs,
    weigh_decisions,
)
from wayshift.methods.repair.targets import Target, Targets
from wayshift.planning.mdp import Solution, new_tree
from wayshift.planning.shortest_paths import dijkstra, price_pairs
from wayshift.planning.task import Task
from wayshift.planning.traffic import load_tree

DRAWS = 2  # worlds drawn for each survey
_WIDER = 4  # times as many destinations show, once, where the traffic is
_MEMORY = 0.6  # the share of the information kept from one survey to the next
_WILD = 0.6  # the deviation of log costs in the draws that show which roads could come into use
_SUSPECT = 0.1  # the suspicion from which an edge in use is checked for its own sake
_ERROR_WEIGHT = 0.1  # and what an error in its cost counts for, beside the same in regret


class Acquisition:
    """Solves the task under costs drawn from the belief, and weighs the decisions in each."""

    def __init__(self, task: Task, targets: Targets, rng: Ints) -> None:
        states, edges = len(task.terminal), len(task.network.edges)
        self._rng, self._targets, self._chosen = rng, targets, targets.draw(_WIDER)
        self._tree = new_tree(task.layout, np.full(len(task.layout.edge), np.inf))
        self._moving, self._settled = task.moving, 0
        self._through = np.empty(states)
        self._room = Room.of(states)
        self._turning, self._slower = np.zeros((2, edges), np.float32)  # averaged over surveys
        self._surveyed = False
        self._traffic = np.zeros(edges)  # on the routes that are best by the mean costs
        self._possible = np.zeros(edges, np.float32)  # the regret of missing a faster road here
        self._variance = self._mean = self._traffic
        self._noise = 0.0
        # The edges that were once quicker: what they cost then, and the regret of missing a return.
        self.once_quicker, self._previous, self._regained = (
            np.zeros(0, int),
            np.zeros(0),
            np.zeros(0),
        )
        self.detection = self._traffic  # by edge: the regret a trip that a first look at it saves
        self.leads = np.zeros(0, int)  # unseen edges at the ends of a faster road
        self.undetected = np.inf  # the gap to expect from changes that it still has to look for

    def solve(self, costs: Floats, target: Target | None = None) -> Solution:
        """Shortest paths under these edge costs, by default to the one goal.

        The arrays are reused by the next call.
        """
        price_pairs(self._tree.layout.edge, self._moving, costs, np.inf, self._tree.cost)
        self._settled = dijkstra(self._tree, (target or self._chosen[0]).goals)
        return Solution(self._tree.value, self._tree.best)

    def exposure(self, mean: Floats, random: np.random.Generator) -> Floats:
        """By edge, in two rows: how much it could matter if it got slower, or faster."""
        nothing, draws = (np.zeros(len(mean)), np.zeros(len(mean), np.float32)), 4
        self._possible[:] = 0
        for draw in range(draws):
            costs = mean * random.lognormal(0, _WILD, len(mean)) if draw else mean
            traffic = self._weigh(costs, *nothing, 1 / draws, faster=self._possible)[1]
            self._traffic = self._traffic if draw else traffic
        return np.array([self._traffic, self._possible])

    def _recall(self, mean: Floats, previous: Floats) -> None:
        """Weigh the chance that edges are back at their `previous` costs, as when a jam clears."""
        edges = np.flatnonzero(previous < mean)
        self.once_quicker, self._previous, self._regained = edges[:0], mean[:0], mean[:0]
        if not len(edges):
            return
        # The regret of missing them all is shared out by the trips that each would win back.
        quicker = np.minimum(mean, previous)
        ideal, traffic = self._assign(quicker)
        won = np.maximum(traffic - self._traffic, 0)[edges] * np.sqrt(mean - quicker)[edges]
        regret = max(float(self._traffic @ quicker) - ideal, 0.0)
        self.once_quicker, self._previous = edges, previous[edges]
        self._regained = regret * won / (won.sum() + 1e-300)

    def hoped(self, costs: Floats) -> Floats:
        """These costs, or an edge's previous one if that is lower and it is still to be checked."""
        edges = self.once_quicker
        unchecked = self.detection[edges] > 0
        costs[edges[unchecked]] = np.minimum(costs[edges], self._previous / 2)[unchecked]
        return costs

    def survey(self, posterior: Posterior, planned: Callable[[Solution], None]) -> list[float]:
        """Weigh the information afresh. `planned` is shown a solution on the mean costs.

        Returns the gap of such routes in each of a few worlds drawn from the belief.
        """
        self._chosen = self._targets.draw()
        mixture, seen, mean = posterior.mixture, posterior.update.batch.edges, posterior.mean
        self.detection = self._variance = np.empty(0)  # to lower the peak of memory
        self._mean, self._noise = mean, posterior.update.noise
        rise = np.exp(mixture.x[:, SLOWER])
        self._variance = mean**2 * np.expm1(mixture.variance[:, STEADY])
        self._variance[seen] = posterior.variance[seen]

        kept, gaps = _MEMORY * self._surveyed, []
        self._turning *= kept
        self._slower *= kept
        share, totals = (1 - kept) / (DRAWS + 1), {"turning": self._turning, "slower": self._slower}
        self._traffic = self._weigh(mean, self._variance, rise, share, **totals)[1]
        planned(Solution(self._tree.value, self._tree.best))
        for _ in range(DRAWS):
            drawn = self._drawn(posterior)
            ideal = self._weigh(drawn, self._variance, rise, share, **totals)[0]
            gaps.append(_gap(self._traffic, drawn, ideal))
        self._surveyed = True
        self._recall(mean, posterior.previous)
        self._weigh_detection(posterior)
        return gaps

    def _weigh_detection(self, posterior: Posterior) -> None:
        (slower, faster), mean = posterior.chances, posterior.mean
        suspicion, seen = np.maximum(slower, faster), posterior.update.batch.edges
        suspicion[seen] = 0
        suspicion *= suspicion > _SUSPECT
        self.detection = faster * self._possible + _ERROR_WEIGHT * suspicion * self._traffic * mean
        self.detection[self.once_quicker] = faster[self.once_quicker] * self._regained
        self.leads = ends = open_ends(posterior)
        if len(ends):  # the rest of a faster road matters as much as what was found of it
            stakes = self._possible[posterior.update.shared.jumped[1]].max()
            self.detection[ends] = np.maximum(self.detection[ends], faster[ends] * stakes)
        unseen = self.detection.sum() - self.detection[seen].sum()
        self.undetected = float(unseen / (self._traffic @ mean + 1e-300))
        self.detection += slower * self._slower

    def draw_gap(self, posterior: Posterior) -> float:
        """The gap that the surveyed routes would have in one world drawn from the belief.

        Where destinations are sampled, it is for fresh ones: those surveyed may have been lucky.
        """
        traffic, drawn = self._traffic, self._drawn(posterior)
        if self._targets.sampled:
            self._chosen = self._targets.draw()
            traffic = self._assign(posterior.mean)[1]
        ideal = sum(target.cost(self.solve(drawn, target).value) for target in self._chosen)
        return _gap(traffic, drawn, ideal)

    def refining(self, edges: Ints | slice = slice(None), earlier: Ints | int = 0) -> Floats:
        """The regret a trip that one sample of each edge saves, after `earlier` more of them."""
        variance, noise = self._variance[edges], (self._noise * self._mean[edges]) ** 2 + 1e-300
        if np.any(earlier):
            variance = variance * (noise / (noise + earlier * variance))
        noise = noise + variance
        return variance / noise * variance * self._turning[edges] / 2

    def best_samples(self, count: int) -> Ints:
        """Up to that many edges to sample, the most useful first. One may come several times."""
        value = self.refining() + self.detection
        size = min(count, len(value))
        edges = np.argpartition(value, -size)[-size:]
        depth = max(min(count, 8), 4 * count // size)
        ladder = self.refining(edges, np.arange(depth)[:, None]).ravel()
        ladder[:size] = value[edges]
        chosen = np.argpartition(ladder, -count)[-count:]
        chosen = chosen[np.argsort(-ladder[chosen], kind="stable")]
        return edges[chosen[ladder[chosen] > 0] % size]

    def _drawn(self, posterior: Posterior) -> Floats:
        drawn = np.empty(len(self._traffic))
        draw_costs(posterior.mixture, _normal_quantiles(), self._rng, drawn)
        return drawn

    def _load(self, costs: Floats, target: Target, traffic: Floats) -> float:
        """Send a target's trips along their best ways. Returns what they cost."""
        value, trips = self.solve(costs, target).value, target.trips(len(self._through))
        self._through[:] = trips
        load_tree(self._tree, self._settled, self._through, traffic)
        return target.cost(value)

    def _assign(self, costs: Floats) -> tuple[float, Floats]:
        """The least cost of a mean trip, and the traffic on each edge."""
        traffic = np.zeros(len(costs))
        return sum(self._load(costs, target, traffic) for target in self._chosen), traffic

    def _weigh(
        self, costs: Floats, variance: Floats, rise: Singles, share: float, **totals: Any
    ) -> tuple[float, Floats]:
        """`_assign`, adding a share of each tree's information to the totals of the same names."""
        ideal, traffic, fall = 0.0, np.zeros(len(costs)), -math.expm1(-Prior().fall)
        for target in self._chosen:
            information = InformationValue(traffic, *np.zeros((3, len(costs)), np.float32))
            ideal += self._load(costs, target, traffic)
            solved = self._tree, self._settled, self._through
            weigh_decisions(*solved, variance, rise, fall, self._room, information)
            for name, total in totals.items():
                total += np.multiply(part := getattr(information, name), share, out=part)
        return ideal, traffic


def _gap(traffic: Floats, costs: Floats, ideal: float) -> float:
    return max(float((traffic * costs).sum()) / ideal - 1, 0.0) if ideal else 0.0


@cache
def _normal_quantiles() -> Floats:
    return np.array([NormalDist().inv_cdf((knot + 0.4) / 1024.8) for knot in range(1025)])

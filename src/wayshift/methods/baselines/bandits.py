"""Shortest paths as a combinatorial semi-bandit whose costs may change: `thompson` and `ucb`."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.methods.base import Method
from wayshift.methods.baselines.backups import Follow
from wayshift.methods.baselines.edge_means import EdgeMeans, Samples
from wayshift.methods.run import NOTHING, Run
from wayshift.network.checks import check_range
from wayshift.planning.mdp import MDP, routing_mdp
from wayshift.planning.traffic import route_traffic
from wayshift.router.statistics import slips_seen

_GROWTH = 0.08  # a round adds this share to the samples so far,
_LEAST, _EDGES_A_SAMPLE = 4, 80  # but at least 4, and at most 4 more than one for each 80 edges
_SETTLED = 0.005


@dataclass(frozen=True, kw_only=True)
class EdgeBandit(Method):
    """In each round: route on the means, explore on hopeful costs, and take in the samples."""

    trust: float = 10.0  # the most samples that an earlier estimate counts for
    exploration: float = 1.0  # standard errors by which it departs from a mean
    window: float = 1e5  # the steps in which a sample's weight falls to 1/e
    pooling: float = 0.0  # how far one edge's first sample moves all edges not yet sampled
    habit: float = 0.0  # the weight of the traffic as it first was, in choosing what to probe
    temperature: float = 0.5  # 0 probes the edges worth most; 1 draws them in proportion

    def __post_init__(self) -> None:
        check_range("trust", self.trust, 0, 1e12)
        check_range("exploration", self.exploration, 0, 20)
        check_range("window", self.window, 1, 1e12)
        check_range("pooling", self.pooling, 0, 1)
        check_range("habit", self.habit, 0, 1)
        check_range("temperature", self.temperature, 0, 10)

    def statistics(self, run: Run) -> EdgeMeans:
        return EdgeMeans(run, self.trust, self.window)

    @abstractmethod
    def explore(self, means: EdgeMeans, random: np.random.Generator) -> tuple[Floats, Floats]:
        """By edge: the cost to explore by, and the relative error that a sample could remove."""

    def update(self, means: EdgeMeans, samples: Samples) -> None:
        if self.pooling:
            means.pool(samples, self.pooling)
        means.add(samples)

    def train(self, run: Run) -> str | None:
        task = run.task
        if task.rewards:
            raise InputError(f"{self.name} needs a map with costs. On a reward task, use psrl.")
        means, pair_of = self.statistics(run), _pair_by_edge(run)
        usual = route_traffic(task, means.mean, task.origins)[1]
        check, checked = 2 * len(task.layout.edge) + 1000, None
        while True:
            plan, traffic = route_traffic(task, means.mean, task.origins)
            run.use_plan(_model(run, means.mean).solution if task.slippery else plan)
            run.estimates = means.mean
            if run.spent:
                return None
            if run.open_ended and run.steps >= check:
                if checked is not None and _model(run, means.mean).gap(checked).within(_SETTLED):
                    return "twice the samples no longer change the routes"
                check, checked = 2 * run.steps, run.table.best.copy()
            self._sample(run, means, (traffic, usual), pair_of)
            self.update(means, means.advance(run))

    def _sample(
        self, run: Run, means: EdgeMeans, traffic: tuple[Floats, Floats], pair_of: Ints
    ) -> None:
        """Drive trips by the hopeful costs, or probe edges by traffic times cost times error."""
        costs, error = self.explore(means, run.random)
        size = _LEAST + min(int(_GROWTH * run.steps), len(costs) // _EDGES_A_SAMPLE)
        if not run.setting.chosen:
            trips = max(1, size * run.episodes // max(run.steps, 1))
            actor = Follow(_model(run, costs).solution.best)
            run.play(run.starts(), actor, NOTHING, episodes=trips)
            return
        hoped = route_traffic(run.task, costs, run.task.origins)[1]
        (present, usual), edges = traffic, np.flatnonzero(pair_of >= 0)
        mixed = (1 - self.habit) * (present + hoped) / 2 + self.habit * usual
        worth = (mixed + 0.5 / len(costs))[edges] * (means.mean[edges] + 1e-100) * error[edges]
        worth /= run.random.standard_exponential(len(edges)) ** self.temperature
        size = min(size, (len(edges) + 1) // 2)
        top = np.argpartition(-worth, size - 1)[:size]
        run.probe(pair_of[edges[top[np.argsort(-worth[top])]]])


@dataclass(frozen=True, kw_only=True)
class Thompson(EdgeBandit):
    """Discounted Thompson sampling: explore on costs drawn around each edge's mean."""

    name: ClassVar[str] = "thompson"

    def explore(self, means: EdgeMeans, random: np.random.Generator) -> tuple[Floats, Floats]:
        error = means.error()
        normal = random.standard_normal(len(error))
        return means.mean * np.exp(self.exploration * error * normal), error**2


@dataclass(frozen=True, kw_only=True)
class Ucb(EdgeBandit):
    """Discounted UCB: explore on the lower confidence bound of each edge's cost."""

    name: ClassVar[str] = "ucb"

    def explore(self, means: EdgeMeans, random: np.random.Generator) -> tuple[Floats, Floats]:
        error = means.error()
        return means.mean * np.exp(-self.exploration * error), error**2


def _model(run: Run, costs: Floats) -> MDP:
    """The task at these costs, slipping as often as all moves so far did."""
    astray, moves = np.add(run.belief.slips, slips_seen(run.task, run.tally))
    return routing_mdp(run.task, costs, min(astray / max(moves, 1), 0.95))


def _pair_by_edge(run: Run) -> Ints:
    """A pair that takes each edge, or -1."""
    pairs = np.flatnonzero(run.task.usable & run.task.moving)
    pair_of = np.full(len(run.belief.mean), -1)
    pair_of[run.task.layout.edge[pairs]] = pairs
    return pair_of

"""What a router believes each edge costs, and how sure it is."""

from dataclasses import dataclass, replace

import numpy as np

from wayshift.kernels.arrays import Floats, Ints
from wayshift.network.matching import Match, carry
from wayshift.network.network import Network
from wayshift.router.statistics import Statistics

PRIOR_SPREAD = 0.3


@dataclass(eq=False)
class Belief:
    mean: Floats  # by edge: the expected mean cost
    variance: Floats  # by edge: of that mean
    noise: float = 0.0  # a sample's standard deviation divided by its mean
    slips: tuple[float, float] = (0.0, 0.0)  # moves that went astray, and all moves

    @classmethod
    def prior(cls, network: Network) -> "Belief":
        return cls(network.costs.copy(), (PRIOR_SPREAD * network.costs) ** 2)

    @classmethod
    def certain(cls, costs: Floats, slip: float) -> "Belief":
        return cls(costs.copy(), np.zeros(len(costs)), slips=(slip * 1e9, 1e9))

    @property
    def slip(self) -> float:
        return min(self.slips[0] / max(self.slips[1], 1.0), 0.95)

    def carried(self, match: Match) -> "Belief":
        prior, anew = Belief.prior(match.network), match.repriced
        mean = np.where(anew, prior.mean, carry(self.mean, match.edges, 0))
        variance = np.where(anew, prior.variance, carry(self.variance, match.edges, 0))
        return replace(self, mean=mean, variance=variance)

    def revised(
        self, network: Network, fresh: Statistics, slips: tuple[float, float] = (0.0, 0.0)
    ) -> tuple["Belief", Ints]:
        """The belief after new samples, and the edges that they show to have changed."""
        seen = fresh.count > 0
        freedom = np.maximum(fresh.count - 1, 0).sum()
        noise = np.sqrt(
            (fresh.scatter / np.maximum(fresh.mean, 1e-100) ** 2).sum() / max(freedom, 1)
        )
        mean = np.where(seen, fresh.mean, self.mean)
        variance = np.where(seen, (noise * mean) ** 2 / np.maximum(fresh.count, 1), self.variance)
        return Belief(mean, variance, noise, slips if slips[1] else self.slips), np.zeros(0, int)

    def reprice(self, edge: int, cost: float) -> None:
        self.mean[edge], self.variance[edge] = cost, (PRIOR_SPREAD * cost) ** 2

    def observe(self, edge: int, cost: float) -> None:
        self.mean[edge] += 0.3 * (cost - self.mean[edge])

    def interval(self, edges: Ints, cost: float) -> tuple[float, float]:
        reach = 1.645 * float(np.sqrt(self.variance[edges].sum()))
        return max(cost - reach, 0.0), cost + reach

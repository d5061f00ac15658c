"""A compiled world with hidden mean costs, noise and slip."""

import copy
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, aligned
from wayshift.core.errors import InputError
from wayshift.core.random import stream
from wayshift.network.change import Change
from wayshift.network.checks import check_range, checked_costs
from wayshift.network.edit import resolve
from wayshift.network.ids import Id, Ids, positions
from wayshift.network.network import Network
from wayshift.planning.mdp import MDP, StochasticMDP, move_costs, routing_mdp
from wayshift.planning.task import Task, routing_task
from wayshift.worlds.base import Sampler, World
from wayshift.worlds.compiled import DeterministicWorld, StochasticWorld

_KNOTS = 4097


class Simulator(World):
    """Each sample of an edge is its true mean cost times a positive random factor of mean 1.

    `costs` holds the true means: one for each edge, or {edge id: cost} for those that differ
    from nominal. `noise` is a sample's standard deviation divided by its mean. The factor is
    lognormal, or Pareto if `heavy_tails`. `slip` is the chance that a grid move goes sideways.
    """

    def __init__(
        self,
        network: Network,
        costs: Any = None,
        noise: float = 0.0,
        slip: float = 0.0,
        *,
        heavy_tails: bool = False,
    ) -> None:
        super().__init__(network)
        check_range("noise", noise, 0, 5)
        check_range("slip", slip, 0, 0.95)
        if slip and not network.grid:
            raise InputError("slip needs a grid: on a road network there is no sideways.")
        self._costs = network.costs if costs is None else costs_over(network.costs, costs, network)
        self._noise, self._slip, self._heavy_tails = float(noise), float(slip), heavy_tails

    def apply(self, change: Change) -> "Simulator":
        """The hidden truth stays. An edge that the change adds or prices costs as stated."""
        network = self.network.apply(change)
        changed = copy.copy(self)
        changed.network, changed._costs = network, self._padded(network)
        if change.set_costs:
            announced, changed._costs = resolve(network, change).cost_edges, changed._costs.copy()
            changed._costs[announced] = network.costs[announced]
        return changed

    @property
    def true_costs(self) -> Floats:
        """By edge: the hidden mean cost, as a copy."""
        return self._costs.copy()

    @property
    def slip(self) -> float:
        return self._slip

    def with_costs(self, costs: Any) -> "Simulator":
        """This world after an unannounced change to these true mean costs."""
        noise, slip = self._noise, self._slip
        return Simulator(self.network, costs, noise, slip, heavy_tails=self._heavy_tails)

    def task(self, network: Network, goal: Id | None) -> Task:
        return routing_task(network, goal, self._slip > 0)

    def truth(self, task: Task) -> MDP:
        return routing_mdp(task, self._padded(task.network), self._slip)

    def open(self, task: Task, seed: np.random.SeedSequence) -> AbstractContextManager[Sampler]:
        noise = _noise_quantiles(self._noise, self._heavy_tails) if self._noise else np.empty(0)
        truth = self.truth(task)
        if isinstance(truth, StochasticMDP):
            return nullcontext(Sampler(StochasticWorld(truth.outcomes, noise, stream(seed))))
        rewards = aligned(-move_costs(task, self._padded(task.network)))
        part = DeterministicWorld(task.next, rewards, task.terminal, noise, stream(seed))
        return nullcontext(Sampler(part, steady=not self._noise))

    def _padded(self, network: Network) -> Floats:
        added = network.costs[len(self._costs) :]
        return np.concatenate([self._costs, added]) if len(added) else self._costs


def costs_over(usual: Floats, costs: Any, network: Network) -> Floats:
    """By edge, from one cost for each edge, or from {edge id: cost} where it is not `usual`."""
    if not isinstance(costs, Mapping):
        return checked_costs(costs, network.edges)
    named, merged = Ids.of(costs), usual.copy()
    given = checked_costs(list(costs.values()), named)
    merged[positions(network.edges, named, "edge")] = given
    return merged


@lru_cache(maxsize=16)
def _noise_quantiles(noise: float, heavy_tails: bool) -> Floats:
    """Quantiles of exp(width * z), scaled so that draws have mean 1 and deviation `noise`."""
    levels = (np.arange(_KNOTS) + 0.5) / _KNOTS
    z = -np.log1p(-levels) if heavy_tails else np.vectorize(NormalDist().inv_cdf)(levels)
    narrow, wide = 0.0, 5.0
    for _ in range(50):
        width = (narrow + wide) / 2
        factor = np.exp(width * z)
        factor /= (factor[1:] + factor[:-1]).mean() / 2
        low, high = factor[:-1] - 1, factor[1:] - 1
        spread = np.sqrt((low * low + low * high + high * high).mean() / 3)
        narrow, wide = (width, wide) if spread < noise else (narrow, width)
    return factor

"""The two sides of a batch: what the model knew before it, and what it reports."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.prior import Prior
from wayshift.costs.scales import Scales
from wayshift.costs.state import FREE, States


class Evidence(NamedTuple):
    """By reported edge: a normal observation of its log mean cost."""

    edges: Ints
    y: Floats
    variance: Floats
    lone: Flags  # it rests on one row, which may be an outlier


@dataclass(frozen=True, eq=False)
class Known:
    """What the model knew before the batch."""

    states: States
    nominal: Floats
    scales: Scales
    prior: Prior
    informed: bool  # an earlier batch has fitted how real costs relate to nominal ones
    other_unit: float  # the probability that the evidence is not in the unit of the states

    def after(self, states: States, prior: Prior) -> "Known":
        """Once a batch has given these."""
        return replace(self, states=states, prior=prior, informed=True, other_unit=0.0)

    def centre(self, edges: Ints | slice) -> Floats:
        """The expected log mean cost, had the edge no variance that is yet to be fitted."""
        level, noise = self.states["level"][edges], self.states["noise"][edges]
        return np.asarray(level + noise / 2 + self.unfitted(edges) / 2)

    def unfitted(self, edges: Ints | slice) -> Any:
        """The variance that is only the prior's guess at the spread."""
        if self.informed:
            return 0.0
        return self.states["level_variance"][edges] * (self.states["count"][edges] == 0)

    def variance(self, edges: Ints | slice) -> Floats:
        return np.asarray(self.states["level_variance"][edges] - self.unfitted(edges), float)

    def noise_ratios(self, edges: Ints) -> tuple[Floats, Floats]:
        """By edge: the variance of its traversals over the usual one, and the freedom behind it."""
        some = self.states[:: len(self.states) // 5000 + 1]
        usual = np.average(
            np.expm1(np.append(some["noise"], self.prior.noise)),
            weights=np.append(some["freedom"], 1.0),
        )
        freedom = self.states["freedom"][edges].astype(float)
        return np.where(freedom > 0, np.expm1(self.states["noise"][edges]) / usual, 1.0), freedom

    def trends(self, edges: Ints | slice) -> Floats:
        """Two rows by edge: the way back to the scaled nominal cost, and the way to the average."""
        some = np.arange(0, len(self.nominal), len(self.nominal) // 5000 + 1)
        some = some[(self.nominal[some] > 0) & (self.states["level"][some] > FREE + 20)]
        centre, nominal = self.centre(edges), self.nominal[edges]
        if not len(some):
            return np.zeros((2, len(centre)))
        average, factor = self.centre(some).mean(), -np.log(self.nominal[some]).mean()
        back = np.log(np.maximum(nominal, 1e-100)) + factor + average - centre
        return np.array([back * (nominal > 0), average - centre])

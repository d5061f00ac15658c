"""A Gauss-Newton step of Bayesian regression, with draws from the posterior's error.

Near the present coefficients θ, the misses of the observations are

    miss = J Φ step + noise,    θ + step ~ normal(0, variance)

where Φ makes tables of log costs from the coefficients, and J is the Jacobian by those tables.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from wayshift.core.arrays import Reals
from wayshift.core.lanes import COLUMNS
from wayshift.costs.totals.solving import conjugate_gradients, product

DRAWS = COLUMNS - 1  # they are solved for beside the step
_PROBES = 2  # batches of draws that estimate the diagonal, for the preconditioner


class Linear(Protocol):
    """Φ. It works on several columns at once."""

    def tables(self, coefficients: Reals) -> Reals: ...

    def transposed(self, tables: Reals) -> Reals: ...


@dataclass(frozen=True, eq=False)
class Step:
    """Arrays are by coefficient."""

    step: Reals
    errors: Reals  # a column a draw
    determined: Reals  # 1 - posterior variance / prior variance: noisy, but right on average


@dataclass(frozen=True, eq=False)
class Regression:
    jacobian: sparse.csr_array
    basis: Linear
    weight: Reals  # by observation: 1 over the variance of its noise
    variance: Reals  # by coefficient, before the observations

    def solve(self, coefficients: Reals, miss: Reals, errors: Reals | None, seed: int = 0) -> Step:
        """An error solves the same system as the step does, with draws of the prior and of the
        noise on the right-hand side. Those are the same each time, so earlier `errors` are a start.
        """
        random, deviation = np.random.default_rng(seed), np.sqrt(self.variance, dtype=np.float32)
        prior = random.standard_normal((len(deviation), DRAWS), np.float32)
        pulls = [self._noise_pull(random) * deviation[:, None] for _ in range(_PROBES)]
        diagonal = 1 + np.mean([(pull**2).mean(axis=1) for pull in pulls], axis=0)
        # In units of the prior deviations, so that a variance of 0 fixes its coefficient.
        scale = deviation[:, None] + np.float32(1e-30)
        slope = self.pull(miss)[:, None] * scale - coefficients[:, None] / scale * (scale > 1e-20)
        right = np.hstack([slope, prior + pulls[0]], dtype=np.float32)
        start = np.zeros_like(right)
        if errors is not None:
            start[:, 1:] = np.clip(errors / scale, -5, 5)
        solved = conjugate_gradients(self.curvature, scale[:, 0], diagonal, right, start)
        determined = (solved[:, 1:] * pulls[0]).mean(axis=1)
        solved *= deviation[:, None]
        return Step(solved[:, 0], solved[:, 1:], determined)

    def pull(self, miss: Reals) -> Reals:
        """By coefficient: the slope of the log likelihood."""
        return self._back((self.weight * miss).astype(np.float32)[:, None])[:, 0]

    def curvature(self, columns: Reals) -> Reals:
        """The precision that the observations give, times these columns."""
        along = product(self.jacobian, self.basis.tables(columns))
        along *= self.weight.astype(np.float32)[:, None]
        return self._back(along)

    def _back(self, by_observation: Reals) -> Reals:
        return self.basis.transposed(product(self.jacobian, by_observation, transposed=True))

    def _noise_pull(self, random: np.random.Generator) -> Reals:
        noise = random.standard_normal((len(self.weight), DRAWS), np.float32)
        noise *= np.sqrt(self.weight, dtype=np.float32)[:, None]
        return self._back(noise)

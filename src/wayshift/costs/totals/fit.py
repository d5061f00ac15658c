"""Fitting all terms to a set of totals, with their variances by empirical Bayes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from wayshift.core.arrays import Ints, Reals
from wayshift.costs.prior import Prior
from wayshift.costs.regions import density
from wayshift.costs.totals.basis import Basis, Coefficients
from wayshift.costs.totals.design import Design, Extras, Legs
from wayshift.costs.totals.regression import Regression
from wayshift.costs.totals.rows import student_weights

_WEIGHT = 12.0  # the degrees of freedom that a term's prior deviation counts for
_SHRUNK_WEIGHT = 2.0  # the same for a shrunk term
_SLIGHT = 0.002**2  # the prior variance of a shrunk term
_LEAST_VARIANCE = 1e-3**2  # of a log duration
OUTLYING = 4.0  # deviations, from which a trip is delayed or wrongly recorded, and is no noise
_MEDIAN_SQUARE = 0.455  # of a standard normal
_LONGEST_STEP = 2.0  # in any log cost
_CONVERGED = 0.03  # deviations of the noise: the fit ends once no trip moves by more
_JUMPS, _MOST_JUMPING = 10.0, 0.05  # edges expected to have jumped, and the most as a share
_LEAST = 0.1  # of its cost: the least to which an edge may jump


@dataclass(frozen=True)
class Noise:
    """Relative variances: of each edge by itself, and of a whole trip, as from a driver's haste."""

    own: float = math.expm1(Prior().noise)
    common: float = 0.0

    def variance(self, concentration: Reals) -> Reals:
        """Of the log durations of trips."""
        return np.log1p(self.own * concentration + self.common) + _LEAST_VARIANCE

    def refitted(self, miss: Reals, concentration: Reals, fitted: float) -> "Noise":
        """`fitted` is the effective number of parameters behind the misses."""
        noise, freedom = self, max(len(miss) - fitted, 0) + 2
        parts = np.column_stack([concentration, np.ones(len(miss))])[:: len(miss) // 10**5 + 1]
        squares = miss[:: len(miss) // 10**5 + 1] ** 2
        for _ in range(3):
            variance = noise.variance(parts[:, 0])
            scaled = squares / variance
            kept = scaled <= OUTLYING**2 * max(np.median(scaled) / _MEDIAN_SQUARE, 1)
            own, common = nnls((parts / np.expm1(variance)[:, None])[kept], scaled[kept])[0]
            own, common = own * len(miss), common * len(miss)
            noise = Noise(min((own + 2 * Noise().own) / freedom, 10), min(common / freedom, 10))
        return noise


@dataclass(frozen=True, eq=False)
class Sample:
    """Trips, with a path or a mixture of paths for each. Arrays are by trip."""

    rows: Ints
    legs: Legs
    ends: Extras
    log_duration: Reals
    averaged: Reals | float  # the share of the noise that is left in a mean over vehicles
    window: Ints
    hour: Ints


class Fit:
    """The posterior mode. A coefficient's prior variance is its term's, plus any of its own."""

    def __init__(self, coefficients: Coefficients, known_variance: Reals) -> None:
        self.coefficients, self.noise = coefficients, Noise()
        self.values = np.zeros(len(coefficients.block), np.float32)
        self.amplitude = coefficients.deviations**2
        self._known, self._jumps = np.zeros((2, len(self.values)), np.float32)
        self._known[coefficients.own[0]] = known_variance
        self.fitted = 0.0  # the effective number of parameters
        self.errors: Reals | None = None  # draws, by active coefficient

    @property
    def variance(self) -> Reals:
        return np.asarray(self.amplitude[self.coefficients.block] + self._known + self._jumps)

    def use(self, sample: Sample) -> None:
        every, legs = self.coefficients, sample.legs
        used = np.zeros((every.terms.windows, every.edges), bool)
        used[np.repeat(sample.window, np.diff(legs.first)), legs.edge] = True
        self.sample, self.basis, self.errors = sample, Basis(every, used), None
        places = self.basis.places(sample.window, sample.hour)
        self._design = Design(legs, places, sample.ends, self.basis.size)
        self._linearise()

    def improve(self, steps: int, jumping: bool) -> None:
        """Gauss-Newton steps, each followed by one of EM for the variances. It may stop sooner."""
        active = self.basis.active
        for _ in range(steps):
            if jumping:
                self._find_jumps()
            regression, before = self.regression(), self.miss
            step = regression.solve(self.values[active], self.miss, self.errors)
            self.errors, self.fitted = step.errors, float(step.determined.sum())
            self._fit_amplitudes(self.values[active] + step.step, step.determined)
            self.values[active] += self._restrained(step.step)
            self._linearise()
            if np.abs((self.miss - before) * np.sqrt(regression.weight)).max() < _CONVERGED:
                break

    def _restrained(self, step: Reals) -> Reals:
        """Durations are linear in a jump's factor, so a step in its log would overshoot."""
        jumps = self._jumps[self.basis.active] > 0
        step = np.where(jumps, np.log1p(np.maximum(step, _LEAST - 1)), step)
        longest = np.abs(self.basis.tables(step[:, None])).max()
        return np.asarray(step * (_LONGEST_STEP / max(longest, _LONGEST_STEP)))

    @property
    def deviations(self) -> Reals:
        """By trip: its miss, in deviations of its noise."""
        return np.asarray(self.miss / np.sqrt(self._noise_variance))

    def regression(self) -> Regression:
        weight = student_weights(self.miss, self._noise_variance)
        return Regression(self.jacobian, self.basis, weight, self.variance[self.basis.active])

    def own_precision(self, regression: Regression) -> Reals:
        """By active coefficient, right for those of single edges: what the trips alone give."""
        squares = sparse.csr_array(self.jacobian, copy=False)
        squares.data = squares.data**2
        by_table = squares.T @ regression.weight.astype(np.float32)
        return self.basis.transposed(by_table[:, None])[:, 0].astype(float)

    def _linearise(self) -> None:
        """Also fits the noise. The model gives mean durations, and their logs lie above the mean
        log duration by half its variance."""
        self.tables = self.basis.tables(self.values[self.basis.active, None])[:, 0]
        found, averaged = self._design.at(self.tables), self.sample.averaged
        self.jacobian, self.concentration = found.jacobian, found.concentration
        self.log_duration_over_mean = miss = self.sample.log_duration - found.log_mean
        centred = miss + self.noise.variance(found.concentration) * averaged / 2
        self.noise = self.noise.refitted(centred / averaged**0.5, found.concentration, self.fitted)
        self._noise_variance = self.noise.variance(found.concentration) * averaged
        self.miss = miss + self._noise_variance / 2

    def _fit_amplitudes(self, values: Reals, determined: Reals) -> None:
        """MacKay's update, under an inverse gamma prior."""
        active, every = self.basis.active, self.coefficients
        block, variance = every.block[active], self.variance[active] + 1e-30
        part = self.amplitude[block] / variance
        squares = np.bincount(block, (part * values) ** 2, len(self.amplitude))
        freedom = np.bincount(block, part * determined, len(self.amplitude)).clip(0)
        weight = np.where(every.shrunk, _SHRUNK_WEIGHT, _WEIGHT)
        usual = np.where(every.shrunk, _SLIGHT, every.deviations**2)
        self.amplitude = (squares + weight * usual) / (freedom + weight)

    def _find_jumps(self) -> None:
        """Free an edge's own coefficient where the trips make a Cauchy jump the likelier.

        Durations are linear in its factor, so what they say of that is about normal.
        """
        every, active, regression = self.coefficients, self.basis.active, self.regression()
        own = np.flatnonzero(np.isin(active, every.own))
        factor = np.exp(self.values[active[own]].astype(float))
        precision = self.own_precision(regression)[own] + 1e-12
        said = factor * (1 + regression.pull(self.miss)[own] / precision) - 1
        error, size = factor**2 / precision, np.maximum(said, _LEAST - 1)
        steady = density(said, error + np.expm1((self.variance - self._jumps)[active[own]]))
        rate = min(_JUMPS / every.edges, _MOST_JUMPING) / every.terms.windows
        jump = rate / (math.pi * np.sqrt(1 + error) * (1 + size**2 / (1 + error)))
        jump *= np.exp(-((said - size) ** 2) / (2 * error)) + 1e-100
        self._jumps[active[own]] = (jump > steady) * np.log1p(size) ** 2

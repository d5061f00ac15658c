"""Working out from new samples what each edge costs now.

Let x be the logarithm of an edge's mean cost, believed to be normal before the samples. Each edge
is of one of three kinds:

    steady    x moves by a common factor and by a drift, both of which may be nothing
    slower    x was redrawn upwards
    faster    x was redrawn downwards

The noise, the factor, the drift, the size of a redraw and the number of edges redrawn are all
fitted to the samples (empirical Bayes, by EM). Learning from nothing is the same problem, with
the nominal costs as the belief before.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wayshift.kernels.arrays import Floats, Ints
from wayshift.network.network import Network
from wayshift.router.statistics import Statistics

USUAL_NOISE = 0.3  # assumed until some edge has been sampled twice
JUMPS = np.array([[1.3], [-1.1]])  # the usual redraw of x: slower, faster
JUMP_VARIANCE = 0.45

_DRIFTS = np.array([0, 0.03, 0.06, 0.1, 0.15, 0.21, 0.28, 0.38, 0.5, 0.65, 0.85, 1.1, 1.5]) ** 2
_EXACT = 1e-20  # the variance of a sample without noise
_FITTED = 3000  # edges enough to fit the drift and the trend
_ROUNDS = 5
_NOISE_WEIGHT = 12.0  # samples that the pooled noise counts for beside an edge's own
# Gamma priors (count, exposure) on the rate of redraws from each cause: anywhere, in proportion
# to traffic, and next to another redrawn edge.
_COUNTS = np.array([[1.0], [1.5], [0.5]])
_EXPOSURES = np.array([[0.1], [0.15], [2.0]])


class Before(NamedTuple):
    """The belief before the samples, as logarithms."""

    network: Network
    x: Floats
    variance: Floats
    free: Ints  # edges believed to cost nothing, whose x is the floor
    floor: float
    trend: Floats  # (3, edges): what a drift may follow: 1, back to nominal, towards the average
    informed: bool  # it rests on samples, so most likely nothing has drifted
    traffic: Floats  # (2, edges), rows sum to 1: where slower and faster edges would matter


@dataclass(frozen=True, eq=False)
class Posterior:
    """Rows are the kinds (steady, slower, faster) and columns are edges."""

    weight: Floats
    x: Floats
    variance: Floats
    seen: Ints
    found: Floats  # by kind of redraw: how many edges the samples clearly show to be of it
    drift: float  # the variance of the drift
    factor_variance: float

    def moments(self, weight: Floats) -> tuple[Floats, Floats]:
        """By edge: the mean and variance of its mean cost, given weights for the kinds."""
        means = np.exp(self.x + self.variance / 2)
        mean = (weight * means).sum(axis=0)
        return mean, (weight * (means**2 * np.expm1(self.variance) + (means - mean) ** 2)).sum(0)

    def sober_weight(self) -> Floats:
        """The weights less mere suspicion: an edge stays as it was until some edge has changed."""
        weight = self.weight.copy()
        weight[1:] *= (self.found**2 / (self.found**2 + 1))[:, None]
        weight[0] = 1 - weight[1] - weight[2]
        weight[:, self.seen] = self.weight[:, self.seen]
        return weight


def pooled_noise(fresh: Statistics, seen: Ints, earlier: float | None) -> float:
    """A sample's standard deviation divided by its mean, from edges that were sampled again."""
    freedom, relative = _scatter(fresh, seen)
    total, count = float(relative.sum()), float(freedom.sum())
    if total == 0 and (count >= 4 or earlier == 0):
        return 0.0
    weight = _NOISE_WEIGHT if earlier else 2.0
    return ((total + weight * (earlier or USUAL_NOISE) ** 2) / (count + weight)) ** 0.5


def _scatter(fresh: Statistics, seen: Ints) -> tuple[Floats, Floats]:
    mean = fresh.mean[seen]
    freedom = np.where(mean > 0, np.maximum(fresh.count[seen] - 1, 0), 0)
    return freedom, np.where(freedom > 0, fresh.scatter[seen] / np.maximum(mean, 1e-100) ** 2, 0)


def infer(before: Before, fresh: Statistics, seen: Ints, noise: float) -> Posterior:
    """The posterior of every edge, given the statistics of the edges `seen`."""
    freedom, relative = _scatter(fresh, seen)
    own_noise = (relative + _NOISE_WEIGHT * noise**2) / (freedom + _NOISE_WEIGHT)
    blur = np.log1p(own_noise * (fresh.mean[seen] > 0) / fresh.count[seen]) + _EXACT
    observed = np.log(np.maximum(fresh.mean[seen], before.floor)) + blur / 2
    fit = _Fit(before, seen, observed - before.x[seen], before.variance[seen] + blur)
    for _ in range(_ROUNDS if len(seen) else 0):
        fit.improve()

    weight = fit.prior_weight(slice(None))
    weight[:, seen] = fit.weight
    x = before.x + fit.centres(slice(None))
    variance = before.variance + fit.widths()
    gain = variance[:, seen] / (variance[:, seen] + blur)
    x[:, seen] += gain * (observed - x[:, seen])
    variance[:, seen] = gain * blur
    found = np.maximum(2 * fit.weight[1:] - 1, 0).sum(axis=1)
    return Posterior(weight, x, variance, seen, found, fit.drift, fit.factor_variance)


class _Fit:
    """The quantities that all edges share, fitted to the shifts of x on the edges seen."""

    def __init__(self, before: Before, seen: Ints, shift: Floats, variance: Floats) -> None:
        self.before, self.seen, self.shift, self.variance = before, seen, shift, variance
        self.drift_prior = np.exp(-np.sqrt(_DRIFTS))
        self.drift_prior[0] = self.drift_prior[1:].sum() * (4 if before.informed else 0.05)
        self.drift_prior /= self.drift_prior.sum()
        self.drift = float(self.drift_prior @ _DRIFTS)
        self.slopes, self.factor_variance = np.zeros(3), 0.1
        self.jumps, self.jump_variance = JUMPS.copy(), np.full((2, 1), JUMP_VARIANCE)
        self.rates = np.tile(_COUNTS / _EXPOSURES, (2, 1, 1))  # by kind and cause
        self.beside = np.zeros((2, len(before.x)), bool)
        self.weight = self.prior_weight(seen)
        paid = np.flatnonzero(~np.isin(seen, before.free))
        self.some = paid[:: len(paid) // _FITTED + 1]
        if len(self.some):
            self._fit_trend(start=True)

    def causes(self, edges: Ints | slice) -> Floats:
        """By kind of redraw, cause and edge: its exposure to that cause."""
        traffic = self.before.traffic[:, edges]
        anywhere = np.full_like(traffic, 1 / len(self.before.x))
        return np.stack([anywhere, traffic, self.beside[:, edges]], axis=1)

    def prior_weight(self, edges: Ints | slice) -> Floats:
        anywhere, by_traffic, by_neighbour = self.rates.transpose(1, 0, 2)
        rate = anywhere / len(self.before.x) + by_traffic * self.before.traffic[:, edges]
        odds = rate + by_neighbour * self.beside[:, edges]
        odds /= 1 + odds  # neither kind becomes likelier than staying steady
        return np.vstack([np.ones(odds.shape[1]), odds]) / (1 + odds[0] + odds[1])

    def centres(self, edges: Ints | slice) -> Floats:
        """By kind and edge: the expected shift of x. Drift alone leaves the mean cost as it is."""
        centres = self.slopes @ self.before.trend[:, edges] + np.vstack([0, self.jumps])
        centres -= self.drift / 2
        if len(free := self.before.free):  # nothing times anything is nothing: start from typical
            at = free if isinstance(edges, slice) else np.isin(edges, free)
            centres[:, at] = np.array([[0], [np.log(1e8)], [0]]) - self.drift / 2
        return centres

    def widths(self) -> Floats:
        return self.drift + np.vstack([0, self.jump_variance])

    def improve(self) -> None:
        prior, miss = self.prior_weight(self.seen), self.shift - self.centres(self.seen)
        log_weight = np.log(prior) + _log_normal(miss, self.variance + self.widths())
        if len(self.some):
            self._fit_drift(prior[0], miss[0], np.logaddexp(log_weight[1], log_weight[2]))
            miss = self.shift - self.centres(self.seen)
            log_weight = np.log(prior) + _log_normal(miss, self.variance + self.widths())
        self.weight = np.exp(log_weight - log_weight.max(axis=0))
        self.weight /= self.weight.sum(axis=0)
        self._fit_redraws(prior, np.clip(miss[1:], -3, 3))
        if len(self.some):
            self._fit_trend()

    def _fit_drift(self, steady: Floats, miss: Floats, redrawn: Floats) -> None:
        some, drifts = self.some, _DRIFTS[:, None]
        misses = miss[some] + (drifts - self.drift) / 2
        log_steady = np.log(steady[some]) + _log_normal(misses, self.variance[some] + drifts)
        evidence = np.logaddexp(log_steady, redrawn[some]).sum(axis=1)
        chance = self.drift_prior * np.exp(evidence - evidence.max())
        chance /= chance.sum()
        self.drift = float(chance @ _DRIFTS) if chance[0] < 0.9 else 0.0

    def _fit_trend(self, start: bool = False) -> None:
        """Ridge regression, each slope then shrunk by the chance that it is really zero."""
        some = self.some
        trend, shift = self.before.trend[:, self.seen[some]], self.shift[some]
        if start:  # the median is not pulled by redrawn edges, and is exact without noise
            self.slopes[0] = np.median(shift) * (len(some) > 2)
            return
        precision = self.weight[0, some] / (self.variance[some] + self.drift + 1e-12)
        widths = (
            np.array([1.0 if self.before.informed else 25.0, self.drift, self.drift / 4]) + 1e-14
        )
        scaled = trend * np.sqrt(widths)[:, None]
        shrink = np.linalg.pinv((scaled * precision) @ scaled.T + np.eye(3), hermitian=True)
        slopes = shrink @ (scaled * precision) @ (shift + self.drift / 2)
        left = np.maximum(shrink.diagonal(), 1e-30)
        real = 1 / (1 + np.exp(-np.minimum(slopes**2 / left + np.log(left), 100) / 2))
        self.slopes = real * slopes * np.sqrt(widths)
        self.factor_variance = float(
            widths[0] * real[0] * (left[0] + (1 - real[0]) * slopes[0] ** 2)
        )

    def _fit_redraws(self, prior: Floats, miss: Floats) -> None:
        weight, network = self.weight[1:], self.before.network
        causes = self.causes(self.seen)
        blame = self.rates * causes
        blame *= (weight / blame.sum(axis=1))[:, None]
        counts = _COUNTS + blame.sum(axis=2, keepdims=True)
        self.rates = counts / (_EXPOSURES + (causes * prior[0]).sum(axis=2, keepdims=True))
        total = weight.sum(axis=1, keepdims=True) + 3  # the usual redraw counts for three edges
        moved = ((weight * miss).sum(axis=1, keepdims=True) + 3 * (JUMPS - self.jumps)) / total
        spread = (weight * ((miss - moved) ** 2 - self.variance - self.drift)).sum(1, keepdims=True)
        self.jumps = np.sign(JUMPS) * np.clip(np.sign(JUMPS) * (self.jumps + moved), 0.4, 4)
        self.jump_variance = np.maximum((spread + 3 * JUMP_VARIANCE) / total, 0.15)
        for kind, clear in enumerate(weight > 0.7):
            if clear.any() or self.beside[kind].any():
                entered, left = np.zeros((2, len(network.nodes)), bool)
                entered[network.head[self.seen[clear]]] = left[network.tail[self.seen[clear]]] = (
                    True
                )
                self.beside[kind] = entered[network.tail] | left[network.head]


def _log_normal(miss: Floats, variance: Floats) -> Floats:
    return -0.5 * (miss * miss / variance + np.log(variance))

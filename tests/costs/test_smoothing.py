"""The banded smoother, against dense Gaussian conditioning."""

import numpy as np
import pytest
from scipy import stats

from wayshift.costs.smoothing import LEVEL_VARIANCE, SlotSums, correlation, log_likelihoods, smooth

HOUR = 3600.0


def dense(kind):
    """K, from its banded inverse."""
    size = len(kind.order)
    upper = sum(np.diag(kind.band[: size - j, j], j) for j in range(min(size, 6)))
    inverse = np.empty((size, size))
    inverse[np.ix_(kind.order, kind.order)] = upper + np.triu(upper, 1).T
    return np.linalg.inv(inverse)


def test_the_correlation_falls_with_the_time_round_the_clock():
    apart = np.abs(np.subtract.outer(np.arange(96), np.arange(96))) / 4
    ring = np.exp(-np.minimum(apart, 24 - apart) / 1.5)
    wanted = np.kron([[1, 0.6], [0.6, 1]], ring)
    assert dense(correlation(96, 1.5 * HOUR, 0.6)) == pytest.approx(wanted, abs=1e-3)
    hourly = dense(correlation(96, 1.5 * HOUR, 0.6, hourly=True))
    assert hourly[32, [35, 36, 31]] == pytest.approx([1, np.exp(-2 / 3), np.exp(-2 / 3)], abs=0.02)


@pytest.mark.parametrize("periods", [1, 2, 7, 24])
def test_the_posterior_and_the_likelihood_are_those_of_the_dense_model(periods):
    rng, slots = np.random.default_rng(periods), 2 * periods
    kind, swings, shares = (
        correlation(periods, 4 * HOUR, 0.5),
        np.array([0.02, 0.06]),
        np.array([0.4, 0.6]),
    )
    precision = (rng.uniform(1, 30, slots) * (np.arange(slots) % 3 != 1)).astype(np.float32)
    y, base = rng.normal(0, 0.3, (2, slots)).astype(np.float32)
    cells = SlotSums(precision[None], (precision * y)[None], np.zeros(1, np.int32))
    seen, fits = precision > 0, []
    for swing in swings:
        profile = swing * dense(kind) + kind.loading * np.outer(base, base)
        whole = profile + LEVEL_VARIANCE
        observed = whole[np.ix_(seen, seen)] + np.diag(1 / precision[seen])
        solved = np.linalg.solve(observed, (y - base)[seen])
        variance = np.diag(whole - whole[:, seen] @ np.linalg.solve(observed, whole[seen]))
        evidence = stats.multivariate_normal(base[seen], observed).logpdf(y[seen])
        fits.append((evidence, base + profile[:, seen] @ solved, whole[:, seen] @ solved, variance))
    evidence, profiles, wholes, variances = map(np.array, zip(*fits, strict=True))
    chance = shares * np.exp(evidence) / (shares @ np.exp(evidence))

    found = log_likelihoods(cells, base[None], kind, swings)[0]
    assert np.diff(found) == pytest.approx(np.diff(evidence), abs=1e-4)
    mean, variance = smooth(cells, base[None], kind, swings, shares)
    assert mean[0] == pytest.approx(chance @ profiles, abs=1e-5)
    wanted = chance @ (variances + wholes**2) - (chance @ wholes) ** 2
    assert variance[0] == pytest.approx(wanted, rel=1e-3)

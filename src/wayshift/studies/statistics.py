"""Statistics over seeds, from SciPy. Arrays have one row a seed.

A run that never recovers needs infinitely many steps, and a policy that fails an origin has an
infinite gap. Such runs stay in: they make a mean infinite, and rank last.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats

CONFIDENCE = 0.95
RESAMPLES = 2000
_HUGE = 1e150  # stands in for infinity, which no arithmetic survives
_MOST_ENUMERATED = 13  # pairs for which SciPy's signed-rank test stays exact under ties
_MOST_NUMBERS = 2**22  # in memory at once while resampling


class Estimate(NamedTuple):
    """By column. The interval is a percentile bootstrap, and NaN for a single seed."""

    value: Floats
    low: Floats
    high: Floats


def mean(data: Floats) -> Estimate:
    def of_rows(columns: Floats, rows: Any) -> Floats:
        # Counting the draws turns a long curve's resamples into one matrix product.
        draws, seeds = np.atleast_2d(rows), columns.shape[1]
        spread = draws + seeds * np.arange(len(draws))[:, None]
        counts = np.bincount(spread.ravel(), minlength=draws.size).reshape(draws.shape)
        return (columns @ counts.T.astype(float) / seeds).reshape(-1, *rows.shape[:-1])

    return _bootstrap(data, of_rows, 1)


def interquartile_mean(data: Floats) -> Estimate:
    from scipy.stats import trim_mean

    return _bootstrap(data, lambda columns, rows: trim_mean(columns[:, rows], 0.25, axis=-1))


def median(data: Floats) -> Estimate:
    return _bootstrap(data, lambda columns, rows: np.median(columns[:, rows], axis=-1))


def percent_excess(pairs: Floats) -> Estimate:
    """How far the mean of the first column lies above that of the second, resampled in pairs."""

    def of_rows(columns: Floats, rows: Any) -> Floats:
        means = columns[:, rows].mean(axis=-1)
        return 100 * (means - means[1]) / np.where(means[1] > 0, means[1], 1.0)

    return Estimate(*(each[0] for each in _bootstrap(pairs, of_rows)))


def ranks(data: Floats) -> Floats:
    """Along the last axis, 1 for the lowest. Ties share their ranks."""
    from scipy.stats import rankdata

    return rankdata(_rounded(data), axis=-1)


def mean_ranks(data: Floats) -> Floats:
    """By column: its mean rank within each row."""
    return ranks(data).mean(axis=0)


def win_shares(data: Floats) -> Floats:
    """By column: the share of rows in which it is lowest. A tie splits the win."""
    lowest = _rounded(data) == _rounded(data).min(axis=1, keepdims=True)
    return (lowest / lowest.sum(axis=1, keepdims=True)).mean(axis=0)


def paired_p(first: Floats, second: Floats, alternative: str = "two-sided") -> float:
    """Wilcoxon's signed-rank test, which leaves out the pairs that tie."""
    from scipy.stats import permutation_test, rankdata, wilcoxon

    if len(unequal := differences(first, second)) < 2:
        return 1.0
    if len(unequal) > _MOST_ENUMERATED:
        return float(wilcoxon(unequal, alternative=alternative).pvalue)
    # With tied ranks `wilcoxon` tries every pattern of signs too, but ranks anew for each of them.
    signed = np.sign(unequal) * rankdata(np.abs(unequal))
    options = {"permutation_type": "samples", "vectorized": True, "alternative": alternative}
    return float(permutation_test((signed,), np.sum, **options).pvalue)


def differences(first: Floats, second: Floats) -> Floats:
    """first - second, for the pairs that do not tie."""
    found = _rounded(_rounded(first) - _rounded(second))
    return found[found != 0]


def signed_rank_sum(first: Floats, second: Floats) -> float:
    """Positive if Wilcoxon's test leans towards `first` being the greater."""
    from scipy.stats import rankdata

    unequal = differences(first, second)
    return float(np.sign(unequal) @ rankdata(np.abs(unequal)))


def holm(p: Sequence[float]) -> Floats:
    """Holm's (1979) adjustment: the i-th least of m becomes max over j <= i of (m - j + 1) p_j."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def unpaired_p(first: Floats, second: Floats, alternative: str = "two-sided") -> float:
    """The Mann-Whitney U test."""
    from scipy.stats import mannwhitneyu

    first, second = _rounded(first), _rounded(second)
    if len(np.union1d(first, second)) < 2:
        return 1.0
    return float(mannwhitneyu(first, second, alternative=alternative).pvalue)


def _rounded(data: Floats) -> Floats:
    """Two equally good policies differ by rounding errors, which must not break a tie."""
    return np.round(data.clip(-_HUGE, _HUGE), 9)


def _bootstrap(
    data: Floats, statistic: Callable[[Floats, Any], Floats], numbers_a_draw: int | None = None
) -> Estimate:
    """`statistic(columns, rows)` gives each column's value for each resample of the rows."""
    from scipy.stats import bootstrap

    columns, rows = data.reshape(len(data), -1).T.clip(-_HUGE, _HUGE), np.arange(len(data))
    estimate = np.full((3, len(columns)), np.nan)
    known = ~np.isnan(columns).any(axis=1)
    if known.any():
        estimate[0, known] = statistic(columns[known], rows)
    if known.any() and len(rows) > 1:
        estimate[1:, known] = bootstrap(
            (rows,),
            lambda rows, axis: statistic(columns[known], rows),
            n_resamples=RESAMPLES,
            batch=max(1, _MOST_NUMBERS // (len(rows) * (numbers_a_draw or len(columns)))),
            confidence_level=CONFIDENCE,
            method="percentile",
            rng=0,
        ).confidence_interval
    estimate = np.where(np.abs(estimate) > _HUGE**0.75, np.copysign(np.inf, estimate), estimate)
    return Estimate(*estimate.reshape(3, *data.shape[1:]))

"""The filter of the whole network's pace."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from wayshift.core.units import DAY, HOUR
from wayshift.costs.conditions import Conditions, Paces, fit_conditions, follow, pace_forecasts


def test_without_jumps_it_is_gaussian_process_regression():
    rng, rates = np.random.default_rng(0), Conditions(jump_rate=0.0)
    first = np.diag([0.1, rates.slow_variance, rates.fast_variance])
    paces = Paces(
        np.sort(rng.uniform(0, 5 * DAY, 40)), rng.normal(0.1, 0.05, 40), np.full(40, 400.0)
    )
    found, likelihood = follow(rates._replace(time=0.0, covariance=np.array([first] * 3)), paces)
    time = np.append(paces.time, paces.time[-1] + HOUR)
    apart = np.abs(time - time[:, None])
    kernel = 0.1 + rates.drift * np.minimum(time, time[:, None])
    kernel += rates.slow_variance * np.exp(-apart / rates.slow_time)
    kernel += rates.fast_variance * np.exp(-apart / rates.fast_time)
    seen = kernel[:-1, :-1] + np.eye(40) / 400
    gain = np.linalg.solve(seen, kernel[:-1, -1])
    shift, variance = pace_forecasts(found, time[-1:])[:, 0]
    assert found.standing + shift == pytest.approx(gain @ paces.value)
    assert variance == pytest.approx(kernel[-1, -1] - gain @ kernel[:-1, -1], rel=0.01)
    assert likelihood == pytest.approx(multivariate_normal(cov=seen).logpdf(paces.value))


def stepped(hours, size):
    time = HOUR * np.arange(14 * 24 + hours, dtype=float)
    value = np.random.default_rng(0).normal(0, 0.05, len(time)) + size * (time >= 14 * DAY)
    return Paces(time, value, np.full(len(time), 400.0))


def far_ahead(conditions):
    return conditions.standing + pace_forecasts(conditions, np.array([100 * DAY]))[0, 0]


def test_a_jump_is_followed_in_hours_and_lasts_once_confirmed():
    fresh, old = fit_conditions(stepped(4, 0.4)), fit_conditions(stepped(14 * 24, 0.4))
    assert fresh.standing == pytest.approx(0.4, abs=0.06) and far_ahead(fresh) < 0.2
    assert far_ahead(old) == pytest.approx(0.4, abs=0.05)


def test_one_slow_day_is_not_taken_to_last():
    assert abs(far_ahead(fit_conditions(stepped(24, 0.06)))) < 0.02


def test_shifts_are_dated_and_noise_has_none():
    ((time, size),) = stepped(48, 0.3).shifts(0.1)
    assert time == 14 * DAY and size == pytest.approx(0.3, abs=0.02)
    assert stepped(48, 0.0).shifts(0.1) == []

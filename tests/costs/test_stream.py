"""Change points within a run, and noise that rows share in time."""

import numpy as np
import pytest
from cost_worlds import TOWN, error, noisy, surveyed
from scipy import signal, stats

import wayshift as ws
from wayshift.costs import splitting
from wayshift.costs.common_noise import CommonNoise, _smooth
from wayshift.costs.prior import Prior
from wayshift.costs.splitting import Expected, RowSums, log_bayes_factors
from wayshift.costs.stream import Stream

BUSY = np.arange(0, 1200, 20)


def rows_of(edge, cost):
    return RowSums(np.asarray(edge, np.int32), np.asarray(cost, float)[:, None] ** np.arange(3))


def streamed(model, rounds, measured=False):
    """The stream after rounds of one row on each busy edge, and its last posterior."""
    stream = Stream(model, measured)
    for costs in rounds:
        stream.add(rows_of(BUSY, costs))
        posterior = stream.posterior((0, 0))
    return stream, posterior


def test_the_bayes_factor_of_a_split_is_the_ratio_of_joint_normal_densities():
    """Two rows an edge, whose level is normal or has jumped; the later may drift or jump."""
    rng, noise, spread = np.random.default_rng(0), np.log1p(0.04), 0.01
    y = rng.normal(0, 0.2, (2, 7))
    y -= np.median(np.log(np.exp(y).mean(axis=0)) + np.log1p(0.02) / 2)
    expected = Expected(np.zeros(7), np.full(7, spread), np.full(7, 0.04))
    found = log_bayes_factors(rows_of(np.tile(np.arange(7), 2), np.exp(y.ravel())), expected, 0)
    y, share = y + noise / 2, splitting.SHARE

    def density(drift):
        joint = np.full((2, 2), spread) + np.diag([noise, noise + drift])
        steady = (1 - share) * stats.multivariate_normal.pdf(y.T, cov=joint)
        apart = stats.norm.pdf(y[1] - y[0], 0, np.sqrt(2 * noise + drift))
        return steady + share * stats.norm.pdf(y[0], 0, 1.5) * apart

    first = (1 - share) * stats.norm.pdf(y[0], 0, np.sqrt(spread + noise))
    jump = (first + share * stats.norm.pdf(y[0], 0, 1.5)) * stats.norm.pdf(y[1] - y[0], 0, 1.5)
    ratios = [((1 - share) * density(d) + share * jump) / density(0) for d in splitting.DRIFTS]
    assert found[7] == pytest.approx(np.log(np.prod(ratios, axis=1).mean()), abs=1e-6)
    assert found[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("moved", [1, len(BUSY)])
def test_a_change_in_the_middle_of_a_run_is_cut_where_it_happened(moved):
    rng, truth, router = surveyed()
    later = truth[BUSY].copy()
    later[:moved] *= 6 if moved == 1 else rng.lognormal(0, 0.4, moved)
    rounds = [noisy(rng, costs) for costs in [truth[BUSY]] * 20 + [later] * 8]
    stream, posterior = streamed(router.belief, rounds)
    assert (stream.changes, stream.since_change) == (1, 8 * len(BUSY))
    assert error(posterior.mean[BUSY[:moved]], later[:moved]) < 0.25
    assert posterior.model.prior.change_rate > 5 * Prior().change_rate


@pytest.mark.parametrize("kind", ["lognormal", "lights", "common"])
def test_a_network_that_stands_still_has_no_change_point(kind):
    rng, truth, router = surveyed()
    factor = rng.lognormal(-0.045, 0.3, (40, len(BUSY)))
    if kind == "lights":
        factor[:, ::3] *= np.where(rng.random(factor[:, ::3].shape) < 0.25, 2.5, 0.5)
    if kind == "common":
        factor *= np.exp(autoregression(rng, factor.size, 0.2, 200)).reshape(factor.shape)
    stream, posterior = streamed(router.belief, truth[BUSY] * factor, measured=True)
    assert stream.changes == 0
    assert (posterior.model.prior.common_noise > 0) == (kind == "common")


def autoregression(rng, size, deviation, memory):
    kept = np.exp(-1 / memory)
    return deviation * signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=size))


def test_the_smoother_is_gaussian_conditioning():
    rng, order = np.random.default_rng(0), np.arange(50)
    residual, variance = rng.normal(size=50), rng.uniform(0.5, 2, 50)
    common, means = 0.7 * np.exp(-np.abs(order - order[:, None]) / 9), np.empty(50)
    ratio = _smooth(residual, variance, 0.7, 9.0, means, np.empty(50))
    total, normal = common + np.diag(variance), stats.multivariate_normal.logpdf
    assert means == pytest.approx(common @ np.linalg.solve(total, residual))
    assert ratio == pytest.approx(
        normal(residual, 0 * order, total) - normal(residual, 0 * order, np.diag(variance))
    )


def test_the_error_of_a_batch_is_the_variance_of_the_mean_of_the_common_noise():
    order = np.arange(600)
    wanted = 0.04 * np.exp(-np.abs(order - order[:, None]) / 200).mean()
    common = CommonNoise(0.04, 200.0, np.zeros(600))
    assert common.of_batch(slice(None), None)[1] == pytest.approx(wanted, rel=1e-3)
    passing, lasting = (common.of_batch(slice(None), shift)[0][0] for shift in (0.1, 1.5))
    assert np.log(passing) == pytest.approx(0.1, abs=0.01) and np.log(lasting) < 0.1


def test_intervals_allow_for_noise_that_probes_share():
    covered, cost = [], dict(zip(TOWN.edges, TOWN.costs, strict=True))
    for seed in range(12):
        rng = np.random.default_rng(seed)
        logs = autoregression(rng, 5000, 0.2, 200) + rng.normal(-0.04, 0.2, 5000)
        factors = iter(np.exp(logs))
        world = ws.ProbeWorld(TOWN, lambda edge, factors=factors: cost[edge] * next(factors))
        survey = ws.learn(world, 356, ws.Init(epsilon=1.0, episode_length=1), 5000, seed)
        route = ws.adapt(survey, TOWN).route(TOWN.nodes[0])
        covered.append(route.interval[0] <= sum(map(cost.get, route.edges)) <= route.interval[1])
    assert sum(covered) >= 9


def test_long_waits_at_lights_are_not_taken_for_one_change_after_another():
    rng, count = np.random.default_rng(4), len(TOWN.costs)
    stops = rng.uniform(0.2, 0.7, count) * (rng.random(count) < 0.3)

    def probe(edge):
        wait = (rng.random() < stops[edge]) * rng.uniform(0, 50)
        return TOWN.costs[edge] * rng.lognormal(0, 0.1) + wait

    router = ws.learn(ws.ProbeWorld(TOWN, probe), 356, steps=6000, starts="demand")
    assert router.belief.prior.change_rate == Prior().change_rate

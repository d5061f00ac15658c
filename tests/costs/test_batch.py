"""Batches without dates, against known costs and closed forms."""

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, error, log_of, noisy, surveyed
from scipy import stats

import wayshift as ws
from wayshift.costs.known import Evidence
from wayshift.costs.model import CostModel
from wayshift.costs.noise import pooled_noise
from wayshift.costs.sampling import Estimator
from wayshift.costs.screening import Batch
from wayshift.costs.shared import DRIFTS, fit_shared
from wayshift.costs.statistics import Statistics

EDGES = len(TOWN.costs)
ALL = np.arange(EDGES)
PAIR = ws.Network.from_edges("aa", "bb", [10, 15])


def sampled(rng, truth, counts, noise=0.3):
    edge = np.repeat(ALL, counts)
    costs = noisy(rng, truth[edge], noise) if noise else truth[edge]
    return Batch.of(Statistics.of_rows(edge, costs, EDGES))


def revised(model, batch):
    return Estimator(model).posterior(batch).model


def test_an_unchanged_edge_gets_the_precision_weighted_mean_of_both_batches():
    rng, truth, router = surveyed()
    before, batch = router.belief, sampled(rng, truth, 50)
    posterior = Estimator(before).posterior(batch)
    old, new = before.states["level_variance"], np.log1p(0.09 / 50)
    centre = (np.log(before.mean) - old / 2) / old + (np.log(batch.mean) + new / 2) / new
    variance = 1 / (1 / old + 1 / new)
    assert np.median(np.abs(posterior.mean / np.exp(centre * variance + variance / 2) - 1)) < 0.002
    assert np.median(posterior.model.states["level_variance"] / variance) == pytest.approx(
        1, abs=0.03
    )


def test_the_factor_and_the_spread_are_those_of_the_marginal_likelihood():
    rng, variance = np.random.default_rng(0), np.random.default_rng(1).uniform(0.01, 0.2, EDGES)
    shift = rng.normal(0.35, np.sqrt(0.21**2 + variance))
    shared = fit_shared(
        CostModel.of_map(TOWN).known(), Evidence(ALL, np.log(TOWN.costs) + shift, variance, ALL < 0)
    )
    fits = [(np.average(shift, weights=1 / (variance + drift)), drift) for drift in DRIFTS]
    factor, drift = max(
        fits, key=lambda fit: stats.norm.logpdf(shift, fit[0], np.sqrt(variance + fit[1])).sum()
    )
    assert shared.drift == pytest.approx(drift, rel=0.1)
    assert shared.slopes[0] * shared.loading - shared.drift / 2 == pytest.approx(factor, abs=0.01)
    deviation = (1 / (variance + drift)).sum() ** -0.5
    assert shared.factor_deviation * shared.loading == pytest.approx(deviation, rel=0.05)


def test_the_pooled_noise_is_the_pooled_relative_deviation():
    rng = np.random.default_rng(0)
    rows = noisy(rng, np.repeat(TOWN.costs[:, None], 6, axis=1), 0.2)
    batch = Batch.of(Statistics.of_rows(np.repeat(ALL, 6), rows.ravel(), EDGES))
    wanted = np.sqrt(np.mean(stats.variation(rows, axis=1, ddof=1) ** 2))
    assert pooled_noise(batch, None) == pytest.approx(wanted, rel=1e-3)


def test_few_samples_are_shrunk_towards_nominal_with_honest_variances():
    rng = np.random.default_rng(1)
    truth = TOWN.costs * rng.lognormal(0, 0.2, EDGES)
    model = revised(CostModel.of_map(TOWN), batch := sampled(rng, truth, 2))
    assert error(model.mean, truth) < 0.8 * min(error(batch.mean, truth), 0.2)
    assert model.mean.sum() == pytest.approx(truth.sum(), rel=0.02)
    assert 0.85 < np.mean(np.abs(model.mean - truth) < 1.645 * np.sqrt(model.variance)) < 0.95


def test_without_noise_the_seen_are_exact_and_the_unseen_untouched():
    model = revised(CostModel.of_map(TOWN), sampled(None, TOWN.costs, 2 * (ALL % 2), 0))
    assert model.noise == 0 and np.array_equal(model.mean, TOWN.costs)


def test_slower_and_faster_edges_are_listed_and_the_rest_keep_what_was_learnt():
    rng, truth, before = surveyed(3)
    moved, rest = ALL[::150], np.delete(ALL, ALL[::150])
    truth[moved] *= [4, 0.25] * 5
    after = ws.adapt(before, log_of(rng, truth, np.repeat(ALL, 4)))
    assert sorted(after.changed_edges) == moved.tolist()
    assert error(after.edge_costs()[moved], truth[moved]) < 0.25
    assert error(after.edge_costs()[rest], truth[rest]) < 1.2 * error(
        before.edge_costs()[rest], truth[rest]
    )


def test_a_jam_that_clears_returns_to_what_was_known_before_it():
    rng, truth, first = surveyed()
    jammed = ws.adapt(first, log_of(rng, 6 * truth, np.repeat(7, 5)))
    cleared = ws.adapt(jammed, log_of(rng, truth, np.repeat(7, 2)))
    assert jammed.edge_costs()[7] > 4 * truth[7]
    assert cleared.edge_costs()[7] == pytest.approx(first.edge_costs()[7], rel=0.03)


def test_unchanged_logs_erase_nothing():
    rng, truth, router = surveyed()
    start = error(router.edge_costs(), truth)
    for _ in range(20):
        router = ws.adapt(router, log_of(rng, truth, rng.integers(EDGES, size=500)))
    assert error(router.edge_costs(), truth) < 1.3 * start


def test_a_log_given_again_or_grown_counts_each_row_once():
    rows = pl.DataFrame(
        {"edge": [0, 1] * 30, "travel_time": noisy(np.random.default_rng(0), np.full(60, 12))}
    )
    first = ws.learn(ws.TripLog(PAIR, rows[:40]), "b")
    again = ws.adapt(first, ws.TripLog(PAIR, rows[:40]))
    assert again.steps == 0 and np.array_equal(again.belief.variance, first.belief.variance)
    assert "40 rows that the model already had" in again.summary.notes[0]
    grown = ws.adapt(again, ws.TripLog(PAIR, rows))
    assert grown.steps == 20 and grown.statistics.count.tolist() == [30, 30]


def from_every_source(costs):
    """The cost of the first of two roads after these rows: from a log, reports and probes."""
    logged = ws.learn(ws.TripLog(PAIR, pl.DataFrame({"edge": 0, "travel_time": costs})), "b")
    live, rows = ws.solve(PAIR, "b"), iter(costs)
    for cost in costs:
        live.observe(0, cost)
    road = ws.Network.from_edges("a", "b", [10])
    probed = ws.learn(ws.ProbeWorld(road, lambda edge: next(rows)), "b", "init", len(costs))
    return [router.edge_costs()[0] for router in (logged, live, probed)]


@pytest.mark.parametrize("place", [0, 5, 10])
def test_every_source_leaves_out_a_recording_fault(place):
    assert from_every_source(np.insert(np.full(10, 10.0), place, 9999)) == pytest.approx(
        [10] * 3, rel=0.02
    )


def test_every_source_counts_a_delay_that_recurs():
    rng = np.random.default_rng(0)
    costs = noisy(rng, np.full(2000, 10.0), 0.1) * np.where(rng.random(2000) < 0.05, 25, 1)
    assert from_every_source(costs) == pytest.approx([costs.mean()] * 3, rel=0.05)


def test_an_edge_measured_for_the_first_time_is_not_listed_as_changed():
    rng, truth = np.random.default_rng(0), TOWN.costs.copy()
    first = ws.learn(log_of(rng, truth, np.repeat(ALL[1:], 20)))
    truth[:2] *= 5
    assert ws.adapt(first, log_of(rng, truth, np.repeat(ALL, 10))).changed_edges == [1]


def test_a_few_waits_at_a_light_are_no_jam_but_a_jam_there_is_found():
    rng = np.random.default_rng(0)
    waits = rng.normal(8, 0.8, 400) + (rng.random(400) < 0.45) * rng.uniform(0, 60, 400)

    def log(at_the_light):
        elsewhere = np.repeat(ALL[1:], 5)
        edge = np.append(0 * np.arange(len(at_the_light)), elsewhere)
        cost = np.append(at_the_light, noisy(rng, TOWN.costs[elsewhere], 0.1))
        return ws.TripLog(TOWN, pl.DataFrame({"edge": TOWN.edge_ids[edge], "travel_time": cost}))

    router = ws.learn(log(waits))
    assert router.edge_costs()[0] == pytest.approx(waits.mean(), rel=0.03)
    for unlucky in ([46, 9, 56, 20, 52], [50, 62]):
        assert ws.adapt(router, log(unlucky)).edge_costs()[0] < 1.2 * waits.mean()
    assert ws.adapt(router, log(4 * waits[:30])).edge_costs()[0] > 3 * waits.mean()

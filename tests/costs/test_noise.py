"""What a batch's scatter says of the noise, and what like edges have in common."""

import numpy as np
import pytest
from cost_worlds import TOWN, noisy

import wayshift as ws
from wayshift.costs.effects import RandomEffects
from wayshift.costs.model import CostModel
from wayshift.costs.noise import escape_chance, pooled_noise, spread_of, tail_chance
from wayshift.costs.screening import Batch
from wayshift.costs.statistics import Statistics

EDGES = len(TOWN.costs)
MAP = CostModel.of_map(TOWN).known()


def batch_of(factors):
    """`factors` has a row for each edge."""
    edge, costs = np.repeat(np.arange(EDGES), factors.shape[1]), TOWN.costs[:, None] * factors
    return Batch.of(Statistics.of_rows(edge, costs.ravel(), EDGES))


def test_the_spread_of_true_costs_is_found_under_noise_that_is_far_from_lognormal():
    rng = np.random.default_rng(0)
    true = rng.lognormal(0.5, 0.25, (EDGES, 1))
    batch = batch_of(true * np.where(rng.random((EDGES, 6)) < 0.25, 2.5, 0.5))
    assert spread_of(MAP, batch) == pytest.approx(0.25**2, abs=0.025)


@pytest.mark.parametrize("green", [0.0, 0.3, 0.6])
def test_the_chance_of_a_green_light_is_found_from_the_moments(green):
    rng, shape = np.random.default_rng(0), (EDGES, 60)
    batch = batch_of(1 + (rng.random(shape) >= green) * rng.uniform(0, 16, shape))
    assert escape_chance(MAP, batch, np.zeros(EDGES)) == pytest.approx(green, abs=0.04)


@pytest.mark.parametrize("share", [0.0, 0.002])
def test_long_delays_are_counted_from_the_scatter(share):
    rng = np.random.default_rng(0)
    held = rng.random((EDGES, 50)) < share
    batch = batch_of(noisy(rng, np.ones(held.shape), 0.2) * np.where(held, 6, 1))
    assert tail_chance(batch, 0.2, share) == pytest.approx(held.mean(), rel=0.15, abs=2e-5)


def test_the_known_noise_is_kept_unless_the_scatter_rules_it_out():
    logs = np.random.default_rng(0).normal(0, 0.1, 80)
    seen = Statistics.of_rows(np.repeat(np.arange(40), 2), np.exp(logs), 40)
    own = np.sqrt(np.mean(seen.scatter / seen.mean**2))
    assert pooled_noise(Batch.of(seen), 1.1 * own) == pytest.approx(1.1 * own, rel=0.005)
    assert pooled_noise(Batch.of(seen), own / 5) == pytest.approx(own, rel=0.15)


def test_a_groups_effect_is_the_best_linear_unbiased_predictor():
    rng, label = np.random.default_rng(0), np.arange(4000) % 400
    variance, edges = rng.uniform(0.02, 0.1, 2000), np.arange(2000)
    residual = rng.normal(0, 0.3, 400)[label[edges]] + rng.normal(0, np.sqrt(variance))
    shifts = RandomEffects.of([label], edges, residual, 1 / variance).shifts(4000)

    def predicted(members):
        total = np.full((len(members), len(members)), 0.09) + np.diag(variance[members])
        return 0.09 * np.linalg.solve(total, residual[members]).sum()

    groups = edges.reshape(5, 400).T
    assert shifts[2000:2400] == pytest.approx([predicted(each) for each in groups], abs=0.02)
    assert shifts[:400] == pytest.approx([predicted(each[1:]) for each in groups], abs=0.02)
    alone = RandomEffects.of([label], edges, rng.normal(0, np.sqrt(variance)), 1 / variance)
    assert np.abs(alone.shifts(4000)).max() < 0.03


def test_waits_at_lights_count_in_full_in_the_mean():
    rng, cost = np.random.default_rng(0), dict(zip(TOWN.edges, TOWN.costs, strict=True))

    def probe(edge):
        return cost[edge] * ((2.5 if rng.random() < 0.25 else 0.5) if edge % 3 == 0 else 1)

    survey = ws.Init(epsilon=1.0, episode_length=1)
    router = ws.learn(ws.ProbeWorld(TOWN, probe), 356, survey, 12 * EDGES)
    assert router.edge_costs()[::3].sum() == pytest.approx(TOWN.costs[::3].sum(), rel=0.04)

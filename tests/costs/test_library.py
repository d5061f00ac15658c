"""Situations that return."""

from itertools import pairwise

import numpy as np
import pytest
from cost_worlds import TOWN, error, surveyed
from scipy.stats import norm

import wayshift as ws
from wayshift.costs.known import Evidence
from wayshift.costs.library import Library, Situation
from wayshift.costs.sampling import Estimator
from wayshift.costs.screening import Batch
from wayshift.costs.statistics import Statistics

GOAL = 356


def situation(*levels):
    levels = np.array(levels, np.float32)
    return Situation(np.arange(len(levels)), levels, np.full(len(levels), 0.001, np.float32))


def test_the_bayes_factor_is_that_of_normals_with_outliers():
    seen = Evidence(
        np.array([0, 2]), np.array([0.9, 3.0]), np.array([0.09, 0.04]), np.zeros(2, bool)
    )
    miss = seen.y - np.log(2) - np.array([(0.1, 0.3), (0, 2)])
    density = norm.pdf(miss, 0, np.sqrt(seen.variance + 0.001)) + 0.03 * norm.pdf(miss, 0, 1.2)
    ratios = np.log(density[0] / density[1])
    whole, present, nominal = situation(0.1, 5, 0.3), situation(0, 0, 2), np.full(3, 2.0)
    assert whole.log_bayes_factor(present, seen, nominal) == pytest.approx(ratios.sum(), rel=1e-5)
    partial = whole.take(np.array([0, 1]))
    assert partial.log_bayes_factor(present, seen, nominal) == pytest.approx(ratios[0], rel=1e-4)


def test_a_full_library_drops_what_is_most_like_something_newer():
    library, levels = Library(), [0, 5, 5.5, 10, 15, 20, 25]
    for left, present in pairwise(levels):
        library = library.after(situation(left), None, situation(present))
    assert [each.level[0] for each in library.situations] == [0, 5.5, 10, 15, 20]
    assert library.after(situation(25), None, situation(25.01)).situations == library.situations


@pytest.fixture(scope="module")
def story():
    """The usual costs, those of a rush hour, and a router that has seen both in turn."""
    rng, usual, router = surveyed()
    rush = usual * rng.lognormal(0.3, 0.4, len(usual))
    return (
        usual,
        rush,
        ws.adapt(router, ws.Simulator(TOWN, rush, 0.3), ws.Repair(tolerance=0), 3000, goal=GOAL),
    )


def test_a_few_samples_bring_back_all_of_an_earlier_situation(story, tmp_path):
    usual, rush, router = story
    router.save(tmp_path / "model.npz")
    back = ws.adapt(ws.load(tmp_path / "model.npz"), ws.Simulator(TOWN, usual, 0.3), steps=30)
    assert error(back.edge_costs(), usual) < 0.1 and error(router.edge_costs(), usual) > 0.3
    again = ws.adapt(back, ws.Simulator(TOWN, rush, 0.3), steps=31)
    assert error(again.edge_costs(), rush) < 1.15 * error(router.edge_costs(), rush)


def test_nothing_is_recalled_while_nothing_changes(story):
    usual, rush, router = story
    world, before = ws.Simulator(TOWN, rush, 0.3), error(router.edge_costs(), rush)
    runs = (ws.adapt(router, world, steps=200, seed=seed) for seed in range(8))
    growth = np.array([error(later.edge_costs(), rush) / before for later in runs])
    assert error(usual, rush) > 1.6 * before  # what a recall would bring
    assert growth.max() < 1.2 and growth.mean() < 1.06


def test_the_library_follows_its_edges_to_another_network(story):
    usual, _, router = story
    order = np.arange(len(usual))[::-1]
    ends = TOWN.tails[order], TOWN.heads[order]
    other = ws.Network.from_edges(*ends, TOWN.costs[order], ids=order, about=TOWN.about)
    back = ws.adapt(router, ws.Simulator(other, usual[order], 0.3), steps=30)
    assert error(back.edge_costs(), usual[order]) < 0.1


def test_one_jam_is_recalled_as_gone_while_a_later_one_stays(tmp_path):
    _, usual, router = surveyed()
    router = ws.adapt(router, TOWN, goal=GOAL)
    routes = (router.route(TOWN.nodes[origin]).edges for origin in (0, 440))
    first, second = (TOWN.edges.locate(edges[1:6]) for edges in routes)
    assert not set(first) & set(second)
    costs = usual.copy()
    for jam in (first, second):
        costs[jam] *= 6
        router = ws.adapt(router, ws.Simulator(TOWN, costs, 0.3), ws.Repair(tolerance=0), 6000)
    router.save(tmp_path / "model.npz")
    estimator = Estimator(ws.load(tmp_path / "model.npz").belief)
    estimator.expose(np.ones((2, len(usual))))
    seen = Statistics.of_rows(first[:1], usual[first[:1]], len(usual))
    mean = estimator.posterior(Batch.of(seen)).mean
    assert np.all(router.edge_costs()[first] > 2.5 * usual[first])
    assert mean[first] == pytest.approx(usual[first], rel=0.15)
    assert mean[second] == pytest.approx(router.edge_costs()[second], rel=0.05)

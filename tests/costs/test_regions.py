"""How widely a change is believed."""

import itertools
import math
import re

import numpy as np
import pytest
from cost_worlds import TOWN, log_of, nearest, surveyed
from scipy import integrate, stats

import wayshift as ws
from wayshift.core.arrays import group
from wayshift.costs import regions
from wayshift.costs.regions import Residuals, score_groups
from wayshift.costs.scales import Scales


def scored(label, count, residuals):
    found = np.zeros((3, count))
    score_groups(*group(label, count), residuals, 0.3 if count > 1 else 0.1, *found)
    return found


def test_a_groups_score_is_the_integral_over_its_shift():
    rng = np.random.default_rng(0)
    variance = rng.uniform(0.01, 0.05, 30)
    value = np.append(rng.normal(0.4, variance[:-2] ** 0.5), [2.5, -1.5])
    residuals = Residuals(np.arange(30), value, variance, np.full(30, 0.01))
    shift, error, score = scored(np.zeros(30, int), 1, residuals)[:, 0]

    def likelihood(d):
        return np.prod(stats.norm.pdf(value, d, variance**0.5) + 0.01)

    def moment(power):
        weight = lambda d: d**power * stats.cauchy.pdf(d, scale=0.1) * likelihood(d) / likelihood(0)  # noqa: E731
        return integrate.quad(weight, 0, 0.8, points=[0.4])[0]

    assert score == pytest.approx(math.log(moment(0)), abs=0.1)
    assert shift == pytest.approx(moment(1) / moment(0), abs=0.005)
    assert error == pytest.approx(moment(2) / moment(0) - (moment(1) / moment(0)) ** 2, rel=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_the_districts_chosen_are_the_best_of_all_disjoint_sets(seed):
    rng, network = np.random.default_rng(seed), ws.Network.from_grid(np.ones((5, 6), bool))
    scales, count = Scales(network, network.costs), len(network.costs)
    assert scales.depth == 2
    value = (
        rng.choice([0, 0, 0.3], 4)[scales.districts(1)]
        + rng.choice([0, 0, 0, 0.5], 16)[scales.leaves]
    )
    residuals = Residuals(
        np.arange(count), rng.normal(value, 0.15), np.full(count, 0.0225), np.full(count, 0.01)
    )
    score = [
        scored(scales.districts(d), 4**d, residuals)[2] + math.log(0.03 / 4**d) for d in range(3)
    ]

    def options(quarter):
        yield score[1][quarter]
        for taken in itertools.product([False, True], repeat=4):
            yield score[2][4 * quarter : 4 * quarter + 4][list(taken)].sum()

    best = max(score[0][0], *map(sum, itertools.product(*map(options, range(4)))))
    chosen = regions.find_regions(scales, residuals, deepest=2)
    assert sum(score[each.depth][each.number] for each in chosen) == pytest.approx(best)


def adapted(edges, factor, rows=10, seed=0):
    """The router after a log of these edges alone, and each edge's cost over what it was."""
    rng, truth, before = surveyed(seed)
    after = ws.adapt(before, log_of(rng, truth * factor, np.repeat(edges, rows)))
    return after, after.edge_costs() / before.edge_costs()


@pytest.mark.parametrize("size", [1, 3, 12, 60, 200])
def test_a_log_of_one_jammed_district_leaves_the_rest_of_the_map_alone(size):
    order = nearest(300)
    _, ratio = adapted(order[:size], 3.0)
    assert np.median(ratio[order[:size]]) == pytest.approx(3, rel=0.15)
    assert ratio[order[2 * size + 60 :]] == pytest.approx(1, abs=0.02)


def test_a_jammed_district_reaches_its_edges_that_were_not_logged():
    order, factor = nearest(300), np.ones(len(TOWN.costs))
    factor[order[:200]] = 2
    after, ratio = adapted(np.arange(0, len(factor), 2), factor)
    assert np.median(ratio[order[:200][order[:200] % 2 == 1]]) == pytest.approx(2, rel=0.1)
    assert np.median(ratio[order[400:]]) == pytest.approx(1, abs=0.01)
    said = re.fullmatch(
        r"A district of (\d+) edges at Dyer Street is .*slow.*", after.summary.notes[0]
    )
    assert int(said[1]) == pytest.approx(200, rel=0.2)


def test_a_few_scattered_edges_show_that_the_whole_network_is_slower():
    after, ratio = adapted(
        np.random.default_rng(1).choice(len(TOWN.costs), 40, replace=False), 1.21, 30
    )
    assert np.quantile(ratio, [0.05, 0.95]) == pytest.approx(1.21, abs=0.04)
    assert after.summary.notes[0] in [f"The whole network is {n}% slower." for n in range(18, 25)]


def test_two_jams_far_apart_are_two_jams():
    edges = nearest(300)[[0, -1]]
    after, ratio = adapted(edges, 3.0)
    assert np.median(ratio) == pytest.approx(1, abs=0.01) and sorted(after.changed_edges) == sorted(
        edges
    )


def test_a_class_of_road_can_change_alone():
    scales = Scales(TOWN, TOWN.costs)
    fast = scales.classes == np.bincount(scales.classes)[5:].argmax() + 5
    assert 0.05 < fast.mean() < 0.4
    _, ratio = adapted(np.arange(0, len(fast), 3), np.where(fast, 1.5, 1), 20)
    unlogged = np.arange(len(fast)) % 3 > 0
    assert np.median(ratio[fast & unlogged]) == pytest.approx(1.5, rel=0.06)
    assert np.median(ratio[~fast & unlogged]) == pytest.approx(1, abs=0.04)


def test_without_coordinates_districts_are_still_compact():
    bare = ws.Network.from_edges(TOWN.tails, TOWN.heads, TOWN.costs)
    district, xy = Scales(bare, bare.costs).districts(2), TOWN.xy[TOWN.tail]
    within = sum(
        xy[district == each].var(axis=0).sum() * (district == each).mean() for each in set(district)
    )
    assert within < 0.2 * xy.var(axis=0).sum()


@pytest.mark.parametrize("seed", range(3))
def test_the_outline_of_a_district_is_found_from_one_edge_in_seven(seed):
    order, factor = nearest(300), np.ones(len(TOWN.costs))
    factor[order[:300]] = 2.5
    edges = np.random.default_rng(seed).choice(len(factor), 210, replace=False)
    _, ratio = adapted(edges, factor, rows=1, seed=seed)
    assert np.count_nonzero((ratio > 1.6) != (factor > 1)) < 70
    assert np.median(ratio[order[:300]]) == pytest.approx(2.5, rel=0.12)

"""`detect`, `thompson`, `ucb` and `psrl`."""

import numpy as np
import pytest
from builders import KINDS, assert_optimal, random_grid, random_network
from scipy.stats import gamma

import wayshift as ws
from wayshift.loop.tally import OUTCOME
from wayshift.methods.baselines.cusum import SIZES, Cusum
from wayshift.methods.baselines.detect import districts_of
from wayshift.methods.baselines.edge_means import Samples
from wayshift.methods.baselines.psrl import restarted

BANDITS = ["detect", "thompson", "ucb"]
STARTS = ["chosen", "demand"]
ROAD = ws.Network.from_edges([0], [1], [10.0])


def scripted(*costs):
    costs = iter(costs)
    return ws.ProbeWorld(ROAD, lambda edge: next(costs))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", BANDITS)
def test_hidden_costs_are_learnt_exactly(method, kind):
    rng = np.random.default_rng(1)
    network, goal = random_network(rng, kind)
    world = ws.Simulator(network, network.costs * rng.uniform(0.5, 2, len(network.costs)))
    assert_optimal(ws.learn(world, goal, method, 1500), network, goal, world.true_costs)


@pytest.mark.parametrize("starts", STARTS)
@pytest.mark.parametrize("costs", [[50, 20], [10, 2]], ids=["jam", "faster road"])
@pytest.mark.parametrize(
    "method", [ws.Detect(hope=0.3), ws.Thompson(window=100), ws.Ucb(window=100)], ids=BANDITS
)
def test_a_change_is_found_however_sure_the_old_router_was(method, costs, starts):
    network = ws.Network.from_edges("aa", "bb", [10, 20])
    world = ws.Simulator(network, costs, noise=0.2)
    new = ws.adapt(ws.solve(ws.Simulator(network), "b"), world, method, 800, starts=starts)
    assert (new.steps, new.policy()) == (800, {"a": 1})


@pytest.mark.parametrize("method", BANDITS)
def test_slippery_grids_and_stopping_with_no_budget(method):
    network, goal = random_grid(np.random.default_rng(0))
    router = ws.learn(ws.Simulator(network, slip=0.3), goal, method)
    assert router.summary.gap < 0.01 and router.steps < 10_000


def test_old_samples_are_discounted():
    """Each step halves a weight: (10 / 4 + 4 / 2 + 16) / (1 / 4 + 1 / 2 + 1)."""
    method = ws.Ucb(trust=1, window=1 / np.log(2))
    new = ws.adapt(ws.solve(ws.Simulator(ROAD), 1), scripted(4.0, 16.0), method, 2)
    assert -new.solution.value[0] == pytest.approx(20.5 / 1.75)


@pytest.mark.parametrize("method", [ws.Ucb(trust=1e9), ws.Replan(forgetting=0)])
def test_a_solved_router_is_as_sure_for_a_rival_as_for_repair_and_a_map_is_not(method):
    def after_one_sample(start):
        return -ws.adapt(ws.solve(start, 1), scripted(13.0), method, 1).solution.value[0]

    assert after_one_sample(ws.Simulator(ROAD)) == pytest.approx(10, abs=1e-4)
    assert after_one_sample(ROAD) == 13


def test_an_alarm_keeps_only_the_samples_since_the_change():
    world = scripted(10.0, 9.0, 11.0, 10.0, 50.0, 54.0)
    new = ws.adapt(ws.solve(ws.Simulator(ROAD), 1), world, ws.Detect(window=1e12), 6)
    assert -new.solution.value[0] == pytest.approx(52)


def test_the_cusum_is_the_best_likelihood_ratio_over_change_points():
    costs, shape, cusum = np.random.default_rng(0).gamma(9, 1.2 / 9, 30), 9.0, Cusum(1)
    for seen, cost in enumerate(costs, 1):
        sample = Samples(np.array([0]), np.ones(1), np.array([cost]))
        cusum.test(sample, sample.mean, np.array([shape]), np.inf)
        likelihood = gamma.logpdf(costs[:seen, None], shape, scale=np.append(SIZES, 1) / shape)
        since = (likelihood[:, :-1] - likelihood[:, -1:])[::-1].cumsum(axis=0)
        assert cusum.highest[0] == pytest.approx(max(since.max(), 0))


@pytest.mark.parametrize("setting", [{"districts": 2}, {"pooling": 0.1}])
def test_a_shared_slowdown_reaches_edges_that_were_not_sampled(setting):
    network = ws.Network.from_grid(np.ones((20, 20), bool))
    old, world = ws.solve(ws.Simulator(network), (0, 0)), ws.Simulator(network, 2 * network.costs)

    def farthest(**settings):
        return -ws.adapt(old, world, ws.Detect(**settings), 150).solution.value.min()

    assert farthest() < 1.4 * 38 and farthest(**setting) == pytest.approx(2 * 38, rel=0.2)
    assert np.bincount(districts_of(network, 2)).tolist() == [380] * 4


def test_psrl_learns_a_slippery_lake_and_its_restarts_forget():
    lake = ws.gym_world("FrozenLake-v1", compiled=True)
    assert ws.learn(lake, method=ws.Psrl(period=6000), steps=11_000).summary.gap < 0.1
    rows = np.zeros(3, OUTCOME)
    rows["pair"], rows["count"], rows["total"] = [0, 0, 1], [6, 2, 1], [12, 0, 5]
    assert restarted(rows, 2)[["count", "total"]].tolist() == [(1.5, 3), (0.5, 0), (1, 5)]


def test_psrl_does_not_repeat_a_hope_that_has_failed():
    taxi = ws.gym_world("Taxi-v4", compiled=True)
    assert ws.learn(taxi, method="psrl", steps=20_000).summary.gap < 0.01


def test_each_names_the_method_for_the_other_kind_of_task():
    with pytest.raises(ws.InputError, match="use psrl"):
        ws.learn(ws.gym_world("FrozenLake-v1", compiled=True), method="detect")
    with pytest.raises(ws.InputError, match="use thompson"):
        ws.learn(ws.Simulator(ROAD), 1, "psrl")
    with pytest.raises(ws.InputError, match="hope must be"):
        ws.Detect(hope=2)

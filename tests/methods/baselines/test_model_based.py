"""Replan, prioritized sweeping and Dyna-Q."""

import gymnasium
import numpy as np
import pytest
from builders import KINDS, assert_optimal, random_change, random_grid, random_network
from gym_builders import Scripted

import wayshift as ws

PLANNERS = ["replan", "prioritized-sweeping", "dyna-q", "dyna-q-plus"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", PLANNERS)
def test_hidden_costs_are_learnt_exactly_and_kept_across_a_change(method, kind):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        world = ws.Simulator(network, network.costs * rng.uniform(0.5, 2, len(network.costs)))
        router = ws.learn(world, goal, method, seed=seed)
        assert_optimal(router, network, goal, world.true_costs)
        change = ws.Change(close_edges=random_change(rng, network, goal).close_edges)
        new = ws.adapt(ws.solve(world, goal), world.apply(change), method, steps=0)
        assert_optimal(new, network.apply(change), goal, world.true_costs)


@pytest.mark.parametrize("method", PLANNERS)
def test_the_running_mean_forgets_at_its_rate(method):
    """By hand, at 0.5: 4, then (4 + 8) / 2 = 6, then 6 + 0.5 * (12 - 6) = 9, not the mean of 8."""
    costs = iter([4.0, 8.0, 12.0])
    world = ws.ProbeWorld(ws.Network.from_edges([0], [1], [1.0]), lambda edge: next(costs))
    router = ws.learn(world, 1, ws.METHODS[method](forgetting=0.5), steps=3)
    assert router.q.tolist() == [-9.0]


@pytest.mark.parametrize("method", PLANNERS)
def test_slippery_grids(method):
    network, goal = random_grid(np.random.default_rng(0))
    world = ws.Simulator(network, slip=0.3)
    router = ws.learn(world, goal, ws.METHODS[method](forgetting=0, epsilon=0.5), steps=30_000)
    assert ws.gap(router, world).within(0.02)


def test_only_the_bonus_finds_a_faster_road_when_no_move_is_random():
    network = ws.Network.from_edges("aa", "bb", [10, 20])
    router, world = ws.solve(network, "b"), ws.Simulator(network, [10, 1])
    assert ws.adapt(router, world, ws.DynaQ(epsilon=0), steps=5000).policy() == {"a": 0}
    assert ws.adapt(router, world, ws.DynaQPlus(epsilon=0), steps=5000).policy() == {"a": 1}


class Lottery(gymnasium.Env):
    """State 0 leads to any of 30 others alike. State n pays n, and ends the episode."""

    observation_space, action_space = gymnasium.spaces.Discrete(31), gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return 0, {}

    def step(self, action):
        paid, self.state = self.state, 0 if self.state else int(self.np_random.integers(1, 31))
        return self.state, float(paid), paid > 0, False, {}


@pytest.mark.parametrize("method", PLANNERS[:3])
def test_every_outcome_of_an_action_counts_and_is_carried_over(method):
    world, planner = ws.GymWorld(Lottery(), 0.9), ws.METHODS[method](forgetting=0)
    router = ws.learn(world, method=planner, steps=4000)
    drawn = router.outcomes[router.outcomes["pair"] == 0]
    expected = 0.9 * np.average(drawn["next"], weights=drawn["count"])
    assert len(drawn) == 30 and expected == pytest.approx(0.9 * 15.5, rel=0.05)
    assert router.q[0] == pytest.approx(expected, rel=1e-3)
    assert ws.adapt(router, world, planner, steps=0).q[0] == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("method", PLANNERS[:3])
def test_an_untried_action_is_tried_whatever_the_scale_of_rewards(method, scale):
    """With no random moves, only optimism leads from an arm that pays to the best of them."""

    def pull(arm, random):
        return 0, scale * [5, 2, 9, 4][arm], True, False

    world = ws.GymWorld(Scripted(pull, actions=gymnasium.spaces.Discrete(4)))
    for seed in range(4):
        router = ws.learn(world, method=ws.METHODS[method](epsilon=0), steps=100, seed=seed)
        assert router.policy() == {0: 2}

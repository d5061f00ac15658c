"""Worlds with no table are judged by playing each policy."""

import gymnasium
import numpy as np
import pytest
from gym_builders import Corridor

import wayshift as ws

LAVA = "MiniGrid-DistShift1-v0"


def played(router, world, env):
    """The return of one greedy episode, by a loop of our own."""
    policy, total, done = router.policy(), 0.0, False
    observation, _ = env.reset(seed=99)
    while not done:
        observation, reward, *ends, _ = env.step(policy.get(world.state_of(observation), 0))
        total, done = total + reward, any(ends)
    return total


def test_minigrid_with_moved_lava_is_ranked_as_independent_rollouts_rank_it():
    options, shift = {"max_states": 300}, {"strip2_row": 5}
    result = ws.compare(
        maps={"source": f"gym:{LAVA}", "options": options},
        changes={"options": shift},
        methods=["repair", "init"],
        before={"method": "repair", "steps": 3000},
        steps=2000,
        read_steps=[],
        rollouts=1,
        seeds=1,
        workers=1,
    )
    old = ws.learn(ws.gym_world(LAVA, **options), steps=3000, seed=2**32)
    world, env = ws.gym_world(LAVA, **options, **shift), gymnasium.make(LAVA, **shift)
    routers = [old, *(ws.adapt(old, world, method, steps=2000) for method in ("repair", "init"))]
    returns = [played(router, world, env) for router in routers]
    assert result.runs["test_return"].to_list() == pytest.approx(returns)
    assert returns[1] > 0.9 > returns[0]


def test_rollouts_are_not_counted_and_change_no_run():
    def runs(**settings):
        changes = {"source": ws.GymWorld(Corridor(leaps=[1]))}
        study = {"maps": ws.GymWorld(Corridor()), "changes": changes, "methods": "copy", "seeds": 2}
        return ws.compare(study, before="repair", steps=900, workers=1, **settings).runs

    judged, alone = runs(), runs(rollouts=0)
    assert judged["test_return"].to_list() == [-5, -5, -2, -2]
    assert alone["test_return"].null_count() == 4
    kept = ["steps", "episodes", "final_gain"]
    assert judged.select(kept).equals(alone.select(kept))


def test_a_probed_network_is_judged_by_trips_from_random_origins():
    line = ws.Network.from_edges([0, 1], [1, 2], [1, 1])
    maps = {"source": ws.ProbeWorld(line, [3.0, 5.0].__getitem__), "goal": 2}
    found = ws.compare(maps=maps, methods="init", steps=20, seeds=1, rollouts=400, workers=1)
    assert np.allclose(found.runs["test_return"], -(8 + 5) / 2, atol=0.3)

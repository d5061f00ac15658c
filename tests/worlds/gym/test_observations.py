"""Observations that are too many to list, or that hold more than the state."""

import gymnasium
import numpy as np
import pytest
from gym_builders import Scripted, shortfall
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import wayshift as ws

IMAGE = spaces.Box(0, 255, (4, 4), np.uint8)


def pond(*rows):
    return gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=False)


def picture(state):
    return {"image": np.full((4, 4), state, np.uint8), "mission": "swim"}


def pictured(*rows, **options):
    space = spaces.Dict(image=IMAGE, mission=spaces.Text(9))
    return ws.GymWorld(TransformObservation(pond(*rows), picture, space), 0.9, **options)


@pytest.mark.parametrize("method", ["repair", "copy", "dyna-q", "sf-gpi"])
def test_states_numbered_as_they_come_carry_over_to_a_changed_world(method, tmp_path):
    before, after = pictured("SFG", "FHF", max_states=9), pictured("SHG", "FFF", max_states=12)
    ws.learn(before, steps=500).save(tmp_path / "old.npz")
    old = ws.load(tmp_path / "old.npz")
    assert set(old.policy()) == {before.state_of(picture(state)) for state in range(5)}
    assert ws.adapt(old, after, method, steps=0).policy()[after.state_of(picture(0))] == 2
    policy = ws.adapt(old, after, method, steps=3000).policy()
    assert [policy[after.state_of(picture(state))] for state in (0, 3, 4, 5)] == [1, 2, 2, 3]


def test_more_observations_than_there_is_room_for_are_named():
    with pytest.raises(ws.WorldError, match="more than 3 observations: raise max_states") as caught:
        ws.learn(pictured("SFG", "FFF", max_states=3), steps=500)
    assert len(caught.value.router.policy()) == 3


@pytest.mark.parametrize("shown", [np.full((4, 4), 256), np.zeros(3), np.full((4, 4), 0.5), None])
def test_an_image_outside_its_space_is_refused(shown):
    env = Scripted(
        lambda *_: (shown, 0.0, False, False), IMAGE, spaces.Discrete(2), np.zeros((4, 4), int)
    )
    with pytest.raises(ws.WorldError, match="outside the observation space"):
        ws.learn(ws.GymWorld(env, max_states=5), steps=5)


def test_keys_pick_the_state_out_of_an_observation_like_ns_gym_s():
    space = spaces.Dict(state=spaces.Discrete(6), relative_time=spaces.Box(0, np.inf, ()))
    clock = iter(range(10**9))
    env = TransformObservation(
        pond("SHG", "FFF"), lambda state: {"state": state, "relative_time": next(clock)}, space
    )
    with pytest.raises(ws.InputError, match=r"under 'relative_time'.*keys="):
        ws.GymWorld(env)
    with pytest.raises(ws.InputError, match="Did you mean state"):
        ws.GymWorld(env, keys=["stat"])
    assert shortfall(env, ws.learn(ws.GymWorld(env, keys=["state"]), steps=500)) < 1e-9


def test_reset_seed_holds_a_generated_layout_fixed():
    def starts(**options):
        router = ws.learn(
            ws.gym_world("gym:Taxi-v4", **options), None, ws.Init(episode_length=1), 30
        )
        return len(set(np.flatnonzero(router.statistics.count) // 6))

    assert starts(reset_seed=4) == 1 < starts()

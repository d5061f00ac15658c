"""GymWorld keeps Gymnasium's contract, and every method runs on it."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gym_builders import Corridor, Scripted, lake, place_in_corridor, returns, shortfall
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv

import wayshift as ws

TOY_TEXT = ["FrozenLake8x8-v1", "Taxi-v4", "CliffWalking-v1", "CliffWalkingSlippery-v1"]


@pytest.mark.parametrize("name", TOY_TEXT)
def test_solve_agrees_with_value_iteration(name):
    env = gymnasium.make(name)
    router = ws.solve(ws.GymWorld(env))
    claimed = env.unwrapped.initial_state_distrib @ router.solution.value
    assert claimed == pytest.approx(returns(env), rel=1e-7)
    assert shortfall(env, router) < 1e-7


ON_REWARDS = [name for name in ws.METHODS if name not in ("detect", "thompson", "ucb")]


def test_the_reported_gap_is_the_true_one():
    env = lake()
    router = ws.learn(ws.GymWorld(env, compiled=True), steps=3000)
    assert 0.02 < router.summary.gap == pytest.approx(shortfall(env, router))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("method", ON_REWARDS)
def test_every_method_adapts_to_a_new_hole(method, compiled):
    def world(*rows):
        env = gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=False)
        return ws.GymWorld(env, discount=0.9, compiled=compiled)

    old = ws.learn(world("SFG", "FFF"))
    after = world("SHG", "FFF")
    assert shortfall(after.env, old, 0.9) == 1
    new = ws.adapt(old, after, method, steps=3000, starts="chosen")
    assert 0 < new.steps == new.statistics.count.sum() - old.statistics.count.sum() <= 3000
    assert shortfall(after.env, new, 0.9) < 1e-9


@pytest.mark.parametrize("method", ON_REWARDS)
def test_no_method_takes_or_advises_a_masked_action(method):
    """The corridor fails on a masked action. Its mask changes, both ways, with no notice."""
    old = ws.learn(ws.GymWorld(Corridor(leaps=[1])))
    env = Corridor(leaps=[2])
    new = ws.adapt(old, ws.GymWorld(env, start=place_in_corridor), method, steps=2000)
    assert new.steps == env.calls
    assert [new.next_edge(state) for state in range(3)] == [1, 1, 2]


@pytest.mark.parametrize("compiled", [False, True])
def test_taxi_is_never_advised_a_masked_action_even_where_it_has_not_been(compiled):
    env = gymnasium.make("Taxi-v4")
    policy = ws.learn(ws.GymWorld(env, compiled=compiled), method="init", steps=50).policy()
    assert all(env.unwrapped.action_mask(state)[policy[state]] for state in range(500))


@pytest.mark.parametrize("method", ["init", "repair"])
@pytest.mark.parametrize(
    ("terminated", "truncated", "value"), [(True, False, 1), (False, True, 2), (True, True, 1)]
)
def test_only_termination_stops_the_bootstrap(method, terminated, truncated, value):
    env = Scripted(lambda action, random: (0, 1.0, terminated, truncated))
    router = ws.learn(ws.GymWorld(env, discount=0.5), method=method, steps=300)
    assert router.solution.value[0] == pytest.approx(value)
    assert router.summary.episodes == router.steps


@pytest.mark.parametrize("compiled", [False, True])
def test_episodes_start_and_end_as_the_environment_says(compiled):
    class Log(ws.Watcher):
        wants_episodes = True

        def on_episodes(self, rows):
            seen.append(rows)

    seen, env = [], gymnasium.make("Taxi-v4", max_episode_steps=3)
    ws.learn(ws.GymWorld(env, compiled=compiled), method="init", episodes=3000, watchers=[Log()])
    rows = np.concatenate(seen)
    assert set(rows["length"]) == {3}
    assert set(rows["start"]) == set(np.flatnonzero(env.unwrapped.initial_state_distrib))


def test_compiled_samples_follow_the_table_where_a_next_state_repeats():
    env = gymnasium.make("CliffWalkingSlippery-v1")
    world = ws.GymWorld(env, compiled=True)
    statistics = ws.learn(world, method="random", steps=400_000).statistics
    for action, listed in env.unwrapped.P[36].items():
        expected = sum(chance * reward for chance, _, reward, _ in listed)
        assert -statistics.mean[4 * 36 + action] == pytest.approx(expected, rel=0.05)


def test_one_seed_gives_one_result_on_a_used_environment():
    world = ws.GymWorld(lake())
    first, other, again = (ws.learn(world, steps=500, seed=seed).outcomes for seed in (1, 2, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("space", "observation", "named"),
    [
        (spaces.Discrete(3, start=-1), np.int64(-1), -1),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=5)]), (True, 7), (1, 7)),
        (spaces.MultiDiscrete([2, 3], start=[0, 5]), np.array([1, 6]), (1, 6)),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3)), {"b": 2, "a": 1}, (1, 2)),
        (spaces.MultiBinary([2, 2]), np.array([[1, 0], [0, 1]], np.int8), (1, 0, 0, 1)),
        (spaces.Box(-1, 3, (2,), np.int8), np.array([3, -1], np.int8), (3, -1)),
        (
            spaces.Dict(a=spaces.Dict(b=spaces.Discrete(2)), c=spaces.Box(0, 4, (1,), int)),
            {"a": {"b": 1}, "c": np.array([4])},
            (1, 4),
        ),
    ],
)
def test_the_policy_speaks_in_observations_and_actions(space, observation, named, tmp_path):
    def answer(action, random):
        return observation, float(action == 11), True, False

    env = Scripted(answer, space, spaces.Discrete(3, start=10), observation)
    ws.learn(ws.GymWorld(env)).save(tmp_path / "model.npz")
    assert ws.load(tmp_path / "model.npz").policy()[named] == 11


def test_starts_are_chosen_only_where_setting_the_state_is_safe():
    mirrored = gymnasium.wrappers.TransformObservation(lake(), lambda state: -state % 64, None)
    fickle = gymnasium.make("Taxi-v4", fickle_passenger=True)
    assert ws.GymWorld(lake()).chosen_starts
    for env in (mirrored, fickle, Corridor()):
        with pytest.raises(ws.InputError, match="needs to choose where episodes start"):
            ws.learn(ws.GymWorld(env), method="error", steps=10)


def test_a_table_is_not_trusted_where_the_environment_may_depart_from_it():
    doubled = gymnasium.wrappers.TransformReward(lake(), lambda reward: 2 * reward)
    fickle = gymnasium.make("Taxi-v4", fickle_passenger=True)
    for env, cause in ((doubled, "TransformReward"), (fickle, "fickle"), (Corridor(), "no trans")):
        with pytest.raises(ws.InputError, match=cause):
            ws.GymWorld(env, compiled=True)
        assert ws.learn(ws.GymWorld(env), steps=10).summary.gap is None


@pytest.mark.parametrize(
    "listed", [[], [(0.5, 0, 0, False)], [(1.0, 64, 0, False)], [(1.0, 0, np.nan, False)], [(1, 0)]]
)
def test_a_faulty_table_is_refused_by_its_place(listed):
    env = lake()
    env.unwrapped.P[3][2] = listed
    with pytest.raises(ws.InputError, match=r"P\[3\]\[2\]"):
        ws.learn(ws.GymWorld(env, compiled=True), steps=10)
    env = lake()
    env.unwrapped.P[63][2] = listed  # at the goal, where no episode asks for it
    assert ws.learn(ws.GymWorld(env), steps=300).steps == 300


@pytest.mark.parametrize(
    ("last", "cause"),
    [((5, 0.0, False, False), "outside the obs"), ((0, np.nan, False, False), "reward nan")],
)
def test_a_faulty_step_keeps_the_samples_before_it(last, cause):
    answers = iter([(0, 1.0, False, False)] * 7 + [last])
    with pytest.raises(ws.WorldError, match=f"action 0 in state 0.*{cause}") as caught:
        ws.learn(ws.GymWorld(Scripted(lambda *_: next(answers))))
    assert caught.value.router.steps == caught.value.router.outcomes["count"].sum() == 7


def test_a_start_hook_must_show_the_mask():
    world = ws.GymWorld(Corridor(), start=lambda env, state: None)
    with pytest.raises(ws.WorldError, match="start hook must return"):
        ws.learn(world, method="error", steps=10)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: ws.GymWorld("Taxi-v4"), "gymnasium.make"),
        (lambda: ws.GymWorld(lake(), discount=1.5), "discount"),
        (lambda: ws.GymWorld(lake(), max_states=10**9), "max_states must be"),
        (lambda: ws.GymWorld(lake(), keys=["state"]), "entries of a Dict"),
        (lambda: ws.gym_world("gym:CartPole-v1"), "observations that are Discrete"),
        (lambda: ws.gym_world("gym:Pendulum-v1"), "Discrete actions"),
        (lambda: ws.gym_world("gym:FrozenLak-v1"), "Did you mean"),
        (lambda: ws.gym_world("gym:FrozenLake-v1", slippery=False), "slippery"),
        (lambda: ws.learn(ws.GymWorld(lake()), goal=63), "takes no goal"),
        (lambda: ws.GymWorld(lake()).apply(ws.Change()), "changed environment"),
    ],
)
def test_misuse_is_named(attempt, cause):
    with pytest.raises(ws.InputError, match=cause):
        attempt()


def test_the_package_works_without_gymnasium():
    script = "import sys; sys.modules['gymnasium'] = None; import wayshift as ws; ws.gym_world('a')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[gym]"' in done.stderr.splitlines()[-1]


def test_a_subclass_that_overrides_step_is_not_trusted_to_follow_its_table():
    class Doubled(FrozenLakeEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, 2 * reward, *rest

    env = Doubled(desc=["SG"], is_slippery=False)
    with pytest.raises(ws.InputError, match="overrides step"):
        ws.GymWorld(env, compiled=True)
    with pytest.raises(ws.InputError):
        ws.solve(ws.GymWorld(env))
    learnt = ws.learn(ws.GymWorld(env), steps=200)
    assert (learnt.solution.value[0], learnt.summary.gap) == (pytest.approx(2), None)
    env.follows_table = True
    assert ws.solve(ws.GymWorld(env)).solution.value[0] == pytest.approx(1)

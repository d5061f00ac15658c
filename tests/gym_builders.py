"""Small Gymnasium environments for tests, and a value iteration to compare with."""

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import MAPS


def lake(tiles=(), **keywords):
    """Slippery FrozenLake 8x8, with {(x, y): letter} painted over it."""
    rows = [list(row) for row in MAPS["8x8"]]
    for (x, y), letter in dict(tiles).items():
        rows[y][x] = letter
    return gymnasium.make("FrozenLake8x8-v1", desc=["".join(row) for row in rows], **keywords)


def returns(env, policy=None, discount=0.99):
    """The expected return over the starts: of {state: action}, or the optimal one."""
    table, rows = env.unwrapped.P, []
    states, actions = len(table), len(table[0])
    for state, action in np.ndindex(states, actions):
        taken = action if policy is None else policy[state]
        rows += [(state * actions + action, *outcome) for outcome in table[state][taken]]
    pair, chance, after, reward, ends = map(np.array, zip(*rows, strict=True))
    value, before = np.zeros(states), np.ones(states)
    while np.abs(value - before).max() > 1e-12:
        q = np.bincount(pair, chance * (reward + discount * value[after] * ~ends))
        value, before = q.reshape(states, actions).max(axis=1), value
    return float(env.unwrapped.initial_state_distrib @ value)


def shortfall(env, router, discount=0.99):
    """The router's gap, worked out without wayshift."""
    optimum = returns(env, discount=discount)
    return (optimum - returns(env, router.policy(), discount)) / abs(optimum)


class Corridor(gymnasium.Env):
    """Action 0 goes back, 1 goes on and 2 leaps to the end. Each costs 1.

    Only `info` shows the mask, which allows the leap in the states of `leaps`. It has no table,
    and it fails on a masked action.
    """

    def __init__(self, length=6, leaps=()):
        self.observation_space = gymnasium.spaces.Discrete(length)
        self.action_space = gymnasium.spaces.Discrete(3)
        self.length, self.leaps, self.place, self.calls = length, leaps, 0, 0

    def info(self):
        return {"action_mask": np.array([self.place > 0, 1, self.place in self.leaps], np.int8)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, self.info()

    def step(self, action):
        assert self.info()["action_mask"][action], "a masked action was taken"
        self.calls += 1
        self.place = [self.place - 1, self.place + 1, self.length - 1][action]
        return self.place, -1.0, self.place == self.length - 1, False, self.info()


def place_in_corridor(env, state):
    env.unwrapped.place = state
    return state < env.unwrapped.length - 1 and env.unwrapped.info()


class Scripted(gymnasium.Env):
    """`answer(action, random)` gives the first four items of every step."""

    def __init__(self, answer, observations=None, actions=None, first=0):
        self.observation_space = observations or gymnasium.spaces.Discrete(1)
        self.action_space = actions or gymnasium.spaces.Discrete(1)
        self.answer, self.first = answer, first

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.first, {}

    def step(self, action):
        return *self.answer(action, self.np_random), {}

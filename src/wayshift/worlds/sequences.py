"""Sequences of unannounced change: jams that come, go and recur; drift; and regimes.

Each makes `changes` changes, the first at step 0. The steps between two are uniform from half to
one and a half times `every`, so that no learner can keep time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.network.checks import check_range
from wayshift.network.ids import Id
from wayshift.planning.traffic import route_traffic
from wayshift.worlds.changing import ChangingSimulator
from wayshift.worlds.simulator import Simulator

_SLOWER = 3.0, 8.0  # the least and the most that a jam multiplies a cost by
_MOST_CHANGES = 10_000


def recurring_jams(
    world: Simulator,
    goal: Id | None = None,
    changes: int = 30,
    every: int = 2000,
    seed: int = 0,
    *,
    places: int = 6,
    edges: int = 5,
) -> ChangingSimulator:
    """There are `places` jams, and at each change one of them comes or goes.

    A jam makes `edges` edges, drawn by their traffic to the goal, 3 to 8 times slower.
    """
    times, random = _times(world, changes, every, seed)
    check_range("places", places, 1, _MOST_CHANGES, whole=True)
    check_range("edges", edges, 1, 2**31, whole=True)
    task, usual = world.task(world.network, goal), world.true_costs
    if task.anywhere:
        raise InputError("Jams are drawn by the traffic to a goal. Give one.")
    traffic = route_traffic(task, usual, task.origins)[1]
    if (used := np.count_nonzero(traffic)) < places * edges:
        raise InputError(f"{places} jams of {edges} edges need more than the {used} edges in use.")
    jams = random.choice(len(usual), (places, edges), replace=False, p=traffic / traffic.sum())
    slower, jammed, schedule = random.uniform(*_SLOWER, jams.shape), np.zeros(places, bool), {}
    for time in times:
        jammed[random.integers(places)] ^= True
        schedule[time] = usual.copy()
        schedule[time][jams[jammed]] *= slower[jammed]
    return ChangingSimulator(world, schedule)


def drifting_costs(
    world: Simulator,
    changes: int = 30,
    every: int = 2000,
    seed: int = 0,
    *,
    spread: float = 0.3,
    persistence: float = 0.9,
) -> ChangingSimulator:
    """Each edge's log cost, less its usual one, follows x <- p x + spread sqrt(1 - p^2) z.

    p is `persistence` and z is standard normal, so the deviation of x grows to `spread`.
    """
    times, random = _times(world, changes, every, seed)
    check_range("spread", spread, 0, 3)
    check_range("persistence", persistence, 0, 1)
    usual, schedule = world.true_costs, {}
    x: Floats = np.zeros(len(usual))
    for time in times:
        x = persistence * x + spread * np.sqrt(1 - persistence**2) * random.normal(size=len(x))
        schedule[time] = usual * np.exp(x)
    return ChangingSimulator(world, schedule)


def switching_regimes(
    world: Simulator, regimes: Sequence[Any], changes: int = 30, every: int = 2000, seed: int = 0
) -> ChangingSimulator:
    """Each change goes to another of the world's own costs and `regimes`, drawn at random.

    A regime is one cost for each edge, or {edge id: cost} for those that differ.
    """
    times, random = _times(world, changes, every, seed)
    if not isinstance(regimes, Sequence | np.ndarray) or not len(regimes):
        raise InputError("regimes takes a list with at least one set of costs.")
    states: list[Any] = [{}, *regimes]
    visited = np.cumsum(random.integers(1, len(states), changes)) % len(states)
    return ChangingSimulator(world, {t: states[at] for t, at in zip(times, visited, strict=True)})


def _times(
    world: Simulator, changes: int, every: int, seed: int
) -> tuple[list[int], np.random.Generator]:
    if not isinstance(world, Simulator):
        raise InputError(f"Expected a wayshift.Simulator, not {type(world).__name__}.")
    check_range("changes", changes, 1, _MOST_CHANGES, whole=True)
    check_range("every", every, 1, 2**40, whole=True)
    check_range("seed", seed, 0, 2**64, whole=True)
    random = np.random.default_rng(seed)
    waits = random.integers((every + 1) // 2, 3 * every // 2 + 1, changes - 1)
    return [0, *np.cumsum(waits).tolist()], random

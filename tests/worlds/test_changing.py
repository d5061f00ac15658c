"""Simulators whose costs change on a schedule, and the sequences that make schedules."""

import tracemalloc

import numpy as np
import pytest

import wayshift as ws
from wayshift.worlds.compiled import step_once

ROAD = ws.Simulator(ws.Network.from_edges([0], [1], [1.0], ids=["r"]), [2.0])
EDGES = ["ab", "bc", "bd", "dc", "eb"]
TOWN = ws.Simulator(ws.town())


def total(world, steps):
    seen = ws.learn(world, 1, "ucb", steps).statistics
    return seen.mean[0] * seen.count[0]


def ratios(world):
    return np.array([world.at(time).true_costs / TOWN.true_costs for time in world.times])


def test_costs_change_at_the_stated_samples_in_every_run():
    world = ws.ChangingSimulator(ROAD, {5: {}, 2: {"r": 10}, 6: [100]})
    costs = [2, 2, 10, 10, 10, 2, 100, 100]
    assert [world.at(step).true_costs[0] for step in range(8)] == costs
    assert [total(world, steps) for steps in range(1, 9)] == pytest.approx(np.cumsum(costs))
    for begun in range(8):
        assert total(world.after(begun), 8 - begun) == pytest.approx(sum(costs[begun:]))


def test_an_announced_change_keeps_the_schedule():
    roads = ws.Simulator(ws.Network.from_edges([0, 0], [1, 1], [1.0, 1.0]))
    world = ws.ChangingSimulator(roads, {1: {1: 7.0}}).apply(ws.Change(close_edges=[0]))
    seen = ws.learn(world, 1, "ucb", 3).statistics
    assert (seen.count.tolist(), seen.mean[1]) == ([0, 3], pytest.approx(5))


def test_jams_come_go_and_recur_at_uneven_times():
    world = ws.recurring_jams(TOWN, 356, changes=40, every=100, places=3, edges=2)
    slower, waits = ratios(world), np.diff(world.times)
    assert ((np.diff(slower, axis=0) != 0).sum(axis=1) == 2).all()
    assert (slower > 1).any(axis=0).sum() == 6 and len(np.unique(slower, axis=0)) <= 8
    assert slower[slower != 1].min() >= 3 and slower.max() <= 8
    assert 50 <= waits.min() < 70 and 130 < waits.max() <= 150


def test_drift_has_the_stated_spread_and_persistence():
    x = np.log(ratios(ws.drifting_costs(TOWN, 20, spread=0.2, persistence=0.6)))
    assert x[-1].std() == pytest.approx(0.2, rel=0.06)
    assert np.corrcoef(x[-1], x[-2])[0, 1] == pytest.approx(0.6, abs=0.06)


def test_every_change_of_regime_goes_to_another():
    world = ws.switching_regimes(ROAD, [[5.0], {"r": 9}])
    costs = [2.0, *(world.at(time).true_costs[0] for time in world.times)]
    assert set(costs) == {2, 5, 9} and np.diff(costs).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ws.ChangingSimulator(ROAD.network, {}), "Expected a wayshift.Simulator"),
        (lambda: ws.ChangingSimulator(ROAD, [[1.0]]), "must be a mapping"),
        (lambda: ws.ChangingSimulator(ROAD, {-1: {}}), "step of the schedule"),
        (lambda: ws.ChangingSimulator(ROAD, {0: [1, 2]}), "1 edges but 2 costs"),
        (lambda: ws.recurring_jams(ROAD, 1), "the 1 edges in use"),
        (lambda: ws.recurring_jams(ROAD), "traffic to a goal"),
        (lambda: ws.switching_regimes(ROAD, []), "at least one"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ws.InputError, match=message):
        make()


def test_a_run_meets_each_phase_on_every_pair_of_an_edge():
    """With a restricted turn, the edge from b to c is taken from two states."""
    turns = [("ab", "bd")]
    roads = ws.Network.from_edges("abbde", "bcdcb", np.ones(5), ids=EDGES, banned_turns=turns)
    schedule = {3 * n: {"bc": 2.0 + n} if n % 3 else {"eb": 9.0} for n in range(1, 40)}
    world = ws.ChangingSimulator(ws.Simulator(roads), schedule).after(20).after(11)
    task = world.task(roads, "c")
    with world.open(task, np.random.SeedSequence(0)) as sampler:
        for now, pair in enumerate(np.resize(np.flatnonzero(task.moving), 80), 31):
            expected = schedule[now - now % 3].get(EDGES[task.layout.edge[pair]], 1.0)
            assert step_once(sampler.part, pair)[1] == -expected
    assert world.times[:3] == [0, 2, 5]


def test_a_short_run_does_not_build_the_phases_that_it_never_reaches():
    world = ws.drifting_costs(TOWN, 500)
    task, seed = world.task(TOWN.network, 356), np.random.SeedSequence(0)
    world.open(task, seed)
    tracemalloc.start()
    try:
        world.after(10).open(task, seed)
        assert tracemalloc.get_traced_memory()[1] < 500 * len(TOWN.network.edges)
    finally:
        tracemalloc.stop()

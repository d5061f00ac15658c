"""Repair on routing tasks, judged by the simulator's truth."""

import numpy as np
import pytest
from builders import KINDS, assert_optimal, random_change, random_grid, random_network

import wayshift as ws


def learnt_town(seed, **kind):
    rng, network = np.random.default_rng(seed), ws.town(seed)
    costs = network.costs * rng.lognormal(0, 0.3, len(network.costs))
    world = ws.Simulator(network, costs, noise=0.3, **kind)
    survey = ws.learn(world, method=ws.Init(epsilon=1, episode_length=1), steps=200_000, seed=seed)
    return world, costs, ws.adapt(survey, network)


def harmful(router, world, costs, factor, rng):
    """A world in which a stretch of some route has changed, so that doing nothing costs 3%."""
    network = world.network
    while True:
        origin, end = (network.nodes[int(at)] for at in rng.choice(router.task.origins, 2))
        try:
            edges = router.route(origin, end if factor < 1 else None).edges[-8:]
        except ws.NoRoute:
            continue
        changed = costs.copy()
        changed[network.edges.locate(edges)] *= factor
        if ws.gap(router, world.with_costs(changed)).gap > 0.03:
            return world.with_costs(changed), edges


@pytest.mark.parametrize("kind", KINDS)
def test_without_noise_it_finds_the_exact_optimum_of_costs_unlike_the_nominal(kind):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        costs = rng.uniform(1, 10, len(network.costs))
        router = ws.learn(ws.Simulator(network, costs), goal, ws.Repair(tolerance=1e-4), 2000)
        assert_optimal(router, network, goal, costs)


@pytest.mark.parametrize("kind", KINDS)
def test_an_announced_change_needs_no_samples(kind):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        after = network.apply(random_change(rng, network, goal))
        router = ws.adapt(ws.learn(network, goal), after)
        assert router.steps == 0
        assert_optimal(router, after, goal)


@pytest.mark.parametrize("starts", ["chosen", "demand"])
@pytest.mark.parametrize("factor", [5, 0.2])
def test_hidden_jams_and_speed_ups_are_found_and_named(factor, starts):
    for seed in range(3):
        world, costs, router = learnt_town(seed)
        changed, edges = harmful(router, world, costs, factor, np.random.default_rng(seed))
        new = ws.adapt(router, changed, steps=20_000, seed=seed, starts=starts)
        assert ws.gap(new, changed).within(0.02)
        assert new.changed_edges and len(set(new.changed_edges) - set(edges)) <= 1
        assert starts == "demand" or new.steps < 1500


def test_with_no_change_it_looks_stops_and_does_no_harm():
    world, _, router = learnt_town(0)
    new = ws.adapt(router, world)
    assert 100 < new.steps < 1500 and "tolerance" in new.summary.stopped
    assert ws.gap(new, world).gap < ws.gap(router, world).gap + 0.001
    assert new.changed_edges == [] and new.summary.estimated_gap < 0.01


def test_a_lower_tolerance_buys_a_lower_gap_and_steps_is_a_limit():
    world, _, _ = learnt_town(1)
    rough, fine = (ws.learn(world, method=ws.Repair(tolerance=t)) for t in (0.03, 0.001))
    assert fine.steps > 3 * rough.steps
    assert ws.gap(fine, world).gap < min(0.003, ws.gap(rough, world).gap)
    assert ws.learn(world, steps=37).steps == 37


@pytest.mark.parametrize("heavy_tails", [False, True])
def test_intervals_cover_about_nine_routes_in_ten(heavy_tails):
    covered = []
    for seed in range(12):
        world, costs, _ = learnt_town(seed, heavy_tails=heavy_tails)
        router, network = ws.learn(world, seed=seed), world.network
        for origin in network.nodes.take(router.task.origins[::10]):
            route = router.route(origin)
            true = costs[network.edges.locate(route.edges)].sum()
            covered.append(route.interval[0] <= true <= route.interval[1])
    assert 0.8 < np.mean(covered) < 0.97


def test_routes_name_the_edges_never_observed():
    network = ws.Network.from_edges("ab", "bc", [1, 2])
    router = ws.solve(network, "c")
    router.observe(1, 2.0)
    assert router.route("a").unobserved == [0]


def test_slip_is_estimated_and_planned_for():
    network, goal = random_grid(np.random.default_rng(0), 12, 10)
    world = ws.Simulator(network, noise=0.3, slip=0.3)
    router = ws.learn(world, goal)
    assert router.belief.slip == pytest.approx(0.3, abs=0.08)
    assert ws.gap(router, world).within(0.02)


def test_every_probe_is_counted():
    network, calls = ws.town(0), []
    cost = dict(zip(network.edge_ids, network.costs, strict=True))
    router = ws.learn(ws.ProbeWorld(network, lambda edge: calls.append(edge) or cost[edge]))
    assert router.steps == len(calls) == router.statistics.count.sum() > 0


def test_trips_from_one_origin_stop_although_most_roads_are_not_worth_a_detour():
    free = np.ones((8, 11), bool)
    free[1:, 5] = False
    world = ws.Simulator(ws.Network.from_grid(free), noise=0.3)
    new = ws.adapt(ws.learn(world, (10, 7)), world, origins=[(0, 7)])
    assert new.steps < 50_000 and "tolerance" in new.summary.stopped


def test_trips_follow_a_faster_road_and_the_run_soon_stops():
    steps = []
    for seed in range(4):
        world, costs, router = learnt_town(seed)
        changed, _ = harmful(router, world, costs, 0.2, np.random.default_rng(seed))
        after = ws.adapt(router, changed, starts="demand", seed=seed)
        steps.append(after.steps)
        assert after.summary.gap < 0.01
    assert np.median(steps) < 6000


def test_a_series_of_short_runs_makes_few_detours():
    world, _, router = learnt_town(0)
    steady = ws.ChangingSimulator(world, {3000: {}, 6000: {}})
    assert ws.track(router, steady, session=500).regret < 0.025  # 6% if each run searched in full

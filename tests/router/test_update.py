"""Any run of `update` calls leaves a router as a fresh `solve` would."""

import pickle

import numpy as np
import pytest
from builders import (
    KINDS,
    assert_optimal,
    drawn_grid,
    exact_costs,
    legal_cost,
    open_edges,
    pick,
    random_change,
    random_grid,
    random_network,
)

import wayshift as ws


@pytest.mark.parametrize("kind", KINDS)
def test_any_run_of_updates_equals_a_fresh_solve(kind):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        router = ws.solve(network, goal)
        for _ in range(25):
            change = random_change(rng, network, goal)
            router.update(change)
            network = network.apply(change)
            assert router.solution.value == pytest.approx(ws.solve(network, goal).solution.value)
            assert ws.gap(router, network).within(1e-12)
        assert open_edges(router.network) == open_edges(network)
        assert_optimal(router, network, goal)


@pytest.mark.parametrize("kind", KINDS)
def test_routes_to_other_destinations_follow_updates(kind):
    rng = np.random.default_rng(0)
    network, goal = random_network(rng, kind)
    router, (destination,) = ws.solve(network, goal), pick(rng, network.nodes, 1)
    for _ in range(6):
        change = random_change(rng, network, goal) + ws.Change(open_nodes=[destination])
        router.update(change)
        network = network.apply(change)
        for origin, cost in exact_costs(network, destination).items():
            route = router.route(origin, destination)
            assert legal_cost(network, route, origin, destination) == pytest.approx(cost)


def test_updates_on_a_slippery_grid_equal_a_fresh_solve():
    rng = np.random.default_rng(0)
    network, goal = random_grid(rng)
    world = ws.Simulator(network, slip=0.2)
    router = ws.solve(world, goal)
    for _ in range(10):
        change = random_change(rng, world.network, goal)
        router.update(change)
        world = world.apply(change)
        costs = router.costs()
        assert costs == pytest.approx(ws.solve(world, goal).costs())
        for origin in world.network.nodes.take(np.isfinite(costs)):
            legal_cost(world.network, router.route(origin), origin, goal)


def test_update_repairs_from_the_learnt_costs_not_the_nominal_ones():
    network = ws.Network.from_edges("aaa", "ggg", [1, 2, 3])
    router = ws.learn(ws.Simulator(network, [1, 9, 4]), "g", "init", steps=2000)
    router.update(ws.Change(close_edges=[0]))
    assert (router.route("a").edges, router.route("a").cost) == ([2], pytest.approx(4))


def test_update_touches_neither_the_network_it_came_from_nor_one_handed_out():
    network = drawn_grid("...", "...")
    router = ws.solve(network, (0, 0))
    router.update(ws.Change(close_edges=[0]))
    between = router.network
    router.update(ws.Change(close_nodes=[(1, 1)], set_costs={1: 7}))
    assert network.usable.all() and between.usable[1:].all()
    assert network.costs.max() == between.costs.max() == 1


def test_a_pickled_copy_of_a_live_router_is_updated_apart_from_it():
    network, change = drawn_grid("...", "..."), ws.Change(close_nodes=[(1, 0)])
    router = ws.solve(network, (0, 0))
    router.update(ws.Change())
    copy = pickle.loads(pickle.dumps(router))
    copy.update(change)
    assert_optimal(copy, network.apply(change), (0, 0))
    assert_optimal(router, network, (0, 0))


@pytest.mark.parametrize(
    "change",
    [
        ws.Change(close_edges=[0, 99]),
        ws.Change(close_edges=[0], set_costs={1: float("nan")}),
        ws.Change(close_nodes=[(2, 0), (0, 0)]),
        ws.Change(open_nodes=[(1, 1)], close_edges=[-1]),
        ws.Change(open_nodes=[(1, 1), (3, 0)]),
    ],
)
def test_a_bad_update_changes_nothing(change):
    network = drawn_grid("...", ".#.")
    router = ws.solve(network, (0, 0))
    with pytest.raises(ws.InputError):
        router.update(change)
    assert open_edges(router.network) == open_edges(network)
    assert_optimal(router, network, (0, 0))

"""Successor features, against sums along routes and the theorem of Barreto et al."""

import numpy as np
import pytest
from builders import KINDS, assert_optimal, drawn_grid, random_network

import wayshift as ws

ROOM = drawn_grid(".......", ".##.##.", ".......", ".#.###.", ".......")
TARGET = (3, 0)


class Learner(ws.Watcher):
    def on_progress(self, run):
        self.run = run


def office(goal):
    return ws.Office(ROOM, goal, noise=0)


def test_psi_is_the_discounted_count_of_the_cells_along_the_old_route():
    old, seen = ws.solve(office((0, 0))), Learner()
    ws.adapt(old, office(TARGET), "sf-gpi", steps=1, watchers=[seen])
    psi = ws.SfGpi().learner(seen.run).psi[0]
    for cell in set(ROOM.nodes) - {(0, 0)}:
        expected = np.zeros(psi.shape[1])
        for k, node in enumerate(old.route(cell).nodes[1:]):
            expected[ROOM.node(node)] = 0.95**k
        assert psi[old.solution.best[ROOM.node(cell)]] == pytest.approx(expected)


def test_once_it_has_seen_both_goals_it_does_no_worse_than_any_old_policy():
    """Theorem 1. The old policies are worth something wherever they pass the new goal."""

    class Found(ws.Watcher):
        def due(self, run):
            return run.steps + 1, run.episodes + 1

        def look(self, run):
            if {ROOM.node(TARGET), ROOM.node((0, 0))} <= set(
                run.tally.outcomes["next"][: run.tally.used[0]]
            ):
                run.halt("found")

    world, olds = office(TARGET), [ws.solve(office(goal)) for goal in [(0, 0), (6, 0)]]
    method = ws.SfGpi(epsilon=1, learning_rate=1e-9)
    new = ws.adapt(olds, world, method, steps=10_000, watchers=[Found()])
    value, served = world.truth(new.task).evaluate(new.solution.best), set()
    for old, cell in ((old, cell) for old in olds for cell in set(ROOM.nodes) - {TARGET}):
        nodes = old.route(cell).nodes
        if TARGET in nodes and not {(0, 0), (6, 0)} & set(nodes[:-1]):
            assert value[ROOM.node(cell)] >= 0.95 ** (nodes.index(TARGET) - 1) - 1e-9
            served.add(cell)
    assert {(1, 0), (5, 0)} <= served


def test_with_a_told_goal_old_routes_through_it_serve_at_once():
    line = drawn_grid("." * 9)
    olds = [ws.solve(line, end) for end in ((0, 0), (8, 0))]
    new = ws.adapt(olds, ws.Simulator(line), "sf-gpi", steps=0, goal=(3, 0))
    assert [new.route((x, 0)).cost for x in range(1, 8)] == [2, 1, 0, 1, 2, 3, 4]


@pytest.mark.parametrize("kind", KINDS)
def test_it_reaches_the_optimum_after_the_goal_moves_and_costs_change(kind):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        true = rng.choice([0.0, 0.5, 2.0, 5.0], len(network.edges))
        moved = next(node for node in network.nodes if node != goal)
        world, method = ws.Simulator(network, true), ws.SfGpi(epsilon=0.5)
        new = ws.adapt(ws.solve(network, goal), world, method, 30_000, goal=moved)
        assert_optimal(new, network, moved, true)


def test_a_world_too_large_for_its_table_is_refused():
    world = ws.Simulator(ws.Network.from_grid(np.ones((60, 60), bool)))
    with pytest.raises(ws.InputError, match="past the limit"):
        ws.learn(world, (0, 0), "sf-gpi", steps=1)

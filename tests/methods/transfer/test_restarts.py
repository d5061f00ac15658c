"""The quantities and start rules of Otaki et al., against their literal definitions."""

from collections import Counter

import numpy as np
import pytest
from builders import (
    KINDS,
    drawn_grid,
    exact_costs,
    open_edges,
    pick,
    random_change,
    random_free,
    random_network,
)
from scipy import stats

import wayshift as ws


class Literal:
    """F, H^k and SH^k with sets and loops."""

    def __init__(self, before, after, goal):
        self.old, self.new = exact_costs(before, goal), exact_costs(after, goal)
        self.was_free = set(before.nodes.take(~before.node_closed))
        self.neighbours = {node: set() for node in after.nodes}
        for tail, head, _ in open_edges(after).values():
            if tail != head and goal not in (tail, head):
                self.neighbours[tail].add(head)
                self.neighbours[head].add(tail)
        self.frontier = {
            node
            for node in self.was_free & self.neighbours.keys()
            if not self.same(node) and any(map(self.same, self.neighbours[node]))
        }

    def same(self, node):
        old, new = self.old.get(node, np.inf), self.new.get(node, np.inf)
        return node in self.was_free and old == pytest.approx(new)

    def hops(self, k):
        if k == 0:
            return self.frontier
        return {other for node in self.hops(k - 1) for other in self.neighbours[node]}

    def weights(self, k, delta=1.0, exponent=0.5):
        d = self.new | self.old
        farthest = max(d.values()) or 1.0
        counts = Counter(node for i in range(1, k + 1) for node in self.hops(i))
        return {
            node: count * (d.get(node, farthest) / farthest + delta) ** -exponent
            for node, count in counts.items()
        }


class Starts(ws.Watcher):
    wants_episodes = True

    def __init__(self):
        self.states = []

    def on_episodes(self, rows):
        self.states += rows["start"].tolist()


def test_the_frontier_of_a_ring_blocked_on_its_short_side():
    before = drawn_grid(".....", ".###.", ".....")
    after = before.apply(ws.Change(close_nodes=[(3, 0)]))
    assert ws.frontier(before, after, (4, 0)) == {(0, 1)}
    assert ws.hops(after, [(0, 1)], 1) == {(0, 0), (0, 2)}
    assert ws.hops(after, [(0, 1)], 2) == {(1, 0), (0, 1), (1, 2)}


@pytest.mark.parametrize("kind", KINDS)
def test_frontier_hops_and_weights_match_their_definitions(kind):
    sizes = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        before, goal = random_network(rng, kind)
        after = before.apply(random_change(rng, before, goal))
        literal = Literal(before, after, goal)
        assert ws.frontier(before, after, goal) == literal.frontier
        for k in (0, 1, 2, 5):
            assert ws.hops(after, literal.frontier, k, goal) == literal.hops(k)
            weights = ws.hop_weights(before, after, goal, k, delta=0.5, exponent=2.0)
            assert weights == pytest.approx(literal.weights(k, 0.5, 2.0))
        sizes.append(len(literal.frontier))
    assert np.count_nonzero(sizes) > 8


def test_the_test_error_counts_extra_steps_and_a_failure_as_every_free_cell():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, "grid4")
        router = ws.learn(ws.Simulator(network), goal, "init", episodes=3 * seed)
        heads, policy, free = network.heads, router.policy(), len(network.nodes)
        expected = 0
        for cell, distance in exact_costs(network, goal).items():
            steps = 0
            while cell != goal and steps < free:
                edge = policy.get(cell)
                cell, steps = cell if edge is None else heads[edge], steps + 1
            expected += abs(steps - distance)
        assert ws.test_error(router) == expected


@pytest.mark.parametrize("name", ["error", "w-copy"])
def test_starts_are_drawn_by_the_td_error_times_the_hop_weights(name):
    """Each greedy move is dearer than it was by an amount of its own: that is its error."""
    rng, goal, batch = np.random.default_rng(3), (6, 0), 4000
    before = drawn_grid(".......", ".#####.", ".......", ".......")
    after = before.apply(ws.Change(close_nodes=[(5, 0)]))
    true = after.costs + rng.uniform(0.5, 3, len(after.edges))
    old, literal, starts = ws.solve(before, goal), Literal(before, after, goal), Starts()
    method = ws.METHODS[name](learning_rate=1e-9, batch_size=batch, episode_length=1)
    ws.adapt(old, ws.Simulator(after, true), method, episodes=batch, watchers=[starts])
    frozen = ws.adapt(old, ws.Simulator(after, true), method, episodes=0)
    errors = {cell: true[edge] - 1 for cell, edge in frozen.policy().items() if after.usable[edge]}
    errors[4, 0] = 1.0  # it bumps into the closure, which costs a step and leads nowhere
    weights = literal.weights(2) if name == "w-copy" else dict.fromkeys(errors, 1.0)
    expected = {cell: errors[cell] * weight for cell, weight in weights.items()}
    drawn = Counter(after.nodes.take(starts.states))
    assert drawn.keys() == expected.keys()
    shares = np.array(list(expected.values())) / sum(expected.values())
    assert stats.chisquare([drawn[cell] for cell in expected], shares * batch).pvalue > 0.001


def assert_drawn_by(weights, drawn):
    drawn, weights = Counter(drawn), {cell: w for cell, w in weights.items() if w > 1e-9}
    assert drawn.keys() == weights.keys()
    shares = np.array(list(weights.values())) / sum(weights.values())
    counts = [drawn[cell] for cell in weights]
    assert stats.chisquare(counts, shares * drawn.total()).pvalue > 0.001


@pytest.mark.parametrize("discount", [1.0, 0.8])
def test_the_rollout_error_is_what_the_old_policy_now_pays_beyond_its_value(discount):
    rng, goal, starts = np.random.default_rng(3), (4, 0), Starts()
    network = drawn_grid(".....", "#.###", "...##")
    old, true = ws.solve(network, goal), 1 + rng.uniform(-0.9, 2, len(network.edges))
    frozen = {"learning_rate": 1e-9, "batch_size": 4000, "episode_length": 1}
    method = ws.Error(td_error="rollout", discount=discount, **frozen)
    new = ws.adapt(old, ws.Simulator(network, true), method, episodes=4000, watchers=[starts])
    errors = {
        cell: abs(sum(discount**k * (true[e] - 1) for k, e in enumerate(old.route(cell).edges)))
        for cell in network.nodes
    }
    assert_drawn_by(errors, network.nodes.take(starts.states))
    assert new.steps == 4000 + len(network.nodes) - 1  # and one probe a cell


@pytest.mark.parametrize(("td_error", "stray"), [("any-move", 1.0), ("on-policy", 0.6)])
def test_a_sampled_move_shows_an_error_though_nothing_changed(td_error, stray):
    """In G-a-b, a step back has the error 2, a bump 1, and the greedy move none."""
    network, starts, expected = drawn_grid("..."), Starts(), 0.0
    frozen = {"learning_rate": 1e-9, "batch_size": 1, "episode_length": 1}
    method = ws.Error(td_error=td_error, epsilon=0.6, **frozen)
    old = ws.solve(network, (0, 0))
    new = ws.adapt(old, ws.Simulator(network), method, episodes=40_000, watchers=[starts])
    none = 1 - 0.75 * stray
    for a, of_a in {0: none, 1: stray / 2, 2: stray / 4}.items():
        for b, of_b in {0: none, 1: 0.75 * stray}.items():
            expected += of_a * of_b * (a / (a + b) if a + b else 0.5)
    assert stats.binomtest(starts.states.count(1), 40_000, expected).pvalue > 0.001
    assert new.steps == 3 * 40_000


@pytest.mark.parametrize("slip", [0.0, 0.2])
def test_old_values_are_restated_for_another_discount(slip):
    world = ws.Simulator(drawn_grid("....."), slip=slip)
    new = ws.adapt(ws.solve(world, (0, 0)), world, ws.Copy(discount=0.9), steps=0)
    kept = 0.9 * (1 - slip) / (1 - 0.9 * slip)  # the expected discount over one cell's advance
    assert new.solution.value == pytest.approx(-(1 - kept ** np.arange(5)) / (1 - 0.9))


def test_each_batch_of_w_copy_reaches_one_hop_further():
    """Every move costs 1 more than it did, so all errors are equal and only SH^(l+2) shows."""
    goal, batch, starts = (6, 0), 3000, Starts()
    before = drawn_grid(".......", ".#####.", ".......", ".......")
    after = before.apply(ws.Change(close_nodes=[(5, 0)]))
    method = ws.WCopy(learning_rate=1e-9, batch_size=batch, episode_length=1, exponent=2.0)
    world, literal = ws.Simulator(after, after.costs + 1), Literal(before, after, goal)
    ws.adapt(ws.solve(before, goal), world, method, episodes=4 * batch, watchers=[starts])
    for index in range(4):
        weights = literal.weights(index + 2, exponent=2.0)
        drawn = Counter(after.nodes.take(starts.states[index * batch :][:batch]))
        assert drawn.keys() == weights.keys()
        shares = np.array(list(weights.values())) / sum(weights.values())
        assert stats.chisquare([drawn[cell] for cell in weights], shares * batch).pvalue > 0.001


@pytest.mark.parametrize("name", ["error", "w-copy"])
def test_with_no_error_anywhere_starts_are_uniform(name):
    network, starts = drawn_grid("...", "..."), Starts()
    router = ws.solve(network, (0, 0))
    ws.adapt(router, ws.Simulator(network), name, episodes=2000, watchers=[starts])
    assert stats.chisquare(np.bincount(starts.states, minlength=6)[1:]).pvalue > 0.001


def test_two_way_finds_the_shortcuts_that_open_within_800_episodes():
    found = []
    for seed in range(100):
        rng, goal = np.random.default_rng(seed), (9, 9)
        free = random_free(rng, 10, 10, walls=0.25)
        world = ws.Simulator(ws.Network.from_grid(free))
        old = ws.learn(world, goal, "init", seed=seed)
        opened = world.apply(ws.Change(open_nodes=pick(rng, np.argwhere(~free.T).tolist(), 5)))
        new = ws.adapt(old, opened, "w-copy-two-way", episodes=800, seed=seed)
        found.append(ws.test_error(new, opened) == 0)
    assert np.mean(found) >= 0.95

"""The actors are measured over many episodes, against the papers' formulas."""

import numpy as np
import pytest

import wayshift as ws
from wayshift.loop import tally


class Spy(ws.Watcher):
    scores = None

    def on_scores(self, scores):
        self.scores = scores

    def on_progress(self, run):
        self.run = run

    @property
    def counts(self):
        return tally.counts(self.run.tally).reshape(-1, 4)


def corridor(length):
    return ws.Network.from_grid(np.ones((1, length), bool))


def wrong_moves(method, episodes=20_000):
    """Both goals lie five cells east of the start: the moves an episode that go another way."""
    office, spy = ws.Office(corridor(12), (11, 0), noise=0), Spy()
    ws.adapt(ws.solve(office), office, method, episodes=episodes, origins=[(6, 0)], watchers=[spy])
    return spy.counts[:, 1:].sum() / episodes


def simulated(chance_to_follow, episodes=4000):
    """The same by the papers' rule. Once learnt, the greedy move is east too."""
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(episodes):
        cells = [6]
        while cells[-1] < 11:
            follow = chance_to_follow(np.array(cells))
            move = rng.integers(4) if rng.random() > follow > rng.random() else 0
            wrong += move != 0
            cells.append(cells[-1] + (1, 0, -1, 0)[move])
    return wrong / episodes


@pytest.mark.parametrize(("psi", "decay"), [(0.6, 0), (1, 1), (1, 0.5)])
def test_pi_reuse_follows_then_strays_with_chance_psi(psi, decay):
    expected = simulated(lambda cells: psi * decay ** (len(cells) - 1))
    method = ws.PiReuse(psi=psi, decay=decay, learning_rate=1)
    assert wrong_moves(method) == pytest.approx(expected, abs=0.03)


def test_value_reuse_follows_the_sigmoid_of_the_summed_values():
    def follow(cells):
        return 1 - 1 / (1 + np.exp(-2 * ((0.95 ** (10 - cells)).sum() - 2)))

    method = ws.ValueReuse(steepness=2, midpoint=2, learning_rate=1)
    assert wrong_moves(method) == pytest.approx(simulated(follow), abs=0.03)


def gain(old, method, seeds=4):
    gains = []
    for seed in range(seeds):
        spy, options = Spy(), {"method": method, "episodes": 2000, "seed": seed}
        office = ws.Office()
        if old:
            ws.adapt([ws.solve(office, goal) for goal in old], office, watchers=[spy], **options)
        else:
            ws.learn(office, watchers=[spy], **options)
        gains.append(spy.run.gain)
    return np.mean(gains), spy.scores


def test_a_near_source_helps_a_far_one_hurts_and_prq_tells_them_apart():
    rate, near, far = {"learning_rate": 0.05}, (21, 3), (2, 18)
    alone = gain([], ws.EpsilonGreedy(**rate))[0]
    assert gain([near], ws.ValueReuse(**rate))[0] > gain([near], ws.PiReuse(**rate))[0] > alone
    assert alone > gain([], ws.Boltzmann(**rate))[0] > 3 * gain([], ws.Random(**rate))[0]
    assert gain([far], ws.PiReuse(**rate))[0] < alone / 2
    for strategy in ("pi-reuse", "value-reuse"):
        both, (by_far, by_near, by_new) = gain([far, near], ws.Prq(strategy=strategy, **rate))
        assert both > 1.5 * alone
        assert by_far < min(by_near, by_new) / 4


@pytest.mark.parametrize("method", ["pi-reuse", "value-reuse", "prq", "boltzmann"])
def test_on_costs_the_routes_become_optimal_whatever_the_unit(method):
    rng = np.random.default_rng(3)
    tails = np.r_[np.arange(30), rng.integers(30, size=60)]
    heads, costs = np.r_[np.arange(1, 31) % 30, rng.integers(30, size=60)], rng.uniform(1, 9, 90)
    counts = []
    for unit in (1, 1024):
        network = ws.Network.from_edges(tails, heads, unit * costs)
        old = [ws.solve(network, 4), ws.solve(network, 20)]
        after = ws.Simulator(network).apply(ws.Change(close_edges=[old[0].next_edge(9)]))
        router = ws.adapt(old, after, method, goal=7, steps=30_000)
        assert ws.gap(router, after).within(1e-9)
        counts.append(router.statistics.count.tolist())
    assert counts[0] == counts[1]


def test_the_library_keeps_a_policy_for_another_room_but_not_for_the_next_cell():
    library, sizes = ws.PolicyLibrary(method=ws.Prq(learning_rate=0.05)), []
    for goal in [(2, 2), (3, 2), (20, 18), (20, 17)]:
        router = library.learn(ws.Office(goal=goal), episodes=2000)
        sizes.append(len(library))
    assert sizes == [1, 1, 2, 2]
    assert router not in library.routers
    assert library.scores[1] > 2 * library.scores[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: ws.PiReuse(psi=2),
        lambda: ws.ValueReuse(steepness=-1),
        lambda: ws.Prq(strategy="copy"),
        lambda: ws.Prq(midpoint=float("nan")),
        lambda: ws.Boltzmann(tau_growth=-1),
        lambda: ws.PolicyLibrary(delta=2),
        lambda: ws.PolicyLibrary(method=ws.Copy()),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(ws.InputError):
        make()


@pytest.mark.parametrize("method", ["pi-reuse", "value-reuse", "prq"])
def test_on_costs_a_near_goal_is_learnt_far_sooner_than_from_scratch(method):
    network = ws.Network.from_grid(np.ones((12, 14), bool))
    world, old = ws.Simulator(network), ws.solve(network, (13, 11))
    reusing, alone = (ws.adapt(old, world, m, 15_000, goal=(12, 10)) for m in (method, "init"))
    assert ws.test_error(reusing) < ws.test_error(alone) / 4

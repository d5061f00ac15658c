"""The actors are measured by the first moves of many episodes, against the papers' formulas."""

import numpy as np
import pytest

import wayshift as ws


class Spy(ws.Watcher):
    def on_progress(self, run):
        self.run = run

    @property
    def counts(self):
        return self.run.tally.sums["count"].reshape(-1, 4)


def corridor(length, step=1.0):
    return ws.Network.from_grid(np.ones((1, length), bool), step=step)


def wrong_moves(method, episodes=20_000):
    """Both goals lie east. From one start, how often each cell's move was not east."""
    network, spy = corridor(12), Spy()
    world, old = ws.Simulator(network), ws.solve(network, (11, 0))
    ws.adapt(old, world, method, episodes=episodes, origins=[(6, 0)], watchers=[spy])
    return spy.counts[:, 1:].sum() / episodes


def test_pi_reuse_follows_then_strays_with_chance_psi():
    # The greedy move is east once learnt, so only the random 3 in 4 go another way.
    def astray(psi):
        return (1 - psi) * psi * 0.75

    whole = ws.PiReuse(psi=0.6, decay=0, learning_rate=1)
    assert wrong_moves(whole) == pytest.approx(astray(0.6), abs=0.012)
    assert wrong_moves(ws.PiReuse(psi=1, decay=1, learning_rate=1)) == 0
    fading = ws.PiReuse(psi=1, decay=0.5, learning_rate=1)
    assert wrong_moves(fading) == pytest.approx(sum(astray(0.5**t) for t in range(6)), abs=0.025)


def test_value_reuse_follows_the_sigmoid_of_the_summed_values():
    method = ws.ValueReuse(steepness=2, midpoint=2, learning_rate=1)
    rng, wrong, episodes = np.random.default_rng(0), 0, 4000
    for _ in range(episodes):
        x, mu = 6, 0.0
        while x < 11:
            mu += 0.95 ** (11 - x)
            follow = 1 - 1 / (1 + np.exp(-2 * (mu - 2)))
            move = rng.integers(4) if rng.random() > follow > rng.random() else 0
            wrong, x = wrong + (move != 0), x + (1, 0, -1, 0)[move]
    assert wrong_moves(method) == pytest.approx(wrong / episodes, abs=0.03)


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
    return np.mean(gains), spy.run.findings.get("scores")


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

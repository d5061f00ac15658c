"""What `learn` and `adapt` promise, whichever of the methods of Otaki et al. does the work."""

import signal
from collections import defaultdict

import numpy as np
import pytest
from builders import KINDS, assert_optimal, drawn_grid, pick, random_grid, random_network

import wayshift as ws

METHODS = ["init", "copy", "error", "w-copy", "w-copy-two-way"]


def shifted(rng, network, goal, shift):
    """The network before, the world after, its true costs, and the goal after."""
    others = [node for node in network.nodes if node != goal]
    parts = pick(rng, network.edges, 3), pick(rng, others, 2)
    closed = network.apply(ws.Change(close_edges=parts[0], close_nodes=parts[1]))
    costs = {edge: rng.choice([0.0, 0.1, 7.0]) for edge in pick(rng, network.edges, 6)}
    repriced = network.apply(ws.Change(set_costs=costs))
    return {
        "closure": (network, closed, closed.costs, goal),
        "opening": (closed, network, network.costs, goal),
        "costs": (network, repriced, repriced.costs, goal),
        "goal": (network, network, network.costs, parts[1][0]),
    }[shift]


def noisy_case(slip=0.0):
    network, goal = random_grid(np.random.default_rng(1), 8, 6, walls=0.1)
    world = ws.Simulator(network, noise=0.3, slip=slip)
    router = ws.learn(world, goal, "init", steps=20_000)
    return router, world.apply(ws.Change(close_nodes=[network.nodes[20]]))


def contents(router):
    arrays = *router.solution, router.q, router.belief.mean, router.belief.variance
    counted = router.statistics.count, router.statistics.mean, router.statistics.scatter
    return [array.tolist() for array in (*arrays, *counted, router.outcomes)], router.steps


@pytest.mark.parametrize("shift", ["closure", "opening", "costs", "goal"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_reaches_the_exact_optimum_by_its_own_stopping_rule(method, kind, shift):
    for seed in (0, 1, 14, 51):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        before, after, costs, new_goal = shifted(rng, network, goal, shift)
        old = ws.learn(ws.Simulator(before), goal, method, seed=seed)
        assert (old.summary.failed, old.summary.gap) == (0, pytest.approx(0, abs=1e-9))
        new = ws.adapt(old, ws.Simulator(after, costs), method, seed=seed, goal=new_goal)
        assert_optimal(new, after, new_goal, costs)


@pytest.mark.parametrize("method", METHODS)
def test_hidden_costs_are_learnt_not_read_off_the_map(method):
    for seed, kind in enumerate(KINDS):
        rng = np.random.default_rng(seed)
        network, goal = random_network(rng, kind)
        true = rng.uniform(0.1, 5, len(network.edges))
        assert_optimal(ws.learn(ws.Simulator(network, true), goal, method), network, goal, true)


@pytest.mark.parametrize("slip", [0.0, 0.2])
@pytest.mark.parametrize("method", METHODS)
def test_noise_and_slip_leave_a_small_gap(method, slip):
    summary = ws.adapt(*noisy_case(slip), method).summary
    assert summary.failed == 0 and summary.gap < 0.03


@pytest.mark.parametrize("method", METHODS)
def test_when_nothing_changed_routes_stay_optimal(method):
    network, goal = random_grid(np.random.default_rng(0))
    old = ws.solve(network, goal)
    for steps in (0, 10, 300):
        assert ws.adapt(old, ws.Simulator(network), method, steps).summary.gap == 0


def test_a_route_that_costs_nothing_is_not_taken_for_one_never_tried():
    network = ws.Network.from_edges("ab", "bg", [0, 0])
    for method in METHODS:
        kept = ws.adapt(ws.solve(network, "g"), ws.Simulator(network), method, steps=1)
        assert method == "init" or kept.route("a").nodes == list("abg")
        assert ws.learn(ws.Simulator(network), "g", method).route("a").nodes == list("abg")


class Busybody(ws.Watcher):
    wants_episodes = True

    def __init__(self):
        self.looks, self.episodes = [], 0

    def due(self, run):
        return run.steps + 37, run.episodes + 1000

    def look(self, run):
        self.looks.append(run.steps)

    def on_episodes(self, rows):
        self.episodes += len(rows)


@pytest.mark.parametrize("slip", [0.0, 0.2])
@pytest.mark.parametrize("method", METHODS)
def test_one_seed_gives_one_result_watched_or_not_and_from_a_file_or_not(method, slip, tmp_path):
    old, world = noisy_case(slip)
    untouched, watcher = contents(old), Busybody()
    old.save(tmp_path / "old.npz")
    plain = ws.adapt(old, world, method, 5000, seed=7)
    assert plain.steps == 5000
    assert contents(old) == untouched
    assert contents(ws.adapt(old, world, method, 5000, 7, watchers=[watcher])) == contents(plain)
    assert watcher.looks == list(range(37, 5000, 37))
    assert watcher.episodes == plain.summary.episodes
    loaded = ws.load(tmp_path / "old.npz")
    assert contents(ws.adapt(loaded, world, method, 5000, 7)) == contents(plain)
    assert contents(ws.adapt(old, world, method, 5000, seed=8)) != contents(plain)


def test_using_the_new_router_leaves_the_old_one_alone():
    old, world = noisy_case()
    untouched = contents(old)
    for source in (world, world.network):
        new = ws.adapt(old, source, "copy", steps=0)
        new.observe(0, 50.0)
        new.update(ws.Change(close_edges=[1], set_costs={2: 9}))
        assert contents(old) == untouched


@pytest.mark.parametrize("method", METHODS)
def test_rehearsal_takes_no_steps_and_records_nothing(method):
    old, world = noisy_case()
    new = ws.adapt(old, world.network, method)
    assert new.steps == 0 < new.summary.rehearsed
    assert contents(new)[0][3:] == contents(old)[0][3:]
    assert_optimal(new, world.network, old.goal, old.belief.mean)
    assert not ws.learn(world.network, old.goal, method).statistics.count.any()


@pytest.mark.parametrize("method", METHODS)
def test_every_probe_is_a_step_and_is_in_the_statistics(method):
    rng, seen = np.random.default_rng(4), defaultdict(list)
    network, goal = random_network(rng, "graph")

    def probe(edge):
        seen[edge].append(rng.uniform(1, 2) * (edge + 1))
        return seen[edge][-1]

    first = ws.learn(ws.ProbeWorld(network, probe), goal, method, steps=700)
    closed = ws.ProbeWorld(network, probe).apply(ws.Change(close_edges=[35]))
    statistics = ws.adapt(first, closed, method, steps=300).statistics
    assert sum(map(len, seen.values())) == statistics.count.sum() == 1000
    for edge, costs in seen.items():
        assert statistics.count[edge] == len(costs)
        assert statistics.mean[edge] == pytest.approx(np.mean(costs))
        spread = np.std(costs, ddof=1) if len(costs) > 1 else np.nan
        assert statistics.spread[edge] == pytest.approx(spread, nan_ok=True)


def test_a_slip_counts_for_the_edge_that_was_really_travelled():
    network = drawn_grid("....", "....", "....")
    true = np.random.default_rng(0).uniform(1, 5, len(network.edges))
    router = ws.learn(ws.Simulator(network, true, slip=0.3), (0, 0), "init", steps=50_000)
    seen = router.statistics.count > 0
    assert seen.tolist() == [tail != (0, 0) for tail in network.tails]
    assert router.statistics.mean[seen] == pytest.approx(true[seen])
    assert router.outcomes["count"].sum() == 50_000
    assert router.belief.slip == pytest.approx(0.3, abs=0.02)


def test_a_policy_that_is_not_learnt_yet_gives_no_route():
    router = ws.learn(ws.Simulator(drawn_grid("." * 30)), (0, 0), "init", steps=5)
    with pytest.raises(ws.NoRoute, match="Learn with more steps"):
        router.route((29, 0))
    assert router.summary.failed > 0


@pytest.mark.parametrize("method", ["error", "w-copy", "w-copy-two-way"])
def test_a_method_that_chooses_starts_is_refused_demand_trips(method):
    with pytest.raises(ws.InputError, match=f"{method} needs to choose where episodes start"):
        ws.adapt(*noisy_case(), method, starts="demand")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "steps must be a whole number"),
        ({"episodes": 1.5}, "episodes must be a whole number"),
        ({"seed": None}, "seed must be"),
        ({"starts": "anywhere"}, "chosen"),
        ({"origins": [(9, 9)]}, "no node 9,9"),
        ({"origins": []}, "None of the origins"),
        ({"method": "w-cpoy"}, "Did you mean w-copy"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.learn(ws.Simulator(drawn_grid("...")), (0, 0), **{"method": "init", **options})


def test_ctrl_c_in_the_compiled_loop_leaves_a_router_that_can_be_saved(tmp_path):
    class Impatient(ws.Watcher):
        def on_progress(self, run):
            if run.steps > 1000:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
                self.on_progress = lambda run: None

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    world = ws.Simulator(ws.Network.from_edges(range(50), range(1, 51), [1] * 50))
    try:
        with pytest.raises(ws.Interrupted) as stopped:
            ws.learn(world, 50, "init", steps=10**11, watchers=[Impatient()])
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    stopped.value.router.save(tmp_path / "partial.npz")
    router = ws.load(tmp_path / "partial.npz")
    assert 1000 < router.steps == router.statistics.count.sum()

"""Learning for a demand, and the gap and the effects that weigh by it."""

import numpy as np
import polars as pl
import pytest
from builders import KINDS, exact_costs, legal_cost, random_network
from trip_logs import DIAMOND, open_grid

import wayshift as ws
from wayshift.methods.repair import targets
from wayshift.planning import assignment
from wayshift.planning.task import Task

TRIPS = ws.Demand("aab", "dbd", [100, 10, 1])


def random_demand(rng, network, pairs):
    ends = (network.nodes.take(rng.integers(len(network.nodes), size=pairs)) for _ in range(2))
    return ws.Demand(*ends, rng.uniform(0, 5, pairs))


@pytest.mark.parametrize("by_trees", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_gap_is_that_of_the_routes_given(kind, by_trees, monkeypatch):
    monkeypatch.setattr(assignment, "_STATES_A_PATH", 1000 * by_trees)
    monkeypatch.setattr(assignment, "_CELLS_A_PAIR", 1000 * by_trees)
    rng = np.random.default_rng(0)
    network = random_network(rng, kind)[0]
    true, demand = rng.uniform(1, 5, len(network.costs)), random_demand(rng, network, 30)
    router, ours, best = ws.solve(network), 0.0, 0.0
    for a, b, weight in zip(demand.origins, demand.destinations, demand.weights, strict=True):
        if a in (exact := exact_costs(network, b, true)):
            ours += weight * legal_cost(network, router.route(a, b), a, b, true)
            best += weight * exact[a]
    found = ws.gap(router, ws.Simulator(network, true), demand)
    assert (found.gap, found.failed) == (pytest.approx(ours / best - 1), 0) and found.gap > 0


def test_a_route_over_a_road_that_has_closed_fails():
    closed = DIAMOND.apply(ws.Change(close_edges=["bd"]))
    assert ws.gap(ws.solve(DIAMOND), closed, TRIPS).failed == 1


def test_effects_give_the_delay_and_the_trips_cut_off(tmp_path):
    before = ws.solve(DIAMOND, demand=TRIPS)
    before.save(tmp_path / "before.npz")
    after = ws.adapt(ws.load(tmp_path / "before.npz"), DIAMOND.apply(ws.Change(close_edges=["bd"])))
    found, summary = ws.effects(before, after, TRIPS), after.summary
    assert found.after.tolist() == after.costs(TRIPS).tolist() == [24, 10, np.inf]
    assert found.affected.tolist() == [True, False, True] and found.worst_first().tolist() == [2, 0]
    assert (found.total_delay, found.trips_cut_off, found.trips_affected) == (400, 1, 101)
    assert (summary.total_delay, summary.trips_cut_off, summary.trips) == (400, 1, 111)
    assert "hold costs fixed" in str(summary)
    ws.export_affected(before, after, tmp_path / "hit.csv")
    rows = pl.read_csv(tmp_path / "hit.csv").select("origin", "destination", "total_delay")
    assert rows.rows() == [("b", "d", None), ("a", "d", 400)]
    ws.report(before, after, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Total delay", "+400", "costs fixed", "any places"))


def test_trips_to_a_node_that_a_new_map_lacks_are_cut_off():
    smaller = ws.Network.from_edges("ac", "cd", [12, 12], ids=["ac", "cd"])
    found = ws.effects(ws.solve(DIAMOND), ws.solve(smaller), TRIPS)
    assert (found.trips_cut_off, found.total_delay) == (11, 400)


def test_fresh_samples_alone_affect_few_trips():
    network, rng = open_grid(8), np.random.default_rng(0)
    world = ws.Simulator(network, rng.uniform(1, 3, len(network.costs)), 0.2)
    before = ws.learn(world, demand=random_demand(rng, network, 100))
    summary = ws.adapt(before, world, seed=1).summary
    assert summary.trips_affected < 0.05 * summary.trips


@pytest.mark.parametrize("starts", ["chosen", "demand"])
@pytest.mark.parametrize("sampled", [False, True])
def test_repair_finds_jams_on_the_way_to_every_destination(starts, sampled, monkeypatch):
    monkeypatch.setattr(targets, "_MOST", 12 if sampled else 128)
    network, rng = open_grid(8), np.random.default_rng(0)
    costs, demand = rng.uniform(1, 2, len(network.costs)), random_demand(rng, network, 60)
    world = ws.Simulator(network, costs, 0.2)
    before = ws.learn(world, (0, 0), demand=demand)
    world = world.with_costs(costs * np.where(rng.random(len(costs)) < 0.08, 5, 1))
    runs = [ws.adapt(before, world, starts=starts, seed=seed) for seed in range(5)]
    assert np.median([run.summary.gap for run in runs]) < 0.01
    after = runs[0]
    assert ws.gap(before, world).gap > 0.05 and "under the tolerance" in after.summary.stopped
    assert after.summary.gap == pytest.approx(ws.gap(after, world, demand).gap)
    assert after.route((7, 7)).nodes[-1] == (0, 0)
    assert (after.summary.episodes > 0) == (starts == "demand")


def test_with_no_goal_and_no_demand_repair_serves_all_pairs():
    network = open_grid(7)
    world = ws.Simulator(network, np.random.default_rng(0).uniform(1, 3, len(network.costs)), 0.2)
    router = ws.learn(world)
    ours, best = (each.matrix(network.node_ids) for each in (router, ws.solve(world)))
    assert router.summary.gap < 0.01 and ours.sum() == pytest.approx(best.sum(), rel=0.05)


def test_a_sample_of_destinations_weighs_each_as_the_demand_does():
    network, rng = open_grid(15), np.random.default_rng(0)
    weights = 1 / np.arange(1, 226) ** 1.2
    flows = ws.Demand([(0, 0)] * 225, network.node_ids, weights).on(network).merged()
    drawer, total = targets.Targets(Task(network, None, demand=flows), np.arange(225), rng), 0
    drawer.size = 20
    for _ in range(400):
        drawn = drawer.draw()
        total += np.bincount([t.goals[0] for t in drawn], [t.weights.sum() for t in drawn], 225)
        assert len(drawn) == 20
    by_group = (np.add.reduceat(each, [0, 1, 5, 50]) for each in (total / 400, weights))
    np.testing.assert_allclose(next(by_group), next(by_group) / weights.sum(), rtol=0.05)


def test_a_demand_that_cannot_travel_takes_no_samples():
    router = ws.learn(ws.Simulator(DIAMOND, noise=0.2), demand=ws.Demand("da", "aa"))
    assert router.steps == 0 and "no trip" in router.summary.stopped


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ws.Demand("ab", "d"), "2 origins, 1 destinations"),
        (lambda: ws.Demand("a", "d", [-1]), "weight -1"),
        (lambda: ws.Demand("a", "d", [np.nan]), "weight nan"),
        (lambda: ws.Demand("a", "d", [0]), "no trips"),
        (lambda: ws.learn(DIAMOND, demand="trips.csv"), "read_demand"),
        (lambda: ws.learn(DIAMOND, demand=ws.Demand("a", "z")), "no node z"),
        (lambda: ws.learn(DIAMOND, "d", demand=TRIPS, origins=["a"]), "either origins"),
    ],
)
def test_a_bad_demand_is_refused(make, message):
    with pytest.raises(ws.InputError, match=message):
        make()

"""Reports without dates, and a router that several threads use."""

import copy
import pickle
import sys
import threading

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, noisy, surveyed

import wayshift as ws

PAIR = ws.Network.from_edges("aa", "bb", [100, 115])


@pytest.mark.parametrize("factor", [0.2, 1.6, 50, 1000])
def test_reports_follow_a_lasting_change(factor):
    rng, truth, router = surveyed()
    for cost in noisy(rng, np.full(60, factor * truth[0])):
        router.observe(0, cost)
    assert router.edge_costs()[0] == pytest.approx(factor * truth[0], rel=0.2)


@pytest.mark.parametrize("factor", [5, 30, 1000])
def test_one_wild_report_moves_little_and_is_forgotten(factor):
    _, truth, router = surveyed()
    router.observe(0, factor * truth[0])
    assert router.edge_costs()[0] < 1.25 * truth[0]
    router.observe(0, truth[0])
    assert router.edge_costs()[0] == pytest.approx(truth[0], rel=0.1)


@pytest.mark.parametrize("noise", [0.1, 0.3])
def test_reports_alone_give_the_mean_the_noise_and_an_honest_interval(noise):
    covered, means = [], []
    for seed in range(150):
        router = ws.solve(PAIR, "b")
        for cost in noisy(np.random.default_rng(seed), np.full(300, 100.0), noise).tolist():
            router.observe(0, cost)
        route = router.route("a")
        covered.append(route.interval[0] <= 100 <= route.interval[1])
        means.append(route.cost)
    assert router.belief.noise == pytest.approx(noise, rel=0.2)
    assert np.mean(means) == pytest.approx(100, rel=0.01) and 0.83 < np.mean(covered) < 0.97


def test_a_copy_goes_on_by_itself():
    router = ws.solve(PAIR, "b")
    router.observe(0, 100)
    for twin in (copy.deepcopy(router), pickle.loads(pickle.dumps(router))):
        for _ in range(5):
            twin.observe(0, 500)
        assert (twin.next_edge("a"), router.next_edge("a")) == (1, 0)


def test_threads_never_see_half_an_update():
    router, faults, done = ws.solve(TOWN), [], threading.Event()
    edge = router.route(183, 12).edges[3]

    def read():
        while not done.is_set():
            try:
                router.route(183, 12), router.route(183), router.policy()
            except Exception as error:
                faults.append(error)

    readers, interval = [threading.Thread(target=read) for _ in range(2)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for reader in readers:
            reader.start()
        for _ in range(400):
            router.update(ws.Change(close_edges=[edge]))
            router.observe(edge + 1, TOWN.costs[edge + 1])
            faults += [edge] * (edge in router.route(183, 12).edges)
            router.update(ws.Change(open_edges=[edge]))
    finally:
        done.set()
        for reader in readers:
            reader.join()
        sys.setswitchinterval(interval)
    assert not faults


def test_a_log_on_the_old_map_undoes_no_closure_and_no_new_cost():
    router = ws.solve(PAIR, "b")
    router.update(ws.Change(close_edges=[0], set_costs={1: 230}))
    log = ws.TripLog(PAIR, pl.DataFrame({"edge": 1, "duration": [230.0] * 9}))
    after = ws.adapt(router, log)
    assert after.route("a").edges == [1] and after.network.costs.tolist() == [100, 230]
    assert "lifts no closure" in after.summary.notes[-1]
    for world in (log.apply(ws.Change(open_edges=[0])), PAIR):
        opened = ws.adapt(router, world)
        assert (
            opened.route("a").edges == [0]
            and opened.summary.notes[-1] == "Reopened 1 edge: a to b."
        )


def test_the_copies_that_a_turn_restriction_makes_of_a_road_learn_with_it():
    ids = ["in", "road", "road~1", "other"]
    network = ws.Network.from_edges(
        "abbb", "bccc", [10, 10, 12, 30], ids=ids, banned_turns=[("in", "road")]
    )
    rows = {"edge": ["in", "road", "other"] * 9, "duration_s": [10.0, 50, 30] * 9}
    logged, live = ws.learn(ws.TripLog(network, pl.DataFrame(rows)), "c"), ws.solve(network, "c")
    for _ in range(30):
        live.observe("road", 50)
    for router in (logged, live):
        assert router.edge_costs()[2] == pytest.approx(52, rel=0.03)
        assert router.route("a").edges == ["in", "other"]


@pytest.mark.parametrize("noise", [0.0, 0.15])
def test_reports_that_bear_out_a_true_cost_leave_it(noise):
    router = ws.solve(ws.Simulator(PAIR), "b")
    true = router.edge_costs()[0]
    for factor in np.random.default_rng(0).lognormal(-(noise**2) / 2, noise, 40):
        router.observe(PAIR.edges[0], true * factor)
    assert router.edge_costs()[0] == pytest.approx(true, rel=0.005)

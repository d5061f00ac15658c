"""Trips of which only the ends are known."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from cost_worlds import DAY, MONDAY, TOWN, error, rides, rush, slow_centre

import wayshift as ws

TRUTH = slow_centre()


@pytest.fixture(scope="module")
def rows():
    return rides(np.random.default_rng(0), TRUTH, 2500, pace=rush)


@pytest.fixture(scope="module")
def router(rows):
    return ws.learn(ws.TripLog(TOWN, rows))


def test_later_trips_are_predicted_without_bias_and_within_their_ranges(router):
    later = rides(np.random.default_rng(1), TRUTH, 800, (10, 12), rush)
    found, real = router.predict(later.drop("duration_s")), later["duration_s"]
    assert found["expected"].sum() == pytest.approx(real.sum(), rel=0.03)
    assert 0.85 < real.is_between(found["low"], found["high"]).mean() < 0.95
    assert np.log(found["median"] / real).std() < 0.2


def test_a_route_costs_what_it_is_said_to_and_no_edge_is_absurd(router):
    night, rng = dt.datetime(2024, 3, 14, 2), np.random.default_rng(2)
    routes = [router.route(*rng.choice(TOWN.node_ids, 2, False), night) for _ in range(100)]
    said, real = np.array([(route.cost, TRUTH[route.edges].sum()) for route in routes]).T
    assert said.sum() == pytest.approx(real.sum(), rel=0.06)
    assert np.abs(np.log(router.edge_costs(night) / TRUTH)).max() < np.log(3)
    scaled = TOWN.costs * np.median(TRUTH / TOWN.costs)
    assert error(router.edge_costs(night), TRUTH) < 0.8 * error(scaled, TRUTH)


def test_the_rush_hour_is_learnt(router):
    at = [router.edge_costs(dt.datetime(2024, 3, 14, hour, 30)) for hour in (8, 13)]
    assert np.median(at[0] / at[1]) == pytest.approx(1.5, rel=0.08)


def storm(time):
    return 1.3 * rush(time)


def test_adapt_reports_a_slower_city_and_all_whom_it_affects(rows):
    before = ws.learn(ws.TripLog(TOWN, rows[:1200]), TOWN.node_ids[0])
    after = ws.adapt(
        before, ws.TripLog(TOWN, rides(np.random.default_rng(3), TRUTH, 300, (10, 12), storm))
    )
    assert np.median(after.edge_costs() / before.edge_costs()) == pytest.approx(1.3, rel=0.06)
    notes = " ".join(after.summary.notes)
    assert (
        "The whole network is" in notes
        and "shifted by an average of +" in notes
        and "2024-03-1" in notes
    )
    assert ws.effects(before, after).affected.mean() > 0.95


def test_live_trips_show_a_slower_city_at_once_and_it_fades(router, tmp_path):
    router.save(tmp_path / "model.npz")
    live, new = (
        ws.load(tmp_path / "model.npz"),
        rides(np.random.default_rng(4), TRUTH, 60, (10, 10.1), storm),
    )
    assert live.predict(new).equals(router.predict(new))
    live.observe_trips(new)
    assert live.belief.timeline.fitted == router.belief.timeline.fitted
    soon, later = (
        np.median(live.edge_costs(when) / router.edge_costs(when))
        for when in (dt.datetime(2024, 3, 14, 3), dt.datetime(2024, 4, 14, 3))
    )
    assert soon == pytest.approx(1.3, rel=0.06) and later < 1.15
    assert (
        live.route(*TOWN.node_ids[[0, 99]]).cost > 1.2 * router.route(*TOWN.node_ids[[0, 99]]).cost
    )
    costs = live.edge_costs()
    live.observe_trips(new)
    assert live.edge_costs() == pytest.approx(costs)


def test_trips_count_once_and_in_any_order(rows):
    whole = ws.learn(ws.TripLog(TOWN, rows[:200]))
    parts = ws.adapt(ws.learn(ws.TripLog(TOWN, rows[100:200])), ws.TripLog(TOWN, rows[:150]))
    assert parts.steps == 100 and parts.edge_costs() == pytest.approx(whole.edge_costs(), rel=1e-6)


def test_trips_with_no_times_are_learnt_from(rows):
    router = ws.learn(ws.TripLog(TOWN, rows[:500].drop("time")))
    found = router.predict(rows[500:].select("from", "to"))
    assert found["expected"].sum() == pytest.approx(rows[500:]["duration_s"].sum(), rel=0.04)


def fork():
    """From a to d by b, or twice as far by c."""
    xy = [(0, 0), (500, 0), (500, 866), (1000, 0)]
    return ws.Network.from_edges("abac", "bdcd", [50, 50, 100, 100], nodes="abcd", xy=xy)


def drives(day, seconds):
    time = MONDAY + day * DAY + 600 * np.arange(100)
    spent = seconds * np.random.default_rng(day).lognormal(0, 0.05, 100)
    return pl.DataFrame({"from": "a", "to": "d", "time": time, "duration_s": spent})


def test_trips_keep_the_roads_that_were_open_to_them():
    network = fork()
    before = ws.learn(ws.TripLog(network, drives(0, 100)))
    closed = network.apply(ws.Change(close_edges=[0]))
    after = ws.adapt(before, ws.TripLog(closed, drives(1, 200)))
    assert after.predict(drives(2, 1))["median"].mean() == pytest.approx(200, rel=0.05)
    assert after.edge_costs()[:2].sum() == pytest.approx(100, rel=0.2)

"""Trips with only a total."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from cost_worlds import DAY, MONDAY, TOWN, error, noisy, surveyed

import wayshift as ws


def trips(rng, truth, count):
    paths = []
    for goal in rng.choice(TOWN.node_ids, count // 10):
        driver = ws.solve(TOWN.restated(costs=truth * rng.lognormal(0, 0.3, len(truth))), goal)
        paths += [
            driver.route(origin).edges for origin in rng.choice(TOWN.node_ids, 10) if origin != goal
        ]
    return pl.DataFrame(
        {"edges": paths, "duration": [noisy(rng, truth[path]).sum() for path in paths]}
    )


def test_unchanged_trips_erase_nothing():
    rng, truth, router = surveyed()
    start = error(router.edge_costs(), truth)
    for _ in range(12):
        router = ws.adapt(router, ws.TripLog(TOWN, trips(rng, truth, 200)))
    assert error(router.edge_costs(), truth) < 1.05 * start


def test_trips_show_a_jam_and_a_slower_city():
    rng, truth, before = surveyed()
    busy = np.bincount(np.concatenate(trips(rng, truth, 200)["edges"].to_list())).argmax()
    jammed = truth.copy()
    jammed[busy] *= 6
    rows = trips(rng, truth, 600)
    rows = rows.with_columns(
        duration=np.array([noisy(rng, jammed[path]).sum() for path in rows["edges"]])
    )
    after = ws.adapt(before, ws.TripLog(TOWN, rows))
    paths = [path for path in rows["edges"].to_list() if busy in path]
    added = np.mean([(after.edge_costs() - before.edge_costs())[path].sum() for path in paths])
    assert added == pytest.approx(5 * truth[busy], rel=0.25) and after.changed_edges[0] == busy
    slower = ws.adapt(before, ws.TripLog(TOWN, trips(rng, 1.2 * truth, 200)))
    assert np.median(slower.edge_costs() / truth) == pytest.approx(1.2, rel=0.03)
    assert slower.summary.notes[0].startswith("The whole network is")


def test_roads_that_drivers_shun_are_not_taken_for_as_quick_as_those_they_choose():
    rng = np.random.default_rng(0)
    truth = TOWN.costs * rng.lognormal(0, 0.7, len(TOWN.costs))
    rows = trips(rng, truth, 400)
    shunned = ~np.isin(TOWN.edge_ids, np.concatenate(rows["edges"].to_list()))
    learnt = ws.learn(ws.TripLog(TOWN, rows)).edge_costs()
    alike = TOWN.costs[shunned].sum() * truth[~shunned].sum() / TOWN.costs[~shunned].sum()
    assert alike < learnt[shunned].sum() < 1.2 * truth[shunned].sum()


def test_dated_trips_count_once_and_in_any_order():
    rng, truth, _ = surveyed()
    rows = trips(rng, truth, 300)
    rows = rows.with_columns(time=1_709_510_400 + rng.integers(0, 400_000, len(rows)))
    whole = ws.learn(ws.TripLog(TOWN, rows))
    parts = ws.adapt(ws.learn(ws.TripLog(TOWN, rows[100:])), ws.TripLog(TOWN, rows[:200]))
    assert parts.steps == 100 and parts.edge_costs() == pytest.approx(whole.edge_costs(), rel=1e-6)


FORK = ws.Network.from_edges("abac", "bdcd", [50, 50, 100, 100], ids=["ab", "bd", "ac", "cd"])


def on_fork(seconds, **columns):
    return ws.learn(
        ws.TripLog(FORK, pl.DataFrame({"path": "a b d", "duration_s": seconds} | columns))
    )


def test_a_delay_counts_once_it_recurs():
    once = on_fork([100] * 10 + [2000])
    assert once.route("a", "d").cost == pytest.approx(100, rel=0.02)
    assert "Left out 1 row" in once.summary.notes[0]
    often = on_fork(np.random.default_rng(0).normal(100, 5, 400) + 300 * (np.arange(400) % 10 == 0))
    expected, median, _, high = often.predict(pl.DataFrame({"path": ["a b d"]})).row(0)
    assert (expected, median) == pytest.approx((130, 100), rel=0.03) and high > 200


def test_a_rush_hour_on_one_way_turns_the_route():
    rng = np.random.default_rng(0)
    time, direct = MONDAY + rng.integers(14 * DAY, size=1000), rng.random(1000) < 0.5
    seconds = np.where(direct, 100 + 300 * (time % DAY // 3600 == 8), 200) * rng.lognormal(
        0, 0.1, 1000
    )
    router = on_fork(seconds, path=np.where(direct, "a b d", "a c d"), time=time)
    assert [router.route("a", "d", f"{hour}:30").nodes[1] for hour in (7, 8, 9)] == list("bcb")


def test_a_jam_reported_after_trips_is_followed_and_fades():
    time = MONDAY + 1200 * np.arange(500)
    router = on_fork(np.random.default_rng(0).normal(100, 10, 500), time=time)
    now = dt.datetime(2024, 3, 10, 23)
    for minute in (0, 5, 10):
        router.observe("ab", 400 + minute, now + dt.timedelta(minutes=minute))
    ways = [router.route("a", "d", now + dt.timedelta(hours=h)).nodes[1] for h in (0.25, 12)]
    assert ways == ["c", "b"]


def test_one_trip_is_enough_to_learn_from():
    router = ws.learn(ws.TripLog(FORK, pl.DataFrame({"from": ["a"], "to": "d", "duration_s": 130})))
    assert 105 < router.route("a", "d").cost < 135

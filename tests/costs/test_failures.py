"""Failed traversals."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from trip_logs import DAY, DIAMOND, learnt, timed

import wayshift as ws

START = dt.datetime(2024, 3, 4)


def attempts(share, seed=0):
    """A week in which this share of the attempts at ab fail, after half a second."""
    log = timed(lambda edge, second: 1, noise=0.05, seed=seed)
    failed = (log["edge"] == "ab").to_numpy() & (
        np.random.default_rng(seed).random(len(log)) < share
    )
    return log.with_columns(travel_time=np.where(failed, 0.5, log["travel_time"]), failed=failed)


@pytest.mark.parametrize("shuffle", [0, 1])
def test_the_cost_is_that_of_trying_until_it_works(shuffle):
    log = attempts(0.4).sample(fraction=1.0, shuffle=True, seed=shuffle)
    router, ours = learnt(log), log.filter(edge="ab")
    age, failed = (
        (log["time"].max() - ours["time"]).dt.total_seconds().to_numpy(),
        ours["failed"].to_numpy(),
    )
    recent, usual = np.exp(-age / DAY), np.exp(-age / (30 * DAY))
    chance = (recent @ failed + usual @ failed / (usual.sum() + 20)) / (recent.sum() + 1)
    tries = np.arange(200)
    wanted = (chance**tries * (1 - chance)) @ (10 + tries * (0.5 + router.belief.typical))
    assert router.edge_costs()[0] == pytest.approx(wanted, rel=0.01)
    assert router.statistics.count[0] == (~failed).sum() and router.steps == len(log)


@pytest.mark.parametrize("dated", [False, True])
def test_a_failure_is_never_a_fast_trip(dated):
    log = attempts(0.985)
    router = learnt(log if dated else log.drop("time"))
    assert router.edge_costs()[0] > 200 and router.route("a").nodes[1] == "c"
    assert learnt(log.filter("failed")).edge_costs()[0] > 200


def test_failures_given_twice_count_once():
    once = learnt(attempts(0.4))
    twice = ws.adapt(once, ws.TripLog(DIAMOND, attempts(0.4)))
    edge, cost, time, _ = attempts(0.4).filter("failed").row(0)
    twice.observe(edge, cost, depart=time, failed=True)
    assert np.array_equal(twice.edge_costs(), once.edge_costs())


def test_an_edge_that_keeps_failing_is_avoided_and_later_tried_again():
    router = learnt(attempts(0.0))
    for minute in range(60):
        router.observe("ab", depart=START + dt.timedelta(days=7, minutes=minute), failed=True)
    assert router.route("a").nodes[1] == "c"
    assert router.route("a", depart=START + dt.timedelta(days=30)).nodes[1] == "b"
    router.observe("ac", 12, depart=START + dt.timedelta(days=30))
    assert router.route("a").nodes[1] == "b"


def test_without_dates_other_reports_are_the_clock():
    router = ws.solve(DIAMOND, "d")
    for _ in range(8):
        router.observe("ab", 2, failed=True)
    assert router.next_edge("a") == "ac"
    for _ in range(60):
        router.observe("ac", 12)
    assert router.next_edge("a") == "ab"


def test_the_edges_of_a_failed_path_share_the_blame():
    rows = {
        "path": ["a b d", "a c d"] * 20,
        "duration": [1, 24] * 20,
        "status": ["failed", "ok"] * 20,
    }
    router = learnt(pl.DataFrame(rows))
    costs = router.edge_costs()
    assert router.route("a").nodes[1] == "c" and 20 < costs[0] == pytest.approx(costs[2], rel=1e-3)

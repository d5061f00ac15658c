"""What counts as travel, and how it is timed."""

import numpy as np
import polars as pl
import pytest
from ping_logs import avenue, fleet_along, legs_and_notes, pings_along

import wayshift as ws
from wayshift.geo.matching import matcher
from wayshift.network.parts import About
from wayshift.network.ragged import Ragged

UNEVEN = [(0, 0, 0), (20, 200, 0), (60, 400, 0), (70, 600, 0), (100, 800, 0), (120, 1000, 0)]


def pausing(seconds, at=500):
    """At 10 m/s, with one standstill."""
    return [(0, 0, 0), (at / 10, at, 0), (at / 10 + seconds, at, 0), (100 + seconds, 1000, 0)]


def mean_times(pings, **options):
    found = ws.match_pings(avenue(), pings, **options).group_by("edge").agg(pl.mean("travel_time"))
    return [dict(found.iter_rows())[edge] for edge in ("bc", "cd", "de")]


def test_dense_pings_time_each_edge():
    found = ws.match_pings(avenue(), pings_along(UNEVEN))
    assert found.columns == ["vehicle", "edge", "time", "travel_time"]
    assert found["edge"].to_list() == ["ab", "bc", "cd", "de", "ef"]
    assert found["time"].to_list() == pytest.approx([0, 20, 60, 70, 100], abs=0.5)
    assert found["travel_time"].to_list() == pytest.approx([20, 40, 10, 30, 20], abs=0.5)
    legs, _ = legs_and_notes(avenue(), pings_along(UNEVEN))
    assert legs.sizes.tolist() == [1] * 5 and legs.share[1:4].tolist() == [1, 1, 1]
    assert legs.cost[1:4] == pytest.approx([40, 10, 30], abs=0.5)


def test_sparse_pings_give_legs_with_the_share_of_each_edge():
    pings = pl.DataFrame({"time": [0, 45, 95], "x": [50, 500, 980], "y": 0})
    legs, _ = legs_and_notes(avenue(), pings)
    assert legs.cost.tolist() == [45, 50] and legs.time.tolist() == [0, 45]
    assert avenue().edge_ids[legs.edge].tolist() == ["ab", "bc", "cd", "cd", "de", "ef"]
    assert legs.share == pytest.approx([0.75, 1, 0.5, 0.5, 1, 0.9])


def test_shares_are_of_cost_where_the_speed_changes_along_an_edge():
    bend = {"shape": [[500.0, 0.0]], "cost_share": [0.8]}
    details = {key: Ragged.of(np.array([1]), np.array(value)) for key, value in bend.items()}
    network = ws.Network.from_edges(
        [0],
        [1],
        [2],
        nodes=[0, 1],
        xy=[(0, 0), (1000, 0)],
        details=details,
        about=About(unit="min"),
    )
    legs, _ = legs_and_notes(network, pl.DataFrame({"time": [0, 90], "x": [250, 750], "y": 0}))
    assert legs.share == pytest.approx([0.9 - 0.4]) and legs.cost == pytest.approx([1.5])


@pytest.mark.parametrize(("interval", "noise"), [(1, 2), (1, 12), (5, 6)])
def test_a_wait_at_a_light_belongs_to_the_edge_before_it(interval, noise):
    pings = fleet_along(pausing(60, at=597), interval, noise)
    assert mean_times(pings) == pytest.approx([20, 80, 20], abs=3)


@pytest.mark.parametrize(("interval", "noise"), [(1, 2), (1, 12), (10, 6), (30, 10)])
def test_a_delivery_is_not_travel(interval, noise):
    legs, notes = legs_and_notes(avenue(), fleet_along(pausing(400), interval, noise))
    assert "Left out 30 stop(s) of over 120 s" in notes
    assert legs.cost.sum() / legs.share.sum() == pytest.approx(20, rel=0.05)


def test_an_edge_with_a_stop_is_timed_without_it_and_the_limit_can_be_set():
    pings = fleet_along(pausing(60), 1, 3)
    assert mean_times(pings, longest_wait=30) == pytest.approx([20, 20, 20], abs=1.5)


def test_a_stop_with_the_tracker_off_is_not_travel():
    pings = pings_along(pausing(200), 2, 2).filter(~pl.col("time").is_between(46, 256))
    legs, notes = legs_and_notes(avenue(), pings)
    assert "Left out 1 stop(s)" in notes and legs.cost.max() < 25


def test_a_crawl_in_a_jam_is_travel():
    jam = [(0, 0, 0), (40, 400, 0), (1040, 600, 0), (1080, 1000, 0)]
    pings = fleet_along(jam, 5, 10, vehicles=10)
    assert "stop(s)" not in legs_and_notes(avenue(), pings)[1]
    assert mean_times(pings)[1] == pytest.approx(1000, rel=0.1)


def test_idling_before_and_after_a_trip_is_not_travel():
    idle = [(0, 100, 0), (90, 100, 0), (170, 900, 0), (260, 900, 0)]
    legs, _ = legs_and_notes(avenue(), fleet_along(idle, 2, 4))
    assert legs.cost.sum() / legs.share.sum() == pytest.approx(20, rel=0.05)


def test_legs_grow_so_that_their_number_is_bounded(monkeypatch):
    pings = fleet_along(UNEVEN, 1, 0.5)
    every, _ = legs_and_notes(avenue(), pings)
    monkeypatch.setattr(matcher, "_MOST_LEGS", 50)
    fewer, _ = legs_and_notes(avenue(), pings)
    assert len(fewer) <= 50 < len(every)
    assert fewer.cost.sum() == pytest.approx(every.cost.sum())
    assert fewer.share.sum() == pytest.approx(every.share.sum())

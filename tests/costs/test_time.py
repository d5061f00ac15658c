"""Dated observations: the week, incidents, lasting changes, and the order in which rows come."""

import copy
import datetime as dt

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, nearest, noisy
from trip_logs import (
    DAY,
    DIAMOND,
    HOUR,
    in_rush,
    learnt,
    notes,
    ring,
    rush_on_ab,
    street_grid,
    timed,
)

import wayshift as ws
from wayshift.costs.findings import change_points
from wayshift.costs.history import History
from wayshift.costs.observations import Trips

START = dt.datetime(2024, 3, 4)  # a Monday


def at(days=0, hours=0, minutes=0):
    return START + dt.timedelta(days=days, hours=hours, minutes=minutes)


def steady(edge, second):
    return 1


def report(router, rows):
    for edge, cost, time in rows.iter_rows():
        router.observe(edge, cost, depart=time)
    return router


def forecasts(router):
    return np.array([router.edge_costs(when) for when in (None, at(21, 8), at(26, 14))])


def test_weekends_are_told_from_weekdays():
    def factor(edge, second):
        return np.where(second % (7 * DAY) < 5 * DAY, rush_on_ab(edge, second), 1 + (edge == 1))

    router = learnt(timed(factor, 12_000, 21 * DAY))
    assert router.edge_costs(at(22, 8))[:2] == pytest.approx([40, 12], rel=0.1)
    assert router.edge_costs(at(26, 8))[:2] == pytest.approx([10, 24], rel=0.1)


@pytest.mark.parametrize("whole_trips", [False, True])
def test_a_public_holiday_where_the_map_lies_is_a_sunday(whole_trips, tmp_path):
    """New York has Memorial Day on 27 May 2024, and Independence Day on Thursday, 4 July."""

    def factor(edge, second):
        day = second // DAY
        return 1 + 2 * (in_rush(second) & (day % 7 < 5) & (day != 84))

    network = street_grid(4)
    log = timed(factor, 20_000, 98 * DAY, 77 * DAY, network)
    if whole_trips:
        edge = log["edge"].to_numpy()
        log = log.drop("edge").with_columns(
            origin=network.tail[edge], destination=network.head[edge]
        )
    ws.learn(ws.TripLog(network, log)).save(tmp_path / "model.npz")
    router = ws.load(tmp_path / "model.npz")
    wednesday, holiday, sunday = (
        router.edge_costs(dt.datetime(2024, 7, day, 8)).mean() for day in (3, 4, 7)
    )
    assert holiday == pytest.approx(sunday, rel=0.01)
    assert wednesday / holiday == pytest.approx(3, rel=0.15)
    assert not change_points(router.belief)


def test_a_jam_is_followed_and_then_fades():
    router = learnt(timed(steady))
    for minute in range(0, 20, 5):
        router.observe("ab", 50, depart=at(7, 9, minute))
    soon, later, next_day = (router.edge_costs(at(7, hour, 20))[0] for hour in (9, 12, 33))
    assert soon > 35 and 10.5 < later < 30 and next_day == pytest.approx(10, rel=0.15)
    assert router.route("a").nodes[1] == "c"
    router.observe("cd", 12, depart=at(8, 9))  # a report on any edge moves the clock
    assert router.route("a").nodes[1] == "b"


def test_a_change_that_keeps_being_confirmed_fades_ever_more_slowly():
    router, left = learnt(timed(steady)), {}
    for hour in range(48):
        router.observe("ab", 30, depart=at(7, hour))
        left[hour] = router.edge_costs(at(7, hour + 12))[0]
    assert left[1] < 14 and left[1] < left[8] < left[16] < 29
    assert left[47] == pytest.approx(30, rel=0.1) == router.edge_costs(at(300))[0]


def incidents_lasting(duration):
    rng, network, slots = np.random.default_rng(0), ring(20), np.arange(0, 10 * DAY, 300)
    factor = np.ones((20, len(slots)))
    for edge in range(20):
        for begin in rng.uniform(0, 10 * DAY, 15):
            factor[edge, (slots >= begin) & (slots < begin + rng.exponential(duration))] = (
                rng.uniform(3, 5)
            )
    rows = {
        "edge": np.repeat(np.arange(20), len(slots)),
        "travel_time": noisy(rng, 10 * factor.ravel(), 0.1),
    }
    log = pl.DataFrame(rows | {"time": np.tile(1_709_510_400 + slots, 20)})
    return learnt(log, network, 0).belief.prior.short_time


def test_the_time_that_incidents_last_is_learnt():
    assert incidents_lasting(900) < 1900 and incidents_lasting(4000) == pytest.approx(4000, rel=0.4)


def test_a_shift_on_thursday_is_not_undone_by_the_only_weekend():
    west = TOWN.xy[TOWN.tail, 0] < np.median(TOWN.xy[:, 0])

    def factor(edge, second):
        return np.where(second < 5 * DAY, 1, 0.85) * (1 + 0.6 * west[edge] * (second > 3.4 * DAY))

    router = ws.learn(ws.TripLog(TOWN, timed(factor, 30_000, network=TOWN)))
    (point,) = change_points(router.belief)
    assert abs(point.when - at(3.4)) < dt.timedelta(hours=2)
    monday = router.edge_costs(at(7, 12)) / TOWN.costs
    assert (monday[west].mean(), monday[~west].mean()) == pytest.approx((1.6, 1), rel=0.06)


def test_a_spike_at_the_end_of_a_log_is_no_shift():
    log = timed(
        lambda edge, second: np.where(
            (edge == 0) & (second > 6.99 * DAY - HOUR) & (second < 6.99 * DAY), 15, 1
        )
    )
    assert learnt(log).edge_costs(at(8, 3))[0] == pytest.approx(10, rel=0.1)


def test_a_young_regional_jam_is_believed_widely_and_fades():
    district = np.isin(np.arange(len(TOWN.costs)), nearest(300)[:300])
    usual = timed(steady, 40_000, 3 * DAY, network=TOWN)
    jam = timed(lambda edge, second: 1 + district[edge], 800, 3 * DAY + HOUR, 3 * DAY, TOWN, seed=1)
    router = ws.adapt(learnt(usual, TOWN, None), ws.TripLog(TOWN, jam))
    unseen = district & ~np.isin(np.arange(len(district)), jam["edge"])
    now, later = (router.edge_costs(when) / TOWN.costs for when in (at(3, 1), at(4, 12)))
    assert np.median(now[unseen]) == pytest.approx(2, rel=0.2) and np.median(later[unseen]) < 1.4
    assert np.median(now[~district]) == pytest.approx(1, abs=0.07)
    assert "A district of" in notes(router) and "% at 2024-03-06 23:5" in notes(router)


@pytest.fixture(scope="module")
def weeks():
    def factor(edge, second):
        return rush_on_ab(edge, second) * np.where((edge == 2) & (second > 12 * DAY), 2, 1)

    log = timed(factor, 6000, 18 * DAY).sort("time")
    return log, forecasts(learnt(log))


def test_many_logs_in_any_order_and_with_overlaps_give_the_costs_of_one(weeks):
    log, wanted = weeks
    router = learnt(log[4000:])
    for part in (log[:2500], log[2000:4500], log, pl.concat([log[:50], log[:50]])):
        router = ws.adapt(router, ws.TripLog(DIAMOND, part))
    assert np.array_equal(forecasts(router), wanted) and router.statistics.count.sum() == len(log)


@pytest.mark.parametrize("shuffled", [False, True])
def test_reports_give_the_costs_of_the_log(weeks, shuffled):
    log, wanted = weeks
    rows = log.sample(fraction=1.0, shuffle=True, seed=0) if shuffled else log
    router = report(ws.solve(DIAMOND, "d"), pl.concat([rows, rows[:100]]))
    assert forecasts(router) == pytest.approx(wanted, rel=1e-6)
    assert router.statistics.count.sum() == len(log)


def test_reports_between_queries_stay_within_two_percent_of_the_log(weeks):
    log, wanted = weeks
    router = learnt(log[:5000])
    for part in log[5000:].iter_slices(10):
        report(router, part).route("a")
    assert router.belief.timeline.fitted < len(log)
    assert forecasts(router) == pytest.approx(wanted, rel=0.02)


def test_a_late_report_counts_at_its_own_time():
    router = learnt(timed(steady))
    rows = pl.DataFrame(
        {
            "edge": "ab",
            "cost": [50.0] * 3 + [10.0] * 3,
            "time": [at(7, 9, m) for m in range(0, 30, 5)],
        }
    )
    in_order, late = (report(copy.deepcopy(router), each) for each in (rows, rows.reverse()))
    assert late.belief.timeline.fitted == 4000
    assert late.edge_costs(at(7, 9, 30)) == pytest.approx(
        in_order.edge_costs(at(7, 9, 30)), rel=1e-4
    )
    assert late.edge_costs()[0] == pytest.approx(10, rel=0.1)


def test_an_older_log_does_not_undo_a_newer_one():
    june = timed(lambda edge, second: 1 + 2 * (edge == 0), 700, 97 * DAY, 90 * DAY)
    router = ws.adapt(learnt(june), ws.TripLog(DIAMOND, timed(steady, 700)))
    assert router.edge_costs() == pytest.approx([30, 12, 10, 12], rel=0.08)


def test_what_probes_and_announcements_showed_outlives_a_later_log():
    first = learnt(timed(lambda edge, second: 1 + in_rush(second)))
    truth = first.edge_costs() * [5, 1, 1, 1]
    router = ws.adapt(first, ws.Simulator(DIAMOND, truth, 0.1), "init", 400)
    router.update(ws.Change(set_costs={"bd": 20}))
    later = timed(lambda edge, second: 1 + in_rush(second), 500, 9 * DAY, 7 * DAY, seed=1)
    router = ws.adapt(router, ws.TripLog(DIAMOND, later.filter(pl.col("edge").is_in(["ac", "cd"]))))
    assert router.edge_costs() / first.edge_costs() == pytest.approx([5, 1, 2, 1], rel=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_merging_rows_is_the_union_of_multisets(seed):
    from collections import Counter

    rng, history, wanted = np.random.default_rng(seed), History.empty(6), Counter()
    for _ in range(3):
        edge, time, cost = rng.integers([[5], [8], [3]], size=(3, 60))
        rows = Counter(zip(edge.tolist(), time.tolist(), cost.tolist(), strict=True))
        costs_at = Counter(row[:2] for row in rows)
        rows = Counter({row: n if costs_at[row[:2]] > 1 else 1 for row, n in rows.items()})
        history, new = history.merged(Trips(edge.astype(np.int32), cost * 1.0, time * 1.0))
        assert Counter(zip(new.edge, new.time, new.cost, strict=True)) == rows - wanted
        wanted |= rows
        owner = np.repeat(np.arange(6), np.diff(history.first))
        assert list(zip(owner, history.time, history.cost, strict=True)) == sorted(
            wanted.elements()
        )

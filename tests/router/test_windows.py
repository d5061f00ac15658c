"""Closures for a window of time, as a router meets them."""

import pickle
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial, reduce

import numpy as np
import polars as pl
import pytest

import wayshift as ws
from wayshift.network.parts import About
from wayshift.network.timetable import Timetable

DAY = partial(datetime, 2024, 3, 4)
WORKS = ws.Change(close_during=[("bridge", (DAY(8), DAY(9)))])
ROADS = ws.Network.from_edges(
    "abb", "bcc", [600, 60, 900], ids=["approach", "bridge", "round"], about=About(unit="s")
)


@pytest.fixture
def clock(monkeypatch):
    now = [DAY(7)]
    monkeypatch.setattr(Timetable, "now", lambda self: now[0])
    return now


@pytest.fixture(params=["solved", "updated", "loaded", "adapted", "copied"])
def router(request, clock, tmp_path):
    if request.param == "adapted":
        return ws.adapt(ws.solve(ROADS, "c"), ROADS.apply(WORKS))
    if request.param == "solved":
        return ws.solve(ROADS.apply(WORKS), "c")
    router = ws.solve(ROADS, "c")
    router.update(WORKS)
    if request.param == "loaded":
        router.set_time(DAY(8, 30))
        router.save(tmp_path / "m.npz")
        return ws.load(tmp_path / "m.npz")
    return pickle.loads(pickle.dumps(router)) if request.param == "copied" else router


def test_an_undated_query_follows_the_clock(router, clock):
    for clock[0], edge in (DAY(7), "bridge"), (DAY(8), "round"), (DAY(9), "bridge"):
        assert router.route("a").edges[-1] == router.next_edge("b") == edge
        assert router.matrix(["b"], ["c"]).item() == pytest.approx(60 if edge == "bridge" else 900)


def test_the_time_can_be_set_and_given_back(router):
    router.set_time("2024-03-04 08:30")
    assert router.route("a").edges[-1] == "round"
    router.set_time(None)
    assert router.route("a").edges[-1] == "bridge"


@pytest.mark.parametrize(
    ("minute", "cost"), [(-12, 660), (-10.5, 1500), (-5, 1500), (35, 1500), (45, 960), (51, 660)]
)
def test_a_dated_trip_meets_the_closure_as_it_passes(router, minute, cost):
    depart = DAY(8) + timedelta(minutes=minute)
    assert router.route("a", depart=depart).cost == pytest.approx(cost, rel=1e-3)
    assert router.route("a", depart=depart.time()).cost == pytest.approx(cost, rel=1e-3)
    assert router.matrix(["a"], ["c"], depart).item() == pytest.approx(cost, rel=1e-3)


def test_a_deadline_allows_for_the_way_round(router):
    route = router.route("a", arrive_by=DAY(8, 40))
    assert route.edges[-1] == "round" and "08:14:50" < route.depart <= "08:15:00"


def test_a_deadline_is_met_by_leaving_before_the_only_way_closes(router):
    router.update(ws.Change(close_edges=["round"]))
    for deadline in DAY(8), DAY(8, 40), DAY(9), "08:40":
        route = router.route("a", arrive_by=deadline)
        assert "07:48:55" < route.depart <= "07:49:00" and route.edges[-1] == "bridge"
    assert router.route("a", depart=DAY(8, 30)).arrive == "09:01:00"


def test_a_trip_waits_a_minute_rather_than_go_round(router, tmp_path):
    route = router.route("a", depart=DAY(8, 49))
    (wait,) = route.waits
    assert route.edges == ["approach", "bridge"] and route.arrive == "09:01:00"
    assert wait == ("bridge", 1, pytest.approx(60, abs=0.5), "09:00:00")
    assert not router.route("a", depart=DAY(8, 51)).waits
    ws.export_routes(router, route, tmp_path / "route.csv")
    rows = pl.read_csv(tmp_path / "route.csv")
    assert rows["wait"].to_list() == [0, wait.cost]
    assert (rows["wait"] + rows["edge_cost"]).sum() == pytest.approx(route.cost)


def test_a_long_wait_absorbs_the_spread_of_the_trip_before_it(clock):
    times = np.random.default_rng(0).gamma(25, 1 / 25, (2, 200)) * [[600], [60]]
    log = pl.DataFrame({"edge": ["approach"] * 200 + ["bridge"] * 200, "duration_s": times.ravel()})
    router = ws.learn(ws.TripLog(ROADS.apply(WORKS + ws.Change(close_edges=["round"])), log))
    route = router.route("a", "c", DAY(8, 30))
    for share in 0.05, 0.95:
        assert route.quantile(share) == pytest.approx(1800 + np.quantile(times[1], share), abs=6)
    assert 1850 < route.interval[0] < route.cost < route.interval[1] < 1870


def test_a_trip_waits_out_closures_that_overlap_or_leave_too_short_a_gap(clock):
    more = [("bridge", (DAY(8, 30), DAY(9, 10))), ("bridge", (DAY(9, 10, 30), DAY(9, 20)))]
    change = WORKS + ws.Change(
        close_edges=["round"], close_during=[*more, ("bridge", "09:15-09:30")]
    )
    assert ws.solve(ROADS.apply(change)).route("b", "c", DAY(8)).arrive == "09:31:00"


def test_no_trip_waits_for_weeks_and_metres_are_not_waited(clock):
    weeks = [("bridge", (DAY(8), DAY(8) + timedelta(days=20)))]
    router = ws.solve(ROADS.apply(ws.Change(close_edges=["round"], close_during=weeks)))
    with pytest.raises(ws.NoRoute, match="every way is closed at that time"):
        router.route("a", "c", DAY(8, 30))
    with pytest.raises(ws.NoRoute, match="it is cut off"):
        router.route("c", "a", DAY(8, 30))
    in_metres = ws.solve(replace(ROADS, about=About(unit="m")).apply(WORKS))
    assert in_metres.route("a", "c", DAY(8, 59)).edges[-1] == "round"


def test_no_departure_is_given_for_a_way_that_closed_days_before():
    closed = ws.Change(close_edges=["round"], close_during=[("bridge", (DAY(8), None))])
    with pytest.raises(ws.NoRoute, match="closed for the day before"):
        ws.solve(ROADS.apply(closed)).route("a", "c", arrive_by=DAY(8) + timedelta(days=3))


@pytest.mark.parametrize("seed", range(8))
def test_the_latest_departure_is_that_found_by_trying_every_minute(seed):
    random = np.random.default_rng(seed)
    network = ws.Network.from_edges(
        "aabbc", "bbccd", 60.0 * random.integers(2, 30, 5), about=About(unit="s")
    )
    spans = np.cumsum(random.integers(1, 25, (5, 6)), axis=1).reshape(5, 3, 2).tolist()
    windows = [
        (edge, [DAY(8) + timedelta(minutes=minute) for minute in span])
        for edge, own in enumerate(spans)
        for span in own
    ]
    router, due = ws.solve(network.apply(ws.Change(close_during=windows)), "d"), DAY(9, 10)
    for minutes in range(200):
        depart = due - timedelta(minutes=minutes, seconds=0.5)
        if router.matrix(["a"], ["d"], depart).item() < 60 * minutes + 0.5:
            break
    assert router.route("a", arrive_by=due).depart >= f"{depart:%H:%M:%S}"
    found = datetime.fromisoformat(f"2024-03-04 {router.route('a', arrive_by=due).depart}")
    assert found + timedelta(seconds=router.route("a", depart=found).cost) <= due


def test_opening_lifts_a_window_and_the_end_of_one_lifts_no_other_closure(router, clock):
    clock[0] = DAY(8, 30)
    router.update(ws.Change(open_edges=["bridge"]))
    assert router.route("a").edges[-1] == "bridge"
    router.update(WORKS + ws.Change(close_edges=["bridge"]))
    clock[0] = DAY(10)
    assert router.route("a").edges[-1] == "round"


def test_a_road_that_is_closed_at_the_start_may_be_open_on_arrival(clock):
    router = ws.solve(ROADS.apply(WORKS + ws.Change(close_edges=["round"])))
    costs = router.matrix(["a", "b"], ["c"], DAY(8, 55))
    np.testing.assert_allclose(costs, [[660], [360]], rtol=1e-3)


def test_a_log_on_an_older_network_lifts_no_window(router, tmp_path):
    (log := tmp_path / "log.csv").write_text("edge,travel_time\napproach,610\n")
    later = ws.adapt(router, ws.TripLog(ROADS, log))
    assert later.route("a", depart=DAY(8)).edges[-1] == "round"


def test_announced_hours_outlast_saving_and_a_log_until_the_road_is_opened(tmp_path):
    ws.solve(ROADS.apply(ws.Change(close_during=[("bridge", "08:00-09:00")]))).save(tmp_path / "m")
    (log := tmp_path / "log.csv").write_text("edge,travel_time\napproach,610\n")
    router = ws.adapt(ws.load(tmp_path / "m"), ws.TripLog(ROADS, log))
    assert router.route("a", "c", DAY(8)).edges[-1] == "round"
    router.update(ws.Change(open_edges=["bridge"]))
    router.save(tmp_path / "m")
    for each in router, ws.load(tmp_path / "m"):
        assert each.route("a", "c", DAY(8)).edges[-1] == "bridge"
        assert each.route("a", "c", "08:00").edges[-1] == "bridge"


@pytest.mark.parametrize("window", ["whenever", (1, 2), "2024-13-01/", (DAY(9), DAY(8))])
def test_a_window_must_make_sense(window):
    with pytest.raises(ws.InputError):
        ws.Change(close_during=[("bridge", window)])


@pytest.mark.parametrize("seed", range(5))
def test_routes_and_matrices_arrive_as_early_as_a_label_correcting_search(seed):
    random = np.random.default_rng(seed)
    tails = np.repeat(np.arange(12), 3)
    costs = random.uniform(60, 600, 36)
    network = ws.Network.from_edges(tails, (tails + np.tile([1, 4, 11], 12)) % 12, costs)
    spans = np.sort(random.uniform(-900, 2400, (12, 2))).tolist()
    windows = dict(zip(random.choice(36, 12, replace=False).tolist(), spans, strict=True))
    dated = {e: [DAY(8) + timedelta(seconds=s) for s in span] for e, span in windows.items()}
    router = ws.solve(network.apply(ws.Change(close_during=dated)))
    matrix = router.matrix(range(12), depart=DAY(8))

    def through(edge, time):
        start, end = windows.get(edge, (np.inf, np.inf))
        return (end if start - costs[edge] < time < end else time) + costs[edge]

    for a in range(12):
        earliest = np.where(np.arange(12) == a, 0.0, np.inf)
        for edge in [*range(36)] * 12:
            head = network.head[edge]
            earliest[head] = min(earliest[head], through(edge, earliest[tails[edge]]))
        np.testing.assert_allclose(matrix[a], earliest, rtol=1e-4)
        for b in range(12):
            route = router.route(a, b, depart=DAY(8))
            driven = reduce(lambda time, edge: through(edge, time), route.edges, 0.0)
            assert (matrix[a, b], driven) == pytest.approx((route.cost, route.cost), rel=1e-4)

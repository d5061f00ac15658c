"""Costs by time of day, and routes that set out at a given time."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from builders import random_multigraph, with_factors
from trip_logs import (
    DAY,
    DIAMOND,
    HOUR,
    in_rush,
    learnt,
    ring,
    rows_of,
    rush_on_ab,
    timed,
)

import wayshift as ws


@pytest.fixture
def router():
    return learnt(timed(rush_on_ab))


def ways(router):
    return "".join(router.route("a", depart=at).nodes[1] for at in ("03:00", "08:15"))


def test_the_route_depends_on_the_departure(router):
    assert ways(router) == "bc" and router.route("a").depart is None
    route = router.route("a", "b", depart="8:15 am")
    assert route.interval[0] < 40 < route.interval[1] < 50
    assert (route.depart, route.arrive) == ("08:15:00", f"08:15:{round(route.cost)}")
    for same in (dt.time(8, 15), dt.datetime(2024, 3, 11, 8, 15), "2024-03-11T08:15", "08:15:00"):
        assert router.route("a", "b", depart=same) == route  # the Monday after the log


@pytest.mark.parametrize("depart", ["25:00", "8", 8, "08:61", "13:00 pm", "", "2024-03-04"])
def test_an_unclear_departure_is_refused(router, depart):
    with pytest.raises(ws.InputError, match="not a time of day"):
        router.route("a", depart=depart)


def test_a_router_that_knows_no_times_of_day_sets_out_on_its_constant_costs():
    log = timed(rush_on_ab, 50)
    for rows in (log.drop("time"), log.with_columns(log["time"].dt.date())):
        router = learnt(rows)
        route, usual = router.route("a", depart="08:00"), router.route("a")
        assert (route.edges, route.cost, route.depart) == (usual.edges, usual.cost, "08:00:00")
        assert router.edge_costs("08:00").tolist() == router.edge_costs().tolist()
        assert router.matrix(["a"], ["d"], "08:00").item() == pytest.approx(usual.cost)
        with pytest.raises(ws.InputError, match="not a time of day"):
            router.edge_costs("soon")


def test_the_edges_of_an_exported_route_cost_what_they_do_at_its_time(router, tmp_path):
    route = router.route("a", "b", depart="08:15")
    ws.export_routes(router, [route, router.route("a", "b")], tmp_path / "routes.csv")
    rows = pl.read_csv(tmp_path / "routes.csv")
    assert rows["edge_cost"].to_list() == pytest.approx(rows["route_cost"].to_list())
    assert rows["edge_cost"][0] > 2 * rows["edge_cost"][1]


def test_a_zoned_departure_moves_to_the_logs_zone():
    router = learnt(timed(rush_on_ab), timezone="Asia/Tokyo")
    assert router.route("a", depart="2024-03-04T23:15Z").depart == "08:15:00"


def test_a_trip_moves_through_the_periods_and_past_midnight():
    factor = np.ones((2, 24))
    factor[1, 0] = 3
    router = with_factors(ws.Network.from_edges("ab", "bc", [20, 20]), "c", factor)
    # The second edge is entered at 23:50. Half of it is left at midnight, and takes 30 minutes.
    route = router.route("a", depart="23:30")
    assert (route.cost, route.arrive) == (pytest.approx(60), "00:30:00")
    assert router.route("c", depart="23:30").edges == []
    endless = with_factors(ws.Network.from_edges("a", "b", [1e15]), "b", factor[1:])
    assert endless.route("a", depart="00:00").cost == pytest.approx(1e15 * 24 / (23 + 1 / 3))


def arrival(network, factor, edge, now):
    """By hand: go on through one period of six hours after another."""
    left = network.costs[edge]
    while True:
        pace, room = factor[edge, int(now // 6) % 4], 6 - now % 6
        if left * pace <= room:
            return now + left * pace
        left, now = left - room / pace, now + room


@pytest.mark.parametrize("seed", range(12))
def test_timed_routes_are_legal_and_the_quickest(seed):
    rng = np.random.default_rng(seed)
    network, goal = random_multigraph(rng)
    factor = rng.choice([0.5, 1, 2, 8], (len(network.costs), 4))
    router = with_factors(network, goal, factor, unit="h")
    router.update(ws.Change(close_edges=[4, 5, 6]))
    banned, open_edges = (
        set(map(tuple, network.banned.tolist())),
        np.flatnonzero(router.network.usable),
    )

    def onward(edge):
        node = network.head[edge]
        return [
            e
            for e in open_edges[network.tail[open_edges] == node]
            if (edge, e) not in banned and not network.zones[node]
        ]

    for origin in set(range(12)) - {goal}:
        ends, queue = {}, [(edge, 5.0) for edge in open_edges[network.tail[open_edges] == origin]]
        while queue:
            edge, now = queue.pop(0)
            if (now := arrival(network, factor, edge, now)) < ends.get(edge, np.inf):
                ends[edge] = now
                queue += [(following, now) for following in onward(edge)]
        if not (best := [now for edge, now in ends.items() if network.head[edge] == goal]):
            with pytest.raises(ws.NoRoute):
                router.route(origin, depart="05:00")
            continue
        route = router.route(origin, depart="05:00")
        assert route.cost == pytest.approx(min(best) - 5) and route.nodes[-1] == goal
        assert all(b in onward(a) for a, b in zip(route.edges, route.edges[1:], strict=False))


def test_thin_data_borrows_from_other_edges_and_periods():
    network = ring(200)
    log = timed(lambda edge, second: 1 + in_rush(second), 3000, network=network, noise=0.3)
    router = learnt(log.filter(log["edge"] != 0), network, 0)
    for depart, truth in (("08:00", 20), ("13:00", 10)):
        errors = router.edge_costs(depart) / truth - 1
        assert abs(errors[0]) < 0.1 and np.sqrt(np.mean(errors**2)) < 0.08

    def wave(edge, second):
        return np.exp(0.6 * np.sin(2 * np.pi * second / DAY + edge))

    log = timed(wave, 6000, network=network)
    router = learnt(log.filter(log["time"].dt.hour() != 8), network, 0)
    truth = 10 * wave(np.arange(200), 8.5 * HOUR)
    assert np.std(router.edge_costs("08:30") - truth) < 0.4 * np.std(router.edge_costs() - truth)


def test_one_edges_rush_is_not_put_on_edges_never_logged():
    log = timed(rush_on_ab)
    assert ways(learnt(log.filter(log["edge"] == "ab"))) == "bc"


def test_periods_survive_saving_adapting_and_updates(router, tmp_path):
    router.save(tmp_path / "model.npz")
    loaded = ws.load(tmp_path / "model.npz")
    assert loaded.route("a", depart="08:15") == router.route("a", depart="08:15")
    ids = ["da", "cd", "bd", "ac", "ab"]
    reordered = ws.Network.from_edges("dcbaa", "addcb", [5, 12, 10, 12, 10], ids=ids)
    for world in (reordered, ws.TripLog(DIAMOND, rows_of(cd=[12, 12])), ws.Simulator(DIAMOND)):
        assert ways(ws.adapt(loaded, world, steps=20)) == "bc"
    loaded.update(ws.Change(close_nodes=["c"]))
    assert ways(loaded) == "bb"
    loaded.update(ws.Change(open_nodes=["c"]))
    assert ways(loaded) == "bc"


def test_periods_survive_opening_a_wall():
    grid = ws.Network.from_grid([[True, False, True], [True, True, True]])
    router = learnt(timed(lambda e, second: 1 + in_rush(second), network=grid), grid, (2, 0))
    router.update(ws.Change(open_nodes=[(1, 0)]))
    assert router.route((0, 0), depart="08:00").nodes == [(0, 0), (1, 0), (2, 0)]


def test_a_log_of_the_known_rush_alone_changes_nothing(router):
    log = timed(rush_on_ab, 400, 9 * HOUR, 7 * HOUR, seed=1)
    adapted = ws.adapt(router, ws.TripLog(DIAMOND, log))
    for at in ("03:00", "08:00"):
        assert adapted.edge_costs(at) == pytest.approx(router.edge_costs(at), rel=0.1)
    assert adapted.changed_edges == []
    for _ in range(5):
        router.observe("ab", 40, depart="08:00")
    assert ways(router) == "bc"


def test_a_log_of_other_hours_adds_to_the_periods():
    night = learnt(timed(rush_on_ab, 800, 6 * HOUR))
    both = ws.adapt(night, ws.TripLog(DIAMOND, timed(rush_on_ab, 400, 9 * HOUR, 7 * HOUR)))
    assert [both.edge_costs(at)[0] for at in ("03:00", "08:00")] == pytest.approx(
        [10, 40], rel=0.15
    )


def test_a_rush_that_has_gone_is_unlearnt(router):
    assert ways(ws.adapt(router, ws.TripLog(DIAMOND, timed(lambda e, second: 1, seed=2)))) == "bb"

"""Which edges the pings are matched to."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
import shapely
from ping_logs import avenue, legs_and_notes, pings_along, streets
from scipy.signal import lfilter
from scipy.sparse import csgraph, csr_array

import wayshift as ws
from wayshift.core.jit import kernel
from wayshift.geo.matching import calibration, paths
from wayshift.geo.matching.candidates import MOST, find_candidates, hash_segments, new_candidates
from wayshift.geo.matching.matcher import Matcher
from wayshift.geo.matching.model import MatchingPrior
from wayshift.geo.matching.pings import Pings
from wayshift.geo.matching.roads import on_plane, plane_roads
from wayshift.geo.roads import line_strings, road_lines
from wayshift.geo.town import town
from wayshift.network.parts import About
from wayshift.network.ragged import Ragged
from wayshift.worlds.tracker import DrivenTrips

# Two ways from b to c, equally long: by n in the north and by s in the south.
FORK = {
    "a": (0, 0),
    "b": (300, 0),
    "n": (500, 150),
    "s": (500, -150),
    "c": (700, 0),
    "d": (1000, 0),
}
WAYS = ["ab", "bn", "nc", "bs", "sc", "cd"]
ACROSS = pl.DataFrame({"time": [0, 10, 90, 100], "x": [20, 120, 880, 980], "y": 0})


def edges_of(network, pings):
    return ws.match_pings(network, pings)["edge"].to_list()


def town_trips(network, count=60):
    random = np.random.default_rng(1)
    routes = []
    for goal, origin in random.choice(network.node_ids, (count, 2)):
        habits = network.costs * random.lognormal(0, 0.3, len(network.costs))
        routes.append(ws.solve(network.restated(costs=habits), goal).route(origin).edges)
    routes = [route for route in routes if len(route) > 5]
    edges = Ragged.of(np.array(list(map(len, routes))), np.concatenate(routes))
    seconds = network.costs[edges.values] * random.lognormal(0.2, 0.2, len(edges.values))
    waits = 30.0 * (random.random(len(seconds)) < 0.1)
    return DrivenTrips(edges, np.zeros(len(routes)), seconds, waits, np.full(len(seconds), 0.9))


@kernel
def candidates_of(roads, cells, point, radius, found):
    return find_candidates(roads, cells, point, radius, found)


@pytest.mark.parametrize("radius", [20.0, 70.0, 400.0])
def test_candidates_are_the_nearest_edges_as_shapely_finds_them(radius):
    network = town()
    roads, found = plane_roads(network), new_candidates(len(network.edges))
    lines = line_strings(road_lines(network, np.arange(len(network.edges))))
    cells = hash_segments(roads, radius)
    for x, y in np.random.default_rng(0).uniform(0, 3000, (100, 2)):
        count = candidates_of(roads, cells, complex(x, y), radius, found)
        distance, edges = shapely.distance(lines, shapely.Point(x, y)), found.edge[:count]
        assert np.allclose(np.sort(distance[edges]), np.sort(distance[distance <= radius])[:MOST])
        assert np.allclose(found.squared[:count], distance[edges] ** 2)
        along = shapely.line_locate_point(lines[edges], shapely.Point(x, y))
        assert np.allclose(found.offset[:count], along)


def test_degrees_become_metres_across_the_date_line():
    xy = np.array([(179.999, -17.0), (-179.999, -17.0), (179.999, -17.002)])
    about = About(geographic=True)
    network = ws.Network.from_edges([0, 0], [1, 2], [1, 1], nodes=range(3), xy=xy, about=about)
    point = on_plane(network, xy)
    assert np.abs(point[1:] - point[0]) == pytest.approx([212.97, 221.34], abs=0.05)  # WGS 84


@pytest.mark.parametrize(
    ("noise", "interval", "most"), [(3, 1, 0.01), (15, 1, 0.02), (15, 10, 0.03), (10, 45, 0.2)]
)
def test_noisy_trips_through_a_town_are_recovered_and_so_is_the_noise(noise, interval, most):
    network = town()
    trips = town_trips(network)
    pings = trips.pings(network, interval, noise, np.random.default_rng(0))
    vehicle, _, done = trips.progress(interval)
    last, owner = done[np.flatnonzero(np.diff(vehicle, append=-1))], trips.paths.owners
    seen = np.arange(len(owner)) + 0.5 <= last[owner]
    truth = Counter(zip(owner[seen].tolist(), trips.paths.values[seen].tolist(), strict=True))
    found = Counter(ws.match_pings(network, pings).select("vehicle", "edge").iter_rows())
    assert ((truth - found) + (found - truth)).total() < most * truth.total()
    said = legs_and_notes(network, pings)[1].split("noise of about ")[1].split()[0]
    assert float(said) == pytest.approx(noise, rel=0.25)


@pytest.mark.parametrize("correlation", [0.0, 0.25])
def test_errors_that_last_weigh_less(correlation):
    errors = lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=(400, 100)))
    effective = errors.var() / errors.mean(axis=1).var() / 100
    assert calibration._trust(errors.ravel()) == pytest.approx(effective, rel=0.15)


def test_without_the_terms_for_turns_and_time_a_route_is_scipys_shortest():
    network = town()
    length = plane_roads(network).length
    best = csgraph.dijkstra(csr_array((length, (network.tail, network.head))))
    pairs = np.random.default_rng(0).permutation(np.argwhere((best > 600) & (best < 1200)))[:50]
    time = np.column_stack([np.zeros(50), best[tuple(pairs.T)] / 10]).ravel()
    pings = Pings(np.arange(100) // 2, time, on_plane(network, network.xy[pairs.ravel()]), time)
    plain = MatchingPrior(turn=0.0, junction=0.0, early=0.0, late=0.0)
    (found,) = Matcher(network, pings, length, prior=plain).traversals()
    assert np.allclose(np.bincount(found.track, length[found.edge]), best[tuple(pairs.T)])


@pytest.mark.parametrize(("banned", "taken"), [("bn", "bs"), ("bs", "bn")])
def test_a_banned_turn_or_a_closed_road_is_not_guessed(banned, taken):
    assert taken in edges_of(streets(FORK, WAYS, banned_turns=[("ab", banned)]), ACROSS)
    assert taken in edges_of(streets(FORK, WAYS).apply(ws.Change(close_edges=[banned])), ACROSS)


def test_a_closed_road_that_was_plainly_driven_is_matched():
    closed = streets(FORK, WAYS).apply(ws.Change(close_edges=["bn"]))
    north = pings_along([(0, 0, 0), (30, 300, 0), (55, 500, 150), (80, 700, 0), (110, 1000, 0)])
    assert edges_of(closed, north) == ["ab", "bn", "nc", "cd"]


@pytest.mark.parametrize(("slow", "taken"), [("bn", "bs"), ("bs", "bn")])
def test_learnt_speeds_choose_between_routes(slow, taken):
    network = streets(FORK, WAYS)
    seconds = [
        cost / 10 * (4 if way == slow else 1) for way, cost in zip(WAYS, network.costs, strict=True)
    ]
    log = pl.DataFrame({"edge": WAYS * 20, "travel_time_s": seconds * 20})
    router = ws.learn(ws.TripLog(network, log))
    assert taken in edges_of(router, ACROSS)
    after = ws.adapt(router, ws.TripLog(network, ACROSS))
    more = after.statistics.count - router.statistics.count
    assert more[WAYS.index(taken)] > 0 == more[WAYS.index(slow)]


@pytest.mark.parametrize(("side", "taken"), [(150, "bn"), (-150, "bs")])
def test_an_unclear_trip_follows_the_habit_of_the_fleet(side, taken):
    way = [(0, 0, 0), (30, 300, 0), (55, 500, side), (80, 700, 0), (110, 1000, 0)]
    fleet = [pings_along(way, 1, 2, str(vehicle), vehicle) for vehicle in range(10)]
    unclear = ACROSS.cast(pl.Float64).with_columns(pl.col("time") + 500, vehicle=pl.lit("late"))
    found = ws.match_pings(streets(FORK, WAYS), pl.concat([*fleet, unclear], how="diagonal"))
    assert taken in found.filter(vehicle="late")["edge"]


def test_jitter_at_a_standstill_drives_nowhere():
    waits = [(0, 0, 0), (40, 400, 0), (1240, 400, 0), (1300, 1000, 0)]
    for seed in range(5):
        found = edges_of(avenue(), pings_along(waits, 1, 8, seed=seed))
        assert found == ["ab", "bc", "cd", "de", "ef"]


def test_a_real_u_turn_is_kept():
    there_and_back = pings_along([(0, 0, 0), (40, 400, 0), (80, 0, 0)], 2, 4)
    assert edges_of(avenue(), there_and_back) == ["ab", "bc", "cb", "ba"]


def test_one_wild_ping_is_passed_over():
    pings = pings_along([(0, 0, 0), (100, 1000, 0)], 5, 3)
    pings[10, "y"] = 900.0
    assert edges_of(avenue(), pings) == ["ab", "bc", "cd", "de", "ef"]
    assert "Left out 1 ping(s) far from the route" in legs_and_notes(avenue(), pings)[1]


def test_a_stretch_off_the_map_is_counted_and_not_bridged():
    away = [(0, 0, 0), (40, 400, 0), (70, 400, 300), (90, 600, 300), (120, 600, 0), (160, 1000, 0)]
    pings = pings_along(away, 2, 3)
    assert edges_of(avenue(), pings) == ["ab", "bc", "de", "ef"]
    legs, notes = legs_and_notes(avenue(), pings)
    assert 35 <= int(notes.split("Left out ")[1].split(" ping(s) off the map")[0]) <= 39
    assert legs.cost.max() < 25


def test_pings_from_far_away_sway_no_estimate():
    ours = pings_along([(0, 0, 0), (100, 1000, 0)], 5, 3)
    abroad = pings_along([(200, 1e7, 0), (900, -1e7, 1e7)], 5)
    alone, mixed = (legs_and_notes(avenue(), each)[0] for each in (ours, pl.concat([ours, abroad])))
    assert mixed.cost == pytest.approx(alone.cost, abs=0.5)


def test_no_route_is_guessed_over_a_long_gap():
    parts = [[(0, 0, 0), (20, 200, 0)], [(2000, 800, 0), (2020, 1000, 0)]]
    pings = pl.concat(pings_along(part) for part in parts)
    assert edges_of(avenue(), pings) == ["ab", "ef"]
    assert "over 1 long gap(s)" in legs_and_notes(avenue(), pings)[1]


def test_a_robot_is_followed_round_the_racks():
    free = np.ones((7, 12), bool)
    free[1:6, 1:11] = False
    network = ws.Network.from_grid(free)
    pings = pings_along([(0, 0, 0), (22, 11, 0), (34, 11, 6), (44, 6, 6)], 3, 0.1)
    heads = [network.heads[edge] for edge in edges_of(network, pings)]
    along = [(x, 0) for x in range(1, 12)] + [(11, y) for y in range(1, 7)]
    assert heads == along + [(x, 6) for x in (10, 9, 8, 7)]


def test_pings_a_hundred_cells_apart_are_joined():
    network = ws.Network.from_grid(np.ones((3, 401), bool), moves=8)
    assert len(edges_of(network, pings_along([(0, 0, 1), (40, 400, 1)], 10))) == 400


def test_a_full_lattice_changes_little(monkeypatch):
    network = town()
    pings = town_trips(network, 20).pings(network, 2, 5, np.random.default_rng(0))
    whole = ws.match_pings(network, pings)
    monkeypatch.setattr(paths, "_STATES", 300)
    cramped = ws.match_pings(network, pings)
    keys = [set(found.select("vehicle", "edge").iter_rows()) for found in (whole, cramped)]
    assert len(keys[0] ^ keys[1]) < 0.02 * len(whole)

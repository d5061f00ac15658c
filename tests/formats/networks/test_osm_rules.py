"""Lawful car routes on OpenStreetMap and OSMnx maps."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import networkx as nx
import numpy as np
import osmium
import pytest
from osm_maps import STEP, node, read, rule, way

import wayshift as ws
from wayshift.network.lawful import U_TURN
from wayshift.network.speeds import speed_limit

MONDAY = partial(datetime, 2024, 3, 4)


@pytest.fixture
def osm(tmp_path):
    return partial(read, tmp_path)


@pytest.fixture
def town(osm):
    """From 10 to 50, by Short through 30 or round by Long."""

    def build(short="", *more):
        ends = way(1, [10, 20]), way(4, [40, 50])
        roads = way(2, [20, 30, 40], f"name=Short,{short}"), way(3, [20, 25, 45, 40], "name=Long")
        return osm(*ends, *roads, *more)

    return build


def ways(network, origin, goal):
    edges = ws.solve(network).route(origin, goal).edges
    return [int(w) for edge in edges for w in network.details["way"][network.edges.find(edge)]]


@pytest.mark.parametrize(
    ("extra", "passable"),
    [
        *((f"barrier={kind}", False) for kind in ("log", "guard_rail", "yes", "kerb", "novel")),
        *((f"barrier={kind}", True) for kind in ("gate", "toll_booth", "cattle_grid", "no")),
        ("barrier=gate,locked=yes", False),
        ("barrier=swing_gate", False),
        ("barrier=swing_gate,motor_vehicle=yes", True),
        ("access=no", False),
        ("barrier=kerb,kerb=lowered", True),
        ("barrier=bollard,motorcar=yes", True),
        ("barrier=height_restrictor,maxheight=1.2", False),
        ("barrier=height_restrictor,maxheight=2.4", True),
        ("barrier=gate,access=destination", False),
    ],
)
def test_a_node_lets_a_car_through_only_if_it_is_known_to(town, extra, passable):
    network = town("", node(30, extra))
    assert (2 in ways(network, 10, 50)) == passable


@pytest.mark.parametrize(
    ("extra", "passable"),
    [
        ("smoothness=impassable", False),
        ("highway=road", False),
        ("highway=road,motorcar=yes", True),
        ("construction=yes", False),
        ("construction=minor", True),
        ("hov=designated", False),
        ("hov:lanes=designated|designated", False),
        ("hov:lanes=designated|yes", True),
        ("hov:lanes:forward=designated", False),
        ("hov:lanes:backward=designated", True),
        ("access=official", False),
        ("width=1.5", False),
        ("width=3", True),
        ("maxwidth=1.2", False),
        ("maxheight=6'", False),
        ("maxheight=7 ft", True),
        ("maxheight=default", True),
        ("maxweight=1500 kg", False),
        ("maxweight=3.5", True),
        ("motor_vehicle=destination", False),
        ("access=customers", False),
        ("access=destination,motorcar=yes", True),
        ("access:conditional=no @ (when flooded)", True),
        ("access:conditional=no @ snow", True),
        ("access:conditional=no @ &quot;after 2 days of rain&quot;", True),
        ("access:conditional=no @ (Mo-Su AND wet)", True),
        ("access:conditional=no @ (axleload&gt;5)", True),
        ("access:conditional=no @ (occupants&lt;2)", False),
        ("access:conditional=no @ (7 till late)", False),
        ("access:conditional=destination @ snow", True),
        ("access:conditional=no @ (weight&gt;7.5)", True),
        ("access=no,access:conditional=yes @ (on market days)", False),
        ("motorcar=yes,vehicle:conditional=no @ snow", True),
    ],
)
def test_through_traffic_keeps_off_ways_that_are_not_for_it(town, extra, passable):
    assert (2 in ways(town(extra), 10, 50)) == passable


def test_a_road_for_local_access_serves_its_own_places_and_those_behind_it(town):
    network = town("access=destination", way(5, [30, 31]), way(6, [31, 32]), way(7, [31, 41]))
    assert ways(network, 10, 50) == [1, 3, 4]
    assert ways(network, 10, 32) == [1, 2, 5, 6]
    assert ways(network, 32, 50) == [6, 5, 2, 4]


@pytest.mark.parametrize("seed", range(10))
def test_local_access_cuts_no_place_off(osm, seed):
    random = np.random.default_rng(seed)
    ends = [
        (n, n + step) for n in range(10, 45) for step in (1, 10) if n % 10 < 4 and n + step < 45
    ]
    kinds = random.choice(["", "oneway=yes", "access=destination"], len(ends), p=[0.4, 0.2, 0.4])
    roads = list(zip(range(1, 99), ends, kinds.tolist(), strict=False))
    graph = nx.DiGraph([*ends, *((b, a) for _, (a, b), kind in roads if "oneway" not in kind)])
    network = osm(*(way(*road) for road in roads))
    main = max(nx.strongly_connected_components(graph), key=len) & set(network.node_ids.tolist())
    assert np.isfinite(ws.solve(network).matrix(sorted(main))).all()


def test_a_u_turn_is_made_only_at_a_dead_end_and_takes_time(osm):
    roads = way(1, [10, 20]), way(2, [20, 30]), way(3, [30, 50]), way(4, [20, 21]), way(5, [30, 31])
    network = osm(*roads, rule(1, 20, 4, "restriction=no_left_turn"))
    route = ws.solve(network, 21).route(10)
    assert route.nodes == [10, 20, 30, 31, 30, 20, 21]
    assert route.cost == pytest.approx(6 * STEP / (30 / 3.6) + U_TURN, rel=1e-5)
    assert ws.solve(network, 30).route(31).cost == pytest.approx(STEP / (30 / 3.6), rel=1e-5)
    slower = network.apply(ws.find_change(network, "factor", 2, ways=[1, 2, 3, 4, 5]))
    assert ws.solve(slower, 21).route(10).cost == pytest.approx(2 * route.cost - U_TURN)


@pytest.mark.parametrize("block", [0.02, 0.3, 3])
def test_a_u_turn_far_from_a_restriction_takes_time_too(tmp_path, block):
    """A long road leads to junctions `block` thousandths of a degree apart, with one-way exits."""
    xs = {100 + at: x / 1000 for at, x in enumerate([-1, 0, *(6 + block * at for at in range(60))])}
    nodes = "".join(
        f'<node id="{id + north}" lon="{x}" lat="{north / 1e5}"/>'
        for id, x in xs.items()
        for north in (0, 100)
    )
    roads = [way(1, [100, 101]), way(2, list(xs)[1:]), way(3, [101, 201])]
    roads += [way(id, [id, id + 100], "oneway=yes") for id in list(xs)[2:]]
    network = read(tmp_path, *roads, rule(1, 101, 3, "restriction=no_left_turn"), nodes=nodes)
    route = ws.solve(network, 201).route(100)
    assert route.nodes == [100, 101, 102, 103, 102, 101, 201]
    assert route.cost == pytest.approx((14 + 2 * block) * STEP / (30 / 3.6) + U_TURN, rel=1e-5)


def test_turning_round_in_a_crossing_does_not_undo_its_restriction(osm):
    oneway = {1: [11, 21], 2: [21, 41, 42, 22], 3: [22, 12]}
    roads = [way(id, nodes, "oneway=yes") for id, nodes in oneway.items()]
    network = osm(*roads, way(4, [21, 22]), rule(1, [4], 3, "restriction=no_u_turn"))
    assert ways(network, 11, 12) == [1, 2, 3]


def ferry(id, nodes, extra):
    return way(id, nodes, f"route=ferry,{extra}").replace('k="highway"', 'k="was"')


@pytest.mark.parametrize("duration", ["00:20", "20", "0:20:00", "PT20M"])
def test_a_car_ferry_takes_its_duration_and_five_minutes_to_board(osm, duration):
    def crossing(extra):
        return ws.solve(osm(way(1, [10, 20]), ferry(2, [20, 33, 40], extra), way(3, [40, 50])))

    cost = crossing(f"motorcar=yes,duration={duration}").route(10, 50).cost
    assert cost == pytest.approx(300 + 1200 + 2 * STEP / (30 / 3.6), rel=1e-5)
    with pytest.raises(ws.NoRoute):
        crossing("foot=yes").route(10, 50)


def test_a_car_waits_half_the_interval_once_for_a_ferry_mapped_in_two_parts(osm):
    tags = "motorcar=yes,duration=10,interval=01:00"
    parts = ferry(2, [20, 33], tags), ferry(4, [33, 40], tags)
    costs = ws.solve(osm(way(1, [10, 20]), *parts, way(3, [40, 50]))).matrix([10, 50])
    assert costs[0, 1] == pytest.approx(1800 + 1200 + 2 * STEP / (30 / 3.6), rel=1e-5)
    assert costs[1, 0] == pytest.approx(costs[0, 1])


@pytest.mark.parametrize(
    ("extra", "there", "back"),
    [  # the hours of an average week at 30 km/h, of a road that is otherwise at 60
        ("maxspeed:conditional=30 @ (22:00-06:00)", 56, 56),
        ("maxspeed:conditional=30 @ (Mo-Fr 07:00-17:00; SH off)", 50, 50),
        ("maxspeed:conditional=30 @ (06:00-18:00); 60 @ (Sa-Su)", 60, 60),
        ("maxspeed:forward:conditional=30 @ Su", 24, 0),
        ("maxspeed:conditional=30 @ Su,maxspeed:backward=60", 24, 0),
        ("maxspeed:conditional=30 @ (2001 Jan 01-2001 Jun 01)", 0, 0),
        ("maxspeed:conditional=30 @ (2020 Jan 01-2999 Dec 31)", 0, 0),
        ("maxspeed:conditional=30 @ (Apr 01-Jun 30)", 42, 42),  # 13 weeks of 52
        ("maxspeed:conditional=30 @ autumn", 42, 42),
        ("maxspeed:conditional=30 @ wet; 30 @ (weight>7.5); fast @ Mo", 0, 0),
    ],
)
def test_timed_speed_limits_give_the_mean_time_over_any_year(osm, extra, there, back):
    costs = ws.solve(osm(way(1, [10, 20], f"maxspeed=60,{extra}"))).matrix([10, 20])
    expected = [3.6 * STEP * (slow / 30 + (168 - slow) / 60) / 168 for slow in (there, back)]
    assert [costs[0, 1], costs[1, 0]] == pytest.approx(expected, rel=1e-5)


def test_opening_a_street_lifts_announced_hours_but_not_the_maps_own(town):
    network = town("motor_vehicle:conditional=no @ (07:00-10:00)")
    short = ws.find_change(network, streets=["Short"]).close_edges
    timed = network.apply(ws.Change(close_during=[(edge, "12:00-14:00") for edge in short]))
    opened = timed.apply(ws.Change(open_edges=short))
    assert [ways(timed.at(MONDAY(hour)), 20, 40) for hour in (8, 13)] == [[3], [3]]
    assert [ways(opened.at(MONDAY(hour)), 20, 40) for hour in (8, 13)] == [[3], [2]]


@pytest.mark.parametrize(
    ("code", "speed"), [("DE:rural", 100), ("GB:nsl_single", 96.56064), ("RU:urban", 60)]
)
def test_national_speed_codes(code, speed):
    assert speed_limit(code) == pytest.approx(speed)


@pytest.mark.parametrize(
    ("extra", "there", "back"),
    [
        ("motor_vehicle:conditional=no @ (07:00-10:00)", [3, 2], [3, 2]),
        ("motor_vehicle:conditional=no @ (2020 Jan 01-2035 Dec 31)", [3, 3], [3, 3]),
        ("access=no,access:conditional=yes @ (Mo-Fr 07:00-10:00)", [2, 3], [2, 3]),
        ("access:conditional=no @ (Mo-Fr AND 07:00-10:00)", [3, 2], [3, 2]),
        ("access:conditional=no @ (Mo-Fr 07:00-10:00; SH off)", [3, 2], [3, 2]),
        ("access:conditional=destination @ (07:00-10:00)", [3, 2], [3, 2]),
        ("access=destination,access:conditional=yes @ (07:00-10:00)", [2, 3], [2, 3]),
        ("oneway:conditional=-1 @ (07:00-10:00)", [3, 2], [2, 2]),
        ("oneway=yes,oneway:conditional=-1 @ (07:00-10:00)", [3, 2], [2, 3]),
    ],
)
def test_a_timed_rule_holds_in_its_hours(town, extra, there, back):
    network = town(extra)
    assert [ways(network.at(MONDAY(hour)), 10, 50)[1] for hour in (8, 12)] == there
    assert [ways(network.at(MONDAY(hour)), 50, 10)[1] for hour in (8, 12)] == back


def test_a_part_time_rule_for_local_access_always_serves_the_places_behind_it(town):
    network = town("access:conditional=destination @ (07:00-10:00)", way(5, [30, 31]))
    for then in network.at(MONDAY(8)), network.at(MONDAY(12)):
        assert (ways(then, 10, 31), ways(then, 31, 50)) == ([1, 2, 5], [5, 2, 4])
    router = ws.solve(network)
    assert [30 in router.route(10, 50, MONDAY(hour)).nodes for hour in (8, 12)] == [False, True]


def test_a_part_time_rule_for_local_access_holds_in_an_osmnx_graph_too():
    graph, rule = nx.MultiGraph(), {"access:conditional": "destination @ (07:00-10:00)"}
    for a, b, length in (0, 1, 9), (1, 2, 9), (2, 3, 9), (1, 4, 50), (4, 2, 50):
        extra = rule if (a, b) == (1, 2) else {}
        graph.add_edge(a, b, osmid=7, highway="residential", length=length, **extra)
    router = ws.solve(ws.Network.from_networkx(graph))
    assert [4 in router.route(0, 3, MONDAY(hour)).nodes for hour in (8, 12)] == [True, False]


@pytest.mark.parametrize(("north", "january", "july"), [(45, 3, 2), (-45, 2, 3)])
def test_a_pass_is_closed_in_the_winter_of_its_hemisphere(town, north, january, july):
    network = town("access:conditional=no @ winter")
    network = replace(network, xy=network.xy + np.array([0, north]))
    taken = [ways(network.at(datetime(2024, month, 15)), 10, 50)[1] for month in (1, 7)]
    assert taken == [january, july]


def test_a_timed_turn_restriction_binds_only_its_own_approach(town):
    ban = rule(1, 20, 2, "restriction:motorcar:conditional=no_straight_on @ (07:00-10:00)")
    network = town("", ban, way(5, [11, 20]))
    assert ways(network.at(MONDAY(12)), 10, 50) == [1, 2, 4]
    assert ways(network.at(MONDAY(8)), 10, 50)[:2] != [1, 2]
    assert ways(network.at(MONDAY(8)), 11, 50) == [5, 2, 4]


def test_a_pbf_gives_the_rules_of_a_node_that_has_no_barrier(town, tmp_path):
    town("", node(30, "maxheight=1.5"))
    with osmium.SimpleWriter(str(tmp_path / "b.osm.pbf")) as writer:
        for item in osmium.FileProcessor(tmp_path / "a.osm"):
            writer.add(item)
    assert ways(ws.read_network(tmp_path / "b.osm.pbf"), 10, 50) == [1, 3, 4]


def test_a_pbf_may_carry_its_positions_on_its_ways(town, tmp_path):
    plain, path = town(), tmp_path / "b.osm.pbf"
    with osmium.SimpleWriter(osmium.io.File(str(path), "pbf,locations_on_ways=true")) as writer:
        for item in osmium.FileProcessor(tmp_path / "a.osm").with_locations():
            if item.is_way():
                writer.add(item)
    np.testing.assert_allclose(ws.read_network(path).costs, plain.costs)


@pytest.mark.parametrize(
    "tags",
    [
        {"highway": "steps"},
        {"highway": ["residential", "footway"]},
        {"access": "private"},
        {"access": "['yes', 'destination']"},
    ],
)
def test_an_osmnx_graph_follows_the_rules_for_cars_unless_a_cost_is_named(tags):
    graph = nx.MultiGraph()
    for a, b, length in (0, 1, 9), (1, 2, 9), (2, 3, 9), (1, 4, 50), (4, 2, 50):
        extra = tags if (a, b) == (1, 2) else {}
        graph.add_edge(a, b, **{"osmid": 7, "highway": "residential", "length": length} | extra)
    assert ws.solve(ws.Network.from_networkx(graph), 3).route(0).nodes == [0, 1, 4, 2, 3]
    assert ws.solve(ws.Network.from_networkx(graph, "length"), 3).route(0).nodes == [0, 1, 2, 3]

"""OpenStreetMap: the car profile, merged chains and turn restrictions."""

import bz2
import itertools
from functools import partial

import numpy as np
import osmium
import pytest
from osm_maps import LATTICE, STEP, node, read, rule, way

import wayshift as ws
from wayshift.network.forbidden import forbid
from wayshift.network.speeds import speed_limit


@pytest.fixture
def osm(tmp_path):
    return partial(read, tmp_path)


def arcs(network):
    return set(zip(network.tails.tolist(), network.heads.tolist(), strict=True))


def route(network, origin, goal):
    return list(ws.solve(network, goal).route(origin).nodes)


@pytest.mark.parametrize(
    ("extra", "directions"),
    [
        ("", "fb"),
        ("oneway=true", "f"),
        ("oneway=1", "f"),
        ("oneway=-1", "b"),
        ("junction=roundabout", "f"),
        ("highway=motorway", "f"),
        ("highway=motorway,oneway=no", "fb"),
        ("highway=motorway,oneway=fixme", "f"),
        ("oneway=no; Yes", "f"),
        ("oneway=yes;-1", ""),
        ("oneway=alternating", "fb"),
        ("oneway=yes,oneway:motorcar=unknown", "f"),
        ("motor_vehicle:forward=no", "b"),
        ("access=no,motorcar=yes", "fb"),
        ("access=private", ""),
        ("access=yes,motor_vehicle=no", ""),
        ("highway=footway", ""),
        ("area=yes", ""),
    ],
)
def test_tags_say_which_way_a_car_may_go(osm, extra, directions):
    found = arcs(osm(way(1, [10, 20], extra), way(2, [40, 50])))
    assert "f" * ((10, 20) in found) + "b" * ((20, 10) in found) == directions


@pytest.mark.parametrize(
    ("text", "speed"),
    [
        ("50;30", 40),
        ("30 mph", 48.28032),
        ("walk", 7),
        ("none", 130),
        ("DE:zone30", 30),
        ("['30', '50']", 40),
        ("FR:urban", 50),
        ("0", None),
        ("signals", None),
        ("", None),
    ],
)
def test_speed_limits_as_mappers_write_them(text, speed):
    assert speed_limit(text) == pytest.approx(speed)


def test_a_chain_becomes_one_edge_that_keeps_its_shape_ways_and_names(osm):
    network = osm(
        way(1, [10, 20, 30], "maxspeed=36,name=A"), way(2, [31, 30], "maxspeed=18,name=B")
    )
    at = network.edges.index("1:10:31", "edge")
    assert network.edge_ids.tolist() == ["1:10:31", "2:31:10"]
    assert network.costs[at] == pytest.approx(2 * STEP / 10 + STEP / 5, rel=1e-5)
    assert (network.details["shape"][at] * 1000).tolist() == [[1, 0], [2, 0], [3, 0], [3, 1]]
    assert network.details["way"][at].tolist() == [1, 2]
    assert network.details["name"][at].tolist() == ["A", "B"]


def test_closing_a_way_closes_all_its_edges(osm):
    network = osm(way(1, [10, 20, 30]), way(2, [20, 21]))
    after = network.apply(ws.find_change(network, ways=[1]))
    assert after.edge_ids[after.usable].tolist() == ["2:20:21", "2:21:20"]


def test_a_way_is_cut_where_the_file_lacks_a_node(osm):
    assert arcs(osm(way(1, [10, 20, 999, 40, 50], "oneway=yes"))) == {(10, 20), (40, 50)}


def test_no_route_passes_a_bollard(osm):
    roads = way(1, [10, 20, 30]), way(2, [10, 12, 32, 30]), way(3, [30, 40]), way(4, [10, 15])
    network = osm(node(20, "barrier=bollard"), *roads)
    assert route(network, 15, 40) == [15, 10, 30, 40]
    assert route(network, 15, 20) == [15, 10, 20]


def test_ids_and_costs_do_not_depend_on_the_order_or_the_encoding_of_the_file(osm, write, tmp_path):
    ways = [way(1, [10, 20]), way(2, [20, 21, 31, 30, 20]), way(3, [20, 22], "oneway=yes")]
    ways.append(rule(1, 20, 3, "restriction=no_left_turn"))
    plain = osm(*ways)
    with osmium.SimpleWriter(tmp_path / "a.osm.pbf") as writer:
        osmium.apply(tmp_path / "a.osm", writer)
    backwards = f"<osm>{''.join(ways[::-1] + ways)}{LATTICE}</osm>"
    for path in tmp_path / "a.osm.pbf", write("b.osm.bz2", bz2.compress(backwards.encode())):
        other = ws.read_network(path)
        at = other.edges.locate(plain.edges)
        assert sorted(at) == list(range(len(other.edges)))
        np.testing.assert_allclose(other.costs[at], plain.costs)
        turns = [sorted(each.edge_ids[each.banned].tolist()) for each in (plain, other)]
        assert turns[0] == turns[1] and ["1:10:20", "3:20:22"] in turns[0]


def test_an_editor_s_new_and_deleted_ways_are_honoured(osm):
    deleted = way(1, [10, 20]).replace("<way", '<way action="delete"')
    assert arcs(osm(deleted, node(-11), way(-2, [10, -11], "oneway=yes"))) == {(10, -11)}


CROSS = way(1, [12, 22]), way(2, [22, 32]), way(3, [22, 23]), way(4, [22, 21])


@pytest.mark.parametrize(
    ("extra", "banned"),
    [
        ("restriction=no_left_turn", {23}),
        ("restriction:motorcar=no_left_turn", {23}),
        ("restriction=only_left_turn", {21, 32}),
        ("restriction=no_left_turn,except=psv;motorcar", set()),
        ("restriction:hgv=no_left_turn", set()),
    ],
)
def test_restrictions_at_a_node(osm, extra, banned):
    network = osm(*CROSS, rule(1, 22, 3, extra))
    turns = zip(
        network.tails[network.banned[:, 0]], network.heads[network.banned[:, 1]], strict=True
    )
    assert {(a, b) for a, b in turns if a != b} == {(12, b) for b in banned}  # U-turns apart


def test_a_restriction_along_a_way_binds_only_those_who_came_by_its_first_way(osm):
    ways = {1: [11, 21], 2: [21, 22], 3: [22, 12], 4: [20, 21], 5: [22, 23]}
    roads = [way(id, nodes, "oneway=yes") for id, nodes in ways.items()]
    network = osm(*roads, rule(1, [2], 3, "restriction=no_u_turn"))
    assert route(network, 20, 12) == [20, 21, 22, 12]
    assert route(network, 11, 23) == [11, 21, 22, 23]
    with pytest.raises(ws.NoRoute):
        route(network, 11, 12)
    after = network.apply(ws.Change(close_edges=["2:21:22"]))
    assert after.edge_ids[~after.usable].tolist() == ["2:21:22", "2:21:22~1"]
    after = network.apply(ws.Change(set_costs={"2:21:22~1": 7}))
    assert after.edge_ids[after.costs == 7].tolist() == ["2:21:22", "2:21:22~1"]


@pytest.mark.parametrize("seed", range(20))
def test_twins_allow_exactly_the_walks_that_contain_no_forbidden_run(seed):
    random = np.random.default_rng(seed)
    tail, head = random.integers(3, size=(2, 6))

    def walks(size):
        every = itertools.product(range(6), repeat=size)
        return [w for w in every if all(head[a] == tail[b] for a, b in itertools.pairwise(w))]

    runs = [walk for size in (2, 3, 4) for walk in walks(size) if random.random() < 0.4 / size]
    twins, banned = forbid(runs, tail, head, 3)
    original, banned = [*range(6), *(run[-1] for run in twins)], set(banned)
    for walk in walks(5):
        reached = {walk[0]}
        for edge in walk[1:]:
            versions = [at for at, of in enumerate(original) if of == edge]
            reached = {b for a in reached for b in versions if (a, b) not in banned}
        legal = not any(walk[at : at + len(run)] == run for run in runs for at in range(5))
        assert bool(reached) == legal

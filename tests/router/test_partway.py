"""Routes that start and end partway along an edge."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest
from builders import random_multigraph, with_factors
from osm_maps import STEP, read, rule, way

import wayshift as ws
from wayshift.cli.app import run

BLOCK = STEP / 10  # seconds at 36 km/h


def road(id, nodes, extra=""):
    return way(id, nodes, f"maxspeed=36,{extra}")


@pytest.fixture
def loop(tmp_path):
    """One way east from 10 to 50, and back by 51 and 11. Two-way spurs lead to 12 and 52."""
    ring = road(1, [10, 20, 30, 40, 50], "oneway=yes"), road(2, [50, 51, 11, 10], "oneway=yes")
    return ws.solve(read(tmp_path, *ring, road(3, [11, 12]), road(4, [51, 52])), 12)


def random_spots(rng, network):
    """Places on one edge or two, several of them on the same edges, and some plain nodes."""
    spots = []
    for _ in range(6):
        edges = rng.choice([0, 1, 2, 3, 4, *rng.integers(len(network.edges), size=5)], 2)
        along = {int(edge): float(rng.uniform(0.05, 0.95)) for edge in edges[: rng.integers(1, 3)]}
        spots.append(ws.Place(0, along=tuple(along.items()), name="spot"))
    return [*spots, *rng.integers(12, size=2).tolist()]


def random_case(seed, unit):
    """A router with the edges 4, 5 and 6 closed, its factors by time of day, and some places."""
    rng = np.random.default_rng(seed)
    network, goal = random_multigraph(rng)
    factor = rng.choice([0.5, 1, 2, 8], (len(network.costs), 4))
    router = with_factors(network, goal, factor, unit)
    router.update(ws.Change(close_edges=[4, 5, 6]))
    return router, factor, random_spots(rng, network)


def cut_up(network, spots):
    """The network with a node at each spot of each edge, and the old edge of each new one."""
    marks = [mark for spot in spots for mark in getattr(spot, "along", ())]
    rows, first, last = [], {}, {}
    for edge, (tail, head) in enumerate(zip(network.tails, network.heads, strict=True)):
        inner = sorted((share, f"{edge}@{share}") for other, share in marks if other == edge)
        first[edge] = len(rows)
        for (a, u), (b, v) in pairwise([(0, str(tail)), *inner, (1, str(head))]):
            rows.append((u, v, (b - a) * network.costs[edge], edge))
        last[edge] = len(rows) - 1
    tails, heads, costs, old = map(list, zip(*rows, strict=True))
    cut = ws.Network.from_edges(
        tails,
        heads,
        costs,
        nodes=sorted({*tails, *heads, *map(str, range(12))}),
        banned_turns=[(last[a], first[b]) for a, b in network.banned.tolist()],
        zones=map(str, np.flatnonzero(network.zones)),
    )
    return cut.apply(ws.Change(close_edges=np.flatnonzero(~network.usable[old]))), old


def cost(router, origin, destination, depart):
    try:
        return router.route(origin, destination, depart).cost
    except ws.NoRoute:
        return np.inf


def nodes_of(spot):
    return [f"{e}@{share}" for e, share in spot.along] if isinstance(spot, ws.Place) else [spot]


@pytest.mark.parametrize("depart", [None, "05:00"])
@pytest.mark.parametrize("seed", range(10))
def test_routes_equal_those_between_the_nodes_of_a_network_cut_at_the_spots(seed, depart):
    router, factor, spots = random_case(seed, "h")
    network = router.network
    cut, old = cut_up(network, spots)
    peer = with_factors(cut, str(router.goal), factor[old], unit="h")
    banned = set(map(tuple, network.banned.tolist()))
    for a, b in product(spots, spots):
        ends = [
            (u, v)
            for u, v in product(nodes_of(a), nodes_of(b))
            if all(str(end).partition("@")[:2] not in product("456", "@") for end in (u, v))
        ]
        expected = min((cost(peer, u, v, depart) for u, v in ends), default=np.inf)
        assert cost(router, a, b, depart) == pytest.approx(expected)
        if expected < np.inf:
            route = router.route(a, b, depart)
            assert banned.isdisjoint(pairwise(route.edges))
            assert (network.head[route.edges[:-1]] == network.tail[route.edges[1:]]).all()
            if route.shares and not depart:
                assert network.costs[route.edges] @ route.shares == pytest.approx(expected)


@pytest.mark.parametrize("depart", [None, "05:00"])
@pytest.mark.parametrize("seed", range(5))
def test_matrices_and_arrival_times_agree_with_routes(seed, depart):
    router, _, spots = random_case(seed, "min")
    expected = np.array([[cost(router, a, b, depart) for b in spots] for a in spots])
    np.testing.assert_allclose(router.matrix(spots, depart=depart), expected, rtol=1e-6)
    for a, b in np.argwhere(np.isfinite(expected))[::5] if depart else ():
        route = router.route(spots[a], spots[b], arrive_by="06:02")
        assert route.arrive <= "06:02:00" and route == router.route(
            spots[a], spots[b], route.depart
        )
        later = datetime.strptime(route.depart, "%H:%M:%S") + timedelta(seconds=2)
        assert router.route(spots[a], spots[b], later.time()).arrive >= "06:02:00"


def test_a_point_by_a_road_that_only_leads_in_is_a_destination_of_a_square_matrix(tmp_path):
    """Nodes 0 to 39 are a two-way street, and 40 leads into it."""
    tails, heads = [*range(39), *range(1, 40), 40], [*range(1, 40), *range(39), 5]
    xy = [*((100 * at, 0) for at in range(40)), (450, 100)]
    router = ws.solve(ws.Network.from_edges(tails, heads, [10] * 79, nodes=range(41), xy=xy), 0)
    points = [(475, 50), (1050, 0)]
    expected = [[0, router.route(*points).cost], [router.route(*points[::-1]).cost, 0]]
    np.testing.assert_allclose([expected, router.matrix(points)], [[[0, 60], [57.5, 0]]] * 2)
    router.save(tmp_path / "m.npz")
    (tmp_path / "p.csv").write_text("x,y\n475,50\n1050,0\n")
    files = [str(tmp_path / name) for name in ("m.npz", "p.csv", "out.npy")]
    assert run(["matrix", *files[:2], "-o", files[2]]) == 0
    np.testing.assert_allclose(np.load(files[2]), expected)


def test_a_one_way_road_is_driven_on_and_a_spot_behind_is_reached_round_the_block(loop):
    ahead, behind = loop.route("0,0.0025", 40), loop.route(40, "0,0.0025")
    assert (ahead.nodes, ahead.ends) == ([], ("0.0,0.0025", "40"))
    assert (ahead.cost, behind.cost) == pytest.approx((1.5 * BLOCK, 8.5 * BLOCK), rel=1e-5)
    assert behind.nodes == [51, 11] and repr(behind).startswith("<Route 40 to 0.0,0.0025: 3 edges")
    assert loop.route(30, "0,0.003").cost == 0
    assert loop.route((0, 0.0025)).cost == pytest.approx(8.5 * BLOCK, rel=1e-5)


def test_a_two_way_road_is_left_in_the_better_direction(loop):
    assert loop.route("0.0015,0.001", 12).edges == ["3:11:12"]
    assert loop.route("0.0015,0.001", 11).edges == ["3:12:11"]


def test_a_restriction_along_a_way_holds_for_a_spot_on_it_and_beyond_it(tmp_path):
    roads = road(1, [10, 20]), road(2, [20, 30]), road(3, [30, 40])
    roads += road(4, [20, 21, 31, 30]), road(5, [30, 32], "highway=footway")
    network = read(tmp_path, *roads, rule(1, [2], 3, "restriction=no_straight_on"))
    router = ws.solve(network, 40)
    assert router.route("0,0.0015", "0,0.0025").cost == pytest.approx(BLOCK, rel=1e-5)
    assert router.route("0,0.0025", "0,0.0035").cost == pytest.approx(BLOCK, rel=1e-5)
    assert router.route("0,0.0015", "0,0.0035").cost == pytest.approx(4 * BLOCK, rel=1e-5)


def test_a_place_found_before_its_road_closed_says_so(loop):
    place = ws.find_place(loop.network, "0.0015,0.001")
    loop.update(ws.find_change(loop.network, ways=[3]))
    with pytest.raises(ws.NoRoute, match=r"the road at 0\.0015,0\.001 is closed"):
        loop.route(place, 52)
    assert loop.route("0.0015,0.001", 52).start.node == 11


def test_the_spread_of_a_trip_is_that_of_the_part_driven(loop):
    router = ws.learn(ws.Simulator(loop.network, noise=0.2), 12, steps=300)
    quarter, half = (router.route(20, end) for end in (30, 40))
    assert np.array(half.interval) == pytest.approx(2 * np.array(quarter.interval))
    assert half.quantile(0.9) == pytest.approx(2 * quarter.quantile(0.9))
    assert half.cost < half.quantile(0.9) < 2 * half.cost


def test_threads_may_route_between_points_while_costs_change(loop):
    def ask(step):
        loop.update(ws.Change(set_costs={"4:51:52": 1 + step}))
        return loop.route("0,0.0025", (0, 0.003 + step / 1e6)).cost

    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(ask, range(150)))
    assert costs == pytest.approx((0.5 + np.arange(150) / 1e3) * BLOCK, rel=1e-5)


def test_exports_and_plots_draw_only_the_part_driven(loop, tmp_path):
    routes = [loop.route(40, "0,0.0025"), loop.route(20, 30), loop.route(12)]
    ws.export_routes(loop, routes, tmp_path / "r.geojson")
    round_trip, short, none = json.loads((tmp_path / "r.geojson").read_text())["features"]
    lattice = np.array(round_trip["geometry"]["coordinates"]) * 1000
    assert lattice.tolist() == [[4, 0], [5, 0], [5, 1], [1, 1], [1, 0], [2, 0], [2.5, 0]]
    assert short["geometry"]["coordinates"] == [[0.002, 0], [0.003, 0]]
    assert (short["properties"]["origin"], none["geometry"]["type"]) == ("20", "Point")
    ws.export_routes(loop, routes, tmp_path / "r.csv")
    rows = pl.read_csv(tmp_path / "r.csv").filter(destination="0.0,0.0025")
    assert rows["edge_cost"].sum() == pytest.approx(routes[0].cost)
    drawn = ws.plot_route(loop, routes[1]).lines[-3].get_xydata()
    np.testing.assert_allclose(drawn[[0, -1]], [[0.002, 0], [0.003, 0]])


def test_on_a_ros_map_a_route_comes_in_map_metres_too(tmp_path):
    # Turned a quarter: columns run along y, and rows from the bottom run against x.
    grid = ws.Network.from_grid(np.ones((2, 3), bool), step=0.5, origin=(10, 20, np.pi / 2))
    router = ws.solve(grid, (2, 1))
    route = router.route((9.7, 20.2))
    assert route.nodes == [(0, 1), (1, 1), (2, 1)]
    assert route.points == [(9.75, 20.25), (9.75, 20.75), (9.75, 21.25)]
    ws.export_routes(router, route, tmp_path / "r.csv")
    assert pl.read_csv(tmp_path / "r.csv").select("to_x", "to_y").rows() == route.points[1:]
    assert ws.solve(ws.Network.from_grid(np.ones((2, 3), bool)), (2, 1)).route("0,0").points is None

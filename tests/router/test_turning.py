"""A vehicle under way pays for turning back."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from osm_maps import read, rule, way

import wayshift as ws
from wayshift.network.lawful import U_TURN


@pytest.mark.parametrize(("limit", "onward"), [(50, 31), (10, 20)])
@pytest.mark.parametrize("method", ["repair", "init"])
def test_it_drives_on_unless_turning_back_saves_20_s(tmp_path, method, limit, onward):
    """From 30 to 21 is 27 s back through 20. On through 31, it is 32 s or else 160 s."""
    roads = way(1, [10, 20, 30, 40]), way(2, [20, 21, 11]), way(4, [31, 41])
    network = read(tmp_path, *roads, way(3, [30, 31, 32, 22, 21], f"maxspeed={limit}"))
    router = ws.learn(ws.Simulator(network), 21, method, steps=20_000)
    assert router.next_edge(30) == "1:30:20"
    assert router.next_edge(30, arrived_by="1:20:30").endswith(f":{onward}")


def test_a_u_turn_that_the_map_prices_is_not_charged_twice(tmp_path):
    """From 30 to 21, turning round takes 47 s in all, and the one-way loop takes 53 s."""
    roads = way(1, [10, 20]), way(2, [20, 21, 11]), way(3, [20, 30], "maxspeed=30")
    loop = way(4, [30, 31, 32, 22, 21], "oneway=yes,access=destination")
    network = read(tmp_path, *roads, loop, rule(1, 20, 2, "restriction=no_left_turn"))
    router = ws.solve(network, 21)
    route = router.route(10)
    assert route.nodes == [10, 20, 30, 20, 21]
    assert router.next_edge(30, arrived_by=route.edges[1]) == route.edges[2]


@pytest.mark.parametrize("seed", range(4))
def test_its_moves_cost_what_dijkstra_finds_with_every_u_turn_priced(tmp_path, seed):
    random = np.random.default_rng(seed)
    blocks = [(n, n + d) for n, d in product(range(10, 60), (1, 10)) if n % 10 < 5 and n + d < 60]
    roads = [
        way(at, ends, f"maxspeed={random.integers(20, 130)}") for at, ends in enumerate(blocks)
    ]
    network, goal = read(tmp_path, *roads), 32
    router, closed = ws.solve(network, goal), random.choice(network.edge_ids.tolist(), 12).tolist()
    router.update(ws.Change(close_edges=closed))
    ids = network.edge_ids.tolist()
    tail, head, cost = (
        dict(zip(ids, each.tolist(), strict=True))
        for each in (network.tails, network.heads, network.costs)
    )
    turns = nx.DiGraph((edge, "end", {"weight": 0}) for edge in ids if head[edge] == goal)
    for a, b in product(ids, set(ids) - set(closed)):
        if head[a] == tail[b]:
            back = head[b] == tail[a] and cost[a] == pytest.approx(cost[b])
            turns.add_edge(a, b, weight=cost[b] + U_TURN * back)
    least = nx.shortest_path_length(turns, target="end", weight="weight")
    for edge in set(least) - {"end"}:
        if onward := router.next_edge(head[edge], arrived_by=edge):
            assert turns[edge][onward]["weight"] + least[onward] == pytest.approx(least[edge])

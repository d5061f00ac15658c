"""Building networks and changing them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from builders import drawn_grid, open_edges, pick, random_free

import wayshift as ws


def moves_by_hand(free, moves):
    """{(cell, next cell): length}, straight from the rule that no diagonal cuts a corner."""
    cells = {(x, y) for y, x in np.argwhere(free).tolist()}
    return {
        ((x, y), (u, v)): math.hypot(u - x, v - y)
        for x, y in cells
        for u, v in cells
        if max(abs(u - x), abs(v - y)) == 1
        and (x == u or y == v or (moves == 8 and {(u, y), (x, v)} <= cells))
    }


def moves_of(network):
    return {(tail, head): cost for tail, head, cost in open_edges(network).values()}


def test_x_is_the_column_and_y_the_row():
    network = drawn_grid("..#", "#..")
    assert network.node_ids == [(0, 0), (1, 0), (1, 1), (2, 1)]
    assert (network.grid.width, network.grid.height) == (3, 2)
    assert ws.solve(network, (2, 1)).route((0, 0)).nodes == network.node_ids


@pytest.mark.parametrize("moves", [4, 8])
def test_a_grid_has_the_moves_of_its_free_cells_whatever_is_opened_or_closed(moves):
    rng = np.random.default_rng(moves)
    for width, height in [(6, 3), (2, 7), (1, 5), (5, 1)] * 3:
        free = random_free(rng, width, height, walls=0.35)
        network = ws.Network.from_grid(free, moves)
        for _ in range(5):
            assert moves_of(network) == pytest.approx(moves_by_hand(free, moves))
            cells = pick(rng, np.ndindex(width, height), 3)
            change = ws.Change(
                close_nodes=[(x, y) for x, y in cells if free[y, x]],
                open_nodes=[(x, y) for x, y in cells if not free[y, x]],
            )
            earlier, network = network, network.apply(change)
            for x, y in cells:
                free[y, x] = not free[y, x]
            assert network.tails[: len(earlier.edges)] == earlier.tails
            assert network.heads[: len(earlier.edges)] == earlier.heads


def test_closing_one_of_three_parallel_edges_leaves_two_and_the_original_alone():
    network = ws.Network.from_edges("aaa", "bbb", [1, 2, 3], ids=["x", "y", "z"])
    after = network.apply(ws.Change(close_edges=["x"], set_costs={"z": 1.5}))
    assert open_edges(after) == {"y": ("a", "b", 2), "z": ("a", "b", 1.5)}
    assert list(after.edge_ids) == ["x", "y", "z"]
    assert ws.solve(after, "b").route("a").edges == ["z"]
    assert ws.solve(network, "b").route("a").edges == ["x"]


def test_reopening_a_node_does_not_reopen_an_edge_closed_by_name():
    network = ws.Network.from_edges([0, 1], [1, 2], [1, 1])
    closed = network.apply(ws.Change(close_nodes=[1], close_edges=[0]))
    assert list(open_edges(closed)) == []
    assert list(open_edges(closed.apply(ws.Change(open_nodes=[1])))) == [1]


def test_a_sum_of_changes_is_one_after_the_other_however_ids_are_written():
    network = drawn_grid("...", "...")
    first = ws.Change(close_nodes=np.array([[0, 0], [1, 0]]), close_edges=[7], set_costs={1: 2})
    second = ws.Change(open_nodes=["1,0"], open_edges=["7"], set_costs={"1": 3})
    both = network.apply(first + second)
    assert open_edges(both) == open_edges(network.apply(first).apply(second))
    assert both.costs[1] == 3


def test_a_network_does_not_share_arrays_with_its_caller():
    tails, costs, ids = np.array([0, 1]), np.array([1.0, 2.0]), np.array([10, 11])
    network = ws.Network.from_edges(tails, [1, 2], costs, ids=ids)
    tails[0], costs[0], ids[0] = 9, 9, 9
    assert open_edges(network) == {10: (0, 1, 1), 11: (1, 2, 2)}
    with pytest.raises(ValueError, match="read-only"):
        network.costs[0] = 5


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"costs": [1, -2]}, "Edge 1 has cost -2.0: a cost cannot be negative"),
        ({"costs": [math.nan, 2]}, "Edge 0 has cost nan"),
        ({"costs": [1, math.inf]}, "finite"),
        ({"costs": [1]}, "2 edges but 1 costs"),
        ({"costs": ["far", 1]}, "must be numbers"),
        ({"heads": [1]}, "2 tails, 1 heads"),
        ({"tails": 5}, "list of ids"),
        ({"tails": [0, math.nan]}, "missing"),
        ({"heads": [None, 2]}, "missing"),
        ({"tails": [], "heads": [], "costs": []}, "at least one edge"),
        ({"ids": ["a", "a"]}, "edge id a appears more than once"),
        ({"nodes": [0, 1]}, "no node 2"),
        ({"zones": [7]}, "no node 7"),
        ({"banned_turns": [(0, 5)]}, "no edge 5"),
        ({"banned_turns": [(1, 0)]}, "edge 0 does not start where edge 1 ends"),
        ({"banned_turns": [0, 1]}, "pair of edge ids"),
        ({"nodes": [0, 1, 2], "xy": [[0, 0]]}, "one row of"),
        ({"nodes": [0, 1, 2], "xy": [[0, 0], [1], ["a", 1]]}, "one row of"),
    ],
)
def test_bad_edges_are_refused_with_the_cause(fault, message):
    with pytest.raises(ws.InputError, match=message):
        ws.Network.from_edges(**{"tails": [0, 1], "heads": [1, 2], "costs": [1, 2], **fault})


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"free": [True, True]}, "two-dimensional"),
        ({"free": [[True], [True, False]]}, "two-dimensional"),
        ({"free": [[0.5]]}, "booleans"),
        ({"free": [[False]]}, "no free cell"),
        ({"moves": 6}, "4 or 8"),
        ({"moves": 4.0}, "4 or 8"),
        ({"step": 0}, "side of a cell"),
        ({"step": "1"}, "side of a cell"),
    ],
)
def test_bad_grids_are_refused_with_the_cause(fault, message):
    with pytest.raises(ws.InputError, match=message):
        ws.Network.from_grid(**{"free": [[True, True]], **fault})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"close_nodes": [(1, 1)]}, "1,1 is a wall"),
        ({"open_nodes": [(2, 3)]}, "outside the 3x2 map"),
        ({"close_edges": [99]}, "no edge 99"),
        ({"close_edges": 3}, "takes a list"),
        ({"close_edges": [1], "open_edges": ["1"]}, "both closes and opens edge 1"),
        ({"set_costs": {0: -1}}, "negative"),
        ({"set_costs": [(0, 1)]}, "set_costs takes"),
    ],
)
def test_bad_changes_are_refused_with_the_cause(change, message):
    with pytest.raises(ws.InputError, match=message):
        drawn_grid("...", ".#.").apply(ws.Change(**change))


@pytest.mark.parametrize(
    "fields",
    [
        {"head": np.array([1, 3], np.uint32)},
        {"tail": np.array([0, -1])},
        {"tail": np.zeros(3, np.uint32)},
        {"costs": np.ones(1)},
        {"costs": np.array([1, -1.0])},
        {"costs": np.array([1, np.nan])},
        {"banned": np.array([[0, 2]], np.uint32)},
    ],
)
def test_a_network_put_together_wrongly_never_reaches_a_kernel(fields):
    network = replace(ws.Network.from_edges([0, 1], [1, 2], [1, 2]), **fields)
    with pytest.raises(ws.InputError, match=f"network's {next(iter(fields))}"):
        ws.solve(network, 2)


def test_a_goal_must_be_an_open_node():
    network = drawn_grid("...", ".#.")
    with pytest.raises(ws.InputError, match="goal 1,1 is a wall"):
        ws.solve(network, (1, 1))
    with pytest.raises(ws.InputError, match="goal 0,0 is closed"):
        ws.solve(network.apply(ws.Change(close_nodes=[(0, 0)])), (0, 0))

"""Exports, read back with the standard library and with our own readers."""

import csv
import json

import numpy as np
import pytest

import wayshift as ws
from wayshift.network.parts import About
from wayshift.network.ragged import Ragged
from wayshift.reporting.export import sheets, tables

HOSTILE = ["=1+1", "-12#0", "@SUM(A1)", '+"x",\ny', "007", "'=a", "-5"]


@pytest.fixture(autouse=True)
def small_slices(monkeypatch, tmp_path):
    """So that every export here crosses from one slice to the next."""
    monkeypatch.setattr(sheets, "_SLICE", 2)
    monkeypatch.chdir(tmp_path)


def rows(path):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def features(path):
    with open(path, encoding="utf-8") as stream:
        return json.load(stream, parse_constant=pytest.fail)["features"]


def bend(**more):
    """a to c by b, on a road that bends after b. Node x is cut off and has no known place."""
    return ws.Network.from_edges(
        "abac",
        "bccx",
        [1, 2, 9, 1],
        ids=["ab", "bc", "ac", "cx"],
        nodes="abcx",
        xy=[(0, 0), (1, 0), (2, 2), (np.nan, np.nan)],
        details={
            "shape": Ragged.of(np.array([0, 3, 0, 0]), np.array([(1.0, 0), (2, 0), (2, 2)])),
            "way": Ragged.of(np.array([1, 2, 0, 0]), np.array([7, 8, 9])),
        },
        about=About(credit='© "us"'),
        **more,
    )


def test_a_policy_lists_each_node_with_its_move_and_cost():
    router = ws.solve(bend(), "c")
    tables.export_policy(router, "p.csv")
    assert [list(row.values()) for row in rows("p.csv")] == [
        ["a", "ab", "b", "3.0", "7"],
        ["b", "bc", "c", "2.0", "8;9"],
        ["c", "", "", "0.0", ""],
        ["x", "", "", "", ""],
    ]
    tables.export_policy(router, "p.geojson")
    assert [feature["geometry"] for feature in features("p.geojson")] == [
        {"type": "LineString", "coordinates": [[0, 0], [1, 0]]},
        {"type": "LineString", "coordinates": [[1, 0], [2, 0], [2, 2]]},
        {"type": "Point", "coordinates": [2, 2]},
        None,
    ]


def test_following_an_exported_policy_obeys_banned_turns():
    network = ws.Network.from_edges("abbe", "bcec", [1, 1, 2, 2], banned_turns=[(0, 1)])
    tables.export_policy(ws.solve(network, "c"), "p.csv")
    moves = {(r["node"], r["arrived_by"]): (r["next_node"], r["cost"]) for r in rows("p.csv")}
    assert moves["b", ""] == ("c", "1.0") and moves["b", "0"] == ("e", "4.0")


def test_a_route_is_one_line_or_a_row_an_edge():
    router = ws.solve(bend(), "c")
    routes = [router.route("a"), router.route("c"), router.route("b", "x")]
    tables.export_routes(router, routes, "r.geojson")
    whole, empty, unplaced = features("r.geojson")
    assert whole["geometry"]["coordinates"] == [[0, 0], [1, 0], [2, 0], [2, 2]]
    assert (whole["properties"]["cost"], whole["properties"]["edges"]) == (3, 2)
    assert empty["geometry"]["type"] == "Point" and unplaced["geometry"] is None
    tables.export_routes(router, routes, "r.csv")
    found = [(row["origin"], row["order"], row["edge"]) for row in rows("r.csv")]
    assert found == [("a", "1", "ab"), ("a", "2", "bc"), ("b", "1", "bc"), ("b", "2", "cx")]


def test_costs_carry_their_samples():
    router = ws.solve(bend(), "c")
    for cost in (1.0, 2.0, 6.0):
        router.observe("ab", cost)
    tables.export_costs(router, "c.geojson")
    seen, unseen = (feature["properties"] for feature in features("c.geojson")[:2])
    assert (seen["samples"], seen["sample_mean"]) == (3, 3)
    assert seen["sample_sd"] == pytest.approx(np.std([1, 2, 6], ddof=1))
    assert seen["cost_sd"] == pytest.approx(router.belief.variance[0] ** 0.5)
    assert (unseen["samples"], unseen["sample_mean"], unseen["cost"]) == (0, None, 2)


@pytest.mark.parametrize(
    "network",
    [
        ws.Network.from_edges(HOSTILE, np.roll(HOSTILE, 1), np.ones(7), ids=HOSTILE),
        ws.Network.from_edges([2**62 + 1, 5, 5], [5, 2**62 + 1, 2**62 + 1], [1, 2, 3]),
        ws.Network.from_grid(np.ones((2, 3), bool), moves=8),
    ],
    ids=["formulas", "large ids and parallels", "cells"],
)
def test_exported_costs_read_back_exactly_and_hold_no_formula(network):
    truth = np.random.default_rng(0).uniform(1, 2, len(network.edges))
    tables.export_costs(ws.solve(ws.Simulator(network, truth), network.node_ids[0]), "c.csv")
    assert ws.read_costs("c.csv", network).tolist() == truth.tolist()
    cells = {cell for row in rows("c.csv") for cell in row.values()}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} <= {"-5"}


def test_ids_that_json_would_round_are_text():
    network = ws.Network.from_edges([2**62 + 1], [5], [1], nodes=[2**62 + 1, 5], xy=np.eye(2))
    tables.export_policy(ws.solve(network, 5), "p.geojson")
    assert features("p.geojson")[0]["properties"]["node"] == str(2**62 + 1)


def test_affected_origins_come_worst_first():
    before = ws.solve(bend(), "c")
    after = ws.solve(bend().apply(ws.Change(close_edges=["bc"])), "c")
    tables.export_affected(before, after, "a.csv")
    assert [list(row.values()) for row in rows("a.csv")] == [
        ["b", "2.0", "", "", "true", "true", "bc", "c", "", "", "false"],
        ["a", "3.0", "9.0", "6.0", "true", "false", "ab", "b", "ac", "c", "true"],
    ]
    tables.export_affected(before, before, "a.geojson")
    assert features("a.geojson") == []


def test_an_origin_whose_first_move_is_closed_is_affected_at_equal_cost():
    twins = ws.Network.from_edges("aa", "bb", [1, 1])
    before = ws.solve(twins, "b")
    after = ws.solve(twins.apply(ws.Change(close_edges=before.route("a").edges)), "b")
    assert ws.effects(before, after).affected.tolist() == [True, False]


def test_geojson_needs_coordinates():
    with pytest.raises(ws.InputError, match="no coordinates"):
        tables.export_policy(ws.solve(ws.Network.from_edges("a", "b", [1]), "b"), "p.geojson")


def test_costs_for_a_time_mark_what_is_closed_then():
    road = ws.Network.from_edges("a", "b", [1]).apply(ws.Change(close_during=[(0, "08:00-09:00")]))
    for depart, closed in ("08:30", "true"), ("12:00", "false"):
        ws.export_costs(ws.solve(road), "c.csv", depart)
        assert rows("c.csv")[0]["closed"] == closed

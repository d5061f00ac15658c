"""A report names the change as the user did."""

import html
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from builders import drawn_grid
from report_pages import blocks, column
from trip_logs import DAY, HOUR, timed

import wayshift as ws
from wayshift.network.assemble import labels
from wayshift.network.ids import TEXT
from wayshift.network.ragged import Ragged

BLOCKS = blocks()


def page_of(network, change, goal=23):
    return ws.report(ws.solve(network, goal), ws.solve(network.apply(change), goal))


def headline(*args):
    return html.unescape(re.search("<h1>(.*)</h1>", page_of(*args))[1])


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ({"streets": ["Ash Street"]}, "Ash Street closed"),
        ({"streets": ["Ash Street", "2nd Avenue"]}, "Ash Street and 2nd Avenue closed"),
        ({"streets": ["Ash Street"], "nodes": [11]}, "Ash Street and node 11 closed"),
        ({"streets": ["Ash Street"], "nodes": [1]}, "Ash Street and node 1 closed"),
        ({"nodes": [11]}, "Node 11 closed at Birch Street & 2nd Avenue"),
        ({"edges": ["2-1"]}, "Ash Street closed in one direction, from 3rd Avenue to 2nd Avenue"),
        (
            {"edges": ["0-1", "1-2", "2-1", "1-0"]},
            "Ash Street closed between 1st Avenue and 3rd Avenue",
        ),
        ({"edges": ["0-1", "1-11"]}, "Part of 2nd Avenue and part of Ash Street closed"),
        ({"edges": ["0-1", "1-11", "11-12"]}, "Parts of 3 streets closed"),
    ],
)
def test_closures_on_named_streets(named, words):
    assert headline(BLOCKS, ws.find_change(BLOCKS, **named)) == words


def test_other_changes_on_named_streets():
    shut = BLOCKS.apply(ws.Change(close_edges=["0-1", "1-0"]))
    opening = ws.find_change(shut, "open", streets=["Ash Street"])
    assert headline(shut, opening) == "Ash Street opened between 1st Avenue and 2nd Avenue"
    dearer = ws.find_change(BLOCKS, "factor", 2, streets=["Ash Street"])
    assert headline(BLOCKS, dearer) == "Ash Street repriced"
    street = ws.find_change(BLOCKS, streets=["Ash Street"]).close_edges
    nightly = ws.Change(close_during=[(edge, "Mo-Su 01:00-02:00") for edge in street])
    assert headline(BLOCKS.at("2024-03-04 12:00"), nightly) == "Ash Street closed at set times"


def test_a_street_that_only_shares_an_edge_is_not_named():
    names = [["Quay"], ["Quay", "Boulevard", "Slip"], ["Boulevard"], []]
    rows = Ragged.of(np.array([*map(len, names)]), np.array([n for e in names for n in e], TEXT))
    ways = Ragged.of(np.ones(4, int), np.arange(70, 74))
    network = ws.Network.from_edges("abca", "bcdd", [1, 1, 1, 9])
    network = replace(network, details={"name": rows, "way": ways})
    assert headline(network, ws.find_change(network, streets=["Quay"]), "d") == "Quay closed"
    assert headline(network, ws.find_change(network, ways=[73]), "d") == "Way 73 closed"
    both = replace(network, details={"name": rows.take(np.array([3, 1, 3, 3]))})
    assert headline(both, ws.Change(close_edges=[1]), "d") == "Boulevard / Quay / Slip closed"


def test_edges_without_names_go_by_id_and_a_name_keeps_its_case():
    network = ws.Network.from_edges("aab", "bcc", [1, 3, 1], ids=["x", "y", "z"])
    change = ws.Change(close_edges=["x"])
    assert headline(network, change, "c") == "Edge x closed from node a to node b"
    named = replace(network, details={"name": labels(["rue Haute", "B", "C"])})
    assert headline(named, change, "c") == "rue Haute closed"


def test_closed_nodes_and_cells_are_listed_as_themselves(visit):
    page = visit(page_of(BLOCKS, ws.find_change(BLOCKS, streets=["Ash Street"], nodes=[11])))
    assert page.inner_text("h1") == "Ash Street and node 11 closed"
    assert column(page, 2, "sites") == ["Ash Street", "node 11 at Birch Street & 2nd Avenue"]
    assert column(page, 3, "sites") == ["6 edges", "1 node"]
    grid = drawn_grid("......", "....#.", "......", moves=8)
    change = ws.Change(close_nodes=[(1, 0), (1, 1), (2, 1)], open_nodes=[(4, 1)])
    page = visit(page_of(grid, change, (0, 0)))
    assert column(page, 2, "sites") == ["3 cells within 1,0 to 2,1", "cell 4,1"]


def test_a_shift_that_nobody_announced_and_a_past_incident_are_named(visit):
    def factor(edge, second):
        jam = (edge == BLOCKS.edges.find("10-11")) & (abs(second - 2.5 * DAY) < 1.5 * HOUR)
        return np.where(jam, 5, 1) * np.where(second > 15 * DAY, 1.5, 1)

    early, late = (
        ws.TripLog(BLOCKS, timed(factor, 1500 * (end - start), end * DAY, start * DAY, BLOCKS, 0.1))
        for start, end in ((0, 14), (14, 18))
    )
    before = ws.learn(early, 23)
    page = visit(ws.report(before, ws.adapt(before, late)))
    size = re.fullmatch(r"The whole network is (\d+)% slower", page.inner_text("h1"))
    assert size and 40 < int(size[1]) < 60
    found = page.inner_text("#incidents")
    assert "Past incident\tBirch Street in one direction, from 1st Avenue to 2nd" in found
    assert re.search(r"slowest Wed 2024-03-06 1[0-3]:\d\d", found)
    assert column(page, 1, "incidents")[0] == "Shift in costs"
    assert page.locator("#map .pin.past").count() == 0
    page.click("#incidents tbody tr:last-child")
    page.locator("#map .pin.past").first.dispatch_event("mouseover")
    assert page.inner_text(".leaflet-tooltip").startswith("Past incident: ")
    assert page.get_attribute(".find input", "placeholder").startswith("Find: ")
    assert re.search(r"Shift in costs\t34 edges\tfrom (Mon 2024-03-18 2|Tue 2024-03-19 0)", found)


def test_an_incident_that_came_and_went_leads_the_report_of_its_own_week_only(visit):
    def factor(edge, second):
        jam = (edge == BLOCKS.edges.find("10-11")) & (abs(second - 9.5 * DAY) < 1.5 * HOUR)
        return np.where(jam, 5, 1)

    first, second = (
        ws.TripLog(BLOCKS, timed(factor, 20_000, (day + 7) * DAY, day * DAY, BLOCKS, 0.1))
        for day in (0, 7)
    )
    before = ws.learn(first, 23)
    after = ws.adapt(before, second)
    page = visit(ws.report(before, after))
    assert page.inner_text("h1") == "No lasting change, after an incident on Birch Street"
    assert page.locator("#map .pin.past").is_visible()
    assert "<h1>No change announced or found" in ws.report(after, after)


def test_one_very_slow_trip_is_no_incident_on_the_roads_of_its_path():
    times = pl.datetime_range(datetime(2024, 3, 4), datetime(2024, 3, 5), "10m", eager=True)
    seconds = np.random.default_rng(0).normal(36, 2, len(times))
    seconds[70] *= 30
    trips = pl.DataFrame({"time": times, "duration": seconds}).with_columns(path=pl.lit("0 1 2 3"))
    router = ws.learn(ws.TripLog(BLOCKS, trips))
    page = ws.report(router, router)
    assert "show no incident" in page and "<td>Past incident" not in page

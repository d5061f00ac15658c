"""Finding places, routes between any two of them, and the view of learnt speeds."""

import datetime as dt
import itertools
import json

import numpy as np
import pytest
from builders import random_multigraph
from report_pages import PIXEL, blocks, choose, column, drawn, on_screen
from trip_logs import DAY, in_rush, timed

import wayshift as ws
from wayshift.core.wording import amount
from wayshift.geo.distances import distances
from wayshift.reporting.html import subnetwork

BLOCKS = blocks()
TRIPS = """(pairs) => pairs.map((pair) => {
    pair.forEach((id, at) => { const f = document.forms[at]; f[0].value = id; f.requestSubmit(); });
    const texts = ["old-cost", "new-cost", "verdict"].map((id) => window[id].textContent);
    return [...texts, document.querySelector(".route.new")?.dataset.nodes];
})"""


def closing(network, goal=None, **named):
    return ws.solve(network, goal), ws.solve(network.apply(ws.find_change(network, **named)), goal)


def test_a_place_is_found_by_street_junction_or_coordinates(visit):
    page = visit(ws.report(*closing(BLOCKS, 23, nodes=[12])))
    for text, nodes in {
        "ash street": ["1", "2"],
        "cedar": ["21", "22"],
        "Birch & 2nd av": ["11"],
        "40.7009, -73.9971": ["13"],
    }.items():
        choose(page, text)
        assert drawn(page)["new"][0] in nodes
        assert page.is_visible("#sought") == (len(nodes) > 1)
    for text, answer in {
        "Oak": "Nothing",
        "-74, 40.7": "off this",
        "Ash & Birch": "not meet",
    }.items():
        choose(page, text)
        assert answer in page.inner_text("#found") and drawn(page)["new"][0] == "13"


def test_a_robot_s_map_is_searched_by_cell_or_in_metres(visit):
    grid = ws.Network.from_grid(np.ones((4, 7), bool), step=0.5, origin=(10, -3, 0.7))
    page = visit(ws.report(*closing(grid, (0, 0), nodes=[(2, 2)])))
    x, y = grid.coordinates[grid.node((5, 1))]
    for text, cell in ("(6, 3)", "6,3"), (f"{x:.2f},{y:.2f}", "5,1"):
        choose(page, text)
        assert drawn(page)["new"][0] == cell


def test_with_no_goal_two_clicks_give_the_routes(visit):
    grid = ws.Network.from_grid(np.ones((4, 7), bool))
    uneven = np.random.default_rng(0).uniform(1, 2, len(grid.edges))
    before, after = closing(
        grid.apply(ws.Change(set_costs=dict(enumerate(uneven)))), nodes=[(3, 1)]
    )
    page = visit(ws.report(before, after))
    pixels, ends = on_screen(page, after), [(1, 1), (5, 1)]
    page.mouse.click(*pixels[grid.node(ends[0])])
    assert drawn(page) == {} and "choose the other end" in page.inner_text("#origin")
    page.mouse.click(*pixels[grid.node(ends[1])])
    routes = {"old": before.route(*ends), "new": after.route(*ends)}
    assert drawn(page) == {k: [f"{x},{y}" for x, y in r.nodes] for k, r in routes.items()}


@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_page_judges_every_pair_as_effects_does(visit, noise):
    network = random_multigraph(np.random.default_rng(3), 12, 44)[0]
    network = network.apply(
        ws.Change(set_costs=dict(enumerate(network.costs + np.arange(44) / 90)))
    )
    change = ws.Change(close_edges=[5, 9, 14], set_costs={7: 9.0, 20: 0.01})
    world = ws.Simulator(network, noise=noise)
    before = ws.learn(world, steps=300) if noise else ws.solve(network)
    after = (
        ws.adapt(before, world.apply(change), steps=300)
        if noise
        else ws.solve(network.apply(change))
    )
    pairs = list(itertools.permutations(range(12), 2))
    found = ws.effects(before, after, ws.Demand(*zip(*pairs, strict=True)))
    shown = visit(ws.report(before, after)).evaluate(TRIPS, pairs)
    assert 3 < found.route_changed.sum() < found.affected.sum() < len(pairs)
    for at, (old, new, verdict, nodes) in enumerate(shown):
        assert old == (amount(found.before[at]) if found.before[at] < np.inf else "no route")
        assert new == (amount(found.after[at]) if found.after[at] < np.inf else "cut off")
        assert verdict.startswith("On a new route") == found.route_changed[at]
        if verdict:
            assert json.loads(nodes) == list(map(str, after.route(*pairs[at]).nodes))
            moved = not np.isclose(found.before[at], found.after[at], rtol=1e-9)
            assert ("too small" in verdict) == (moved and not found.affected[at])


def test_a_thinned_map_with_no_goal_keeps_the_listed_routes(visit, monkeypatch):
    monkeypatch.setattr(subnetwork, "WHOLE_EDGES", 10)
    before, after = closing(BLOCKS, edges=["11-12"])
    page = visit(ws.report(before, after, demand=ws.Demand([10, 0], [13, 20])))
    assert "routes of the listed pairs only" in page.inner_text("main")
    choose(page, "40.702,-74")
    assert drawn(page)["new"] == list(map(str, after.route(10, 13).nodes)) != drawn(page)["old"]


def test_speeds_follow_the_time_of_the_week_and_incidents_are_listed(visit):
    network = BLOCKS.apply(ws.Change(set_costs={"0-1": 9.0, "1-0": 9.0}))
    slow = network.edges.find("0-1")

    def factor(edge, second):
        return np.where((edge == slow) & in_rush(second) & (second % (7 * DAY) < 5 * DAY), 3, 1)

    log = ws.TripLog(network, timed(factor, 20_000, 14 * DAY, network=network, noise=0.1))
    router = ws.learn(log, 23)
    for minute in range(0, 20, 4):
        router.observe("21-22", 70, depart=dt.datetime(2024, 3, 18, 0, minute))
    page = visit(ws.report(ws.solve(network, 23), router))
    assert column(page, 1, "incidents")[0] == "Incident under way"
    assert column(page, 2, "incidents")[0].startswith("Cédar Street in one direction, from 2nd")
    choose(page, 0)
    page.click(".views button:last-child")
    start, goal = (page.locator(f"#map .pin.{pin}").bounding_box() for pin in ("origin", "goal"))
    middle = [start["x"] + 11 + (goal["x"] - start["x"]) / 6, start["y"] + 11]  # of edge 0-1
    page.click("text=Learnt speeds")
    assert page.locator(".pin.site.incident").count() == 2  # on the map and in the legend
    metres, colours = distances(BLOCKS.xy[0], BLOCKS.xy[1], True), []
    page.mouse.click(*middle)
    for day, hour in (1, 8), (1, 14), (5, 8):
        page.fill("#hour", str(24 * day + hour))
        cost = router.edge_costs(dt.datetime(2024, 3, 25 + day, hour))[slow]
        (line,) = (t for t in page.inner_text("#road-speeds").split("\n") if t.endswith("0 to 1"))
        assert float(line.split()[0]) == pytest.approx(3.6 * metres / cost, rel=0.05)
        colours.append(page.locator(".leaflet-tile-pane canvas").evaluate(PIXEL, middle))
    assert page.inner_text("#when").startswith("Saturday 08:00")
    assert colours[0] == [125, 10, 36] and colours[0] not in colours[1:]

"""The report of a change, as a reader meets it in Chromium."""

import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from builders import drawn_grid, random_multigraph
from report_pages import ON_ROUTE, PIXEL, choose, column, drawn, expected, figures, on_screen

import wayshift as ws
from wayshift.network.assemble import OSM_CREDIT, labels
from wayshift.network.parts import About
from wayshift.reporting.html import subnetwork


def test_clicking_an_origin_draws_both_routes_with_their_costs(visit, bridge):
    before, after = bridge
    page = visit(ws.report(before, after))
    pixels, origin = on_screen(page, after), 100
    page.mouse.click(*pixels[origin])
    assert drawn(page) == expected(before, after, origin)
    assert drawn(page)["old"] != drawn(page)["new"]
    for key, router in (("old", before), ("new", after)):
        route = router.route(origin)
        assert page.inner_text(f"#{key}-cost") == f"{route.cost:.3g} s"
        page.add_style_tag(
            content=".route { stroke-dasharray: none !important; stroke-width: 12 !important }"
        )
        touched = page.locator(f".route.{key}").evaluate(ON_ROUTE, pixels.tolist())
        assert set(np.flatnonzero(touched)) | {origin, router.goal} == set(route.nodes)
    assert "Market Bridge" in page.inner_text("#old-via")


def test_it_leads_with_the_answer_and_sorts_the_worst_hit(visit, bridge):
    before, after = bridge
    extra, nodes = after.costs() - before.costs(), before.network.node_ids.tolist()
    page = visit(ws.report(before, after))
    assert page.inner_text("h1") == "Market Bridge closed"
    assert figures(page) == {
        "Origins affected": str((extra > 1e-6).sum()),
        "On a new route": str(sum(before.route(n).edges != after.route(n).edges for n in nodes)),
        "Newly cut off": "0",
        "Extra cost": f"+{extra[extra > 1e-6].mean():.3g} s",
        "Samples used": "0",
        "Gap": "None",
    }
    listed = [int(node) for node in column(page, 1)]
    assert extra[listed] == pytest.approx(np.sort(extra)[::-1][:100])
    page.click("#origins th:nth-child(3)")
    costs = [float(text) for text in column(page, 3)]
    assert costs == sorted(costs, reverse=True)
    page.click("#origins tbody tr")
    assert drawn(page) == expected(before, after, int(column(page, 1)[0]))


def test_a_grid_is_painted_cell_for_cell_and_layers_switch(visit):
    grid = drawn_grid("...#...", "...#.#.", ".....#.")
    before = ws.solve(grid, (0, 0))
    after = ws.solve(
        grid.apply(ws.Change(close_nodes=[(5, 0), (2, 2)], open_nodes=[(3, 0)])), (0, 0)
    )
    page = visit(ws.report(before, after))
    pixels = on_screen(page, after)

    def colour(cell):
        at = pixels[after.network.node(cell)].tolist()
        return page.locator(".leaflet-tile-pane canvas").evaluate(PIXEL, at)

    assert page.inner_text("h1") == "Cells 5,0 and 2,2 closed; cell 3,0 opened"
    assert column(page, 2, "sites") == ["cell 5,0", "cell 2,2", "cell 3,0"]
    assert figures(page)["Newly cut off"] == "3"
    assert (colour((0, 2)), colour((6, 1))) == ([255, 255, 255], [45, 0, 75])
    page.uncheck("#layers [value=extra]")
    assert colour((6, 1)) == [255, 255, 255]
    page.mouse.click(*pixels[after.network.node((6, 1))])
    assert page.inner_text("#new-cost") == "cut off"
    assert drawn(page) == expected(before, after, (6, 1)) != {}


@pytest.mark.parametrize("seed", range(2))
def test_routes_obey_turns_and_zones_on_a_network_with_no_coordinates(visit, seed):
    network, goal = random_multigraph(np.random.default_rng(seed), 14, 50)
    before = ws.solve(network, goal)
    after = ws.solve(network.apply(ws.Change(close_edges=[*before.policy().values()][:3])), goal)
    page = visit(ws.report(before, after))
    assert "no coordinates" in page.inner_text("main")
    for origin in network.node_ids.tolist():
        choose(page, origin)
        assert drawn(page) == expected(before, after, origin)


def test_an_old_route_may_pass_nodes_that_the_new_file_lacks(visit):
    old = ws.Network.from_edges("abacde", "bdcded", [1, 1, 2, 2, 1, 1])
    new = ws.Network.from_edges("edcaf", "dedce", [1, 1, 2, 2, 1])
    before, after = ws.solve(old, "d"), ws.solve(new, "e")
    page = visit(ws.report(before, after))
    assert "goal moved from d to e" in page.inner_text("h1")
    for origin in "abf":
        choose(page, origin)
        assert drawn(page) == expected(before, after, origin)


def test_a_thinned_map_says_so_and_keeps_its_routes_whole(visit, bridge, monkeypatch):
    monkeypatch.setattr(subnetwork, "WHOLE_EDGES", 100)
    monkeypatch.setattr(subnetwork, "ORIGINS", 10)
    page = visit(ws.report(*bridge))
    assert "The map is thinned" in page.inner_text("main")
    pixels = on_screen(page, bridge[1])
    for node in (40, 100, 150, 210):
        page.mouse.click(*pixels[node])
        assert drawn(page) == expected(*bridge, int(drawn(page)["new"][0]))


def test_names_from_files_stay_text(visit):
    evil = "</script><img src=x onerror=alert(1)>{{7*7}}$\\frac$<!--"
    a, b, c = (evil + letter for letter in "abc")
    network = ws.Network.from_edges(
        [a, a, b],
        [c, b, c],
        [1, 2, 2],
        nodes=[a, b, c],
        xy=[(0, 0), (1, 1), (2, 0)],
        details={"name": labels([evil] * 3)},
        about=About(evil, evil, credit=evil),
    )
    before, after = ws.solve(network, c), ws.solve(network.apply(ws.Change(close_edges=[0])), c)
    page = visit(ws.report(before, after, curves={evil: [(0, 0.5), (10, 0.0)]}))
    for pin in ("origin", "goal", "site"):
        page.hover(f"#map .pin.{pin}")
        assert evil in page.locator(".leaflet-tooltip").last.text_content()
    for part in ("h1", ".context", "#origin", "#new-cost", "#sites", "#origins", "figure"):
        assert evil in page.text_content(part)
    page.fill(".find input", "<img")
    assert page.get_attribute("#streets option", "value") == evil
    choose(page, "<b>nowhere")
    assert "<b>nowhere" in page.inner_text("#found")
    assert evil in page.text_content(".leaflet-control-attribution")
    assert page.locator("img").count() == 0


def test_a_repair_shows_its_findings_and_fits_a_phone(visit):
    town = ws.town()
    town = replace(town, about=replace(town.about, credit=OSM_CREDIT))
    before = ws.learn(ws.Simulator(town, noise=0.1))
    jam = ws.find_change(town, "factor", 20, streets=["Market Bridge"]).set_costs
    after = ws.adapt(before, ws.Simulator(town, jam, noise=0.1))
    page = visit(ws.report(before, after), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.inner_text("h1").startswith("Costs changed on Market Bridge")
    assert "Believed dearer\tMarket Bridge" in page.inner_text("#sites")
    assert figures(page)["Samples used"] == f"{after.steps:,}"
    assert "repair, own estimate" in page.text_content("figure svg")
    assert "OpenStreetMap" in page.inner_text("#map")
    unsampled = page.locator("#map").screenshot()
    page.check("#layers [value=samples]")
    assert page.locator("#map").screenshot() != unsampled


def test_a_policy_that_fails_is_not_called_recovered(visit, bridge):
    before, exact = bridge
    after = ws.adapt(before, ws.Simulator(exact.network), "copy", steps=50)
    page = visit(ws.report(before, after))
    assert figures(page)["Gap"] == "Not recovered"
    choose(page, int(np.isinf(after.costs()).argmax()))
    assert (page.inner_text("#new-cost"), list(drawn(page))) == ("not learnt", ["old"])


def test_no_change_and_no_map_still_give_pages(visit, bridge):
    page = visit(ws.report(bridge[0], bridge[0]))
    assert (figures(page)["Origins affected"], drawn(page)) == ("0", {})
    lakes = (["SFF", "FFF", "FFG"], ["SFF", "FFH", "FFG"])
    worlds = (ws.GymWorld(gymnasium.make("FrozenLake-v1", desc=lake)) for lake in lakes)
    page = visit(ws.report(*map(ws.solve, worlds)))
    assert page.locator("#map").count() == 0
    assert page.inner_text("h1") == "Costs have changed"
    assert "2" in column(page, 1)


def test_the_file_is_the_page_and_bad_arguments_are_named(bridge, tmp_path):
    page = ws.report(*bridge, tmp_path / "change.html")
    assert (tmp_path / "change.html").read_bytes().decode() == page == ws.report(*bridge)
    assert len(repr(page)) < 80
    with pytest.raises(ws.InputError, match="two routers"):
        ws.report(bridge[0], bridge[1].network)
    with pytest.raises(ws.InputError, match="cannot write"):
        ws.report(*bridge, tmp_path / "absent" / "change.html")


def test_a_gap_measured_before_a_live_update_is_not_quoted(bridge):
    town = bridge[0].network
    after = ws.learn(ws.Simulator(town, noise=0.1))
    assert "%</b> new routes against the best" in ws.report(bridge[0], after)
    after.update(ws.find_change(town, streets=["Market Bridge"]))
    assert "new routes against the best" not in ws.report(bridge[0], after)


def test_importing_the_package_loads_no_drawing_library():
    loaded = "{'matplotlib', 'jinja2'} & set(sys.modules)"
    code = f"import sys; from wayshift import *; sys.exit(bool({loaded}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""Each figure means one thing: in the summary, the cards, the tables and the panel."""

import re

import numpy as np
import pytest
from builders import drawn_grid
from report_pages import blocks, choose, column, drawn, figures

import wayshift as ws
from wayshift.reporting.delay_error import origins_error
from wayshift.reporting.difference import Difference

PANELS = """(table) => [...document.querySelectorAll(`#${table} tbody tr`)].map((row) => {
    row.click();
    return ["old-cost", "new-cost", "difference"].map((id) => window[id].textContent);
})"""


def remark(page, title):
    return page.locator(".figures div", has_text=title).first.inner_text()


def test_the_cards_give_the_numbers_that_the_command_prints(visit):
    # Node x never had a way to the goal, e loses its own, and f and g keep their first move.
    network = ws.Network.from_edges("abacefgd", "bdcdbafx", [1, 1, 2, 2, 1, 1, 1, 1])
    before = ws.solve(network, "d")
    after = ws.adapt(before, network.apply(ws.Change(close_nodes=["b"])))
    page, printed = visit(ws.report(before, after)), after.summary.rows()
    cards = figures(page)
    assert (cards["Origins affected"], printed["affected"]) == ("4", "4 origins")
    assert (cards["On a new route"], printed["on a new route"]) == ("3", "3 origins")
    assert (cards["Newly cut off"], printed["newly cut off"]) == ("1", "1 node")
    assert "2 cut off in all" in remark(page, "Newly") and printed["cut off"] == "2 nodes"
    assert "from the map's costs, not measured" in remark(page, "Extra cost")


def test_a_moved_goal_affects_no_more_origins_than_there_are(visit):
    page = visit(ws.report(ws.solve(blocks(), 0), ws.solve(blocks(), 23)))
    assert remark(page, "Origins affected").split()[2:] == ["12", "100%", "of", "12"]


def test_the_table_and_the_panel_round_alike_and_a_short_table_says_so(visit):
    # Halves, which round differently to even and upwards, and sums that fall just short of them.
    halves = [0.125, 12.25, 100.5, 1.005, 99.95, 0.1 + 0.2, 1234566.5, 16777217.0]
    costs = np.concatenate([halves, np.random.default_rng(0).integers(1, 4000, 112) / 8])
    network = ws.Network.from_edges(range(1, 121), [0] * 120, costs)
    dearer = ws.Change(set_costs=dict(enumerate(costs + np.append(halves, costs[8:] / 1e5))))
    page = visit(ws.report(ws.solve(network, 0), ws.solve(network.apply(dearer), 0)))
    rows = zip(*(column(page, at) for at in (3, 4, 5, 6)), strict=True)
    listed = [[old, new, f"{extra} ({share})"] for old, new, extra, share in rows]
    assert page.evaluate(PANELS, "origins") == listed
    assert ["12.3", "24.5", "+12.3 (+100%)"] in listed
    assert "The table lists 100 of the 120 affected origins" in page.inner_text("main")


def test_noise_is_not_drawn_as_a_detour(visit):
    world = ws.Simulator(ws.Network.from_grid(np.ones((6, 6), bool)), noise=0.2)
    before, after = (ws.learn(world, (0, 0), steps=600, seed=seed) for seed in (0, 1))
    cells = world.network.node_ids
    others = [cell for cell in cells if before.route(cell).nodes != after.route(cell).nodes]
    page = visit(ws.report(before, after))
    assert len(others) > 5 and figures(page)["On a new route"] == "0"
    for cell in others[::4]:
        choose(page, cell)
        assert list(drawn(page)) == ["new"]
        assert "within sampling error" in page.inner_text("#verdict")


def test_the_error_of_the_delay_covers_the_true_delay():
    network, misses = blocks(goal="23"), []
    world = ws.Simulator(network, noise=0.2)
    closed = world.apply(ws.find_change(network, nodes=[12, 13]))
    truth = Difference(ws.solve(world), ws.solve(closed)).origins
    hit = np.flatnonzero(truth.affected & np.isfinite(truth.extra))
    for seed in range(30):
        before = ws.learn(world, steps=200, seed=seed)
        after = ws.adapt(before, closed, steps=100, seed=seed + 100)
        change = Difference(before, after)
        miss = change.origins.extra[hit].mean() - truth.extra[hit].mean()
        misses.append(abs(miss) / origins_error(change, hit))
    assert np.mean(np.array(misses) < 1) >= 0.75 and np.median(misses) > 0.15
    assert re.search(r"<em>± [\d.]+ s, 90% sure</em>", ws.report(before, after))


def test_trips_count_by_their_weight(visit):
    network = blocks()
    demand = ws.Demand([0, 0, 3, 20], [3, 23, 1, 21], [100.5, 7, 2, 50])
    before = ws.solve(network, demand=demand)
    after = ws.adapt(before, network.apply(ws.find_change(network, nodes=[1])))
    page, printed = visit(ws.report(before, after)), after.summary.rows(unit="s")
    extra = [after.route(0, end).cost - before.route(0, end).cost for end in (3, 23)]
    cards = figures(page)
    assert (
        cards["Total delay"]
        == f"+{np.dot(extra, [100.5, 7]):,.0f} s"
        == "+" + printed["total delay"]
    )
    for title in ("Trips affected", "Trips on a new route", "Trips newly cut off"):
        assert cards[title] == printed[title.lower()].split(" of ")[0]
    assert column(page, 7, "pairs")[:2] == ["", f"+{100.5 * extra[0]:,.0f}"]
    lost, worst, *_ = page.evaluate(PANELS, "pairs")
    assert lost[1] == column(page, 5, "pairs")[0] == "cut off"
    assert worst[2].startswith(column(page, 6, "pairs")[1] + " s (")
    assert float(worst[1].split()[0]) == pytest.approx(after.route(0, 3).cost, rel=0.005)
    assert "Total delay by origin" in page.inner_text("#layers")


def test_a_place_that_is_cut_off_takes_one_row_and_legends_run_in_order(visit):
    network = blocks()
    change = ws.Change(close_edges=["22-23", "13-23", "11-12"])
    page = visit(ws.report(ws.solve(network), ws.solve(network.apply(change))))
    assert figures(page)["Trips newly cut off"] == "11"
    assert column(page, 5, "pairs").count("cut off") == 1
    labels = page.locator(".layer:has([value=traffic]) li").all_inner_texts()
    numbers = [re.search(r"[\N{MINUS SIGN}+][\d.]+|within", label)[0] for label in labels]
    values = [float(n.replace("\N{MINUS SIGN}", "-").replace("within", "0")) for n in numbers]
    assert values == sorted(values) and values[0] < 0 < values[-1]


def test_the_legend_of_a_grid_counts_whole_moves(visit):
    """Round the closed cell, the two behind it each take two more moves."""
    grid = drawn_grid("....", "....")
    after = ws.solve(grid.apply(ws.Change(close_nodes=[(1, 0)])), (0, 0))
    page = visit(ws.report(ws.solve(grid, (0, 0)), after))
    labels = page.locator(".layer", has_text="Extra cost").locator("li").all_inner_texts()
    assert set(labels) - {"the same cost"} == {"+2"}


def test_a_card_says_why_more_origins_are_on_a_new_route_than_are_affected(visit):
    """Node b has a second way at the same cost. Node a keeps its cost and its first move."""
    network = ws.Network.from_edges("abb", "bcc", [1, 1, 1])
    before = ws.solve(network, "c")
    after = ws.adapt(before, network.apply(ws.Change(close_edges=[before.policy()["b"]])))
    page = visit(ws.report(before, after))
    assert (figures(page)["Origins affected"], figures(page)["On a new route"]) == ("1", "2")
    assert "1 of these at the same cost" in remark(page, "On a new route")

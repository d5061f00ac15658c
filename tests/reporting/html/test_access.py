"""The report's legend, and the report on paper, on a phone, by keyboard and in Firefox."""

import pytest
from firefox import firefox
from report_pages import blocks, choose, column, drawn, expected

import wayshift as ws
from wayshift.network.assemble import labels

UNEXPLAINED = """() => {
    const painted = JSON.parse(document.getElementById("page-data").textContent).layers;
    const colour = (text) => Object.assign(new Option().style, { color: text }).color;
    const keys = [...document.querySelectorAll(".key i")].map((swatch) => swatch.style.color);
    const pins = (part) => [...document.querySelectorAll(`${part} .pin`)].map(
        (pin) => [...pin.classList].filter((name) => !name.startsWith("leaflet")).join());
    return [
        ...painted.flatMap(({ marks }) => marks).filter((m) => !keys.includes(colour(m.colour))),
        ...pins("#map").filter((pin) => !pins("#key").includes(pin)),
    ];
}"""
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(".scroll, aside")]
    .filter((part) => part.scrollWidth > part.clientWidth).length"""
LINES = """(cell) => {
    const text = new Range();
    text.selectNodeContents(cell);
    return text.getClientRects().length;
}"""
IS_IN_MAP = """(pin) => {
    const [a, b] = [pin, pin.closest("#map")].map((part) => part.getBoundingClientRect());
    return a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
}"""


@pytest.fixture(scope="module")
def page_text(bridge):
    return ws.report(*bridge)


def goal_at(page):
    """Within the map."""
    goal, frame = (page.locator(part).bounding_box() for part in ("#map .pin.goal", "#map"))
    return pytest.approx([goal["x"] - frame["x"], goal["y"] - frame["y"]], abs=1)


def wait_for_move(page, was):
    for _ in range(100):
        if goal_at(page).expected != was:
            return
        page.wait_for_timeout(50)
    pytest.fail("The map did not move.")


@pytest.mark.parametrize("goals", [(0, 23), (None, None)])
def test_every_mark_is_in_the_legend_and_all_fits_a_phone(visit, goals):
    network = blocks().apply(ws.Change(close_edges=["20-21"]))
    change = ws.Change(["1-2"], ["20-21"], [12], set_costs={"2-3": 30.0})
    before = ws.learn(ws.Simulator(network, noise=0.1), goals[0], steps=400)
    world = ws.Simulator(network.apply(change), {"0-10": 90.0, "10-0": 90.0}, noise=0.1)
    page = visit(ws.report(before, ws.adapt(before, world, goal=goals[1], steps=400)), width=360)
    assert page.locator("#map .pin").count() >= 6
    assert page.evaluate(UNEXPLAINED) == []
    assert page.evaluate(OVERFLOWING) == 0


def test_a_phone_keeps_a_long_id_on_one_line(visit):
    names = labels(["Boulevard Princesse Charlotte de Monaco"] * 3)
    a, b, c = 1759785785, 1759785786, 1759785787
    network = ws.Network.from_edges([a, b, a], [b, c, c], [1, 1, 5], details={"name": names})
    after = ws.solve(network.apply(ws.Change(close_edges=[0])), c)
    cell = visit(ws.report(ws.solve(network, c), after), width=360).locator("#origins td").first
    assert cell.evaluate(LINES) == 1


def test_it_prints_every_row_and_the_map_as_it_was_framed(visit, page_text):
    page = visit(page_text, width=1500)
    rows, was = page.locator("#origins tbody tr:visible"), goal_at(page)
    assert rows.count() == 10
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 900})  # A4 less its margins
    assert rows.count() == 100 and page.evaluate(OVERFLOWING) == 0
    assert all(pin.evaluate(IS_IN_MAP) for pin in page.locator("#map .pin").all())
    assert page.locator(".scroll").last.evaluate("(box) => box.scrollHeight - box.clientHeight") < 2
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1500, "height": 900})
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert goal_at(page).expected == was


def test_the_wheel_and_one_finger_scroll_the_page_and_not_the_map(visit, page_text):
    page = visit(page_text)
    was = goal_at(page)
    page.mouse.move(400, 500)
    page.mouse.wheel(0, 100)
    page.wait_for_function("scrollY >= 100")
    touch = page.context.new_cdp_session(page).send
    for kind, y in ("touchStart", 500), *(("touchMove", y) for y in (470, 440, 400)):
        touch("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 400, "y": y}]})
    touch("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    page.wait_for_function("scrollY > 130")
    assert goal_at(page).expected == was
    page.mouse.move(400, 300)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    wait_for_move(page, was)


def test_it_works_by_keyboard(visit, bridge, page_text):
    page = visit(page_text)
    first, was = drawn(page), goal_at(page)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert first != drawn(page) == expected(*bridge, int(drawn(page)["new"][0]))
    page.keyboard.press("ArrowLeft")
    wait_for_move(page, was)
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator("#origins tr:focus").count():
            break
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert drawn(page) == expected(*bridge, int(column(page, 1)[2]))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("#origins tbody tr:visible").count() == 100


def test_firefox_draws_the_same_routes_and_speeds(visit, bridge, page_text, tmp_path):
    world = ws.Simulator(blocks(), noise=0.1)
    before = ws.learn(world, steps=300)
    anywhere = ws.report(before, ws.adapt(before, world.apply(ws.Change(close_nodes=[11]))))
    panel = "() => document.querySelector('aside').innerText.split(/\\s+/)"
    with firefox(tmp_path) as open_page:
        page = open_page(page_text)
        choose(page, 100)
        assert drawn(page) == expected(*bridge, 100)
        pages = open_page(anywhere), visit(anywhere)
        for each in pages:
            choose(each, "birch & 1st")
            choose(each, "40.701,-73.997", 1)
        assert drawn(pages[0]) == drawn(pages[1]) != {}
        assert pages[0].evaluate(panel) == pages[1].evaluate(panel)
        for each in pages:
            each.evaluate("() => document.querySelector('[value=speeds]').click()")
            choose(each, "Ash")
        assert pages[0].evaluate(panel) == pages[1].evaluate(panel)
        assert "km/h" in pages[0].evaluate(panel)
        painted = "() => document.querySelector('canvas').toDataURL().length"
        assert pages[0].evaluate(painted) > 10_000

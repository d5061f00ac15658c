"""Reading the report of a change as a visitor would, and maps to report on."""

import json

import numpy as np

import wayshift as ws
from wayshift.network.assemble import labels
from wayshift.network.ids import spell
from wayshift.network.parts import About

ROUTES = """() => Object.fromEntries([...document.querySelectorAll("path.route")].map(
    (path) => [path.classList.contains("old") ? "old" : "new", path.dataset.nodes]))"""
ON_ROUTE = """(path, points) => points.map(([x, y]) =>
    path.isPointInStroke(new DOMPoint(x, y).matrixTransform(path.getScreenCTM().inverse())))"""
PIXEL = """(canvas, [x, y]) => {
    const box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
    const at = [(x - box.left) * scale, (y - box.top) * scale];
    return [...canvas.getContext("2d").getImageData(...at, 1, 1).data].slice(0, 3);
}"""


def drawn(page):
    return {key: json.loads(nodes) for key, nodes in page.evaluate(ROUTES).items()}


def expected(before, after, origin):
    routes = {}
    for key, router in (("old", before), ("new", after)):
        if router.network.nodes.find(origin) >= 0 and np.isfinite(
            router.costs()[router.network.node(origin)]
        ):
            routes[key] = [spell(node) for node in router.route(origin).nodes]
    return routes


def choose(page, origin, end=0):
    page.evaluate(
        "([id, at]) => { const f = document.forms[at]; f[0].value = id; f.requestSubmit(); }",
        [spell(origin), end],
    )


def on_screen(page, router):
    """By node: its pixel, worked out from the pins of the goal and of the first origin alone."""

    def centre(selector):
        box = page.locator(f"#map {selector}").bounding_box()
        return np.array([box["x"], box["y"]]) + box["width"] / 2

    network = router.network
    xy = network.coordinates * (1, 1 if network.grid else -1)
    origin, *_, goal = (xy[network.node(node)] for node in drawn(page)["new"])
    pin = centre(".pin.goal.new")
    return pin + (xy - goal) * np.hypot(*(centre(".pin.origin") - pin)) / np.hypot(*(origin - goal))


def figures(page):
    titles, values = (page.locator(f".figures {tag}").all_inner_texts() for tag in ("dt", "b"))
    return dict(zip(titles, values, strict=True))


def column(page, number, table="origins"):
    return page.locator(f"#{table} td:nth-child({number})").all_text_contents()


STREETS, AVENUES = ("Ash Street", "Birch Street", "Cédar Street"), ("1st", "2nd", "3rd", "4th")


def blocks(goal=None):
    """Three streets run east and four avenues north, all two-way. Node 10y + x is a junction."""
    links = [(10 * y + x, 10 * y + x + 1, STREETS[y]) for y in range(3) for x in range(3)]
    links += [
        (10 * y + x, 10 * y + x + 10, f"{AVENUES[x]} Avenue") for y in (0, 1) for x in range(4)
    ]
    tails, heads, names = zip(*links, *((b, a, name) for a, b, name in links), strict=True)
    nodes = sorted(set(tails))
    return ws.Network.from_edges(
        tails,
        heads,
        np.random.default_rng(0).uniform(10, 14, len(tails)),
        ids=[f"{a}-{b}" for a, b in zip(tails, heads, strict=True)],
        nodes=nodes,
        xy=[(-74 + node % 10 / 1000, 40.7 + node // 10 / 1000) for node in nodes],
        details={"name": labels(names)},
        about=About(unit="s", geographic=True, goal=goal),
    )

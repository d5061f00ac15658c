"""Nav2 route graphs, Open-RMF navigation graphs and MATSim networks."""

import json

import pytest

import wayshift as ws


@pytest.fixture
def nav2(write):
    """Reads edges from 0 to 1, of 5 m, and from 1 to 0. The first has these properties."""

    def read(robot_speed=None, **properties):
        edges = [
            {"id": 7, "startid": 0, "endid": 1} | properties,
            {"id": 8, "startid": 1, "endid": 0},
        ]
        features = [({"type": "MultiLineString"}, edge) for edge in edges]
        for at, xy in enumerate([[20.125, 30.125], [23.125, 34.125]]):
            features.append(({"type": "Point", "coordinates": xy}, {"id": at}))
        listed = [{"type": "Feature", "geometry": g, "properties": p} for g, p in features]
        text = json.dumps({"type": "FeatureCollection", "features": listed})
        return ws.read_network(write("graph.geojson", text), robot_speed=robot_speed)

    return read


def test_a_nav2_graph_is_in_map_metres(nav2):
    network = nav2(cost=99)
    assert (network.edge_ids.tolist(), network.costs.tolist()) == ([7, 8], [5, 5])
    assert (network.about.unit, network.about.geographic) == ("m", False)
    assert nav2(id=8).edge_ids.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("properties", "costs"),
    [
        ({"cost": 99, "overridable": False}, [99, 5]),
        ({"metadata": {"speed_limit": 0.5}}, [10, 5]),
        ({"metadata": {"speed_limit": 25}}, [20, 5]),
        ({"metadata": {"abs_speed_limit": 0.5}, "robot_speed": 2}, [10, 2.5]),
    ],
)
def test_nav2_s_costs_and_limits_count(nav2, properties, costs):
    assert nav2(**properties).costs.tolist() == costs


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"endid": 9}, "feature 1: there is no node '9'"),
        ({"endid": None}, "feature 1: it needs the property endid"),
        ({"overridable": False}, "must be a number"),
        ({"metadata": {"abs_speed_limit": 0.5}}, "--robot-speed"),
    ],
)
def test_a_faulty_nav2_graph_is_refused(nav2, properties, message):
    with pytest.raises(ws.InputError, match=message):
        nav2(**properties)


RMF = """levels:
  ground:
    vertices: [[0, 0, {name: dock}], [4, 0, {name: '', lift: A}]]
    lanes: [[0, 1, {speed_limit: 0.5}]]
  upper:
    vertices: [[4, 0, {lift: A}], [4, 3, {name: ward}]]
    lanes: [[0, 1, {speed_limit: 0}]]
"""


def test_an_rmf_route_takes_the_lift(write):
    route = ws.solve(ws.read_network(write("0.yaml", RMF), robot_speed=1), "ward").route("dock")
    assert (route.nodes, route.cost) == (["dock", "ground:1", "upper:0", "ward"], 11)
    with pytest.raises(ws.InputError, match="level ground: there is no node 'ground:5'"):
        ws.read_network(write("0.yaml", RMF.replace("[0, 1,", "[0, 5,")))


def test_an_rmf_graph_of_thousands_of_lanes_is_read(write):
    vertices = "".join(f"      - [{2 * n}, 0, {{name: v{n}}}]\n" for n in range(5001))
    lanes = "".join(f"      - [{n}, {n + 1}, {{speed_limit: 0.5}}]\n" for n in range(5000))
    path = write("0.yaml", f"levels:\n  hall:\n    vertices:\n{vertices}    lanes:\n{lanes}")
    assert ws.solve(ws.read_network(path), "v5000").route("v0").cost == 5000 * 2 / 0.5


MATSIM = """<!DOCTYPE network SYSTEM "network_v2.dtd"><network>
<attributes><attribute name="coordinateReferenceSystem">EPSG:32632</attribute></attributes>
<nodes><node id="a" x="500000" y="0"/><node id="b" x="500100" y="0"/></nodes><links>
<link id="ab" from="a" to="b" length="100" freespeed="10" modes="car, bike"/>
<link id="ba" from="b" to="a" length="100" freespeed="25" modes="rail"/>
</links></network>"""


@pytest.mark.parametrize(
    ("mode", "edge", "cost"), [(None, "ab", 10), ("bike", "ab", 18), ("rail", "ba", 4)]
)
def test_matsim_links_are_those_of_one_mode(write, mode, edge, cost):
    network = ws.read_network(write("network.xml", MATSIM), vehicle=mode)
    assert (network.edge_ids.tolist(), network.costs.tolist()) == ([edge], [pytest.approx(cost)])
    assert network.xy[network.nodes.find("a")].tolist() == pytest.approx([9, 0])


@pytest.mark.parametrize(("run", "cost"), [('"bc"', 9), ('"bc","cd"', 9), ('"bc","gone"', 3)])
def test_matsim_s_turn_restrictions_are_obeyed(write, run, cost):
    nodes = "".join(f'<node id="{name}" x="{at}" y="0"/>' for at, name in enumerate("abcd"))
    rule = f'<attribute name="disallowedNextLinks">{{"car": [[{run}]]}}</attribute>'
    links = "".join(
        f'<link id="{a}{b}" from="{a}" to="{b}" length="{n}" freespeed="1">'
        f"{rule * (b == 'b')}</link>"
        for a, b, n in ("ab1", "bc1", "cd1", "bd8")
    )
    router = ws.solve(ws.read_network(write("n.xml", f"<network>{nodes}{links}</network>")), "d")
    assert (router.route("a").cost, router.route("b").cost) == (cost, 2)

"""SUMO networks."""

import gzip

import numpy as np
import pytest

from wayshift import InputError, read_change
from wayshift.formats.networks.read import read_network
from wayshift.geo.places import find_place

NET = """<net>
<location netOffset="-500000,-5000000" projParameter="+proj=utm +zone=32 +ellps=WGS84"/>
<edge id=":b_0" function="internal"><lane index="0" speed="5" length="3"/></edge>
<edge id="ab" from="a" to="b" name="High Street" shape="0,0 50,20 100,0">
  <lane index="0" allow="bus" speed="20" length="100"/>
  <lane index="1" disallow="bus" speed="10" length="100"/>
</edge>
<edge id="bc" from="b" to="c"><lane index="0" speed="10" length="50"/></edge>
<edge id="bd" from="b" to="d"><lane index="0" speed="10" length="70"/></edge>
<edge id="ba" from="b" to="a"><lane index="0" allow="pedestrian" speed="1" length="100"/></edge>
<junction id="a" x="0" y="0"/><junction id="b" x="100" y="0"/>
<junction id="c" x="150" y="0"/><junction id="d" x="100" y="70"/>
<connection from="ab" to="bc" fromLane="1" toLane="0"/>
<connection from="ab" to="bd" fromLane="0" toLane="0"/>
<connection from=":b_0" to="bc" fromLane="0" toLane="0"/>
</net>"""


@pytest.mark.parametrize(("vehicle", "cost", "banned"), [(None, 10, "bd"), ("bus", 5, "bc")])
def test_lanes_and_connections_are_those_of_the_vehicle_class(write, vehicle, cost, banned):
    network = read_network(write("a.net.xml.gz", gzip.compress(NET.encode())), vehicle=vehicle)
    assert network.edge_ids.tolist() == ["ab", "bc", "bd"]
    assert network.costs.tolist() == [cost, 5, 7]
    assert network.edge_ids[network.banned].tolist() == [["ab", banned]]


@pytest.mark.parametrize(("vehicle", "cost"), [("truck", 25), ("passenger", 5)])
def test_a_type_may_limit_the_speed_of_one_class(write, vehicle, cost):
    kind = '<type id="lane"><restriction vClass="truck" speed="2"/></type><edge id="bc" type="lane"'
    network = read_network(write("a.net.xml", NET.replace('<edge id="bc"', kind)), vehicle=vehicle)
    assert network.costs.tolist() == [10, cost, 7]


def test_a_utm_network_takes_both_degrees_and_its_own_metres(write):
    network = read_network(write("a.net.xml", NET))
    np.testing.assert_allclose(network.xy[0], [9, 45.153477183], atol=1e-8)  # from PROJ
    assert network.details["shape"].sizes.tolist() == [3, 2, 2]
    for place in ("45.1541,9.0013", "100,68", "85,60m"):
        assert find_place(network, place, "goal").node == "d"


def test_x_and_y_in_a_change_file_are_the_networks_own_metres_in_that_order(write):
    network = read_network(write("a.net.xml", NET))
    for point, node in ("100,70", "d"), ("150,0", "c"), ("9,45.1534772", "a"):
        assert read_change(write("c.csv", f"x,y\n{point}\n"), network).close_nodes == (node,)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (NET.replace(' length="50"', ""), {}, "line 8: the attribute 'length' is missing"),
        (NET[:200], {}, "not well-formed"),
        ("<routes/>", {}, "not <net>"),
        (NET, {"vehicle": "car"}, "no vehicle class car"),
    ],
)
def test_a_bad_network_is_refused(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read_network(write("a.net.xml", text), **options)

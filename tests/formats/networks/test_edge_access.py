"""Columns on who may use an edge or pass a node."""

import polars as pl
import pytest

import wayshift as ws

SHORT, LONG = list("sabt"), list("sacbt")


@pytest.fixture
def read(write):
    """From s to t, straight from a to b or round by c. Only the straight road has `cells`."""

    def read(titles, cells, usual="", **options):
        rows = [f"{ends},{usual}" for ends in ("s,a,1", "a,c,5", "c,b,5", "b,t,1")]
        text = "\n".join(["Roads", f"from,to,cost,{titles}", *rows, "", f"a,b,2,{cells}"])
        return ws.read_network(write("edges.csv", text), two_way=True, **options)

    return read


def way(network, origin="s", goal="t"):
    return ws.solve(network, goal).route(origin).nodes


@pytest.mark.parametrize(
    ("titles", "cells", "expected"),
    [
        ("access", "Private", LONG),
        ("access", "0", LONG),
        ("access", "TRUE", SHORT),
        ("Motor Vehicle", "no", LONG),
        ("access,motorcar", "no,yes", SHORT),
        ("access", "destination", LONG),
        ("width", "1.2", SHORT),  # not known to be a road for cars
        ("highway,width", "service,1.2", LONG),
        ("highway,maxheight", "service,3.5", SHORT),
        ("highway,access", "service,\"['yes', 'no']\"", LONG),
        ("highway,access:conditional", "service,no @ snow", SHORT),
        ("highway,access:conditional", "service,no @ Mo-Su", LONG),
    ],
)
def test_access_is_obeyed_in_both_directions(read, titles, cells, expected):
    network = read(titles, cells)
    assert way(network) == way(network, "t", "s")[::-1] == expected


def test_a_local_road_serves_its_ends_and_a_barred_one_can_be_opened(read):
    assert way(read("access", "customers"), "a", "b") == ["a", "b"]
    assert way(read("access", "no").apply(ws.Change(open_edges=[4]))) == SHORT


def test_an_unknown_kind_of_access_is_an_error(read):
    with pytest.raises(ws.InputError, match=r"line 8.*'ramp'.*no or yes or destination"):
        read("access", "ramp")
    assert way(read("access", "ramp", ignore_columns="access")) == SHORT


def test_a_table_with_footways_must_say_whether_it_is_for_cars(read):
    with pytest.raises(ws.InputError, match=r"footway.*--vehicle car.*--ignore-columns highway"):
        read("highway", "footway", "primary")
    assert way(read("highway", "footway", "primary", vehicle="car")) == LONG
    assert way(read("highway", "footway", "primary", ignore_columns="highway")) == SHORT


@pytest.mark.parametrize(
    "title", ["allowed_modes", "isRestricted", "Max Height (m)", "oneway_code", "turn_penalty"]
)
def test_a_column_that_looks_like_a_rule_stops_the_reading_if_it_tells_rows_apart(read, title):
    with pytest.raises(ws.InputError, match="may change routes") as caught:
        read(title, "3")
    assert f'--ignore-columns "{title}"' in str(caught.value)
    for network in read(title, "3", ignore_columns=title), read(title, "3", "3"), read(title, "0"):
        assert way(network) == SHORT


def test_access_is_read_from_parquet(tmp_path):
    table = {"from": ["a", "a"], "to": ["b", "b"], "cost": [1, 2], "access": [False, True]}
    pl.DataFrame(table).write_parquet(tmp_path / "a.parquet")
    assert ws.read_network(tmp_path / "a.parquet").usable.tolist() == [False, True]


@pytest.mark.parametrize(
    ("title", "cell", "reached"),
    [("is_stop_only", "True", True), ("barrier", "bollard", True), ("blocked", "1", False)],
)
def test_a_node_table_keeps_routes_from_passing_a_node(write, title, cell, reached):
    edges = write("edges.csv", "from,to,cost\na,b,1\nb,c,1\na,c,5\n")
    write("nodes.csv", f"id,x,y,{title}\nz,3,0,{cell}\nb,1,0,{cell}\na,0,0,\nc,2,0,\n")
    network = ws.read_network(edges)
    assert way(network, "a", "c") == ["a", "c"]
    assert network.usable[0] == reached
    assert way(ws.read_network(edges, ignore_columns=f"nodes.{title}"), "a", "c") == list("abc")


def test_a_node_tables_unknown_rule_stops_the_reading(write):
    write("nodes.csv", "id,x,y,restricted\na,0,0,no\nb,1,0,yes\n")
    with pytest.raises(ws.InputError, match=r'nodes.csv.*--ignore-columns "nodes.restricted"'):
        ws.read_network(write("edges.csv", "from,to,cost\na,b,1\n"))

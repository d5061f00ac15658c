"""The columns of an edge list that change a route: directions, closures, speeds and ends."""

import pytest

import wayshift as ws


@pytest.fixture
def read(write):
    return lambda text, **options: ws.read_network(write("roads.csv", text), **options)


def arcs(network):
    """Each open edge, spelt as its two nodes and its cost."""
    ends = (network.nodes.take(end).tolist() for end in (network.tail, network.head))
    rows = zip(*ends, network.costs, network.usable, strict=True)
    return sorted(f"{a}{b}{cost:g}" for a, b, cost, usable in rows if usable)


@pytest.mark.parametrize(
    ("title", "both", "forward", "backward"),
    [
        ("oneway", "no", "yes", "-1"),
        ("One Way", "", "True", "reverse"),
        ("oneway", "B", "F", "T"),
        ("oneway", "", "FT", "TF"),
        ("direction", "Two-way", "one way", "backward"),
        ("dir", "0", "1", "-1"),
        ("oneway", "0.00", "1E+00", "-1.0"),
    ],
)
def test_a_row_runs_the_ways_that_it_says(read, title, both, forward, backward):
    text = f"from,to,cost,{title}\na,b,1,{both}\nb,c,2,{forward}\nc,d,3,{backward}\n"
    assert arcs(read(text)) == arcs(read(text, two_way=True)) == ["ab1", "ba1", "bc2", "dc3"]


def test_two_way_streets_that_have_a_row_each_way_are_not_doubled(read):
    network = read("u,v,length,oneway\na,b,1,False\nb,a,2,False\nb,c,3,True\n")
    assert arcs(network) == ["ab1", "ba2", "bc3"]


def test_a_compass_direction_is_left_unread(read):
    network = read("from,to,cost,direction\na,b,1,NB\nb,c,2,Eastbound\n")
    assert arcs(network) == ["ab1", "bc2"]
    assert "Not read: direction." in network.about.notes[1]


def test_reverse_costs_follow_pgrouting(read):
    text = "id,source,target,cost,reverse_cost,length\n"
    text += "1,a,b,1,2,7\n2,b,c,3,-1,8\n3,c,d,-1,4,9\n4,d,e,-1,-1,6\n"
    assert arcs(read(text)) == ["ab1", "ba2", "bc3", "dc4"]
    assert arcs(read(text, cost_column="length")) == ["ab7", "ba7", "bc8", "dc9"]
    assert arcs(read("u,v,cost_s,reverse_cost_min\na,b,1,2\n")) == ["ab1", "ba120"]
    assert arcs(read("u,v,time_s,time_s_reverse\na,b,1,2\n")) == ["ab1", "ba2"]
    assert arcs(read("u,v,cost,rcost\na,b,1,2\n")) == ["ab1", "ba2"]


@pytest.mark.parametrize(
    ("title", "shut", "free"),
    [("status", "BLOCKED", "Open"), ("blocked", "1", ""), ("is_open", "no", "yes")],
)
def test_a_closed_row_is_an_edge_that_can_be_opened(read, title, shut, free):
    network = read(f"from,to,cost,{title}\na,b,1,{shut}\nb,c,2,{free}\n", two_way=True)
    assert arcs(network) == ["bc2", "cb2"]
    assert "ab1" in arcs(network.apply(ws.Change(open_edges=[0])))


def test_an_unknown_word_stops_the_reading_unless_its_column_is_ignored(read):
    text = "from,to,cost,status\na,b,1,open\nb,c,2,flooded\n"
    with pytest.raises(ws.InputError, match=r"line 3.*'flooded'.*open or closed.*--ignore-col"):
        read(text)
    assert arcs(read(text, ignore_columns="Status")) == ["ab1", "bc2"]
    with pytest.raises(ws.InputError, match="no column state to ignore"):
        read(text, ignore_columns=["state"])


@pytest.mark.parametrize(
    ("columns", "cells", "cost", "unit"),
    [
        ("distance,travel_time_min", "5,4", 4, "min"),
        ("distance_km,time_min,speed_kph", "5,4,9", 4, "min"),
        ("distance_m,speed_kph", "500,36", 50, "s"),
        ("Length (mi),Speed (mph)", "1,60", 60, "s"),
        ("length_km,speed (m/s)", "1,10", 100, "s"),
        ("distance_mi,drive_minutes", "5,4", 4, "min"),
        ("distance_m,walk_time_s", "5,4", 4, "s"),
        ("length_mi,maxspeed", "1,60 mph", 60, "s"),
        ("length,speed", "6,3", 2, ""),
        ("length_m,speed", "6,", 6, "m"),
        ("cost,length,free_speed", "7,6,3", 7, ""),
    ],
)
def test_a_time_ranks_above_a_length(read, columns, cells, cost, unit):
    network = read(f"from,to,{columns}\na,b,{cells}\n")
    assert (network.costs[0], network.about.unit) == (pytest.approx(cost), unit)


def test_an_edge_may_have_a_list_of_names(read):
    network = read("u,v,length,name\n1,2,1,\"['Ash Road', 'Elm Road']\"\n2,3,1,Ash Road\n3,4,1,\n")
    for street, left in (("Elm Road", ["231", "341"]), ("Ash Road", ["341"])):
        assert arcs(network.apply(ws.find_change(network, streets=[street]))) == left


def test_ends_may_be_only_coordinates(read):
    network = read("from_lat,from_lon,to_lat,to_lon\n0,10,0,10.01\n0.0,10.010,0.01,10.01\n")
    route = ws.solve(network, "0.01,10.01").route("0,10")
    assert route.cost == pytest.approx(2 * 1112, rel=0.01)
    assert arcs(read("from,to,x1,y1,x2,y2\na,b,0,0,3,4\n")) == ["ab5"]


def test_a_row_whose_nodes_are_named_as_columns_is_no_header(read):
    rows, expected = "A,B,2\nB,C,3\nA,C,9\n", ["AB2", "AC9", "BC3"]
    numbered = {"from_column": 1, "to_column": 2, "cost_column": 3}
    assert arcs(read(rows, **numbered)) == expected
    assert arcs(read("Junction1,Junction2,Minutes\n" + rows)) == expected
    assert arcs(read("Here,There,Minutes\n" + rows, **numbered)) == expected
    with pytest.raises(ws.InputError, match="no from column among 'Here', 'There'"):
        read("Here,There,Minutes\n" + rows, cost_column=3)
    with pytest.raises(ws.InputError, match="looks like a row of data"):
        read(rows.replace("\n", ",open\n"), cost_column=3)
    assert arcs(read(rows, cost_column=3)) == expected
    assert arcs(read(rows.replace("\n", ",open\n"), **numbered)) == expected
    assert arcs(read("A,B,cost\n" + rows)) == expected
    assert arcs(read("A,B\n1,2\n", cost_column="hops")) == ["121"]


@pytest.mark.parametrize("text", ["A,B\n", "A,B\nC,D\n", "start,end\nend,C\n"])
def test_a_closure_list_loses_no_row_to_the_header(read, write, text):
    network = read("from,to,cost\nA,B,1\nC,D,1\nstart,end,1\nend,C,1\n")
    with pytest.raises(ws.InputError, match="looks like a row of data"):
        ws.read_change(write("shut.csv", text), network)

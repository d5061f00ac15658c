"""Tables of numbers with no header."""

import pytest

import wayshift as ws

EDGES = "1,1,2,\n2,2.0,3,\n3,3,1,\n4,1,3,\n"


@pytest.mark.parametrize("row", ["{},40.70{}1,-74.0013", "{},-74.0013,40.70{}1"])
def test_the_only_reading_that_fits_is_taken_and_said(write, row):
    write("points.csv", "\n".join(row.format(at, at) for at in (1, 2, 3)))
    network = ws.read_network(write("edges.csv", EDGES))
    assert network.tails.tolist() == [1, 2, 3, 1]
    assert network.xy[0].tolist() == [-74.0013, 40.7011]
    assert network.costs == pytest.approx([111.2, 111.2, 222.4, 222.4], abs=0.1)
    assert "columns 2 and 3 are taken as the ends" in " ".join(network.about.notes)


def test_columns_that_could_be_from_to_cost_are_refused(write):
    write("nodes.csv", "id,x,y\n1,0,0\n2,1,0\n3,1,1\n")
    with pytest.raises(ws.InputError, match="from"):
        ws.read_network(write("edges.csv", "1,2,3\n2,3,1\n3,1,2\n"))


def test_a_first_row_with_a_blank_is_no_title(write):
    with pytest.raises(ws.InputError, match="1: column '3' is empty"):
        ws.read_network(write("a.csv", "1,2,\n2,3,5\n"), from_column=1, to_column=2, cost_column=3)


def test_a_latitude_that_could_be_either_column_is_not_guessed(write):
    nodes = write("n.csv", "1,48.1371,11.5751\n2,48.1381,11.5761\n")
    with pytest.raises(ws.InputError, match="either column could be the latitude"):
        ws.read_network(write("roads.csv", "from,to,cost\n1,2,5\n"), nodes=nodes)

"""GMNS folders."""

import pytest

import wayshift as ws

LINKS = """link_id,from_node_id,to_node_id,directed,length,free_speed,allowed_uses,geometry
1,1,2,0,{},30,ALL,"LINESTRING (0 0, 1 1, 2 0)"
2,2,3,,{},60,,
3,2,4,1,{},60,auto,
4,1,3,1,{},,"WALK, BIKE",
"""


@pytest.fixture
def folder(write, tmp_path):
    write("config.csv", "short_length,long_length,speed\nfoot,mile,mph\n")
    write("node.csv", "node_id,name,x_coord,y_coord\n1,,0,0\n2,,2,0\n3,,3,0\n4,,2,2\n")
    write("link.csv", LINKS.format(*[1] * 4))
    return tmp_path


def test_car_links_cost_seconds_and_an_undirected_one_goes_both_ways(folder):
    network = ws.read_network(folder)
    assert network.edge_ids.tolist() == [1, 2, 3, -1]
    assert network.costs.tolist() == pytest.approx([120, 60, 60, 120])
    assert network.details["shape"][3].tolist() == [[2, 0], [1, 1], [0, 0]]


def test_a_walker_has_other_links_and_a_walker_s_speed(folder):
    network = ws.read_network(folder / "link.csv", vehicle="walk")
    assert network.edge_ids.tolist() == [1, 2, 4, -1]
    assert network.costs.tolist() == pytest.approx([1609.344 / 5 * 3.6] * 4)
    with pytest.raises(ws.InputError, match="no link names the use tram"):
        ws.read_network(folder, vehicle="tram")


def test_lengths_that_make_sense_only_in_the_short_unit_are_read_in_it(folder, write):
    network = ws.read_network(write("link.csv", LINKS.format(*[5280] * 4)))
    assert network.costs[0] == pytest.approx(120)
    assert "lengths are in ft" in network.about.notes[0]


def test_movements_are_the_legal_turns_of_the_links_they_list(folder, write):
    write("movement.csv", "mvmt_id,node_id,ib_link_id,ob_link_id\n1,2,1,2\n")
    network = ws.read_network(folder)
    assert network.edge_ids[network.banned].tolist() == [[1, 3], [1, -1]]


@pytest.fixture
def detour(write, tmp_path):
    """Reads links from 1 to 3: by 2 in 30 s, or by 2 and 4 in 110 s. Link 2 has the given cells."""
    write("config.csv", "short_length,long_length,speed,crs\nmeter,meter,kph,4326\n")
    write("node.csv", "node_id,x_coord,y_coord\n1,0,0\n2,0.001,0\n3,0.003,0\n4,0.002,0.004\n")

    def read(cells="200,36,1,,0", **options):
        write(
            "link.csv",
            "link_id,from_node_id,to_node_id,length,free_speed,lanes,allowed_uses,cost\n"
            f"1,1,2,100,36,1,,0\n2,2,3,{cells}\n3,2,4,500,36,1,,0\n4,4,3,500,36,1,,0\n",
        )
        return ws.read_network(tmp_path, **options)

    return read


def seconds(network):
    return ws.solve(network, 3).route(1).cost


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("200,36,1,,0.5", 30),  # a charge is no travel time
        ("200,,1,,0", 30),
        (",36,1,,0", 10 + 22.24),
        ("200,36,0,,0", 110),
        ("200,36,,,0", 30),
        ("200,NaN,NaN,NaN,0", 30),
    ],
)
def test_optional_fields_may_be_blank_and_a_car_needs_a_lane(detour, cells, expected):
    assert seconds(detour(cells)) == pytest.approx(expected, abs=0.1)


def test_a_use_belongs_to_the_groups_that_hold_it(detour, write):
    write("use_group.csv", 'use_group,uses\nmotor,"heavy, car"\nheavy,"truck, bus"\n')
    assert seconds(detour("200,36,1,motor,0", vehicle="truck")) == pytest.approx(30)
    assert seconds(detour("200,36,1,heavy,0")) == pytest.approx(110)


@pytest.mark.parametrize(
    ("thru", "left", "expected"),
    [(",bus", ",", 110), ("15,", "5,", 45), ("100,", "5,auto", 115), ("0,all", "5,", 30)],
)
def test_movements_have_uses_and_penalties(detour, write, thru, left, expected):
    head = "mvmt_id,node_id,ib_link_id,ob_link_id,penalty,allowed_uses"
    write("movement.csv", f"{head}\n1,2,1,2,{thru}\n2,2,1,3,{left}\n")
    network = detour()
    assert seconds(network) == pytest.approx(expected)
    assert ws.solve(network, 3).route(2).cost == pytest.approx(20)  # no turn, no penalty


@pytest.mark.parametrize("when", ["01111101_2200_0600,", ",nights"])
def test_a_link_is_closed_at_the_times_when_it_is_barred(detour, write, when):
    days = "monday,tuesday,wednesday,thursday,Friday,saturday,sunday,holiday"
    write(
        "time_set_definitions.csv",
        f"timeday_id,{days},start_time,end_time\nnights,1,1,1,1,true,0,0,1,22:00,6:00\n",
    )
    write("link_tod.csv", f"link_id,time_day,timeday_id,allowed_uses\n2,{when},bus\n")
    cars, buses = ws.solve(detour(), 3), ws.solve(detour(vehicle="bus"), 3)
    for time, cost in (("04 23:00", 110), ("05 05:00", 110), ("05 07:00", 30), ("09 23:00", 30)):
        for router, expected in ((cars, cost), (buses, 30)):
            router.set_time(f"2024-03-{time}")  # the 4th is a Monday
            assert router.route(1).cost == pytest.approx(expected)


def test_a_time_that_cannot_be_read_is_an_error(detour, write):
    write("link_tod.csv", "link_id,time_day,lanes\n2,mornings,0\n")
    with pytest.raises(ws.InputError, match="line 2: column 'time_day' holds 'mornings'"):
        detour()


def at_eight_and_ten(network):
    return [seconds(network.at(f"2024-03-04 {hour}:00")) for hour in ("08", "10")]


@pytest.mark.parametrize(
    ("usually", "peak", "expected"),
    [("", "none", [110, 30]), ("bus", "auto", [30, 110]), ("bus", "", [110, 110])],
)
def test_a_movement_follows_its_times_of_day(detour, write, usually, peak, expected):
    turns = f"1,2,1,2,{usually}\n2,2,1,3,\n"
    write("movement.csv", f"mvmt_id,node_id,ib_link_id,ob_link_id,allowed_uses\n{turns}")
    write("movement_tod.csv", f"mvmt_id,time_day,allowed_uses\n1,01111100_0700_0900,{peak}\n")
    assert at_eight_and_ten(detour()) == pytest.approx(expected)
    assert ws.solve(detour().at("2024-03-04 08:00"), 3).route(2).nodes == [2, 3]


def test_a_reversible_link_opens_only_at_its_times(write):
    links = "1,1,3,300,36,0,\n2,1,3,1100,36,1,\n3,1,3,10,36,0,bus\n"
    path = write(
        "link.csv",
        f"link_id,from_node_id,to_node_id,length_m,free_speed,lanes,allowed_uses\n{links}",
    )
    write(
        "link_tod.csv", "link_id,time_day,lanes\n1,01111100_0700_0900,2\n3,01111100_0700_0900,2\n"
    )
    assert at_eight_and_ten(ws.read_network(path)) == pytest.approx([30, 110])


def test_coordinates_confirm_that_long_links_are_in_the_long_unit(write):
    write("config.csv", "short_length,long_length,speed,crs\nfoot,mile,mph,4326\n")
    write("node.csv", "node_id,x_coord,y_coord\n1,0,0\n2,1,0\n")
    links = write("link.csv", "link_id,from_node_id,to_node_id,length,free_speed\n1,1,2,70,70\n")
    assert ws.read_network(links).costs.tolist() == pytest.approx([3600])


@pytest.mark.parametrize(
    ("period", "expected"),
    [("usual", 30), ("Mon 08:00", 70), ("monday 9:00", 30), ("Sat 8:00", 30), ("Sa 01:00", 20)],
)
def test_a_speed_that_changes_in_the_day_needs_a_period(detour, write, period, expected):
    times = "1,01111100_0700_0900,36\n2,01111100_0700_0900,12\n2,00000100_2200_0600,72\n"
    write("link_tod.csv", f"link_id,time_day,free_speed\n{times}")
    with pytest.raises(ws.InputError, match=r"link_tod.csv, line 3.*free_speed.*--period usual"):
        detour()
    assert seconds(detour(period=period)) == pytest.approx(expected)


def test_a_penalty_that_changes_in_the_day_needs_a_period(detour, write):
    write("movement.csv", "mvmt_id,node_id,ib_link_id,ob_link_id,penalty\n1,2,1,2,5\n2,2,1,3,\n")
    write("movement_tod.csv", "mvmt_id,time_day,penalty\n1,01111100_0700_0900,95\n")
    with pytest.raises(ws.InputError, match=r"movement_tod.csv, line 2.*penalty.*--period"):
        detour()
    costs = [seconds(detour(period=period)) for period in ("Tue 08:30", "Tue 12:00", "usual")]
    assert costs == pytest.approx([110, 35, 35])
    with pytest.raises(ws.InputError, match="a day and a time"):
        detour(period="morning")


def test_a_link_whose_lanes_are_all_for_others_is_left_out(detour, write):
    write("lane.csv", "lane_id,link_id,allowed_uses\n1,1,all\n2,1,bike\n3,2,bus\n4,2,parking\n")
    assert [seconds(detour(vehicle=use)) for use in ("auto", "bus")] == pytest.approx([110, 30])


@pytest.mark.parametrize(
    ("table", "column", "harmless", "telling"),
    [
        ("segment", "free_speed", "36", "5"),
        ("segment", "allowed_uses", "auto", "bus"),
        ("segment_tod", "free_speed", "", "5"),
        ("lane_tod", "allowed_uses", "all", "bus"),
    ],
)
def test_a_rule_for_part_of_a_link_stops_the_reading(
    detour, write, table, column, harmless, telling
):
    write("segment.csv", "segment_id,link_id\n7,2\n")
    write("lane.csv", "lane_id,link_id,allowed_uses\n7,2,all\n")
    rows = f"segment_id,lane_id,link_id,{column}\n7,7,2,"
    write(f"{table}.csv", rows + harmless)
    assert seconds(detour()) == pytest.approx(30)
    write(f"{table}.csv", rows + telling)
    with pytest.raises(ws.InputError, match=f"{table}.csv, line 2.*-columns {table}.{column}"):
        detour()
    assert seconds(detour(ignore_columns=f"{table}.{column}")) == pytest.approx(30)


def test_a_title_cut_short_by_a_shapefile_is_read(write):
    text = "link_id,from_node_id,to_node_id,length,allowed_us\n1,1,2,5,walk;bike\n2,1,2,9,auto\n"
    assert ws.read_network(write("link.csv", text)).edge_ids.tolist() == [2]

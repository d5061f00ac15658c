"""Segment feeds: speeds and times by edge, by way and by pair of OpenStreetMap nodes."""

import datetime as dt

import osm_maps
import pytest
from osm_maps import STEP, way
from trip_logs import DIAMOND

import wayshift as ws

EIGHT = dt.datetime(2019, 3, 4, 8, tzinfo=dt.UTC).timestamp()
BLOCK = STEP / 10  # seconds at 36 km/h


@pytest.fixture
def town(tmp_path):
    """Way 1 runs from 11 through the junction 31 to 51. Ways 2 and 3 are one edge, 31 to 35."""
    ways = way(1, [11, 21, 31, 41, 51]), way(2, [31, 32], "oneway=yes")
    return osm_maps.read(tmp_path, *ways, way(3, [32, 33, 34, 35], "oneway=yes"))


@pytest.fixture
def read(write, town):
    def read(text, network=town, **options):
        """By row: its edges, their shares and its seconds."""
        read.log = ws.TripLog(network, write("feed.csv", text), **options)
        trips = read.trips = read.log.record(None).trips
        shares = [1] * len(trips.edge) if trips.share is None else trips.share.round(6).tolist()
        rows = [[{}, pytest.approx(cost, rel=1e-4)] for cost in trips.cost.tolist()]
        for row, edge, share in zip(trips.owner, trips.edge, shares, strict=True):
            rows[row][0][network.edges[edge]] = share
        return [tuple(row) for row in rows]

    return read


@pytest.mark.parametrize(
    "text", ["11,21,36\n21,31,12\n41,31,36\n", '"11";"21";36,0\r\n21;31;12\r\n41;31;36']
)
def test_an_edges_time_is_the_sum_of_osrms_segments(read, text):
    assert read(text) == [({"1:11:31": 1}, 4 * BLOCK), ({"1:51:31": 0.5}, BLOCK)]


def test_a_feed_may_cover_more_than_the_map(read):
    assert len(read("11,21,36\n900,901,5\n901,902,5\n902,903,5\n21,31,0\n31,41,inf\n41,51,9")) == 2
    counts = {each.cause: each.count for each in read.log.skipped}
    assert counts == {"a place off the map": 3, "a speed that is 0, negative or endless": 2}


def test_a_header_with_a_blank_title_is_not_osrms_file(read):
    assert read(",from,to,duration\n0,11,31,9\n") == [({"1:11:31": 1}, 9)]


def test_uber_movements_hours(read):
    rows = read(
        "year,month,day,hour,utc_timestamp,segment_id,start_junction_id,end_junction_id,osm_way_id,"
        "osm_start_node_id,osm_end_node_id,speed_kph_mean,speed_kph_stddev\n"
        "2019,3,4,8,2019-03-04T13:00:00.000Z,f0,a1,b2,1,21,51,36,3\n"
        "2019,3,5,8,2019-03-05T13:00:00.000Z,f1,b2,a1,1,51,11,72,3\n"
    )
    assert rows == [
        ({"1:11:31": 0.5, "1:31:51": 1}, 3 * BLOCK),
        ({"1:51:31": 1, "1:31:11": 1}, 2 * BLOCK),
    ]
    assert (read.trips.time - EIGHT).tolist() == [1800, 1800 + 86_400]


def test_uber_movements_quarters_have_only_times_of_day(read):
    rows = read(
        "year,quarter,hour_of_day,osm_way_id,osm_start_node_id,osm_end_node_id,speed_mph_mean,"
        "speed_mph_p85\n2019,1,17,3,32,35,22.3694,30\n"
    )
    assert rows == [({"2:31:35": 0.75}, 3 * BLOCK)]
    assert read.trips.time.tolist() == [17.5 * 3600]
    assert not read.log.record(None).dated


def test_a_way_covers_its_part_of_all_its_edges(read):
    both_ways = [({edge: 1}, 2 * BLOCK) for edge in ("1:11:31", "1:31:11", "1:31:51", "1:51:31")]
    for text in ("way_id,speed_kph\n1,36\n", f"way_id,travel_time\n1,{4 * BLOCK}\n"):
        assert sorted(read(text), key=lambda row: list(row[0])) == both_ways
    assert read("way_id,speed_kph\n2,3.6\n") == [({"2:31:35": 0.25}, 10 * BLOCK)]
    assert read("way_id,speed_kph\n2,3.6\n3,36\n") == [({"2:31:35": 1}, 13 * BLOCK)]


def test_a_ways_direction_is_not_passed_over(read):
    with pytest.raises(ws.InputError, match="'direction' cannot be honoured"):
        read("way_id,direction,speed_kph\n1,forward,36\n")


def test_trips_between_distant_junctions_are_still_ends(read):
    assert read("from,to,duration\n11,51,60\n11,35,70\n") == []
    assert read.log.rows == 2


ROAD = ws.Network.from_edges("a", "b", [2], ids=["110+04501"])


@pytest.mark.parametrize(
    ("columns", "cells", "seconds", "minutes"),
    [
        ("measurement_tstamp,speed,travel_time_seconds", "2019-03-04 08:05:00,60,44.5", 44.5, 5),
        ("measurement_tstamp,average_speed,speed", "2019-03-04 08:05:00,10,60", 120, 5),
        ("DATE,EPOCH,Travel_TIME_ALL_VEHICLES", "3042019,97,44", 44, 7.5),
        ("start_time,end_time,speed_mph", "2019-03-04 08:00,2019-03-04 08:15,30", 240, 0),
        ("start_time,end_time,speed_mph", "2019-03-04 08:00,2019-03-04 08:01:07,30", 67, 0),
        ("year,month,day,hour,minute,duration", "2019,03,04,8,20,9", 9, 20),
    ],
)
def test_feeds_by_edge(read, columns, cells, seconds, minutes):
    rows = read(f"tmc_code,{columns}\n110+04501,{cells}\n", ROAD, length_unit="miles")
    assert rows == [({"110+04501": 1}, seconds)]
    assert read.trips.time[0] - EIGHT == pytest.approx(60 * minutes)


def test_options_give_the_units_that_no_title_states(read):
    text = "link_id,speed\n110+04501,20\n"
    with pytest.raises(ws.InputError, match="--length-unit"):
        read(text, ROAD, unit="km/h")
    assert read(text, ROAD, unit="km/h", length_unit="km")[0][1] == 360


def test_a_count_of_no_vehicles_is_no_observation(read):
    text = "edge,avgMeasuredTime,vehicleCount\nab,10,4\nab,0,0\nac,9,0\nac,,0\nbd,7,\ncd,7,-1\n"
    assert read(text, DIAMOND) == [({"ab": 1}, 10), ({"bd": 1}, 7)]
    assert read.trips.vehicles.tolist() == [4, 1]
    assert next((each.cause, each.count) for each in read.log.skipped) == ("no vehicles", 3)
    assert len(read(text, DIAMOND, vehicles_column="none")) == 5


def test_a_count_is_whole_or_its_row_is_left_out(read):
    read('edge,duration,vehicles\nab,10,"1,250"\nab,11,3\nab,12,many\n', DIAMOND)
    assert read.trips.vehicles.tolist() == [1250, 3]


def test_osrms_file_is_known_under_a_title_and_by_a_bad_first_row(read):
    assert read("Speeds of March\n\n21,31,n/a\n11,21,3.6E+01\n") == [({"1:11:31": 0.5}, BLOCK)]


def test_a_column_of_vehicles_names_is_no_count(read):
    read("edge,duration,vehicles\nab,10,van\n", DIAMOND)
    assert read.trips.vehicles is None

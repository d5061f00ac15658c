"""Trips known only by their ends."""

import numpy as np
import polars as pl
import pytest
import shapely
from trip_logs import DIAMOND, ring, street_grid

import wayshift as ws
from wayshift.core.remarks import hearing
from wayshift.formats.trips.queries import read_queries
from wayshift.geo.nearest import RoadIndex

TOWN = street_grid()
EAST = "-73.9995,40.7000,-73.9940,40.7035"  # from halfway along a block, 600 m to the north-east


def record(write, text, network=TOWN, **options):
    return ws.TripLog(network, write("trips.csv", text), **options).record(None)


def spots(network, ends):
    """By row and end: its coordinates."""
    tail, head = network.xy[network.tail[ends.edge]], network.xy[network.head[ends.edge]]
    return tail + ends.along[..., None] * (head - tail)


@pytest.mark.parametrize(
    "text",
    [
        "tpep_pickup_datetime,tpep_dropoff_datetime,pickup_longitude,pickup_latitude,"
        f"dropoff_longitude,dropoff_latitude\n2016-01-11 11:46:00,2016-01-11 11:49:00,{EAST}",
        "ride_id,started_at,ended_at,start_station_id,start_lng,start_lat,end_lng,end_lat\n"
        f"A7,2016-01-11 11:46:00,2016-01-11 11:49:00,3,{EAST}",
        "tripduration,starttime,start station longitude,start station latitude,"
        f"end station longitude,end station latitude\n180,2016-01-11 11:46:00,{EAST}",
        "Trip Start Timestamp,Trip Seconds,Pickup Centroid Longitude,Pickup Centroid Latitude,"
        f"Dropoff Centroid Longitude,Dropoff Centroid Latitude\nJan 11 2016 11:46 AM,180,{EAST}",
        f"id,time,duration_min,from_x,from_y,to_x,to_y\n0,2016-01-11 11:46,3,{EAST}",
        "time;duration;lat1;lon1;lat2;lon2\n11.01.2016 11:46;180;40,7;-73,9995;40,7035;-73,994",
    ],
)
def test_each_fleets_columns_give_the_same_trip(write, text):
    got = record(write, text)
    assert len(got.trips) == 0
    assert got.ends.cost.tolist() == [180]
    assert got.ends.time.tolist() == [1_452_512_760]
    assert spots(TOWN, got.ends).ravel() == pytest.approx(
        np.array(EAST.split(","), float), abs=1e-7
    )


def test_snapping_finds_the_road_that_shapely_finds():
    rng = np.random.default_rng(0)
    xy, ends = rng.random((60, 2)) * 1000, np.column_stack([np.arange(60), np.roll(range(60), 1)])
    network = ws.Network.from_edges(*ends.T, np.ones(60), nodes=range(60), xy=xy)
    points, lines = rng.random((2000, 2)) * 1000, shapely.linestrings(xy[ends])
    edge, along = RoadIndex(network).snap(points)
    found = shapely.line_interpolate_point(lines[edge], along, normalized=True)
    nearest = shapely.distance(shapely.points(points), shapely.multilinestrings(lines))
    assert shapely.distance(found, shapely.points(points)) == pytest.approx(nearest, abs=0.01)


def test_closed_roads_and_islands_are_passed_over():
    nodes, xy = range(42), [(10 * i, 0) for i in range(40)] + [(0, 4), (10, 4)]
    pairs = [(i, i + 1) for i in (*range(39), 40)]
    tails, heads = zip(*pairs, *(pair[::-1] for pair in pairs), strict=True)
    network = ws.Network.from_edges(tails, heads, np.ones(80), nodes=nodes, xy=xy)
    network = network.apply(ws.Change(close_edges=[38, 78]))
    edge, along = RoadIndex(network).snap(np.array([(3.0, 4), (388, 0), (200, 50)]))
    assert edge.tolist() == [0, 37, -1]
    assert along[:2].tolist() == [0.3, 1]


def test_unusable_trips_are_counted_by_cause(write):
    bad = {
        "a place off the map": ["100,-73.9995,40.7,-73.9895,40.703", "100,0,0,0,0"] * 9,
        "a duration of 0": [f"0,{EAST}"],
        "ends too far apart for any vehicle in that time": [f"5,{EAST}"],
        "a duration hours longer than a walk": [f"86000,{EAST}"],
        "the same start and end": ["300,-73.9995,40.7,-73.9994,40.7"],
        "a coordinate that is not a number": ["100,,40.7,-73.994,40.7"],
    }
    rows = [f"100,{EAST}"] * 6 + [row for rows in bad.values() for row in rows]
    path = write("trips.csv", "\n".join(["duration,from_lon,from_lat,to_lon,to_lat", *rows]))
    log = ws.TripLog(TOWN, path)
    assert log.rows == 6
    assert {each.cause: each.count for each in log.skipped} == {k: len(v) for k, v in bad.items()}
    assert log.skipped[0].examples[0].startswith("line 8 '-73.9995'")


def test_a_log_wholly_off_the_map_is_refused(write):
    with pytest.raises(ws.InputError, match=r"trips.csv: only 0 of its 1 rows.*off the map"):
        record(write, f"duration,from_lat,from_lon,to_lat,to_lon\n100,{EAST}")


@pytest.mark.parametrize(("value", "unit"), [(850, "m"), (0.85, "km"), (0.528, "mi")])
def test_a_distance_gets_its_unit_from_the_straight_lines(write, value, unit):
    rows = [f"100,{distance},{EAST}" for distance in (value, value, 0, value / 10, value)]
    got = record(write, "\n".join(["duration,trip_distance,from_x,from_y,to_x,to_y", *rows]))
    assert got.ends.metres == pytest.approx([850, 850, np.nan, np.nan, 850], abs=1, nan_ok=True)
    assert f"it is in {unit}." in " ".join(got.notes)


def test_a_stated_unit_is_believed_and_a_distance_that_fits_none_is_left_unread(write):
    text = "duration,{},from_x,from_y,to_x,to_y\n100,7," + EAST
    assert record(write, text.format("Trip Miles")).ends.metres == pytest.approx([7 * 1609.344])
    got = record(write, text.format("distance"))
    assert got.ends.metres is None
    assert "was not read" in " ".join(got.notes)


def test_nodes_that_are_mostly_not_neighbours_are_ends(write):
    network, heard = ring(10), []
    with hearing(heard.append):
        ends = record(write, "from,to,duration\n0,5,50\n2,3,10\n7,1,40\n", network).ends
    nodes = np.where(ends.along == 0, network.tail[ends.edge], network.head[ends.edge])
    assert nodes.tolist() == [[0, 5], [2, 3], [7, 1]]
    assert "known by their ends" in heard[0]
    edges = record(write, "from,to,duration\n0,5,50\n2,3,10\n7,8,40\n", network)
    assert edges.ends is None
    assert edges.trips.edge.tolist() == [2, 7]


def test_a_missing_coordinate_is_named(write):
    with pytest.raises(ws.InputError, match=r"no to_lat column .* Call it to_lat"):
        record(write, "duration,from_lon,from_lat,to_lon\n100,1,2,3")


def test_coordinates_need_a_map_that_has_them(write):
    with pytest.raises(ws.InputError, match="the network has none"):
        record(write, f"duration,from_lon,from_lat,to_lon,to_lat\n100,{EAST}", DIAMOND)


def test_queries_are_read_row_for_row(write):
    text = (
        f"Trips\n\nname,from_lon,from_lat,to_lon,to_lat\n007,{EAST}\n\nb,0,0,0,0\nc,,,,\nd,{EAST}\n"
    )
    queries = read_queries(write("trips.csv", text), TOWN)
    assert (queries.size, queries.rows.tolist()) == (4, [0, 3])
    assert queries.table["name"].to_list() == ["007", "b", "c", "d"]
    assert np.isnan(queries.log.ends.cost).all()


@pytest.mark.parametrize("as_file", [False, True])
def test_a_query_needs_no_sound_duration(tmp_path, as_file):
    table = pl.DataFrame({"path": ["a b d", None, "a c", "a d"], "duration": [-1, None, 12, 5]})
    table.write_parquet(path := tmp_path / "trips.parquet")
    queries = read_queries(path if as_file else table, DIAMOND)
    assert (queries.size, queries.rows.tolist()) == (4, [0, 2])
    assert queries.log.trips.cost == pytest.approx([np.nan, 12], nan_ok=True)
    assert queries.table.equals(table)

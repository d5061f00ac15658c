"""Closures with an extent and dates."""

import json
from datetime import datetime

import polars as pl
import pytest
from osm_maps import LATTICE, read, way
from pyproj import Transformer

import wayshift as ws

BLOCK = {(21, 41), (41, 21)}


@pytest.fixture
def town(tmp_path):
    """High Street runs east along row 1 and Back Lane along row 2. Node 31 is inside a block."""
    rows = {2: "First Row", 4: "Second Row"}
    return read(
        tmp_path,
        way(1, [11, 21, 31, 41, 51], "name=High Street"),
        way(3, [12, 22, 42, 52], "name=Back Lane"),
        *(way(x, [10 * x + y for y in range(3)], f"name={name}") for x, name in rows.items()),
    )


def shape(kind, *points):
    points = [[x / 1000, y / 1000] for x, y in points]
    nested = {"Point": points[0], "Polygon": [[*points, points[0]]]}
    return {"type": kind, "coordinates": nested.get(kind, points)}


LINE = shape("LineString", (1.95, 1.05), (4.05, 1.05))  # beside the road, and a little too long
BOX = shape("Polygon", (2.5, 0.9), (3.5, 0.9), (3.5, 1.1), (2.5, 1.1))
TALL = shape("Polygon", (2.5, 0.9), (3.5, 0.9), (3.5, 2.1), (2.5, 2.1))


def features(write, *items, **more):
    listed = [{"type": "Feature", "geometry": g, "properties": p} for g, p in items]
    return write("c.geojson", json.dumps({"type": "FeatureCollection", "features": listed} | more))


def closed(network, path, at=None):
    after = network.apply(ws.read_change(path, network)).at(at)
    return set(
        zip(after.tails[~after.usable].tolist(), after.heads[~after.usable].tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("geometry", "properties", "expected"),
    [
        (LINE, {}, BLOCK),
        (LINE, {"name": "High Street"}, BLOCK),
        (LINE, {"Name": "120 High St"}, BLOCK),
        (LINE, {"direction": "WB"}, {(41, 21)}),
        (shape("LineString", (2.9, 1), (3, 1)), {}, BLOCK),
        (shape("LineString", (3, 1), (4, 1), (4, 2)), {}, BLOCK | {(41, 42), (42, 41)}),
        (shape("Point", (3, 1)), {"description": "crash"}, BLOCK),
        (shape("Point", (3, 1.6)), {"street": "High Street"}, BLOCK),
        (TALL, {"street": "High Street"}, BLOCK),
        (BOX, {"weight": 3, "color": "#f00"}, BLOCK),
        (BOX, {"status": "active", "state": "Ohio"}, BLOCK),
        (BOX, {"status": "cancelled"}, set()),
        (BOX, {"vehicle_impact": "all-lanes-open"}, set()),
        ({"type": "GeometryCollection", "geometries": [BOX]}, {}, BLOCK),
    ],
)
def test_geometry_gives_the_extent_and_a_name_narrows_it(
    town, write, geometry, properties, expected
):
    assert closed(town, features(write, (geometry, properties))) == expected


@pytest.mark.parametrize(
    ("geometry", "properties", "message"),
    [
        (shape("LineString", (3, 0.5), (3, 1.5)), {}, "follows no road"),
        (shape("LineString", (90, 90), (91, 90)), {}, "follows no road"),
        (BOX, {"street": "Back Lane"}, "no edge of that street"),
        (LINE, {"direction": "inbound"}, "'inbound' is not"),
        (BOX, {"status": "partial"}, "'partial' is not"),
        (BOX, {"factor": 2, "end_date": "2024-05-03"}, "Only a closure can have dates"),
        (BOX, {"start_date": "03/05/2024"}, "day or the month first"),
        (BOX, {"end_date": "soon"}, "not a date"),
        (BOX, {"start": "2024-05-03", "end": "2024-05-01"}, "not after the start"),
        (BOX, {"action": "close", "work_end_date": "2024-05-03"}, "Call it start_date or end_date"),
        (BOX, {"action": "close", "ENDDT": "2024-05-03"}, "Call it start_date or end_date"),
        (BOX, {"action": "close", "reopens": "3 May 2024"}, "Call it start_date or end_date"),
        ({"type": "LineString", "coordinates": [[0, 0]]}, {}, "two or more"),
    ],
)
def test_what_is_unclear_stops_the_reading(town, write, geometry, properties, message):
    with pytest.raises(ws.InputError, match=message):
        ws.read_change(features(write, (geometry, properties)), town)


@pytest.mark.parametrize(
    "text",
    [
        'the_geom\n"LINESTRING (0.002 0.001, 0.004 0.001)"',
        'street,action,amended,WKT\nHigh Street,close,2024-05-03,"POINT (0.003 0.0016)"',
        "ONSTREETNAME,FROMSTREETNAME,TOSTREETNAME\nHigh Street,First Row,Second Row",
        "street,between\nHigh Street,First Row and Second Row",
    ],
)
def test_a_tables_extent_is_used(town, write, text):
    assert closed(town, write("c.csv", text)) == BLOCK


@pytest.mark.parametrize(
    ("title", "cell", "message"),
    [
        ("start_milepost", "2.5", "which part of the street"),
        ("work_ends", "2019-05-03", "Call it start_date or end_date"),
        ("geometry", "near the bridge", "line 2: 'near the bridge' is not a point"),
    ],
)
def test_a_column_that_may_limit_a_closure_is_not_passed_over(town, write, title, cell, message):
    with pytest.raises(ws.InputError, match=message):
        ws.read_change(write("c.csv", f"street,action,{title}\nHigh Street,close,{cell}"), town)


def test_a_binary_geometry_is_left_unread_only_beside_an_edge(town, tmp_path):
    path, row = tmp_path / "c.parquet", {"action": ["close"], "geometry": [b"\x01\xff"]}
    pl.DataFrame(row | {"edge": ["1:21:41"]}).write_parquet(path)
    assert closed(town, path) == {(21, 41)}
    pl.DataFrame(row | {"street": ["High Street"]}).write_parquet(path)
    with pytest.raises(ws.InputError, match="which part of the street"):
        closed(town, path)


def test_a_point_closes_the_road_that_it_lies_on_and_not_a_nearer_junction(tmp_path, write):
    nodes = LATTICE + '<node id="7" lon="0.003" lat="0.0013"/>'
    network = read(
        tmp_path, way(1, [11, 51]), way(2, [11, 13, 33, 7]), way(3, [11, 10]), nodes=nodes
    )
    for path in features(write, (shape("Point", (3, 1)), {})), write("c.csv", "lat,lon\n.001,.003"):
        assert closed(network, path) == {(11, 51), (51, 11)}


def test_an_area_may_be_a_line(town):
    assert set(ws.find_change(town, areas=[LINE]).close_edges) == {"1:21:41", "1:41:21"}


def test_a_feature_whose_dates_have_passed_closes_nothing_now(town, write):
    path = features(write, (BOX, {"start_date": "2019-05-03", "end_date": "2019-05-04"}))
    assert closed(town, path, "2019-05-04 12:00") == BLOCK
    assert not closed(town, path)


def test_a_stated_coordinate_system_is_used(town, write):
    project = Transformer.from_crs(4326, 3857, always_xy=True).transform
    line = LINE | {"coordinates": [project(*point) for point in LINE["coordinates"]]}
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    assert closed(town, features(write, (line, {}), crs=crs)) == BLOCK


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("street,from,to\nHigh Street,First Row,Second Row\n", BLOCK),
        ("road,from_street,to_street,status\nHigh Street,Second Row,First Row,closed\n", BLOCK),
        ("road,segment,direction\nHigh Street,between Second Row and First Row,east\n", {(21, 41)}),
        ("lat,lon,reason\n0.001,0.003,crash\n", BLOCK),
        ("street,lat,lon\nHigh Street,0.001,0.003\n", BLOCK),
        ("from,to\n21,31\n31,21\n", BLOCK),
        ("21,31,0\n998,999,0\n", {(21, 41)}),
        ("edge,action\n", set()),
    ],
)
def test_a_table_closes_one_block(town, write, text, expected):
    assert closed(town, write("c.csv", text)) == expected


def test_an_osrm_speed_applies_to_its_own_segment(town, write):
    before = town.costs[town.edges.find("1:21:41")]
    change = ws.read_change(write("c.csv", "21,31,10\n"), town)
    assert change.set_costs == {"1:21:41": pytest.approx(before / 2 + 3 * before / 2)}


def test_an_empty_feed_changes_nothing(town, write):
    assert not ws.read_change(features(write), town)


@pytest.mark.parametrize(
    ("titles", "cells", "hours"),
    [
        ("from_date,to_date", "2024-05-03,2024-05-03", range(24, 48)),
        ("from,to", "3 May 2024,03.05.2024", range(24, 48)),
        ("start,end", "2024-05-03 06:00,2024-05-03T09:00Z", range(30, 33)),
        ("start,end", "2024-05-03T08:00+02:00,", range(30, 72)),
        ("date,start_time,end_time", "2024-05-03,22:00,2:00 am", range(46, 50)),
        ("start_time,end_time", "07:00,08:00", range(7, 72, 24)),
        ("start,end", "07:00,08:00", range(7, 72, 24)),
        ("start,end", "1714716000000,1714726800000", range(30, 33)),
        ("schedule", "Fr 07:00-09:00", range(31, 33)),
    ],
)
def test_a_closure_holds_between_its_dates(town, write, titles, cells, hours):
    path = write("c.csv", f"street,{titles}\nBack Lane,{cells}\n")
    after = town.apply(ws.read_change(path, town))
    moments = (datetime(2024, 5, 2 + hour // 24, hour % 24) for hour in range(72))
    assert [h for h, at in enumerate(moments) if not after.at(at).usable.all()] == list(hours)


def event(impact="all-lanes-closed", direction="eastbound", kind="work-zone"):
    core = {"event_type": kind, "road_names": ["US 1"], "direction": direction}
    dates = {"start_date": "2024-05-03T06:00:00Z", "end_date": "2024-05-03T18:00:00Z"}
    return {"core_details": core, "vehicle_impact": impact} | dates


@pytest.mark.parametrize(
    ("geometry", "properties", "expected"),
    [
        (LINE, event(), {(21, 41)}),
        (LINE, event(direction="northbound"), {(21, 41)}),
        (LINE, event(direction="westbound"), BLOCK),  # it disputes the order of the points
        (LINE, event(direction="undefined"), BLOCK),
        (LINE, event("some-lanes-closed"), set()),
        (LINE, event(kind="detour"), set()),
        (shape("MultiPoint", (1.5, 1), (4.5, 1)), event(), {(11, 21), (21, 41), (41, 51)}),
        (shape("MultiPoint", (3.5, 1), (2.5, 1)), event(direction="westbound"), {(41, 21)}),
        (shape("LineString", (900, 1), (901, 1)), event(), set()),
    ],
)
def test_a_wzdx_event_closes_its_own_direction_for_a_time(
    town, write, geometry, properties, expected
):
    path = features(write, (geometry, properties))
    assert closed(town, path, "2024-05-03 12:00") == expected
    assert not closed(town, path)

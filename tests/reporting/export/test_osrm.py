"""OSRM's segment speed file. `benchmarks/check_osrm.py` gives it to OSRM itself."""

from dataclasses import replace

import polars as pl
import pytest
from osm_maps import STEP, node, read, rule, way

import wayshift as ws
from wayshift.reporting.export.osrm import is_our_speed_file

ROADS = (
    way(1, [10, 20, 30], "maxspeed=60"),
    way(2, [30, 40], "maxspeed=20"),
    way(3, [40, 41, 42], "maxspeed=50,oneway=yes"),
)


def speeds(router, folder, depart=None):
    ws.export_osrm_speeds(router, folder / "speeds.csv", depart)
    lines = (folder / "speeds.csv").read_text().splitlines()
    rows = [tuple(map(float, line.split(","))) for line in lines]
    assert len({row[:2] for row in rows}) == len(rows)
    return {(a, b): speed for a, b, speed in rows}


def test_each_segment_has_its_own_speed_in_each_legal_direction(tmp_path):
    forward = {(10, 20): 60, (20, 30): 60, (30, 40): 20}
    expected = forward | {(b, a): v for (a, b), v in forward.items()} | {(40, 41): 50, (41, 42): 50}
    assert speeds(ws.solve(read(tmp_path, *ROADS), 42), tmp_path) == expected


def test_a_slow_edge_slows_its_segments_alike_and_only_a_closure_is_zero(tmp_path):
    network = read(tmp_path, *ROADS)
    change = ws.find_change(network, "factor", 2, pairs=[(10, 40)])
    change += ws.Change(close_edges=["3:40:42"], set_costs={"2:40:10": 1e6})
    ws.solve(network.apply(change), 40).save(tmp_path / "m.npz")
    found = speeds(ws.load(tmp_path / "m.npz"), tmp_path)
    assert [found[pair] for pair in ((10, 20), (30, 40), (20, 10), (41, 42))] == [30, 10, 0.01, 0]


def test_speeds_are_those_of_the_time_asked_for(tmp_path):
    slow, fast = (2 * STEP * 3.6 / speed for speed in (10, 40))
    rows = [
        ("3:40:42", slow if 7 <= hour <= 9 else fast, f"2024-03-{day:02} {hour:02}:{at}")
        for day in (4, 5, 6, 7)
        for hour in range(24)
        for at in (10, 30, 50)
    ]
    log = pl.DataFrame(rows, ["edge", "travel_time", "time"], orient="row")
    router = ws.learn(ws.TripLog(read(tmp_path, *ROADS), log), 42)
    assert speeds(router, tmp_path, "08:30")[40, 41] == pytest.approx(10, abs=1)
    assert speeds(router, tmp_path, "14:00")[40, 41] == pytest.approx(40, abs=2)


def test_the_copies_that_a_restriction_makes_are_written_once(tmp_path):
    roads = way(1, [10, 20]), way(2, [20, 30]), way(3, [30, 40]), way(4, [20, 21]), way(5, [30, 31])
    network = read(tmp_path, *roads, rule(1, [2], 3, "restriction=no_straight_on"))
    assert network.twins and len(speeds(ws.solve(network, 40), tmp_path)) == 10


def test_only_a_file_of_our_segments_counts_as_ours(tmp_path):
    network, path = read(tmp_path, *ROADS), tmp_path / "speeds.csv"
    speeds(ws.solve(network, 42), tmp_path)
    assert is_our_speed_file(path, network)
    for text in ("10,20,35\n", "from,to\na,b\n", "\xff"):
        path.write_text(text, encoding="latin-1")
        assert not is_our_speed_file(path, network)


def test_what_osrm_could_not_use_is_refused(tmp_path):
    network = read(tmp_path, *ROADS)
    drawn = read(tmp_path, way(1, [-10, 42]), nodes=node(-10) + node(42))
    for faulty, message in (
        (replace(network, details={"shape": network.details["shape"]}), "saved by wayshift 0.1.0"),
        (replace(network, about=replace(network.about, unit="m")), "these are in m"),
        (drawn, "negative node ids"),
    ):
        with pytest.raises(ws.InputError, match=message):
            ws.export_osrm_speeds(ws.solve(faulty, 42), tmp_path / "speeds.csv")
    assert not (tmp_path / "speeds.csv").exists()

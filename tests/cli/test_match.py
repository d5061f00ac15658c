import json
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture
def pings(tmp_path):
    """From a by c to d in the town, at a ping every 2 s."""
    steps = [(at, -33.8 - 1e-4 * min(at, 20 - at), -70.6 + 1e-4 * at) for at in range(21)]
    rows = [f"=van,2024-03-14 08:00:{2 * at:02},{lat:.5f},{lon:.5f}\n" for at, lat, lon in steps]
    (path := tmp_path / "pings.csv").write_text("vehicle,time,lat,lon\n" + "".join(rows))
    return path


def test_matches_are_written_in_each_format(wayshift, town, pings):
    for name in ("out.csv", "out.parquet", "out.geojson") * 2:  # an export replaces an export
        assert "Matched 21 of 21 pings" in wayshift("match", town, pings, "-o", name).err
    table = pl.read_parquet("out.parquet")
    assert table.select("vehicle", "edge").rows() == [("=van", "ac"), ("=van", "cd")]
    assert table["travel_time"].to_list() == pytest.approx([20, 20], abs=0.5)
    assert Path("out.csv").read_text().splitlines()[1].startswith("'=van,ac,2024-03-14T08:00:00")
    first, _ = json.loads(Path("out.geojson").read_text())["features"]
    assert first["geometry"]["coordinates"] == [[-70.6, -33.8], [-70.599, -33.801]]
    assert first["properties"]["pings_on_edge"] in (10, 11)


def test_a_model_is_learnt_from_pings_and_matches_more(wayshift, town, pings):
    assert "Rows are GPS pings" in wayshift("learn", town, "--trips", pings, "-o", "m.npz").err
    wayshift("match", "m.npz", pings, "-o", "out.csv")
    assert pl.read_csv("out.csv")["edge"].to_list() == ["ac", "cd"]
    wayshift("learn", town, "--trips", "out.csv", "-o", "again.npz")


def test_it_replaces_no_log_of_the_user(wayshift, town, pings):
    Path("log.csv").write_text(mine := "vehicle,edge,time,travel_time\n1,ab,08:00,5\n")
    assert "did not write it" in wayshift("match", town, pings, "-o", "log.csv", status=2).err
    assert "also an input" in wayshift("match", town, pings, "-o", pings, status=2).err
    assert Path("log.csv").read_text() == mine

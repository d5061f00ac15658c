from pathlib import Path

import polars as pl
import pytest


def test_predictions_stand_beside_the_rows_as_given(wayshift, town, trips):
    wayshift("learn", town, "--trips", trips, "-o", "m.npz")
    Path("jobs.csv").write_text("job,from,to,time\n=1,a,d,03:30\n-2.5,x,d,03:30\n3,e,d,03:30\n")
    for name in ("out.csv", "out.parquet") * 2:
        assert "2 of 3 rows" in wayshift("predict", "m.npz", "jobs.csv", "-o", name).out
    table = pl.read_parquet("out.parquet")
    assert table["job"].to_list() == ["=1", "-2.5", "3"] and table["median"][1] is None
    assert table["median"][0] == pytest.approx(2, rel=0.2)
    _, first, second, _ = Path("out.csv").read_text().splitlines()
    assert first.startswith("'=1,a,d,03:30,") and second == "-2.5,x,d,03:30,,,,"
    assert (
        "also an input" in wayshift("predict", "m.npz", "jobs.csv", "-o", "jobs.csv", status=2).err
    )


def test_an_evaluation_is_printed_and_drawn(wayshift, town, trips):
    command = "evaluate", town, "--trips", trips, "--split", "2024-03-18"
    for name in ("e.png", "e.svg", "e.pdf") * 2:
        assert "hourly medians" in wayshift(*command, "--plot", name).out
    ours, scaled, *_ = wayshift(*command, "--json").json["methods"]
    assert ours["trips"] == 60 and ours["error"] < scaled["error"] / 2
    Path("mine.png").write_text("a photograph")
    assert "did not draw it" in wayshift(*command, "--plot", "mine.png", status=2).err

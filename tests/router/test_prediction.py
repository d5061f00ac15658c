import datetime as dt

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, surveyed

import wayshift as ws

LINE = ws.Network.from_edges("abac", "bdcd", [50, 50, 100, 100], ids=["ab", "bd", "ac", "cd"])


def test_a_path_gets_the_mean_and_the_quantiles_of_its_route():
    router, rng = surveyed(rows=20)[2], np.random.default_rng(0)
    routes = [router.route(*rng.choice(TOWN.node_ids, 2, False)) for _ in range(10)]
    found = router.predict(pl.DataFrame({"edges": [route.edges for route in routes]}))
    drawn = [[route.cost, *map(route.quantile, (0.5, 0.05, 0.95))] for route in routes]
    assert found.columns == ["expected", "median", "low", "high"]
    assert found.to_numpy() == pytest.approx(np.array(drawn), rel=0.04)


def test_rows_stay_in_place_and_those_with_no_answer_are_null():
    rows = pl.DataFrame({"from": ["a", "nowhere", "d", "a", "a"], "to": ["d", "d", "a", "d", "d"]})
    expected = ws.solve(LINE).predict(rows)["expected"].to_list()
    assert expected == [pytest.approx(100), None, None, pytest.approx(100), pytest.approx(100)]


def test_a_trip_log_and_times_of_day_serve():
    time = [dt.datetime(2024, 3, day, hour) for day in range(4, 9) for hour in (3, 8)]
    rows = pl.DataFrame({"edge": "ab", "time": time, "duration_s": [50.0, 150] * 5})
    log = ws.TripLog(LINE, rows)
    router = ws.learn(log)
    assert router.predict(log)["median"].to_list() == pytest.approx([50, 150] * 5, rel=0.1)
    found = router.predict(pl.DataFrame({"edge": "ab", "time": ["08:00", "03:00"]}))
    assert found["median"].to_list() == pytest.approx([150, 50], rel=0.1)


def test_a_trip_goes_round_what_is_closed_when_it_sets_out(tmp_path):
    (tmp_path / "works.csv").write_text("edge,start,end\nbd,2024-03-05 00:00,2024-03-06 00:00\n")
    router = ws.solve(LINE)
    router.update(ws.read_change(tmp_path / "works.csv", LINE))
    time = [dt.datetime(2024, 3, day, 12) for day in (6, 5, 4)]
    found = router.predict(pl.DataFrame({"from": "a", "to": "d", "time": time}))
    assert found["expected"].to_list() == pytest.approx([100, 200, 100])


def test_live_trips_need_dates():
    with pytest.raises(ws.InputError, match="need dates"):
        ws.solve(LINE).observe_trips(pl.DataFrame({"edge": ["ab"], "duration_s": [5]}))

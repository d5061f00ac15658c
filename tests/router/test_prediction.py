import datetime as dt

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, surveyed
from osm_maps import STEP, read, way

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


@pytest.mark.parametrize("dated", [True, False])
def test_a_trip_meets_closures_when_it_reaches_them(dated):
    """It reaches bd after 50 s. Waiting there beats going round if it takes under 100 s."""
    router = ws.solve(LINE.apply(ws.Change(close_during=[("bd", "08:00-09:00")])))
    clock = ["07:50:00", "07:59:30", "08:30:00", "08:58:30", "08:59:30"]
    time = [f"2024-03-04 {each}" for each in clock] if dated else clock
    ends = router.predict(pl.DataFrame({"from": "a", "to": "d", "time": time}))
    assert ends["expected"].to_list() == pytest.approx([100, 200, 200, 140, 100])
    paths = router.predict(pl.DataFrame({"edges": "ab bd", "time": time}))
    assert paths["expected"].to_list() == pytest.approx([100, 3680, 1850, 140, 100])
    route = router.route("a", "d", time[3])
    assert ends.row(3) == pytest.approx([route.cost, *map(route.quantile, (0.5, 0.05, 0.95))])


def test_a_trip_between_points_waits_where_there_is_no_way_round(tmp_path):
    road = read(tmp_path, way(1, [10, 50], "access:conditional=no @ (08:00-09:00)"))
    ends = {"from_lat": 0.0, "from_lon": 0.004, "to_lat": 0.0, "to_lon": 0.002}
    found = ws.solve(road).predict(pl.DataFrame(ends | {"time": ["2024-03-04 08:30"]}))
    assert found["expected"].item() == pytest.approx(1800 + 2 * STEP / (30 / 3.6), rel=1e-5)


def test_a_path_over_a_road_that_stays_closed_has_no_prediction():
    rows = pl.DataFrame({"edges": ["ab bd", "ac cd"], "time": "2024-03-04 12:00"})
    lasting = ws.Change(close_during=[("bd", (dt.datetime(2024, 3, 1), None))])
    for change in ws.Change(close_edges=["bd"]), lasting:
        expected = ws.solve(LINE.apply(change)).predict(rows)["expected"]
        assert expected.to_list() == [None, pytest.approx(200)]


def test_live_trips_need_dates():
    with pytest.raises(ws.InputError, match="need dates"):
        ws.solve(LINE).observe_trips(pl.DataFrame({"edge": ["ab"], "duration_s": [5]}))

"""Files of pings."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from ping_logs import avenue, legs_and_notes, pings_along

import wayshift as ws
from wayshift.network.parts import About

NOON = 1_710_417_600  # 2024-03-14 12:00 UTC
ROUTE = ["ab", "bc", "cd", "de", "ef"]
DEGREE = 111_320  # metres, near enough, at the equator


def drive(vehicle="van", start=NOON):
    return pings_along([(start, 0, 0), (start + 100, 1000, 0)], 5, 2, vehicle)


def on_earth():
    network = avenue()
    return replace(network, xy=network.xy / DEGREE + (36, 1), about=About(geographic=True))


def in_degrees(pings):
    return pings.with_columns(lat=1 + pl.col("y") / DEGREE, lon=36 + pl.col("x") / DEGREE).drop(
        "x", "y"
    )


def gpx(*tracks):
    def point(row):
        when = datetime.fromtimestamp(row["time"], UTC).isoformat()
        return f'<trkpt lat="{row["lat"]}" lon="{row["lon"]}"><time>{when}</time></trkpt>'

    parts = ("".join(map(point, in_degrees(each).iter_rows(named=True))) for each in tracks)
    body = "".join(f"<trk><trkseg>{part}</trkseg></trk>" for part in parts)
    unread = '<metadata><time>2020-01-01T00:00:00Z</time></metadata><wpt lat="5" lon="5"/>'
    return f"<gpx>{unread}{body}</gpx>"


def test_order_and_file_format_change_nothing(tmp_path):
    pings = in_degrees(pl.concat([drive("007"), drive("7")]))
    found = ws.match_pings(on_earth(), pings)
    assert found["vehicle"].to_list() == ["007"] * 5 + ["7"] * 5
    assert found["edge"].to_list() == ROUTE * 2
    assert found["time"][0] == datetime(2024, 3, 14, 12)
    mixed = pings.sample(fraction=1, shuffle=True, seed=0)
    mixed = mixed.with_columns(pl.from_epoch(pl.col("time").cast(pl.Int64)))
    mixed.columns = ["Device ID", "Timestamp", "Latitude", "Longitude"]
    mixed.write_parquet(tmp_path / "pings.parquet")
    mixed.write_csv(tmp_path / "pings.csv", separator=";", decimal_comma=True)
    for source in (mixed, tmp_path / "pings.parquet", tmp_path / "pings.csv"):
        assert ws.match_pings(on_earth(), source).equals(found)


def test_gpx_tracks_are_vehicles(tmp_path):
    (tmp_path / "Monday.gpx").write_text(gpx(drive(), drive()))
    (tmp_path / "Tuesday.gpx").write_text(gpx(drive(start=NOON + 86_400)))
    found = ws.match_pings(on_earth(), tmp_path, timezone="Africa/Nairobi")
    assert found["vehicle"].unique(maintain_order=True).to_list() == [
        "Monday 1",
        "Monday 2",
        "Tuesday",
    ]
    assert found["edge"].to_list() == ROUTE * 3
    assert found["time"][0] == datetime(2024, 3, 14, 15)
    assert ws.TripLog(on_earth(), tmp_path).rows == 15


def test_a_vehicle_drives_on_from_one_file_into_the_next():
    whole, parts = drive(), [drive()[:10], drive()[10:]]
    assert np.array_equal(
        legs_and_notes(avenue(), parts)[0].cost, legs_and_notes(avenue(), whole)[0].cost
    )


def test_a_trip_across_the_end_of_summer_time_keeps_its_order():
    change = 1_729_990_800  # in Paris, 03:00 became 02:00
    found = ws.match_pings(avenue(), drive(start=change - 50), timezone="Europe/Paris")
    assert found["edge"].to_list() == ROUTE
    assert found["travel_time"].to_list() == pytest.approx([20] * 5, abs=1)
    assert [(time.hour, time.minute) for time in found["time"][[0, 4]]] == [(2, 59), (2, 0)]


def test_pings_are_told_from_other_logs_by_their_columns():
    tracker = drive().rename({"vehicle": "id"}).with_columns(speed_kph=36, route=pl.lit("12A"))
    assert "Matched 21 of 21 pings" in legs_and_notes(avenue(), tracker)[1]
    sensors = drive().with_columns(edge=pl.lit("ab"), travel_time=7)
    assert set(legs_and_notes(avenue(), sensors)[0].cost) == {7}


def test_an_id_that_numbers_the_rows_is_no_vehicle():
    assert (
        ws.match_pings(avenue(), drive().drop("vehicle").with_row_index("id"))["edge"].to_list()
        == ROUTE
    )


def test_columns_can_be_named():
    pings = drive().rename({"vehicle": "who", "time": "at", "x": "e", "y": "n"})
    options = {"track_column": "who", "time_column": 2, "x_column": "e", "y_column": "n"}
    assert ws.match_pings(avenue(), pings, **options)["edge"].to_list() == ROUTE
    assert ws.TripLog(avenue(), pings, **options).rows == 5


def test_bad_rows_are_counted_with_their_lines(tmp_path):
    rows = in_degrees(drive()).write_csv()
    faults = f"van,soon,1,36\nvan,{NOON + 1},,\nvan,{NOON + 2},0,0\n,{NOON + 3},1,36\n\n"
    (path := tmp_path / "pings.csv").write_text(rows + faults + rows.splitlines()[3])
    notes = legs_and_notes(on_earth(), path)[1]
    assert "1 row with a time that cannot be read, such as line 23 'soon'" in notes
    assert "2 rows with no position, such as line 24" in notes
    assert "1 row with no vehicle, such as line 26" in notes
    assert "1 ping(s) with the vehicle and time of another" in notes


@pytest.mark.parametrize(
    ("network", "pings", "cause"),
    [
        (avenue(), drive().drop("time"), "there is no time column"),
        (avenue(), drive().clear(), "no rows"),
        (avenue(), drive()[:1], "no travel on this network"),
        (avenue(), in_degrees(drive()), "latitudes and longitudes, and the network does not"),
        (replace(avenue(), xy=None), drive(), "a network with coordinates"),
        (on_earth(), drive().with_columns(pl.col("x", "y") + 5e5), "'x' and 'y' are not degrees"),
        (
            on_earth(),
            in_degrees(drive()).rename({"lat": "lon", "lon": "lat"}),
            "around 36.*around 1",
        ),
        (
            avenue(),
            pl.concat([drive(), drive().with_columns(y=9.0)]).drop("vehicle"),
            "track_column",
        ),
        (avenue(), drive().with_columns(x=pl.lit("east")), "only 0 of its 21 pings"),
    ],
)
def test_what_cannot_be_matched_is_refused_with_its_cause(network, pings, cause):
    for use in (ws.match_pings, lambda *given: ws.learn(ws.TripLog(*given))):
        with pytest.raises(ws.InputError, match=f"^The trip table: .*{cause}"):
            use(network, pings)


@pytest.mark.parametrize("live", [False, True])
def test_pings_that_come_again_count_once(live, tmp_path):
    network, first, second = avenue(), drive(), drive("lorry", NOON + 600)
    ws.learn(ws.TripLog(network, first)).save(tmp_path / "model.npz")
    router, both = ws.load(tmp_path / "model.npz"), ws.TripLog(network, pl.concat([first, second]))
    before = router.belief.samples
    if live:
        router.observe_trips(both)
    else:
        router = ws.adapt(router, both)
    assert router.belief.samples - before == pytest.approx(before, abs=1)


@pytest.mark.parametrize("start", [NOON, 100])
def test_pings_count_once_however_their_legs_are_cut(start):
    pings = drive(start=start)
    router = ws.learn(ws.TripLog(avenue(), pings))
    for again in pings, pings[3:], pings[::2], pings[1::3]:
        assert ws.adapt(router, ws.TripLog(avenue(), again)).steps == 0


def test_a_file_that_grew_within_a_minute_gives_the_rest_of_it():
    pings = drive()
    early, minute = (pings.filter(pl.col("time") < NOON + seconds) for seconds in (25, 60))
    router = ws.learn(ws.TripLog(avenue(), early))
    grown = ws.adapt(router, ws.TripLog(avenue(), minute))
    assert grown.steps > 0
    assert router.steps + grown.steps == pytest.approx(ws.TripLog(avenue(), minute).rows, abs=1)


def test_pings_that_a_limit_on_steps_left_out_count_later():
    log = ws.TripLog(avenue(), pl.concat([drive(), drive("lorry", NOON + 600)]))
    half = log.rows // 2
    assert ws.adapt(ws.learn(log, steps=half), log).steps == pytest.approx(half, abs=1)

"""Logs whose titles state units and clocks, and logs with no column of durations."""

import pytest

import wayshift as ws
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.read import read_trips


@pytest.fixture
def read(write):
    def read(text, roads="id,from,to,length_km\nab,a,b,2\n", **options):
        network = ws.read_network(write("roads.csv", roads))
        return read_trips(write("log.csv", text), network, LogOptions(**options))

    return read


@pytest.mark.parametrize(
    ("columns", "cells", "seconds"),
    [
        ("elapsed_min", "1.5", 90),
        ("start_time,end_time", "2024-03-04 08:00:00,2024-03-04 08:00:30", 30),
        ("entered_at,exited_at", "2024-03-31T01:59:00+01:00,2024-03-31T03:01:00+02:00", 120),
        ("date,start_time,end_time", "2024-03-04,23:59:30,00:00:10", 40),
        ("start_time,end_time", "1700000000,1700000025", 25),
        ("speed_kph", "36", 200),
        ("speed (mph),distance_mi", "60,0.5", 30),
        ("duration_s,speed,end_time", "7,fast,later", 7),
    ],
)
def test_a_duration_follows_from_what_the_log_has(read, columns, cells, seconds):
    log = read(f"edge,{columns}\nab,{cells}\n")
    assert (log.trips.cost * log.seconds).tolist() == pytest.approx([seconds])


def test_end_times_written_unlike_the_early_rows_are_read_too(read):
    usual = "ab,3/14/2024 11:59:50 AM,3/14/2024 12:00:20 PM\n" * 300
    odd = "ab,3/14/2024 12:00:00 AM, March 14 2024 00:01\nab,3/14/2024 08:00:00 AM,soon\n"
    log = read(f"edge,start_time,end_time\n{usual}{odd}")
    assert (log.trips.cost * log.seconds).tolist() == pytest.approx([30] * 300 + [60])
    assert sum(each.count for each in log.skipped) == 1


def test_rows_with_no_usable_speed_are_counted(read):
    log = read("edge,speed_kph\nab,36\nab,72\n\nab,0\nab,\n")
    assert log.trips.cost.tolist() == pytest.approx([200, 100])
    assert sum(each.count for each in log.skipped) == 2


def test_speeds_need_a_unit_and_lengths(read):
    with pytest.raises(ws.InputError, match="'speed' states no unit"):
        read("edge,speed\nab,20\n")
    log = read("edge,speed\nab,20\n", unit="m/s")
    assert (log.trips.cost * log.seconds).tolist() == pytest.approx([100])
    with pytest.raises(ws.InputError, match="speeds need lengths"):
        read("edge,speed_kph\nab,20\n", "id,from,to,cost\nab,a,b,2\n")


@pytest.mark.parametrize(
    ("title", "stamp", "hour"),
    [
        ("timestamp_utc", "2024-03-04T13:00:00", 8),
        ("Time (UTC)", "2024-07-04 13:00", 9),
        ("time_utc", "2024-03-04T13:00:00Z", 8),
        ("ts_local", "2024-03-04T13:00:00", 13),
    ],
)
def test_a_title_may_name_the_clock(read, title, stamp, hour):
    log = read(f"edge,duration,{title}\nab,5,{stamp}\n", timezone="America/New_York")
    assert log.trips.time[0] % 86_400 == hour * 3600


@pytest.mark.parametrize(
    ("title", "duration", "cost", "unit"),
    [
        ("time_min", "duration_s", 3, "min"),
        ("length_km", "duration_s", 180, "s"),
        ("length_m", "duration_min", 180, "min"),
    ],
)
def test_a_log_of_part_of_a_map_meets_the_unit_in_its_title(write, title, duration, cost, unit):
    """The way by b is half as long as the other, and only its first edge was driven."""
    network = ws.read_network(write("roads.csv", f"from,to,{title}\na,b,1\nb,d,2\na,d,6\n"))
    log = write("log.csv", f"from,to,{duration}\n" + "a,b,59\na,b,61\n" * 10)
    route = ws.learn(ws.TripLog(network, log), "d").route("a")
    assert (route.nodes, route.unit) == (list("abd"), unit)
    assert route.cost == pytest.approx(cost, rel=0.2)


def test_a_log_is_read_without_polars_s_unstable_batches(read, monkeypatch):
    monkeypatch.delattr("polars.LazyFrame.collect_batches")
    assert read("edge,duration\nab,5\nab,6\n").trips.cost.tolist() == [5, 6]

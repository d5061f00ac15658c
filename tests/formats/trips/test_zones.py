import datetime as dt

import polars as pl
import pytest

import wayshift as ws
from wayshift.network.parts import About

PLACES = [(-74.0, 40.7), (-74.0, 40.71)]
NEW_YORK = ws.Network.from_edges(
    "a", "b", [60], xy=PLACES, nodes="ab", about=About(geographic=True)
)
JULY, JANUARY = (
    int(dt.datetime(2024, month, 3, 12, tzinfo=dt.UTC).timestamp()) for month in (7, 1)
)


def log(*times, **options):
    return ws.TripLog(
        NEW_YORK, pl.DataFrame({"edge": 0, "time": times, "duration_s": 70}), **options
    )


def hours(times):
    return (times % 86_400 / 3600).tolist()


def test_unix_times_go_by_the_clocks_where_the_map_lies():
    record = log(JANUARY, JULY).record(None)
    assert hours(record.times) == [7, 8] and record.notes == (
        "Times of day are in America/New_York.",
    )
    assert hours(log(JULY, timezone="UTC").record(None).times) == [12]


@pytest.mark.parametrize("live", [False, True])
def test_a_later_log_goes_by_the_clock_of_the_model(live, tmp_path):
    router = ws.learn(log(JANUARY, timezone="UTC"))
    if live:
        router.observe_trips(log(JULY))
        router.save(tmp_path / "model.npz")
    else:
        router = ws.adapt(router, log(JULY))
    timeline = router.belief.timeline
    assert hours(timeline.rows.time) == [12, 12] and timeline.timezone == "UTC"

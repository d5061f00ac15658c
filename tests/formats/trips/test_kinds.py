"""Several logs as one."""

import numpy as np
import polars as pl
import pytest
from trip_logs import DIAMOND, ring, rows_of

import wayshift as ws
from wayshift.core.progress import showing
from wayshift.formats.trips import kinds

RING = ring(10)


@pytest.fixture
def folder(write):
    write(
        "1.csv",
        "edge,duration_s,time\n3,11,2024-03-04 08:00\n77,1,2024-03-04 08:00\n4,9,2024-03-01 08:00",
    )
    write("2.csv", "nodes,duration_min,time\n0 1 2,0.5,2024-03-05 08:00\n")
    write("notes.md", "Exported in March.")
    return write("3.csv", "from,to,seconds,time\n0,5,50,2024-03-06 08:00\n").parent


def test_a_folder_of_mixed_kinds_is_one_record(folder):
    log = ws.TripLog(RING, [folder, folder / "2.csv"])
    record = log.record(None)
    assert log.rows == 4
    assert record.trips.edge.tolist() == [3, 4, 0, 1]
    assert record.trips.sizes.tolist() == [1, 1, 2]
    assert record.trips.cost.tolist() == [11, 9, 30]
    assert record.ends.cost.tolist() == [50]
    assert "1.csv line 3 '77'" in log.skipped[0].examples[0]


def test_steps_keeps_the_newest_rows_of_every_kind(folder):
    record = ws.TripLog(RING, folder).record(2)
    assert (record.trips.cost.tolist(), record.ends.cost.tolist()) == ([30], [50])


def test_a_path_of_one_edge_is_a_traversal():
    paths = pl.DataFrame({"path": ["b d"], "duration": [7]})
    trips = ws.TripLog(DIAMOND, [rows_of(ab=[5]), paths]).record(None).trips
    assert (trips.first, trips.edge.tolist()) == (None, [0, 2])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("edge,duration\n1,5", "edge,duration,time\n1,5,2024-03-04", "has dates but .* no times"),
        ("edge,duration_min\n1,5", "edge,duration\n1,5", "b.csv: its durations state no unit"),
        ("edge,cost,ts\n1,5,1710447300", "edge,cost,ts\n1,5,2024-03-04", "--timezone"),
    ],
)
def test_logs_that_cannot_be_joined_are_named(write, first, second, message):
    with pytest.raises(ws.InputError, match=message):
        ws.TripLog(RING, [write("a.csv", first), write("b.csv", second)])


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(ws.InputError, match="the folder has no file"):
        ws.TripLog(RING, tmp_path)


def test_a_log_that_needs_costs_gets_the_earlier_routers(monkeypatch):
    router, given = ws.learn(ws.TripLog(DIAMOND, rows_of(ab=[60] * 9), unit="min")), []

    def read(*arguments):
        return lambda seconds: given.append(seconds) or kinds.read_trips(*arguments)

    monkeypatch.setattr(kinds, "KINDS", {"late": kinds.Kind(lambda *_: True, read)})
    ws.adapt(router, ws.TripLog(DIAMOND, rows_of(ac=[70])))
    assert np.array(given) == pytest.approx(60 * router.edge_costs()[None], rel=0.01)


def test_reading_reports_its_progress(write):
    reports = []
    with showing(lambda *report: reports.append(report[-1])):
        ws.TripLog(RING, write("a.csv", "edge,duration\n1,5\n2,5"))
    assert reports[-1] == "2 rows of a.csv"

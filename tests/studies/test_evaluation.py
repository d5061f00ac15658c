import numpy as np
import polars as pl
import pytest
from cost_worlds import DAY, MONDAY, TOWN, rides, rush, slow_centre

import wayshift as ws


@pytest.fixture(scope="module")
def rows():
    """Nine days. From noon on the eighth, all trips take half as long again."""

    def pace(time):
        return rush(time) * (1 + 0.5 * (time > MONDAY + 7.5 * DAY))

    return rides(np.random.default_rng(0), slow_centre(), 900, (0, 9), pace)


def test_scores_are_those_of_a_router_that_never_saw_the_later_rows(rows):
    found = ws.evaluate(TOWN, rows, split="2024-03-09", until="2024-03-11")
    cut = MONDAY + 5 * DAY
    router = ws.learn(ws.TripLog(TOWN, rows.filter(pl.col("time") + pl.col("duration_s") < cut)))
    later = rows.filter(pl.col("time").is_between(cut, cut + 2 * DAY))
    said, real = router.predict(later), later["duration_s"]
    ours = found.table.row(0, named=True)
    assert ours["trips"] == len(later) == found.by_day.filter(method="wayshift")["trips"].sum()
    assert ours["error"] == pytest.approx((said["median"] - real).abs().mean())
    assert ours["bias"] == pytest.approx(said["expected"].sum() / real.sum() - 1)
    assert ours["coverage"] == real.is_between(said["low"], said["high"]).mean()
    assert ours["error"] < found.table["error"][1:].min() and not found.changes


def test_a_live_router_follows_a_change_that_the_plot_marks(rows):
    found = ws.evaluate(TOWN, rows, split="2024-03-11", live=True)
    ours, *_, hourly = found.table["error"]
    (change,) = found.changes
    assert ours < 0.7 * hourly and f"{change.when:%d}" == "11"
    labels = [text.get_text() for text in ws.plot_evaluation(found).get_legend().get_texts()]
    assert labels == [*found.table["method"], "a change found"]


def test_hourly_medians_are_by_edge_and_hour():
    network = ws.Network.from_edges("ab", "bc", [10, 10])
    rows = [
        (edge, MONDAY + day * DAY + hour * 3600 + minute * 60, 10.0 + edge * hour)
        for edge in (0, 1)
        for day in range(4)
        for hour in (3, 8)
        for minute in (10, 40)
    ]
    found = ws.evaluate(
        network,
        pl.DataFrame(rows, ["edge", "time", "duration_s"], orient="row"),
        split="2024-03-07",
    )
    assert found.table.filter(method="hourly medians")["error"][0] == pytest.approx(0, abs=1e-6)


def test_what_cannot_be_split_is_refused(rows):
    with pytest.raises(ws.InputError, match="needs dates"):
        ws.evaluate(TOWN, rows.drop("time"))
    with pytest.raises(ws.InputError, match="runs from 2024-03-04"):
        ws.evaluate(TOWN, rows, split="2025-01-01")
    with pytest.raises(ws.InputError, match="split: 'soon' is no date"):
        ws.evaluate(TOWN, rows, split="soon")

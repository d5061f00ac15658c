"""What is learnt from a log: absurd rows, shifts, and trips with only a total."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from trip_logs import (
    DAY,
    DIAMOND,
    HOUR,
    MONDAY,
    in_rush,
    learnt,
    notes,
    ring,
    rows_of,
    rush_on_ab,
    timed,
)

import wayshift as ws

OTHERS = {"ac": [12, 13, 11], "bd": [10, 9, 11], "cd": [12, 11, 13]}


def via(router, **options):
    return router.route("a", **options).nodes[1]


def test_statistics_are_those_of_the_rows():
    log = timed(rush_on_ab, 500)
    router, wanted = learnt(log), log.group_by("edge").agg(pl.len(), pl.mean("travel_time"))
    assert router.steps == 500
    assert router.statistics.count.tolist() == wanted.sort("edge")["len"].to_list()
    assert router.statistics.mean == pytest.approx(wanted.sort("edge")["travel_time"].to_numpy())


@pytest.mark.parametrize(
    ("usual", "absurd"), [(0, 86_400), (0, 1e15), *product([1, 2, 5, 300], [90, 86_400, 1e15])]
)
def test_one_absurd_duration_redirects_nothing(usual, absurd):
    router = learnt(rows_of(ab=[10] * usual + [absurd], **OTHERS))
    assert via(router) == "b" and router.route("a").cost == pytest.approx(20, rel=0.1)
    assert "1 row with an outlying duration" in notes(router)


def test_an_absurd_row_alone_or_too_quick_is_no_news():
    assert via(ws.adapt(ws.solve(DIAMOND, "d"), ws.TripLog(DIAMOND, rows_of(ab=[9999])))) == "b"
    assert via(learnt(rows_of(ab=[10, 10], bd=[10, 10], ac=[0.01], cd=[12, 12]))) == "b"


def test_a_faulty_logger_redirects_nothing():
    log = timed(lambda edge, second: 1.0)
    faulty = log.with_columns(
        travel_time=pl.when(pl.int_range(4000) % 100 == 0).then(9999).otherwise("travel_time")
    )
    assert learnt(faulty).belief.mean == pytest.approx(DIAMOND.costs, rel=0.03)


@pytest.mark.parametrize("jam", [[200, 210], [200] * 3 + [10] * 20, [10] * 5 + [200, 190, 1e7]])
def test_a_jam_that_several_rows_show_redirects(jam):
    router = learnt(rows_of(ab=jam, **OTHERS))
    assert via(router) == "c" and router.belief.mean[0] < 250


def test_a_log_in_another_unit_rescales_edges_that_it_lacks():
    router = learnt(rows_of(ab=[600, 610, 590], ac=[720, 700, 740], bd=[600]))
    assert router.belief.mean[3] == pytest.approx(720, rel=0.15) and "outlying" not in notes(router)
    assert router.route("c").unobserved == ["cd"]


@pytest.mark.parametrize(
    ("rows", "end", "factor"),
    [(4000, 7 * DAY, 3), (120, 7 * DAY, 3), (800, 5 * HOUR, 3), (4000, 30 * DAY, 0.3)],
)
def test_a_lasting_shift_outweighs_older_rows_in_any_order(rows, end, factor):
    log = timed(lambda e, second: np.where((e == 0) & (second > 0.8 * end), factor, 1), rows, end)
    router = learnt(log)
    since = log.filter(pl.col("edge") == "ab", pl.col("time").dt.epoch("s") > MONDAY + 0.8 * end)
    wanted = [since["travel_time"].mean(), 12, 10, 12]
    assert router.belief.mean == pytest.approx(wanted, rel=0.15)
    for order in (log.sort("time"), log.sort("time", descending=True)):
        assert np.array_equal(learnt(order).belief.mean, router.belief.mean)


def test_a_jam_that_has_cleared_is_forgotten():
    log = timed(lambda e, second: np.where((e == 0) & (second // DAY == 2), 8, 1))
    assert learnt(log).belief.mean[0] == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(
    "end", [DAY, 3 * DAY + 8.9 * HOUR, 3 * DAY + 7.5 * HOUR, 4 * DAY + 12 * HOUR]
)
@pytest.mark.parametrize("late", [0, 1200])
def test_a_daily_rush_is_no_shift_even_if_the_log_ends_in_it(end, late):
    router = learnt(timed(lambda edge, second: rush_on_ab(edge, second - late), 8000, int(end)))
    assert "shift" not in notes(router)
    assert (via(router, depart="08:15"), via(router, depart="12:00")) == ("c", "b")


def test_a_calm_weekend_at_the_end_is_no_shift():
    def factor(edge, second):
        return np.where(second < 5 * DAY, rush_on_ab(edge, second), 0.9)

    router = learnt(timed(factor, 8000))
    assert "shift" not in notes(router) and via(router, depart="08:00") == "c"


def test_a_shift_keeps_the_rush_hour_that_only_older_rows_show():
    def factor(edge, second):
        return rush_on_ab(edge, second) * np.where((edge == 0) & (second > 2.5 * DAY), 2, 1)

    log = timed(factor, 8000, 4 * DAY)
    day, hour = pl.col("time").dt.day(), pl.col("time").dt.hour()
    router = learnt(log.filter((day < 7) | ~hour.is_in([7, 8])))
    assert [router.edge_costs(at)[0] for at in ("08:00", "03:00")] == pytest.approx(
        [80, 20], rel=0.25
    )


def test_a_shift_of_all_edges_is_found_where_each_has_few_rows():
    network = ring(300)
    log = timed(
        lambda e, second: np.where(second > 8 * DAY, 1.4, 1), 1500, 10 * DAY, network=network
    )
    router = learnt(log, network, 0)
    assert router.belief.mean.mean() == pytest.approx(14, rel=0.04)
    assert "The costs of 300 edges shifted by an average of +" in notes(router)


def test_steady_costs_show_hardly_any_shift():
    network = ring(200)
    log = timed(lambda e, second: 1 + in_rush(second) * (e % 3), 20_000, network=network, noise=0.4)
    assert "shift" not in notes(learnt(log, network, 0))


def test_steps_caps_the_rows_and_keeps_the_newest():
    log = timed(lambda e, second: np.where((e == 0) & (second > 6 * DAY), 3, 1))
    for steps in (0, 1, 100):
        for rows in (log, log.drop("time")):
            router = learnt(rows, steps=steps)
            assert 0.9 * steps <= router.statistics.count.sum() <= router.steps == steps
    assert learnt(log, steps=100).statistics.mean[0] == pytest.approx(30, rel=0.15)
    assert learnt(log, steps=10**6).steps == 4000


def test_a_method_that_chooses_its_starts_is_refused():
    with pytest.raises(ws.InputError, match="TripLog does not allow"):
        ws.learn(ws.TripLog(DIAMOND, rows_of(**OTHERS)), "d", method="w-copy")


def arcs(truth, count, seed=0, longest=8):
    """Trips along a ring, with only their totals and their times of departure."""
    rng, size = np.random.default_rng(seed), len(truth(0))
    paths = [
        (rng.integers(size) + np.arange(rng.integers(2, longest))) % size for _ in range(count)
    ]
    times = rng.uniform(0, 10 * DAY, count)
    totals = [
        truth(t)[p] @ rng.gamma(25, 1 / 25, len(p)) for p, t in zip(paths, times, strict=True)
    ]
    return pl.DataFrame({"edges": [p.tolist() for p in paths], "duration": totals, "time": times})


def test_totals_give_edge_costs_with_intervals_that_hold():
    truth = 10 * np.random.default_rng(1).lognormal(0, 0.4, 200)
    belief = learnt(arcs(lambda time: truth, 3000).drop("time"), ring(200), 0).belief
    assert np.abs(belief.mean - truth).mean() < 0.3 * np.abs(10 - truth).mean()
    assert 0.82 < np.mean(np.abs(belief.mean - truth) < 1.645 * belief.variance**0.5) < 0.98


def test_edges_always_travelled_together_get_their_sum_but_stay_unsure():
    router = learnt(pl.DataFrame({"path": ["a b d", "a c d"] * 200, "duration": [60, 24] * 200}))
    assert via(router) == "c" and router.belief.mean[[0, 2]].sum() == pytest.approx(60, rel=0.01)
    assert router.belief.variance[0] ** 0.5 > 3


def test_totals_tell_an_absurd_trip_from_a_jam():
    truth = np.where(np.arange(30) == 7, 400.0, 10.0)
    log = arcs(lambda time: truth, 600).drop("time")
    log[5, "duration"] = 1e6
    router = learnt(log, ring(30), 0)
    assert router.belief.mean[7] == pytest.approx(400, rel=0.1)
    assert "no other rows bear out, such as 1e+06" in notes(router)
    assert np.delete(router.belief.mean, 7) == pytest.approx(10, abs=4)


def test_totals_follow_a_lasting_shift():
    log = arcs(lambda time: np.where((np.arange(30) == 7) & (time > 8 * DAY), 40.0, 10.0), 3000)
    mean = learnt(log, ring(30), 0).belief.mean
    assert mean[7] == pytest.approx(40, rel=0.15) and np.delete(mean, 7) == pytest.approx(10, abs=4)


@pytest.mark.parametrize("place", [{"edge": 0}, {"path": "a b c"}, {"from": "a", "to": "c"}])
def test_like_rows_of_different_vehicles_all_count_and_only_once(place):
    road = ws.Network.from_edges("ab", "bc", [10, 10])

    def rows(*vehicles):
        alike = {"travel_time_s": 12, "time": "2024-03-04 08:00", **place}
        return pl.DataFrame([{"vehicle_id": vehicle, **alike} for vehicle in vehicles])

    router = ws.learn(ws.TripLog(road, [rows("van", "bus", "van", None), rows("cab")]))
    assert router.steps == 3
    assert ws.adapt(router, ws.TripLog(road, rows("cab", "bus", "van"))).steps == 0
    assert ws.adapt(router, ws.TripLog(road, rows("cab", "bus", "van", "tram"))).steps == 1


def test_a_track_that_is_a_geometry_is_not_taken_for_a_vehicle():
    rows = pl.DataFrame({"edge": 0, "duration": 12, "time": "2024-03-04 08:00", "track": [b"\xff"]})
    assert ws.TripLog(ws.Network.from_edges("a", "b", [10]), rows).rows == 1

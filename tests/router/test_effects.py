"""The figures of a change agree with each other."""

import numpy as np
import polars as pl
import pytest

import wayshift as ws

LINE = ws.Network.from_edges("abx", "bcy", [1000, 10, 50], ids=["ab", "bc", "xy"])
DEMAND = ws.Demand("ax", "cy", [100, 100])


def log(seed):
    noise = np.random.default_rng(seed).gamma(100, 0.01, 300)
    rows = {"edge": LINE.edge_ids.tolist() * 100, "duration_s": np.tile(LINE.costs, 100) * noise}
    return ws.TripLog(LINE, pl.DataFrame(rows))


def test_fresh_samples_that_affect_nobody_delay_nobody():
    before = ws.learn(log(0), demand=DEMAND)
    after = ws.adapt(before, log(1))
    assert (after.costs(DEMAND) != before.costs(DEMAND)).all()
    assert (after.summary.trips_affected, after.summary.total_delay) == (0, 0)


def test_an_announced_delay_counts_however_small_a_part_of_the_trip_it_is():
    """8 s more on bc add under 1% to the trips from a."""
    before = ws.learn(log(0), "c", demand=DEMAND)
    after = ws.adapt(before, LINE.apply(ws.Change(set_costs={"bc": 18})))
    assert (after.summary.trips_affected, after.summary.affected) == (100, 2)
    assert after.summary.total_delay == pytest.approx(100 * 8, rel=0.05)

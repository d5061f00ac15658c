"""Rows that are means over several vehicles."""

import numpy as np
import polars as pl
import pytest
from cost_worlds import DAY, MONDAY, TOWN, error

import wayshift as ws

ROAD = ws.Network.from_edges(["a"], ["b"], [30])


def test_the_cost_is_the_mean_over_vehicles():
    rows = {"edge": 0, "duration_s": [10.0, 60] * 20, "vehicles": [1, 49] * 20}
    cost = ws.learn(ws.TripLog(ROAD, pl.DataFrame(rows))).edge_costs()[0]
    assert cost == pytest.approx(59, rel=0.03)


def test_counts_make_a_dated_feed_more_exact_and_are_saved(tmp_path):
    rng, edge = np.random.default_rng(0), np.repeat(np.arange(300), 12)
    truth, count = TOWN.costs * rng.lognormal(0, 0.3, len(TOWN.costs)), rng.choice([1, 1, 30], 3600)
    rows = pl.DataFrame(
        {
            "edge": edge,
            "time": MONDAY + rng.integers(5 * DAY, size=len(edge)),
            "duration_s": truth[edge] * rng.gamma(9 * count, 1 / (9 * count)),
            "vehicles": count,
        }
    )
    ws.learn(ws.TripLog(TOWN, rows[::2])).save(tmp_path / "half.npz")
    parts = ws.adapt(ws.load(tmp_path / "half.npz"), ws.TripLog(TOWN, rows[1::2]))
    whole, plain = (ws.learn(ws.TripLog(TOWN, r)) for r in (rows, rows.drop("vehicles")))
    assert parts.edge_costs() == pytest.approx(whole.edge_costs())
    weighted, unweighted = (error(r.edge_costs()[:300], truth[:300]) for r in (whole, plain))
    assert weighted < 0.8 * unweighted

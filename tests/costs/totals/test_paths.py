"""Trips with only a total."""

import numpy as np
import polars as pl
import pytest
from cost_worlds import TOWN, error, noisy, surveyed

import wayshift as ws


def trips(rng, truth, count):
    paths = []
    for goal in rng.choice(TOWN.node_ids, count // 10):
        driver = ws.solve(TOWN.restated(costs=truth * rng.lognormal(0, 0.3, len(truth))), goal)
        paths += [
            driver.route(origin).edges for origin in rng.choice(TOWN.node_ids, 10) if origin != goal
        ]
    return pl.DataFrame(
        {"edges": paths, "duration": [noisy(rng, truth[path]).sum() for path in paths]}
    )


def test_unchanged_trips_erase_nothing():
    rng, truth, router = surveyed()
    start = error(router.edge_costs(), truth)
    for _ in range(12):
        router = ws.adapt(router, ws.TripLog(TOWN, trips(rng, truth, 200)))
    assert error(router.edge_costs(), truth) < 1.05 * start


def test_trips_show_a_jam_and_a_slower_city():
    rng, truth, before = surveyed()
    busy = np.bincount(np.concatenate(trips(rng, truth, 200)["edges"].to_list())).argmax()
    jammed = truth.copy()
    jammed[busy] *= 6
    rows = trips(rng, truth, 600)
    rows = rows.with_columns(
        duration=np.array([noisy(rng, jammed[path]).sum() for path in rows["edges"]])
    )
    after = ws.adapt(before, ws.TripLog(TOWN, rows))
    paths = [path for path in rows["edges"].to_list() if busy in path]
    added = np.mean([(after.edge_costs() - before.edge_costs())[path].sum() for path in paths])
    assert added == pytest.approx(5 * truth[busy], rel=0.25) and after.changed_edges[0] == busy
    slower = ws.adapt(before, ws.TripLog(TOWN, trips(rng, 1.2 * truth, 200)))
    assert np.median(slower.edge_costs() / truth) == pytest.approx(1.2, rel=0.03)
    assert slower.summary.notes[0].startswith("The whole network is")


def test_dated_trips_count_once_and_in_any_order():
    rng, truth, _ = surveyed()
    rows = trips(rng, truth, 300)
    rows = rows.with_columns(time=1_709_510_400 + rng.integers(0, 400_000, len(rows)))
    whole = ws.learn(ws.TripLog(TOWN, rows))
    parts = ws.adapt(ws.learn(ws.TripLog(TOWN, rows[100:])), ws.TripLog(TOWN, rows[:200]))
    assert parts.steps == 100 and parts.edge_costs() == pytest.approx(whole.edge_costs(), rel=1e-6)

"""A router learnt by Q-learning fits its cost model only when a cost is asked for."""

import pickle

import numpy as np
import pytest

import wayshift as ws
from wayshift.methods.run import Run

GRID = ws.Network.from_grid(np.ones((4, 5), bool))
TRUE = np.random.default_rng(0).uniform(2, 5, len(GRID.edges))


def learnt():
    return ws.learn(ws.Simulator(GRID, TRUE), (0, 0), "init", steps=20_000)


def test_a_policy_needs_no_fit_and_costs_need_one(monkeypatch):
    fits, revised = [], Run.revised
    monkeypatch.setattr(Run, "revised", lambda run: fits.append(1) or revised(run))
    router = learnt()
    fits.clear()
    assert len(router.policy()) == 19 and router.summary.gap == pytest.approx(0)
    assert not fits
    best = ws.solve(ws.Simulator(GRID, TRUE), (0, 0)).route((4, 3))
    assert router.route((4, 3)).cost == pytest.approx(best.cost)
    router.edge_costs()
    assert len(fits) == 1


@pytest.mark.parametrize("first_use", ["pickle", "save", "observe", "update", "adapt"])
def test_whatever_comes_first_sees_the_samples(first_use, tmp_path):
    router = learnt()
    sampled = np.flatnonzero(router.statistics.count)
    edge = GRID.edges[sampled[0]]
    if first_use == "pickle":
        router = pickle.loads(pickle.dumps(router))
    elif first_use == "save":
        router.save(tmp_path / "model")
        router = ws.load(tmp_path / "model")
    elif first_use == "observe":
        router.observe(edge, TRUE[sampled[0]])
    elif first_use == "update":
        router.update(ws.Change(close_edges=[edge]))
    else:
        router = ws.adapt(router, GRID)
    assert router.edge_costs()[sampled] == pytest.approx(TRUE[sampled], rel=0.05)  # nominal: 1

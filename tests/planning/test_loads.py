"""Edge loads, against routes added up one by one."""

import numpy as np
import pytest
from builders import random_multigraph

import wayshift as ws
from wayshift.planning import assignment
from wayshift.planning.demand import Flows


@pytest.mark.parametrize("states_a_path", [1e-9, 150])
@pytest.mark.parametrize("seed", range(3))
def test_loads_are_the_weights_of_the_routes_that_pass(seed, states_a_path, monkeypatch):
    monkeypatch.setattr(assignment, "_STATES_A_PATH", states_a_path)
    monkeypatch.setattr(assignment, "_PATH_GROWTH", 0)
    rng = np.random.default_rng(seed)
    network, goal = random_multigraph(rng, 20, 60)
    network = network.apply(ws.Change(set_costs=dict(enumerate(rng.uniform(1, 2, 60)))))
    router, flows = ws.solve(network, goal), Flows(*rng.integers(20, size=(2, 80)), rng.random(80))
    flows = flows.take(np.isfinite(router.costs(ws.Demand(*flows))))
    expected = np.zeros(60)
    for origin, destination, weight in zip(*(column.tolist() for column in flows), strict=True):
        expected[list(router.route(origin, destination).edges)] += weight
    assert expected.any() and router.edge_loads(flows) == pytest.approx(expected)

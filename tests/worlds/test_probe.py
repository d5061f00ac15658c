"""A probe is asked by edge id, and its failures lose no sample."""

import math

import pytest
from builders import drawn_grid

import wayshift as ws

NETWORK = ws.Network.from_edges("aab", "gbg", [1, 1, 1], ids=["long way", "007", "7"])


def test_the_probe_is_given_edge_ids_and_never_a_closed_one():
    true, asked = {"long way": 9, "007": 2, "7": 3}, set()
    world = ws.ProbeWorld(NETWORK, lambda edge: asked.add(edge) or true[edge])
    router = ws.learn(world, "g", "init")
    assert (router.route("a").edges, asked) == (["007", "7"], true.keys())
    asked.clear()
    router = ws.adapt(router, world.apply(ws.Change(close_edges=["007"])), "w-copy-two-way")
    assert (router.route("a").edges, asked) == (["long way"], {"long way", "7"})


def test_a_probe_world_learns_exactly_as_a_simulator_with_its_costs():
    network = drawn_grid("....", ".#..", "....")
    true = 1.0 + network.edge_ids % 5
    probed = ws.learn(ws.ProbeWorld(network, true.item), (3, 2), "error", steps=3000)
    simulated = ws.learn(ws.Simulator(network, true), (3, 2), "error", steps=3000)
    assert probed.q.tolist() == simulated.q.tolist()


@pytest.mark.parametrize("method", ["init", "w-copy-two-way"])
@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        (OSError("no signal"), ws.WorldError, "raised OSError.*no signal"),
        (math.nan, ws.WorldError, "returned nan"),
        (-1.0, ws.WorldError, "cannot be negative"),
        (math.inf, ws.WorldError, "finite"),
        (None, ws.WorldError, "must be a number"),
        (KeyboardInterrupt(), ws.Interrupted, "after 40 steps"),
    ],
)
def test_a_failing_probe_leaves_the_samples_paid_for(method, fault, kind, message, tmp_path):
    answers = [fault] + [2.0] * 40

    def probe(edge):
        if isinstance(answer := answers.pop(), BaseException):
            raise answer
        return answer

    with pytest.raises(kind, match=message) as stopped:
        ws.learn(ws.ProbeWorld(NETWORK, probe), "g", method, steps=100)
    stopped.value.router.save(tmp_path / "partial.npz")
    router = ws.load(tmp_path / "partial.npz")
    assert router.steps == router.statistics.count.sum() == 40
    assert ws.adapt(router, ws.Simulator(NETWORK), method).summary.gap == 0


def test_the_truth_of_a_probe_world_cannot_be_solved():
    with pytest.raises(ws.InputError, match="not known"):
        ws.solve(ws.ProbeWorld(NETWORK, float), "g")

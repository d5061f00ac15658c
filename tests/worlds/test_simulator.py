"""A simulator's samples have the stated mean, noise and slip."""

import math

import pytest
from builders import drawn_grid

import wayshift as ws

ROAD = ws.Network.from_edges("a", "g", [1])


@pytest.mark.parametrize("heavy_tails", [False, True])
@pytest.mark.parametrize("noise", [0.0, 0.3, 1.0])
def test_samples_have_the_true_mean_and_the_stated_noise(noise, heavy_tails):
    world = ws.Simulator(ROAD, [8.0], noise, heavy_tails=heavy_tails)
    statistics = ws.learn(world, "g", "init", steps=400_000).statistics
    assert statistics.mean[0] == pytest.approx(8, rel=0.01)
    assert statistics.spread[0] == pytest.approx(8 * noise, rel=0.05)


@pytest.mark.parametrize(
    ("moves", "aim", "sides"),
    [(4, (2, 1), [(1, 0), (1, 2)]), (8, (2, 2), [(2, 0), (0, 2)])],
)
def test_a_slip_goes_a_quarter_turn_to_either_side(moves, aim, sides):
    network = drawn_grid("...", "...", "...", moves=moves)
    router = ws.learn(ws.Simulator(network, slip=0.3), aim, ws.Init(epsilon=1), steps=300_000)
    layout = network.layout
    aimed = (layout.source == network.node((1, 1))) & (layout.target == network.node(aim))
    rows = router.outcomes[aimed[router.outcomes["pair"]]]
    shares = dict(zip(network.nodes.take(rows["next"]), rows["count"], strict=True))
    expected = {aim: 0.7} | dict.fromkeys(sides, 0.15)
    total = rows["count"].sum()
    assert shares == pytest.approx({cell: total * expected[cell] for cell in expected}, rel=0.08)


def test_a_change_keeps_the_hidden_truth_and_prices_what_it_names():
    network = drawn_grid("..#.")
    world = ws.Simulator(network, {0: 5.0, 1: 6.0})
    after = world.apply(ws.Change(open_nodes=[(2, 0)], set_costs={1: 2.0}))
    assert ws.solve(after, (3, 0)).route((0, 0)).cost == 5 + 1 + 1
    assert ws.solve(after, (0, 0)).route((1, 0)).cost == 2
    assert ws.solve(world, (0, 0)).route((1, 0)).cost == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1, 2]}, "1 edges but 2 costs"),
        ({"costs": [[1]]}, "costs"),
        ({"costs": [math.nan]}, "must be a number"),
        ({"costs": {0: -1}}, "negative"),
        ({"costs": {4: 1}}, "no edge 4"),
        ({"noise": -0.1}, "noise must be"),
        ({"noise": math.nan}, "noise must be"),
        ({"slip": 0.1}, "slip needs a grid"),
        ({"network": "map.csv"}, "Expected a wayshift.Network"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.Simulator(**{"network": ROAD, **options})

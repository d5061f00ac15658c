"""Reading routes off a policy."""

import pytest
from builders import drawn_grid

import wayshift as ws


@pytest.mark.parametrize("closed", ["node", "edge"])
def test_a_stale_policy_gives_no_move_through_a_closure(closed):
    grid = drawn_grid("...", "...")
    old = ws.learn(ws.Simulator(grid), (2, 0), method="init", steps=20_000)
    (edge, _) = old.route((0, 0)).edges
    change = ws.Change(close_nodes=[(1, 0)]) if closed == "node" else ws.Change(close_edges=[edge])
    stale = ws.adapt(old, grid.apply(change), "copy", steps=0)
    assert (0, 0) not in stale.policy()
    for ask in (stale.route, stale.next_edge):
        with pytest.raises(ws.NoRoute):
            ask((0, 0))
    assert stale.route((2, 1)).nodes == [(2, 1), (2, 0)]

"""What a notebook prints is one short line that says what the thing is."""

import wayshift as ws


def test_large_objects_print_briefly(bridge):
    before, after = bridge
    affected = (after.costs() > before.costs() + 1e-6).sum()
    assert f"{affected} affected, 0 cut off" in repr(ws.effects(before, after))
    change = ws.Change(close_edges=range(1_000))
    assert repr(change) == "Change(close_edges=(0, 1, 2, 3, 4, 5, ...))"
    for thing in (after, after.network, after.route(0), ws.Simulator(after.network)):
        assert len(repr(thing)) < 100

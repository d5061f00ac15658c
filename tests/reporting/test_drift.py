"""With noisy costs, the affected origins are those that the change reaches."""

import wayshift as ws


def test_fresh_samples_alone_affect_almost_no_origin():
    town = ws.town()
    world = ws.Simulator(town, noise=0.2)
    closed = world.apply(ws.find_change(town, streets=["Market Bridge"]))
    before = ws.learn(world, method="init", steps=30_000)
    before = ws.adapt(before, town)
    after = ws.adapt(before, closed, "copy", steps=200_000)
    after = ws.adapt(after, closed.network)
    truly = ws.effects(ws.solve(world), ws.solve(closed)).affected
    found = ws.effects(before, after).affected
    assert (found & ~truly).sum() < 0.1 * (~truly).sum()
    assert (found & truly).sum() > 0.8 * truly.sum()

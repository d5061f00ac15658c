"""Effects between routers whose costs are in different units."""

import polars as pl
import pytest

import wayshift as ws
from wayshift.network.parts import About

DEMAND = ws.Demand(["a"], ["d"], [10])
CLOSURE = ws.Change(close_edges=["bd"])


def diamond(unit, scale=1.0):
    costs = [scale * cost for cost in (100, 120, 100, 120)]
    ids = ["ab", "ac", "bd", "cd"]
    return ws.Network.from_edges("aabc", "bcdd", costs, ids=ids, about=About(unit=unit))


def driven(network):
    """At 10 m/s."""
    rows = pl.DataFrame({"edge": network.edge_ids.tolist(), "travel_time_s": network.costs / 10})
    return ws.TripLog(network, pl.concat([rows] * 30))


@pytest.mark.parametrize("unit", ["m", ""])
def test_a_first_log_on_a_map_of_lengths_delays_nobody(unit):
    network = diamond(unit)
    before = ws.solve(network, "d", demand=DEMAND)
    summary = ws.adapt(before, driven(network)).summary
    assert (summary.affected, summary.trips_affected) == (0, 0)
    assert summary.total_delay == pytest.approx(0, abs=0.5)
    assert any("counts as 0.1 s" in note for note in summary.notes)


def test_a_detour_on_a_map_of_lengths_is_given_in_the_unit_of_the_log(tmp_path):
    before = ws.solve(diamond("m"), demand=DEMAND)
    after = ws.adapt(before, driven(diamond("m").apply(CLOSURE)))
    assert after.summary.total_delay == pytest.approx(10 * 4, rel=0.02)
    after.save(tmp_path / "after.npz")
    assert str(ws.load(tmp_path / "after.npz").summary).count("total delay:          40 s") == 1
    page = ws.report(before, after)
    assert "+40 s" in page and "at 0.1 s for each m" in page


def test_units_that_convert_are_converted():
    before = ws.solve(diamond("min", 1 / 60), "d")
    hit = ws.effects(before, ws.solve(diamond("s").apply(CLOSURE), "d"))
    assert hit.before[0] == pytest.approx(200) and hit.after[0] == pytest.approx(240)
    assert not hit.affected[before.network.node("c")]


def test_roads_that_no_route_takes_do_not_set_the_rate():
    network = ws.Network.from_edges("aaaa", "dddd", [1000, 1100, 1100, 1100], about=About(unit="m"))
    rows = pl.DataFrame({"edge": range(4), "travel_time_s": [50.0, 200, 200, 200]})
    before = ws.solve(network, demand=DEMAND)
    after = ws.adapt(before, ws.TripLog(network, pl.concat([rows] * 30)))
    assert after.summary.total_delay == pytest.approx(0, abs=1e-6)

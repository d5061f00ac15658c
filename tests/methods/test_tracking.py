"""Dynamic regret, detection delay and false alarms."""

import numpy as np
import pytest

import wayshift as ws
from wayshift.methods.tracking import TrackedPhase

ROADS = ws.Simulator(ws.Network.from_edges("aa", "bb", [10, 20]))
JAMMED = ws.ChangingSimulator(ROADS, {100: {0: 50}, 300: {}})
OLD = ws.solve(ROADS, "b")


@pytest.mark.parametrize("session", [None, 100, 70])
def test_a_method_that_never_learns_pays_for_the_whole_jam(session):
    """200 of 400 trips cost 50 where 20 would do."""

    class Stubborn:
        def __init__(self, problem):
            pass

        def policy(self, state):
            return 0

        def observe(self, *sample):
            pass

        act = policy

    found = ws.track(OLD, JAMMED, ws.PythonMethod(Stubborn), 400, session=session)
    assert found.regret == pytest.approx(200 * 30 / (200 * 10 + 200 * 20))
    assert found.mean_gap == pytest.approx(1.5 / 2)
    assert (found.delays.tolist(), found.false_alarms) == ([np.inf], 0)
    assert found.router.statistics.count.tolist() == [400, 0]


def test_regret_is_what_the_trips_cost_over_the_least():
    class Trips(ws.Watcher):
        wants_episodes, paid, least = True, 0.0, 0.0

        def on_episodes(self, rows):
            self.paid -= rows["reward"].sum()
            self.least += best[rows["start"]].sum()

    world = ws.Simulator(ws.town())
    old, trips = ws.solve(world, 356), Trips()
    changing = ws.drifting_costs(world, 1, spread=1)
    best, method = ws.solve(changing.at(0), 356).costs(), ws.Replan(epsilon=0.2)
    seed = int(np.random.default_rng(0).integers(2**63))
    new = ws.adapt(
        old, changing, method, None, seed, episodes=50, starts="demand", watchers=[trips]
    )
    found = ws.track(old, changing, method, new.steps)
    assert found.regret == pytest.approx(trips.paid / trips.least - 1) and found.regret > 0.1


@pytest.mark.parametrize(
    ("method", "session"),
    [(ws.Detect(revisit=20), None), ("repair", 50), (ws.Repair(tolerance=0), None)],
)
def test_a_jam_and_its_end_are_both_detected(method, session):
    found = ws.track(OLD, JAMMED, method, 500, starts="chosen", session=session)
    assert len(found.delays) == 2 and found.delays.max() <= 100
    assert found.regret is None and "2 of 2 changes" in str(found)


def test_delay_recovery_and_false_alarms_by_hand():
    gaps = np.array([0.11, 0.08, 0.05, 0.07, 0.07, 0.005, 0.01, 0.03])
    phase = TrackedPhase(0, 100, 10 * np.arange(8), gaps, 0.1, 0.0, 0.0, 0 * gaps)
    assert (phase.delay(), phase.recovery(0.01), phase.false_alarms(0.01)) == (20, 50, 2)
    assert phase.mean_gap == pytest.approx((gaps.sum() + 2 * 0.03) / 10)


def test_bad_input():
    with pytest.raises(ws.InputError, match="ChangingSimulator"):
        ws.track(OLD, ROADS)
    with pytest.raises(ws.InputError, match="with a goal"):
        ws.track(ws.solve(ROADS), JAMMED)
    with pytest.raises(ws.InputError, match="needs steps"):
        ws.track(OLD, ws.ChangingSimulator(ROADS, {}))

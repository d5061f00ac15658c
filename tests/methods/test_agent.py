import numpy as np
import pytest
from agents import QLearner

import wayshift as ws

NETWORK = ws.Network.from_grid(np.ones((3, 4), bool))
WORLD, GOAL = ws.Simulator(NETWORK), (3, 2)


def test_a_python_method_learns_adapts_and_is_saved(tmp_path):
    router = ws.learn(WORLD, GOAL, ws.PythonMethod(QLearner, rate=0.9), steps=1500)
    assert (router.steps, router.summary.method, router.route((0, 0)).cost) == (1500, "QLearner", 5)
    router.save(tmp_path / "model.npz")
    after = WORLD.apply(ws.Change(close_nodes=[(2, 2), (2, 1)]))
    new = ws.adapt(ws.load(tmp_path / "model.npz"), after, ws.PythonMethod(QLearner), steps=1500)
    assert new.route((1, 2)).cost == 6


def test_it_sees_every_sample_and_may_choose_its_starts():
    seen = []

    class Eastward(QLearner):
        def start(self):
            return NETWORK.node((1, 2))

        def act(self, state):
            return 0

        def observe(self, *sample):
            seen.append(sample)

    ws.learn(WORLD, GOAL, ws.PythonMethod(Eastward), steps=3)
    assert seen == [(9, 0, -1, 10, False), (10, 0, -1, 11, True), (9, 0, -1, 10, False)]
    with pytest.raises(ws.InputError, match="Eastward needs to choose"):
        ws.learn(WORLD, GOAL, ws.PythonMethod(Eastward), steps=3, starts="demand")


@pytest.mark.parametrize("call", ["act", "policy", "start"])
@pytest.mark.parametrize("answer", [-1, 11, 2**40, None, 0.5])
def test_an_answer_out_of_range_never_reaches_the_loop(call, answer):
    agent = type("Wild", (QLearner,), {call: lambda *_: answer})
    with pytest.raises(ws.InputError, match=f"gave {answer}, which is not in problem"):
        ws.learn(WORLD, GOAL, ws.PythonMethod(agent), steps=50)


def test_an_error_stops_the_run_at_once_and_ctrl_c_keeps_the_samples():
    def failing(error):
        class Failing(QLearner):
            left = 700

            def observe(self, *sample):
                super().observe(*sample)
                self.left -= 1
                if not self.left:
                    raise error

        return ws.PythonMethod(Failing)

    with pytest.raises(KeyError, match="mine"):
        ws.learn(WORLD, GOAL, failing(KeyError("mine")), steps=10**9)
    with pytest.raises(ws.Interrupted) as stopped:
        ws.learn(WORLD, GOAL, failing(KeyboardInterrupt), steps=10**9)
    assert stopped.value.router.steps == 700
    assert stopped.value.router.route((0, 0)).cost == 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ws.PythonMethod(dict), "lacks act, observe, policy"),
        (lambda: ws.PythonMethod(QLearner, speed=1), "speed"),
        (lambda: ws.learn(WORLD, GOAL, ws.PythonMethod(QLearner)), "Give steps or episodes"),
    ],
)
def test_a_class_that_does_not_fit_is_refused(make, message):
    with pytest.raises(ws.InputError, match=message):
        make()

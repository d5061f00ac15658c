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
    answer = (0, None) if (call, answer) == ("start", None) else answer  # None is the usual start
    agent = type("Wild", (QLearner,), {call: lambda *_: answer})
    shown = None if isinstance(answer, tuple) else answer
    with pytest.raises(ws.InputError, match=f"gave {shown}, which is not in problem"):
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


class Surveyor:
    """Probes each move of the map once, and then plans on what it paid."""

    def __init__(self, problem):
        self.problem, self.paid = problem, {}
        moves = [(state, action) for state in problem.states for action in problem.actions(state)]
        self.left = [move for move in moves if problem.edge(*move) is not None]

    def start(self):
        return self.left[-1]

    def finished(self):
        return not self.left

    def act(self, state):
        raise AssertionError("a probe needs no action")

    def observe(self, state, action, reward, next_state, terminated):
        assert (state, action) == self.left.pop()
        assert next_state == self.problem.next_state(state, action)
        assert self.problem.expected_cost(state, action) == 1
        self.paid[self.problem.edge(state, action)] = -reward

    def policy(self, state):
        priced = self.problem.network.apply(ws.Change(set_costs=self.paid))
        edge = ws.solve(priced, GOAL).next_edge(priced.nodes[state])
        return next(a for a in self.problem.actions(state) if self.problem.edge(state, a) == edge)


def test_it_can_read_the_map_take_single_probes_and_stop_by_itself():
    world = ws.Simulator(NETWORK, np.random.default_rng(0).uniform(1, 9, len(NETWORK.edges)))
    router = ws.learn(world, GOAL, ws.PythonMethod(Surveyor))
    assert (router.steps, router.summary.episodes) == (len(NETWORK.edges) - 2, 0)
    assert (router.summary.gap, router.summary.stopped) == (0, "the method has finished")


def test_it_can_end_an_episode_whether_or_not_anyone_watches():
    class Hasty(QLearner):
        taken = 0

        def start(self):
            return 0

        def ends_episode(self, state):
            self.taken += 1
            return self.taken == 2

        def episode_over(self):
            lengths.append(self.taken)
            self.taken = 0

    class Stepwise(ws.Watcher):
        def due(self, run):
            return run.steps + 1, run.episodes + 1

    for watchers in ([], [Stepwise()]):
        lengths = []
        router = ws.learn(WORLD, GOAL, ws.PythonMethod(Hasty), episodes=7, watchers=watchers)
        assert (router.steps, lengths) == (14, [2] * 7)
    del Hasty.start
    with pytest.raises(ws.InputError, match="ends episodes early"):
        ws.learn(WORLD, GOAL, ws.PythonMethod(Hasty), episodes=7, starts="demand")


def test_endless_probes_under_a_budget_of_episodes_are_refused(monkeypatch):
    monkeypatch.setattr("wayshift.methods.agent._MOST_PROBES", 10)
    agent = type("Prober", (QLearner,), {"start": lambda _: (0, 0)})
    with pytest.raises(ws.InputError, match="probes in a row"):
        ws.learn(WORLD, GOAL, ws.PythonMethod(agent), episodes=1)

"""A user's own method, written in plain Python, on the same episode loop as ours."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats
from wayshift.core.errors import InputError
from wayshift.costs.model import CostModel
from wayshift.loop.episodes import ANYWHERE, EXHAUSTED, GOING, TERMINATED, TRUNCATED
from wayshift.methods.agent_hooks import PythonAgent
from wayshift.methods.base import Conclusion, Method
from wayshift.methods.qlearning import copied_values
from wayshift.methods.run import UNLIMITED, Run
from wayshift.network.ids import Id
from wayshift.planning.mdp import Solution, move_costs, routing_mdp
from wayshift.worlds.live import Callbacks, Reply

_NEEDED = ("act", "observe", "policy")
_OPTIONAL = ("start", "ends_episode", "episode_over", "finished")
_MOST_PROBES = 1_000_000


class Problem:
    """All that an agent is told. States and actions are small integers; a cost is a reward < 0."""

    def __init__(self, run: Run) -> None:
        self._run, self._first, self._q = run, run.task.layout.first.item, run.table.q.item
        self.network = run.task.network
        self.state_count = len(run.task.terminal)
        self.states: list[int] = run.task.states.tolist()  # those with something to learn
        self.nodes = run.task.layout.node  # by state: its position in `network.node_ids`
        self.discount = run.task.discount
        self.rng = run.random
        self.goal = run.task.goal  # its node's position, if the learner is told one
        self.routers = [source.router for source in run.sources]

    def edge(self, state: int, action: int) -> Id | None:
        """The id of the edge that an action takes; None at a wall, or in a world without a map."""
        task, pair = self._run.task, self._pair(state, action)
        moves = self.network.actions is None and task.moving[pair]
        return self.network.edges[task.layout.edge.item(pair)] if moves else None

    def next_state(self, state: int, action: int) -> int | None:
        """Where the map says that an action leads. It is None in a world without a map."""
        pair = self._pair(state, action)
        return self._run.task.next.item(pair) if self.network.actions is None else None

    def expected_cost(self, state: int, action: int) -> float | None:
        """What an action was believed to cost before this run. It is None on a reward task."""
        pair = self._pair(state, action)
        return None if self._run.task.rewards else self._costs.item(pair)

    def actions(self, state: int) -> list[int]:
        """The actions allowed in a state. There are none at a goal that the learner was told."""
        begin, q = self._first(state), self._q
        return [at - begin for at in range(begin, self._first(state + 1)) if q(at) == 0]

    def old_values(self, state: int) -> dict[int, float]:
        """{action: its value to the first old router}; 0 where there is none."""
        return {
            action: self._old.item(self._first(state) + action) for action in self.actions(state)
        }

    def _pair(self, state: int, action: int) -> int:
        if not _is_below(state, self.state_count) or action not in self.actions(state):
            raise InputError(f"There is no action {action!r} in state {state!r}.")
        return self._first(state) + int(action)

    @cached_property
    def _costs(self) -> Floats:
        return move_costs(self._run.task, self._run.belief.mean)

    @cached_property
    def _old(self) -> Floats:
        return copied_values(self._run)


@dataclass(frozen=True, init=False)
class PythonMethod(Method):
    """Runs `agent(problem, **settings)`, made anew for each run. The agent offers:

    - `act(state)`: the action to take;
    - `observe(state, action, reward, next_state, terminated)`: one sample;
    - `policy(state)`: the action it holds best. This must change nothing and draw nothing;

    It may also offer:

    - `start()`: the state to begin the next episode in; or (state, action), to take that one step
      as a probe; or None, for the usual start;
    - `ends_episode(state)`: whether to end the episode on having reached this state;
    - `episode_over()`: called after each episode, however it ended;
    - `finished()`: whether to end the run. It is asked before each episode or probe.
    """

    agent: Callable[..., Any]
    settings: Mapping[str, Any]

    def __init__(self, agent: type, /, **settings: Any) -> None:
        if missing := [name for name in _NEEDED if not callable(getattr(agent, name, None))]:
            raise InputError(f"{agent!r} is not an agent's class: it lacks {', '.join(missing)}.")
        if not isinstance(agent, type):
            raise InputError("Give the agent's class, not an instance: each run makes its own.")
        try:
            inspect.signature(agent).bind(None, **settings)
        except TypeError as error:
            raise InputError(f"{agent.__name__}(problem, ...) cannot be called: {error}.") from None
        starts = hasattr(agent, "start")
        vars(self).update(
            agent=agent, settings=settings, name=agent.__name__, chooses_starts=starts
        )

    def train(self, run: Run) -> str | None:
        if run.open_ended and not hasattr(self.agent, "finished"):
            raise InputError(f"{self.name} has no finished() to stop by. Give steps or episodes.")
        if (
            hasattr(self.agent, "ends_episode")
            and not run.setting.chosen
            and not run.setting.own_starts
        ):
            raise InputError(
                f'{self.name} ends episodes early, which starts="demand" does not allow.'
            )
        run.use_values(np.zeros(len(run.task.layout.edge)))  # -inf marks what is not allowed
        driver = _Driver(run, self.agent(Problem(run), **self.settings), self.name)
        try:
            run.play(driver.part, driver.part, driver.part, before_look=driver.refresh)
            if driver.part.failed[0]:
                raise driver.error or KeyboardInterrupt
        except BaseException:
            with suppress(Exception):  # keep what it has learnt, if it can still say
                driver.refresh()
            raise
        driver.refresh()
        return None if run.spent else "the method has finished"

    def conclude(self, run: Run, belief: CostModel) -> Conclusion:
        """The agent shows no values. Take its policy's costs, or 1 for the action it prefers."""
        task, best = run.task, run.table.best
        if task.rewards:
            q = run.table.q.copy()
            q[best[best != NO_PAIR]] = 1.0
            return Conclusion(Solution((best != NO_PAIR).astype(float), best), q)
        value = routing_mdp(task, belief.mean, belief.slip).evaluate(best)
        value[task.alive & (value == -np.inf)] = 0.0  # not learnt, which is not "cut off"
        return Conclusion(Solution(value, best))


class _Driver(Callbacks):
    """Passes the loop's calls on, and checks each answer: the loop checks no bounds."""

    def __init__(self, run: Run, agent: Any, name: str) -> None:
        super().__init__()
        self._run, self._agent, self._name = run, agent, name
        self._first, self._q = run.table.first.item, run.table.q.item
        self._sample = np.zeros(4)
        self._hooks: dict[str, Any] = {name: getattr(agent, name, None) for name in _OPTIONAL}
        self._probes = 0  # since the last episode: a budget of episodes does not count them
        bounded = run.setting.steps < UNLIMITED or self._hooks["finished"]
        self._most_probes = UNLIMITED if bounded else _MOST_PROBES + 10 * len(run.table.q)
        asks_first = self._hooks["start"] or self._hooks["finished"]
        origins = np.zeros(0, np.uint32) if run.setting.origins is None else run.setting.origins
        self.part = PythonAgent(
            start=self.address_of(self._start) if asks_first else 0,
            act=self.address_of(self._act),
            observe=self.address_of(self._observe),
            end=self.address_of(self._end) if self._hooks["episode_over"] else 0,
            reply=self._reply,
            origins=origins,
            sample=self._sample,
            failed=np.zeros(1, bool),
            cut=np.zeros(1, bool),
        )

    def refresh(self) -> None:
        table, policy = self._run.table, self._agent.policy
        allowed = np.bincount(self._run.task.layout.source, table.q == 0, len(table.best))
        for state in np.flatnonzero(allowed).tolist():
            table.best[state] = self._first(state) + self._checked(policy(state), state, "policy")

    def _start(self, _: int) -> Reply:
        if self._hooks["finished"] and self._agent.finished():
            return EXHAUSTED, -1, GOING
        wanted = self._agent.start() if self._hooks["start"] else None
        if not isinstance(wanted, tuple) or len(wanted) != 2:
            self._probes = 0
            return ANYWHERE if wanted is None else self._checked_start(wanted), -1, GOING
        state, self._probes = self._checked_start(wanted[0]), self._probes + 1
        if self._probes > self._most_probes:
            raise InputError(
                f"{self._name} has asked for {self._most_probes:,} probes in a row, and nothing "
                "would end that. Give steps, or give it finished()."
            )
        return state, self._first(state) + self._checked(wanted[1], state, "start"), GOING

    def _checked_start(self, state: Any) -> int:
        task = self._run.task
        if not _is_below(state, len(task.alive)) or not task.alive[state] or task.terminal[state]:
            raise InputError(f"{self._name}.start gave {state!r}, which is not in problem.states.")
        return int(state)

    def _act(self, state: int) -> Reply:
        return self._checked(self._agent.act(state), state, "act"), 0.0, GOING

    def _observe(self, state: int) -> Reply:
        action, reward, arrived, ending = self._sample.tolist()
        self._agent.observe(state, int(action), reward, int(arrived), ending == TERMINATED)
        asks = self._hooks["ends_episode"] and ending == GOING and not self._probes
        return 0, 0.0, TRUNCATED if asks and self._agent.ends_episode(int(arrived)) else GOING

    def _end(self, _: int) -> Reply:
        self._agent.episode_over()
        return 0, 0.0, GOING

    def _checked(self, action: Any, state: int, call: str) -> int:
        begin, end = self._first(state), self._first(state + 1)
        if not _is_below(action, end - begin) or self._q(begin + int(action)) != 0:
            raise InputError(
                f"{self._name}.{call} gave {action!r}, which is not in problem.actions({state})."
            )
        return int(action)


def _is_below(number: Any, count: int) -> bool:
    return isinstance(number, int | np.integer) and bool(0 <= number < count)

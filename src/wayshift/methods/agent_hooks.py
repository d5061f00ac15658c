"""A method written in Python, as the start rule, the actor and the learner of the episode loop."""

from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.random import below
from wayshift.loop.episodes import (
    ANYWHERE,
    EXHAUSTED,
    FAILED,
    TRUNCATED,
    choose,
    cuts,
    end,
    learn,
    next_start,
    probed,
)
from wayshift.loop.q_table import QTable
from wayshift.worlds.compiled import ask


class PythonAgent(NamedTuple):
    """C function pointers, 0 where the agent has no such call.

    Once one fails, the episode ends and no other begins.
    """

    start: int  # its reply is the state and the pair to probe, either of which may be negative
    act: int
    observe: int  # it replies TRUNCATED to end the episode
    end: int
    reply: Floats
    origins: Ints  # empty if the world picks
    sample: Floats  # for `observe`: the action, the reward, the next state and the ending
    failed: Flags  # one item
    cut: Flags  # one item


@next_start.of(PythonAgent)
def _ask_start(agent: Any, table: QTable, rng: Ints) -> tuple[int, int]:
    state, probe = ANYWHERE, -1
    if agent.start and not agent.failed[0]:
        agent.failed[0] = ask(agent.start, 0, agent.reply)[2] == FAILED
        state, probe = int(agent.reply[0]), int(agent.reply[1])
    if state == ANYWHERE and len(agent.origins):
        state = int(agent.origins[below(rng, len(agent.origins))])
    return EXHAUSTED if agent.failed[0] else state, probe


@probed.of(PythonAgent)
def _pass_probe_on(
    agent: Any, table: QTable, state: int, pair: int, target: float, onward: int
) -> bool:
    return True


@choose.of(PythonAgent)
def _ask_action(agent: Any, table: QTable, state: int, rng: Ints) -> int:
    action, _, ending = ask(agent.act, state, agent.reply)
    agent.failed[0] = ending == FAILED
    return table.best[state] if agent.failed[0] else np.uint32(table.first[state] + action)  # type: ignore[return-value]


@learn.of(PythonAgent)
def _tell(
    agent: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    arrived, reward, ending = sample
    if not agent.failed[0]:
        agent.sample[0], agent.sample[1] = pair - table.first[state], reward
        agent.sample[2], agent.sample[3] = arrived, ending
        answer = ask(agent.observe, state, agent.reply)[2]
        agent.failed[0], agent.cut[0] = answer == FAILED, answer == TRUNCATED
    return False


@cuts.of(PythonAgent)
def _wants_out(agent: Any) -> bool:
    return agent.cut[0] | agent.failed[0]


@end.of(PythonAgent)
def _tell_end(agent: Any, episode: Any) -> None:
    if agent.end and not agent.failed[0]:
        agent.failed[0] = ask(agent.end, 0, agent.reply)[2] == FAILED

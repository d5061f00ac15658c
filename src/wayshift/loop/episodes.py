"""The one episode loop, and the hooks through which worlds and methods take part in it.

A run is made of parts, each a NamedTuple of arrays and numbers: a world, a rule for starts, an
actor that picks moves and a learner that updates values. A part's class selects its hooks at
compile time, so a run pays only for the parts it uses. The loop can stop after any step and
go on later with the same result, which is how progress, Ctrl-C and evaluation get their turn.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Ints
from wayshift.core.jit import hook, kernel
from wayshift.loop.q_table import QTable
from wayshift.loop.tally import record

# How a step ended. VOID ends the episode with no sample; FAILED ends the run.
GOING, TERMINATED, TRUNCATED, VOID, FAILED = range(5)
# In place of a state: the world picks the start; no start is left; the world failed to reset.
ANYWHERE, EXHAUSTED, BROKEN = -1, -2, -3
# A weight that sank further would end as a subnormal number, on which arithmetic is slow.
_NEGLIGIBLE = 1e-200

EPISODE = np.dtype(
    [
        ("start", "i8"),
        ("length", "i8"),
        ("end", "i8"),  # the run's step count when the episode ended
        ("reward", "f8"),
        ("gain", "f8"),  # the discounted return, its first step undiscounted
        ("terminated", "?"),
    ],
    align=True,
)
CLOCK = np.dtype(
    [
        ("steps", "i8"),
        ("episodes", "i8"),
        ("state", "i8"),  # negative between episodes
        ("weight", "f8"),  # the discount so far in this episode
        ("gain", "f8"),  # summed over finished episodes
    ]
)


class Limits(NamedTuple):
    steps: int  # stop when the clock shows this many steps
    episodes: int  # or this many episodes
    length: int  # cut an episode after this many steps
    discount: float


class Nothing(NamedTuple):
    """A part that takes every hook's default: the world's own starts, greedy moves, no updates."""

    unused: int = 0


@hook
def reset(world: Any, wanted: int) -> int:
    """Begin an episode at `wanted`, or ANYWHERE. Returns the state, or BROKEN."""
    return wanted


@hook
def step(world: Any, pair: int) -> tuple[int, float, int]:
    """Take one sample: the next state, the reward, and how the step ended."""
    raise NotImplementedError


@hook
def foresee(world: Any, table: QTable, tally: Any, state: int) -> None:
    """On a large map, prefetch what the steps after the next one may read."""


@hook
def restrict(world: Any, table: QTable, state: int, rng: Ints) -> None:
    """Rule out pairs that the world has just shown to be masked in `state`."""


@hook
def next_start(starts: Any, table: QTable, rng: Ints) -> tuple[int, int]:
    """A state to start an episode in, with -1; or a state and one of its pairs to probe."""
    return ANYWHERE, -1


@hook
def probed(starts: Any, table: QTable, state: int, pair: int, target: float, onward: int) -> bool:
    """Take in a probe's TD target, and the state that it led to, or -1 if it terminated.

    Returns whether the learner may learn from the probe too.
    """
    return False


@hook
def touched(starts: Any, state: int, pair: int) -> None:
    """Note that the value of a pair has changed."""


@hook
def begin(actor: Any, table: QTable, state: int, episode: int, rng: Ints) -> None:
    """Prepare for an episode. `episode` counts from 0."""


@hook
def choose(actor: Any, table: QTable, state: int, rng: Ints) -> int:
    """The pair to take. The state has at least one."""
    return table.best[state]


@hook
def cuts(actor: Any) -> bool:
    """Whether to end the episode after the step just learnt from, as a time limit would."""
    return False


@hook
def end(actor: Any, episode: Any) -> None:
    """Take in a finished episode, an EPISODE record."""


@hook
def learn(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    """Learn from what `step` returned. Returns whether the pair's value changed."""
    return False


@kernel
def run_episodes(
    world: Any,
    starts: Any,
    actor: Any,
    learner: Any,
    table: QTable,
    tally: Any,
    clock: NDArray[Any],
    log: NDArray[Any],
    limits: Limits,
    rng: Ints,
) -> int:
    """Run until a limit (GOING), until no start is left (EXHAUSTED), or until FAILED.

    Episode n is written to log[n % len(log)]; that length is a power of two.
    """
    now = clock[0]
    steps, step_limit, status = now["steps"], limits.steps, GOING
    while steps < step_limit and now["episodes"] < limits.episodes and status == GOING:
        episode = log[now["episodes"] & (len(log) - 1)]
        probe = -1
        if now["state"] < 0:
            wanted, probe = next_start(starts, table, rng)
            start = EXHAUSTED if wanted == EXHAUSTED else reset(world, wanted)
            if start < 0:
                status = EXHAUSTED if start == EXHAUSTED else FAILED
                break
            restrict(world, table, start, rng)
            if probe >= 0:
                if start == wanted:
                    sample = step(world, np.uint32(probe))
                    arrived, reward, ending = sample
                    status = FAILED if ending == FAILED else GOING
                    if ending < VOID:
                        steps += 1
                        if record(tally, probe, arrived, reward, ending == TERMINATED):
                            step_limit = steps
                        ahead = 0.0 if ending == TERMINATED else table.value[arrived]
                        target = reward + limits.discount * ahead
                        onward = -1 if ending == TERMINATED else np.int64(arrived)
                        if probed(starts, table, start, probe, target, onward) and learn(
                            learner, table, start, probe, sample, rng
                        ):
                            touched(starts, start, probe)
                continue
            now["state"], now["weight"] = start, 1.0
            episode["start"], episode["length"] = start, 0
            episode["reward"], episode["gain"] = 0.0, 0.0
            begin(actor, table, start, now["episodes"], rng)

        state, weight, ending = np.uint32(now["state"]), now["weight"], GOING
        total, gain, began = episode["reward"], episode["gain"], steps - episode["length"]
        until = min(step_limit, began + limits.length)
        while steps < until and ending == GOING:
            if table.best[state] == NO_PAIR:
                ending = VOID
                break
            pair = np.uint32(choose(actor, table, state, rng))
            sample = step(world, pair)
            arrived, reward, ending = sample
            if ending >= VOID:
                break
            foresee(world, table, tally, arrived)
            steps += 1
            if record(tally, pair, arrived, reward, ending == TERMINATED):
                until = step_limit = steps
            restrict(world, table, arrived, rng)
            if learn(learner, table, state, pair, sample, rng):
                touched(starts, state, pair)
            total, gain = total + reward, gain + weight * reward
            weight = weight * limits.discount if weight > _NEGLIGIBLE else 0.0
            state = np.uint32(arrived)
            if cuts(actor) and ending == GOING:
                ending = TRUNCATED

        now["state"], now["weight"] = state, weight
        episode["reward"], episode["gain"], episode["length"] = total, gain, steps - began
        if ending == FAILED:
            status = FAILED
        elif ending != GOING or steps - began >= limits.length:
            episode["end"], episode["terminated"] = steps, ending == TERMINATED
            end(actor, episode)
            now["state"] = -1
            now["episodes"] += 1
            now["gain"] += gain
    now["steps"] = steps
    return status

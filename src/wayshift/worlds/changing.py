"""A simulator whose hidden costs change as samples are taken, at times no learner is told."""

import copy
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.loop.episodes import step
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.planning.mdp import move_costs
from wayshift.planning.task import Task
from wayshift.worlds.base import Sampler, World
from wayshift.worlds.compiled import DeterministicWorld
from wayshift.worlds.simulator import Simulator, costs_over

_NEVER = 2**62


class ScheduledWorld(NamedTuple):
    """A world whose rewards are rewritten by a list of events, sorted by time."""

    world: DeterministicWorld
    time: Ints  # by event; one more item is never reached
    pair: Ints
    reward: Floats
    clock: Ints  # two items: the samples taken, and the events that have happened


@step.of(ScheduledWorld)
def _step_on_schedule(world: Any, pair: int) -> tuple[int, float, int]:
    clock = world.clock
    while world.time[clock[1]] <= clock[0]:
        world.world.reward[world.pair[clock[1]]] = world.reward[clock[1]]
        clock[1] += 1
    clock[0] += 1
    return step(world.world, pair)


class ChangingSimulator(World):
    """`world`, with other true costs from each step of `schedule` on. Samples are its clock.

    `schedule` is {step: costs}. Costs are one for each edge, or {edge id: cost} for those that
    differ from `world`'s, so `{}` brings those back. Every run begins at step 0; `after` gives
    the world for a run that follows another.
    """

    def __init__(self, world: Simulator, schedule: Mapping[int, Any]) -> None:
        if not isinstance(world, Simulator):
            raise InputError(f"Expected a wayshift.Simulator, not {type(world).__name__}.")
        if world.slip:
            raise InputError("Costs can change on a schedule only where moves do not slip.")
        if not isinstance(schedule, Mapping):
            raise InputError("schedule must be a mapping from a step to the costs from then on.")
        super().__init__(world.network)
        for time in schedule:
            check_range("A step of the schedule", time, 0, _NEVER - 1, whole=True)
        self.usual = world
        self.times = sorted(map(int, schedule))  # the steps at which costs change
        self._phases = [_difference(world, schedule[time]) for time in self.times]

    def at(self, step: int) -> Simulator:
        """The world as it stands once that many samples have been taken. It is for judging."""
        check_range("step", step, 0, _NEVER, whole=True)
        costs = self.usual.true_costs
        if begun := bisect_right(self.times, step):
            edges, changed = self._phases[begun - 1]
            costs[edges] = changed
        return self.usual.with_costs(costs)

    def after(self, steps: int) -> "ChangingSimulator":
        """This world with its clock moved on."""
        check_range("steps", steps, 0, _NEVER, whole=True)
        later, past = copy.copy(self), max(bisect_right(self.times, steps) - 1, 0)
        later.times = [max(time - steps, 0) for time in self.times[past:]]
        later._phases = self._phases[past:]
        return later

    def apply(self, change: Change) -> "ChangingSimulator":
        """The schedule stays, and overrides a stated cost on the edges that it names."""
        changed = copy.copy(self)
        changed.usual = self.usual.apply(change)
        changed.network = changed.usual.network
        return changed

    def open(self, task: Task, seed: np.random.SeedSequence) -> AbstractContextManager[Sampler]:
        with self.usual.open(task, seed) as sampler:
            part = sampler.part
        costs, events = -part.reward, []
        for time in self.times:
            before, costs = costs, move_costs(task, self.at(time).truth(task).costs)
            pairs = np.flatnonzero(costs != before)
            events.append((np.full(len(pairs), time), pairs, -costs[pairs]))
        events.append((np.array([_NEVER]), np.zeros(1, np.int64), np.zeros(1)))
        times, pairs, rewards = map(np.concatenate, zip(*events, strict=True))
        return nullcontext(
            Sampler(ScheduledWorld(part, times, pairs, rewards, np.zeros(2, np.int64)))
        )


def _difference(world: Simulator, costs: Any) -> tuple[Ints, Floats]:
    """The edges on which these costs differ from the world's, and their costs there."""
    usual = world.true_costs
    new = costs_over(usual, costs, world.network)
    edges = np.flatnonzero(new != usual)
    return edges, new[edges]

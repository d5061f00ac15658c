"""A simulator whose hidden costs change as samples are taken, at times no learner is told."""

import copy
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints, group, offsets
from wayshift.core.errors import InputError
from wayshift.core.jit import inline, kernel
from wayshift.loop.episodes import step
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.planning.task import Task
from wayshift.worlds.base import Sampler, World
from wayshift.worlds.compiled import DeterministicWorld
from wayshift.worlds.simulator import Simulator, costs_over

_NEVER = 2**62


class Phases(NamedTuple):
    """In phase k, edge[first[k]:first[k + 1]] differ from usual. Phase 0 is the usual world."""

    ends: Ints  # by phase: the step at which the next begins; the last is never reached
    first: Ints
    edge: Ints
    cost: Floats


class ScheduledWorld(NamedTuple):
    """A world whose rewards are rewritten as each phase begins, so later phases cost nothing."""

    world: DeterministicWorld
    phases: Phases
    usual: Floats  # by pair: its reward
    pair_first: Ints  # pair[pair_first[e]:pair_first[e + 1]] move along edge e
    pair: Ints
    clock: Ints  # two items: the step, and the phase that the rewards are those of


@inline
def _rewrite(world: ScheduledWorld, phase: int, undo: bool) -> None:
    phases = world.phases
    for at in range(phases.first[phase], phases.first[phase + 1]):
        edge = phases.edge[at]
        for pair in world.pair[world.pair_first[edge] : world.pair_first[edge + 1]]:
            world.world.reward[pair] = world.usual[pair] if undo else -phases.cost[at]


@kernel
def _begin_phase(world: ScheduledWorld) -> None:
    clock = world.clock
    _rewrite(world, clock[1], True)
    clock[1] = np.searchsorted(world.phases.ends, clock[0], side="right")
    _rewrite(world, clock[1], False)


@step.of(ScheduledWorld)
def _step_on_schedule(world: Any, pair: int) -> tuple[int, float, int]:
    clock = world.clock
    if world.phases.ends[clock[1]] <= clock[0]:
        _begin_phase(world)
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
        self.usual, self._begun = world, 0  # the steps that `after` has moved the clock on by
        times = sorted(map(int, schedule))
        differences = [_difference(world, {}), *(_difference(world, schedule[t]) for t in times)]
        edges, costs = zip(*differences, strict=True)
        first = offsets(np.array([len(each) for each in edges]))
        ends = np.array([*times, np.iinfo(np.int64).max])
        self._phases = Phases(ends, first, np.concatenate(edges), np.concatenate(costs))

    @property
    def times(self) -> list[int]:
        """The steps at which costs change."""
        ahead = self._phases.ends[max(self._phase_at(0) - 1, 0) : -1] - self._begun
        return ahead.clip(0).tolist()

    def at(self, step: int) -> Simulator:
        """The world as it stands once that many samples have been taken. It is for judging."""
        check_range("step", step, 0, _NEVER, whole=True)
        costs, phases, phase = self.usual.true_costs, self._phases, self._phase_at(step)
        changed = slice(phases.first[phase], phases.first[phase + 1])
        costs[phases.edge[changed]] = phases.cost[changed]
        return self.usual.with_costs(costs)

    def after(self, steps: int) -> "ChangingSimulator":
        """This world with its clock moved on."""
        check_range("steps", steps, 0, _NEVER, whole=True)
        later = copy.copy(self)
        later._begun = min(self._begun + int(steps), _NEVER - 1)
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
        moving = np.flatnonzero(task.moving)
        first, order = group(task.layout.edge[moving], len(task.network.edges))
        usual, clock = part.reward.copy(), np.array([self._begun, 0])
        world = ScheduledWorld(part, self._phases, usual, first, moving[order], clock)
        return nullcontext(Sampler(world))

    def _phase_at(self, step: int) -> int:
        return int(self._phases.ends[:-1].searchsorted(self._begun + int(step), side="right"))


def _difference(world: Simulator, costs: Any) -> tuple[Ints, Floats]:
    """The edges on which these costs differ from the world's, and their costs there."""
    usual = world.true_costs
    new = costs_over(usual, costs, world.network)
    edges = np.flatnonzero(new != usual)
    return edges, new[edges]

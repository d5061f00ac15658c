"""A world that changes between episodes, as one phase for each stretch without a change."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.changes.read import read_change
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.network.ids import Id, positions, spell
from wayshift.planning.mdp import MDP
from wayshift.planning.task import Task, goal_node
from wayshift.worlds.base import World


@dataclass(frozen=True, eq=False)
class EnvPhase:
    """Every phase of a schedule has the same states and pairs."""

    episode: int  # its first
    change: Change  # from the phase before
    world: World
    task: Task
    origins: Ints

    @property
    def goal(self) -> Id:
        assert self.task.goal is not None
        return self.task.network.nodes[self.task.goal]

    @cached_property
    def sensible(self) -> Flags:
        """By pair: worth trying. On a slippery grid, pushing at a wall can be."""
        return self.task.usable & (self.task.moving | self.task.slippery)

    @cached_property
    def part(self) -> Any:
        """The compiled world. Its user seeds `rng`."""
        with self.world.open(self.task, np.random.SeedSequence(0)) as sampler:
            return sampler.part

    @cached_property
    def truth(self) -> MDP:
        truth = self.world.truth(self.task)
        assert truth
        truth.starts = np.bincount(self.origins, minlength=len(self.task.alive)) / len(self.origins)
        return truth


def phases(
    world: World,
    goal: Id | None,
    changes: Mapping[int, Change | PathLike],
    goals: Mapping[int, Id],
    origins: Iterable[Id] | None,
) -> list[EnvPhase]:
    """The phases in order. All are built now, so that a fault in a late one shows at once."""
    changes, goals = _by_episode("changes", changes), _by_episode("goals", goals)
    made = {
        episode: change if isinstance(change, Change) else read_change(change, world.network)
        for episode, change in changes.items()
    }
    world, found = _with_every_cell(world, made.values()), []
    wanted = None if origins is None else positions(world.network.nodes, origins, "node")
    for episode in sorted({0, *made, *goals}):
        change, goal = made.get(episode, Change()), goals.get(episode, goal)
        world = world.apply(change) if change else world
        goal = world.network.nodes[goal_node(world.network, goal)]
        task = world.task(world.network, goal)
        starts = task.origins if wanted is None else wanted[np.isin(wanted, task.origins)]
        if not len(starts):
            raise InputError(f"From episode {episode}, no origin can reach the goal {spell(goal)}.")
        found.append(EnvPhase(episode, change, world, task, starts))
    return found


def _by_episode(name: str, schedule: Mapping[Any, Any]) -> dict[int, Any]:
    """Keys may be text, as they are in JSON and TOML."""
    if not isinstance(schedule, Mapping):
        raise InputError(f"{name} takes a dict by episode number, such as {{100: ...}}.")
    parsed = {int(key) if str(key).isdecimal() else key: item for key, item in schedule.items()}
    for episode in parsed:
        check_range(f"An episode of {name}", episode, 0, 2**62, whole=True)
    return parsed


def _with_every_cell(world: World, changes: Iterable[Change]) -> World:
    """Walls that will open are cells from the start, closed, so that the spaces never change."""
    network = world.network
    if not network.grid:
        return world
    walls = [cell for each in changes for cell in each.open_nodes if network.nodes.find(cell) < 0]
    return world.apply(Change(open_nodes=walls)).apply(Change(close_nodes=walls))

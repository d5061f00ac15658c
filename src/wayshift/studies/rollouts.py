"""Judging a policy where no truth is known: by separate episodes, which no learner sees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Ints
from wayshift.costs.model import CostModel
from wayshift.methods.run import NOTHING, Run, Setting, Watcher
from wayshift.planning.task import Task
from wayshift.worlds.base import World

_STREAM = 3  # keeps these episodes apart from the draws of the map, the change and the learner


class Rollouts(Watcher):
    """The mean undiscounted return of `count` episodes, from the world's usual starts.

    Every policy meets the same seeds. Where it has no move, it makes one that those seeds fix.
    """

    wants_episodes = True

    def __init__(self, world: World, task: Task, count: int, seed: int) -> None:
        self._world, self._task, self._seed = world, task, seed
        self._belief = CostModel.of_map(task.network)
        origins = None if world.own_starts else task.origins
        self._setting = Setting(
            episodes=count, origins=origins, episode_length=world.episode_length
        )
        self._total = 0.0
        self._known: dict[bytes, float] = {}

    def mean_return(self, best: Ints) -> float:
        if (policy := best.tobytes()) not in self._known:
            self._total = 0.0
            self._play(best)
            self._known[policy] = self._total / self._setting.episodes
        return self._known[policy]

    def on_episodes(self, rows: NDArray[Any]) -> None:
        self._total += float(rows["reward"].sum())

    def _play(self, best: Ints) -> None:
        world_seed, seed = np.random.SeedSequence([_STREAM, self._seed]).spawn(2)
        run = Run(self._task, self._belief, [], self._setting, seed, [self])
        preference = run.random.random(len(self._task.layout.edge))
        preference[best[best != NO_PAIR]] = 2.0
        run.use_values(preference)
        with self._world.open(self._task, world_seed) as run.sampler:
            run.play(run.starts(), NOTHING, NOTHING)

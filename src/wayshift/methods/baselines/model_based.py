"""The classic model-based methods. Each starts from its old model, solved on the new network."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wayshift.core.heap import new_heap
from wayshift.costs.model import CostModel
from wayshift.loop.rules import EpsilonGreedy
from wayshift.methods.base import Conclusion, Method
from wayshift.methods.baselines.backups import Curious, Dyna, RunningModel, Sweeping
from wayshift.methods.baselines.running_model import (
    predecessors,
    rescale_optimism,
    solve_model,
    start_model,
    with_room,
)
from wayshift.methods.qlearning import Checks, typical_cost
from wayshift.methods.run import Run
from wayshift.network.checks import check_range
from wayshift.planning.mdp import Solution

_ROUND = 0.02  # of the steps so far: how long it goes between plans


@dataclass(frozen=True, kw_only=True)
class _Planner(Method):
    replans: ClassVar[bool] = False
    forgetting: float = 0.05  # the least weight of a new sample in a running mean
    epsilon: float = 0.1  # the chance of a random move
    episode_length: int | None = None  # with chosen starts, 1 samples edges one by one

    def __post_init__(self) -> None:
        check_range("forgetting", self.forgetting, 0, 1)
        check_range("epsilon", self.epsilon, 0, 1)
        if self.episode_length is not None:
            check_range("episode_length", self.episode_length, 1, 2**40, whole=True)

    @abstractmethod
    def learner(self, run: Run, model: RunningModel, last: Any) -> Any:
        """The learner for the next round. `last` is that of the round before, or None."""

    def actor(self, run: Run) -> Any:
        return EpsilonGreedy(float(self.epsilon))

    def train(self, run: Run) -> str | None:
        model = start_model(run, self.forgetting)
        starts, actor, learner = run.starts(), self.actor(run), None
        checks = Checks(run)
        next_check, least = checks.wait(), max(4, len(run.task.layout.edge) // 1000)
        while not run.spent:
            steps = max(least, int(_ROUND * run.steps))
            if run.task.rewards:  # with costs, the map gives every outcome
                model = with_room(model, steps)
            learner = self.learner(run, model, learner)
            run.play(starts, actor, learner, steps=steps, length=self.episode_length)
            if run.task.rewards:
                stale = rescale_optimism(run, model)
            else:  # backups cannot see through a cycle of free moves
                stale = not model.reward[:-1].all()
            if self.replans or stale:
                solve_model(run, model)
            if run.open_ended and run.steps >= next_check:
                if why := checks.check():
                    return why
                next_check = run.steps + checks.wait()
        return None

    def conclude(self, run: Run, belief: CostModel) -> Conclusion:
        table = run.table
        return Conclusion(Solution(table.value, table.best), table.q if len(table.q) else None)


@dataclass(frozen=True, kw_only=True)
class Replan(_Planner):
    """Shortest paths on running means, planned again every few steps, with epsilon exploration."""

    name: ClassVar[str] = "replan"
    replans: ClassVar[bool] = True

    def learner(self, run: Run, model: RunningModel, last: Any) -> RunningModel:
        return model


@dataclass(frozen=True, kw_only=True)
class _Backups(_Planner):
    backups: int = 50  # after each step

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("backups", self.backups, 1, 10**6, whole=True)


@dataclass(frozen=True, kw_only=True)
class PrioritizedSweeping(_Backups):
    """Moore and Atkeson (1993): back up first the states whose successors have changed most."""

    name: ClassVar[str] = "prioritized-sweeping"

    def learner(self, run: Run, model: RunningModel, last: Any) -> Sweeping:
        if last and not run.task.random_moves:
            return last
        heap = last.heap if last else new_heap(len(run.table.value))
        threshold = 1e-9 * typical_cost(run.task)
        return Sweeping(model, int(self.backups), threshold, *predecessors(run, model), heap)


@dataclass(frozen=True, kw_only=True)
class DynaQ(_Backups):
    """Sutton (1990): after each step, back up pairs drawn at random from the model."""

    name: ClassVar[str] = "dyna-q"

    def learner(self, run: Run, model: RunningModel, last: Any) -> Dyna:
        if last:
            return last._replace(model=model)
        pairs = np.flatnonzero(run.task.usable).astype(np.uint32)
        return Dyna(model, int(self.backups), pairs, run.task.layout.source)


@dataclass(frozen=True, kw_only=True)
class DynaQPlus(DynaQ):
    """Dyna-Q that favours a pair by `bonus` typical costs times the root of the steps since it
    was taken. The bonus steers the moves and not the values, so it never bends a route."""

    name: ClassVar[str] = "dyna-q-plus"
    bonus: float = 0.02  # kappa

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("bonus", self.bonus, 0, 1e6)

    def actor(self, run: Run) -> Curious:
        taken = np.zeros(len(run.task.layout.edge) + 1)
        return Curious(float(self.epsilon), self.bonus * typical_cost(run.task), taken)

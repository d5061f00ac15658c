"""Setting up a run, handing it to a method, and making a router of what comes back."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.errors import InputError, Interrupted, WorldError
from wayshift.core.units import time_unit
from wayshift.costs.findings import changed_edges, regional_changes
from wayshift.costs.model import CostModel
from wayshift.costs.statistics import Statistics
from wayshift.loop.tally import OutcomeTally
from wayshift.methods.accounts import Judge
from wayshift.methods.base import Conclusion
from wayshift.methods.qlearning import QMethod
from wayshift.methods.recorded import TakenLog, earlier_model
from wayshift.methods.request import Request, run_setting
from wayshift.methods.run import Run
from wayshift.methods.source import Source
from wayshift.network.ids import Id
from wayshift.network.network import Network
from wayshift.planning.mdp import DeterministicMDP, Gap, Solution
from wayshift.planning.task import Task, routing_task
from wayshift.router.router import Router
from wayshift.router.statistics import (
    carried_outcomes,
    merged_outcomes,
    no_outcomes,
)
from wayshift.router.summary import Summary, Trace
from wayshift.worlds.base import World
from wayshift.worlds.simulator import Simulator


def train(
    world: World | Network,
    network: Network,
    goal: Id | None,
    sources: Sequence[Source],
    request: Request,
) -> Router:
    """`network` is the world's, perhaps with closed parts that only the first source knew."""
    return _Training(world, network, goal, sources, request, draws_curve=True).router()


def train_policy(
    world: World, network: Network, goal: Id | None, sources: Sequence[Source], request: Request
) -> tuple[Ints, str]:
    """As `train`, but only the policy and why it stopped. A short run's router costs far more."""
    return _Training(world, network, goal, sources, request, draws_curve=False).policy()


class _Training:
    def __init__(
        self,
        world: World | Network,
        network: Network,
        goal: Id | None,
        sources: Sequence[Source],
        request: Request,
        *,
        draws_curve: bool,
    ) -> None:
        self.request, self.first = request, sources[0] if sources else None
        self.log: TakenLog | None = None
        belief = earlier_model(network, self.first)
        self.before = (
            replace(belief, mean=belief.mean.copy(), variance=belief.variance.copy())
            if sources
            else None
        )
        slippery = bool(self.first and self.first.router.task.slippery)
        if isinstance(world, Network):
            if network.actions:
                raise InputError("A router without a map can only adapt on a world.")
            task = routing_task(network, goal, slippery)
        else:
            task = world.task(network, goal)
            timed = sources and time_unit(belief.unit)
            if record := world.record(
                request.steps, belief.mean * belief.seconds if timed else None
            ):
                task = Task(network, task.goal, random_moves=slippery)
                self.log = TakenLog.of(belief, record, network)
                belief = self.log.logged.model
        self.world = world if isinstance(world, World) and not self.log else None
        self.task, task = request.tasks(task)
        self.judge = Judge(self.task, world.truth(self.task) if isinstance(world, World) else None)
        self.world_seed, seed = np.random.SeedSequence(int(request.seed)).spawn(2)
        setting = run_setting(world, task, request, bounded=not self.log)
        watchers = [self.judge, *request.watchers] if draws_curve else request.watchers
        self.run = Run(task, belief, sources, setting, seed, watchers)

    def router(self) -> Router:
        try:
            stopped = self._sample()
        except WorldError as error:
            error.router = self._conclude("the world failed")
            raise
        except KeyboardInterrupt:
            interrupted = Interrupted(f"Interrupted after {self.run.steps:,} steps.")
            interrupted.router = self._conclude("it was interrupted")
            raise interrupted from None
        return self._conclude(stopped)

    def policy(self) -> tuple[Ints, str]:
        run, method = self.run, self.request.method
        stopped = self._sample()
        plans = self.world and not isinstance(method, QMethod)
        belief = run.revised() if plans else run.belief
        return method.conclude(run, belief).solution.best, stopped

    def _sample(self) -> str:
        run, method, world = self.run, self.request.method, self.world
        if not len(run.task.states):
            run.use_values(np.zeros(len(run.task.layout.edge)))
            return "no other node can reach the goal"
        if world is None and not method.rehearses:
            why = "the log is used up" if self.log else "there is nothing to sample"
            return method.train(run) or why
        if world is None:
            slip = run.belief.slip if run.task.slippery else 0.0
            world = Simulator(run.task.network, run.belief.mean, slip=slip)
        with world.open(run.task, self.world_seed) as run.sampler:
            return method.train(run) or run.spent or "the method finished"

    def _conclude(self, stopped: str) -> Router:
        run, task, first = self.run, self.task, self.first
        # Q-learning's policy needs no cost model, and fitting one can take as long as the run.
        model_free = isinstance(self.request.method, QMethod) and not task.by_pairs
        fit = run.revised if self.world and model_free and not first else None
        belief = run.revised() if self.world and not fit else run.belief
        learnt = self.request.method.conclude(run, belief)
        if task.goal != run.task.goal:
            learnt = replace(learnt, solution=DeterministicMDP(task, belief.mean).solution)
        fresh, outcomes = Statistics.empty(len(task.network.edges)), no_outcomes()
        if self.log:
            fresh = self.log.logged.seen
        elif self.world:
            fresh = run.statistics()
            if isinstance(run.tally, OutcomeTally):
                outcomes = run.tally.seen
        statistics = fresh
        if first and first.router.task.rewards == task.rewards:
            statistics = first.router.statistics.carried(first.match) + fresh
            outcomes = np.append(carried_outcomes(first.router.outcomes, first.match), outcomes)
        outcomes = outcomes if learnt.outcomes is None else learnt.outcomes
        sampled = np.flatnonzero(fresh.count)
        changed, findings = self._findings(belief, sampled)
        changed = changed if learnt.changed is None or not first else learnt.changed
        gap = self.judge.gap(learnt.solution.best, belief.mean)
        summary = self._summary(stopped, gap, len(changed), findings)
        last = np.nan if summary.gap is None else np.inf if summary.failed else summary.gap
        estimate = np.nan if run.estimated_gap is None else run.estimated_gap
        rows = [row for row in self.judge.rows if self.world and row[0] < summary.steps]
        curve = np.array([*rows, (summary.steps, estimate, last)], float)
        if named := run.sampler and run.sampler.discovered(task.network):
            task, learnt = _without_spare_states(replace(task, network=named), learnt)
        return Router(
            task,
            learnt.solution,
            belief,
            summary,
            q=learnt.q,
            statistics=statistics,
            outcomes=merged_outcomes(outcomes),
            trace=Trace(sampled, fresh.count[sampled], changed, curve),
            fit=fit,
        )

    def _findings(self, belief: CostModel, sampled: Ints) -> tuple[Ints, list[str]]:
        """The edges that changed unannounced, and the regions, in words."""
        before, task = self.before, self.run.task
        if before is None or task.rewards or belief.samples == before.samples:
            return sampled[:0], []
        if before.unit and before.unit != belief.unit:
            return sampled[:0], [f"Costs are now in {belief.unit}, and no longer in {before.unit}."]
        if self.log and self.log.logged.failed:
            sampled = np.union1d(sampled, np.flatnonzero(belief.attempts["usual_failed"]))
        return changed_edges(before, belief, sampled), regional_changes(
            before, belief, task.network
        )

    def _summary(self, stopped: str, gap: Gap | None, changed: int, findings: list[str]) -> Summary:
        run, method = self.run, self.request.method
        notes = (
            *findings,
            *run.notes,
            *(self.log.notes if self.log else ()),
            *(run.sampler.notes if run.sampler else ()),
        )
        if not self.world and not self.log:
            basis = "the router's own estimates" if self.first else "the nominal costs"
            verb = "rehearsed" if method.rehearses else "planned"
            notes = (f"With no source of experience, it {verb} on {basis} and took no samples.",)
        settings = {field.name: getattr(method, field.name) for field in fields(method)}
        plain = (str, int, float, np.number, type(None))
        estimate = run.estimated_gap
        return Summary(
            method=method.name,
            stopped=stopped,
            steps=self.log.logged.new if self.log else run.steps if self.world else 0,
            rehearsed=0 if self.world else run.steps,
            episodes=run.episodes,
            seed=int(self.request.seed),
            settings={k: v if isinstance(v, plain) else repr(v) for k, v in settings.items()},
            gap=gap.gap if gap else None,
            failed=gap.failed if gap else None,
            estimated_gap=estimate if estimate is not None and np.isfinite(estimate) else None,
            cut_off=count_cut_off(self.task, np.where(self.task.alive, 0.0, -np.inf)),
            changed=changed,
            notes=notes,
        )


def _without_spare_states(task: Task, learnt: Conclusion) -> tuple[Task, Conclusion]:
    """A state that no observation has taken is closed, so that it is in no policy."""
    spare = task.network.nodes.values < 0
    network = task.network.restated(node_closed=task.network.node_closed | spare)
    value, best = learnt.solution
    solution = Solution(np.where(spare, -np.inf, value), np.where(spare, NO_PAIR, best))
    q = None if learnt.q is None else np.where(spare[task.layout.source], -np.inf, learnt.q)
    return replace(task, network=network), replace(learnt, solution=solution, q=q)


def count_cut_off(task: Task, value: Floats) -> int | None:
    """The open nodes that have no way to the goal, if there is one."""
    if task.anywhere:
        return None
    closed = task.network.node_closed
    return int(np.count_nonzero((value[: len(closed)] == -np.inf) & ~closed))

"""Otaki, Nishi and Yoshimura (2019): Q-learning that restarts where a change has left errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError, did_you_mean
from wayshift.loop.rules import EpsilonGreedy
from wayshift.methods.qlearning import QMethod, copied_values, typical_cost
from wayshift.methods.run import Run
from wayshift.methods.transfer.frontier import Shift, first_hops
from wayshift.methods.transfer.observed_frontier import changed_tails, observed_reach
from wayshift.methods.transfer.restart_rules import (
    NEVER,
    PROGRESS,
    ErrorStarts,
    new_pending,
    with_reach,
)
from wayshift.methods.transfer.td_errors import DEFINITIONS, new_trails
from wayshift.network.checks import check_range
from wayshift.network.matching import carry

NO_FRONTIER = "It found no frontier, and so drew its starts as error does."


class Reach(NamedTuple):
    """How a frontier weighs the nodes."""

    now: Callable[[], tuple[Ints, Floats]]  # by node: its first hops from the frontier, and w
    observed: bool  # it changes as samples come in


@dataclass(frozen=True, kw_only=True)
class Init(QMethod):
    """Plain Q-learning from zero, with uniform starts."""

    name: ClassVar[str] = "init"
    epsilon: float = 0.1  # the chance of a random move

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("epsilon", self.epsilon, 0, 1)

    def train(self, run: Run) -> str | None:
        run.use_values(self.first_values(run))
        return self.practise(run, run.starts(), EpsilonGreedy(float(self.epsilon)))

    def first_values(self, run: Run) -> Floats:
        return np.zeros(len(run.task.layout.edge))


@dataclass(frozen=True, kw_only=True)
class Copy(Init):
    """Q-learning from the old values, with uniform starts."""

    name: ClassVar[str] = "copy"

    def first_values(self, run: Run) -> Floats:
        return copied_values(run, self.discount_in(run))


@dataclass(frozen=True, kw_only=True)
class _Restarting(Copy):
    """Copy, with starts drawn by the errors that probes measure before each batch of episodes."""

    chooses_starts: ClassVar[bool] = True
    two_way: ClassVar[bool] = False
    needs_frontier: ClassVar[bool] = False  # without one it is another method, and must say so
    batch_size: int = 25  # xi

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("batch_size", self.batch_size, 1, 2**40, whole=True)

    def train(self, run: Run) -> str | None:
        run.use_values(self.first_values(run))
        reach, node = self.reach(run), run.task.layout.node
        starts = with_reach(self.rule(run), *(by_node[node] for by_node in reach.now()))
        found = [bool((starts.hops < NEVER).any())]

        def renew(starts: ErrorStarts) -> ErrorStarts:
            """The hops start again whenever the samples redraw them."""
            hops, closeness = (by_node[node] for by_node in reach.now())
            found.append(bool((hops < NEVER).any()))
            same = np.array_equal(hops, starts.hops)
            return starts if same else with_reach(starts, hops, closeness)

        actor = EpsilonGreedy(float(self.epsilon))
        why = self.practise(run, starts, actor, renew=renew if reach.observed else None)
        if self.needs_frontier and not any(found):
            run.notes.append(NO_FRONTIER)
        return why

    def reach(self, run: Run) -> Reach:
        """Here there is no frontier."""
        count = len(run.task.network.nodes)
        return Reach(lambda: (np.full((count, 2), NEVER, np.int32), np.ones(count)), False)

    def rule(self, run: Run) -> ErrorStarts:
        """The rule for starts before any probe, and before it is given a reach."""
        task, layout = run.task, run.task.layout
        states = len(layout.node)
        slots = len(layout.edge) if self.two_way else states
        return ErrorStarts(
            layout=layout,
            batch_size=int(self.batch_size),
            two_way=self.two_way,
            probes_all=task.network.actions is not None,  # predecessors are unknown
            stray=0.0,
            follows=False,
            trails=new_trails(0, 1.0),
            any_predecessor=task.random_moves,
            floor=2e-9 * typical_cost(task),  # above the toll on a free move, which is no error
            ring=task.states,
            hops=np.empty((0, 2), np.int32),
            closeness=np.empty(0),
            known_value=run.table.value.copy(),
            error=np.zeros(slots),
            sums=np.empty(0),
            to_probe=new_pending(slots),
            stale=new_pending(slots),
            changed=new_pending(states),
            progress=np.zeros(1, PROGRESS),
        )


@dataclass(frozen=True, kw_only=True)
class Error(_Restarting):
    """Copy, with each start drawn in proportion to its TD error."""

    name: ClassVar[str] = "error"
    td_error: str = "greedy"  # one of `td_errors.DEFINITIONS`

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.td_error, str) or self.td_error not in DEFINITIONS:
            raise InputError(
                f"td_error must be one of {', '.join(DEFINITIONS)}, not {self.td_error!r}."
                + did_you_mean(str(self.td_error), DEFINITIONS)
            )

    def rule(self, run: Run) -> ErrorStarts:
        rule, states = super().rule(run), run.task.states
        rule.to_probe.items[: len(states) + 1] = np.append(len(states), states)
        rule.to_probe.held[states] = True
        if self.td_error == "rollout":
            trails = new_trails(len(rule.error), self.discount_in(run))
            return rule._replace(follows=True, trails=trails)
        if self.td_error == "greedy":
            return rule
        stray = float(self.epsilon) if self.td_error == "on-policy" else 1.0
        return rule._replace(probes_all=True, stray=stray)


@dataclass(frozen=True, kw_only=True)
class WCopy(Error):
    """Error, weighted by SH^(l+2): the hops that have spread from the frontier by batch l.

    Where the distances show no frontier, the sites of the announced change stand in for it or,
    with none, the places where the samples show a change.
    """

    name: ClassVar[str] = "w-copy"
    needs_frontier: ClassVar[bool] = True
    exponent: float = 0.5  # a
    delta: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("exponent", self.exponent, 0, 10)
        check_range("delta", self.delta, 1e-3, 1e3)

    def reach(self, run: Run) -> Reach:
        shift = shift_of(run)
        if shift and ((seeds := shift.frontier()).any() or (seeds := shift.sites()).any()):
            return Reach(lambda: self._spreading(shift, seeds), observed=False)
        if run.sources and run.task.rewards:
            return Reach(lambda: observed_reach(run, self.delta, self.exponent), observed=True)
        if shift:
            return Reach(lambda: self._spreading(shift, changed_tails(run)), observed=True)
        return super().reach(run)

    def _spreading(self, shift: Shift, seeds: Flags) -> tuple[Ints, Floats]:
        return first_hops(shift.links, seeds), shift.closeness(self.delta, self.exponent)


@dataclass(frozen=True, kw_only=True)
class WCopyTwoWay(_Restarting):
    """W-Copy for openings as well as closures, with no setting to scale to the map.

    The sites of the change join the frontier, moves that became possible start optimistic, and
    the error of every action is probed and learnt from. The hops widen as their errors settle.
    """

    name: ClassVar[str] = "w-copy-two-way"
    two_way: ClassVar[bool] = True

    def first_values(self, run: Run) -> Floats:
        q = super().first_values(run)
        if run.sources and not run.task.rewards:
            source = run.sources[0]
            q[run.task.moving & ~carry(source.router.task.moving, source.match.pairs, False)] = 0.0
        return q

    def reach(self, run: Run) -> Reach:
        if run.sources and run.task.network.actions is not None:
            return Reach(lambda: observed_reach(run, 1.0, 0.5), observed=True)
        if (shift := shift_of(run)) is None:
            return super().reach(run)
        seeds = shift.frontier() | shift.sites()
        hops = first_hops(shift.links, seeds)
        hops[seeds] = 0
        return Reach(lambda: (hops, shift.closeness(1.0, 0.5)), observed=False)


def shift_of(run: Run) -> Shift | None:
    """The change since the first source, if both have a goal on a map."""
    if not run.sources or run.task.goal is None or run.sources[0].router.task.goal is None:
        return None
    return Shift(run.sources[0].match, run.sources[0].router.task.goal, run.task.goal)

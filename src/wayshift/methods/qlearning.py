"""Q-learning as the model-free methods share it: its settings, its learner, and when to stop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats
from wayshift.costs.model import CostModel
from wayshift.costs.statistics import Statistics
from wayshift.loop.annealing import AnnealedQLearning
from wayshift.loop.rules import FreeMoves, QLearning
from wayshift.methods.base import Method, learnt_moves
from wayshift.methods.run import UNLIMITED, Run
from wayshift.network.checks import check_range
from wayshift.network.matching import carry
from wayshift.planning.mdp import routing_mdp
from wayshift.planning.task import Task

FIRST_RATE = 0.5
HALVED = 100.0  # on a reward task: the samples of a pair by which its rate has halved
_GROWTH = 1.3  # of the step count between checks
_STILL = 0.002  # the values have stalled if their sum moved by less than this share
_PATIENCE = 24  # stalled checks
_REWARD_PATIENCE = 8  # stalled checks, once a reward has been found
_WARM_UP = 100  # samples a pair, before a stall on a reward task counts
_CURVE_PAIRS = 20_000
_EXACT, _CLOSE = 1e-9, 0.01  # gaps to stop at, without and with noise


@dataclass(frozen=True, kw_only=True)
class QMethod(Method):
    """A method that learns action values by Q-learning.

    By default the learning rate on a network starts at 0.5, and halves whenever noise stalls
    progress. On a reward task it is 50 / (100 + n) after n samples of an action. A move that costs
    nothing takes the value of the best paid move after it, less a tiny penalty, so that
    undiscounted policies do not loop. No move enters a state from which the goal is out of reach.
    """

    learning_rate: float | None = None
    discount: float | None = None  # None: the task's, which is 1 on a network with costs
    episode_length: int | None = None  # None: the world's limit, or the number of states

    def __post_init__(self) -> None:
        if self.learning_rate is not None:
            check_range("learning_rate", self.learning_rate, 1e-9, 1)
        if self.discount is not None:
            check_range("discount", self.discount, 0, 1)
        if self.episode_length is not None:
            check_range("episode_length", self.episode_length, 1, 2**40, whole=True)

    def discount_in(self, run: Run) -> float:
        return float(run.task.discount if self.discount is None else self.discount)

    def learner(self, run: Run) -> Any:
        if self.learning_rate is None and run.task.rewards:
            return AnnealedQLearning(FIRST_RATE, HALVED, self.discount_in(run), run.tally.sums)
        rate = float(self.learning_rate or FIRST_RATE)
        return QLearning(rate, self.discount_in(run), free_moves(run))

    def practise(
        self,
        run: Run,
        starts: Any,
        actor: Any,
        *,
        learner: Any = None,
        renew: Callable[[Any], Any] | None = None,
    ) -> str | None:
        """Run Q-learning on `run.table` until the budget is spent or, with none, until settled.

        `renew` may replace the rule for starts: after a step a state, and then after 30% more.
        """
        learner = self.learner(run) if learner is None else learner
        anneals = self.learning_rate is None and not run.task.rewards
        checks = Checks(run, anneals)
        check_at = run.steps + checks.wait()
        renew_at = run.steps + len(run.task.states) if renew else UNLIMITED
        while run.play(
            starts,
            actor,
            learner,
            steps=min(check_at, renew_at) - run.steps,
            length=self.episode_length,
            discount=self.discount_in(run),
        ):
            if renew and run.steps >= renew_at:
                starts, renew_at = renew(starts), int(_GROWTH * run.steps) + 1
            if run.steps < check_at:
                continue
            if (why := checks.check()) and run.open_ended:
                return why
            check_at = run.steps + checks.wait()
            if anneals and checks.noisy:
                learner = learner._replace(rate=FIRST_RATE / 2 ** min(checks.stalls // 3, 10))
        checks.finish()
        return None


class Checks:
    """The stopping rule. It uses the run's own samples and no hidden truth.

    At step counts that grow by 30%, the greedy policy is judged on the router's cost estimates.
    It has settled once it is optimal on them (within 1% under noise). When learning from nothing,
    an edge never sampled counts as free, so that none can hide a shortcut. Learning also ends
    after 24 checks at which the values stood still or, on a reward task, after 8.
    """

    def __init__(self, run: Run, anneals: bool = False) -> None:
        """If the learning rate `anneals`, `noisy` is kept up to date under a budget too."""
        self._run, self._anneals = run, anneals
        self._total, self._judged = 0.0, 0
        self._fitted: tuple[int, CostModel] | None = None  # the edges sampled, and the last fit
        # Under a budget a verdict only draws the learning curve, and costs as much as a solve.
        self._draws_curve = run.estimates_watched and len(run.task.layout.edge) <= _CURVE_PAIRS
        self.stalls = 0
        self.noisy = run.task.random_moves

    def wait(self) -> int:
        """The steps until the next check."""
        first = 2 * len(self._run.task.layout.edge) + 1000
        return max(first - self._run.steps, int(self._run.steps * (_GROWTH - 1)))

    def check(self) -> str | None:
        run = self._run
        values = run.table.value[run.task.states]
        total = float(np.abs(values[values > -np.inf]).sum())
        moved = abs(total - self._total)
        self.stalls += moved <= (5 if self.noisy else 1) * _STILL * total
        if run.task.rewards and (moved > total / 5 or run.steps < _WARM_UP * len(run.table.q)):
            self.stalls = 0
        self._total = total
        due = run.open_ended or (self._draws_curve and run.steps >= 2 * self._judged)
        if due or self._anneals:
            self.noisy = self.noisy or bool(run.statistics().scatter.any())
        if due and not run.task.rewards and self._is_optimal():
            within = f" within {_CLOSE:.0%}" * self.noisy
            return f"the routes are optimal{within} on the router's own estimates"
        patience = _REWARD_PATIENCE if run.task.rewards and total else _PATIENCE
        return "the values have stopped moving" if self.stalls >= patience else None

    def finish(self) -> None:
        """Leave an estimate of the final policy, rather than of an earlier one."""
        if 0 < self._judged < self._run.steps:
            self._is_optimal()

    def _is_optimal(self) -> bool:
        run, self._judged = self._run, self._run.steps
        seen = run.statistics()
        belief = self._revised(seen)
        costs = belief.mean if run.sources else np.where(seen.count > 0, belief.mean, 0.0)
        model = routing_mdp(run.task, costs, belief.slip)
        gap = model.gap(learnt_moves(run, belief))
        run.report(np.inf if gap.failed else gap.gap)
        return gap.within(_CLOSE if self.noisy else _EXACT)

    def _revised(self, seen: Statistics) -> CostModel:
        """Without noise, only an edge's first sample says anything, so an earlier fit may stand."""
        sampled, noisy = int(np.count_nonzero(seen.count)), self.noisy or seen.scatter.any()
        if noisy or self._fitted is None or self._fitted[0] != sampled:
            self._fitted = sampled, self._run.revised()
        return self._fitted[1]


def typical_cost(task: Task) -> float:
    """The scale of one step's cost or reward, for tolerances."""
    return float(task.network.costs.mean()) if task.network.costs.any() else 1.0


def free_moves(run: Run) -> FreeMoves:
    task, states = run.task, len(run.task.terminal)
    toll = 0.0 if task.rewards else 1e-9 * typical_cost(task)
    scratch = np.empty(states, np.uint32), np.zeros(states, bool)
    return FreeMoves(toll, run.tally.sums, task.next, task.terminal, *scratch)


def copied_values(run: Run, discount: float | None = None) -> Floats:
    """The first source's action values. A pair that it knew nothing of starts at 0.

    On a network with costs they are restated for `discount`, if they were learnt under another.
    """
    if not run.sources or run.sources[0].router.task.rewards != run.task.rewards:
        return np.zeros(len(run.task.layout.edge))
    source = run.sources[0]
    q = source.q() if discount is None or run.task.rewards else source.discounted_q(discount)
    return np.where((q > -np.inf) | masked_before(run), q, 0.0)


def masked_before(run: Run) -> Flags:
    """By pair: a live world masked it for the first source. It stays so until shown otherwise."""
    if not run.sources or run.task.network.actions is None:
        return np.zeros(len(run.task.layout.edge), bool)
    source = run.sources[0]
    masked = (source.q() == -np.inf) & carry(source.router.task.usable, source.match.pairs, False)
    dead_end = masked.reshape(-1, len(run.task.network.actions)).all(axis=1)
    return masked & ~dead_end[run.task.layout.source]

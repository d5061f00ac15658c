"""Successor features with generalised policy improvement (Barreto et al., 2017).

A reward is r = phi . w, so a policy's values are Q_i = psi_i . w, where its successor features
psi_i(s, a) are the expected discounted sum of phi. When only w changes, as when the goal moves,
every old policy is evaluated at once, and acting on max over i of Q_i does no worse than any.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.loop.rules import EpsilonGreedy
from wayshift.methods.qlearning import FIRST_RATE, HALVED, QMethod, typical_cost
from wayshift.methods.run import Run
from wayshift.methods.source import Source
from wayshift.methods.transfer.reuse import old_moves
from wayshift.methods.transfer.successor_rules import Successors
from wayshift.network.checks import check_range
from wayshift.planning.mdp import DeterministicMDP, move_costs
from wayshift.router.statistics import carried_outcomes, no_outcomes

_MOST_NUMBERS = 100_000_000  # in the table of psi


@dataclass(frozen=True, kw_only=True)
class SfGpi(QMethod):
    """Successor features of the old policies and a new one, acting by the best of their values.

    Features are one-hot: the cell reached in an office, and otherwise the state-action pair.
    """

    name: ClassVar[str] = "sf-gpi"
    epsilon: float = 0.1  # the chance of a random move

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("epsilon", self.epsilon, 0, 1)

    def train(self, run: Run) -> str | None:
        learner = self.learner(run)
        run.use_values(learner.values.max(axis=0))
        return self.practise(run, run.starts(), EpsilonGreedy(float(self.epsilon)), learner=learner)

    def learner(self, run: Run) -> Successors:
        task, discount, pairs = run.task, self.discount_in(run), len(run.task.layout.edge)
        known = _Features(run)
        if (size := (len(run.sources) + 1) * pairs * known.count) > _MOST_NUMBERS:
            raise InputError(
                f"sf-gpi keeps a number for each policy, state-action pair and feature. Here that "
                f"is {size:,}, past the limit of {_MOST_NUMBERS:,}. Use a smaller world."
            )
        moves = np.full((len(run.sources) + 1, len(task.terminal)), NO_PAIR)
        psi = np.empty((len(moves), pairs, known.count))
        for at, source in enumerate(run.sources):
            moves[at] = known.moves(source)
            psi[at] = known.psi(source, moves[at], discount)
        psi[-1] = psi[0] if run.sources else known.psi(None, moves[-1], discount)
        highest = np.inf if task.rewards else -1e-9 * typical_cost(task)
        weights = np.minimum(known.weights(), highest)
        return Successors(
            psi=psi,
            values=psi @ weights,
            moves=moves,
            weights=weights,
            seen=np.zeros(known.count),
            by_arrival=known.by_arrival,
            highest=highest,
            longest=0 if task.rewards else len(task.states),
            source=task.layout.source,
            visits=np.zeros(pairs),
            rate=float(self.learning_rate or FIRST_RATE),
            halved=np.inf if self.learning_rate else HALVED,
            discount=discount,
        )


class _Features:
    """What is known before the first step: from the old routers' samples, or else from the map.

    With costs, a policy that never reaches the new goal has no finite psi. It is cut short with
    one last feature, which costs more than any route.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._task = run, run.task
        self.by_arrival = run.task.rewards and run.task.network.actions is None
        self.count = 1 + len(run.task.terminal if self.by_arrival else run.task.layout.edge)

    def moves(self, source: Source) -> Ints:
        moves = old_moves(self._run, source)
        if not self._task.rewards:
            value = DeterministicMDP(self._task, self._run.belief.mean).evaluate(moves)
            moves[value == -np.inf] = NO_PAIR
        return moves

    def weights(self) -> Floats:
        """w as the first old router knew it."""
        run, task = self._run, self._task
        if not task.rewards:
            paid = np.where(task.usable, move_costs(task, run.belief.mean), 0.0)
            return np.append(-paid, -len(task.states) * paid.max())
        rows = self._outcomes(run.sources[0] if run.sources else None)
        feature = rows["next" if self.by_arrival else "pair"]
        total, count = (np.bincount(feature, rows[name], self.count) for name in ("total", "count"))
        return total / np.where(count > 0, count, 1)

    def psi(self, source: Source | None, moves: Ints, discount: float) -> Floats:
        """psi = Phi + discount P psi(., pi): where TD learning on the source's samples ends up."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        task, states, pairs = self._task, len(moves), len(self._task.layout.edge)
        pair, arrived, chance, ends = self._transitions(source)
        shown = arrived if self.by_arrival else pair
        phi = sparse.csr_array((chance, (pair, shown)), (pairs, self.count))
        discount = min(discount, 1 - 1e-9) if task.rewards else discount  # a policy may loop
        onward = sparse.csr_array((discount * chance * ~ends, (pair, arrived)), (pairs, states))
        acting = np.flatnonzero(moves != NO_PAIR)
        policy = sparse.csr_array((np.ones(len(acting)), (acting, moves[acting])), (states, pairs))
        first = (policy @ phi).toarray()
        first[moves == NO_PAIR, -1] = 1.0
        by_state = splu((sparse.eye_array(states) - policy @ onward).tocsc()).solve(first)
        return phi.toarray() + onward @ by_state

    def _transitions(self, source: Source | None) -> tuple[Any, ...]:
        """Each outcome's pair, next state and chance, and whether the episode ends with it."""
        task = self._task
        if not task.rewards:
            pair = np.flatnonzero(task.usable)
            return pair, task.next[pair], np.ones(len(pair)), task.terminal[task.next[pair]]
        rows = self._outcomes(source)
        chance = rows["count"] / np.bincount(rows["pair"], rows["count"])[rows["pair"]]
        return rows["pair"], rows["next"], chance, rows["terminated"] | task.terminal[rows["next"]]

    def _outcomes(self, source: Source | None) -> Any:
        if source is None or not source.router.task.rewards:
            return no_outcomes()
        rows = carried_outcomes(source.router.outcomes, source.match)
        return rows[rows["count"] > 0]

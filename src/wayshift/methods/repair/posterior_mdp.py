"""What the evidence on a reward task implies: a best guess, and models drawn around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayshift.core.arrays import NO_PAIR, Flags, Floats, Ints, Outcomes, offsets
from wayshift.loop.tally import OUTCOME
from wayshift.methods.repair.evidence import (
    OutcomeCounts,
    Rows,
    by_pair,
    mean_reward,
    reward_variance,
    unseen_chance,
)
from wayshift.methods.repair.exploration import count_traffic
from wayshift.planning.mdp import Solution, StochasticMDP
from wayshift.planning.task import Task
from wayshift.planning.value_iteration import Bellman, Stop, value_iteration

_MAP_WEIGHT = 20.0  # the map's word on where a move leads, in samples
_THIN = 100.0  # samples of a pair
_LONGEST = 0.9999  # discount: an undiscounted guess may hold a cycle that pays for ever

THOROUGH, HASTY, _DRAWN = Stop(20_000, 1e-10), Stop(100, 1e-5), Stop(2000, 2e-6)


@dataclass(frozen=True, eq=False)
class Draw:
    """One model that fits the samples."""

    best: Ints  # its optimal policy
    gap: float  # of the best guess's policy on it; inf while no return is in sight


class PosteriorMDP:
    """The best guess, solved. `values` are where its sweeps begin."""

    def __init__(
        self, task: Task, evidence: OutcomeCounts, allowed: Flags, values: Floats, effort: Stop
    ) -> None:
        self.task, self.evidence, self.allowed = task, evidence, allowed
        self.mapped = task.network.actions is None
        self._discount = min(task.discount, _LONGEST)
        self.samples = by_pair(evidence.believed, len(allowed))
        self._rows = self._completed(evidence.believed)
        self.outcomes = self._as_outcomes(self._rows, self._rows["count"], mean_reward(self._rows))
        acting = np.bincount(task.layout.source[allowed], minlength=len(values)) > 0
        self.solution = Solution(np.where(acting, values, 0.0), np.full(len(values), NO_PAIR))
        self._order = self._ranked(np.flatnonzero(acting).astype(np.uint32))
        self._solve(self.outcomes, self.solution, True, effort)
        self._order = self._ranked(self._order)

    @cached_property
    def q(self) -> Floats:
        model = StochasticMDP(self.task, self.outcomes)
        return model.action_values(self.solution.value)

    @cached_property
    def unseen(self) -> Floats:
        """By pair: the chance of an outcome not seen yet. A map leaves none worth the search."""
        return unseen_chance(self.evidence.believed, self.samples) * (not self.mapped)

    def traffic(self, starts: Floats, best: Ints | None = None) -> Floats:
        """By pair: its discounted uses in one episode, by this policy or by the best guess's."""
        best, uses = self.solution.best if best is None else best, np.zeros(len(self.allowed))
        count_traffic(
            self.outcomes, self._discount, self._order[::-1].copy(), best, starts.copy(), uses
        )
        return uses

    def spread(self) -> Floats:
        """By pair: the standard deviation of the return that one sample shows."""
        outcomes, pair, value = self.outcomes, self._rows["pair"], self.solution.value
        ahead = self._discount * value[outcomes.next] * ~outcomes.terminated
        squares = (outcomes.reward + ahead - self.q[pair]) ** 2 + reward_variance(self._rows)
        variance = np.bincount(pair, outcomes.probability * squares, len(self.allowed))
        surprise = self.unseen + np.minimum(
            self.evidence.change_chance, 1 - self.evidence.change_chance
        )
        return np.sqrt(variance + surprise * (value.var() + outcomes.reward.var()))

    def draw(self, starts: Floats, ideal: float, random: np.random.Generator) -> Draw:
        """Draw which pairs changed, then their chances (a Bayesian bootstrap) and rewards.

        The gap is the loss, weighted by `starts`, as a share of the return `ideal`.
        """
        changed, rows = random.random(len(self.allowed)) < self.evidence.change_chance, self._rows
        if not np.array_equal(changed, self.evidence.changed):
            rows = self._completed(self.evidence.without(changed))
        # Thin evidence counts as little as half, so that a good pair outlives an unlucky start.
        count = rows["count"] / (1 + _THIN / (_THIN + self.samples[rows["pair"]]))
        weight, noise = random.standard_gamma(count), np.sqrt(reward_variance(rows) / count)
        reward = mean_reward(rows) + noise * random.standard_normal(len(rows))
        extra = random.standard_gamma(self.unseen * self.samples * self.allowed)
        odd = np.flatnonzero(extra > 1e-3)
        like = self._beside(rows, odd, random)
        at, others = rows["pair"].searchsorted(odd), rows[like]
        others["pair"] = odd
        outcomes = self._as_outcomes(
            np.insert(rows, at, others),
            np.insert(weight, at, extra[odd]),
            np.insert(reward, at, reward[like]),
        )
        solution = Solution(self.solution.value.copy(), self.solution.best.copy())
        self._solve(outcomes, solution, False, _DRAWN)
        achieved = float(starts @ solution.value)
        self._solve(outcomes, solution, True, _DRAWN)
        loss = max(float(starts @ solution.value) - achieved, 0.0)
        return Draw(solution.best, loss / ideal if ideal else np.inf)

    def _beside(self, rows: Rows, pairs: Ints, random: np.random.Generator) -> Ints:
        """For each pair, a row that stands for an outcome not seen yet: any seen from its state."""
        tried, source = np.flatnonzero(self.samples[rows["pair"]]), self.task.layout.source
        states = source[rows["pair"][tried]]
        low, high = (states.searchsorted(source[pairs] + past) for past in (0, 1))
        return tried[random.integers(low, high)]

    def _completed(self, rows: Rows) -> Rows:
        """The rows of the allowed pairs, with the map's word or a stand-in for the untried."""
        guesses = self._by_map(rows) if self.mapped else self._stand_ins(rows)
        rows = np.concatenate([rows, guesses], dtype=OUTCOME)
        rows = rows[self.allowed[rows["pair"]]]
        return rows[np.argsort(rows["pair"], kind="stable")]

    def _by_map(self, seen: Rows) -> Rows:
        """Each move goes as drawn, and its end pays what arriving there has paid."""
        task, rows = self.task, np.zeros(len(self.allowed), OUTCOME)
        count, total, ended = (
            np.bincount(seen["next"], column, len(task.terminal))
            for column in (seen["count"], seen["total"], seen["count"] * seen["terminated"])
        )
        reward = np.where(count > 0, total / np.maximum(count, 1), task.terminal)[task.next]
        rows["pair"], rows["next"] = np.arange(len(rows)), task.next
        rows["terminated"] = (task.terminal | (2 * ended > count))[task.next]
        rows["count"], rows["total"] = _MAP_WEIGHT, _MAP_WEIGHT * reward
        rows["squares"] = _MAP_WEIGHT * reward**2
        return rows

    def _stand_ins(self, seen: Rows) -> Rows:
        """An untried pair earns nothing or, where steps cost, pays the usual cost for ever."""
        untried = np.flatnonzero(self.samples == 0)
        usual = mean_reward(seen).sum() / max(len(seen), 1)
        rows = np.zeros(len(untried), OUTCOME)
        rows["pair"], rows["next"] = untried, self.task.layout.source[untried]
        rows["terminated"], rows["count"] = True, 1.0
        rows["total"] = min(usual, 0.0) / (1 - self._discount)
        rows["squares"] = rows["total"] ** 2
        return rows

    def _as_outcomes(self, rows: Rows, weight: Floats, reward: Floats) -> Outcomes:
        pair, pairs = rows["pair"], len(self.allowed)
        chance = weight / np.bincount(pair, weight, pairs)[pair]
        first = offsets(np.bincount(pair, minlength=pairs))
        return Outcomes(first, chance, rows["next"].copy(), reward, rows["terminated"].copy())

    def _ranked(self, states: Ints) -> Ints:
        """Sweeps settle soonest when they take the most valuable states first."""
        return states[np.argsort(-self.solution.value[states], kind="stable")]

    def _solve(self, outcomes: Outcomes, start: Solution, improve: bool, effort: Stop) -> None:
        """Values that have not converged still serve: the next round goes on from them."""
        backups = Bellman(self.task.layout.first, outcomes, self._discount, start.best, improve)
        value_iteration(backups, self._order, start.value, effort)

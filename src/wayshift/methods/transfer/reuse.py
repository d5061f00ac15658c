"""Policy reuse: Q-learning from scratch whose exploration is steered by old policies.

Fernández and Veloso (2006) define pi-reuse and prq; Yoshida and Hasegawa define value-reuse.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.methods.qlearning import QMethod
from wayshift.methods.run import Run
from wayshift.methods.source import Source
from wayshift.methods.transfer.reuse_actors import ADVICE, POLICY, TURN, Reuse
from wayshift.network.checks import check_range
from wayshift.network.matching import carry
from wayshift.planning.mdp import DeterministicMDP

_EPSILON = 0.1  # with costs, this share of all moves is random, or the first route found would stay
_NEARNESS = 0.95  # on a network with costs, V is this to the power of the moves to the old goal


@dataclass(frozen=True, kw_only=True)
class _Reusing(QMethod):
    """Given several old routers, each episode draws one of them."""

    def train(self, run: Run) -> str | None:
        shortest, first_value, epsilon = np.empty(0), 0.0, 0.0
        if not run.task.rewards:
            # With a goal reward, 0 is the worst value, so what has been tried beats what has not.
            # With costs it is the best, and would keep the policy on moves that it never takes.
            shortest = -DeterministicMDP(run.task, run.belief.mean).solution.value
            first_value, epsilon = -shortest[shortest < np.inf].max(), _EPSILON
        run.use_values(np.full(len(run.task.layout.edge), first_value))
        actor = self.actor(run)._replace(
            shortest=shortest, epsilon=epsilon, stretch=1 / (1 - epsilon)
        )
        run.show_scores(actor.policies["score"])
        return self.practise(run, run.starts(), actor)

    def actor(self, run: Run) -> Reuse:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class PiReuse(_Reusing):
    """Follow the old policy with chance psi, which fades with each step of an episode.

    Yoshida and Hasegawa print psi = 0, which would mean no reuse, so it starts at 1.
    """

    name: ClassVar[str] = "pi-reuse"
    psi: float = 1.0  # at the first step
    decay: float = 0.95  # upsilon: the factor on psi after each step

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("psi", self.psi, 0, 1)
        check_range("decay", self.decay, 0, 1)

    def actor(self, run: Run) -> Reuse:
        advice = _advice(run)
        advice["fade"] = self.decay
        return _actor(run, advice, by_value=False, first_level=float(self.psi))


@dataclass(frozen=True, kw_only=True)
class ValueReuse(_Reusing):
    """Follow the old policy until mu, the sum of its values along the way, shows its goal near.

    The chance of following is 1 - sigma, where sigma = 1 / (1 + exp(-a (mu - b))).
    """

    name: ClassVar[str] = "value-reuse"
    steepness: float = 0.4  # a
    midpoint: float = 5.0  # b

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("steepness", self.steepness, 0, 10)
        check_range("midpoint", self.midpoint, 0, 50)

    def actor(self, run: Run) -> Reuse:
        advice = _advice(run)
        for row, source in zip(advice, run.sources, strict=True):
            row["fade"] = np.exp(-self.steepness * _nearness(source))
        odds = math.exp(self.steepness * self.midpoint)
        return _actor(run, advice, by_value=True, first_level=odds)


@dataclass(frozen=True, kw_only=True)
class Prq(PiReuse, ValueReuse):
    """Each episode, draw an old policy or the new one with a chance in proportion to exp(tau W).

    W is the mean score of that policy's episodes. An old policy is used through `strategy`, with
    that method's settings; the new one acts greedily. On a network with costs, an episode scores
    the estimated shortest cost over the cost paid, and one move in ten is random.
    """

    name: ClassVar[str] = "prq"
    strategy: str = "pi-reuse"  # or "value-reuse"
    tau_growth: float = 0.05  # tau starts at 0 and grows by this much an episode

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("tau_growth", self.tau_growth, 0, 1e6)
        if self.strategy not in (PiReuse.name, ValueReuse.name):
            raise InputError(f"strategy must be pi-reuse or value-reuse, not {self.strategy!r}.")

    def actor(self, run: Run) -> Reuse:
        by_value = self.strategy == ValueReuse.name
        actor = ValueReuse.actor(self, run) if by_value else PiReuse.actor(self, run)
        policies = np.zeros(len(run.sources) + 1, POLICY)
        return actor._replace(tau_growth=float(self.tau_growth), policies=policies)


def _actor(run: Run, advice: NDArray[Any], by_value: bool, first_level: float) -> Reuse:
    turn = np.zeros(1, TURN)
    turn["span"] = 1.0
    policies = np.zeros(max(len(run.sources), 1), POLICY)
    return Reuse(advice, by_value, first_level, 0.0, 0.0, 1.0, policies, np.empty(0), turn)


def _advice(run: Run) -> NDArray[Any]:
    advice = np.zeros((len(run.sources), len(run.task.terminal)), ADVICE)
    for row, source in zip(advice, run.sources, strict=True):
        row["pair"] = old_moves(run, source)
    return advice


def old_moves(run: Run, source: Source) -> Ints:
    """By state: the old move, or NO_PAIR where it is now ruled out or was a mere tie at zero."""
    best, task = source.best(), run.task
    known = np.append(task.usable, False)[np.minimum(best, len(task.usable))]
    if source.router.task.rewards:
        untried = np.bincount(task.layout.source, source.q() == 0, len(best))
        known &= (source.value() != 0) | (untried < 2)
    return np.where(known, best, NO_PAIR)


def _nearness(source: Source) -> Floats:
    """V by state: from 0 far from the old goal to 1 beside it, whatever the unit of cost."""
    task, (value, best) = source.router.task, source.router.solution
    if not task.rewards:
        moves = -DeterministicMDP(task, np.ones(len(task.network.edges))).evaluate(best)
        return carry(_NEARNESS**moves, source.match.states, 0.0)
    known = value[value > -np.inf]
    low, high = known.min(initial=0.0), known.max(initial=0.0)
    scaled = (np.maximum(value, low) - low) / (high - low or 1.0)
    return carry(scaled, source.match.states, 0.0)

"""`psrl`: posterior sampling on a reward task (Strens; Osband et al.), restarted now and then."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Floats, Ints, Outcomes, offsets
from wayshift.core.errors import InputError
from wayshift.loop.episodes import TERMINATED, choose, learn
from wayshift.loop.q_table import QTable
from wayshift.loop.tally import OUTCOME
from wayshift.methods.base import Method
from wayshift.methods.qlearning import Checks, copied_values
from wayshift.methods.run import Run
from wayshift.network.checks import check_range
from wayshift.planning.mdp import StochasticMDP
from wayshift.planning.value_iteration import Bellman, Stop, value_iteration
from wayshift.router.statistics import carried_outcomes, merged_outcomes, no_outcomes

Rows = NDArray[Any]  # of OUTCOME

# Steps between draws: these, and this share of those since the restart, up to one for 8 pairs.
_ROUND, _GROWTH = 32, 0.04
_SWEEPS = Stop(300, 1e-6)
_LONGEST = 0.9999  # discount: an undiscounted draw may hold a cycle that pays for ever


class Drawn(NamedTuple):
    """Greedy on drawn action values, among the pairs that the world allows."""

    q: Floats
    samples: Floats  # by pair
    discount: float


@choose.of(Drawn)
def _choose_as_drawn(actor: Any, table: QTable, state: int, rng: Ints) -> int:
    chosen = table.best[state]
    for pair in range(table.first[state], table.first[state + 1]):
        if table.q[pair] > -np.inf and actor.q[pair] > actor.q[chosen]:
            chosen = np.uint32(pair)
    return chosen


@learn.of(Drawn)
def _amend_the_draw(
    learner: Any, table: QTable, state: int, pair: int, sample: tuple[int, float, int], rng: Ints
) -> bool:
    """Without this, a hope that has just failed would be tried again until the next draw."""
    arrived, reward, ending = sample
    ahead = -np.inf
    for onward in range(table.first[arrived], table.first[arrived + 1]):
        if table.q[onward] > -np.inf:
            ahead = max(ahead, learner.q[onward])
    ahead = 0.0 if ending == TERMINATED or ahead == -np.inf else ahead
    learner.samples[pair] += 1.0
    if learner.q[pair] > -np.inf:
        error = reward + learner.discount * ahead - learner.q[pair]
        learner.q[pair] += error / learner.samples[pair]
    return False


@dataclass(frozen=True, kw_only=True)
class Psrl(Method):
    """Posterior sampling with restarts, for reward tasks: act on a model drawn from the counts."""

    name: ClassVar[str] = "psrl"
    period: int = 1_000_000  # steps between restarts; the first is at the start
    trust: float = 2.0  # the most samples of a pair that outlive a restart
    novelty: float = 0.3  # the Dirichlet weight of an outcome not seen yet, taken to be a good one

    def __post_init__(self) -> None:
        check_range("period", self.period, 1, 2**62, whole=True)
        check_range("trust", self.trust, 0, 1e12)
        check_range("novelty", self.novelty, 1e-6, 1e6)

    def train(self, run: Run) -> str | None:
        if not run.task.rewards:
            raise InputError("psrl needs a reward task. On a map with costs, use thompson.")
        run.use_values(copied_values(run))
        rows, checks, drawn = no_outcomes(), Checks(run), run.table.value.copy()
        if run.sources and run.sources[0].router.task.rewards:
            rows = carried_outcomes(run.sources[0].router.outcomes, run.sources[0].match)
        kept, restart, check = restarted(rows, self.trust), 0, checks.wait()
        while True:
            rows = merged_outcomes(kept, run.outcomes())
            rows = rows[rows["count"] > 1e-9]
            run.use_values(_solve(run, _mean_model(run, rows), run.table.value.copy()))
            if run.spent:
                return None
            if run.open_ended and run.steps >= check:
                if why := checks.check():
                    return why
                check = run.steps + checks.wait()
            if run.steps >= restart + self.period:  # the tally goes on, so its rows are taken off
                rows, restart = restarted(rows, self.trust), run.steps
                kept = merged_outcomes(rows, _scaled(run.outcomes(), -1.0))
            samples = np.bincount(rows["pair"], rows["count"], len(run.table.q)).astype(float)
            q = _solve(run, self._draw(run, rows), drawn)
            actor = Drawn(q, samples, float(run.task.discount))
            steps = _ROUND + min(int(_GROWTH * (run.steps - restart)), len(run.table.q) // 8)
            run.play(run.starts(), actor, actor, steps=steps)

    def _draw(self, run: Run, rows: Rows) -> Outcomes:
        """Dirichlet chances and normal rewards. An unseen outcome is worth about the best state."""
        random, pairs, count = run.random, len(run.table.q), rows["count"]
        mean = rows["total"] / count
        error = np.sqrt(np.maximum(rows["squares"] / count - mean**2, 0) / count)
        values = run.table.value[run.table.best != NO_PAIR]
        best = max(values.max(initial=-np.inf), mean.max(initial=0.0)) or 1.0
        return _outcomes(
            run,
            rows,
            random.standard_gamma(np.append(count, np.full(pairs, self.novelty))) + 1e-300,
            np.append(random.normal(mean, error), best * random.uniform(0.9, 1.1, pairs)),
        )


def restarted(rows: Rows, trust: float) -> Rows:
    """The rows, scaled down so that no pair has more than `trust` samples."""
    samples = np.bincount(rows["pair"], rows["count"])[rows["pair"]]
    return _scaled(rows, np.minimum(trust / samples, 1.0))


def _scaled(rows: Rows, factor: Floats | float) -> Rows:
    rows = rows.copy()
    for moment in ("count", "total", "squares"):
        rows[moment] *= factor
    return rows


def _mean_model(run: Run, rows: Rows) -> Outcomes:
    """The outcomes as they were seen. An untried pair ends the episode, as badly as any move."""
    reward = rows["total"] / rows["count"]
    untried = np.bincount(rows["pair"], minlength=len(run.table.q)) == 0
    worst = reward.min(initial=0.0) / (1 - min(run.task.discount, _LONGEST))
    return _outcomes(
        run, rows, np.append(rows["count"], untried), np.append(reward, worst * untried)
    )


def _outcomes(run: Run, rows: Rows, weight: Floats, reward: Floats) -> Outcomes:
    """`weight` and `reward` are for the rows, and then for one final outcome of each pair."""
    final = np.zeros(len(run.table.q), OUTCOME)
    final["pair"], final["terminated"] = np.arange(len(final)), True
    rows = np.concatenate([rows, final], dtype=OUTCOME)
    order = np.argsort(rows["pair"], kind="stable")
    order = order[run.table.q[rows["pair"][order]] > -np.inf]
    pair = rows["pair"][order]
    chance = weight[order] / np.bincount(pair, weight[order])[pair]
    first = offsets(np.bincount(pair, minlength=len(final)))
    return Outcomes(first, chance, rows["next"][order], reward[order], rows["terminated"][order])


def _solve(run: Run, outcomes: Outcomes, value: Floats) -> Floats:
    """The optimal action values. The sweeps begin at `value`, and leave their result in it."""
    task, best = run.task, np.full(len(value), NO_PAIR)
    value[~np.isfinite(value)] = 0.0
    backups = Bellman(task.layout.first, outcomes, min(task.discount, _LONGEST), best, True)
    value_iteration(backups, task.states[np.argsort(-value[task.states])], value, _SWEEPS)
    return StochasticMDP(task, outcomes).action_values(value)

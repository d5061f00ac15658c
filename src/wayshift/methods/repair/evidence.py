"""Weighing a run's outcomes against an earlier router's: which pairs of a reward task changed?

Each pair is either unchanged, so that its old and fresh samples count together, or changed, so
that only the fresh ones count. Tables here are OUTCOME rows: one for each (pair, next state,
terminated), with the count, sum and sum of squares of its rewards.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats
from wayshift.methods.run import Run
from wayshift.network.matching import carry
from wayshift.planning.task import Task
from wayshift.router.statistics import carried_outcomes, merged_outcomes, no_outcomes

Rows = NDArray[Any]

MOMENTS = ("count", "total", "squares")
_SHARE = 0.02  # of pairs changed, before any sample
_SUSPECT = 0.3  # the chance that a pair changed, given a change where it leads
_SAME = 1e-6  # rewards that differ by less than this share of the largest are equal


@dataclass(frozen=True, eq=False)
class OutcomeCounts:
    """`old` and `fresh` have the same rows, sorted by pair, with zeros for what one never saw."""

    old: Rows
    fresh: Rows
    change_chance: Floats  # by pair: the chance that it changed
    suspect: Flags  # by pair: it showed something new, or leads to or from a place that changed
    amended: Flags  # by pair: its old rows were given a state's new reward and ending

    @property
    def changed(self) -> Flags:
        return self.change_chance > 0.5

    @cached_property
    def believed(self) -> Rows:
        """The samples that still hold."""
        return self.without(self.changed)

    @cached_property
    def reward_noise(self) -> Floats:
        """By pair: the variance of a reward, given its outcome, over the largest mean squared."""
        rows, pairs = self.believed, len(self.change_chance)
        variance = np.bincount(rows["pair"], rows["count"] * reward_variance(rows), pairs)
        return variance / np.maximum(by_pair(rows, pairs), 1) / _reward_scale(rows) ** 2

    def without(self, changed: Flags) -> Rows:
        """Every sample but the old ones of these pairs.

        Until such a pair has a fresh sample, its old ones together stand in for one.
        """
        before, since = (by_pair(rows, len(changed)) for rows in (self.old, self.fresh))
        kept = np.where(changed, (since == 0) / np.maximum(before, 1), 1.0)[self.old["pair"]]
        rows = self.fresh.copy()
        for name in MOMENTS:
            rows[name] += self.old[name] * kept
        return rows[rows["count"] > 0]


def earlier_outcomes(run: Run) -> Rows:
    """The first source's outcomes, less those that an announced change has overtaken."""
    task = run.task
    if not run.sources or not run.sources[0].router.task.rewards:
        return no_outcomes()
    router, match = run.sources[0].router, run.sources[0].match
    rows = merged_outcomes(carried_outcomes(router.outcomes, match))
    holds = task.alive[rows["next"]]
    if task.network.actions is None:
        holds &= (carry(router.task.moving, match.pairs, False) == task.moving)[rows["pair"]]
    if task.goal is not None:
        holds &= rows["terminated"] == task.terminal[rows["next"]]
    return rows[holds]


def weigh(task: Task, old: Rows, fresh: Rows) -> OutcomeCounts:
    pairs, states, source = len(task.layout.edge), len(task.layout.node), task.layout.source
    old, amended, altered = _with_new_arrivals(task, old, fresh)
    old, fresh = merged_outcomes(old, _emptied(fresh)), merged_outcomes(_emptied(old), fresh)
    pair = old["pair"]
    tested = (by_pair(old, pairs) > 0) & (by_pair(fresh, pairs) > 0)
    if not tested.any():
        return OutcomeCounts(old, fresh, np.zeros(pairs), amended | altered[source], amended)
    odds = _outcome_odds(old, fresh, pairs) + np.bincount(pair, _reward_odds(old, fresh), pairs)
    share = _SHARE
    for _ in range(20):  # expectation-maximisation, with the prior worth ten pairs
        share = (_posterior(share, odds[tested]).sum() + 10 * _SHARE) / (tested.sum() + 10)
    sure = tested & (_posterior(share, odds) > 0.9) & ~altered[source]
    altered |= _marked(old["next"][sure[pair] & (old["count"] > 0)], states)
    near = _marked(pair[altered[old["next"]]], pairs) | altered[source]
    prior = np.where(near & ~amended, max(share, _SUSPECT), share)
    change_chance = _posterior(prior, odds * tested) * (by_pair(old, pairs) > 0)
    surprised = tested & (_marked(pair[old["count"] == 0], pairs) | (change_chance > 0.2))
    return OutcomeCounts(old, fresh, change_chance, near | surprised, amended)


def by_pair(rows: Rows, pairs: int) -> Floats:
    """How many samples each pair has."""
    return np.bincount(rows["pair"], rows["count"], pairs).astype(float)


def mean_reward(rows: Rows) -> Floats:
    return rows["total"] / np.where(rows["count"] > 0, rows["count"], 1)


def reward_variance(*tables: Rows) -> Floats:
    """By row: the variance of one reward, drawn towards that of all rows by one sample's worth."""
    scatter = np.sum([_scatter(rows) for rows in tables], axis=0)
    freedom = np.sum([np.maximum(rows["count"] - 1, 0) for rows in tables], axis=0)
    own = scatter[freedom > 0] / freedom[freedom > 0]
    return (scatter + own.sum() / max(len(own), 1)) / (freedom + 1)


def unseen_chance(rows: Rows, samples: Floats, prior: float = 0.0) -> Floats:
    """The chance that a pair with this many samples next shows an outcome that it never has.

    It is Good and Turing's estimate, leaving one sample out, over the pairs that have at least
    as many. `prior` adds that many pairs of which nothing is known.
    """
    count = rows["count"]
    total = np.bincount(rows["pair"], count)[rows["pair"]]
    share, other = count / np.maximum(total, 1), (total - count) / np.maximum(total - 1, 1)
    other = np.minimum(other, 1.0)
    levels, at = np.unique(np.floor(2 * np.log2(np.maximum(samples, 1))), return_inverse=True)
    chances = []
    for size in np.ceil(2 ** (levels / 2) - 1e-9):
        among = total >= max(size, 2)
        weight = share[among].sum() + prior
        missed = share[among] @ other[among] ** size + prior / (size + 1)
        chances.append(missed / weight if weight else 1 / (size + 1))
    return np.array(chances)[at]


def _with_new_arrivals(task: Task, old: Rows, fresh: Rows) -> tuple[Rows, Flags, Flags]:
    """Mend the old rows into each state whose arrival reward or ending has changed.

    If every arrival in a state used to pay and end alike, and every fresh one does too but
    differently (a new hole, a moved goal), the state has changed and the ways into it have not.
    Returns the rows, the pairs mended and those states.
    """
    states, source = len(task.layout.node), task.layout.source
    before, after = (rows[rows["next"] != source[rows["pair"]]] for rows in (old, fresh))
    slack = _SAME * _reward_scale(old, fresh)
    was, now = _arrival_rewards(before, states, slack), _arrival_rewards(after, states, slack)
    altered = (np.abs(was[0] - now[0]) > slack) | (np.abs(was[1] - now[1]) == 1)
    if task.network.actions is not None:  # rewards may go by action, so one must have changed
        links = [rows["pair"].astype(np.int64) * states + rows["next"] for rows in (after, before)]
        altered &= _marked(after["next"][np.isin(links[0], links[1])], states)
    old, mend = old.copy(), altered[old["next"]] & (old["next"] != source[old["pair"]])
    reward, ends = now[:, old["next"][mend]]
    old["terminated"][mend] = ends == 1
    for power, name in enumerate(MOMENTS):
        old[name][mend] = old["count"][mend] * reward**power
    return old, _marked(old["pair"][mend], len(source)), altered


def _arrival_rewards(rows: Rows, states: int, slack: float) -> Floats:
    """By state: the reward and the ending that all arrivals share; NaN if they share none."""
    shown, at = np.array([mean_reward(rows), rows["terminated"]]), rows["next"]
    common = np.full((2, states), np.nan)
    common[:, at] = shown
    differs = (np.abs(common[0, at] - shown[0]) > slack) | (common[1, at] != shown[1])
    common[:, at[differs | (_scatter(rows) > 0)]] = np.nan
    return common


def _outcome_odds(old: Rows, fresh: Rows, pairs: int) -> Floats:
    """By pair: the log Bayes factor for "changed", from where its fresh samples led."""
    pair, before = old["pair"], by_pair(old, pairs)
    unseen = unseen_chance(old, np.append(before, 1), prior=1.0)
    novel = np.maximum(unseen[:-1], 1e-12) * (before + 1)
    kept = np.where(old["count"] > 0, old["count"], novel[pair])
    # A changed pair is about as random as the others: its samples agree as often as theirs.
    spread = float(np.clip(unseen[-1] / max(1 - unseen[-1], 1e-9) / 2, 0.05, 1))
    room: Floats = spread * (np.bincount(pair, minlength=pairs) + 1.0)
    return _log_chance(fresh, np.full(len(pair), spread), room) - _log_chance(
        fresh, kept, before + novel
    )


def _log_chance(rows: Rows, weight: Floats, total: Floats) -> Floats:
    """By pair: the log probability of its samples under a Dirichlet prior of these weights."""
    from scipy.special import gammaln

    each = np.bincount(rows["pair"], gammaln(weight + rows["count"]) - gammaln(weight), len(total))
    return each + gammaln(total) - gammaln(total + by_pair(rows, len(total)))


def _reward_odds(old: Rows, fresh: Rows) -> Floats:
    """By row: the log Bayes factor for a normal shift of its mean reward, on the rewards' scale."""
    both, scale = (old["count"] > 0) & (fresh["count"] > 0), _reward_scale(old, fresh)
    shift = (mean_reward(fresh) - mean_reward(old)) / scale
    noise = reward_variance(old, fresh) / scale**2
    noise *= 1 / np.maximum(old["count"], 1) + 1 / np.maximum(fresh["count"], 1)
    odds = shift**2 / (noise + _SAME**2) / (1 + noise) / 2
    # An exact reward that stayed the same says nothing of the chances of the pair's outcomes.
    return both * (odds - np.minimum(np.log1p(1 / np.maximum(noise, 1e-300)) / 2, 2) * (noise > 0))


def _posterior(prior: Any, log_odds: Floats) -> Floats:
    return prior / (prior + (1 - prior) * np.exp(-np.clip(log_odds, -50, 50)))


def _reward_scale(*tables: Rows) -> float:
    return float(max(np.abs(mean_reward(rows)).max(initial=0.0) for rows in tables)) or 1.0


def _scatter(rows: Rows) -> Floats:
    scatter = rows["squares"] - rows["total"] * mean_reward(rows)
    return np.where(scatter > 1e-9 * rows["squares"], scatter, 0.0)  # less is only rounding


def _emptied(rows: Rows) -> Rows:
    rows = rows.copy()
    for name in MOMENTS:
        rows[name] = 0.0
    return rows


def _marked(positions: NDArray[Any], count: int) -> Flags:
    return np.bincount(positions, minlength=count) > 0

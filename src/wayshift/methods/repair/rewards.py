"""`repair` on reward tasks: learn a model of each pair's outcomes, and plan on it.

A run goes in rounds. It first looks around: every pair gets enough samples to show its usual
outcomes, and enough fresh ones to show a change. Then it draws models that fit the samples. They
give the estimated gap, and say which samples would settle the most disagreement between them.
"""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.methods.base import Conclusion
from wayshift.methods.qlearning import masked_before
from wayshift.methods.repair.evidence import (
    Rows,
    by_pair,
    earlier_outcomes,
    unseen_chance,
    weigh,
)
from wayshift.methods.repair.exploration import AS_MODELLED, ExplorationPolicy, propagate_bonus
from wayshift.methods.repair.posterior_mdp import HASTY, THOROUGH, Draw, PosteriorMDP
from wayshift.methods.run import NOTHING, UNLIMITED, Run
from wayshift.planning.mdp import Solution
from wayshift.planning.value_iteration import Stop

_ROUND, _GROWTH = 32, 0.2  # a round's steps: at least these, or this share of the steps so far
_DRAWS, _FINAL_DRAWS = 6, 30
_FEWEST = 400  # samples in all, before a world is taken to have no rare outcome
_SIZES = np.array([1.0, 2, 4, 8, 16, 32, 64])
_KNOWN, _CHECKED = 0.01, 0.2  # chances of a new outcome, after all samples and after fresh ones
_PRECISION = 0.15  # of the fresh mean of a noisy reward, as a share of the largest reward
_SUSPICION = 4  # a suspect pair is checked this many times as often
_EPISODES = 20  # the policy's own pairs are checked as often as this many episodes would
_ELSEWHERE = 0.2  # the weight of all states together, beside the starts, in the estimated gap
_REACH = 1e-3  # the weakest bonus at the starts that is worth an episode
_PATIENCE = 1000  # with no budget: samples for each pair, on average


def train_on_rewards(run: Run, tolerance: float) -> str | None:
    """Sample until the estimated gap is within `tolerance`. A budget of episodes is played out."""
    return _Search(run, tolerance).finish()


def conclude_on_rewards(run: Run) -> Conclusion:
    """The best guess's solution and action values. The router keeps only the counts that hold."""
    posterior = _review(run, earlier_outcomes(run), THOROUGH)
    evidence = posterior.evidence
    changed = run.task.layout.edge[evidence.changed | evidence.amended]
    edges = np.unique(changed[changed >= 0]).astype(np.int64)
    table = run.table
    return Conclusion(Solution(table.value, table.best), table.q, evidence.believed, edges)


def _review(run: Run, old: Rows, effort: Stop) -> PosteriorMDP:
    """Solve the best guess, and make it the run's policy."""
    table = run.table
    allowed = table.q > -np.inf if len(table.q) else run.task.usable & ~masked_before(run)
    evidence = weigh(run.task, old, run.outcomes())
    posterior = PosteriorMDP(run.task, evidence, allowed, table.value, effort)
    run.table = table._replace(q=posterior.q)
    run.use_plan(posterior.solution)
    return posterior


class _Search:
    def __init__(self, run: Run, tolerance: float) -> None:
        self.run, self.tolerance, self.old = run, tolerance, earlier_outcomes(run)
        self.plays_out = run.setting.episodes != UNLIMITED
        self.probes = run.setting.chosen and not self.plays_out
        self.started, self.plan = np.zeros(len(run.task.terminal)), np.zeros(1, np.int64)
        self.disputed = np.zeros(len(run.task.layout.edge))
        self.wanted_before, self.last_progress = 0, 0
        self.posterior = _review(run, self.old, THOROUGH)

    def finish(self) -> str | None:
        run = self.run
        while run.sampler and not run.spent:
            before = run.steps, int(self.posterior.allowed.sum())
            if not self._look_around() and (why := self._refine()):
                return why
            self.posterior = _review(run, self.old, HASTY)
            if before == (run.steps, self.posterior.allowed.sum()) and not run.spent:
                return "the world offers no more samples"
        return None

    @property
    def size(self) -> int:
        return max(_ROUND, int(_GROWTH * self.run.steps))

    def _look_around(self) -> bool:
        """Spend a round on the samples that any stop must wait for. False if none is in reach."""
        run, posterior = self.run, self.posterior
        if self.probes and not self.started.any():
            self._note_starts(_EPISODES)
            return True
        traffic = posterior.traffic(self._starts())
        wanted = self._wanted(traffic)
        if self.probes:
            fresh = by_pair(posterior.evidence.fresh, len(wanted))
            pairs = np.repeat(np.arange(len(wanted)), wanted)
            turn = fresh[pairs] + np.arange(len(pairs)) - pairs.searchsorted(pairs) + 1
            urgency = traffic + traffic.mean() * (1 + _SUSPICION * posterior.evidence.suspect)
            order = np.lexsort((run.random.random(len(pairs)), turn / (urgency[pairs] + 1e-12)))
            size = self.size if len(self.old) else max(self.size, len(wanted))
            run.probe(pairs[order[:size]])
            return len(pairs) > 0
        if wanted.sum() != self.wanted_before:
            self.wanted_before, self.last_progress = int(wanted.sum()), run.steps
        policy = self._exploration_policy(wanted, [posterior.solution.best])
        propagate_bonus(policy, run.table)
        in_reach = self.started @ policy.bonus > _REACH * self.started.sum()
        stuck = run.steps > 1.5 * self.last_progress + 1000  # a time limit may be in the way
        if (in_reach and not stuck) or run.episodes < _EPISODES:
            run.play(run.starts(), policy, policy, steps=max(_ROUND, self.size // 4))
            return True
        return False

    def _wanted(self, traffic: Floats) -> Ints:
        """By pair: the samples still needed to know it, and to know that it has not changed."""
        posterior, task = self.posterior, self.run.task
        evidence, allowed = posterior.evidence, posterior.allowed
        fresh = by_pair(evidence.fresh, len(allowed))
        if posterior.mapped:  # only the goal is in question, so one arrival in each state will do
            arrivals = np.bincount(evidence.fresh["next"], evidence.fresh["count"], len(task.alive))
            ways = np.flatnonzero(allowed & task.moving & (arrivals[task.next] == 0))
            if self.probes:
                ways = self.run.random.permutation(ways)
                ways = ways[np.unique(task.next[ways], return_index=True)[1]]
            return np.bincount(ways, minlength=len(allowed)) * (task.goal is None)
        unseen = unseen_chance(evidence.believed, _SIZES)
        known, checked = (_SIZES[: 1 + (unseen > most).sum()][-1] for most in (_KNOWN, _CHECKED))
        in_all = max(known, 2, _FEWEST // max(int((posterior.samples > 0).sum()), _ROUND // 4))
        check = np.maximum(checked, evidence.reward_noise / _PRECISION**2)
        check = np.maximum(check * np.where(evidence.suspect, _SUSPICION, 1), _EPISODES * traffic)
        wanted = np.maximum(in_all - posterior.samples, np.minimum(check, 10 * _EPISODES) - fresh)
        wanted = np.where(self._ends()[task.layout.source], fresh == 0, wanted)
        return np.maximum(wanted * allowed, 0).astype(np.int64)

    def _refine(self) -> str | None:
        """Estimate the gap, and spend a round where drawn models disagree. Returns why to stop."""
        run, starts = self.run, self._starts()
        self.posterior = posterior = _review(run, self.old, THOROUGH)
        ideal = abs(self.started @ posterior.solution.value) / self.started.sum()
        draws = [posterior.draw(starts, ideal, run.random) for _ in range(_DRAWS)]
        if self._is_close(draws) and not self.plays_out:
            draws += [
                posterior.draw(starts, ideal, run.random) for _ in range(_FINAL_DRAWS - _DRAWS)
            ]
        run.report(float(np.mean([draw.gap for draw in draws])))
        close = self._is_close(draws)
        if close and not self.plays_out:
            return f"the estimated gap is under {100 * self.tolerance:g}%"
        if run.open_ended and run.steps > _PATIENCE * (np.count_nonzero(posterior.samples) + 100):
            rewarded = posterior.evidence.believed["squares"].any()
            return "more samples narrow the gap too slowly" if rewarded else "no reward was found"
        if self.probes:
            run.probe(self._most_telling(draws, starts))
            self._note_starts(self.size // 100)
            return None
        wanted = np.zeros(len(posterior.allowed), np.int64)
        if not self.plays_out or run.estimated_gap == np.inf:
            wanted = np.bincount(self._most_telling(draws, starts), minlength=len(wanted))
        policy = self._exploration_policy(
            wanted, [posterior.solution.best] if close else [d.best for d in draws]
        )
        propagate_bonus(policy, run.table)
        run.play(run.starts(), policy, policy, steps=self.size)
        return None

    def _is_close(self, draws: list[Draw]) -> bool:
        """The gap is within the tolerance on average, and on all but one draw in twenty."""
        gaps = np.array([draw.gap for draw in draws])
        return bool(max(gaps.mean(), np.sort(gaps)[-1 - len(gaps) // 20]) < self.tolerance)

    def _most_telling(self, draws: list[Draw], starts: Floats) -> Ints:
        """A round of probes that best tells the drawn policies from the present one.

        The difference of two policies' returns has the variance sum((d * s) ** 2 / n), for
        differences in traffic d, spreads s and samples n. That is least with n in step with d * s.
        """
        posterior, random = self.posterior, self.run.random
        own = posterior.traffic(starts)
        apart = np.mean(
            [(posterior.traffic(starts, draw.best) - own) ** 2 for draw in draws], axis=0
        )
        self.disputed = (self.disputed + apart) / 2
        weight = np.sqrt(self.disputed) * posterior.spread() * posterior.allowed
        weight = weight if weight.any() else posterior.allowed * 1.0
        change_chance, fresh = (
            posterior.evidence.change_chance,
            by_pair(posterior.evidence.fresh, len(weight)),
        )
        held = np.where(change_chance > 0.1, fresh, posterior.samples)
        useful = np.flatnonzero(weight > 1e-9 * weight.max())
        useful = useful[np.argsort(held[useful] / weight[useful])]
        level = ((self.size + held[useful].cumsum()) / weight[useful].cumsum()).min()
        short = np.maximum(level * weight - held, 0)
        return random.choice(len(short), self.size, p=short / short.sum())

    def _starts(self) -> Floats:
        """By state: its weight in the estimated gap. A policy should also serve off its path."""
        seen = self.started / max(self.started.sum(), 1)
        tried = np.bincount(self.run.task.layout.source, self.posterior.samples, len(seen)) > 0
        others = tried & ~self._ends() & self.probes
        return seen + _ELSEWHERE * others / max(others.sum(), 1)

    def _ends(self) -> Flags:
        """By state: arriving has always ended the episode, so no move is ever made from it."""
        rows, states = self.posterior.evidence.believed, len(self.started)
        rows = rows[rows["next"] != self.run.task.layout.source[rows["pair"]]]
        arrivals = np.bincount(rows["next"], minlength=states)
        ended = np.bincount(rows["next"], rows["terminated"], states)
        return (arrivals > 0) & (ended == arrivals) & (self.started == 0)

    def _note_starts(self, count: int) -> None:
        """See where the world begins its episodes, taking one step of each."""
        policy = self._exploration_policy(
            np.zeros(len(self.disputed), np.int64), [self.posterior.solution.best]
        )
        starts = NOTHING if self.run.setting.own_starts else self.run.starts()
        self.run.play(starts, policy, policy, episodes=count, length=1)

    def _exploration_policy(self, wanted: Ints, plans: list[Ints]) -> ExplorationPolicy:
        task, states, mapped = self.run.task, len(self.started), self.posterior.mapped
        slot = np.where(task.moving, task.next, states) if mapped else np.arange(len(wanted))
        return ExplorationPolicy(
            outcomes=self.posterior.outcomes,
            by_arrival=mapped,
            slot=slot.astype(np.uint32),
            wanted=(np.bincount(slot, wanted, states + 1) > 0) * 1 if mapped else wanted,
            bonus=np.zeros(states),
            strayed=np.full(len(wanted), AS_MODELLED),
            plans=np.array(plans),
            plan=self.plan,
            started=self.started,
        )

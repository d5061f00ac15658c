"""`repair`: keep a belief about every edge, plan on it, and sample only where it matters."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.costs.model import CostModel
from wayshift.costs.sampling import Posterior
from wayshift.loop.rules import ListedProbes
from wayshift.methods.base import Conclusion, Method
from wayshift.methods.baselines.backups import Follow
from wayshift.methods.repair.acquisition import Acquisition
from wayshift.methods.repair.rewards import conclude_on_rewards, train_on_rewards
from wayshift.methods.repair.targets import Targets
from wayshift.methods.run import NOTHING, UNLIMITED, Run
from wayshift.network.checks import check_range
from wayshift.planning.mdp import Solution, routing_mdp
from wayshift.planning.shortest_paths import walk

_GROWTH = 0.08  # each round adds this share to the samples so far
_CHECK_DRAWS = 20  # worlds drawn before it trusts its estimate enough to stop
# Over many destinations the drawn worlds agree, so their spread no longer covers the estimate's own
# error, which is about a fifth too low.
_MARGIN = 1.3
_PATIENCE = 50  # rounds without a better estimate, after which more samples will not help
_FEWEST = 150  # samples before the fitted noise and drift are trusted
_SLIP_TRIES = 300  # moves enough to know the slip within about 0.025
_UNDETECTED = 0.05  # of the tolerance: the gap that changes not yet looked for may still hide
# A trip makes a detour for a sample if that saves as much over this many later trips. Later trips
# refine noisy costs anyway, but would never come upon a change that lies off their way.
_TRIPS_TO_REFINE, _TRIPS_TO_FIND = 100, 600
_CHEAPEST = 0.3  # of its cost: the least to which a sample's worth brings an edge
_PROMISE = 0.95  # of its cost: what comes off an edge on which a faster road surely goes on
_STALL = 100  # trips in which the search for change must get somewhere


@dataclass(frozen=True, kw_only=True)
class Repair(Method):
    """The default method. It stops once its estimate of the gap is safely under `tolerance`."""

    name: ClassVar[str] = "repair"
    needs_goal: ClassVar[bool] = False
    rehearses: ClassVar[bool] = False
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        check_range("tolerance", self.tolerance, 0, 10)

    def train(self, run: Run) -> str | None:
        if run.task.rewards:
            return train_on_rewards(run, self.tolerance)
        if run.sampler is None:
            return None
        return _Rounds(run, self.tolerance).until_done()

    def conclude(self, run: Run, belief: CostModel) -> Conclusion:
        if run.task.rewards:
            return conclude_on_rewards(run)
        return Conclusion(_plan(run, belief))


def _plan(run: Run, belief: CostModel | Posterior) -> Solution:
    return routing_mdp(run.task, belief.mean, belief.slip).solution


def _horizon(run: Run) -> float:
    """The later trips over which a detour must pay.

    A run that follows an adaptation of the same budget is one of a series. The next will doubt
    all that this one has checked, so a look is of use for half a run on average.
    """
    if not run.sources:
        return _TRIPS_TO_FIND
    earlier = run.sources[0].router.summary
    in_series = (
        earlier.method == Repair.name and run.belief.samples > earlier.steps == run.setting.steps
    )
    return min(_TRIPS_TO_FIND, earlier.episodes / 2) if in_series else _TRIPS_TO_FIND


class _Rounds:
    """Revise the belief, plan on it, weigh what is at stake, take a batch of samples; repeat."""

    def __init__(self, run: Run, tolerance: float) -> None:
        self.run, self.tolerance, task = run, tolerance, run.task
        origins = run.setting.origins
        origins = task.origins if run.setting.chosen or origins is None else origins
        self.targets = Targets(task, origins, run.random)
        self.acquisition = Acquisition(task, self.targets, run.rng)
        self.travelled = self._expose(run.belief)
        self.recalled: int | None = None
        self.horizon = _horizon(run)
        usable = np.flatnonzero(task.usable & task.moving)[::-1]
        self.pair_of = np.full(len(task.network.edges), -1, np.int32)
        self.pair_of[task.layout.edge[usable]] = usable
        # A round costs time in proportion to the network, so a larger one takes larger batches.
        share = 1500 if len(usable) < 30_000 else 100
        self.least = max(4, len(usable) // share, run.sampler.batch if run.sampler else 1)
        self.lowest, self.highest, self.idle = np.inf, 0.0, 0
        self.last_look = 0, np.inf  # the trips when `undetected` last fell clearly, and its value

    def _expose(self, belief: CostModel) -> bool:
        """Find where a change from this belief would matter. Returns whether there is traffic."""
        exposure = self.acquisition.exposure(belief.mean, self.run.random)
        self.run.set_exposure(exposure)
        self.acquisition.recall(belief.mean, belief.previous_costs())
        return bool(exposure[0].any())

    def until_done(self) -> str | None:
        if self.run.task.anywhere and not self.travelled:
            return "no trip has a route to improve"
        while not (why := self._round()):
            pass
        return why

    def _round(self) -> str | None:
        run, acquisition, posterior = self.run, self.acquisition, self.run.posterior()
        if posterior.recalled != self.recalled:
            self.recalled = posterior.recalled
            self._expose(posterior.before)
        run.estimates = posterior.mean
        gaps = acquisition.survey(
            posterior, (lambda _: None) if run.task.anywhere else run.use_plan
        )
        if run.task.slippery:
            run.use_plan(_plan(run, posterior))
        if why := self._verdict(posterior, gaps) or run.spent:
            return why
        size = max(self.least, int(_GROWTH * run.steps))
        if run.setting.chosen:
            run.probe(self._probes(posterior, size))
        else:
            self._drive(posterior, size)
        return None

    def _verdict(self, posterior: Posterior, gaps: list[float]) -> str | None:
        """Report the estimated gap, and say why to stop if it is time."""
        run = self.run
        ready = self._has_looked() and self._knows_the_noise(posterior)
        while len(gaps) < _CHECK_DRAWS and (run.spent or (ready and self._may_stop(gaps))):
            if len(gaps) >= _CHECK_DRAWS // 3 and np.std(gaps) < 0.2 * np.mean(gaps):
                break  # on a large network, every draw says much the same
            gaps.append(self.acquisition.draw_gap(posterior))
        gap = float(np.mean(gaps))
        run.report(gap)
        if ready and self._may_stop(gaps):
            return f"the estimated gap is under the tolerance of {100 * self.tolerance:g}%"
        if 0.9 * gap > self.highest:  # more has changed than was thought: progress counts from here
            self.lowest, self.highest = np.inf, gap
        self.idle = 0 if gap < 0.9 * self.lowest - 1e-12 else self.idle + 1
        self.lowest = gap if self.idle == 0 else self.lowest
        endless = run.open_ended or (run.setting.chosen and run.setting.steps == UNLIMITED)
        if self.idle > _PATIENCE and endless:  # probes are no episodes, so those set no limit
            return "more samples no longer lower the estimated gap"
        return None

    def _has_looked(self) -> bool:
        """Trips never go where a look is not worth the detour, so theirs may end short."""
        trips, undetected = self.run.episodes, self.acquisition.undetected
        if undetected < 0.8 * self.last_look[1]:
            self.last_look = trips, undetected
        stalled = trips > self.last_look[0] + _STALL
        return stalled or undetected < _UNDETECTED * self.tolerance

    def _may_stop(self, gaps: list[float]) -> bool:
        margin = _MARGIN if self.run.task.anywhere else 1.0
        return bool(margin * np.mean(gaps) + np.std(gaps) < self.tolerance)

    def _knows_the_noise(self, posterior: Posterior) -> bool:
        if self.run.task.slippery and posterior.slips[1] < _SLIP_TRIES:
            return self.run.steps > 2 * _SLIP_TRIES
        return self.run.steps >= max(min(_FEWEST, 8 + 2 * len(self.pair_of)), 3 * self.least)

    def _probes(self, posterior: Posterior, size: int) -> Ints:
        edges = self.acquisition.best_samples(size)
        edges = edges[self.pair_of[edges] >= 0]
        if len(edges) < size:  # nothing else is at stake: look anywhere
            anywhere = self.run.random.choice(np.flatnonzero(self.pair_of >= 0), size - len(edges))
            edges = np.append(edges, anywhere)
        repeats = self.run.steps - len(posterior.update.batch.edges)
        # Only repeats tell noise from change. Where the noise is known, they can wait.
        wanted = 4 * (not self.run.belief.informed) + self.run.steps // 50 - repeats
        return self.pair_of[np.append(edges, edges[: max(wanted, 0)])]

    def _drive(self, posterior: Posterior, size: int) -> None:
        """Drive whole trips, by routes on which edges worth a sample look cheaper."""
        run, mean = self.run, posterior.mean
        bonus = (
            min(_TRIPS_TO_REFINE, self.horizon) * self.acquisition.refining()
            + self.horizon * self.acquisition.detection
        )
        room = mean - self.acquisition.hoped(_CHEAPEST * mean) + 1e-300
        costs = np.maximum(mean + room * np.expm1(-np.minimum(bonus, 50 * room) / room), 0)
        costs = np.minimum(costs, mean * (1 - _PROMISE * self.acquisition.promise(posterior)))
        trips = max(1, size * run.episodes // max(run.steps, 1))
        if run.task.anywhere:
            return self._drive_pairs(costs, trips)
        best = self.acquisition.solve(costs).best
        if run.task.slippery:
            best = routing_mdp(run.task, costs, posterior.slip or 0.01).solution.best
        run.play(self._announced_starts(best, trips), Follow(best), NOTHING, episodes=trips)

    def _drive_pairs(self, costs: Floats, count: int) -> None:
        """Trips that each have a destination of their own. One ends where it has no move left."""
        run, layout = self.run, self.run.task.layout
        moves, trips = np.empty(len(layout.node), np.uint32), []
        for target in self.targets.trips(min(count, run.setting.episodes - run.episodes)):
            best = self.acquisition.solve(costs, target).best
            trips += [moves[: walk(layout.target, best, at, moves)].copy() for at in target.origins]
        run.announce(np.concatenate(trips))
        for pairs in filter(len, trips):
            states, best = layout.source[pairs], run.table.best
            best[states] = pairs
            start = ListedProbes(states[:1], np.full(1, -1), np.zeros(1, np.int64))
            run.play(start, Follow(best), NOTHING, episodes=1)
            best[states] = NO_PAIR

    def _announced_starts(self, best: Ints, trips: int) -> Any:
        """Starts for the next trips. A world that can drive many at once is told their moves."""
        run, origins = self.run, self.run.setting.origins
        if not run.sampler or run.sampler.batch == 1 or origins is None or run.task.random_moves:
            return run.starts()
        states = run.random.choice(origins, min(trips, run.setting.episodes - run.episodes))
        moves, pairs = np.empty(len(best), np.uint32), []
        for state in states.tolist():
            pairs += moves[: walk(run.task.layout.target, best, state, moves)].tolist()
        run.announce(pairs)
        return ListedProbes(states, np.full(len(states), -1), np.zeros(1, np.int64))

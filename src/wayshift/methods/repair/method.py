"""`repair`: keep a belief about every edge, plan on it, and sample only where it matters."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.costs.model import CostModel
from wayshift.costs.sampling import Posterior
from wayshift.methods.base import Conclusion, Method
from wayshift.methods.repair.acquisition import Acquisition
from wayshift.methods.repair.driving import Driver
from wayshift.methods.repair.faster_roads import thinning
from wayshift.methods.repair.rewards import conclude_on_rewards, train_on_rewards
from wayshift.methods.repair.targets import Targets
from wayshift.methods.run import UNLIMITED, Run
from wayshift.network.checks import check_range
from wayshift.planning.mdp import Solution, routing_mdp

_GROWTH = 0.08  # each round adds this share to the samples since the last change point
_PROMPT = 0.05  # of the mean time between changes: the longest round
_CHECK_DRAWS = 20  # worlds drawn before it trusts its estimate enough to stop
_MARGIN = 1.3  # the estimate takes the fitted prior for certain, and so is about a fifth too low
_PATIENCE = 50  # rounds without a better estimate, after which more samples will not help
_FEWEST = 150  # samples before the fitted noise and drift are trusted
_SLIP_TRIES = 300  # moves enough to know the slip within about 0.025
_UNDETECTED = 0.05  # of the tolerance: the gap that changes not yet looked for may still hide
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


class _Rounds:
    """Revise the belief, plan on it, weigh what is at stake, take a batch of samples; repeat."""

    def __init__(self, run: Run, tolerance: float) -> None:
        self.run, self.tolerance, task = run, tolerance, run.task
        self.stream = run.stream = run.new_stream()
        origins = run.setting.origins
        origins = task.origins if run.setting.chosen or origins is None else origins
        self.targets = Targets(task, origins, run.random)
        self.acquisition = Acquisition(task, self.targets, run.rng)
        self.travelled = self._expose(run.belief)
        self.start = run.belief  # the model that the present batch revises
        self.changes = 0
        self.driver = Driver(run, self.stream, self.targets, self.acquisition)
        usable = np.flatnonzero(task.usable & task.moving)[::-1]
        self.pair_of = np.full(len(task.network.edges), -1, np.int32)
        self.pair_of[task.layout.edge[usable]] = usable
        # A round costs time in proportion to the network, so a larger one takes larger batches.
        share = 1500 if len(usable) < 30_000 else 100
        self.batch = run.sampler.batch if run.sampler else 1
        self.least = max(4, len(usable) // share, self.batch)
        self.lowest, self.highest, self.idle = np.inf, 0.0, 0
        self.last_look = 0, np.inf  # the trips when `undetected` last fell clearly, and its value

    def _expose(self, belief: CostModel) -> bool:
        """Find where a change from this belief would matter. Returns whether there is traffic."""
        exposure = self.acquisition.exposure(belief.mean, self.run.random)
        if self.run.setting.chosen:
            exposure[1] *= thinning(belief.scales, self.run.random)
        self.stream.expose(exposure)
        return bool(exposure[0].any())

    def until_done(self) -> str | None:
        if self.run.task.anywhere and not self.travelled:
            return "no trip has a route to improve"
        while not (why := self._round()):
            pass
        return why

    def _round(self) -> str | None:
        run, acquisition, posterior = self.run, self.acquisition, self.run.posterior()
        if posterior.before is not self.start:
            self.start = posterior.before
            self._expose(posterior.before)
        if self.stream.changes != self.changes:
            self.changes, self.last_look = self.stream.changes, (run.episodes, np.inf)
        run.estimates = posterior.mean
        gaps = acquisition.survey(
            posterior, (lambda _: None) if run.task.anywhere else run.use_plan
        )
        if run.task.slippery:
            run.use_plan(_plan(run, posterior))
        if why := self._verdict(posterior, gaps) or run.spent:
            return why
        size = max(
            self.least, int(min(_GROWTH * self.stream.since_change, _PROMPT / self.stream.rate))
        )
        if run.setting.chosen:
            if leads := len(acquisition.leads):  # each shows the next, so the rest can wait
                size = min(size, max(leads, size // 4, self.batch))
            run.probe(self._probes(posterior, size))
        else:
            self.driver.drive(posterior, size)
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
        return bool(_MARGIN * np.mean(gaps) + np.std(gaps) < self.tolerance)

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

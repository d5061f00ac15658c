"""Sampling by whole trips: routes on which the edges worth a sample look cheaper."""

from typing import Any

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.costs.sampling import Posterior
from wayshift.costs.stream import Stream
from wayshift.loop.rules import ListedProbes
from wayshift.methods.baselines.backups import Follow
from wayshift.methods.repair.acquisition import Acquisition
from wayshift.methods.repair.faster_roads import promise
from wayshift.methods.repair.targets import Targets
from wayshift.methods.run import NOTHING, Run
from wayshift.planning.mdp import routing_mdp
from wayshift.planning.shortest_paths import walk

# A trip makes a detour for a sample if that saves as much over a horizon of later trips. Later
# trips refine noisy costs anyway, but would never come upon a change that lies off their way.
_TRIPS_TO_REFINE, _TRIPS_TO_FIND = 150, 600
_OF_A_SPELL = 0.35  # the longest horizon, as a share of the mean time between changes
_OF_A_WAIT = 0.3  # and of the time since the edge's last sample: the next look would find it too
_CHEAPEST = 0.3  # of its cost: the least to which the value of a sample brings an edge
_PROMISE = 0.95  # of its cost: what comes off an edge on which a faster road surely goes on


class Driver:
    def __init__(
        self, run: Run, stream: Stream, targets: Targets, acquisition: Acquisition
    ) -> None:
        self.run, self.stream, self.targets, self.acquisition = run, stream, targets, acquisition
        self._longest = _series_horizon(run)

    def drive(self, posterior: Posterior, size: int) -> None:
        """Take about this many samples."""
        run, costs = self.run, self._costs(posterior)
        trips = max(1, size * run.episodes // max(run.steps, 1))
        if run.task.anywhere:
            return self._drive_pairs(costs, trips)
        best = self.acquisition.solve(costs).best
        if run.task.slippery:
            best = routing_mdp(run.task, costs, posterior.slip or 0.01).solution.best
        run.play(self._announced_starts(best, trips), Follow(best), NOTHING, episodes=trips)

    def _costs(self, posterior: Posterior) -> Floats:
        """The mean costs less the value of a sample, which saturates so that none is negative."""
        acquisition, mean = self.acquisition, posterior.mean
        trips_a_sample = (self.run.episodes + 1) / (self.run.steps + 1)
        horizon = min(self._longest, _OF_A_SPELL * trips_a_sample / self.stream.rate)
        waited = _OF_A_WAIT * trips_a_sample * self.stream.waits
        finding, jammed = np.minimum(waited, horizon), acquisition.once_quicker
        jammed = jammed[np.isfinite(waited[jammed])]
        finding[jammed] = waited[jammed]  # a jam's end outlasts the changes elsewhere
        bonus = min(_TRIPS_TO_REFINE, horizon) * acquisition.refining()
        bonus += np.minimum(finding, _TRIPS_TO_FIND) * acquisition.detection
        room = mean - acquisition.hoped(_CHEAPEST * mean) + 1e-300
        costs = np.maximum(mean + room * np.expm1(-np.minimum(bonus, 50 * room) / room), 0)
        hoped = mean * (1 - _PROMISE * promise(posterior, acquisition.leads))
        return np.asarray(np.minimum(costs, hoped))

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


def _series_horizon(run: Run) -> float:
    """A run that follows an adaptation of the same budget is one of a series. The next will doubt
    all that this one has checked, so a look is of use for half a run on average."""
    if not run.sources:
        return np.inf
    earlier = run.sources[0].router.summary
    same = run.belief.samples > earlier.steps == run.setting.steps
    return earlier.episodes / 2 if same and earlier.method == "repair" else np.inf

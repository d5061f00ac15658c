"""Following a method through a sequence of changes: its regret, delays and false alarms.

All are read from the routes that it holds and drives, so they mean the same for every method.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.loop.tally import counts
from wayshift.methods.base import Method
from wayshift.methods.learning import adapt
from wayshift.methods.run import UNLIMITED, Run, Watcher
from wayshift.network.checks import check_range
from wayshift.planning.mdp import MDP, move_costs
from wayshift.router.router import Router
from wayshift.worlds.changing import ChangingSimulator

_SPACING, _CLOSEST = 0.1, 10  # between readings: this share of the steps since a change, or 10


@dataclass(frozen=True, eq=False)
class TrackedPhase:
    """The stretch from one change to the next."""

    start: int
    length: int
    steps: Ints  # since `start`: when the routes were read, from 0 on
    gaps: Floats  # at each reading; inf while an origin fails
    opened: float  # what the change added to the gap
    excess: float  # the true cost of the moves made, less `ideal`
    ideal: float  # the least cost of the progress that they made towards the goal
    paid: Floats  # at each reading: the excess so far

    @property
    def mean_gap(self) -> float:
        return float(np.average(self.gaps, weights=np.diff(self.steps, append=self.length)))

    def delay(self) -> float:
        """The steps until half of what the change opened is closed; inf if it never is."""
        closed = np.isfinite(self.gaps)
        if np.isfinite(self.opened):
            closed = self.gaps <= self.gaps[0] - self.opened / 2
        return float(self.steps[closed][0]) if closed.any() else np.inf

    def recovery(self, tolerance: float) -> float:
        """The steps until the gap is first within `tolerance`; inf if it never is."""
        return float(np.where(self.gaps <= tolerance, self.steps, np.inf).min())

    def false_alarms(self, tolerance: float) -> int:
        """How often the routes got worse by more than `tolerance` while the world stood still."""
        alarms, lowest, raised = 0, np.inf, False
        for gap in self.gaps:
            lowest = min(lowest, gap)
            was, raised = raised, gap > lowest + tolerance
            alarms += raised and not was
        return int(alarms)


@dataclass(frozen=True, eq=False)
class Tracking:
    """What `track` measured."""

    router: Router  # at the end
    phases: list[TrackedPhase]
    tolerance: float
    drove: bool  # it was given whole trips; probes have no regret

    @property
    def regret(self) -> float | None:
        """Dynamic regret: the cost of the trips over the least at each moment, minus 1."""
        return regret_of(self.phases) if self.drove else None

    @property
    def mean_gap(self) -> float:
        """Of the routes that it held, over the horizon."""
        gaps, lengths = zip(*((phase.mean_gap, phase.length) for phase in self.phases), strict=True)
        return float(np.average(gaps, weights=lengths))

    @property
    def delays(self) -> Floats:
        """The detection delay of each change that added more than `tolerance` to the gap."""
        return np.array([phase.delay() for phase in self.phases if phase.opened > self.tolerance])

    @property
    def false_alarms(self) -> int:
        return sum(phase.false_alarms(self.tolerance) for phase in self.phases)

    def __str__(self) -> str:
        found = self.delays[np.isfinite(self.delays)]
        delay = f", after a median of {np.median(found):,.0f} steps" if len(found) else ""
        rows = {
            "dynamic regret": self.regret is not None and f"{self.regret:.3%}",
            "mean gap": f"{self.mean_gap:.3%}",
            "detected": f"{len(found)} of {len(self.delays)} changes that mattered{delay}",
            "false alarms": str(self.false_alarms),
        }
        return "\n".join(f"{label + ':':<18}{text}" for label, text in rows.items() if text)


def regret_of(phases: Iterable[TrackedPhase]) -> float:
    """The dynamic regret over some phases; inf if their trips made no progress."""
    excess, ideal = np.sum([(phase.excess, phase.ideal) for phase in phases], axis=0)
    return float(excess / ideal) if ideal > 0 else np.inf if excess else 0.0


def track(
    router: Router,
    world: ChangingSimulator,
    method: str | Method | None = None,
    steps: int | None = None,
    seed: int = 0,
    *,
    starts: str = "demand",
    session: int | None = None,
    tolerance: float = 0.01,
) -> Tracking:
    """Let a method take `steps` samples of a changing world, and judge it at every moment.

    The method adapts anew from its last router whenever it stops, and after `session` steps at
    the latest. By default the last phase is as long as the others on average.
    """
    if not isinstance(router, Router) or not isinstance(world, ChangingSimulator):
        raise InputError("track takes a Router, and then a ChangingSimulator.")
    if router.goal is None or router.demand is not None:
        raise InputError("track needs a router with a goal, and with no demand.")
    if steps is None and len(world.times) < 2:
        raise InputError("With fewer than two changes, track needs steps.")
    steps = world.times[-1] * len(world.times) // (len(world.times) - 1) if steps is None else steps
    check_range("steps", steps, 1, UNLIMITED, whole=True)
    check_range("session", steps if session is None else session, 1, UNLIMITED, whole=True)
    check_range("seed", seed, 0, 2**64, whole=True)
    check_range("tolerance", tolerance, 0, 10)
    referee, seeds = _Referee(world, steps), np.random.default_rng(seed)
    while left := steps - referee.offset:
        budget, own_seed = min(left, session or left), int(seeds.integers(2**63))
        now = world.after(referee.offset)
        router = adapt(router, now, method, budget, own_seed, starts=starts, watchers=[referee])
        if not router.steps:
            raise InputError(f"{router.summary.method} took no sample: {router.summary.stopped}.")
        referee.end_session()
    return Tracking(router, referee.phases, tolerance, starts == "demand")


class _Referee(Watcher):
    """Reads the true gap on a grid that starts afresh at each change, and prices every move.

    A move from s to s' loses cost + V(s') - V(s), for the present least costs to go V. Over a
    trip that sums to its cost less the least, and it is defined for a trip cut by a change.
    """

    def __init__(self, world: ChangingSimulator, steps: int) -> None:
        self.phases: list[TrackedPhase] = []
        self.offset = 0  # the steps of earlier sessions
        self._world = world
        self._spans = pairwise(sorted({0, steps, *(time for time in world.times if time < steps)}))
        self._start, self._end, self._next = 0, 0, 0
        self._readings: list[tuple[int, float, float]] = []
        self._opened, self._priced = 0.0, np.zeros(2)
        self._counted: Floats | float = 0.0
        self._truth: MDP
        self._run: Run

    def due(self, run: Run) -> tuple[int, int]:
        self._run = run
        return self._next - self.offset, UNLIMITED

    def look(self, run: Run) -> None:
        now = self.offset + run.steps
        if now == self._end and not self._turn(run):
            self._next = UNLIMITED
            return
        self._price(run)
        self._readings.append((now - self._start, _gap(self._truth, run), self._priced[0]))
        self._next = min(now + max(_CLOSEST, int(_SPACING * (now - self._start))), self._end)

    def end_session(self) -> None:
        self._price(self._run)
        self.offset, self._counted = self.offset + self._run.steps, 0.0

    def _turn(self, run: Run) -> bool:
        """Close the phase, and begin the next if there is one."""
        if self._readings:
            self._price(run)
            steps, gaps, paid = map(np.array, zip(*self._readings, strict=True))
            when = self._start, self._end - self._start
            excess, ideal = self._priced.tolist()
            self.phases.append(TrackedPhase(*when, steps, gaps, self._opened, excess, ideal, paid))
        else:
            self._truth = self._world.usual.truth(run.task)
        if (span := next(self._spans, None)) is None:
            return False
        before = _gap(self._truth, run)
        self._start, self._end = span
        self._truth = self._world.at(self._start).truth(run.task)
        self._opened = _gap(self._truth, run) - before if np.isfinite(before) else 0.0
        self._readings, self._priced = [], np.zeros(2)
        return True

    def _price(self, run: Run) -> None:
        """Add the moves made since the last call to the phase's excess and ideal cost."""
        task, value, count = run.task, self._truth.solution.value, counts(run.tally).copy()
        moves, self._counted = count - self._counted, count
        pairs = np.flatnonzero(moves)
        progress = value[task.next[pairs]] - value[task.layout.source[pairs]]
        loss = move_costs(task, self._truth.costs)[pairs] - progress
        self._priced += moves[pairs] @ loss, moves[pairs] @ progress


def _gap(truth: MDP, run: Run) -> float:
    gap = truth.gap(run.table.best)
    return np.inf if gap.failed else gap.gap

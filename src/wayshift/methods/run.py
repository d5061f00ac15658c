"""One call of `learn` or `adapt` as a method sees it: a task, a budget, and the episode loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR, Floats, Ints, aligned
from wayshift.core.errors import InputError
from wayshift.core.random import stream
from wayshift.costs.model import CostModel
from wayshift.costs.sampling import Posterior
from wayshift.costs.splitting import RowSums
from wayshift.costs.statistics import Statistics
from wayshift.costs.stream import Stream
from wayshift.loop.episodes import CLOCK, EPISODE, EXHAUSTED, FAILED, Limits, Nothing, run_episodes
from wayshift.loop.q_table import QTable, rescan_all
from wayshift.loop.rules import ListedProbes, UniformStarts
from wayshift.loop.tally import OUTCOME, SUMS, OutcomeTally, Tally
from wayshift.methods.source import Source
from wayshift.planning.mdp import Solution
from wayshift.planning.task import Task
from wayshift.router.statistics import slips_seen, statistics_of_tally
from wayshift.worlds.base import Sampler

UNLIMITED = 2**62
NOTHING = Nothing()
_LOG_LENGTH = 2048
_SLICE = 0.05  # seconds between the loop's returns to Python, where Ctrl-C is heard


class Watcher:
    """Looks on while a run goes. Watching changes no result."""

    wants_episodes = False  # set it to have `on_episodes` called
    wants_estimates = False  # set it to have the gap estimated even where the method need not

    def due(self, run: "Run") -> tuple[int, int]:
        """The step count and the episode count at which to `look` next, whichever is first."""
        return UNLIMITED, UNLIMITED

    def look(self, run: "Run") -> None:
        """Called when due. `run.table.best` is the policy. Call `run.halt` to end the run."""

    def on_episodes(self, rows: NDArray[Any]) -> None:
        """Called with the EPISODE records finished since the last call."""

    def on_progress(self, run: "Run") -> None:
        """Called many times a second."""

    def on_estimate(self, run: "Run", gap: float) -> None:
        """Called when the method estimates its own gap."""

    def on_scores(self, scores: Floats) -> None:
        """Called once by a method that reuses policies, with the array in which it keeps each W."""


@dataclass(frozen=True)
class Setting:
    """What the caller and the world allow."""

    steps: int = UNLIMITED
    episodes: int = UNLIMITED
    chosen: bool = True  # the method may start anywhere, and probe
    origins: Ints | None = None  # the states that episodes start in; None leaves it to the world
    episode_length: int | None = None  # the world's own limit
    own_starts: bool = False  # the world can pick a start itself


class Run:
    """A method reads the task and earlier knowledge here, and takes samples through `play`."""

    def __init__(
        self,
        task: Task,
        belief: CostModel,
        sources: Sequence[Source],
        setting: Setting,
        seed: np.random.SeedSequence,
        watchers: Sequence[Watcher] = (),
    ) -> None:
        self.task, self.belief, self.sources, self.setting = task, belief, sources, setting
        self.sampler: Sampler | None = None  # None if there is nothing to sample
        self.rng = stream(seed)  # for kernels
        self.random = np.random.default_rng(seed)
        self.halted: str | None = None
        self.notes: list[str] = []  # what the method has to say, for the summary
        self.estimated_gap: float | None = None
        self.estimates = belief.mean  # by edge: the costs that the method plans on
        states, pairs = len(task.layout.node), len(task.layout.edge)
        first, best = task.layout.first, np.full(states, NO_PAIR)
        in_fours = pairs == 4 * states and bool(np.all(np.diff(first) == 4))
        self.table = QTable(first, np.empty(0), np.zeros(states), best, in_fours)
        self.tally: Tally | OutcomeTally = Tally(np.zeros(pairs, SUMS))
        if task.random_moves:
            room = np.zeros(1024, OUTCOME)
            latest, used = np.full(pairs, -1, np.int32), np.zeros(1, np.int64)
            self.tally = OutcomeTally(self.tally.sums, latest, room, used)
        self._clock, self._log = np.zeros(1, CLOCK), np.zeros(_LOG_LENGTH, EPISODE)
        self._clock["state"] = -1
        self._watchers = watchers
        self.stream: Stream | None = None
        self._due: list[tuple[int, int]] = []
        self._slice = 16  # steps
        self.steps = self.episodes = 0

    @property
    def open_ended(self) -> bool:
        """No budget was given, so the method must stop by its own rule."""
        return self.setting.steps == self.setting.episodes == UNLIMITED

    @property
    def spent(self) -> str | None:
        """Why no more samples may be taken, or None."""
        if self.steps >= self.setting.steps:
            return "the budget of steps is spent"
        if self.episodes >= self.setting.episodes:
            return "the budget of episodes is spent"
        return self.halted

    @property
    def gain(self) -> float:
        """W: the mean discounted return of the episodes so far; NaN before the first."""
        return float(self._clock[0]["gain"]) / self.episodes if self.episodes else np.nan

    @property
    def estimates_watched(self) -> bool:
        """If not, a method need not `report`."""
        return any(watcher.wants_estimates for watcher in self._watchers)

    def halt(self, why: str) -> None:
        self.halted = why

    def use_values(self, q: Floats) -> None:
        """Make `q` the table's action values. Pairs that the task rules out become -inf."""
        self.table = self.table._replace(q=aligned(np.where(self.task.usable, q, -np.inf)))
        rescan_all(self.table, self.rng)
        self.table.value[self.task.terminal] = 0.0

    def use_plan(self, solution: Solution) -> None:
        """Make a planned solution the table's values and policy."""
        self.table.value[:], self.table.best[:] = solution

    def starts(self) -> Any:
        """The plain rule for starts: uniform over the origins, or left to the world."""
        return NOTHING if self.setting.origins is None else UniformStarts(self.setting.origins)

    def statistics(self) -> Statistics:
        """What this run has seen of each edge."""
        return statistics_of_tally(self.task, self.tally)

    def outcomes(self) -> NDArray[Any]:
        """What this run has seen of each pair. Only a task with random moves keeps that."""
        assert isinstance(self.tally, OutcomeTally)
        return self.tally.seen

    def posterior(self) -> Posterior:
        """All that this run's samples say about the edges so far.

        If the method has set `stream`, each call ends one of its rounds, and the network may have
        changed between any two. Otherwise the samples are one batch.
        """
        stream, measured = self.stream or self.new_stream(), self.sampler and self.sampler.measured
        if measured:
            edges, costs = (np.array(part[stream.samples : len(measured[0])]) for part in measured)
            stream.add(RowSums(edges.astype(np.int32), costs[:, None] ** np.arange(3.0)))
        else:
            stream.catch_up(self.statistics())
        return stream.posterior(slips_seen(self.task, self.tally))

    def new_stream(self) -> Stream:
        sampler = self.sampler or Sampler(None)
        return Stream(self.belief, sampler.measured is not None, sampler.replayed)

    def revised(self) -> CostModel:
        """The cost model given this run's samples."""
        return self.belief if self.task.rewards or not self.steps else self.posterior().model

    def report(self, gap: float) -> None:
        """State the method's own estimate of the gap: inf while it knows an origin to fail."""
        self.estimated_gap = gap
        for watcher in self._watchers:
            watcher.on_estimate(self, gap)

    def show_scores(self, scores: Floats) -> None:
        """Hand watchers the array in which the method keeps the score of each policy."""
        for watcher in self._watchers:
            watcher.on_scores(scores)

    def announce(self, pairs: Ints | list[int]) -> Ints:
        """Tell the world which pairs come next, as far as the budget goes. Returns those."""
        assert self.sampler
        afforded = np.array(pairs[: self.setting.steps - self.steps], np.uint32)
        self.sampler.policy = self.table.best
        self.sampler.expect(afforded)
        return afforded

    def probe(self, pairs: Ints, learner: Any = NOTHING) -> bool:
        """Take one step on each pair, as far as the budget goes. Returns whether any is left."""
        pairs = self.announce(pairs)
        starts = ListedProbes(self.task.layout.source[pairs], pairs, np.zeros(1, np.int64))
        return self.play(starts, NOTHING, learner)

    def play(
        self,
        starts: Any,
        actor: Any,
        learner: Any,
        *,
        steps: int = UNLIMITED,
        episodes: int = UNLIMITED,
        length: int | None = None,
        discount: float | None = None,
        before_look: Callable[[], None] | None = None,
    ) -> bool:
        """Run the loop for this many more steps or episodes. Returns whether budget is left.

        An episode cut short by `steps` goes on in the next call. `length` caps each episode; by
        default at the world's limit, or else at the number of states and at least 100.
        `before_look` brings `table.best` up to date for a watcher, if the learner does not.
        """
        assert self.sampler
        self.sampler.policy = self.table.best
        if self.sampler.steady and not self.steps and isinstance(self.tally, Tally):
            self.tally = self.tally._replace(repeats=np.zeros(len(self.tally.sums), np.int64))
        last_step = min(self.steps + steps, self.setting.steps)
        last_episode = min(self.episodes + episodes, self.setting.episodes)
        length = length or self.setting.episode_length or max(100, len(self.task.states))
        discount = float(self.task.discount if discount is None else discount)
        logging = any(watcher.wants_episodes for watcher in self._watchers)
        self._due = self._due or [watcher.due(self) for watcher in self._watchers]
        self._look(before_look)
        while self.steps < last_step and self.episodes < last_episode and not self.halted:
            step_limit = min(last_step, self.steps + self._slice, *(s for s, _ in self._due))
            most = self.episodes + _LOG_LENGTH - 1 if logging else self.episodes + 2 * self._slice
            episode_limit = min([last_episode, most, *(e for _, e in self._due)])
            limits = Limits(int(step_limit), int(episode_limit), int(length), discount)
            status = self._advance(starts, actor, learner, limits, logging)
            self._look(before_look)
            if status == EXHAUSTED:
                break
        return not self.spent

    def _advance(self, starts: Any, actor: Any, learner: Any, limits: Limits, logging: bool) -> int:
        assert self.sampler
        steps, episodes, began = self.steps, self.episodes, time.perf_counter()
        books = self.table, self.tally, self._clock, self._log
        try:
            status = run_episodes(
                self.sampler.part, starts, actor, learner, *books, limits, self.rng
            )
        finally:
            self.steps, self.episodes = self._clock[0].item()[:2]
        if self.steps - steps == self._slice:
            pace = _SLICE / (time.perf_counter() - began)
            self._slice = max(1, int(self._slice * min(pace, 8)))
        tally = self.tally
        if isinstance(tally, OutcomeTally) and tally.used[0] == len(tally.outcomes):
            grown = np.concatenate([tally.outcomes, np.zeros_like(tally.outcomes)], dtype=OUTCOME)
            self.tally = tally._replace(outcomes=grown)
        for watcher in self._watchers:
            if logging and watcher.wants_episodes and self.episodes > episodes:
                watcher.on_episodes(self._log[np.arange(episodes, self.episodes) % _LOG_LENGTH])
            watcher.on_progress(self)
        if status == FAILED:
            raise self.sampler.error or KeyboardInterrupt
        if self.steps == steps and self.episodes > episodes + 10_000:
            raise InputError("Episodes end before their first step: the world gives no samples.")
        return status

    def _look(self, before: Callable[[], None] | None) -> None:
        for at, (steps, episodes) in enumerate(self._due):
            if self.steps >= steps or self.episodes >= episodes:
                if before:
                    before()
                self._watchers[at].look(self)
                steps, episodes = self._watchers[at].due(self)
                self._due[at] = max(steps, self.steps + 1), max(episodes, self.episodes + 1)

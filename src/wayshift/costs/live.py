"""Live reports: each updates its own edge at once, and now and then all terms are refitted."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import bound, kernel
from wayshift.costs.failures import attempt
from wayshift.costs.filtering import adopt_if_lasting, advance, traverse
from wayshift.costs.forecast import Forecast, publish, shift_at
from wayshift.costs.logs import begin_timeline, refit_due
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Trips
from wayshift.costs.replay import replay
from wayshift.costs.state import FREE
from wayshift.costs.weekly import plus_weekly

Pending = dict[int, list[tuple[float, float]]]  # by edge: times and costs

UNDATED, TIME_OF_DAY, DATED, LATE, FAILED = range(5)
_STEP = 60.0  # seconds: fading costs are brought up to date this often
_SLIGHT = 1e-3  # the probability of an incident below which its fading is not followed


@kernel
def _report(
    forecast: Forecast, edge: int, cost: float, time: float, clock: float, kind: int
) -> None:
    """For a report with no date, `time` is the present or the next such time of day."""
    state, prior = forecast.states[edge], forecast.prior
    attempt(forecast.attempts[edge], prior, clock, 1.0, kind == FAILED, cost)
    if kind < LATE:
        y = math.log(cost) if cost > 0 else FREE
        y -= shift_at(forecast, edge, time) if kind != UNDATED else 0.0
        if kind == UNDATED and time > state.time > -np.inf:
            advance(state, prior, time)
        traverse(state, prior, max(y, FREE), time, kind == DATED, 1.0)
        adopt_if_lasting(state)


class LiveCosts:
    """Alters a model in place. `mean` and `variance` catch up with the reports on `refresh`."""

    def __init__(self, model: CostModel) -> None:
        self.model = model
        self._rows: Pending = defaultdict(list)
        self._failures: Pending = defaultdict(list)
        self._pending = self._burst = 0  # rows not yet stored, and rows since the last refresh
        self._touched: set[int] = set()
        self._late: set[int] = set()
        self._fading: Ints  # the edges whose cost changes as time passes
        self._recent: set[int]  # and those reported on since that was last brought up to date,
        self._published: tuple[float, float]  # at this time and this lead
        self._has_failures: bool
        self._bind()

    def observe(
        self, edge: int, cost: float, time: float | None, dated: bool, failed: bool
    ) -> bool:
        """Take in a report. Returns False if it is a dated one that the model already has."""
        model, kind = self.model, UNDATED if time is None else TIME_OF_DAY
        if dated and time is not None:
            if model.now == -math.inf or model.timeline is None:
                self._begin(time)
            kind, clock = self._file(edge, cost, round(time, 3), failed), time + model.lead
            if kind < 0:
                return False
            model.now = max(model.now, time)
        else:
            model.lead += self._tick
            clock = model.clock
        self._report(
            edge, cost, model.now if time is None else time, clock, FAILED if failed else kind
        )
        model.samples += 1
        model.exact, self._has_failures = False, self._has_failures or failed
        self._touched.add(edge)
        if not dated and not failed and (timeline := model.timeline) is not None:
            timeline.anchor.states[edge], timeline.anchor.time[edge] = model.states[edge], model.now
        return True

    def refresh(self) -> Ints:
        """Bring the costs up to date. Returns the edges whose mean has moved."""
        model, timeline = self.model, self.model.timeline
        if timeline is not None and (self._pending or self._late):
            unfitted, burst = len(timeline) + self._pending - timeline.fitted, self._burst
            self._burst = 0
            alone = timeline.start is not None and timeline.rows.vehicles is None
            if refit_due(model, unfitted, burst) or (self._late and not alone):
                self.store()
                model.refit()
                self._touched, self._late = set(), set()
                self._bind()
                return model.publish()
            if self._late:
                self._replay(np.array(sorted(self._late)))
        touched = np.fromiter(self._touched, np.int64, len(self._touched))
        self._touched.clear()
        edges = touched = model.with_twins(touched)
        if model.timeline is not None or self._has_failures:
            self._recent.update(touched.tolist())
            since = self._published
            if model.now - since[0] >= _STEP or (
                self._has_failures and model.lead - since[1] >= _STEP
            ):
                recent, self._recent = np.fromiter(self._recent, np.int64), set()
                edges = np.union1d(self._fading, recent)
                self._fading, self._published = self._still_fading(edges), (model.now, model.lead)
        return edges[: publish(self.forecast, edges, model.now, model.mean, model.variance)]

    @property
    def forecast(self) -> Forecast:
        return self._forecast._replace(lead=self.model.lead)

    def store(self) -> None:
        """Move the dated reports into the model's timeline."""
        if (timeline := self.model.timeline) is not None and (self._rows or self._failures):
            rows = timeline.rows.merged(_as_trips(self._rows))[0]
            failures = timeline.failures.merged(_as_trips(self._failures))[0]
            self.model.timeline = replace(timeline, rows=rows, failures=failures)
            self._rows.clear()
            self._failures.clear()
            self._pending = 0

    def _begin(self, time: float) -> None:
        model = self.model
        timeline = begin_timeline(model, time, model.adopt_unit("s"))
        model.timeline = replace(timeline, calendar=True)
        self._bind()

    def _file(self, edge: int, cost: float, time: float, failed: bool) -> int:
        """Keep a dated report. Returns its kind, or -1 if it is known."""
        timeline = self.model.timeline
        assert timeline is not None
        kept, history = (
            (self._failures, timeline.failures) if failed else (self._rows, timeline.rows)
        )
        latest = time if failed else max(self._times.item(edge), timeline.anchor.time.item(edge))
        if time <= latest and ((time, cost) in kept[edge] or history.holds(edge, time, cost)):
            return -1
        kept[edge].append((time, cost))
        self._pending, self._burst = self._pending + (not failed), self._burst + (not failed)
        if time < latest:
            self._late.add(edge)
            return LATE
        return DATED

    def _replay(self, edges: Ints) -> None:
        """Run the filter again through all the rows of these edges."""
        model, timeline = self.model, self.model.timeline
        assert timeline is not None and timeline.start is not None
        pending = _as_trips(
            {at: self._rows.get(edge, []) for at, edge in enumerate(edges.tolist())}
        )
        series = timeline.rows.take(edges).merged(pending)[0].logs()
        series = plus_weekly(series._replace(edges=edges[series.edges]), timeline.weekly, -1)
        replay(
            series,
            timeline.anchor,
            timeline.start,
            model.prior,
            model.states,
            np.empty(0, np.float32),
        )
        self._late.clear()

    def _still_fading(self, edges: Ints) -> Ints:
        """Those whose cost changes as time passes."""
        states, failed = self.model.states, self.model.attempts["usual_failed"][edges] > 0
        return edges[failed | (states["short"][edges] + states["long"][edges] > _SLIGHT)]

    def _bind(self) -> None:
        model = self.model
        self._forecast, self._tick, self._times = model.forecast(), model.tick, model.states["time"]
        self._report: Callable[..., None] = bound(
            _report, self._forecast, then=[0, 0.0, 0.0, 0.0, 0]
        )
        self._fading = self._still_fading(np.arange(len(model.mean)))
        self._published, self._recent = (model.now, model.lead), set()
        self._has_failures = bool(model.attempts["usual_failed"].any())

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not alter our arrays, and machine code cannot be pickled."""
        return {name: part for name, part in vars(self).items() if name != "_report"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()


def _as_trips(pending: Pending) -> Trips:
    edge = np.repeat(np.fromiter(pending, np.int32), [len(rows) for rows in pending.values()])
    rows: Floats = np.array([row for rows in pending.values() for row in rows]).reshape(-1, 2)
    return Trips(edge, rows[:, 1].copy(), rows[:, 0].copy())

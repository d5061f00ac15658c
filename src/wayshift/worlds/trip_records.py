"""From the rows of a log to what a learner may conclude from them."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from wayshift.formats.trips import EXAMPLES, Log, Skipped, Trips
from wayshift.kernels.arrays import Flags, Floats, Ints
from wayshift.kernels.trips import add_rows
from wayshift.network.ids import spell
from wayshift.network.network import Network
from wayshift.worlds.base import ByPeriod, Inferred, Record, Sums
from wayshift.worlds.trip_screen import find_absurd
from wayshift.worlds.trip_timeline import Present, Shifts, Timeline, in_order

_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Recorder:
    log: Log
    network: Network
    expected: Floats  # by edge: what the learner believes it costs
    periods: int

    def of_traversals(self, trips: Trips) -> Record:
        """Timed traversals come from `in_order`."""
        steps, sums = len(trips), self._sums(trips)
        ordered = trips.time is not None and self.log.dated
        absurd = find_absurd(trips.edge, trips.cost, sums[0].astype(int), self.expected, ordered)
        absurd = absurd[:0] if self.log.exact else absurd
        notes = self._absurd_note(trips, absurd)
        if len(absurd):
            sums = self._sums(trips, absurd)
        if trips.time is None or len(absurd) == steps:
            return Record(steps, sums, sums, notes)
        if len(absurd):
            trips = trips.take(_all_but(absurd, steps))
        timeline = Timeline(trips, self.periods, self.expected)
        shifts = timeline.shifts() if self.log.dated else timeline.unshifted()
        present = timeline.present(shifts)
        count, total, squares = present.sums.sum(axis=2)
        spread = np.maximum(count * squares / np.maximum(total**2, 1e-200), 1)
        evidence = self._evidence(timeline.edges, present.rows, present.level, spread - 1)
        notes += self._shift_notes(timeline, shifts, present.common)
        by_period = self._by_period(timeline, present) if self.periods > 1 else None
        return Record(steps, sums, evidence, notes, by_period)

    def of_paths(self, trips: Trips) -> Record:
        """Trips with only a total duration."""
        from wayshift.worlds.trip_paths import PathStudy  # it needs SciPy

        steps, absurd = len(trips), PathStudy(trips, self.expected, self.log.seconds).absurd()
        notes = self._absurd_note(trips, absurd)
        trips = trips.take(_all_but(absurd, steps))
        if not len(trips):
            return Record(steps, self._sums(trips), self._sums(trips), notes)
        study = PathStudy(trips, self.expected, self.log.seconds)
        found = study.infer(self.periods, self.log.dated)
        edges, fit, by_period = study.edges, found.fit, None
        if found.shifts:
            notes += self._shift_notes(*found.shifts, found.common)
        if trips.time is not None and self.periods > 1:
            timeline = Timeline(
                in_order(found.present, len(self.expected)), self.periods, self.expected
            )
            by_period = self._by_period(timeline, timeline.present(timeline.unshifted()))
            # Each edge has been given the whole trip's ratio, which is steadier than its own.
            by_period = replace(by_period, weight=by_period.weight * steps / len(trips.edge))
        rows = np.maximum((fit.noise * fit.mean) ** 2 / fit.variance, 0.01)
        spread = fit.noise**2 * (1 - 1 / np.maximum(rows, 1))
        evidence = self._evidence(edges, rows, fit.mean, spread)
        inferred = Inferred(edges, fit.mean, fit.variance, fit.spread)
        return Record(steps, self._sums(found.seen), evidence, notes, by_period, inferred)

    def _sums(self, trips: Trips, skip: Ints = _NO_ROWS) -> Sums:
        sums = np.zeros((len(self.expected), 3))
        add_rows(trips.edge, trips.cost, skip, sums)
        return sums[:, 0].copy(), sums[:, 1].copy(), sums[:, 2].copy()

    def _evidence(self, edges: Ints, rows: Floats, mean: Floats, spread: Floats) -> Sums:
        """The sums of so many rows with this mean and this relative variance."""
        sums = np.zeros((3, len(self.expected)))
        sums[:, edges] = rows, rows * mean, mean**2 * (rows + spread * rows * (rows > 1))
        return sums[0], sums[1], sums[2]

    def _by_period(self, timeline: Timeline, present: Present) -> ByPeriod:
        cost = present.sums[1] / np.maximum(present.sums[0], 1e-100)
        weight = timeline.weights(present.sums)
        return ByPeriod(
            timeline.edges, cost, weight, present.exposure, self.log.seconds, self.log.timezone
        )

    def _absurd_note(self, trips: Trips, rows: Ints) -> tuple[str, ...]:
        if not len(rows):
            return ()
        worst = rows[np.argsort(-trips.cost[rows], kind="stable")[:EXAMPLES]]
        where = "on edge" if trips.first is None else "from edge"
        edges = self.network.edges.take(
            trips.edge[worst if trips.first is None else trips.first[worst]]
        )
        examples = (
            f"{trips.cost[row]:g} {where} {spell(edge)}"
            for row, edge in zip(worst, edges, strict=True)
        )
        return (
            str(
                Skipped(
                    "an absurd duration that no other rows bear out", len(rows), tuple(examples)
                )
            ),
        )

    def _shift_notes(self, timeline: Timeline, shifts: Shifts, common: float) -> tuple[str, ...]:
        notes = []
        if len(own := np.flatnonzero(shifts.own)):
            edges = self.network.edges.take(timeline.edges[own[:EXAMPLES]])
            moments = map(_moment, timeline.time[shifts.since[own]])
            examples = "; ".join(map("{} at {}".format, map(spell, edges), moments))
            notes.append(
                f"A lasting shift outweighs older rows on {len(own):,} edge(s), such as {examples}."
            )
            if not timeline.days:
                notes.append(
                    "A log of a day or less cannot tell a shift from a time of day: routes with a "
                    "departure time use each period as logged, and others the latest costs."
                )
        if shifts.common is not None:
            notes.append(
                f"Costs in general shifted by {common - 1:+.0%} at {_moment(shifts.common)}."
            )
        return tuple(notes)


def _moment(seconds: float) -> str:
    if not 1e8 < seconds < 1e11:
        return f"{seconds:.0f} s"
    return f"{datetime(1970, 1, 1) + timedelta(seconds=seconds):%Y-%m-%d %H:%M}"


def _all_but(rows: Ints, count: int) -> Flags:
    kept = np.ones(count, bool)
    kept[rows] = False
    return kept

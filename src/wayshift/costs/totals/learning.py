"""Fitting a set of totals, by turns with the paths that are latent (stochastic EM)."""

import math

import numpy as np
from scipy import sparse

from wayshift.core import progress
from wayshift.core.arrays import Reals
from wayshift.costs.known import Known
from wayshift.costs.shared import first_factor
from wayshift.costs.state import FREE, States
from wayshift.costs.totals.basis import Coefficients, Terms
from wayshift.costs.totals.fit import Fit
from wayshift.costs.totals.route_choice import PATHS
from wayshift.costs.totals.rows import Totals
from wayshift.costs.totals.samples import Clock, Mixtures, SampleBuilder
from wayshift.costs.totals.terms import (
    Cells,
    MapTerms,
    Term,
    calendar_terms,
    column,
    indicator,
    week_terms,
)

_SOME = 20_000  # trips that are enough to settle the paths and the variances
_ROUNDS, _STEPS = 3, 2  # of choosing paths before the last; and Gauss-Newton steps in each
_LAST_STEPS, _WORK = (3, 30), 2_000_000  # and in the last: as many as visit this many edges
_MOST_PATHS = 200_000  # with more, each trip has fewer
_OVERHEAD = 0.1  # of a typical trip's duration, before any data
_OWN, _DRIFT = 0.15, 0.05  # deviations of an edge's own level, and of a change in it
_SHIFT = 0.05  # and that of a shift of all levels, where they were known


def expected_costs(states: States) -> Reals:
    """By edge: its cost when calm, and above 0, since a free edge may turn out not to be."""
    cost = np.exp(states["level"] + (states["noise"] + states["level_variance"]) / 2)
    priced = states["level"] > FREE + 20
    return np.where(priced, cost, 0.01 * cost[priced].mean() if priced.any() else 1.0)


class Learner:
    """`costs` and `overhead` are what the fitted tables multiply."""

    def __init__(self, known: Known, totals: Totals, clock: Clock) -> None:
        self.known, self.totals, self.clock = known, totals, clock
        self.builder = SampleBuilder(totals, known.scales, clock)
        self.costs = expected_costs(known.states)
        self.overhead = known.prior.overhead or _OVERHEAD * float(np.median(totals.cost))
        self.some = np.linspace(0, len(totals) - 1, min(len(totals), _SOME)).astype(int)
        self.fit: Fit

    def learn(self) -> bool:
        """Returns False if no trip has a path."""
        totals, rounds = self.totals, _ROUNDS if self.totals.ends else 1
        found = self.builder.mixtures(self.some, self.costs, PATHS, 0)
        if not len(found.owner):
            return False
        self._begin(found)
        for turn in range(1, rounds + 1):
            progress.report(turn - 1, rounds + 1, "fitting the trips")
            self.use(found)
            self.fit.improve(_STEPS * _ROUNDS // rounds, False)
            rows = self.some if turn < rounds else np.arange(len(totals))
            each = int(np.clip(_MOST_PATHS // len(rows), 1, PATHS))
            found = self.builder.mixtures(rows, self.fitted_costs(), each, turn)
        progress.report(rounds, rounds + 1, "fitting the trips")
        self.use(found)
        self.fit.improve(int(np.clip(_WORK // len(found.paths.edge), *_LAST_STEPS)), True)
        return True

    def use(self, found: Mixtures, measured: bool = True) -> None:
        self.fit.use(self.builder.sample(found, self.costs, self.overhead, measured))

    def fitted_costs(self) -> Reals:
        """By edge, in the last window and with no term in time."""
        levels = self.fit.coefficients.levels(self.fit.values, len(self.builder.cuts))
        return np.asarray(self.costs * np.exp(levels))

    def _begin(self, found: Mixtures) -> None:
        known, (paths, owner) = self.known, found
        ratio = np.log(np.maximum(self.totals.cost[owner], 1e-30) / paths.along(self.costs))
        factor, deviation = first_factor(known, ratio, np.full(len(ratio), known.prior.noise))
        self.costs *= math.exp(factor)
        uses = np.bincount(paths.edge, minlength=len(self.costs)) * (len(self.totals) / len(owner))
        terms = self._terms(uses, deviation)
        self.fit = Fit(Coefficients(terms), known.variance(slice(None)))

    def _quietness(self) -> Reals:
        """By edge: minus the log of its recorded paths, which is 0 on average along them.

        The count is raised by half the mean, since a slow road can lose no more than all its trips.
        """
        if not (paths := self.totals.paths):
            return np.zeros(len(self.costs))
        uses = np.bincount(paths.edge, minlength=len(self.costs))
        busy = np.log(uses + uses.mean() / 2)
        return np.asarray(np.average(busy, weights=uses) - busy)

    def _terms(self, uses: Reals, factor_deviation: float | None) -> Terms:
        """The terms of the levels bear on each edge as far as it is still unknown."""
        known, clock, on_map = self.known, self.clock, MapTerms(self.known.scales)
        unknown = np.minimum(known.states["level_variance"] / known.prior.spread, 1) ** 0.5
        levels = on_map.levels(known.trends(slice(None))[1].clip(-5, 5), self._quietness())
        own = indicator(np.arange(len(uses)))
        first = [
            Term(on_map.everywhere, factor_deviation or _SHIFT, not factor_deviation),
            *(
                Term(sparse.diags_array(unknown) @ term.matrix, term.deviation, known.informed)
                for term in levels
            ),
            *on_map.changes() * known.informed,
            Term(own, _DRIFT, True) if known.informed else Term(own, _OWN),
        ]
        week, calendar = (
            week_terms(clock.periods, clock.calendar),
            calendar_terms(self.builder.hours, clock.calendar),
        )
        if not (timed := self.totals.time.any()):
            week, calendar = [Term(week[0].matrix, 0.0)], [Term(calendar[0].matrix, 0.0)]
        overhead, detour = (column(unit) for unit in np.eye(2))
        return Terms(
            first,
            [*on_map.changes(), Term(own, _DRIFT, True)],
            len(self.builder.cuts) + 1,
            Cells(on_map, uses) if timed else None,
            week,
            calendar,
            [Term(overhead, 0.2 if known.prior.overhead else 1.0), Term(detour, 0.7)],
        )

"""The cost model as the samples of one run come in, while the network may go on changing.

The rows are cut into batches at the change points found so far, and each batch revises the model
that the one before it left. The last change point is judged afresh in every round, and may move or
be withdrawn. It is final once another follows it.
"""

from dataclasses import dataclass, replace

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.common_noise import CommonNoise
from wayshift.costs.model import CostModel, Slips
from wayshift.costs.prior import Prior
from wayshift.costs.sampling import Estimator, Posterior
from wayshift.costs.screening import Batch, screened
from wayshift.costs.splitting import Expected, RowSums, log_bayes_factors, misfit, tempering
from wayshift.costs.state import log_cost
from wayshift.costs.statistics import Statistics

_WATCHED = 3000.0  # samples that the rate of change known before the run counts for
_SHOWN = 10.0  # the long delays that lone rows show, for each that the scatter of many does
_CLEAR = 2.0  # the posterior odds from which a change point is taken


@dataclass(eq=False)
class _Segment:
    """The rows from one change point on."""

    first: int  # row
    estimator: Estimator
    posterior: Posterior | None = None  # as last fitted


class Stream:
    def __init__(self, model: CostModel, measured: bool, replayed: bool = False) -> None:
        """`measured` rows are single traversals in their true order, and may be wrongly recorded.
        Other rows are sums over a round. `replayed` rounds go through one scenario again and
        again, so they have no change points."""
        self._measured, self._rows = measured, RowSums(np.zeros(0, np.int32), np.zeros((0, 3)))
        self._rounds = np.zeros(0, int)  # the first row of each
        self._segments = [_Segment(0, Estimator(model))]  # the last one or two
        self._final = 0  # change points
        self.samples, self._earlier_rate = 0, model.prior.change_rate
        self._looked = np.zeros(len(model.mean))  # by edge: at which sample, last
        self._seen = Statistics.empty(len(model.mean) * (not measured))
        self._replayed = replayed
        self._misfit = np.zeros(2)  # of the rows that are forgotten
        self._common: CommonNoise | None = None

    @property
    def changes(self) -> int:
        """The change points so far."""
        return self._final + len(self._segments) - 1

    @property
    def rate(self) -> float:
        """Of change points, by the sample."""
        return self._rate(self.changes)

    @property
    def since_change(self) -> int:
        """The samples since the last change point."""
        return int(self._rows.sums[self._segments[-1].first :, 0].sum())

    @property
    def waits(self) -> Floats:
        """By edge: the samples since its last row, or inf if the run has none."""
        return np.where(self._looked > 0, self.samples - self._looked, np.inf)

    def expose(self, exposure: Floats) -> None:
        """Two rows by edge: where a slower edge, and a faster one, would matter."""
        self._segments[-1].estimator.expose(exposure)

    def add(self, rows: RowSums) -> None:
        """Take in one round."""
        if not len(rows.edge):
            return
        self._forget_final_rows()
        self._rounds = np.append(self._rounds, len(self._rows.edge))
        self._rows = RowSums(*map(np.concatenate, zip(self._rows, rows, strict=True)))
        self.samples += int(rows.sums[:, 0].sum())
        self._looked[rows.edge] = self.samples
        if self._measured:
            places, expected = self._expected(self._segments[0])
            prior = self._segments[0].estimator.model.prior
            self._common = CommonNoise.of(places, self._rows.sums[:, 1], expected, prior)
        if not self._replayed:
            self._find_change_points()

    def catch_up(self, seen: Statistics) -> None:
        """Take in, as one round, what these statistics have beyond the rows so far."""
        (edges, sums), self._seen = seen.since(self._seen), seen
        self.add(RowSums(edges.astype(np.int32), sums))

    def posterior(self, slips: Slips) -> Posterior:
        ages = self.rate * (self.samples - self._looked)
        ages = np.where(self._looked > self.samples - self.since_change, ages, np.maximum(ages, 1))
        return self._fit(self._segments[-1], None, slips, ages)

    def _rate(self, changes: int) -> float:
        return (changes + _WATCHED * self._earlier_rate) / (self.samples + _WATCHED)

    def _forget_final_rows(self) -> None:
        if final := self._segments[0].first:
            edges, places = np.unique(self._rows.edge[:final], return_inverse=True)
            noise = self._last_fit(self._segments[0]).expected(edges).noise
            self._misfit += misfit(RowSums(places, self._rows.sums[:final]), noise)
            self._rows, self._rounds = self._rows.between(final), self._rounds - final
            for segment in self._segments:
                segment.first -= final

    def _find_change_points(self) -> None:
        """Judge the last one again and, if it stands, look for one after it."""
        if len(self._segments) == 2:
            earlier, later = self._segments
            if (cut := self._change_point(earlier)) is None or cut < later.first:
                self._segments[1:] = [] if cut is None else [self._after(earlier, cut)]
                return
        if (cut := self._change_point(last := self._segments[-1])) is not None:
            self._final += len(self._segments) - 1
            self._segments = [last, self._after(last, cut)]

    def _change_point(self, segment: _Segment) -> int | None:
        """The likeliest first row of a new batch among the segment's rounds, if it is clear."""
        starts = self._rounds[self._rounds > segment.first] - segment.first
        if not len(starts):
            return None
        (places, expected), sums = self._expected(segment), self._rows.sums[segment.first :]
        if self._common and self._common.variance:
            sums = sums * np.exp(-np.outer(self._common.values[segment.first :], np.arange(3)))
        prior = segment.estimator.model.prior
        outliers = prior.outlier_chance if self._measured else _SHOWN * prior.tail_chance
        power = tempering(*(self._misfit + misfit(RowSums(places, sums), expected.noise)))
        odds = power * log_bayes_factors(RowSums(places, sums), expected, outliers)[starts]
        odds += np.log(self._rate(self._final) * np.add.reduceat(sums[:, 0], starts))
        clear = np.logaddexp.reduce(odds) > np.log(_CLEAR)
        return segment.first + int(starts[odds.argmax()]) if clear else None

    def _expected(self, segment: _Segment) -> tuple[Ints, Expected]:
        """For the rows from the segment's first on: each one's place among their edges, and what
        was expected of those."""
        edges, places = np.unique(self._rows.edge[segment.first :], return_inverse=True)
        return places, self._last_fit(segment).expected(edges)

    def _last_fit(self, segment: _Segment) -> Posterior:
        return segment.posterior or self._fit(segment, segment.first)

    def _after(self, segment: _Segment, cut: int) -> _Segment:
        return _Segment(cut, segment.estimator.after(self._fit(segment, cut)))

    def _fit(
        self,
        segment: _Segment,
        end: int | None,
        slips: Slips = (0.0, 0.0),
        ages: Floats | None = None,
    ) -> Posterior:
        (edge, sums), model = self._rows.between(segment.first, end), segment.estimator.model
        learnt, error = {"change_rate": max(self.rate, Prior().change_rate)}, 0.0
        if (common := self._common) and len(edge):
            cost, known = sums[:, 1], model.mean[edge]
            if common.variance:
                shift = _robust_log_ratio(cost, known) if model.informed else None
                factor, error = common.of_batch(slice(segment.first, end), shift)
                cost = cost / factor
            learnt |= {"common_noise": common.variance, "common_memory": common.memory}
            batch = screened(edge, cost, model)
        else:
            batch = Batch.of(Statistics.of_sums(*RowSums(edge, sums).totals(len(model.mean)).T))
        posterior = segment.estimator.posterior(batch, slips, ages)
        segment.posterior = replace(posterior, learnt=learnt, common_error=error)
        return segment.posterior


def _robust_log_ratio(cost: Floats, known: Floats) -> float:
    """The log of the mean ratio, without the rows of edges that jumped."""
    ratio = log_cost(cost) - log_cost(known)
    apart = np.abs(ratio - np.median(ratio))
    return float(np.log(np.exp(ratio[apart <= 4.5 * np.median(apart)]).mean()))

"""The cost model as the samples of one batch add up."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.batch import Update
from wayshift.costs.edge_update import Components, Singles, Unseen
from wayshift.costs.failures import add_successes
from wayshift.costs.known import Known
from wayshift.costs.library import Situation
from wayshift.costs.model import CostModel, Slips
from wayshift.costs.noise import NOISE_WEIGHT, evidence_of, tail_chance
from wayshift.costs.replay import Anchor
from wayshift.costs.screening import Batch
from wayshift.costs.splitting import Expected

_LEARNING, _LEAST_SHARE = 0.4, 0.05  # of `Prior.faster_share`, at each change point


class Estimator:
    """Revises one model again and again, each time by all of a growing batch."""

    def __init__(self, model: CostModel, known: Known | None = None) -> None:
        self.model, self.known = model, known or model.known()
        self.noise = model.noise if model.informed else None
        self.exposure: Floats | None = None
        self._recalled: tuple[int, CostModel] | None = None

    def expose(self, exposure: Floats) -> None:
        """`exposure` has two rows by edge: where a slower edge, and a faster one, would matter."""
        totals, even = exposure.sum(axis=1, keepdims=True), 1 / exposure.shape[1]
        self.exposure = np.where(totals > 0, exposure / np.maximum(totals, 1e-300), even)

    def after(self, posterior: "Posterior") -> "Estimator":
        """For the batch that follows this one."""
        model, found = posterior.model, len(posterior.update.shared.jumped[1]) > 1
        share = model.prior.faster_share
        share += _LEARNING * (max(found, _LEAST_SHARE) - share)
        later = Estimator(replace(model, prior=model.prior._replace(faster_share=share)))
        later.exposure = self.exposure
        return later

    def posterior(
        self, batch: Batch, slips: Slips = (0.0, 0.0), ages: Floats | None = None
    ) -> "Posterior":
        """`ages` has the changes that each edge is expected to have had no row since. By default
        that is the one before the batch, for the edges without a report."""
        recalled, model = self._recall(batch)
        known = self.known if recalled is None else model.known()
        update = Update.of(known, batch, self.noise, model.now, self.exposure, ages)
        left = self._present if self._remembers else None
        return Posterior(model, update, _revised_slips(model.slips, slips), left, recalled)

    @property
    def _remembers(self) -> bool:
        """Only a learner that aims its samples can check a situation that it has recalled."""
        return self.exposure is not None and self.model.informed and self.model.timeline is None

    @cached_property
    def _present(self) -> Situation:
        return self.model.situation

    def _recall(self, batch: Batch) -> tuple[int | None, CostModel]:
        """The situation that the batch shows to be back, if any, and the model to start from."""
        model, library = self.model, self.model.library
        if not self._remembers or not library.situations:
            return None, model
        at = library.recognise(
            self._present, evidence_of(self.known, batch, self.noise), model.nominal
        )
        if at is None:
            return None, model
        if not self._recalled or self._recalled[0] != at:
            self._recalled = at, model.recalling(library.situations[at])
        return self._recalled


@dataclass(frozen=True, eq=False)
class Posterior:
    """All that a batch says. `mean` and `mixture` are cheaper to get than the whole `model`."""

    before: CostModel
    update: Update
    slips: Slips
    left: Situation | None = None  # as the batch began, if that is to be remembered
    recalled: int | None = None  # the situation of the library that `before` is in
    learnt: dict[str, float] = field(default_factory=dict)  # fields of the prior, from the run
    common_error: float = 0.0  # the variance of an error that all the batch's rows share

    @property
    def slip(self) -> float:
        return replace(self.before, slips=self.slips).slip

    @property
    def mean(self) -> Floats:
        return self._summary[0]

    @property
    def variance(self) -> Floats:
        return self._summary[1]

    @property
    def mixture(self) -> Components:
        return self._summary[2]

    @property
    def chances(self) -> tuple[Singles, Singles]:
        """By edge: that it has become slower since its last row, and faster."""
        return self._summary[3][:2]

    @property
    def previous(self) -> Floats:
        """By edge: the cost that it may have returned to, or else its present one."""
        return np.asarray(self.mean * np.exp(self._summary[3].previous))

    def expected(self, edges: Ints) -> Expected:
        """What these edges were to cost, given all of the batch but their own reports."""
        known, moves = self.before.known(), self.update.moves
        variance = known.variance(edges) + moves.drift[edges] + moves.error[edges] ** 2
        centre = known.centre(edges) + moves.shift[edges] - moves.drift[edges] / 2
        noise = known.noise_ratios(edges)[0] * self.update.usual**2
        return Expected(centre, variance, noise)

    @cached_property
    def _summary(self) -> tuple[Floats, Floats, Components, Unseen]:
        before = self.before
        mean, variance, mixture, unseen = self.update.apply(before.states)
        if not len(self.update.batch.edges):
            return before.mean, before.variance, mixture, unseen
        if before.stored_attempts is not None and before.attempts["usual_failed"].any():
            lift = np.log(np.maximum(self.model.mean, 1e-100) / np.maximum(mean, 1e-100))
            mixture.x[:] += lift[:, None]
            return self.model.mean, variance, mixture, unseen
        # Logarithms round, and routes that tie must go on tying.
        np.copyto(mean, before.mean, where=np.abs(mean - before.mean) <= 1e-9 * mean)
        return self._exactly(mean), variance, mixture, unseen

    @cached_property
    def model(self) -> CostModel:
        before, update, batch = self.before, self.update, self.update.batch
        rows = float(batch.delays.rows.sum())
        model = replace(
            before,
            mean=before.mean.copy(),
            variance=before.variance.copy(),
            slips=self.slips,
            stored_states=before.states.copy(),
            stored_attempts=before.attempts.copy(),
        )
        if before.timeline is not None:
            anchor = Anchor(*(part.copy() for part in before.timeline.anchor))
            model.timeline = replace(before.timeline, anchor=anchor)
        if not rows:
            return model
        update.apply(before.states, model.states)
        model.samples, model.lead = before.samples + rows, before.lead + rows * before.tick
        model.informed, model.exact = True, update.noise == 0
        model.prior = before.prior._replace(**self._fitted_prior())
        if self.common_error:
            model.states["shared"] = np.hypot(model.states["shared"], math.sqrt(self.common_error))
        count = np.zeros(len(model.mean))
        count[batch.edges] = batch.delays.rows
        add_successes(model.attempts, model.prior, count, model.clock)
        model.pin(np.flatnonzero((count > 0) | (np.abs(update.moves.shift) > 0.01)))
        model.publish()
        self._exactly(model.mean)
        if self.left:
            model.library = before.library.after(self.left, self.recalled, model.situation)
        return model

    def _fitted_prior(self) -> dict[str, float]:
        before, update, fitted = self.before, self.update, dict(self.learnt)
        if update.noise and before.timeline is None:
            tail = tail_chance(update.batch, update.noise, before.prior.tail_chance)
            fitted |= {"noise": math.log1p(update.noise**2), "noise_weight": NOISE_WEIGHT}
            fitted |= {"tail_chance": max(tail, 1e-9)}
        if not before.informed:
            fitted["spread"] = max(update.shared.drift, 0.01)
        return fitted

    def _exactly(self, mean: Floats) -> Floats:
        """Without noise, a cost is what was seen, to the last bit."""
        batch = self.update.batch
        same = np.abs(mean[batch.edges] - batch.mean) <= 1e-9 * batch.mean
        mean[batch.edges[same]] = batch.mean[same]
        return mean


def _revised_slips(old: Slips, new: Slips) -> Slips:
    """Pool the counts, unless the new ones contradict the old by three standard deviations."""
    if not old[1] or not new[1]:
        return new if new[1] else old
    pooled = (old[0] + new[0]) / (old[1] + new[1])
    deviation = math.sqrt(pooled * (1 - pooled) * (1 / old[1] + 1 / new[1]))
    differs = abs(old[0] / old[1] - new[0] / new[1]) > 3 * deviation
    return new if differs else (old[0] + new[0], old[1] + new[1])

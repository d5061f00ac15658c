"""The cost model as the samples of one run add up."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.costs.batch import NOISE_WEIGHT, Components, Update, evidence_of
from wayshift.costs.failures import add_successes
from wayshift.costs.library import Situation
from wayshift.costs.model import CostModel, Slips
from wayshift.costs.replay import Anchor
from wayshift.costs.screening import Batch
from wayshift.costs.shared import Known


class Estimator:
    """Revises one model again and again, each time by all of a run's samples as one batch."""

    def __init__(
        self, model: CostModel, exposure: Floats | None = None, known: Known | None = None
    ) -> None:
        """`exposure` has two rows by edge: where a slower edge, and a faster one, would matter."""
        self.model, self.known = model, known or model.known()
        self.noise = model.noise if model.informed else None
        if exposure is not None:
            totals = exposure.sum(axis=1, keepdims=True)
            exposure = np.where(
                totals > 0, exposure / np.maximum(totals, 1e-300), 1 / len(model.mean)
            )
        self.exposure = exposure
        # Only a learner that aims its samples can check a situation that it has recalled.
        self._remembers = exposure is not None and model.informed and model.timeline is None
        self._recalled: tuple[int, CostModel] | None = None

    def posterior(self, batch: Batch, slips: Slips = (0.0, 0.0)) -> "Posterior":
        recalled, model = self._recall(batch)
        known = self.known if recalled is None else model.known()
        update = Update.of(known, batch, self.noise, model.now, self.exposure)
        left = self._present if self._remembers else None
        return Posterior(model, update, _revised_slips(model.slips, slips), left, recalled)

    @cached_property
    def _present(self) -> Situation:
        return self.model.situation

    def _recall(self, batch: Batch) -> tuple[int | None, CostModel]:
        """The situation that the batch shows to be back, if any, and the model to start from."""
        model, library = self.model, self.model.library
        if not self._remembers or not library.situations:
            return None, model
        at = library.recognise(self._present, evidence_of(batch, self.noise), model.nominal)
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

    @cached_property
    def _summary(self) -> tuple[Floats, Floats, Components]:
        before = self.before
        mean, variance, mixture = self.update.apply(before.states)
        if not len(self.update.batch.edges):
            return before.mean, before.variance, mixture
        if before.stored_attempts is not None and before.attempts["usual_failed"].any():
            lift = np.log(np.maximum(self.model.mean, 1e-100) / np.maximum(mean, 1e-100))
            mixture.x[:] += lift[:, None]
            return self.model.mean, variance, mixture
        # Logarithms round, and routes that tie must go on tying.
        np.copyto(mean, before.mean, where=np.abs(mean - before.mean) <= 1e-9 * mean)
        return self._exactly(mean), variance, mixture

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
        if not model.exact and before.timeline is None:
            model.prior = model.prior._replace(noise=math.log1p(update.noise**2))
            model.prior = model.prior._replace(noise_weight=NOISE_WEIGHT)
        if not before.informed:
            model.prior = model.prior._replace(spread=max(update.shared.drift, 0.01))
        count = np.zeros(len(model.mean))
        count[batch.edges] = batch.delays.rows
        add_successes(model.attempts, model.prior, count, model.clock)
        model.pin(np.flatnonzero((count > 0) | (np.abs(update.moves.shift) > 0.01)))
        model.publish()
        self._exactly(model.mean)
        if self.left:
            model.library = before.library.after(self.left, self.recalled, model.situation)
        return model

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

"""Taking in a batch of traversals that have no dates. Anything may have changed before it."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.costs.edge_update import Components, Moves, Unseen, update_edges
from wayshift.costs.known import Known
from wayshift.costs.noise import Reports, escape_chance, pooled_noise, reports_of, spread_of
from wayshift.costs.screening import Batch
from wayshift.costs.shared import Shared, fit_shared
from wayshift.costs.state import FREE, STATE, States
from wayshift.costs.statistics import Statistics


@dataclass(frozen=True, eq=False)
class Update:
    """A batch with what is shared fitted. `apply` then gives each edge's posterior."""

    batch: Batch
    noise: float  # the pooled deviation of a traversal over its mean
    usual: float  # the same, without what the choice of samples may have added
    shared: Shared
    moves: Moves
    reports: Reports

    @classmethod
    def of(
        cls,
        known: Known,
        batch: Batch,
        noise: float | None,
        now: float,
        exposure: Floats | None,
        ages: Floats | None,
    ) -> "Update":
        """`noise` is the pooled noise so far, if it is known."""
        earlier, noise = noise, pooled_noise(batch, noise)
        # A learner that chooses its samples repeats those that surprised it, overstating the noise.
        usual = min(noise, earlier) if earlier and exposure is not None else noise
        reports = reports_of(known, batch, noise, usual)
        shared = fit_shared(known, reports.evidence, exposure, spread_of(known, batch))
        moves = _moves(known, shared, batch, reports, now, exposure, ages)
        return cls(batch, noise, usual, shared, moves, reports)

    @classmethod
    def unreported(cls, known: Known, shared: Shared, now: float) -> States:
        """The states after what is shared, with no report on any edge."""
        batch, states = Batch.of(Statistics.empty(0)), np.empty_like(known.states)
        reports = reports_of(known, batch, 0.0, 0.0)
        update = cls(batch, 0.0, 0.0, shared, _moves(known, shared, batch, reports, now), reports)
        update.apply(known.states, states)
        return states

    def apply(
        self, states: States, out: States | None = None
    ) -> tuple[Floats, Floats, Components, Unseen]:
        """By edge: the mean and variance of its cost, and its mixture. `out` gets the states."""
        mean, variance = np.empty((2, len(states)))
        mixture = Components(*np.empty((3, len(states), 3), np.float32))
        out = np.empty(1, STATE) if out is None else out
        found = mean, variance, mixture, Unseen(*np.empty((3, len(states)), np.float32))
        update_edges(states, self.shared.prior, self.moves, self.reports, out, *found)
        return found


def _moves(
    known: Known,
    shared: Shared,
    batch: Batch,
    reports: Reports,
    now: float,
    exposure: Floats | None = None,
    ages: Floats | None = None,
) -> Moves:
    exposure = np.zeros((2, 0)) if exposure is None else exposure
    edges, y, *_ = reports.evidence
    paid = y > FREE + 20
    turned = paid[known.states["level"][edges] < FREE + 20]
    unfree = (float(turned.sum()) + 0.02) / (len(turned) + 1)
    usual = float(y[paid].mean()) if paid.any() else 0.0
    (shift, error, drift), beside = shared.moves(known), shared.beside(known)
    ages = np.zeros(0) if ages is None else ages
    by_edge = shift, error, drift, exposure, beside, ages
    escape = escape_chance(known, batch, shift)
    return Moves(*by_edge, shared.rates, shared.shown, known.informed, unfree, usual, now, escape)

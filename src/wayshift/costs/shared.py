"""What many edges have in common between one batch of evidence and the last.

An edge's log mean cost has moved by

    factor * loading + slopes @ trends + its regions' shifts + its groups' effects
    + normal(0, drift)

and it may also have jumped, up or down. Jumps come at a rate with three causes: one for any edge,
one in proportion to the edge's exposure, and one beside another jump. All of these are fitted to
the batch by EM (empirical Bayes). The first batch is the same problem, with the nominal costs as
what was known before.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.areas import Area, find_areas
from wayshift.costs.effects import RandomEffects
from wayshift.costs.known import Evidence, Known
from wayshift.costs.prior import Prior
from wayshift.costs.regions import (
    UNEVEN,
    Region,
    Residuals,
    density,
    reach,
    selected_density,
    shifts_of,
)
from wayshift.costs.state import FREE

DRIFTS = np.array([0, 0.03, 0.06, 0.1, 0.15, 0.21, 0.28, 0.38, 0.5, 0.65, 0.85, 1.1, 1.5]) ** 2
MAP_ERROR = 0.3  # the deviation of the log factor between a map's costs and real ones in its unit
LEAST_SPREAD = 0.02**2  # noisy samples cannot show nominal costs to be exact

_ROUNDS = 2
_FITTED, _DRIFT_FITTED = 50_000, 3000  # edges enough to fit what is shared, and the drift
_UNIT_RANGE = 12.0  # of the log factor between two units
_JUMP_WEIGHT = 3.0  # edges that the prior size of a jump counts for
# Gamma priors on the rate of jumps from each cause: shapes, and exposures.
_JUMPS, _EXPOSURES = np.array([1.0, 1.5, 1.2]), np.array([0.1, 0.15, 2.0])
_ROUTINE = np.array([0.05, 0.05, 1.0])  # of those shapes, where no change is being looked for
_MORE_NOISE = (0.0, 0.25)  # as a share of the variance of the evidence
_SHOWN = np.array([0.3, 0.3, 2.0])  # exposures with no jump, behind the rates that move estimates
_TOWN = 20_000  # edges: past this, the prior on jumps anywhere gives way sooner to evidence


@dataclass(frozen=True, eq=False)
class Shared:
    """The fitted terms."""

    prior: Prior  # with the sizes of jumps
    drift: float = 0.0
    slopes: Floats = field(default_factory=lambda: np.zeros(3))  # the factor, then the trends'
    factor_deviation: float = 1.0
    loading: float | None = None  # on the factor, if it is the same for all edges
    reach: Flags | None = None  # by smallest district: the drift and the trends hold there
    regions: list[Region] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    effects: RandomEffects | None = None
    rates: Floats = field(default_factory=lambda: np.tile(_JUMPS / _EXPOSURES, (2, 1)))
    shown: Floats = field(default_factory=lambda: np.zeros((2, 3)))  # the rates that were seen
    jumped: tuple[Ints, Ints] = (np.zeros(0, int), np.zeros(0, int))  # clearly: up, and down

    def loadings(self, known: Known, edges: Ints | slice) -> Floats:
        own = known.states["shared"][edges].astype(float)
        return own if self.loading is None else np.full(len(own), self.loading)

    def moves(self, known: Known) -> tuple[Floats, Floats, Floats]:
        """By edge: the shift of its log cost, its loading on the error of that shift, and the
        variance of its own change."""
        loadings = self.loadings(known, slice(None))
        shift, error = self.slopes[0] * loadings, self.factor_deviation * loadings
        if self.slopes[1:].any():
            shift += self.slopes[1:] @ known.trends(slice(None)) * self._reached(known)
        if self.effects:
            shift += self.effects.shifts(len(shift)) * self._reached(known)
        drift = np.full(len(shift), self.drift) * self._reached(known)
        parts = [area.moves(known.scales) for area in self.areas]
        if self.regions:
            local = [region for region in self.regions if not region.is_whole]
            uneven = (UNEVEN * shifts_of(known.scales, local)[0]) ** 2
            parts.append((*shifts_of(known.scales, self.regions), uneven))
        for regional, variance, own in parts:
            shift, error, drift = shift + regional, np.sqrt(error**2 + variance), drift + own
        return shift, error, drift

    def _reached(self, known: Known) -> Flags | bool:
        return True if self.reach is None else self.reach[known.scales.leaves]

    def beside(self, known: Known, edges: Ints | slice = slice(None)) -> Flags:
        """Two rows by edge: it leads on from, or into, one that clearly jumped up, or down.

        A jam spreads into side streets. A faster road has none, and goes on only at its ends.
        """
        network = known.scales.network
        tail, head = network.tail[edges], network.head[edges]
        found = np.zeros((2, len(tail)), bool)
        for side, jumped in enumerate(self.jumped):
            if len(jumped):
                entered, left = np.zeros((2, len(network.nodes)), bool)
                entered[network.head[jumped]] = left[network.tail[jumped]] = True
                found[side] = entered[tail] | left[head]
                if side:
                    at_end = (entered & ~left)[tail] | (left & ~entered)[head]
                    is_one = np.zeros(len(network.tail), bool)
                    is_one[jumped] = True
                    found[side] &= at_end | is_one[edges]
        return found


def fit_shared(
    known: Known, evidence: Evidence, exposure: Floats | None = None, spread: float = 0.0
) -> Shared:
    """`exposure` has two rows by edge, each summing to 1: where a rise, or a fall, would matter.

    The edges are known to have moved by a variance of at least `spread`.
    """
    priced = (known.states["level"][evidence.edges] > FREE + 20) & (evidence.y > FREE + 20)
    rows = np.flatnonzero(priced)
    stride = len(rows) // _FITTED + 1
    fit = _Fit(known, Evidence._make(part[rows[::stride]] for part in evidence), exposure, stride)
    for turn in range(_ROUNDS if len(rows) else 0):
        # Drift would explain any region away, so a model that knows its costs tries regions first.
        early = known.informed and not turn
        fit.improve(with_regions=early)
        fit.improve(with_regions=not early)
        if not (fit.shared.drift or fit.shared.regions or fit.shared.areas):
            break  # jumps alone are fitted by now
    unexplained = spread - float(fit.fitted().var()) if len(rows) else 0.0
    return replace(fit.shared, drift=max(fit.shared.drift, unexplained))


def likeliest_drift(log_likelihood: Floats, informed: bool) -> float:
    """From the likelihood of each of DRIFTS.

    What was learnt is widened only if that is the likeliest reading, so that evidence which fits
    it erases none of it. Nominal costs get the posterior mean.
    """
    deviations = np.sqrt(DRIFTS[1:])
    if informed:
        chance = np.append(np.log(4.0), -deviations - np.log(np.exp(-deviations).sum()))
    else:
        chance = np.append(-2.0, -0.5 * (np.log(deviations / 0.27) / 0.6) ** 2)
    chance = np.exp(chance + log_likelihood - (chance + log_likelihood).max())
    if chance[0] > chance[1:].sum():
        return 0.0
    return float(chance[1:] @ DRIFTS[1:] / chance[1:].sum())


def first_factor(known: Known, shift: Floats, variance: Floats) -> tuple[float, float | None]:
    """A robust start for the common factor, and the loading on it if that is set afresh.

    Where the map's unit is not known, the evidence decides between another unit and a few jumps.
    """
    if known.informed and not known.other_unit:
        return 0.0, None
    median = float(np.median(shift)) if len(shift) else 0.0
    modest = median * (abs(median) < 2 * MAP_ERROR)  # anything larger is for regions to explain
    prior, spread = known.prior, variance + known.prior.spread

    def log_likelihood(factor: float) -> float:
        miss = shift - factor
        jumps = 0.1 * density(miss - prior.rise, spread + prior.rise_variance)
        jumps += 0.02 * density(miss + prior.fall, spread + prior.fall_variance)
        return float(np.log(density(miss, spread) + jumps + 1e-6).sum())

    same = {f: log_likelihood(f) + math.log(density(f, MAP_ERROR**2)) for f in (0.0, modest)}
    start = max(same, key=lambda factor: same[factor])
    odds = (known.other_unit + 1e-300) / (1 - known.other_unit + 1e-300)
    other = log_likelihood(median) + math.log(odds / _UNIT_RANGE)
    if known.other_unit and other > same[start]:
        return median, _UNIT_RANGE / 4
    return start, MAP_ERROR


class _Fit:
    """Arrays are by reported edge."""

    def __init__(self, known: Known, seen: Evidence, exposure: Floats | None, stride: int) -> None:
        edges, count, prior = seen.edges, len(known.nominal), known.prior
        self.known, self.edges, self.stride = known, edges, stride
        self.error = seen.variance
        self.change = seen.y - known.centre(edges)
        self.variance = seen.variance + known.variance(edges)

        factor, loading = first_factor(known, self.change, self.variance)
        drift = 0.0 if known.informed else prior.spread
        slopes = np.array([factor / (loading or 1), 0.0, 0.0])
        # A learner that chooses its samples is looking for a change; a log may well hold none.
        shapes = _JUMPS * (1.0 if exposure is not None or not known.informed else _ROUTINE)
        shapes = shapes * np.array([[1, 1, 1], [prior.faster_share, prior.faster_share, 1]])
        rates, weight = shapes / _EXPOSURES, np.array([min(1.0, _TOWN / count), 1.0, 1.0])
        self.shapes, self.exposures = weight * shapes, weight * _EXPOSURES
        self.shared = Shared(prior, drift, slopes, loading=loading, rates=rates)
        # A learner that chooses its samples will look at the silent parts if they may have drifted.
        if known.informed and exposure is None:
            self.shared = replace(self.shared, reach=reach(known.scales, edges))
        self.columns = np.vstack([self.shared.loadings(known, edges), known.trends(edges)])
        self.regional, self.grouped = np.zeros((2, len(edges)))

        self.causes = np.full((2, 3, len(edges)), 1 / count)
        self.exposed = exposure is not None
        if exposure is not None:
            self.causes[:, 1] = exposure[:, edges]
        self.causes[:, 2] = 0
        previous, spread = known.states["previous"][edges], known.states["previous_variance"][edges]
        miss = self.change + known.states["level"][edges] - previous
        back = prior.return_chance * (spread > 0) * density(miss, seen.variance + spread)
        side = np.where(self.change > 0, prior.slow_share, 1 - prior.slow_share)
        odd = side * density(np.abs(self.change) - prior.outlier, prior.outlier_variance)
        self.otherwise = back + prior.outlier_chance * odd * seen.lone + prior.fault_density

    def improve(self, with_regions: bool) -> None:
        if with_regions:
            self._fit_regions()
        steady, jumps = self._joint()
        self._fit_drift(jumps.sum(axis=0) + self.otherwise)
        steady, jumps = self._joint()
        total = steady + jumps.sum(axis=0) + self.otherwise
        self._fit_jumps(jumps / total)
        self._fit_slopes(steady / total)
        self._fit_effects(steady / total)

    def fitted(self) -> Floats:
        return np.asarray(self.shared.slopes @ self.columns + self.regional + self.grouped)

    def _miss(self) -> Floats:
        """Drift alone leaves the mean cost as it is, so it lowers the expected logarithm."""
        return self.change - self.fitted() + self.shared.drift / 2

    def _rates(self) -> Floats:
        return np.asarray((self.shared.rates[:, :, None] * self.causes).sum(axis=1))

    def _chances(self) -> tuple[Floats, Floats]:
        """The prior probabilities of no jump, and of one each way. None stays the likeliest."""
        odds = self._rates() / (1 + self._rates())
        steady = 1 / (1 + odds.sum(axis=0))
        return steady, odds * steady

    def _sizes(self) -> tuple[Floats, Floats]:
        prior = self.shared.prior
        means = np.array([[prior.rise], [-prior.fall]])
        return means, np.array([[prior.rise_variance], [prior.fall_variance]])

    def _joint(self) -> tuple[Floats, Floats]:
        """Prior times likelihood: of no jump, and of one each way."""
        miss, variance = self._miss(), self.variance + self.shared.drift
        (steady, jumps), (means, sizes) = self._chances(), self._sizes()
        jumps = jumps * density(miss - means, variance + sizes)
        return steady * density(miss, variance), jumps

    def _fit_regions(self) -> None:
        known, own = self.known, 0.2 * self._chances()[1].sum(axis=0)
        own = np.maximum(own, selected_density(len(own)))
        value = self._miss() + self.regional + self.grouped
        variance = self.variance + self.shared.drift + self.grouped.var()
        residuals = Residuals(self.edges, value, variance, own)
        areas, regions = find_areas(known.scales, residuals)
        self.regional = shifts_of(known.scales, regions, self.edges)[0]
        self.regional += sum(area.lift(area.inside) for area in areas)
        self.shared = replace(self.shared, regions=regions, areas=areas)
        if regions or areas:  # they take over from the groups' effects
            steady = density(value - self.regional, variance)
            self._fit_effects(steady / (steady + own))

    def _fit_effects(self, weight: Floats) -> None:
        effects, residual = None, self._miss() + self.grouped
        if drift := self.shared.drift:
            groups = self.known.scales.groups
            effects = RandomEffects.of(
                groups, self.edges, residual, weight / (self.variance + drift)
            )
        self.grouped = effects.left_out if effects else np.zeros(len(residual))
        self.shared = replace(self.shared, effects=effects)

    def _fit_drift(self, otherwise: Floats) -> None:
        some, drifts = slice(None, None, len(self.edges) // _DRIFT_FITTED + 1), DRIFTS[:, None]
        miss = self._miss()[some] + (drifts - self.shared.drift) / 2
        otherwise = otherwise[some] + selected_density(len(self.edges)) * self.known.informed
        # The noise of a logarithm is known only roughly, so a little more of it is no drift.
        variances = (self.variance[some] + more * self.error[some] + drifts for more in _MORE_NOISE)
        steady = self._chances()[0][some] * np.array([density(miss, each) for each in variances])
        likelihood = np.logaddexp.reduce(np.log(steady + otherwise).sum(axis=2))
        drift = likeliest_drift(likelihood, self.known.informed)
        if not self.known.informed and self.variance.max() > 1e-12:
            drift = max(drift, LEAST_SPREAD)
        self.shared = replace(self.shared, drift=drift)

    def _fit_jumps(self, weight: Floats) -> None:
        shared, start = self.shared, Prior()
        blame = shared.rates * (self.causes * (weight / self._rates())[:, None]).sum(axis=2)
        exposed = (self.causes * self._chances()[0]).sum(axis=2)
        rates = (self.shapes + self.stride * blame) / (self.exposures + self.stride * exposed)
        found = np.maximum(2 * weight - 1, 0).sum(axis=1, keepdims=True)
        shown = self.stride * blame / (_SHOWN + self.stride * exposed) * found**2 / (found**2 + 1)
        # A log may have been taken where the trouble is, so its jumps speak only for their sides.
        shown *= [self.exposed, self.exposed, 1]
        size = np.clip(self._miss() * [[1], [-1]], -4, 4)
        usual = np.array([[start.rise, start.fall], [start.rise_variance, start.fall_variance]])
        total = weight.sum(axis=1) + _JUMP_WEIGHT
        mean = np.maximum(((weight * size).sum(axis=1) + _JUMP_WEIGHT * usual[0]) / total, 0.4)
        excess = (size - mean[:, None]) ** 2 - self.variance - shared.drift
        spread = np.maximum(((weight * excess).sum(axis=1) + _JUMP_WEIGHT * usual[1]) / total, 0.15)
        sizes = zip(
            ("rise", "fall", "rise_variance", "fall_variance"), [*mean, *spread], strict=True
        )
        prior = shared.prior._replace(**{name: float(value) for name, value in sizes})
        together = np.maximum(self.regional, self.change) < -prior.fall / 2  # as along a street
        jumped = self.edges[weight[0] > 0.7], self.edges[(weight[1] > 0.6) | together]
        self.shared = replace(shared, prior=prior, rates=rates, shown=shown, jumped=jumped)
        self.causes[:, 2] = self.shared.beside(self.known, self.edges)

    def _fit_slopes(self, weight: Floats) -> None:
        """Ridge regression. The trends are parts of the drift, so they have its scale."""
        shared = self.shared
        scale = np.sqrt([1.0, shared.drift, shared.drift / 4])
        columns = self.columns * scale[:, None]
        weighted = columns * (weight / (self.variance + shared.drift + 1e-12))
        normal = weighted @ columns.T
        covariance = np.linalg.inv(normal + np.diag(1 + 1e-12 * normal.diagonal()))
        slopes = scale * (covariance @ (weighted @ (self._miss() + shared.slopes @ self.columns)))
        deviation = math.sqrt(abs(covariance[0, 0]))
        self.shared = replace(shared, slopes=slopes, factor_deviation=deviation)

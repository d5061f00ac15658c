"""The cost model: the posterior over what every edge costs at every time."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import DAY, SECONDS_IN, conversion, length_unit, time_unit
from wayshift.costs import forecast
from wayshift.costs.conditions import Conditions
from wayshift.costs.failures import ATTEMPTS, Attempts, failure_chance
from wayshift.costs.known import Known
from wayshift.costs.library import Library, Situation
from wayshift.costs.prior import Prior
from wayshift.costs.refit import refit
from wayshift.costs.repricing import reprice
from wayshift.costs.scales import Scales
from wayshift.costs.shared import MAP_ERROR
from wayshift.costs.state import FREE, STATE, States, new_states
from wayshift.costs.timeline import Timeline
from wayshift.costs.twins import share
from wayshift.costs.weekly import NO_HOLIDAYS, flat
from wayshift.network.matching import Match, carry
from wayshift.network.network import Network

Slips = tuple[float, float]  # moves that went astray, and all moves

Z90 = 1.6449  # half the width of a 90% interval, in standard deviations
_NO_STATES = np.zeros(0, STATE)
_NO_UNIT = 0.2  # the probability that a map which names no unit is not in that of the evidence


@dataclass(eq=False)
class CostModel:
    """Arrays are by edge. `mean` and `variance` are those of each edge's expected cost as things
    stand, averaged over the week. The variance leaves out the error that edges share.

    Only a live router alters its model in place. Everything else works on a `carried` copy.
    """

    mean: Floats
    variance: Floats
    nominal: Floats  # as last announced
    mapped: Floats  # the nominal costs as they were first given
    scales: Scales
    unit: str  # of the costs; empty if it is not known
    prior: Prior = field(default_factory=Prior)
    samples: float = 0.0  # observations behind it
    informed: bool = False  # a batch has shown how real costs relate to nominal ones
    exact: bool = False  # its observations have no noise
    slips: Slips = (0.0, 0.0)
    now: float = -math.inf  # the time of the latest dated observation
    lead: float = 0.0  # seconds that undated observations count for, in forgetting failures
    timeline: Timeline | None = None
    logs: tuple[tuple[int, int], ...] = ()  # the rows and the hash of each log without real dates
    library: Library = field(default_factory=Library)  # of earlier situations
    typical: float = 1.0  # the cost of a typical edge, as of the last batch
    # Both are made on first use: a router that only solves a map needs neither.
    stored_states: States | None = None
    stored_attempts: Attempts | None = None

    @classmethod
    def of_map(cls, network: Network) -> "CostModel":
        """Before any observation."""
        costs, variance = network.costs, math.expm1(Prior().spread) * network.costs**2
        scales, unit = Scales(network, costs), network.about.unit
        return cls(costs.copy(), variance, costs, costs, scales, unit, typical=typical_of(costs))

    @classmethod
    def certain(cls, network: Network, costs: Floats, slip: float) -> "CostModel":
        """The truth."""
        known = {"samples": 1e9, "informed": True, "exact": True, "slips": (slip * 1e9, 1e9)}
        known["typical"] = typical_of(costs)
        return replace(cls.of_map(network), mean=costs.copy(), variance=0 * costs, **known)  # type: ignore[arg-type]

    @property
    def states(self) -> States:
        if self.stored_states is None:
            self.stored_states = self.states_of(slice(None))
        return self.stored_states

    def states_of(self, edges: Ints | slice) -> States:
        if self.stored_states is not None:
            return self.stored_states[edges]
        states = new_states(self.mean[edges], self.variance[edges])
        states["shared"] = self._loadings(edges)
        return states

    @property
    def attempts(self) -> Attempts:
        if self.stored_attempts is None:
            self.stored_attempts = np.zeros(len(self.mean), ATTEMPTS)
        return self.stored_attempts

    @property
    def slip(self) -> float:
        return min(self.slips[0] / max(self.slips[1], 1.0), 0.95)

    @property
    def noise(self) -> float:
        """A traversal's standard deviation over its mean, pooled; 0 with no samples or no noise."""
        if self.exact or not self.samples:
            return 0.0
        freedom = self.states["freedom"] * (self.states["count"] > 1)
        own = np.append(self.states["noise"], self.prior.noise)
        return math.sqrt(math.expm1(np.average(own, weights=np.append(freedom, 1.0))))

    @property
    def seconds(self) -> float:
        """In one unit of cost, which is taken for a second if it is no unit of time."""
        return SECONDS_IN[time_unit(self.unit) or "s"]

    @property
    def clock(self) -> float:
        """The present on the clock of the attempts."""
        return (self.now if self.now > -math.inf else 0.0) + self.lead

    @property
    def tick(self) -> float:
        """The seconds that an undated observation counts for: one an edge makes a day."""
        return DAY / max(len(self.mean), 1)

    @property
    def factor(self) -> float:
        """The usual ratio of a real cost to its nominal one."""
        some = slice(None, None, len(self.mean) // 5000 + 1)
        mean, nominal = self.mean[some], self.nominal[some]
        priced = (nominal > 0) & (mean > 0)
        return float(np.median(mean[priced] / nominal[priced])) if priced.any() else 1.0

    @property
    def holidays(self) -> Flags:
        return NO_HOLIDAYS if self.timeline is None else self.timeline.weekly.holidays

    @property
    def situation(self) -> Situation:
        return Situation.of(self.states, self.nominal)

    def recalling(self, situation: Situation) -> "CostModel":
        """A copy that takes the network to be in an earlier situation."""
        states, costs = situation.states(self.states, self.nominal), self.mean.copy()
        model = replace(self, stored_states=states, mean=costs, variance=self.variance.copy())
        model.publish()
        return model

    def forecast(self) -> forecast.Forecast:
        weekly, conditions = flat(len(self.mean)), Conditions()
        if self.timeline is not None:
            weekly, conditions = self.timeline.weekly, self.timeline.conditions
        return forecast.Forecast(
            self.states, self.attempts, weekly, self.prior, self.typical, conditions, self.lead
        )

    def costs_at(self, time: float) -> tuple[Floats, Floats]:
        """By edge: the mean and the variance of the expected cost of entering it at this time."""
        mean, variance = np.empty((2, len(self.mean)))
        edges = np.arange(len(mean))
        forecast.costs_at(self.forecast(), edges, np.full(len(mean), time), mean, variance)
        return mean, variance

    def failure_chance(self, edge: int, time: float) -> float:
        """That an attempt at this edge fails, at a time in seconds on the local clock."""
        return float(failure_chance(self.attempts[edge], self.prior, time + self.lead))

    def interval(
        self, edges: Ints, cost: float, moments: tuple[Floats, Floats] | None = None
    ) -> tuple[float, float]:
        """Where a route's true mean cost lies, with 90% belief. Its error is taken as lognormal.

        `moments` are the means and variances of its edges, if not those of the present.
        """
        mean, variance = moments or (self.mean[edges], self.variance[edges])
        if not (total := float(mean.sum())):
            return cost, cost
        shared = float((mean * self._loadings(edges)).sum())
        width = math.log1p((float(variance.sum()) + shared**2) / total**2)
        reach = Z90 * math.sqrt(width)
        low, high = (cost * math.exp(side * reach - width / 2) for side in (-1, 1))
        return low, max(high, cost)

    def known(self, other_unit: float | None = None) -> Known:
        """As the start of a batch. By default that is in our unit, if we know it."""
        if other_unit is None:
            other_unit = _NO_UNIT * (not self.informed and not time_unit(self.unit))
        return Known(self.states, self.nominal, self.scales, self.prior, self.informed, other_unit)

    def adopt_unit(self, unit: str) -> float:
        """Make ready for durations in this unit of time, in place, if we have none.

        Returns the probability that the states are not yet on its scale.
        """
        if time_unit(self.unit):
            return 0.0
        was, self.unit = self.unit, unit
        return 1.0 if length_unit(was) else _NO_UNIT * (not self.informed)

    def publish(self, edges: Ints | None = None) -> Ints:
        """Bring `mean` and `variance` up to the states, in place. Returns the edges that moved."""
        if edges is None:
            edges = np.arange(len(self.mean))
            self.with_twins(np.fromiter(self.scales.network.twins, np.int64))
            level = self.states["level"][:: len(edges) // 5000 + 1]
            self.typical = typical_of(np.exp(level[level > FREE + 20]))
        edges = edges.astype(np.int64)
        return edges[: forecast.publish(self.forecast(), edges, self.now, self.mean, self.variance)]

    def with_twins(self, edges: Ints) -> Ints:
        """These edges and their twins, which learn from each other in place."""
        twins = self.scales.network.twins
        if not twins or not (roads := {tuple(twins[e]) for e in edges.tolist() if e in twins}):
            return edges
        weekly = None if self.timeline is None else self.timeline.weekly
        for road in roads:
            share(np.array(road), self.states, self.attempts, self.nominal, weekly)
        return np.union1d(edges, np.concatenate(list(roads)))

    def pin(self, edges: Ints) -> None:
        """Keep what undated evidence made of these edges through later fits to the dated rows."""
        if self.timeline is not None:
            anchor = self.timeline.anchor
            anchor.states[edges], anchor.time[edges] = self.states[edges], self.now

    def refit(self) -> None:
        """Fit the states, the weekly term and the prior to the whole timeline, in place."""
        assert self.timeline is not None
        found = refit(self.timeline, self.nominal, self.scales, self.seconds)
        self.stored_states, self.prior, self.timeline = found.states, found.prior, found.timeline
        self.informed, self.exact = True, False

    def reprice(self, edges: Ints, nominal: Floats) -> None:
        """Take in new nominal costs, in place. Each scales what was learnt of its edge.

        That is as uncertain as the map usually is, in proportion to the size of the change.
        """
        if not self.nominal.flags.writeable:
            self.nominal = self.nominal.copy()
        stored, learnt = self.stored_states, bool(self.samples)
        factor = (
            self.factor if learnt and not (self.nominal[edges] * self.mean[edges]).all() else 1.0
        )
        costs = self.nominal, self.mean, self.variance, _NO_STATES if stored is None else stored
        reprice(edges, nominal, *costs, learnt, factor, self.prior.spread, self.informed)
        if stored is not None:
            self.pin(edges)
            self.publish(edges)

    def carried(self, match: Match) -> "CostModel":
        """A copy on a changed network. A new edge costs its nominal times the usual factor."""
        network, edges = match.network, match.edges
        is_new = np.zeros(len(network.costs), bool) if edges is None else edges < 0
        units, mapped = _unit_ratio(self.nominal, match), self.mapped
        if edges is not None or units != 1:
            mapped = np.where(is_new, network.costs, carry(mapped, edges, 0) * units)
        if not self.samples:
            return replace(CostModel.of_map(network), mapped=mapped, scales=Scales(network, mapped))
        stated = network.costs[is_new] * (self.factor / units)
        model = replace(
            self,
            mean=carry(self.mean, edges, 0),
            variance=carry(self.variance, edges, 0),
            nominal=np.where(is_new, network.costs, carry(self.nominal, edges, 0) * units),
            mapped=mapped,
            scales=self.scales if mapped is self.mapped else Scales(network, mapped),
        )
        model.mean[is_new] = stated
        model.variance[is_new] = math.expm1(self.prior.spread) * stated**2
        if self.stored_states is not None:
            model.stored_states = _carried(self.stored_states, edges)
            model.stored_states[is_new] = new_states(model.mean[is_new], model.variance[is_new])
        if self.stored_attempts is not None:
            model.stored_attempts = _carried(self.stored_attempts, edges)
        if self.timeline is not None:
            model.timeline = self.timeline.carried(edges, model.states, 0)
            model.pin(np.flatnonzero(is_new))
        repriced = np.flatnonzero(np.abs(network.costs - model.nominal) > 1e-9 * model.nominal)
        if len(repriced):
            model.reprice(repriced, network.costs[repriced])
        model.nominal = network.costs
        if edges is not None and self.library.situations:
            model.library = self.library.carried(edges, len(self.mean), model.situation)
        return model

    def _loadings(self, edges: Ints | slice) -> Floats | float:
        if self.stored_states is None:
            return 0.0 if self.informed else MAP_ERROR
        return self.stored_states["shared"][edges]


def typical_of(costs: Floats) -> float:
    """About the median of those above 0."""
    costs = costs[:: len(costs) // 500 + 1]
    costs = np.sort(costs[costs > 0])
    return float(costs[len(costs) // 2]) if len(costs) else 1.0


def _carried(records: States, edges: Ints | None) -> States:
    if edges is None:
        return records.copy()
    records = records[edges]
    records[edges < 0] = np.zeros((), records.dtype)
    return records


def _unit_ratio(nominal: Floats, match: Match) -> float:
    """How many of the new map's units make one of the old map's."""
    was, now = match.old.about.unit, match.network.about.unit
    ratio = conversion(was, now) if was and now else 1.0
    if ratio is not None:
        return ratio
    old, new = carry(nominal, match.edges, 0), match.network.costs
    both = (old > 0) & (new > 0)
    return float(np.median(new[both] / old[both])) if both.any() else 1.0

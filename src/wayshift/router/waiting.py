"""Waits for timed closures to end, and what they do to the spread of a trip's duration."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.costs.model import CostModel
from wayshift.costs.trip_time import TripTime
from wayshift.network.ids import Id, Ids
from wayshift.router.departure import clock
from wayshift.router.timed import Journey


class Wait(NamedTuple):
    """A halt at the start of an edge, until it opens."""

    edge: Id
    position: int  # of that edge in the route
    cost: float  # its length, in the unit of the route's cost, which includes it
    until: str  # as "09:00:00"


@dataclass(frozen=True, eq=False)
class StagedTime:
    """The duration of a trip in stages, none of which can begin before its road opens.

    A wait absorbs the delays before it: T = max(T, opening) + stage, for each stage in turn.
    """

    openings: list[float]  # since the departure, in the unit of the costs
    stages: list[TripTime]

    def quantile(self, share: float) -> float:
        return float(np.quantile(self.draws, share, method="inverted_cdf"))

    @cached_property
    def draws(self) -> Floats:
        draws = np.zeros(1)
        for opening, stage in zip(self.openings, self.stages, strict=True):
            draws = np.maximum(draws, opening) + stage.stretch * stage.draws
        return draws


def waits_of(journey: Journey, edges: Ids) -> tuple[Wait, ...]:
    return tuple(
        Wait(edges[journey.edges[at]], at, journey.waits.item(at), clock(journey.entered.item(at)))
        for at in np.flatnonzero(journey.waits).tolist()
    )


def staged(journey: Journey, model: CostModel) -> tuple[tuple[float, float], StagedTime]:
    """For a journey that may wait: the interval of its mean cost, and the duration of one trip."""
    entered = np.cumsum(journey.waits + journey.costs) - journey.costs
    cuts = np.union1d([0, len(entered)], np.flatnonzero(journey.waits)).tolist()
    bounds, stages = np.zeros(2), []
    for part in (slice(*pair) for pair in pairwise(cuts)):
        edges, cost = journey.edges[part], float(journey.costs[part].sum())
        moments = journey.moments[0][part], journey.moments[1][part]
        opening = entered[part.start]
        bounds = np.maximum(bounds, opening) + model.interval(edges, cost, moments)
        stretch = cost / total if (total := float(moments[0].sum())) else 1.0
        times, shares = journey.entered[part], journey.shares[part]
        stages.append(TripTime.along(model, edges, moments, times, stretch, shares))
    return (bounds.item(0), bounds.item(1)), StagedTime(entered[cuts[:-1]].tolist(), stages)

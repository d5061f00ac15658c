"""Which trips of a demand a change affects."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.planning.demand import Demand

FIXED_COSTS = "These figures hold costs fixed: trips that move to a detour do not slow it down."


@dataclass(frozen=True, eq=False)
class TripEffects:
    """By pair of `demand`. A cost is that of one trip, and is inf where there is no route."""

    demand: Demand
    before: Floats
    after: Floats
    rerouted: Flags  # it takes other edges
    cut_off: Flags  # it had a route, and has none now
    affected: Flags  # its cost changed beyond noise, or it is rerouted and not merely by a tie
    route_changed: Flags  # it is rerouted, and not merely by a tie or by noise in the estimates

    @property
    def delayed(self) -> Flags:
        """It is affected, and has a route before and after. Other pairs differ only by noise."""
        return np.asarray(self.affected & np.isfinite(self.before + self.after))

    @property
    def delays(self) -> Floats:
        """By pair: the cost added to all its trips; 0 unless it is `delayed`."""
        extra = np.subtract(
            self.after, self.before, out=np.zeros(len(self.after)), where=self.delayed
        )
        return np.asarray(extra * self.demand.weights)

    @property
    def total_delay(self) -> float:
        """Over the affected trips that still have a route. Those that gain count against it."""
        return float(self.delays.sum())

    @property
    def trips_affected(self) -> float:
        return float(self.demand.weights[self.affected].sum())

    @property
    def trips_route_changed(self) -> float:
        return float(self.demand.weights[self.route_changed].sum())

    @property
    def trips_cut_off(self) -> float:
        return float(self.demand.weights[self.cut_off].sum())

    def worst_first(self) -> Ints:
        """The affected pairs: those cut off, the most trips first, and then by their delay."""
        rows = np.flatnonzero(self.affected)
        lost = self.demand.weights[rows] * self.cut_off[rows]
        return rows[np.lexsort((-self.delays[rows], -lost))]

    def __repr__(self) -> str:
        counts = f"{self.trips_affected:,.6g} affected, {self.trips_cut_off:,.6g} cut off"
        total = f"{self.demand.weights.sum():,.10g} trips"
        return f"<Effects on {total}: {counts}, total delay {self.total_delay:,.6g}>"

"""The speeds that a router has learnt, by hour of the week. They are read from its cost model."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.units import DAY, HOUR, time_unit
from wayshift.costs.incidents import under_way
from wayshift.costs.model import CostModel
from wayshift.costs.weekly import MONDAY, Weekly, profiles
from wayshift.reporting.difference import Difference
from wayshift.reporting.map_geometry import MapGeometry

COLOURS = ("#7d0a24", "#d7352b", "#f58f3b", "#d9c04a", "#4fb0a5", "#1a5fa5")  # slow to fast
_HOURS = np.arange(7 * 24)
SLOTS = _HOURS % 24 + 24 * (_HOURS >= 5 * 24)  # by hour of the week: of a weekday, or a weekend day
_SHARES = [40.0, 60.0, 80.0, 95.0, 110.0]  # per cent: the bounds of the colours, with no km/h


@dataclass(frozen=True, eq=False)
class Speeds:
    """At hour h, edge e has the speed mean[e] / exp(profile[row[e], SLOTS[h]] + days[h]).

    Edges share profiles as they do in the model, so this is no larger than the model is.
    """

    mean: Floats  # over the week; NaN for an edge that is closed or takes no time
    row: Ints
    profile: Floats
    days: Floats


@dataclass(frozen=True, eq=False)
class SpeedView:
    unit: str
    measure: str  # what the unit is of, if it does not say
    bounds: list[float]  # between the colours
    sides: dict[str, Speeds]  # "old" and "new", for those of the routers that have samples

    @property
    def timed(self) -> bool:
        return any(side.profile.any() or side.days.any() for side in self.sides.values())

    @property
    def colours(self) -> list[str]:
        shades = np.linspace(0, len(COLOURS) - 1, len(self.bounds) + 1).round().astype(int)
        return [COLOURS[at] for at in shades]


def speed_view(change: Difference, geometry: MapGeometry, edges: Ints) -> SpeedView | None:
    """For these edges, or None if nothing was learnt. Speeds are in km/h where that is known."""
    after, network = change.after, change.network
    if not after.belief.samples or not len(edges):
        return None
    metres = geometry.metres(edges) if time_unit(after.unit) else None
    if metres is not None:
        unit, measure, scale = "km/h", "", 3.6 * metres / after.belief.seconds
    elif after.unit == network.about.unit:
        unit, measure, scale = "%", "of the map's speed", 100 * network.costs[edges]
    else:
        unit, measure = "%", "of a typical road's speed"
        scale = 100 * network.costs[edges] * after.belief.factor
    sides = {}
    for key, router, placed in ("old", change.before, change.earlier), ("new", after, change.later):
        if router.belief.samples and router.unit == after.unit:
            own = placed(np.arange(len(router.network.edges)), -1)[edges]
            costs = placed(_calm_costs(router.belief) * router.network.usable)[edges]
            mean = np.divide(scale, costs, out=np.full(len(edges), np.nan), where=costs > 0)
            sides[key] = Speeds(mean, *_pattern(router.belief.forecast().weekly, own))
    return SpeedView(unit, measure, _SHARES if metres is None else _bounds(sides["new"]), sides)


def _calm_costs(model: CostModel) -> Floats:
    """As things stand, but with the incidents under way faded: they belong to no weekly pattern."""
    costs, jammed, later = model.mean.copy(), under_way(model), model.now + 28 * DAY
    if len(jammed):
        pattern = profiles(model.forecast().weekly, jammed, np.full(len(jammed), later))
        costs[jammed] = model.costs_at(later)[0][jammed] / np.exp(pattern)
    return costs


def _pattern(weekly: Weekly, edges: Ints) -> tuple[Ints, Floats, Floats]:
    """The `row`, `profile` and `days` of `Speeds`, at the start of each hour."""
    _, first, row = np.unique(weekly.row[edges], return_index=True, return_inverse=True)
    times, typical = MONDAY + HOUR * _HOURS, edges[first] % len(weekly.row)
    standing = times[np.unique(SLOTS, return_index=True)[1]]  # Monday's and Saturday's
    profile = profiles(weekly, np.repeat(typical, len(standing)), np.tile(standing, len(typical)))
    week = profiles(weekly, np.full(len(times), typical[0]), times)
    return row, profile.reshape(len(typical), -1), week - profile[SLOTS]


def _bounds(speeds: Speeds) -> list[float]:
    """Round speeds that divide most of the roads, most of the time."""
    from matplotlib.ticker import MaxNLocator

    some = slice(None, None, len(speeds.mean) // 2000 + 1)
    seen = speeds.mean[some, None] / np.exp(speeds.profile[speeds.row[some]])
    low, high = np.nanquantile(seen, [0.04, 0.96]) if np.isfinite(seen).any() else (0.0, 0.0)
    locator = MaxNLocator(len(COLOURS), steps=[1, 2, 3, 4, 5, 10])
    return list(map(float, locator.tick_values(low, max(high, 1.2 * low, 1e-3))))[1:-1][:5]

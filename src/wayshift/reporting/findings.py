"""A change in a line and a few figures: the answer that a report leads with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wayshift.core.units import DAY
from wayshift.core.wording import amount, counted, percent
from wayshift.costs.findings import change_points, regional_changes
from wayshift.network.ids import spell
from wayshift.network.matching import match
from wayshift.reporting.delay_error import delay_error, origins_error
from wayshift.reporting.difference import Difference
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.origins import Origins
from wayshift.reporting.sites import Site, Sites, capitalised
from wayshift.router.route_changes import are_exact
from wayshift.router.trip_effects import TripEffects
from wayshift.router.units import is_rescaled

_FEW = 0.05  # of all edges
_NEW_ROUTE = "the old route is closed, or clearly no longer the best"


@dataclass(frozen=True)
class Figure:
    title: str
    value: str
    remark: str
    error: str = ""  # how far the value can be trusted


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None  # what it sorts by, if not its text


def headline(
    change: Difference, sites: Mapping[str, Sites], passed: Sequence[Site], names: Gazetteer
) -> str:
    """What was announced, and then what was found. `passed` are incidents that came and went."""
    parts = [each.clause for kind, each in sites.items() if kind != "suspected"]
    old, new = change.before.goal, change.after.goal
    if change.origins and spell(old) != spell(new):
        parts.append(f"goal moved from {spell(old)} to {spell(new)}")
    region, suspected = _largest_shift(change), sites.get("suspected")
    # A region's shift speaks for the edges found singly, unless they are few enough to be a jam.
    if suspected and (not region or len(change.after.trace.changed) < _FEW * len(change.closed)):
        parts.append(suspected.clause)
    parts += [region] if region else []
    hit = change.trips or change.origins
    otherwise = "no change announced or found"
    if hit and hit.affected.any():
        otherwise = "costs have changed"
    elif passed:
        others = " and elsewhere" * (len(passed) > 1)
        otherwise = f"no lasting change, after an incident on {passed[0].subject}{others}"
    return capitalised("; ".join(parts) or otherwise, names)


def _largest_shift(change: Difference) -> str | None:
    """Words for a shift in costs that takes in most edges, or many more than were found singly."""
    before, after = change.before, change.after
    announced = change.closed | change.opened | change.repriced
    shifted = np.count_nonzero(change.altered & ~announced)
    if not before.belief.samples or shifted <= min(
        2 * len(after.trace.changed), len(announced) / 2
    ):
        return None
    earlier = before.carried_belief(match(before.network, after.network))
    if not (regions := regional_changes(earlier, after.belief, after.network)):
        return None
    since = before.belief.now - DAY / 2  # the moment of a shift is known to some hours
    citywide = [p for p in change_points(after.belief) if p.edges is None and p.time > since]
    now = regions[0][0].lower() + regions[0][1:].removesuffix(".")
    if len(citywide) != 1:
        return now
    size = percent(round(float(np.expm1(citywide[0].shift)), 2), signed=True)
    return f"{now} now, after a shift of {size} on {citywide[0].when:%a %Y-%m-%d %H:%M}"


def figures(change: Difference) -> list[Figure]:
    summary = change.after.summary
    spent = "solved on known costs" if summary.method == "solve" else f"by {summary.method}"
    if len(sampled := change.after.trace.sampled):
        spent += f", on {len(sampled):,} of {len(change.network.edges):,} edges"
    if change.trips:
        harm = _trip_figures(change, change.trips)
    else:
        assert change.origins
        harm = _origin_figures(change, change.origins)
    cards = [*harm, Figure("Samples used", f"{summary.steps:,}", spent), _gap(change)]
    return [card for card in cards if card]


def _origin_figures(change: Difference, origins: Origins) -> list[Figure]:
    affected, lost = int(origins.affected.sum()), int(origins.newly_cut_off.sum())
    share = f"{percent(affected / max(origins.count, 1))} of {origins.count:,}"
    cut = "had a way to the goal, and have none" if lost else "no origin lost its way to the goal"
    if (total := int(origins.cut_off.sum())) > lost:
        cut += f"; {total:,} cut off in all"
    why = _NEW_ROUTE
    if unharmed := int((origins.route_changed & ~origins.affected).sum()):
        why += f"; {unharmed:,} of these at the same cost, so not affected"
    return [
        Figure("Origins affected", f"{affected:,}", share),
        Figure("On a new route", f"{int(origins.route_changed.sum()):,}", why),
        Figure("Newly cut off", f"{lost:,}", cut),
        _extra_cost(change, origins),
    ]


def _extra_cost(change: Difference, origins: Origins) -> Figure:
    both, unit = np.isfinite(origins.extra), change.after.unit
    hit = np.flatnonzero(both & origins.affected)
    if not len(hit):
        return Figure("Extra cost", "none", "for origins with a route before and after")
    extra = origins.extra[hit]
    word, most = ("worst", extra.max()) if extra.max() > 0 else ("best", extra.min())
    remark = f"mean of those affected; {word} {amount(most, unit, signed=True)}"
    if total := abs(origins.old[both].sum()):
        remark += f"; all origins {percent(origins.extra[both].sum() / total, signed=True)}"
    error = _error(change, lambda: origins_error(change, hit))
    return Figure("Extra cost", amount(extra.mean(), unit, signed=True), remark, error)


def _trip_figures(change: Difference, trips: TripEffects) -> list[Figure]:
    weights, served = trips.demand.weights, np.isfinite(trips.before) & np.isfinite(trips.after)
    share = f"{percent(trips.trips_affected / weights.sum())} of {amount(weights.sum())}"
    share += "" if change.has_demand else " pairs of places, at one trip each"
    lost = "had a route, and have none" if trips.cut_off.any() else "no trip lost its route"
    remark, unit = "over all trips with a route", change.after.unit
    if total := float(weights[served] @ trips.before[served]):
        each = amount(trips.total_delay / weights[served].sum(), unit, signed=True)
        remark = f"{each} a trip, or {percent(trips.total_delay / total, signed=True)}, {remark}"
    error = _error(change, lambda: delay_error(change, *change.trip_loads))
    return [
        Figure("Trips affected", amount(trips.trips_affected), share),
        Figure("Trips on a new route", amount(trips.trips_route_changed), _NEW_ROUTE),
        Figure("Trips newly cut off", amount(trips.trips_cut_off), lost),
        Figure("Total delay", amount(trips.total_delay, unit, True), remark, error),
    ]


def _error(change: Difference, half_width: Callable[[], float]) -> str:
    """What a delay rests on: its 90% interval, if it was measured."""
    before, after = change.before, change.after
    if after.task.rewards or (before.task.goal is None and not before.task.anywhere):
        return "from each router's values, with no error known"
    if is_rescaled(before, after):
        rate = amount(change.unit_ratio, after.unit)
        return f"against the earlier costs at {rate} for each {before.unit or 'unit'}"
    if not after.belief.samples:
        return "from the map's costs, not measured"
    if not before.belief.samples:
        return "against the map's costs, which were not measured"
    error = half_width()
    if error <= 1e-6 * after.belief.typical:
        return "from costs known without noise" if are_exact(before, after) else ""
    return f"\N{PLUS-MINUS SIGN} {amount(float(f'{error:.2g}'), after.unit)}, 90% sure"


def _gap(change: Difference) -> Figure | None:
    """How far the new routes are from the best, as the command prints it."""
    summary, printed = change.after.summary, change.after.summary.rows()
    unlearnt = int(change.origins.unlearnt.sum()) if change.origins else 0
    if failed := summary.failed or unlearnt:
        return Figure("Gap", "Not recovered", f"no route learnt from {counted(failed, 'origin')}")
    if summary.method == "solve":
        return Figure("Gap", "None", "the best routes, if the costs given are right")
    meaning, guess = "new routes against the best", printed.get("estimated gap")
    if "gap" in printed:
        own = f"; estimated gap {guess}" if guess else ""
        return Figure("Gap", printed["gap"], f"{meaning}, on the true costs{own}")
    if guess:
        return Figure("Estimated gap", guess, f"{meaning}, as the method reckons")
    return None

"""Which origins, or which trips of a demand, a change affects."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.findings import measured_variances, shifted_regions
from wayshift.network.matching import Match, carry, forward, match, merge
from wayshift.planning.assignment import demand_of
from wayshift.planning.demand import Demand, checked_demand
from wayshift.planning.mdp import DeterministicMDP
from wayshift.planning.task import check_suits_demand
from wayshift.router.route_changes import (
    NOTICEABLE,
    are_exact,
    are_resampled,
    clearly_differ,
    later_costs,
)
from wayshift.router.router import Router
from wayshift.router.trip_effects import TripEffects
from wayshift.router.units import unit_ratio


@dataclass(frozen=True, eq=False)
class Effects:
    """By node of the later router's network. A cost is inf where there is no route."""

    before: Floats
    after: Floats
    edge_before: Ints  # the first move, as an edge's position in the later network, or -1
    edge_after: Ints
    cut_off: Flags  # open, and it had a way to the goal, but has none now
    affected: Flags  # its cost changed beyond noise, or it is rerouted and not merely by a tie
    route_changed: Flags  # its whole route differs, and not merely by a tie or by noise

    @property
    def rerouted(self) -> Flags:
        """The first move differs."""
        return np.asarray(self.edge_before != self.edge_after)

    def __repr__(self) -> str:
        counts = f"{self.affected.sum():,} affected, {self.cut_off.sum():,} cut off"
        return f"<Effects on {len(self.after):,} nodes: {counts}>"

    def worst_first(self) -> Ints:
        """The positions of the affected nodes: those left with no route, then by rise in cost."""
        nodes = np.flatnonzero(self.affected)
        fall = np.nan_to_num(self.before[nodes], posinf=1e300) - self.after[nodes]
        return nodes[np.argsort(fall, kind="stable")]


def effects(before: Router, after: Router, demand: Demand | None = None) -> Effects | TripEffects:
    """Compare two routers, each on its own estimates, with no congestion moved to the detours.

    With a `demand`, or if the later router has one, it goes pair by pair. Otherwise it goes origin
    by origin or, where there is no goal, over a fixed sample of pairs.
    """
    if demand is not None or after.task.by_pairs or before.task.anywhere:
        return trip_effects(before, after, demand)
    return origin_effects(before, after)


def trip_effects(
    before: Router, after: Router, demand: Demand | None, found: Match | None = None
) -> TripEffects:
    # With what the later network has lost added to it, so that trips there count as cut off.
    merged = merge(before.network, after.network)
    network, found = after.network, found or match(before.network, after.network)
    for router in (before, after):
        check_suits_demand(router.task)
    if demand is None:
        demand = Demand.of_flows(demand_of(after.task), network.nodes)
    flows, places = checked_demand(demand).on(merged.network), np.arange(len(merged.network.nodes))
    altered, was_altered = altered_edges(before, after, found)
    # Two routes are the same if random numbers on their edges add up to the same.
    marks = np.random.default_rng(0).integers(2**32, size=len(altered) + 1).astype(float)
    renumbered = forward(found.edges, len(before.network.edges))
    repriced = later_costs(after, found)
    ratio = unit_ratio(before, after, found)
    mean, variance = ratio * before.belief.mean, ratio**2 * _variances(before, was_altered)
    old, old_marks, old_variance, kept = before.sums_along(
        flows if merged.nodes is None else flows.renumbered(merged.nodes),
        np.array([mean, marks[renumbered], variance, repriced]),
    )
    mean, variance = after.belief.mean, _variances(after, altered)
    new, new_marks, new_variance, variance = after.sums_along(
        flows.renumbered(np.where(places < len(network.nodes), places, -1)),
        np.array([mean, marks[:-1], variance, after.belief.variance]),
    )
    rerouted, cut_off = old_marks != new_marks, np.isfinite(old) & np.isinf(new)
    variances = None if are_exact(before, after) else old_variance + new_variance
    affected = cut_off | _noticed(before, after, old, new, rerouted, np.isinf(kept), variances)
    changed = clearly_differ(
        kept, new, variance if are_resampled(before, after) else None, affected
    )
    changed &= rerouted & np.isfinite(old + new)
    return TripEffects(
        demand, old, new, rerouted, cut_off, affected & (demand.weights > 0), changed
    )


def origin_effects(before: Router, after: Router, found: Match | None = None) -> Effects:
    network = after.network
    found = found or match(before.network, network)
    ratio = unit_ratio(before, after, found)
    old, new = ratio * carry(before.costs(), found.nodes, np.inf), after.costs()
    renumbered = np.append(forward(found.edges, len(before.network.edges)), -1)
    was, now = carry(renumbered[before.first_edges()], found.nodes, -1), after.first_edges()
    blocked = ~np.append(network.usable, False)[was]
    was_alive = carry(before.task.alive[: len(before.network.nodes)], found.nodes, False)
    is_open = ~network.node_closed
    cut_off = was_alive & is_open & ~after.task.alive[: len(new)]
    variances = None
    if not are_exact(before, after) and before.goal == after.goal and not after.task.rewards:
        altered, was_altered = altered_edges(before, after, found)
        earlier = carry(_sum_to_goal(before, _variances(before, was_altered)), found.nodes, np.inf)
        variances = ratio**2 * earlier + _sum_to_goal(after, _variances(after, altered))
    noticed = _noticed(before, after, old, new, was != now, blocked, variances)
    affected = is_open & (cut_off | noticed)
    changed = np.isfinite(old + new) & is_open
    if after.task.rewards:  # there is no one route where an action has many outcomes
        changed &= affected & (was != now)
    elif str(before.goal) == str(after.goal):
        changed &= _leaves_route(before, after, found, affected)
    return Effects(old, new, was, now, cut_off, affected, changed)


def _leaves_route(before: Router, after: Router, found: Match, affected: Flags) -> Flags:
    kept = carry(_sum_to_goal(before, later_costs(after, found)), found.nodes, np.inf)
    variance = _sum_to_goal(after, after.belief.variance) if are_resampled(before, after) else None
    return clearly_differ(kept, _sum_to_goal(after, after.belief.mean), variance, affected)


def _noticed(
    before: Router,
    after: Router,
    old: Floats,
    new: Floats,
    rerouted: Flags,
    blocked: Flags,
    variance: Floats | None,
) -> Flags:
    """Any difference counts on a route that meets a change. Elsewhere it must exceed the noise.

    `variance` is that of the difference, inf if a route meets a change, or None if not known.
    """
    moved = ~np.isclose(old, new, rtol=1e-9, atol=0)
    if are_exact(before, after):
        return np.asarray(moved | rerouted & blocked)
    noticed = ~np.isclose(old, new, rtol=NOTICEABLE, atol=0) | rerouted & (moved | blocked)
    if variance is None:
        return np.asarray(noticed)
    with np.errstate(invalid="ignore"):
        beyond = np.abs(new - old) > 3 * np.sqrt(np.abs(variance))
    return np.where(np.isinf(variance), noticed | moved, noticed & beyond)


def altered_edges(before: Router, after: Router, found: Match) -> tuple[Flags, Flags]:
    """The edges that are known or believed to have changed, by later and by earlier position."""
    network = after.network
    altered = found.repriced | (carry(before.network.usable, found.edges, False) != network.usable)
    altered[after.trace.changed] = True
    if after.belief.samples > before.belief.samples and before.unit == after.unit:
        mean, variance = (
            carry(each, found.edges, 0)
            for each in (before.belief.mean, measured_variances(before.belief))
        )
        for edges, _, _ in shifted_regions(mean, variance, after.belief):
            altered[edges] = True
    return altered, np.append(altered, True)[forward(found.edges, len(before.network.edges))]


def _variances(router: Router, altered: Flags) -> Floats:
    """By edge: the variance of its estimate, or inf if it changed."""
    return np.where(altered, np.inf, router.belief.variance)


def _sum_to_goal(router: Router, by_edge: Floats) -> Floats:
    along = DeterministicMDP(router.task, by_edge).evaluate(router.solution.best)
    return -along[: len(router.network.nodes)]

"""Comparing the costs of two routers that count in different units."""

import numpy as np

from wayshift.core.units import conversion
from wayshift.network.matching import Match, forward
from wayshift.planning.assignment import demand_of
from wayshift.planning.demand import Flows
from wayshift.planning.task import Task
from wayshift.router.router import Router


def unit_ratio(before: Router, after: Router, found: Match) -> float:
    """How many of the later router's units make one of the earlier router's.

    The units may not convert, as when a map in metres meets its first trip log. Then the earlier
    routes are given, in total, the cost that the later estimates put on them.
    """
    if not is_rescaled(before, after):
        return conversion(before.unit, after.unit) or 1.0
    # An edge that is gone has no later estimate, and is left out of both sums.
    later = np.zeros(len(found.network.edges) + 1)
    later[: len(after.belief.mean)] = after.belief.mean
    later = later[forward(found.edges, len(before.network.edges))]
    by_edge = np.array([before.belief.mean * (later > 0), later])
    flows = _trips(before.task)
    sums = before.sums_along(flows, by_edge)
    served = np.isfinite(sums[0])
    old, new = sums[:, served] @ flows.weight[served]
    return float(new / old) if old else 1.0


def is_rescaled(before: Router, after: Router) -> bool:
    """Whether the units differ and do not convert. Samples of no stated unit are taken to agree."""
    if before.task.rewards or not after.unit or (not before.unit and before.belief.samples):
        return False
    return conversion(before.unit, after.unit) is None


def rescaling_notes(before: Router, after: Router, found: Match) -> list[str]:
    if not is_rescaled(before, after):
        return []
    return [
        f"The earlier costs were in {before.unit or 'no stated unit'}. To compare them, each "
        f"{before.unit or 'unit'} counts as {unit_ratio(before, after, found):.3g} {after.unit}, "
        "its average along the earlier routes."
    ]


def _trips(task: Task) -> Flows:
    """Those over which effects are counted."""
    if task.by_pairs or task.goal is None:
        return demand_of(task)
    origins = task.origins.astype(np.int64)
    return Flows(origins, np.full(len(origins), task.goal), np.ones(len(origins)))

"""How far a delay, which is the difference of two estimates, may be from the true one."""

import math

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.model import Z90
from wayshift.planning.demand import Flows
from wayshift.reporting.difference import Difference


def origins_error(change: Difference, origins: Ints) -> float:
    """Half the 90% interval of these origins' mean extra cost. Each must have both routes."""
    weights, loads = np.full(len(origins), 1 / len(origins)), []
    earlier = origins if change.match.nodes is None else change.match.nodes[origins]
    for router, starts in (change.before, earlier), (change.after, origins):
        goals = np.full(len(starts), router.task.goal)
        loads.append(router.edge_loads(Flows(starts, goals, weights)))
    return delay_error(change, change.earlier(loads[0]), change.later(loads[1]))


def delay_error(change: Difference, old_loads: Floats, new_loads: Floats) -> float:
    """Half the 90% interval of the cost of the new loads less that of the old.

    An estimate that was kept has the same error twice, which cancels on the roads that both routes
    take. One that was refined shares with the earlier one as much error as it has left. Only an
    edge that changed unannounced, or that two routers learnt apart, has two independent errors.
    """
    old, new = change.costs
    spent = old * old_loads, new * new_loads
    own = [
        variance / np.maximum(cost, 1e-100) ** 2
        for variance, cost in zip(change.variances, change.costs, strict=True)
    ]
    summary = change.after.summary
    adapted = summary.affected is not None or summary.trips is not None
    related = (old == new) | adapted & (change.repriced | ~change.altered)
    common = np.minimum(*own) * related
    variance = spent[0] ** 2 @ own[0] + spent[1] ** 2 @ own[1] - 2 * (spent[0] * spent[1]) @ common
    # The error that all edges share, such as that of the map's scale.
    before, after = (
        r.belief.states_of(slice(None))["shared"] for r in (change.before, change.after)
    )
    shared = spent[0] @ change.earlier(before), spent[1] @ change.later(after)
    overlap = (spent[1] @ related) / max(spent[1].sum(), 1e-100)
    variance += overlap * (shared[1] - shared[0]) ** 2
    variance += (1 - overlap) * (shared[0] ** 2 + shared[1] ** 2)
    return Z90 * math.sqrt(max(variance, 0.0))

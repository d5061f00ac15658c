"""Which origins a change affects."""

from dataclasses import dataclass

import numpy as np

from wayshift.kernels.arrays import Flags, Floats
from wayshift.network.matching import Match, carry, forward, match
from wayshift.router.router import Router

NOTICEABLE = 0.01  # a smaller share of an origin's cost is taken for noise in the estimates


@dataclass(frozen=True, eq=False)
class Effects:
    """By node of the later router's network. A cost is inf where there is no route."""

    before: Floats
    after: Floats
    rerouted: Flags  # the first move differs
    cut_off: Flags  # open, and it had a way to the goal, but has none now
    affected: Flags  # rerouted at another cost, or its cost changed noticeably


def effects(before: Router, after: Router, found: Match | None = None) -> Effects:
    """Compare two routers origin by origin, each on its own estimates."""
    found = found or match(before.network, after.network)
    old, new = carry(before.costs(), found.nodes, np.inf), after.costs()
    renumbered = np.append(forward(found.edges, len(before.network.edges)), -1)
    rerouted = carry(renumbered[before.first_edges()], found.nodes, -1) != after.first_edges()
    was_alive = carry(before.task.alive[: len(before.network.nodes)], found.nodes, False)
    is_open = ~after.network.node_closed
    exact = not before.belief.noise and not after.belief.noise
    moved = ~np.isclose(old, new, rtol=1e-9, atol=0)
    noticeably = moved if exact else ~np.isclose(old, new, rtol=NOTICEABLE, atol=0)
    cut_off = was_alive & is_open & ~after.task.alive[: len(new)]
    return Effects(old, new, rerouted, cut_off, is_open & (noticeably | rerouted & moved))

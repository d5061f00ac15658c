"""What the page's script needs to draw routes: two policies, or two graphs to search."""

from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.reporting.html.packing import pack
from wayshift.reporting.html.subnetwork import Subnetwork, numbering
from wayshift.reporting.origins import Origins, Policy
from wayshift.router.route_changes import NOTICEABLE, are_exact, are_resampled


def route_data(shown: Subnetwork, listed: Ints) -> dict[str, Any]:
    """`listed` are the origins in the table or, with no goal, its pairs."""
    change = shown.change
    shared = {"resampled": are_resampled(change.before, change.after)}
    if change.origins:
        return shared | _to_goal(shown, change.origins, listed)
    assert change.trips
    ends = shown.node_at[np.column_stack(change.flows.take(listed)[:2])]
    routed = np.isfinite(change.trips.before + change.trips.after)[listed]
    return shared | {
        **_graphs(shown),
        "rows": ends.tolist(),
        "first": int(routed.argmax()) if len(listed) else -1,
        "listedOnly": shown.thinned,
    }


def _to_goal(shown: Subnetwork, origins: Origins, listed: Ints) -> dict[str, Any]:
    old, new = shown.policies
    flags = {"affected": origins.affected, "changed": origins.route_changed}
    flags["unlearnt"] = origins.unlearnt
    return {
        "old": _policy(shown, *old, origins.old),
        "new": _policy(shown, *new, origins.new),
        "origins": {name: pack(values[shown.nodes]) for name, values in flags.items()},
        "rows": shown.node_at[listed, None].tolist(),
        "first": int(np.isfinite(origins.extra[listed]).argmax()) if len(listed) else -1,
    }


def _policy(shown: Subnetwork, policy: Policy, states: Flags, costs: Floats) -> dict[str, Any]:
    state_at = numbering(states)
    return {
        "start": pack(state_at[policy.start[shown.nodes]]),
        "node": pack(shown.node_at[policy.node[states]]),
        "edge": pack(shown.edge_at[policy.edge[states]]),
        "next": pack(state_at[policy.next[states]]),
        "cost": pack(costs[shown.nodes]),
        "goal": int(shown.node_at[policy.goal]),
    }


def _graphs(shown: Subnetwork) -> dict[str, Any]:
    change, kept = shown.change, shown.edges
    data: dict[str, Any] = {"exact": are_exact(change.before, change.after)}
    data |= {"noticeable": NOTICEABLE, "altered": pack(change.altered[kept])}
    routers = ("old", change.before, change.earlier), ("new", change.after, change.later)
    for at, (key, router, placed) in enumerate(routers):
        network, (nodes, edges) = router.network, change.numberings[at]
        costs = np.where(placed(network.usable, False), change.costs[at], np.inf)
        banned = shown.edge_at[edges[network.banned]]
        data[key] = {
            "cost": pack(costs[kept]),
            "variance": None if data["exact"] else pack(change.variances[at][kept]),
            "banned": pack(banned[(banned >= 0).all(axis=1)].ravel()),
            "zones": pack(shown.node_at[nodes[network.zones]]),
            "closed": pack(shown.node_at[nodes[network.node_closed]]),
        }
    return data

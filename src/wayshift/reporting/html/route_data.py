"""What the page's script needs to draw routes: two policies, or two graphs to search."""

from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.reporting.html.extract import Extract, numbering
from wayshift.reporting.html.packing import pack
from wayshift.reporting.origins import Origins, Policy
from wayshift.router.route_changes import NOTICEABLE, are_exact, are_resampled


def route_data(extract: Extract, listed: Ints) -> dict[str, Any]:
    """`listed` are the origins in the table or, with no goal, its pairs."""
    change = extract.change
    shared = {"resampled": are_resampled(change.before, change.after)}
    if change.origins:
        return shared | _to_goal(extract, change.origins, listed)
    assert change.trips
    ends = extract.node_at[np.column_stack(change.flows.take(listed)[:2])]
    routed = np.isfinite(change.trips.before + change.trips.after)[listed]
    return shared | {
        **_graphs(extract),
        "rows": ends.tolist(),
        "first": int(routed.argmax()) if len(listed) else -1,
        "listedOnly": extract.thinned,
    }


def _to_goal(extract: Extract, origins: Origins, listed: Ints) -> dict[str, Any]:
    old, new = extract.policies
    flags = {"affected": origins.affected, "changed": origins.route_changed}
    flags["unlearnt"] = origins.unlearnt
    return {
        "old": _policy(extract, *old, origins.old),
        "new": _policy(extract, *new, origins.new),
        "origins": {name: pack(values[extract.nodes]) for name, values in flags.items()},
        "rows": extract.node_at[listed, None].tolist(),
        "first": int(np.isfinite(origins.extra[listed]).argmax()) if len(listed) else -1,
    }


def _policy(extract: Extract, policy: Policy, states: Flags, costs: Floats) -> dict[str, Any]:
    state_at = numbering(states)
    return {
        "start": pack(state_at[policy.start[extract.nodes]]),
        "node": pack(extract.node_at[policy.node[states]]),
        "edge": pack(extract.edge_at[policy.edge[states]]),
        "next": pack(state_at[policy.next[states]]),
        "cost": pack(costs[extract.nodes]),
        "goal": int(extract.node_at[policy.goal]),
    }


def _graphs(extract: Extract) -> dict[str, Any]:
    change, kept = extract.change, extract.edges
    data: dict[str, Any] = {"exact": are_exact(change.before, change.after)}
    data |= {"noticeable": NOTICEABLE, "altered": pack(change.altered[kept])}
    routers = ("old", change.before, change.earlier), ("new", change.after, change.later)
    for at, (key, router, placed) in enumerate(routers):
        network, (nodes, edges) = router.network, change.numberings[at]
        costs = np.where(placed(network.usable, False), change.costs[at], np.inf)
        banned = extract.edge_at[edges[network.banned]]
        data[key] = {
            "cost": pack(costs[kept]),
            "variance": None if data["exact"] else pack(change.variances[at][kept]),
            "banned": pack(banned[(banned >= 0).all(axis=1)].ravel()),
            "zones": pack(extract.node_at[nodes[network.zones]]),
            "closed": pack(extract.node_at[nodes[network.node_closed]]),
        }
    return data

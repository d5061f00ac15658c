"""The rules of an extract's ways, nodes and relations, as they fall on its edges."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.formats.networks.osm.chains import Chains
from wayshift.formats.networks.osm.extract import Extract
from wayshift.formats.networks.osm.turns import EdgeEnds, forbidden_runs
from wayshift.network import car, lawful
from wayshift.network.forbidden import forbid
from wayshift.network.local_access import LocalAccess


@dataclass(frozen=True, eq=False)
class Rules:
    turns: lawful.Turns
    applied: int  # turn restrictions
    local: int  # edges tagged for local access


def road_rules(
    extract: Extract,
    chains: Chains,
    ids: Ints,
    roads: EdgeEnds,
    way_ends: dict[int, tuple[int, int]],
    ends: Ints,
    seconds: Floats,
    zones: Flags,
) -> Rules:
    """`ends` holds each edge's tail and head, as positions among the nodes that `zones` marks."""
    tail, head = ends
    always, timed, applied = forbidden_runs(extract.restrictions, roads, way_ends)
    runs, banned = forbid(always, tail, head, len(zones), timed)
    of = np.array([*range(len(tail)), *(run[-1] for run in runs)])
    turns = lawful.Turns(tail, head, len(zones), of, np.array(banned, np.int64).reshape(-1, 2))
    rules = _edge_rules(extract, chains, ids)
    for edge, rule in rules.items():
        turns.close_during(edge, rule.windows)
    # A twin is closed when its edge is, and when any run that it ends is forbidden.
    for twin, run in enumerate(runs, len(tail)):
        turns.close_during(twin, turns.windows.get(run[-1], ()))
        for at in range(len(run)):
            turns.close_during(twin, timed.get(run[at:], ()))
    reverse = chains.reverse
    near, beyond = lawful.near_restrictions(turns, reverse, seconds)
    access = LocalAccess.of(turns, rules, ~zones[tail] & ~zones[head])
    lawful.control_u_turns(turns, reverse, near, beyond, access.local, zones[head])
    access.bar_through_traffic(turns, near | beyond)
    return Rules(turns, applied, len(access.rules))


def _edge_rules(extract: Extract, chains: Chains, ids: Ints) -> dict[int, car.Access]:
    """Those of the edges that are not simply open."""
    ways, nodes = extract.way_rules, extract.node_rules
    ruled = np.isin(chains.way, [way for way, _ in ways]) | np.isin(ids, list(nodes))[chains.end]
    steps, met = np.flatnonzero(ruled), defaultdict[int, list[car.Access]](list)
    edges = chains.first.searchsorted(steps, side="right") - 1
    for step, edge in zip(steps.tolist(), edges.tolist(), strict=True):
        way = int(chains.way[step]), bool(chains.step[step] % 2)
        met[edge] += ways.get(way, car.OPEN), nodes.get(int(ids[chains.end[step]]), car.OPEN)
    return {edge: car.all_of(list(dict.fromkeys(rules))) for edge, rules in met.items()}

"""The rules of an extract's ways, nodes and relations, as they fall on its edges."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.formats.networks.osm.chains import Chains
from wayshift.formats.networks.osm.extract import Extract
from wayshift.formats.networks.osm.turns import Roads, forbidden_runs
from wayshift.network import car, lawful
from wayshift.network.forbidden import forbid


@dataclass(frozen=True, eq=False)
class Rules:
    turns: lawful.Turns
    windows: dict[int, list[str]]  # by edge or twin
    applied: int  # turn restrictions
    local: int  # edges tagged for local access


def road_rules(
    extract: Extract,
    chains: Chains,
    ids: Ints,
    roads: Roads,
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
    rules, (tagged, always_local) = (
        _edge_rules(extract, chains, ids),
        np.zeros((2, len(tail)), bool),
    )
    tagged[[edge for edge, rule in rules.items() if rule.local]] = True
    always_local[[e for e, rule in rules.items() if rule.local and not rule.local_windows]] = True
    windows = {edge: list(rule.windows) for edge, rule in rules.items() if rule.windows}
    reverse = chains.reverse
    near, beyond = lawful.near_restrictions(turns, reverse, seconds)
    drivable = ~zones[tail] & ~zones[head]
    local = kept = lawful.with_pockets(turns, tagged, drivable)
    if (tagged != always_local).any():
        kept = lawful.with_pockets(turns, always_local, drivable)
    lawful.control_u_turns(turns, reverse, near, beyond, local, zones[head])
    public = lawful.bar_through_traffic(turns, local, near | beyond, local & ~kept)
    # A twin is closed when its edge is, and when any run that it ends is forbidden.
    for twin, run in enumerate(runs, len(tail)):
        endings = (window for at in range(len(run)) for window in timed.get(run[at:], ()))
        if closed := [*windows.get(run[-1], ()), *endings]:
            windows[twin] = closed
    for twin, source in enumerate(turns.sources, len(of)):
        if source in windows:
            windows[twin] = windows[source]
    for twin in public:
        if hours := rules.get(turns.of.item(twin), car.OPEN).local_windows:
            windows[twin] = [*windows.get(twin, ()), *hours]
    return Rules(turns, windows, applied, int(tagged.sum()))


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

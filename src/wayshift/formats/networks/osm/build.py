"""From the roads of an extract to a network."""

from pathlib import Path
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.formats.networks.osm.chains import Chains, Segments, merge
from wayshift.formats.networks.osm.extract import Extract, read_pbf, read_xml
from wayshift.formats.networks.osm.rules import Rules, road_rules
from wayshift.formats.networks.osm.turns import EdgeEnds
from wayshift.formats.source import counted
from wayshift.geo.distances import distances
from wayshift.geo.roads import running_shares
from wayshift.network.assemble import OSM_CREDIT, assemble
from wayshift.network.ids import TEXT, Ids
from wayshift.network.network import Network
from wayshift.network.parts import About
from wayshift.network.ragged import Ragged
from wayshift.network.timetable import with_windows


def read_osm(path: Path, *, like: Network | None = None) -> Network:
    """Roads for a car, costed in seconds. An edge's id is `way:from:to`, in OpenStreetMap ids.

    The nodes of an earlier network, `like`, stay nodes even where a side road has gone. Otherwise
    the edges that met there would merge into one that a router does not know.
    """
    if like is not None and not isinstance(like, Network):
        raise InputError(f"like must be a Network, not {type(like).__name__}.")
    extract = read_pbf(path) if path.suffix.lower() == ".pbf" else read_xml(path)
    ids, xy, segments = _segments(extract)
    way_ends = _way_ends(extract)
    vias = [m for _, members, _ in extract.restrictions for m in members if m[2] == "via"]
    pinned = [
        n for kind, ref, _ in vias for n in ((ref,) if kind == "n" else way_ends.get(ref, ()))
    ]
    barriers = [node for node, access in extract.node_rules.items() if not access.allowed]
    keep = np.isin(ids, np.array([*pinned, *barriers]))
    if like is not None and like.nodes.kind == "int":
        keep |= like.nodes.locate(ids) >= 0
    chains = merge(segments, keep)
    if not len(chains.start):
        raise InputError("it has no road that a car may use.")
    starts, ways = chains.first[:-1], np.array(extract.way_ids)[chains.way]
    roads = EdgeEnds(
        ids[chains.start[starts]], ids[chains.end[chains.last]], ways[starts], ways[chains.last]
    )
    kept, at = np.unique([chains.start[starts], chains.end[chains.last]], return_inverse=True)
    metres = distances(xy[chains.start], xy[chains.end], True)
    seconds = metres / chains.speed * 3.6 + _ferry_waits(extract, chains)
    costs, zones = np.add.reduceat(seconds, starts), np.isin(ids[kept], barriers)
    rules = road_rules(extract, chains, ids, roads, way_ends, at.reshape(2, -1), costs, zones)
    turns, edges = rules.turns, rules.turns.of
    details = _shapes(chains, ids, xy, seconds) | _labels(extract, chains, metres)
    notes = _notes(extract, int(zones.sum()), rules)
    network = assemble(
        Network,
        Ids(ids[kept]),
        turns.tail[edges],
        turns.head[edges],
        costs[edges] + turns.delay,
        turns.ids(_edge_names(roads, ids[chains.end[starts]])),
        banned=turns.banned,
        zones=zones,
        xy=xy[kept],
        details={key: rows.take(edges) for key, rows in details.items()},
        about=About(unit="s", geographic=True, credit=OSM_CREDIT, notes=notes),
    )
    return with_windows(network, turns.windows)


def _segments(extract: Extract) -> tuple[Ints, Floats, Segments]:
    """The ids and positions of the roads' nodes, and the segments whose two ends are there."""
    ids, at = np.unique(np.array(extract.way_nodes), return_inverse=True)
    if not len(ids):
        raise InputError("it has no road that a car may use.")
    known, xy = np.array(extract.node_ids), np.full((len(ids), 2), np.nan)
    slot = ids.searchsorted(known).clip(max=len(ids) - 1)
    xy[slot[ids[slot] == known]] = np.array(extract.node_xy).reshape(-1, 2)[ids[slot] == known]
    way = np.repeat(np.arange(len(extract.way_ids)), extract.way_sizes)
    present = ~np.isnan(xy[at, 0])
    extract.counts["clipped"] = len(np.unique(way[~present]))
    once = np.zeros(len(extract.way_ids), bool)  # overlapping downloads repeat ways
    once[np.unique(extract.way_ids, return_index=True)[1]] = True
    present &= once[way]
    joined = (way[:-1] == way[1:]) & (at[:-1] != at[1:]) & present[:-1] & present[1:]
    way, speeds = way[:-1][joined], np.array(extract.way_speeds).reshape(-1, 2)
    a, b = at[:-1][joined], at[1:][joined]
    for ferry, duration in extract.durations.items():
        own = slice(*way.searchsorted([ferry, ferry + 1]))
        if metres := distances(xy[a[own]], xy[b[own]], True).sum():
            speeds[ferry, speeds[ferry] > 0] = 3.6 * metres / duration
    return ids, xy, Segments(a, b, way, speeds[way])


def _ferry_waits(extract: Extract, chains: Chains) -> Floats:
    """By step: the wait for a ferry that it boards. Two ferry ways may meet far from any road."""
    waits = np.zeros(len(extract.way_ids))
    waits[list(extract.waits)] = list(extract.waits.values())
    waits = waits[chains.way]
    ferry = waits > 0
    if ferry.any():
        waits[ferry] *= np.isin(chains.start[ferry], chains.end[~ferry])
    return waits


def _way_ends(extract: Extract) -> dict[int, tuple[int, int]]:
    """The first and last node of each way that a restriction cites."""
    cited = {
        ref for _, members, _ in extract.restrictions for kind, ref, _ in members if kind == "w"
    }
    stops, nodes = np.cumsum(extract.way_sizes).tolist(), extract.way_nodes
    return {
        way: (nodes[stop - size], nodes[stop - 1])
        for way, size, stop in zip(extract.way_ids, extract.way_sizes, stops, strict=True)
        if size and way in cited
    }


def _edge_names(roads: EdgeEnds, second_node: Ints) -> Any:
    """Ids that depend on no order in the file. The two sides of a loop differ by a `:2`."""
    keys = np.array([second_node, roads.head, roads.tail, roads.first_way])
    order = np.lexsort(keys)
    new = np.append(True, (np.diff(keys[1:, order]) != 0).any(axis=0))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.flatnonzero(new)[np.cumsum(new) - 1]
    text = keys[3].astype(TEXT) + ":" + keys[2].astype(TEXT) + ":" + keys[1].astype(TEXT)
    text[rank > 0] += ":" + (rank[rank > 0] + 1).astype(TEXT)
    return text


def _shapes(chains: Chains, ids: Ints, xy: Floats, seconds: Floats) -> dict[str, Ragged]:
    """Each edge's nodes: where they lie, their ids, and the share of the time taken before each."""
    starts = chains.first[:-1]
    points = np.insert(chains.end, starts, chains.start[starts])
    shape = Ragged.of(np.diff(chains.first) + 1, xy[points])
    shares = running_shares(np.insert(seconds, starts[1:], 0), shape)
    return {
        "shape": shape,
        "osm_node": Ragged(shape.first, ids[points]),
        "cost_share": Ragged(shape.first, shares),
    }


def _labels(extract: Extract, chains: Chains, metres: Floats) -> dict[str, Ragged]:
    """Each edge's ways, the share of its length on each, and its names."""
    sizes = np.diff(chains.first)
    edge = np.repeat(np.arange(len(sizes)), sizes)

    def changes(owner: Ints, values: Any) -> Ints:
        return np.flatnonzero(
            np.append(True, (owner[1:] != owner[:-1]) | (values[1:] != values[:-1]))
        )

    at = changes(edge, chains.way)
    edge, way, metres = edge[at], chains.way[at], np.add.reduceat(metres, at) + 1e-9
    at = changes(edge, name := np.array(extract.way_names, TEXT)[way])
    named, name = edge[at], name[at]
    return {
        "way": Ragged.of(np.bincount(edge), np.array(extract.way_ids)[way]),
        "way_share": Ragged.of(np.bincount(edge), metres / np.bincount(edge, metres)[edge]),
        "name": Ragged.of(np.bincount(named[name != ""], minlength=len(sizes)), name[name != ""]),
    }


def _notes(extract: Extract, barriers: int, rules: Rules) -> tuple[str, ...]:
    counts, applied, turns = extract.counts, rules.applied, rules.turns
    return counted(
        (len(extract.way_ids), "Roads for cars: {} ways. Costs are seconds at the speed limit."),
        (counts["guessed"], "Ways with no usable limit, given their class's usual speed: {}."),
        (counts["timed limits"], "Ways with timed limits, costed at their yearly mean: {}."),
        (len(extract.waits), "Car ferries, whose cost includes the mean wait to board: {}."),
        (counts["paths"], "Paths, tracks and other ways not meant for cars, left out: {}."),
        (counts["closed"], "Roads closed to the public or unfit for cars, left out: {}."),
        (counts["clipped"], "Ways cut short because the file lacks some of their nodes: {}."),
        (barriers, "Barriers and closed points, which no route passes: {}."),
        (rules.local, "Edges for local access, with no through traffic: {}."),
        (applied, "Turn restrictions applied: {}."),
        (len(turns.of) - len(turns.tail), "Twin edges (id~1) added to obey these rules: {}."),
        (
            len(extract.restrictions) - applied,
            "Turn restrictions skipped, since they cite roads not read or are unclear: {}.",
        ),
        (len(turns.windows), "Edges and turns that are closed at certain times: {}."),
    )

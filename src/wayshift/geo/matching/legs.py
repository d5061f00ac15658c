"""Cutting travel into legs: observations for the cost model, whose durations were measured."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, offsets, spans
from wayshift.core.jit import kernel
from wayshift.geo.index import kept
from wayshift.geo.matching.drives import Drives, runs
from wayshift.geo.matching.roads import plane_roads
from wayshift.geo.roads import cost_shares, road_lines
from wayshift.network.network import Network

_TIMED = 0.5  # of an edge's time: a node is timed well between pings that are no further apart


class PingLegs(NamedTuple):
    seconds: Floats
    clock: Floats  # at its start
    middle: Ints  # the first of the fleet's pings that is past its middle
    sizes: Ints  # its number of items
    edge: Ints  # by item, leg after leg
    share: Floats  # by item: how much of the edge's cost the leg covers


def cut_legs(network: Network, drives: Drives, shortest: float) -> PingLegs:
    """Legs of at least this length. They end at nodes where those are timed well, else at pings."""
    at, elapsed, ping, drive = _knots(drives)
    keep = np.zeros(len(at), bool)
    _space_out(at, drive, shortest, keep)
    at, elapsed, ping, drive = (each[keep] for each in (at, elapsed, ping, drive))
    leg = np.flatnonzero((drive[1:] == drive[:-1]) & (np.diff(elapsed) > 0))
    start, end, line = at[leg], at[leg + 1], drives.line
    first, last = line.searchsorted(start, "right") - 1, line.searchsorted(end, "left") - 1
    last = np.minimum(last, len(drives.edge) - 1)
    bounds = offsets(sizes := last - first + 1)
    owner, place = spans(bounds, np.arange(len(leg)))
    edge, share = drives.edge[first[owner] + place - bounds[owner]], np.ones(len(owner))
    short = end < line[last + 1]
    share[bounds[1:][short] - 1] = cost_share(network, drives, last[short], end[short])
    share[bounds[:-1]] -= cost_share(network, drives, first, start)
    clock = drives.clock(elapsed[leg], ping[leg])
    seconds = elapsed[leg + 1] - elapsed[leg]
    middle = drives.number[drives.elapsed.searchsorted(elapsed[leg] + seconds / 2)]
    return PingLegs(seconds, clock, middle, sizes, edge, np.maximum(share, 0))


def _knots(drives: Drives) -> tuple[Floats, Floats, Ints, Ints]:
    """Where a leg may end, in order: its distance, its moment, a ping near it, and its drive."""
    at, travel, line = drives.at, drives.travel, drives.line
    after = np.minimum(at.searchsorted(line, "right"), len(at) - 1)
    seconds = np.pad(drives.model.seconds[drives.edge], 1, "edge")
    usual = np.quantile(seconds, 0.5, weights=seconds, method="inverted_cdf")
    allowed = _TIMED * np.maximum(usual, np.minimum(seconds[:-1], seconds[1:]))
    driven = travel[after] & (line < at[after])
    timed = drives.elapsed[after] - drives.elapsed[after - 1] <= allowed
    item = np.minimum(line.searchsorted(at, "right") - 1, len(line) - 2)
    vague = driven & ~timed
    wanted = travel & (vague[item] | vague[item + 1])
    begin, end = runs(travel)
    wanted[begin] = wanted[end] = True
    pings, nodes = np.flatnonzero(wanted), np.flatnonzero(driven & timed)
    order = np.argsort(np.append(2 * pings, 2 * after[nodes] - 1), kind="stable")
    ping = np.append(pings, after[nodes])[order]
    elapsed = np.append(drives.elapsed[pings], drives.passing[nodes])[order]
    return (
        np.append(at[pings], line[nodes])[order],
        elapsed,
        ping,
        begin.searchsorted(ping, "right"),
    )


@kernel
def _space_out(at: Floats, drive: Ints, shortest: float, keep: Flags) -> None:
    """Keep knots at least `shortest` apart, and both ends of each drive that is that long."""
    first = last = 0
    for knot in range(len(at)):
        if not knot or drive[knot] != drive[knot - 1]:
            first = last = knot
            keep[knot] = True
        elif at[knot] - at[last] >= shortest:
            keep[knot], last = True, knot
        elif last != first and (knot + 1 == len(at) or drive[knot + 1] != drive[knot]):
            keep[last], keep[knot] = False, True


def cost_share(network: Network, drives: Drives, item: Ints, at: Floats) -> Floats:
    """The share of an item's cost that comes before a distance on the line."""
    edge = drives.edge[item]
    along = np.clip((at - drives.line[item]) / drives.roads.length[edge], 0, 1)
    if "cost_share" not in network.details:
        return along
    return np.interp(2.0 * edge + along, *_cost_profile(network)) - 2.0 * edge


@kept
def _cost_profile(network: Network) -> tuple[Floats, Floats]:
    """By point of the roads: twice its edge, plus its share of the length, and of the cost."""
    roads, edges = plane_roads(network), np.arange(len(network.edges))
    lines = road_lines(network, edges)
    owner = lines.owners
    along = roads.offset / roads.length[owner]
    return 2.0 * owner + along, 2.0 * owner + cost_shares(network, edges, lines)

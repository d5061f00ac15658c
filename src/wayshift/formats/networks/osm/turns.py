"""Turn restrictions as runs of edges that no route may contain."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.limits import MAX_RESTRICTION_EDGES
from wayshift.formats.networks.osm.extract import Member, Restriction
from wayshift.network.forbidden import Run


@dataclass(frozen=True, eq=False)
class EdgeEnds:
    """Edges, with the OpenStreetMap ids of their end nodes and of their first and last ways."""

    tail: Ints
    head: Ints
    first_way: Ints
    last_way: Ints


def forbidden_runs(
    restrictions: list[Restriction], roads: EdgeEnds, way_ends: dict[int, tuple[int, int]]
) -> tuple[set[Run], dict[Run, list[str]], int]:
    """The runs forbidden always, those forbidden in windows, and how many restrictions gave them.

    The other restrictions are unclear or cite absent roads.
    """
    near = {ref for _, members, _ in restrictions for kind, ref, _ in members if kind == "w"}
    junctions = _Junctions(roads, near, way_ends)
    always: set[Run] = set()
    timed: dict[Run, list[str]] = {}
    applied = 0
    for rule, members, windows in restrictions:
        found = junctions.runs_of(members)
        applied += bool(found)
        for run in found if rule.startswith("no_") else junctions.straying(found):
            if windows:
                timed.setdefault(run, []).extend(windows)
            else:
                always.add(run)
    return always, {run: timed[run] for run in timed.keys() - always}, applied


class _Junctions:
    """The edges into and out of each node that lies on one of some ways."""

    def __init__(self, roads: EdgeEnds, ways: set[int], ends: dict[int, tuple[int, int]]) -> None:
        self.roads, self.ends = roads, ends
        nodes = roads.head[np.isin(roads.last_way, list(ways))]
        self.entering, self.leaving = (_edges_at(end, nodes) for end in (roads.head, roads.tail))

    def runs_of(self, members: list[Member]) -> list[Run]:
        """From each `from` way, through the `via` node or ways, onto each `to` way."""
        if len(members) > MAX_RESTRICTION_EDGES:
            return []
        sources, vias, targets = (
            [ref for kind, ref, role in members if kind == "w" and role == wanted]
            for wanted in ("from", "via", "to")
        )
        nodes = [ref for kind, ref, role in members if kind == "n" and role == "via"]
        runs = []
        for source in sources:
            shared = {node for via in vias for node in self.ends.get(via, ())}
            starts = nodes or shared.intersection(self.ends.get(source, ()))
            for node in starts:
                run = self._only(self.entering[node], self.roads.last_way, source)
                run = self._along(run, vias) if run else ()
                for target in targets if run else ():
                    onward = self.leaving[int(self.roads.head[run[-1]])]
                    if last := self._only(onward, self.roads.first_way, target):
                        runs.append(run + last)
        return runs

    def straying(self, runs: list[Run]) -> list[Run]:
        """The runs that begin as one of these does, and then leave them all."""
        prescribed = {run[:size] for run in runs for size in range(1, len(run) + 1)}
        onward = (
            (*begun, edge)
            for begun in prescribed.difference(runs)
            for edge in self.leaving[int(self.roads.head[begun[-1]])]
        )
        return [run for run in onward if run not in prescribed]

    def _along(self, run: Run, vias: list[int]) -> Run:
        """`run` continued from end to end of each via way, or nothing if that cannot be driven."""
        roads, left = self.roads, list(vias)
        while left:
            node, came_from = int(roads.head[run[-1]]), None
            via = next((way for way in left if node in self.ends.get(way, ())), None)
            if via is None:
                return ()
            left.remove(via)
            far = sum(self.ends[via]) - node
            while node != far:
                ahead = [edge for edge in self.leaving[node] if roads.head[edge] != came_from]
                step = self._only(ahead, roads.first_way, via)
                if not step or len(run) > MAX_RESTRICTION_EDGES:
                    return ()
                run, came_from, node = run + step, node, int(roads.head[step[0]])
        return run

    @staticmethod
    def _only(edges: list[int], ways: Ints, way: int) -> Run:
        """The one edge on `way`. A way that runs through the node both ways has two: unclear."""
        found = tuple(edge for edge in edges if ways[edge] == way)
        return found if len(found) == 1 else ()


def _edges_at(ends: Ints, nodes: Ints) -> defaultdict[int, list[int]]:
    edges = defaultdict(list)
    for edge in np.flatnonzero(np.isin(ends, nodes)).tolist():
        edges[int(ends[edge])].append(edge)
    return edges

"""Decoding pings into paths, and placing each ping along its path."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, spans
from wayshift.core.jit import kernel
from wayshift.geo.matching.candidates import SegmentGrid, new_candidates
from wayshift.geo.matching.lattice import OFF_MAP, Lattice, new_lattice, trace_back
from wayshift.geo.matching.model import Model
from wayshift.geo.matching.pings import Fixes, Pings, thin
from wayshift.geo.matching.roads import Points, RoadGeometry, dot, nearest_on
from wayshift.geo.matching.search import new_search
from wayshift.geo.matching.turns import TurnPreferences
from wayshift.geo.matching.viterbi import forward

_FIRST_BATCH, _BATCH = 1_000, 50_000  # pings; each learns the turns of those before it
_STATES, _ROUTES = 1_000_000, 4_000_000  # of a lattice
_WINDOW = 5.0  # in units of the noise: how far along the path a ping may lie from its fix


@dataclass(frozen=True, eq=False)
class MatchedPaths:
    """Paths laid end to end on one line, and the pings that lie on them, in order."""

    edge: Ints  # by item
    follows: Flags  # by item: it is on the same path as the one before
    ping: Ints  # by matched ping: its row
    at: Floats  # by matched ping: its distance along the line, which never falls
    joined: Flags  # by matched ping: it is on the same path as the one before
    aside: Floats  # for the middle ping of each fix on a path: its distance to the path's left
    end: int  # the row after the last that was looked at
    outliers: int  # pings


def line_of(edge: Ints, by_edge: Floats) -> Floats:
    """By item, and once more for the end: the sum over the items before it."""
    return np.append(0.0, by_edge[edge].cumsum())


@dataclass(frozen=True, eq=False)
class Decoder:
    roads: RoadGeometry
    cells: SegmentGrid
    model: Model
    penalty: Floats  # by turn

    def decode(
        self, pings: Pings, starts: Flags, least: int = _FIRST_BATCH
    ) -> Iterator[MatchedPaths]:
        """A batch at a time. `starts` marks the pings that nothing joins to the one before."""
        edges, begin, steps = len(self.roads.length), 0, 0
        turns = TurnPreferences(self.roads, self.penalty, self.model.prior)
        found, search = new_candidates(edges), new_search(edges, turns.penalty)
        bounds = np.append(np.flatnonzero(starts), len(pings))
        while begin < len(pings):
            size = min(max(begin // 2, least), _BATCH)
            end = bounds[bounds.searchsorted(min(begin + size, len(pings)))]
            rows = slice(begin, min(end, begin + 4 * _BATCH))
            opens = np.append(True, starts[rows][1:])
            fixes = thin(pings.take(rows), opens, self.model.noise)
            parts = self.roads, self.cells, self.model, fixes, found, search, self._lattice
            done = forward(*parts, steps)
            steps += done
            if done < len(fixes.time):  # the lattice is full: stop between tracks if we can
                done = int(np.flatnonzero(fixes.starts[: done + 1])[-1]) or done
            paths = self._paths(pings.point[rows], fixes, done, begin)
            yield paths
            item = np.flatnonzero(paths.follows)
            pinged = np.diff(paths.at.searchsorted(line_of(paths.edge, self.roads.length))) > 0
            turns.count(paths.edge[item - 1], paths.edge[item], pinged[item])
            begin = paths.end

    @cached_property
    def _lattice(self) -> Lattice:
        """Its pages take no memory until they are written."""
        return new_lattice(4 * _BATCH, _STATES, _ROUTES + 4 * len(self.roads.length))

    def _paths(self, points: Points, fixes: Fixes, done: int, begin: int) -> MatchedPaths:
        from scipy.optimize import isotonic_regression

        lattice, chosen = self._lattice, np.full(done, -1)
        trace_back(lattice, done, chosen)
        outliers = int(np.diff(fixes.first)[:done][chosen < 0].sum())
        state = chosen[chosen >= 0]
        state = state[lattice.edge[state] != OFF_MAP]
        owner, at = spans(lattice.route_first, state)
        low, high = lattice.route_first[state], lattice.route_first[state + 1]
        edge = lattice.route[(low + high - 1)[owner] - at]
        line, item = line_of(edge, self.roads.length), np.cumsum(high - low) - 1
        began = ~lattice.joined[state]
        path_first = np.append(item[began], len(edge))
        path = np.cumsum(began) - 1
        of, ping = spans(fixes.first, lattice.fix[state])
        along, aside = (line[item] + lattice.offset[state])[of], np.zeros(len(ping))
        items = np.column_stack([path_first[path], item, path_first[path + 1]])[of]
        _project(self.roads, edge, line, items, points[ping], self.model.noise, along, aside)
        opens = np.diff(of, prepend=-1) > 0
        along = isotonic_regression(along).x if len(along) else along
        aside = aside[np.flatnonzero(opens) + np.bincount(of) // 2]
        end = begin + int(fixes.first[done])
        joined = ~(began[of] & opens)
        return MatchedPaths(edge, ~began[owner], begin + ping, along, joined, aside, end, outliers)


@kernel
def _project(
    roads: RoadGeometry,
    edge: Ints,
    line: Floats,
    items: Ints,
    points: Points,
    noise: float,
    along: Floats,
    aside: Floats,
) -> None:
    """Move each ping from its fix's place on the line to the nearest one close by.

    A row of `items` holds the first item of its path, its fix's item, and the end of its path.
    """
    for ping in range(len(points)):
        middle, least, item = along[ping], np.inf, items[ping, 1]
        low, high = middle - _WINDOW * noise, middle + _WINDOW * noise
        while item > items[ping, 0] and line[item] > low:
            item -= 1
        while item < items[ping, 2] and line[item] <= high:
            for segment in range(roads.first[edge[item]], roads.first[edge[item] + 1] - 1):
                if low - roads.offset[segment + 1] <= line[item] <= high - roads.offset[segment]:
                    squared, offset = nearest_on(roads, segment, points[ping])
                    moved = (line[item] + offset - middle) / _WINDOW  # decides at a U-turn
                    if squared + moved * moved < least:
                        least = squared + moved * moved
                        start = roads.point[segment]
                        left = dot(1j * (roads.point[segment + 1] - start), points[ping] - start)
                        along[ping] = line[item] + offset
                        aside[ping] = np.copysign(np.sqrt(squared), left)
            item += 1

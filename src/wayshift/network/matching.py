"""Finding the same nodes and edges in two networks, so that knowledge carries over."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Ints
from wayshift.core.errors import InputError
from wayshift.network.growth import grown
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.pairs import edges_between, ranks


@dataclass(frozen=True, eq=False)
class Match:
    """Where each part of `network` stood in `old`, or -1. None means "in the same place"."""

    old: Network
    network: Network
    nodes: Ints | None = None
    edges: Ints | None = None

    @cached_property
    def states(self) -> Ints | None:
        if self.nodes is None or self.edges is None:
            return None
        layout, count = self.network.layout, len(self.nodes)
        states = self.nodes[layout.node]
        own = (layout.arrival >= count) & (self.edges >= 0)
        states[layout.arrival[own]] = self.old.layout.arrival[self.edges[own]]
        return states

    @cached_property
    def pairs(self) -> Ints | None:
        if self.states is None or self.edges is None:
            return None
        old, layout = self.old.layout, self.network.layout
        state = self.states[layout.source]
        if self.network.grid:
            moves = self.network.grid.moves
            return np.where(state >= 0, state * moves + np.arange(len(state)) % moves, -1)
        width, edge = len(self.old.edges), self.edges[layout.edge]
        known = Ids(old.source.astype(np.int64) * width + old.edge)
        return np.where(edge >= 0, known.locate(Ids(state * width + edge)), -1)

    @cached_property
    def repriced(self) -> Flags:
        """By edge: it is new, or its nominal cost was set anew."""
        before = carry(self.old.costs, self.edges, np.nan)
        return ~(np.abs(before - self.network.costs) <= 1e-9 * before)


def carry(values: NDArray[Any], positions: Ints | None, missing: Any) -> NDArray[Any]:
    """A copy of old `values` in new places. `positions` is one of a `Match`'s maps."""
    if positions is None:
        return values.copy()
    return np.where(positions >= 0, values[positions], missing).astype(values.dtype, copy=False)


def forward(positions: Ints | None, old_count: int) -> Ints:
    """The reverse of one of a `Match`'s maps: by old position, the new one, or -1."""
    if positions is None:
        return np.arange(old_count)
    moved = np.full(old_count, -1)
    kept = np.flatnonzero(positions >= 0)[::-1]  # where several stem from one, the first wins
    moved[positions[kept]] = kept
    return moved


def match(old: Network, new: Network) -> Match:
    """An edge matches one with the same ends. Ids, or else ranks, decide among parallel edges."""
    if _frame(old) != _frame(new):
        raise InputError(f"{old!r} and {new!r} differ in kind, size or moves: they do not match.")
    if _same_structure(old, new):
        return Match(old, new)
    nodes = old.nodes.locate(new.nodes)
    tail, head = nodes[new.tail], nodes[new.head]
    if old.named_edges and new.named_edges:
        edges = _match_by_ids(old, old.edges.locate(new.edges), tail, head)
    else:
        edges = _match_by_ends(old, tail, head)
    agreeing = int((edges >= 0).sum())
    if 4 * agreeing < len(old.edges) + len(new.edges) and not _extends(old, new):
        raise InputError(
            f"Only {agreeing:,} of the {len(new.edges):,} edges match the router's "
            f"{len(old.edges):,}, so this looks like another network. Learn on it afresh."
        )
    return Match(old, new, nodes, edges)


def merge(old: Network, new: Network) -> Match:
    """Match against `new` with whatever only `old` has appended, closed.

    The open part keeps the positions and ids it has in `new`, so a world on `new` serves it.
    """
    found = match(old, new)
    if found.nodes is None or found.edges is None:
        return found
    absent_nodes = np.flatnonzero(forward(found.nodes, len(old.nodes)) < 0)
    absent_edges = np.flatnonzero(forward(found.edges, len(old.edges)) < 0)
    if not len(absent_nodes) and not len(absent_edges):
        return found
    nodes = np.concatenate([found.nodes, absent_nodes])
    edges = np.concatenate([found.edges, absent_edges])
    merged = _append(old, new, forward(nodes, len(old.nodes)), absent_nodes, absent_edges)
    turns = forward(edges, len(old.edges))[old.banned]
    turns = turns[(turns >= len(new.edges)).any(axis=1)]
    merged = replace(merged, banned=np.concatenate([new.banned, turns.astype(np.uint32)]))
    if merged.grid:
        merged = grown(merged, merged.nodes.take(slice(0)))
        edges = np.pad(edges, (0, len(merged.edges) - len(edges)), constant_values=-1)
    # An edge that went with its node comes back with it; any other is closed in its own right.
    absent = np.arange(len(edges)) >= len(new.edges)
    closed = merged.edge_closed | (merged.usable_without(None) & absent)
    return Match(old, merged.restated(edge_closed=closed), nodes, edges)


def _append(old: Network, new: Network, place: Ints, nodes: Ints, edges: Ints) -> Network:
    """`new` with these nodes and edges of `old`. `place` gives each old node's new position."""
    xy = new.xy
    if xy is not None:
        xy = np.vstack([xy, np.full((len(nodes), 2), np.nan) if old.xy is None else old.xy[nodes]])
    # A shape comes along only with the ids of its points, if the new network has those.
    lacking = {"shape"} if "osm_node" in new.details.keys() - old.details.keys() else set()
    carried = old.details.keys() - lacking
    details = {
        name: rows.concat(
            old.details[name].take(edges) if name in carried else rows.blank(len(edges))
        )
        for name, rows in new.details.items()
    }
    return replace(
        new,
        nodes=new.nodes.concat(old.nodes.take(nodes)),
        edges=new.edges.concat(_spare_ids(new.edges, old.edges.take(edges))),
        tail=np.concatenate([new.tail, place[old.tail[edges]].astype(np.uint32)]),
        head=np.concatenate([new.head, place[old.head[edges]].astype(np.uint32)]),
        costs=np.concatenate([new.costs, old.costs[edges]]),
        edge_closed=np.concatenate([new.edge_closed, old.edge_closed[edges]]),
        node_closed=np.pad(new.node_closed, (0, len(nodes)), constant_values=True),
        zones=np.concatenate([new.zones, old.zones[nodes]]),
        xy=xy,
        details=details,
    )


def _spare_ids(taken: Ids, wanted: Ids) -> Ids:
    """The ids of absent edges. A row number that the new file has reused gives way to a new one."""
    clash = taken.locate(wanted) >= 0
    if not clash.any():
        return wanted
    used = taken.concat(wanted)
    numbers = np.arange(len(taken), len(taken) + 2 * len(used))
    values = wanted.values.copy() if wanted.kind != "tuple" else wanted.text()
    values[clash] = numbers[used.locate(numbers) < 0][: clash.sum()]
    return Ids(values)


def _match_by_ids(old: Network, namesake: Ints, tail: Ints, head: Ints) -> Ints:
    """An id holds only where its ends do. The edges left over on both sides match by their ends."""
    held = (namesake >= 0) & (old.tail[namesake] == tail) & (old.head[namesake] == head)
    if held.all():
        return namesake
    free = np.ones(len(old.edges), bool)
    free[namesake[held]] = False
    others = _match_by_ends(old, np.where(held, -1, tail), head, free)
    # An id that has passed to another known road shows that the ids only number the rows. Then one
    # that still has its ends may have passed to a parallel edge.
    if ((namesake >= 0) & (others >= 0)).any():
        return _match_by_ends(old, tail, head)
    return np.where(held, namesake, others)


def _match_by_ends(old: Network, tail: Ints, head: Ints, free: Flags | None = None) -> Ints:
    """The k-th edge between two nodes matches the k-th that joined them before and is `free`."""
    order, first, count = edges_between(old, np.where(head < 0, -1, tail), head)
    if free is not None:
        before = np.append(0, np.cumsum(free[order]))
        count = before[first + count] - before[first]
        order, first = order[free[order]], before[first]
    rank = ranks(np.where(count > 0, first, len(order)))
    return np.append(order, -1)[np.where(rank < count, first + rank, -1)]


def _frame(network: Network) -> tuple[Any, ...]:
    grid = network.grid
    return network.actions, grid and (grid.width, grid.height, grid.moves)


def _extends(old: Network, new: Network) -> bool:
    """Whether `new` is `old` with more appended, as after opening walls."""
    return old.grid is not None and np.array_equal(
        old.nodes.values, new.nodes.values[: len(old.nodes)]
    )


def _same_structure(old: Network, new: Network) -> bool:
    def parts(network: Network) -> tuple[NDArray[Any], ...]:
        ids = network.nodes.values, network.edges.values
        return *ids, network.tail, network.head, network.banned, network.zones

    return all(
        a is b or (a.dtype == b.dtype and np.array_equal(a, b))
        for a, b in zip(parts(old), parts(new), strict=True)
    )

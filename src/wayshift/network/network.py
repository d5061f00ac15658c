"""The network: everything that is known before any sample is taken."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout
from wayshift.core.errors import InputError
from wayshift.network.change import Change
from wayshift.network.checks import checked_costs, checked_ids, shaped
from wayshift.network.edit import resolve
from wayshift.network.graphs import from_networkx
from wayshift.network.grid import Grid
from wayshift.network.growth import with_cells
from wayshift.network.ids import Id, Ids, positions, spell
from wayshift.network.layout import build_layout
from wayshift.network.parts import About, NetworkParts
from wayshift.network.ragged import Ragged
from wayshift.network.timetable import Timetable, moment_on, with_windows


@dataclass(frozen=True, eq=False, repr=False)
class Network(NetworkParts):
    """Nodes, directed edges with nominal costs, and legal turns. Immutable.

    Build one with `from_edges`, `from_grid` or `wayshift.read_network`. The fields speak in
    positions; `node_ids`, `edge_ids`, `tails` and `heads` speak in users' ids.
    """

    @classmethod
    def from_edges(
        cls,
        tails: Iterable[Id],
        heads: Iterable[Id],
        costs: Any,
        *,
        ids: Iterable[Id] | None = None,
        banned_turns: Iterable[Sequence[Id]] = (),
        nodes: Iterable[Id] | None = None,
        xy: Any = None,
        zones: Iterable[Id] = (),
        details: Mapping[str, Ragged] | None = None,
        about: About | None = None,
    ) -> "Network":
        """A directed multigraph. Edge ids are 0..n-1 unless `ids` is given.

        `banned_turns` holds pairs of edge ids. `nodes` lists every node, in the order of the
        rows of `xy`. No route passes through one of the `zones`.
        """
        starts, ends = checked_ids(tails, "tails"), checked_ids(heads, "heads")
        edges = (
            Ids.numbered(len(starts)) if ids is None else _unique(checked_ids(ids, "ids"), "edge")
        )
        if not len(starts) == len(ends) == len(edges):
            raise InputError(
                f"There are {len(starts)} tails, {len(ends)} heads and {len(edges)} edge ids."
            )
        if not len(edges):
            raise InputError("A network needs at least one edge.")
        if nodes is None:
            places, at = starts.concat(ends).distinct()
        else:
            places = _unique(checked_ids(nodes, "nodes"), "node")
            at = positions(places, starts.concat(ends), "node")
        if xy is not None:
            xy = shaped(xy, np.float64, fault := "xy needs one row of (x, y) for each of `nodes`.")
            if nodes is None or xy.shape != (len(places), 2):
                raise InputError(fault)
        tail, head = np.split(at.astype(np.uint32), 2)
        network = _all_open(places, edges, tail, head, checked_costs(costs, edges))
        network.zones[positions(places, zones, "node")] = True
        return replace(
            network,
            banned=_turns(network, banned_turns),
            named_edges=ids is not None,
            xy=xy,
            details=dict(details or {}),
            about=about or About(),
        )

    @classmethod
    def from_grid(
        cls,
        free: Any,
        moves: int = 4,
        *,
        step: float = 1.0,
        origin: tuple[float, float, float] | None = None,
        about: About | None = None,
    ) -> "Network":
        """A grid in which free[y, x] tells whether the cell (x, y) can be entered."""
        fault = "A grid is a two-dimensional array of booleans, free[y, x]."
        free = shaped(free, None, fault)
        if free.ndim != 2 or free.dtype.kind not in "biu":
            raise InputError(fault)
        grid = Grid(free.shape[1], free.shape[0], moves, step, origin)
        cells = np.ascontiguousarray(np.argwhere(free)[:, ::-1], dtype=np.int32)
        if not len(cells):
            raise InputError("The grid has no free cell.")
        tail, head, lengths = grid.edges(cells)
        network = _all_open(Ids(cells), Ids.numbered(len(tail)), tail, head, lengths)
        return replace(network, grid=grid, about=about or About())

    @classmethod
    def from_networkx(cls, graph: Any, cost: str | None = None) -> "Network":
        """Any NetworkX graph, OSMnx's included. `cost` names the edge attribute."""
        return from_networkx(cls, graph, cost)

    @classmethod
    def from_states(cls, states: Iterable[Id], actions: range, name: str = "") -> "Network":
        """A world without a map: states stand as nodes, and state-action pairs as edges.

        Where an action leads is for the learner to find out, so each edge points at its tail.
        """
        nodes = Ids.of(states)
        tail = np.repeat(np.arange(len(nodes), dtype=np.uint32), len(actions))
        network = _all_open(nodes, Ids.numbered(len(tail)), tail, tail, np.zeros(len(tail)))
        return replace(network, actions=actions, about=About(name))

    @cached_property
    def node_ids(self) -> Any:
        """Every node, closed ones included: an array, or a list of (x, y) for cells."""
        return _public(self.nodes)

    @cached_property
    def edge_ids(self) -> Any:
        """Every edge, closed ones included."""
        return _public(self.edges)

    @cached_property
    def tails(self) -> Any:
        """By edge: the id of the node it leaves."""
        return _public(self.nodes.take(self.tail))

    @cached_property
    def heads(self) -> Any:
        """By edge: the id of the node it enters."""
        return _public(self.nodes.take(self.head))

    @property
    def coordinates(self) -> Floats | None:
        """By node: (x, y), or (longitude, latitude) if `about.geographic`."""
        return self.grid.centres(self.nodes.values) if self.grid else self.xy

    @cached_property
    def layout(self) -> Layout:
        """The state-action arrays."""
        return build_layout(self)

    @cached_property
    def usable(self) -> Flags:
        """By edge: open, between open nodes, and cutting the corner of no closed cell."""
        return self.usable_without(self.shut[0] if self.timetable else None)

    @cached_property
    def timetable(self) -> Timetable | None:
        """The windows of time in which edges are closed, if there are any."""
        return Timetable.of(self)

    @cached_property
    def shut(self) -> tuple[Flags, datetime]:
        """By edge: closed by a window at `moment`, or when first asked; and until when."""
        if not self.timetable:
            return np.zeros(len(self.edges), bool), datetime.max
        closed, until = self.timetable.closed(self.moment or self.timetable.now())
        return closed, datetime.max if self.moment else until

    def at(self, moment: datetime | str | None) -> "Network":
        """This network with its windows judged at a date and time, or with None at the present."""
        return self.restated(moment=None if moment is None else moment_on(self, moment))

    def with_shut(self, shut: Flags, until: datetime = datetime.max, **fields: Any) -> "Network":
        """As `restated`, with its windows already judged."""
        network = self.restated(**fields)
        vars(network)["shut"] = shut, until
        return network

    def usable_without(self, shut: Flags | None) -> Flags:
        """As `usable`, if windows closed just these edges."""
        usable = ~self.edge_closed if shut is None else ~(self.edge_closed | shut)
        if self.node_closed.any():
            usable &= ~(self.node_closed[self.tail] | self.node_closed[self.head])
            if self.grid and self.grid.moves == 8:
                beside = self.node_closed[self.layout.target].reshape(-1, 8)[:, 0::2]
                cutting = self.layout.edge.reshape(-1, 8)[:, 1::2][beside | np.roll(beside, -1, 1)]
                usable[cutting[cutting >= 0]] = False
        return usable

    @cached_property
    def indexes(self) -> dict[str, Any]:
        """What has been worked out from the geometry alone, such as the spatial index."""
        return {}

    def apply(self, change: Change) -> "Network":
        """The network after `change`. Nodes and edges keep their positions and ids."""
        if not isinstance(change, Change):
            raise InputError(f"Expected a wayshift.Change, not {type(change).__name__}.")
        base = with_cells(self, change.open_nodes) if self.grid else self
        edit = resolve(base, change)
        edge_closed, node_closed = base.edge_closed.copy(), base.node_closed.copy()
        edge_closed[edit.close_edges], edge_closed[edit.open_edges] = True, False
        node_closed[edit.close_nodes], node_closed[edit.open_nodes] = True, False
        costs = base.costs
        if edit.cost_edges:
            costs = costs.copy()
            costs[edit.cost_edges] = edit.costs
        timed = with_windows(base, edit.windows or {}, edit.open_edges)
        state = {"costs": costs, "edge_closed": edge_closed, "node_closed": node_closed}
        return base.restated(**state, details=timed.details, about=timed.about)

    def restated(self, **fields: Any) -> "Network":
        """A copy with other costs or closures. It shares our state-action arrays and indexes."""
        network = replace(self, **fields)
        vars(network)["indexes"] = self.indexes
        if "timetable" in vars(self) and network.details is self.details:
            vars(network)["timetable"] = self.timetable
        if "layout" in vars(self):
            vars(network)["layout"] = self.layout
        return network

    def __repr__(self) -> str:
        kind = f"{self.grid.width}x{self.grid.height} grid, " if self.grid else ""
        closed = len(self.edges) - int(self.usable.sum())
        sizes = f"{len(self.nodes):,} nodes, {len(self.edges):,} edges"
        name = f" {self.about.name}" if self.about.name else ""
        return f"<Network{name}: {kind}{sizes}{f', {closed:,} closed' if closed else ''}>"


def _all_open(nodes: Ids, edges: Ids, tail: Ints, head: Ints, costs: Floats) -> Network:
    return Network(
        nodes,
        edges,
        tail,
        head,
        costs,
        edge_closed=np.zeros(len(edges), bool),
        node_closed=np.zeros(len(nodes), bool),
        banned=np.zeros((0, 2), np.uint32),
        zones=np.zeros(len(nodes), bool),
    )


def _unique(ids: Ids, what: str) -> Ids:
    if (again := ids.repeated()) >= 0:
        raise InputError(f"The {what} id {spell(ids[again])} appears more than once.")
    return ids


def _turns(network: Network, turns: Iterable[Sequence[Id]]) -> Ints:
    rows = list(turns)
    if any(not hasattr(turn, "__len__") or len(turn) != 2 for turn in rows):
        raise InputError("Each banned turn is a pair of edge ids: (arriving, leaving).")
    at = positions(network.edges, [edge for turn in rows for edge in turn], "edge").reshape(-1, 2)
    apart = network.head[at[:, 0]] != network.tail[at[:, 1]]
    if apart.any():
        first, second = map(spell, rows[int(apart.argmax())])
        raise InputError(f"Banned turn: edge {second} does not start where edge {first} ends.")
    return np.unique(at, axis=0).astype(np.uint32)


def _public(ids: Ids) -> Any:
    ids.values.flags.writeable = False
    return ids.tolist() if ids.kind == "tuple" else ids.values

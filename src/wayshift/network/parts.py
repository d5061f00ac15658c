"""The fields of a network and its lookups, for the code that `Network` itself is built on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_EDGES, MAX_NODES
from wayshift.network.forbidden import twins_of
from wayshift.network.grid import Grid
from wayshift.network.ids import Id, Ids, spell
from wayshift.network.ragged import Ragged


@dataclass(frozen=True)
class About:
    """Where a network came from and how to read its numbers. Plain values only: it is saved."""

    name: str = ""
    unit: str = ""  # of costs, such as "s"
    geographic: bool = False  # coordinates are (longitude, latitude)
    credit: str = ""  # to show beside the data
    notes: tuple[str, ...] = ()  # what the reader dropped or assumed
    goal: str | None = None  # the goal marked in the file
    crs: str = ""  # the file's projection, if its coordinates were turned into degrees
    offset: tuple[float, float] = (0.0, 0.0)  # the file's coordinates less those of `crs`
    timezone: str = ""  # of the map's clock, once it has windows; empty for this computer's
    options: dict[str, Any] = field(default_factory=dict, compare=False)  # it was read with these


@dataclass(frozen=True, eq=False, repr=False)
class NetworkParts:
    """What a network is made of, in positions. `Network` adds the constructors and queries."""

    nodes: Ids
    edges: Ids
    tail: Ints
    head: Ints
    costs: Floats
    edge_closed: Flags  # closed by name; see `usable` for the effect of closed nodes
    node_closed: Flags
    banned: Ints  # rows of (edge, next edge)
    zones: Flags  # nodes where a route may start or end but not pass
    named_edges: bool = False  # the input gave the edge ids
    xy: Floats | None = None  # by node, NaN where unknown; see `coordinates`
    grid: Grid | None = None
    actions: range | None = None  # set if there is no map: see `from_states`
    # By edge: shape, way, name and window. By way, way_share; by point, osm_node and cost_share.
    details: Mapping[str, Ragged] = field(default_factory=dict)
    about: About = About()
    moment: datetime | None = None  # at which windows are judged, on the map's clock; None is now

    def __post_init__(self) -> None:
        if len(self.nodes) > MAX_NODES or len(self.edges) > MAX_EDGES:
            raise InputError(f"The limit is {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
        for array in (self.costs, self.nodes.values, self.edges.values):
            array.flags.writeable = False

    @cached_property
    def twins(self) -> dict[int, list[int]]:
        """For an edge that a turn restriction made copies of: all the copies, itself included."""
        return twins_of(self.edges, self.tail, self.head) if len(self.banned) else {}

    def node(self, node: Id, role: str = "node") -> int:
        """The position of a node. `role`, such as "goal", names it in the error."""
        at = self.nodes.find(node)
        if at < 0 and self.grid and (cell := self.nodes.parse(node)):
            size = f"outside the {self.grid.width}x{self.grid.height} map"
            where = "a wall" if self.grid.contains(cell) else size
            raise InputError(f"The {role} {spell(cell)} is {where}.{self.nodes.suggestion(cell)}")
        return at if at >= 0 else self.nodes.index(node, "node")


N = TypeVar("N", bound=NetworkParts)

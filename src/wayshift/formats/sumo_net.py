"""SUMO networks (`.net.xml`). Edges and junctions keep their SUMO ids."""

from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wayshift.errors import InputError
from wayshift.formats.markup import Attributes, walk
from wayshift.formats.source import counted, shown
from wayshift.kernels.arrays import Floats, Ints
from wayshift.network.assemble import OSM_CREDIT, assemble, labels, written_ids
from wayshift.network.geometry import utm_of, utm_to_degrees
from wayshift.network.network import About, Network
from wayshift.network.pairs import turns_except
from wayshift.network.ragged import Ragged


@dataclass
class _Net:
    """What the elements say of the roads that one class of vehicle may use."""

    vehicle: str
    nodes: dict[str, int] = field(default_factory=dict)
    junctions: dict[str, tuple[float, float]] = field(default_factory=dict)
    edges: dict[str, int] = field(default_factory=dict)
    lanes: set[tuple[str, str]] = field(default_factory=set)
    ends: "array[int]" = field(default_factory=lambda: array("q"))
    turns: "array[int]" = field(default_factory=lambda: array("q"))
    costs: list[float] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    classes: set[str] = field(default_factory=lambda: {"passenger"})
    utm: tuple[float, float, float] | None = None
    edge: Attributes | None = None  # whose lanes are being read
    roads: int = 0
    from_osm: bool = False

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "lane" and self.edge and self._allows(attributes):
            self._lane(self.edge, attributes)
        elif tag == "edge":
            normal = attributes.get("function", "normal") in ("normal", "")
            self.edge, self.roads = attributes if normal else None, self.roads + normal
            if normal and attributes["id"] in self.edges:
                raise InputError(f"the edge id {shown(attributes['id'])} appears more than once")
        elif tag == "connection":
            a, b = attributes["from"], attributes["to"]
            lanes = {(a, attributes["fromLane"]), (b, attributes["toLane"])}
            if lanes <= self.lanes and self._allows(attributes):
                self.turns.extend((self.edges[a], self.edges[b]))
        elif tag == "junction":
            self.junctions[attributes["id"]] = (float(attributes["x"]), float(attributes["y"]))
        elif tag == "type":
            self.from_osm |= attributes.get("id", "").startswith("highway.")
        elif tag == "location" and (zone := utm_of(attributes.get("projParameter", ""))):
            east, north = map(float, attributes["netOffset"].split(",")[:2])
            self.utm = (zone[0], -east, zone[2] - north)

    def _allows(self, attributes: Attributes) -> bool:
        listed = attributes.get("allow", attributes.get("disallow", "")).split()
        self.classes.update(listed)
        return ("all" in listed or self.vehicle in listed) == ("allow" in attributes)

    def _lane(self, edge: Attributes, lane: Attributes) -> None:
        """An edge takes as long as its fastest usable lane."""
        if (speed := float(lane["speed"])) <= 0:
            return
        seconds, at = float(lane["length"]) / speed, self.edges.get(edge["id"])
        self.lanes.add((edge["id"], lane["index"]))
        if at is not None:
            self.costs[at] = min(self.costs[at], seconds)
            return
        self.edges[edge["id"]] = len(self.edges)
        self.ends.extend(self.nodes.setdefault(edge[k], len(self.nodes)) for k in ("from", "to"))
        self.costs.append(seconds)
        self.names.append(edge.get("name", ""))
        self.shapes.append(edge.get("shape", ""))


def read_sumo_net(path: Path, *, vehicle: str = "passenger") -> Network:
    """Costs are seconds at the speed limit. Only a `<connection>` makes a turn legal."""
    net = _Net(vehicle)
    walk(path, "net", net.start)
    if not net.edges:
        raise InputError(f"no edge is open to the vehicle class {vehicle}.")
    if vehicle not in net.classes | set(_CLASSES.split()):
        raise InputError(f"SUMO has no vehicle class {vehicle}. It has {_CLASSES}.")
    tail, head = np.array(net.ends).reshape(-1, 2).T
    xy = np.array([net.junctions.get(node, (np.nan, np.nan)) for node in net.nodes])
    shape = _shapes(net, xy, tail, head)
    if net.utm:
        xy, shape = (
            utm_to_degrees(xy, net.utm),
            Ragged(shape.first, utm_to_degrees(shape.values, net.utm)),
        )
    banned = turns_except(tail, head, len(xy), np.array(net.turns, np.int64).reshape(-1, 2))
    notes = (
        f"Costs are seconds at the speed limit for the vehicle class {vehicle}, without the time "
        "spent inside junctions.",
        *counted(
            (net.roads - len(net.edges), "Edges closed to that class, left out: {}."),
            (len(banned), "Turns with no connection, banned: {}."),
        ),
    )
    credit = OSM_CREDIT if net.from_osm else ""
    return assemble(
        written_ids(net.nodes, "node"),
        tail,
        head,
        net.costs,
        written_ids(net.edges, "edge"),
        banned=banned,
        xy=xy,
        details={"shape": shape} | ({"name": labels(net.names)} if any(net.names) else {}),
        about=About(unit="s", geographic=bool(net.utm), credit=credit, notes=notes),
    )


_CLASSES = (
    "passenger private taxi hov evehicle bus coach delivery truck trailer emergency authority army "
    "vip motorcycle moped scooter bicycle pedestrian wheelchair tram subway rail rail_urban "
    "rail_electric rail_fast cable_car ship container aircraft drone custom1 custom2"
)


def _shapes(net: _Net, xy: Floats, tail: Ints, head: Ints) -> Ragged:
    """Each edge from junction to junction, through the points of its own shape."""
    points, sizes = array("d"), []
    for edge, text, a, b in zip(
        net.edges, net.shapes, xy[tail].tolist(), xy[head].tolist(), strict=True
    ):
        try:
            line = [[float(x), float(y)] for x, y, *_ in (p.split(",") for p in text.split())]
        except ValueError as error:
            raise InputError(f"edge {edge} has the shape {shown(text)}.") from error
        line = [a, *line[line[:1] == [a] : len(line) - (line[-1:] == [b])], b]
        points.extend(number for point in line for number in point)
        sizes.append(len(line))
    return Ragged.of(np.array(sizes), np.array(points).reshape(-1, 2))

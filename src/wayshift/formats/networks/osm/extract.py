"""The roads of an OpenStreetMap file, gathered from XML or PBF into flat arrays."""

from array import array
from collections import Counter
from collections.abc import Iterable, MutableSequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from wayshift.core.errors import InputError, require
from wayshift.formats.markup import Attributes, walk
from wayshift.network import car

Member = tuple[str, int, str]  # "n", "w" or "r"; id; role
Restriction = tuple[str, list[Member], tuple[str, ...]]  # with its windows, if it is timed

_INTEGERS, _FLOATS = partial(array, "q"), partial(array, "d")


@dataclass
class Extract:
    node_ids: MutableSequence[int] = field(default_factory=_INTEGERS)
    node_xy: MutableSequence[Any] = field(default_factory=_FLOATS)
    node_rules: dict[int, car.Access] = field(default_factory=dict)  # where not simply open
    way_ids: MutableSequence[int] = field(default_factory=_INTEGERS)
    way_sizes: MutableSequence[int] = field(default_factory=_INTEGERS)
    way_nodes: MutableSequence[int] = field(default_factory=_INTEGERS)
    way_speeds: MutableSequence[Any] = field(default_factory=_FLOATS)  # forward and backward, km/h
    way_names: list[str] = field(default_factory=list)
    # By a way's position and whether it is driven backwards, where not simply open or barred.
    way_rules: dict[tuple[int, bool], car.Access] = field(default_factory=dict)
    durations: dict[int, float] = field(default_factory=dict)  # seconds, by a ferry's position
    waits: dict[int, float] = field(default_factory=dict)  # the same, for every ferry
    restrictions: list[Restriction] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add_node(self, node: int, lon: float, lat: float) -> None:
        if abs(lon) <= 180 and abs(lat) <= 90:
            self.node_ids.append(node)
            self.node_xy.extend((lon, lat))

    def add_node_tags(self, node: int, tags: car.Tags) -> None:
        if (access := car.node_access(tags)) != car.OPEN:
            self.node_rules[node] = access

    def add_way(self, way: int, tags: car.Tags, nodes: Iterable[int]) -> None:
        """`nodes` is read only if the way is kept."""
        if not car.is_road(tags):
            self.counts["paths"] += "highway" in tags
            return
        forward, backward = car.way_access(tags)
        if not forward.allowed and not backward.allowed:
            self.counts["closed"] += 1
            return
        at, guessed = len(self.way_ids), False
        for direction, access in ("forward", forward), ("backward", backward):
            speed, guess = car.speed(tags, direction) if access.allowed else (0, False)
            self.way_speeds.append(speed)
            guessed |= guess
            if access.local or access.windows:
                self.way_rules[at, direction == "backward"] = access
        if "route" in tags and car.is_ferry(tags):
            self.waits[at] = car.waiting_time(tags)
            if duration := car.crossing_time(tags):
                self.durations[at], guessed = duration, False
        before = len(self.way_nodes)
        self.way_nodes.extend(nodes)
        self.way_ids.append(way)
        self.way_sizes.append(len(self.way_nodes) - before)
        self.way_names.append(tags.get("name") or tags.get("ref", ""))
        self.counts["guessed"] += guessed
        self.counts["timed limits"] += "maxspeed:conditional" in tags

    def add_relation(self, tags: car.Tags, members: list[Member]) -> None:
        self.restrictions += [(rule, members, when) for rule, when in car.restrictions(tags)]


def read_xml(path: Path) -> Extract:
    """Elements may come in any order, and with the negative ids and deletions of an editor."""
    extract = Extract()
    element: Attributes = {}
    tags: Attributes = {}
    parts: list[Any] = []

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal element
        if tag == "nd":
            parts.append(attributes.get("ref"))
            if "lon" in attributes and "ref" in attributes:  # as Overpass's `out geom` has it
                locate(attributes["ref"], attributes)
        elif tag == "tag":
            tags[attributes["k"]] = attributes["v"]
        elif tag in ("node", "way", "relation"):
            element = attributes
            tags.clear()
            parts.clear()
        elif tag == "member":
            parts.append(
                (attributes["type"][:1], int(attributes["ref"]), attributes.get("role", ""))
            )

    def locate(node: str, attributes: Attributes) -> None:
        extract.add_node(int(node), float(attributes["lon"]), float(attributes["lat"]))

    def end(tag: str) -> None:
        if (
            tag in ("nd", "tag")
            or element.get("action") == "delete"
            or element.get("visible") == "false"
        ):
            return
        if tag == "node" and "lon" in element:
            locate(element["id"], element)
            if tags:
                extract.add_node_tags(int(element["id"]), tags)
        elif tag == "way":
            extract.add_way(int(element["id"]), tags, (int(p) for p in parts if isinstance(p, str)))
        elif tag == "relation":
            extract.add_relation(tags, [part for part in parts if isinstance(part, tuple)])

    walk(path, "osm", start, end)
    return extract


def read_pbf(path: Path) -> Extract:
    osmium, extract = require("osmium", "osm"), Extract()
    file = osmium.io.File(str(path.resolve()), "pbf")
    wanted = osmium.filter.KeyFilter("highway", "route", "type", *car.NODE_KEYS)

    def located(nodes: Any) -> Iterable[int]:
        for node in nodes:
            extract.add_node(node.ref, node.x / 1e7, node.y / 1e7)
            yield node.ref

    try:
        items = osmium.FileProcessor(file).with_filter(wanted)
        with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
            header = reader.header()
        features = (header.get(f"pbf_optional_feature_{at}") for at in range(8))
        # Osmium's index would overwrite the positions that such a file's ways carry.
        for item in items if "LocationsOnWays" in features else items.with_locations():
            if item.is_way():
                extract.add_way(item.id, dict(item.tags), located(item.nodes))
            elif item.is_node():
                extract.add_node_tags(item.id, dict(item.tags))
            elif item.tags.get("type", "").startswith("restriction"):
                extract.add_relation(item.tags, [(m.type, m.ref, m.role) for m in item.members])
        # Osmium's index serves neither negative ids nor ways that come before their nodes.
        if not extract.node_ids or min(extract.way_nodes, default=0) < 0:
            for node in osmium.FileProcessor(file, osmium.osm.NODE):
                extract.add_node(node.id, node.location.x / 1e7, node.location.y / 1e7)
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{path}: it cannot be read as OpenStreetMap PBF: {error}.") from error
    return extract

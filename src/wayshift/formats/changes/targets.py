"""What an entry of a change file is about. A geometry gives the extent, and a name narrows it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.formats.changes.actions import ACTIONS, Entry
from wayshift.formats.changes.geojson import Feature
from wayshift.formats.source import shown
from wayshift.formats.tables.titles import simplify
from wayshift.geo.drawn import Narrowing, Selection, Unmatched, drawn, narrowed
from wayshift.geo.extents import edges_joining
from wayshift.geo.geometry import Part, parts_of
from wayshift.geo.select import Finder
from wayshift.network.ids import Ids
from wayshift.network.projection import to_degrees

# The first of these that a row fills says what the row is about.
TARGETS = (
    ("edge",),
    ("from", "to"),
    ("node",),
    ("lat", "lon"),
    ("x", "y"),
    ("way",),
    ("street",),
    ("id",),
    ("name",),
)
KINDS = {"edge": "edge", "link": "edge", "node": "node", "way": "way", "street": "street"}
_COMPASS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
_COMPASS |= {
    a + b: (_COMPASS[b][0], _COMPASS[a][1]) for a in ("north", "south") for b in ("east", "west")
}
_SHORT = {re.sub("orth|outh|ast|est", "", name): name for name in _COMPASS}
_BOTH = ("", "both", "bothways", "bothdirections", "all", "twoway", "undefined", "unknown", "none")
_REGION = 3.0  # degrees: x and y that lie so near the map, in either order, are not its metres
_BETWEEN = re.compile(r"(?i)(?:between |from )?(.{1,200}?) (?:and|to|&) (.{1,200})")


def row_target(find: Finder, entry: Entry, action: str) -> Selection:
    if ends := _cross_streets(find, entry):
        if (street := entry.get("street", entry.get("name"))) is None:
            raise InputError("Cross streets need the street that they cross.")
        return find.stretch(street, ends, _compass(entry))
    kind, values = _subject(entry)
    network = find.network
    if kind in ("edge", "node", "from"):
        values = [_unmarked(v, network.edges if kind == "edge" else network.nodes) for v in values]
    if kind == "edge":
        return find.edge(values[0])
    if kind == "from":
        return find.pair(values)
    if kind == "node":
        return find.node(values[0], or_wall=action == "open")
    if kind in ("lat", "x"):
        return _point(find, entry, values, kind, action)
    edges = np.array((find.way if kind == "way" else find.street)(values[0]).edges)
    if not (chosen := narrowed(network, edges, Narrowing(compass=_compass(entry)))):
        raise InputError(f"No part of {values[0]} runs {entry['direction']}.")
    return Selection(chosen)


def feature_target(find: Finder, feature: Feature, entry: Entry, action: str) -> Selection:
    """An edge or a node given by id is more exact than a line or a point."""
    if not feature.geometry:
        return row_target(find, entry, action)
    parts = list(parts_of(feature.geometry, find.network.about, feature.crs))
    exact = entry.keys() & {"edge", "node"} or _between_nodes(find, entry)
    if exact and not any(kind == "Polygon" for kind, _ in parts):
        return row_target(find, entry, action)
    if find.network.grid and (point := feature.point):
        return find.node(list(point))
    return _drawn(find, parts, entry)


def event_target(find: Finder, feature: Feature, entry: Entry) -> Selection:
    """A WZDx event is drawn in the direction of travel. Its direction is only the road's name."""
    parts = list(parts_of(feature.geometry, find.network.about, feature.crs))
    word = simplify(str(entry.get("direction", "")))
    compass = _COMPASS.get(word.removesuffix("bound"))
    only = Narrowing(None, None if compass is None else np.array(compass), word not in _BOTH)
    for among in find.named(entry["names"]), None:
        with suppress(Unmatched):
            if len(parts) < 2 or any(kind != "Point" for kind, _ in parts):
                return drawn(find.network, parts, replace(only, among=among))
            ends = np.vstack([parts[0][1][0], parts[-1][1][0]])  # all that is known of its path
            ways = [ends] if only.ordered else [ends, ends[::-1]]
            if edges := [
                e for way in ways for e in edges_joining(find.network, way, among).tolist()
            ]:
                return Selection(edges)
    raise Unmatched("The event is on no road of the map.")


def _drawn(find: Finder, parts: list[Part], entry: Entry) -> Selection:
    """A `name` may be a mere label, and a `street` may be spelt otherwise than on the map."""
    only = Narrowing(find.named([entry.get("street", entry.get("name", ""))]), _compass(entry))
    if "way" in entry:
        only = replace(only, among=np.array(find.way(entry["way"]).edges))
    try:
        found = drawn(find.network, parts, only)
    except Unmatched:
        if only.among is None or entry.keys() & {"street", "way"}:
            raise
        return drawn(find.network, parts, replace(only, among=None))
    if "street" in entry and only.among is None:
        warning = f"No street is called {shown(entry['street'])}, so the geometry alone was used."
        return replace(found, warning=warning)
    return found


def _point(find: Finder, entry: Entry, values: list[Any], kind: str, action: str) -> Selection:
    network, values = find.network, [str(value).replace(",", ".") for value in values]
    if kind == "lat" and not network.about.geographic:
        raise InputError("The network's coordinates are not latitudes and longitudes.")
    if network.grid or network.xy is None:
        return find.node(",".join(values), or_wall=action == "open")
    point = {"type": "Point", "coordinates": values[::-1] if kind == "lat" else values}
    if kind == "x" and any(network.about.offset):
        # Near its corner, such a map's own metres are small enough to pass for degrees.
        ((_, (xy,)),) = parts_of(point, replace(network.about, crs=""))
        own = to_degrees(xy, network.about)
        if not any(np.abs(degrees - own).max() < _REGION for degrees in (xy, xy[:, ::-1])):
            return _drawn(find, [("Point", [own])], entry)
    return _drawn(find, list(parts_of(point, network.about)), entry)


def _subject(entry: Entry) -> tuple[str, list[Any]]:
    keys = next((keys for keys in TARGETS if any(key in entry for key in keys)), None)
    if keys is None:
        raise InputError("Name an edge, a node, from and to, a way, a street or a geometry.")
    if absent := [key for key in keys if key not in entry]:
        raise InputError(f"{' and '.join(keys)} go together, but {absent[0]} is missing.")
    kind = keys[0]
    if kind == "id":
        word = simplify(str(entry.get("kind", "edge")))
        if not (kind := KINDS.get(word, "edge" if word in ACTIONS else "")):
            raise InputError(f"The kind {shown(entry['kind'])} is not one of {', '.join(KINDS)}.")
    return kind, [entry[key] for key in keys]


def _cross_streets(find: Finder, entry: Entry) -> list[str]:
    """The two streets that bound the entry's own, if it names any."""
    if entry.keys() & {"edge", "node"}:
        return []
    if given := [str(entry[key]) for key in ("from_street", "to_street") if key in entry]:
        if len(given) == 1:
            raise InputError("A stretch needs a cross street at each end.")
        return given
    if not entry.keys() & {"street", "name"}:
        return []
    if "from" in entry and "to" in entry:
        ends = [str(entry["from"]), str(entry["to"])]
        streets = any(find.named([end]) is not None for end in ends)
        return ends if streets and not _between_nodes(find, entry) else []
    if "extent" in entry and not entry.keys() & {"lat", "x"}:
        if not (found := _BETWEEN.fullmatch(str(entry["extent"]))):
            raise InputError(f"Write the extent {shown(entry['extent'])} as 'between A and B'.")
        return [found[1], found[2]]
    return []


def _between_nodes(find: Finder, entry: Entry) -> bool:
    nodes = find.network.nodes
    return all(k in entry and nodes.find(_unmarked(entry[k], nodes)) >= 0 for k in ("from", "to"))


def _compass(entry: Entry) -> Floats | None:
    word = simplify(str(entry.get("direction", "")))
    if word in _BOTH:
        return None
    name = _SHORT.get(word.removesuffix("b"), word.removesuffix("bound"))
    if name not in _COMPASS:
        raise InputError(f"The direction {shown(entry['direction'])} is not both, or as eastbound.")
    return np.array(_COMPASS[name], float)


def _unmarked(value: Any, ids: Ids) -> Any:
    """An id without the `.0` or the leading apostrophe that a spreadsheet may have given it."""
    bare = re.sub(r"^'|(?<=[0-9])\.0+$", "", value) if isinstance(value, str) else value
    # A whole number may be an OpenStreetMap node inside an edge, which is not among the ids.
    return bare if ids.kind == "int" or ids.find(value) < 0 <= ids.find(bare) else value

"""The features of a GeoJSON file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_NESTING
from wayshift.formats.source import read_text, shown
from wayshift.formats.tables.titles import simplify

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_GEOMETRIES: tuple[str, ...] = ("Point", "LineString", "Polygon", "GeometryCollection")
_GEOMETRIES += ("MultiPoint", "MultiLineString", "MultiPolygon")


@dataclass(frozen=True)
class Feature:
    geometry: dict[str, Any]
    properties: dict[str, Any]
    crs: str = ""  # as the file states it

    def get(self, names: tuple[str, ...]) -> Any:
        """The value of the first of these properties that is set, or None."""
        simple = {simplify(title): value for title, value in self.properties.items()}
        values = (simple.get(simplify(name)) for name in names)
        return next((value for value in values if value not in (None, "")), None)

    @property
    def point(self) -> tuple[float, float] | None:
        """(x, y) of a Point; None for any other geometry."""
        if self.geometry.get("type") != "Point":
            return None
        try:
            x, y, *_ = map(float, self.geometry["coordinates"])
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError("A point's coordinates are [x, y].") from error
        return x, y


def read_features(path: Path) -> list[Feature]:
    """The features of a collection, or a lone feature or geometry."""
    root = _parse(path)
    items = root.get("features", [root]) if isinstance(root, dict) else None
    if not isinstance(items, list) or not all(isinstance(i, dict) and "type" in i for i in items):
        raise InputError(f"{path}: it is not a GeoJSON collection, feature or geometry.")
    features = []
    for number, item in enumerate(items, 1):
        geometry = (item.get("geometry") or {}) if item["type"] == "Feature" else item
        properties = item.get("properties") or {}
        if not isinstance(geometry, dict) or not isinstance(properties, dict):
            raise InputError(f"{path}, feature {number}: geometry and properties must be objects.")
        if geometry and geometry.get("type") not in _GEOMETRIES:
            kind = shown(geometry.get("type"))
            raise InputError(f"{path}, feature {number}: GeoJSON has no geometry {kind}.")
        features.append(Feature(geometry, properties, _crs(path, geometry, item, root)))
    return features


def wkt_feature(text: str | None) -> Feature:
    """A table's cell of well-known text as a feature. A blank one has no geometry."""
    if text is None:
        return Feature({}, {})
    import shapely

    if "collection" in text.lower():  # GEOS would follow their nesting without limit
        raise InputError("give each part of a geometry collection a row of its own.")
    try:
        return Feature(json.loads(shapely.to_geojson(shapely.from_wkt(text))), {})
    except (shapely.errors.ShapelyError, NotImplementedError, ValueError) as error:
        raise InputError(f"{shown(text)} is not a point, a line or a polygon in WKT.") from error


def _crs(path: Path, *owners: dict[str, Any]) -> str:
    """The nearest `crs` member, of the GeoJSON of 2008 that GIS programs still write."""
    if not (crs := next((owner["crs"] for owner in owners if owner.get("crs")), "")):
        return ""
    stated = crs.get("properties") if isinstance(crs, dict) else {"name": crs}
    if not isinstance(stated, dict) or not stated.keys() & {"name", "code"}:
        raise InputError(f"{path}: its crs has no name, such as EPSG:3857.")
    return str(stated.get("name") or f"EPSG:{stated.get('code')}")


def _parse(path: Path) -> Any:
    text = read_text(path)
    marks = np.frombuffer(re.sub(r"[^\[\]{}]+", "", _STRING.sub("", text)).encode(), np.uint8)
    if np.where(np.isin(marks, list(b"[{")), 1, -1).cumsum().max(initial=0) > MAX_NESTING:
        raise InputError(f"{path}: the limit for nesting is {MAX_NESTING} levels.")
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: it is not JSON: {error}.") from error

"""Change files: closures, openings and new costs as a table, as GeoJSON or as a ROS mask."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.core.remarks import remark
from wayshift.formats.changes import wzdx
from wayshift.formats.changes.actions import action_of, why_idle
from wayshift.formats.changes.dates import looks_dated, window_of
from wayshift.formats.changes.geojson import Feature, read_features, wkt_feature
from wayshift.formats.changes.osrm import add_speeds, open_speed_file
from wayshift.formats.changes.selections import selected
from wayshift.formats.changes.targets import (
    KINDS,
    TARGETS,
    event_target,
    feature_target,
)
from wayshift.formats.changes.unread import not_understood, refuse_dates, refuse_extents
from wayshift.formats.source import naming, plain_name, shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column, Header, match_titles
from wayshift.formats.tables.titles import cost_scale, simplify
from wayshift.geo.drawn import Selection, Unmatched
from wayshift.geo.select import Draft
from wayshift.network.change import Change
from wayshift.network.network import Network


def _dates(*words: str) -> tuple[str, ...]:
    forms = ("{}_date", "date_{}", "{}_datetime", "{}_date_time", "{}_at", "valid_{}", "closed_{}")
    return tuple(form.format(word) for word in words for form in (*forms, "closure_{}", "{}"))


_FIELDS = {
    "action": ("action", "change", "operation", "op"),
    "status": ("status",),
    "state": ("state",),
    "impact": ("vehicle_impact",),
    "kind": ("kind", "type", "element"),
    "closed": ("closed", "is_closed", "blocked"),
    "open": ("open", "is_open"),
    "factor": ("factor", "cost_factor", "multiplier"),
    "cost": ("new_cost", "cost", "new_travel_time", "travel_time", "duration", "weight", "value"),
    "edge": tuple(name for name in names.EDGE if name != "id"),
    "from": names.FROM,
    "to": names.TO,
    "way": names.WAY,
    "street": (*(name for name in names.NAME if name != "name"), "on_street", "on_street_name"),
    "node": ("node", "node_id", "cell", "place"),
    "lat": names.LAT,
    "lon": names.LON,
    "x": names.X,
    "y": names.Y,
    "id": ("id",),
    "name": ("name",),
    "from_street": (
        "from_street",
        "from_road",
        "cross_street_1",
        "beginning_cross_street",
        "from_street_name",
    ),
    "to_street": (
        "to_street",
        "to_road",
        "cross_street_2",
        "ending_cross_street",
        "to_street_name",
    ),
    "extent": ("extent", "segment", "section", "limits", "between"),
    "direction": ("direction", "dir", "travel_direction"),
    "start": _dates("start", "starts", "from", "begin", "since"),
    "end": _dates("end", "ends", "to", "until", "finish", "expires", "expiry"),
    "start_time": ("start_time", "from_time", "time_from", "begin_time"),
    "end_time": ("end_time", "to_time", "time_to"),
    "date": ("date",),
    "hours": ("opening_hours", "closed_hours", "schedule"),
}
_COLUMNS = {key: Column(usual, measured=key == "cost") for key, usual in _FIELDS.items()}
_TABLE = _COLUMNS | {"geometry": Column(("geometry", "wkt", "the_geom", "geom"))}
# In a drawing, `weight` is the width of a line.
_PROPERTIES = _COLUMNS | {
    "cost": Column(tuple(name for name in _FIELDS["cost"] if name != "weight"), measured=True)
}
_WARNINGS = 5  # that are spelt out
# What drawing tools and GIS programs add to every feature.
_DECORATION = re.compile(
    r"(stroke|fill|marker|icon|umap)\w*|colou?r|opacity|style|title|label|[fg]id|ogcfid|objectid"
    r"|shape(area|leng|length)|weight|width|radius|dash\w*|line(cap|join|width)"
)


def read_change(
    path: PathLike, network: Network, *, encoding: str | None = None, mask: str | None = None
) -> Change:
    """The change that a file describes. An entry that matches nothing in `network` is an error.

    `mask`, "keepout" or "speed", says what a ROS mask is for where its name and mode do not.
    """
    path, draft = Path(path), Draft(network)
    name = plain_name(path)
    with naming(path):
        if name.endswith((".yaml", ".yml")):
            from wayshift.formats.networks.ros import read_mask

            return _with_account(read_mask(path, network, mask), network, path)
        if mask is not None:
            raise InputError("the option mask applies only to a ROS mask's YAML file.")
        if name.endswith((".geojson", ".json")):
            _add_features(draft, path)
        elif speeds := open_speed_file(path, network, encoding):
            add_speeds(draft, speeds)
        else:
            _add_rows(draft, path, encoding)
    return _finished(draft, path)


def read_areas(path: Path, network: Network, action: str) -> Change:
    """The change that closes or opens what a GeoJSON file's features select, in their dates."""
    draft = Draft(network)
    with naming(path):
        _add_features(draft, path, action)
    return _finished(draft, path)


def _finished(draft: Draft, path: Path) -> Change:
    if (more := len(draft.notes) - _WARNINGS) > 0:
        draft.notes[_WARNINGS:] = [f"And {more:,} more such remarks."]
    return _with_account(draft.change(), draft.network, path)


def _with_account(change: Change, network: Network, path: Path) -> Change:
    return replace(change, notes=(f"{path} {selected(change, network)}.", *change.notes))


def _add_rows(draft: Draft, path: Path, encoding: str | None) -> None:
    import polars as pl

    from wayshift.formats.tables.opening import open_table
    from wayshift.formats.tables.rows import load_rows

    table = open_table(path, _TABLE, [*TARGETS, ("geometry",)], encoding=encoding, quiet=True)
    if "geometry" in table and table.raw.collect_schema()["geometry"] != pl.String:
        table = table.without("geometry")  # GeoParquet's, which is binary
    remark(f"{path.name}: {table.header.describe()}")
    rows = load_rows(table)
    header, frame = rows.table.header, rows.frame
    unknown = not_understood(header)
    own = rows.table.own_columns() if unknown else frame
    for title in unknown:
        refuse_dates(title, own[title], header)
        refuse_extents(title, header)
    _note_unread(draft, unknown)
    numbers = {
        k: rows.numbers(k, blank=np.nan) for k in ("cost", "factor", "lat", "lon") if k in rows
    }
    for at, row in enumerate(frame.select(list(header.places)).iter_rows(named=True)):
        entry = {k: numbers[k][at] if k in numbers else v for k, v in row.items() if v is not None}
        with naming(rows.place(at)):
            if request := _request(draft, entry, header, unknown):
                drawn = None if entry.keys() & {"edge", "node"} else entry.get("geometry")
                found = feature_target(draft.find, wkt_feature(drawn), entry, request[0])
                _add(draft, found, entry, *request, rows.place(at))


def _add_features(draft: Draft, path: Path, action: str | None = None) -> None:
    """A feature is read as a table of one row, whose header is the names of its properties."""
    unread: dict[str, None] = {}
    for number, feature in enumerate(read_features(path), 1):
        with naming(place := f"{path}, feature {number}"):
            if action != "open" and wzdx.is_event(feature.properties):
                _add_event(draft, feature, place)
                continue
            entry, header = _fields(feature)
            unknown = [t for t in not_understood(header) if not _DECORATION.fullmatch(simplify(t))]
            unread |= dict.fromkeys(unknown)
            for title in unknown:
                refuse_dates(title, [feature.properties[title]], header)
            if action:
                asking = ("status", "state", "closed", "open", "cost", "factor")
                entry = {k: v for k, v in entry.items() if k not in asking} | {"action": action}
            if request := _request(draft, entry, header, unknown):
                found = feature_target(draft.find, feature, entry, request[0])
                _add(draft, found, entry, *request, place)
    _note_unread(draft, list(unread))


def _fields(feature: Feature) -> tuple[dict[str, Any], Header]:
    cells = {k: v for k, v in feature.properties.items() if v not in (None, "")}
    titles = [*cells, *(title for title in feature.properties if title not in cells)]
    filled, header = (match_titles(each, _PROPERTIES, [()]) for each in (list(cells), titles))
    header = replace(header, places=header.places | filled.places)  # a null hides no synonym
    entry = {key: cells[titles[at]] for key, at in filled.places.items()}
    entry.pop("id", None)  # drawing tools number their features
    return entry, header


def _add_event(draft: Draft, feature: Feature, place: str) -> None:
    """A feed covers more than one map, so an event that is not on ours is no error."""
    entry = wzdx.entry_of(feature.properties)
    if why := why_idle(entry):
        draft.left_out[why] += 1
        return
    try:
        _add(draft, event_target(draft.find, feature, entry), entry, "close", None, place)
    except Unmatched:
        draft.left_out["they are on no road of the map"] += 1


def _add(
    draft: Draft,
    found: Selection,
    entry: dict[str, Any],
    action: str,
    value: float | None,
    place: str,
) -> None:
    if found.warning:
        draft.notes.append(f"{place}: {found.warning}")
    if (window := window_of(entry)) is None:
        draft.add(found, action, value)
    elif action == "close":
        draft.close_during(found, window)
    else:
        raise InputError("Only a closure can have dates. Remove them to make this change for good.")


def _note_unread(draft: Draft, titles: list[str]) -> None:
    if titles:
        draft.notes.insert(0, f"Not read: {', '.join(map(shown, titles[:12]))}.")


def _request(
    draft: Draft, entry: dict[str, Any], header: Header, unknown: list[str]
) -> tuple[str, float | None] | None:
    """An entry's action and number, with a cost in the network's unit; None if it asks nothing."""
    if why := why_idle(entry):
        draft.left_out[why] += 1
        return None
    for end, side in ("from", "start"), ("to", "end"):  # the same titles serve nodes and dates
        if looks_dated(entry.get(end)) and draft.network.nodes.find(entry[end]) < 0:
            entry.setdefault(side, entry.pop(end))
    # A bare list closes what it names. An unknown column, such as `delay`, may mean otherwise.
    asking = {"action", "closed", "open", "cost", "factor"} | ({"status"} - entry.keys())
    bare = not unknown and not header.places.keys() & asking
    bare &= simplify(str(entry.get("kind", "edge"))) in KINDS
    action, value = action_of(entry, bare, unknown)
    if action == "cost" and value is not None:
        value *= cost_scale(header.titles[header.places["cost"]], draft.network.about.unit)
    return action, value

"""Fields of a change file that are not understood, and may not be passed over."""

import re
from collections.abc import Iterable
from typing import Any

from wayshift.core.errors import InputError
from wayshift.formats.changes.dates import looks_dated
from wayshift.formats.source import shown
from wayshift.formats.tables.header import Header
from wayshift.formats.tables.titles import simplify, words_in

_REMARKS = (
    "",
    "note",
    "notes",
    "comment",
    "comments",
    "reason",
    "description",
    "remark",
    "remarks",
)
_TIMING = {"start", "end", "begin", "until", "expiry", "expires", "expiration", "finish", "reopen"}
_BOUND = re.compile(r"\b(start|begin|end|until|expir|finish|reopen)|(start|end)(date|dt|time)")
_EXTENT = re.compile(r"(from|start|begin|between|cross|(the)?geom)")
_EXACT = {"edge", "node", "from", "lat", "x", "geometry", "from_street", "extent"}


def not_understood(header: Header) -> list[str]:
    known = header.places.values()
    others = (title for at, title in enumerate(header.titles) if at not in known)
    return [title for title in others if simplify(title) not in _REMARKS]


def refuse_dates(title: str, values: Iterable[Any], header: Header) -> None:
    """A field may bound a closure in time: by its title, or by its values if no end is known."""
    words = words_in(title)
    named = _TIMING.intersection(words) and {"date", "time", "dt"}.intersection(words)
    likely = "end" not in header.places and _BOUND.search(" ".join(words))
    if named or (likely and any(map(looks_dated, values))):
        raise InputError(f"{shown(title)} is not understood. Call it start_date or end_date.")


def refuse_extents(title: str, header: Header) -> None:
    """A whole street is not closed while a column may say which part is meant."""
    whole = header.places.keys() & {"street", "way", "name"} and _EXACT.isdisjoint(header.places)
    if whole and _EXTENT.match(simplify(title)):
        raise InputError(
            f"{shown(title)} is not understood, and may say which part of the street is meant. "
            "Give from_street and to_street, or a geometry."
        )

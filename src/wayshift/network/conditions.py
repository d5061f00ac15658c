"""OpenStreetMap's conditional tags, such as `no @ (Mo-Fr 07:00-09:00)`, as they bear on a car."""

import math
import re

from wayshift.network.windows import is_schedule, outside

CAR = {"height": 2.0, "width": 1.9, "length": 4.8, "weight": 2.0}  # a large one: metres and tonnes
ALWAYS = "24/7"

_CLAUSE = re.compile(r"([^@()]+)@((?:\([^()]*\)|[^;()])*)(?:;|$)")
_COMPARISON = re.compile(
    r"(?:max)?(height|width|length|weight|occupants)(?:rating)? *([<>])=? *(.+)"
)
_TIMELIKE = re.compile(r'[^<>="]*(\d|\b(Mo|Tu|We|Th|Fr|Sa|Su|PH|SH)\b)|$')
_MEASURE = re.compile(r"""(\d{1,6}(?:[.,]\d+)?) *([a-z']*) *(?:(\d{1,2}) *(?:"|in))?""")
_UNITS = {"": 1, "m": 1, "cm": 0.01, "'": 0.3048, "ft": 0.3048}
_UNITS |= {"t": 1, "kg": 0.001, "st": 0.907185, "lbs": 0.000453592}
_LONGEST = 255  # characters in the value of a tag


def measure(text: str) -> float:
    """A size limit in metres or tonnes. A word, such as `default` or `none`, sets no limit."""
    found = _MEASURE.fullmatch(text.strip().lower())
    if not found or found[2] not in _UNITS:
        return math.inf
    size = float(found[1].replace(",", ".")) * _UNITS[found[2]] + 0.0254 * int(found[3] or 0)
    return size or math.inf


def clauses(text: str) -> list[tuple[str, str | None]]:
    """Each value that can apply to a car, and its opening hours: None if they cannot be read.

    A clause for other circumstances than a time, such as `snow` or `delivery`, does not describe a
    usual trip and is left out.
    """
    if not text:
        return []
    written = _CLAUSE.findall(text) if len(text) <= _LONGEST else []
    found: list[tuple[str, str | None]] = []
    for value, condition in written or [(text.partition("@")[0], "")]:
        parts = [part.strip(" ()") for part in re.split(r"(?i) and ", condition)]
        sizes = [size for part in parts if (size := _COMPARISON.fullmatch(part))]
        times = [part for part in parts if not _COMPARISON.fullmatch(part)] or [ALWAYS]
        if all(map(_may_hold, sizes)) and all(map(_is_time, times)):
            hours = " ".join(times)
            found.append((value.strip(), hours if is_schedule(hours) else None))
    return found


def windows_of(allowed: bool, changes: list[tuple[bool, str | None]]) -> tuple[str, ...] | None:
    """When passing is forbidden, given the usual rule and those for other times. None is always.

    A ban whose times cannot be read is in force, and such a permission is not.
    """
    bans = [when or ALWAYS for allows, when in changes if not allows]
    permits = [when for allows, when in changes if allows and when]
    if ALWAYS in bans or not (allowed or permits):
        return None
    return tuple(bans) if allowed or ALWAYS in permits else (*bans, outside(permits))


def _is_time(condition: str) -> bool:
    """Whether it is meant as one, even if it cannot be read. Words in quotes are a comment."""
    return bool(_TIMELIKE.match(condition)) or (condition[0] != '"' and is_schedule(condition))


def _may_hold(comparison: re.Match[str]) -> bool:
    size, limit = (CAR | {"occupants": 1})[comparison[1]], measure(comparison[3])
    return limit == math.inf or (size > limit) == (comparison[2] == ">")

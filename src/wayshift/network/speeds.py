"""How fast a car drives, from OpenStreetMap's `maxspeed` and `highway` tags."""

import re
from datetime import datetime
from functools import lru_cache

import numpy as np

from wayshift.network.conditions import clauses
from wayshift.network.windows import minutes_within

# km/h where no limit is mapped. These are also the classes of road that a car may use.
USUAL_SPEEDS = {
    "motorway": 110.0,
    "motorway_link": 60.0,
    "trunk": 80.0,
    "trunk_link": 50.0,
    "primary": 60.0,
    "primary_link": 40.0,
    "secondary": 50.0,
    "secondary_link": 40.0,
    "tertiary": 40.0,
    "tertiary_link": 30.0,
    "unclassified": 30.0,
    "residential": 30.0,
    "road": 30.0,
    "service": 15.0,
    "living_street": 10.0,
}
FERRY_SPEED = 10.0  # where the crossing's duration is not mapped
FERRY_WAIT = 300.0  # seconds, where the interval between sailings is not mapped
_MPH = 1.609344
_WORDS = {"walk": 7.0, "none": 130.0, "urban": 50.0, "rural": 80.0, "living_street": 10.0}
_WORDS |= {"trunk": 100.0, "expressway": 110.0, "motorway": 130.0, "bicycle_road": 30.0}
_WORDS |= {"nsl_single": 60 * _MPH, "nsl_dual": 70 * _MPH, "nsl_restricted": 30 * _MPH}
# For a code such as DE:rural, the countries whose limit is not that of `_WORDS`.
_COUNTRIES: dict[str, dict[float, str]] = {
    "urban": {30: "be-bru", 40: "ar ph", 60: "by ru za", 30 * _MPH: "gb uk"},
    "rural": {
        70: "be-vlg se",
        90: "be be-wal bg by cz ee es gr hr hu it lt lu lv pl pt ro rs ru si sk tr ua",
        100: "at de za",
        110: "ar",
        60 * _MPH: "gb uk",
    },
    "living_street": {7: "de", 20: "be by ch fr lv pl ru ua"},
    "trunk": {90: "es", 110: "cz fr hu it"},
    "expressway": {120: "pl"},
    "motorway": {
        100: "ph",
        110: "by no ru se",
        120: "be ch es fi ie pt za",
        140: "bg pl",
        70 * _MPH: "gb uk",
    },
}
_NATIONAL = {
    f"{country}:{road}": float(limit)
    for road, limits in _COUNTRIES.items()
    for limit, countries in limits.items()
    for country in countries.split()
}
_LIMIT = re.compile(r"(?:[a-z-]+:)?(?:zone:?)?([0-9]{1,3}(?:\.[0-9]+)?) *(mph|knots|km/?h|kph|)")
_YEAR = datetime(1990, 1, 1), 52 * 7 * 24 * 60  # whole weeks of minutes, older than any map
_KMH = {"mph": _MPH, "knots": 1.852}


@lru_cache(maxsize=1024)
def speed_limit(maxspeed: str) -> float | None:
    """km/h, the mean if several limits are listed; None if there is no usable one."""
    limits = []
    for part in re.split(r"[;|,]", maxspeed.lower()):
        word = part.strip(" []'\"")
        if found := _LIMIT.fullmatch(word):
            limits.append(float(found[1]) * _KMH.get(found[2], 1))
        else:
            limits.append(_NATIONAL.get(word) or _WORDS.get(word.rpartition(":")[2], 0))
    usable = [limit for limit in limits if limit >= 1]
    return sum(usable) / len(usable) if usable else None


@lru_cache(maxsize=1024)
def mean_speed(usual: float, conditional: str) -> float:
    """The km/h that give a road's mean time over a year, under its recurring limits.

    `conditional` is a tag such as `30 @ (Mo-Fr 07:00-17:00)`, in which later clauses win. A limit
    that names its year, as for roadworks, never counts: a cost must not depend on today's date.
    """
    paces = np.full(_YEAR[1], 1 / usual)
    for value, hours in clauses(conditional):
        if hours and (limit := speed_limit(value)):
            paces[minutes_within(hours, *_YEAR)] = 1 / limit
    return float(1 / paces.mean())

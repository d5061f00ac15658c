"""How fast a car drives, from OpenStreetMap's `maxspeed` and `highway` tags."""

import re
from functools import lru_cache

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
_WORDS = {"walk": 7.0, "none": 130.0, "urban": 50.0, "rural": 80.0, "living_street": 10.0}
_LIMIT = re.compile(r"(?:[a-z-]+:)?(?:zone:?)?([0-9]{1,3}(?:\.[0-9]+)?) *(mph|knots|km/?h|kph|)")
_KMH = {"mph": 1.609344, "knots": 1.852}


@lru_cache(maxsize=1024)
def speed_limit(maxspeed: str) -> float | None:
    """km/h, the mean if several limits are listed; None if there is no usable one."""
    limits = []
    for part in re.split(r"[;|,]", maxspeed.lower()):
        word = part.strip(" []'\"")
        if found := _LIMIT.fullmatch(word):
            limits.append(float(found[1]) * _KMH.get(found[2], 1))
        else:
            limits.append(_WORDS.get(word.rpartition(":")[2], 0))
    usable = [limit for limit in limits if limit >= 1]
    return sum(usable) / len(usable) if usable else None

"""What OpenStreetMap's tags mean for a private car."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from wayshift.network.conditions import CAR, clauses, measure, windows_of
from wayshift.network.speeds import FERRY_SPEED, FERRY_WAIT, USUAL_SPEEDS, mean_speed, speed_limit

Tags = Mapping[str, str]

_MODES = ("motorcar", "motor_vehicle", "vehicle")  # a narrower tag overrides a wider one
ACCESS_KEYS = (*_MODES, "access")
_PUBLIC = {"yes", "permissive", "designated", "public", "unknown", "discouraged"}
_PUBLIC |= set(_MODES)
_LOCAL = {"destination", "customers"}
_PASSABLE = {"no", "entrance", "arch", "sally_port", "cattle_grid", "height_restrictor"}
_PASSABLE |= {"toll_booth", "border_control", "checkpoint", "gate", "lift_gate"}
_PASSABLE |= {"sliding_gate", "sliding_beam", "bump_gate", "hampshire_gate"}
_AGAINST = {  # the values of `oneway` that forbid each direction
    "forward": {"-1", "reverse", "reversible"},
    "backward": {"yes", "true", "1", "reversible"},
}
_ONEWAY_WORDS = _AGAINST["forward"] | _AGAINST["backward"] | {"no", "false", "0", "alternating"}
_ONEWAY_KEYS = (*(f"oneway:{mode}" for mode in _MODES), "oneway")
_SIZE_KEYS = {f"max{size}{end}": size for size in CAR for end in ("", ":physical")}
_SIZE_KEYS |= {"width": "width", "est_width": "width"}
_HOV_KEYS = ("hov:lanes", "hov:lanes:forward", "hov:lanes:backward")
_UNFIT = {
    "smoothness": ("impassable",),
    "impassable": ("yes",),
    "status": ("impassable",),
    "disused": ("yes",),
    "abandoned": ("yes",),
    "proposed": ("yes",),
    "service": ("emergency_access",),
    "hov": ("designated",),
}
# Most roads have none of these, and are spared the rules about them.
_RARE = {*_SIZE_KEYS, *_UNFIT, "construction", *_HOV_KEYS, *ACCESS_KEYS, *_ONEWAY_KEYS[:-1]}
_RARE |= {f"{key}:conditional" for key in _ONEWAY_KEYS}
_RARE |= {
    f"{key}{way}{when}"
    for key in ACCESS_KEYS
    for way in ("", ":forward", ":backward")
    for when in ("", ":conditional")
}
NODE_KEYS = ("barrier", "locked", *ACCESS_KEYS, *(f"{key}:conditional" for key in ACCESS_KEYS))
NODE_KEYS += tuple(_SIZE_KEYS)  # any of these may stop a car at a node
RULE_KEYS = _RARE | {"highway", "route", "ferry", "area", "barrier", "locked", "kerb"}
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4})(?::(\d\d))?")
_PERIOD = re.compile(r"PT(?:(\d{1,3})H)?(?:(\d{1,4})M)?(?:(\d{1,6})S)?")


class Access(NamedTuple):
    """Whether a car may pass a node, or along a way in one direction."""

    allowed: bool = True  # at some times at least
    local: bool = False  # only to or from a place there
    windows: tuple[str, ...] = ()  # in which it may not
    local_windows: tuple[str, ...] = ()  # in which it is `local`, if it is not always


def all_of(rules: Sequence[Access]) -> Access:
    """What is left by several rules, as along a chain of ways."""
    allowed, local, windows, local_windows = zip(*rules, strict=True)
    always = any(rule.local and not rule.local_windows for rule in rules)
    return Access(
        all(allowed), any(local), sum(windows, ()), () if always else sum(local_windows, ())
    )


OPEN, BARRED = Access(), Access(allowed=False)


def is_road(tags: Tags) -> bool:
    if tags.get("highway") in USUAL_SPEEDS:
        return tags.get("area") != "yes"
    return is_ferry(tags)


def is_ferry(tags: Tags) -> bool:
    """Most ferries take no cars, so one must say that it does."""
    if tags.get("route") not in ("ferry", "shuttle_train"):
        return False
    stated = any(mode in tags for mode in _MODES) or tags.get("ferry") in USUAL_SPEEDS
    return stated or tags["route"] == "shuttle_train"


def crossing_time(tags: Tags) -> float:
    """A ferry's `duration` in seconds, or 0 if it has none that can be read."""
    return _seconds(tags.get("duration", ""))


def waiting_time(tags: Tags) -> float:
    """The mean wait for a ferry in seconds: half its `interval`, for a car that comes at random."""
    return _seconds(tags.get("interval", "")) / 2 or FERRY_WAIT


def speed(tags: Tags, direction: str) -> tuple[float, bool]:
    """km/h on average over the year, and whether that is a guess."""
    own = tags.get(f"maxspeed:{direction}")
    limit = speed_limit(own or tags.get("maxspeed", ""))
    usual = limit or USUAL_SPEEDS.get(tags.get("highway", ""), FERRY_SPEED)
    timed = tags.get(f"maxspeed:{direction}:conditional")
    timed = timed or (None if own else tags.get("maxspeed:conditional"))
    return mean_speed(usual, timed) if timed else usual, limit is None


def way_access(tags: Tags) -> tuple[Access, Access]:
    """Along a road, and against it."""
    circular = tags.get("junction") in ("roundabout", "circular")
    implied = "yes" if circular or tags.get("highway") == "motorway" else "no"
    known = (tags[key] for key in _ONEWAY_KEYS if key in tags and _words(tags[key]) & _ONEWAY_WORDS)
    oneway = next(known, implied)
    if _is_plain(tags):
        return (
            OPEN if _permits(oneway, "forward") else BARRED,
            OPEN if _permits(oneway, "backward") else BARRED,
        )
    timed = [rule for key in _ONEWAY_KEYS for rule in clauses(tags.get(f"{key}:conditional", ""))]

    def going(direction: str) -> Access:
        changes = [(_permits(value, direction), when) for value, when in timed]
        windows, access = windows_of(_permits(oneway, direction), changes), use(tags, direction)
        return BARRED if windows is None else access._replace(windows=access.windows + windows)

    return going("forward"), going("backward")


def use(tags: Tags, direction: str = "") -> Access:
    """What a road allows, apart from its being one-way."""
    if _is_plain(tags):
        return OPEN
    unbuilt = tags.get("construction", "no") not in ("no", "minor", "widening")
    lanes = tags.get(f"hov:lanes:{direction}") or tags.get("hov:lanes", "")
    pooled = set(lanes.split("|")) == {"designated"}
    unfit = any(tags.get(key) in values for key, values in _UNFIT.items())
    if unbuilt or pooled or unfit or _too_small(tags):
        return BARRED
    # An unsurveyed way may be anything from a footpath to a motorway, so it is no short cut.
    return _access(tags, direction, "destination" if tags.get("highway") == "road" else "yes")


def node_access(tags: Tags) -> Access:
    """A barrier stops a car unless it is of a kind that lets one by, or its tags say so."""
    if "barrier" not in tags and _RARE.isdisjoint(tags):
        return OPEN
    if tags.get("locked") == "yes" or _too_small(tags):
        return BARRED
    barrier = tags.get("barrier", "no")
    flat = tags.get("kerb") in ("lowered", "flush", "no") or tags.get("highway") == "crossing"
    return _access(
        tags, "", "yes" if barrier in _PASSABLE or (barrier == "kerb" and flat) else "no"
    )


def restrictions(tags: Tags) -> list[tuple[str, tuple[str, ...]]]:
    """A relation's rules for cars, such as `no_left_turn`, with the windows of any timed one."""
    excepted = {word.strip() for word in tags.get("except", "").split(";")}
    kind, _, mode = tags.get("type", "").partition(":")
    if kind != "restriction" or mode not in ("", *_MODES) or not excepted.isdisjoint(_MODES):
        return []
    keys = (*(f"restriction:{mode}" for mode in _MODES), "restriction")
    plain = next((tags[key] for key in keys if key in tags), "none")
    timed = [rule for key in keys for rule in clauses(tags.get(f"{key}:conditional", ""))]
    found = []
    for rule in dict.fromkeys([plain, *(value for value, _ in timed)]):
        if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red"):
            changes = [(value != rule, when) for value, when in timed]
            if (windows := windows_of(rule != plain, changes)) != ():
                found.append((rule, windows or ()))
    return found


def _seconds(text: str) -> float:
    found = _CLOCK.fullmatch(text.strip()) or _PERIOD.fullmatch(text.strip())
    hours, minutes, seconds = (int(part or 0) for part in found.groups()) if found else (0, 0, 0)
    return 3600.0 * hours + 60 * minutes + seconds


def _is_plain(tags: Tags) -> bool:
    return _RARE.isdisjoint(tags) and tags.get("highway") != "road"


@lru_cache(maxsize=1024)
def _words(value: str) -> frozenset[str]:
    return frozenset(word.strip() for word in value.lower().split(";"))


def _permits(oneway: str, direction: str) -> bool:
    """A list such as `no;yes`, left by joining two ways, forbids what any of its values does."""
    return _AGAINST[direction].isdisjoint(_words(oneway))


def _too_small(tags: Tags) -> bool:
    return any(measure(tags[key]) < CAR[size] for key, size in _SIZE_KEYS.items() if key in tags)


def _access(tags: Tags, direction: str, default: str) -> Access:
    """The narrowest tag decides, except at the times that it or a narrower one sets apart."""
    value, timed = default, []
    for key in (key for mode in ACCESS_KEYS for key in (f"{mode}:{direction}", mode)):
        timed += clauses(tags.get(f"{key}:conditional", ""))
        if tags.get(key):
            value = tags[key]
            break
    values = value, *(each for each, _ in timed)
    words = list(map(_words, values))

    def windows_without(kinds: set[str]) -> tuple[str, ...] | None:
        usual, *others = (bool(each & kinds) for each in words)
        return windows_of(
            usual, [(has, when) for has, (_, when) in zip(others, timed, strict=True)]
        )

    if (windows := windows_without(_PUBLIC | _LOCAL)) is None:
        return BARRED
    if not any(each & _LOCAL and not each & _PUBLIC for each in words):
        return Access(windows=windows)
    return Access(True, True, windows, windows_without(_PUBLIC) or ())

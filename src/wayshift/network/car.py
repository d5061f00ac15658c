"""What OpenStreetMap's tags mean for a private car."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from wayshift.network.conditions import CAR, clauses, measure, windows_of
from wayshift.network.speeds import FERRY_SPEED, USUAL_SPEEDS, speed_limit

Tags = Mapping[str, str]

_MODES = ("motorcar", "motor_vehicle", "vehicle")  # a narrower tag overrides a wider one
ACCESS_KEYS = (*_MODES, "access")
_PUBLIC = {"yes", "permissive", "designated", "public", "unknown", "discouraged"}
_PUBLIC |= set(_MODES)
_LOCAL = {"destination", "customers"}
_PASSABLE = {"no", "entrance", "arch", "sally_port", "cattle_grid", "height_restrictor"}
_PASSABLE |= {"toll_booth", "border_control", "checkpoint", "gate", "lift_gate", "swing_gate"}
_PASSABLE |= {"sliding_gate", "sliding_beam", "bump_gate", "hampshire_gate"}
_AGAINST = {"forward": ("-1", "reverse"), "backward": ("yes", "true", "1")}  # values of `oneway`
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
RULE_KEYS = _RARE | {"highway", "route", "ferry", "area", "barrier", "locked", "kerb"}
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4})(?::(\d\d))?")
_PERIOD = re.compile(r"PT(?:(\d{1,3})H)?(?:(\d{1,4})M)?(?:(\d{1,6})S)?")


class Access(NamedTuple):
    """Whether a car may pass a node, or along a way in one direction."""

    allowed: bool = True  # at some times at least
    local: bool = False  # only to or from a place there
    windows: tuple[str, ...] = ()  # in which it may not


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
    text = tags.get("duration", "").strip()
    found = _CLOCK.fullmatch(text) or _PERIOD.fullmatch(text)
    hours, minutes, seconds = (int(part or 0) for part in found.groups()) if found else (0, 0, 0)
    return 3600.0 * hours + 60 * minutes + seconds


def speed(tags: Tags, direction: str) -> tuple[float, bool]:
    """km/h, and whether that is a guess."""
    limit = speed_limit(tags.get(f"maxspeed:{direction}") or tags.get("maxspeed", ""))
    return limit or USUAL_SPEEDS.get(tags.get("highway", ""), FERRY_SPEED), limit is None


def way_access(tags: Tags) -> tuple[Access, Access]:
    """Along a road, and against it."""
    circular = tags.get("junction") in ("roundabout", "circular")
    oneway = tags.get("oneway", "yes" if circular or tags.get("highway") == "motorway" else "no")
    if _RARE.isdisjoint(tags):
        return (
            OPEN if _permits(oneway, "forward") else BARRED,
            OPEN if _permits(oneway, "backward") else BARRED,
        )
    oneway = next((tags[key] for key in _ONEWAY_KEYS if key in tags), oneway)
    timed = [rule for key in _ONEWAY_KEYS for rule in clauses(tags.get(f"{key}:conditional", ""))]

    def going(direction: str) -> Access:
        changes = [(_permits(value, direction), when) for value, when in timed]
        windows, access = windows_of(_permits(oneway, direction), changes), use(tags, direction)
        return BARRED if windows is None else access._replace(windows=access.windows + windows)

    return going("forward"), going("backward")


def use(tags: Tags, direction: str = "") -> Access:
    """What a road allows, apart from its being one-way."""
    if _RARE.isdisjoint(tags):
        return OPEN
    unbuilt = tags.get("construction", "no") not in ("no", "minor", "widening")
    lanes = tags.get(f"hov:lanes:{direction}") or tags.get("hov:lanes", "")
    pooled = set(lanes.split("|")) == {"designated"}
    unfit = any(tags.get(key) in values for key, values in _UNFIT.items())
    return BARRED if unbuilt or pooled or unfit or _too_small(tags) else _access(tags, direction)


def node_access(tags: Tags) -> Access:
    """A barrier stops a car unless it is of a kind that lets one by, or its tags say so."""
    if "barrier" not in tags and _RARE.isdisjoint(tags):
        return OPEN
    if tags.get("locked") == "yes" or _too_small(tags):
        return BARRED
    barrier = tags.get("barrier", "no")
    flat = tags.get("kerb") in ("lowered", "flush", "no") or tags.get("highway") == "crossing"
    return _access(tags, "", barrier in _PASSABLE or (barrier == "kerb" and flat))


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


def _permits(oneway: str, direction: str) -> bool:
    return oneway != "reversible" and oneway.lower() not in _AGAINST[direction]


def _too_small(tags: Tags) -> bool:
    return any(measure(tags[key]) < CAR[size] for key, size in _SIZE_KEYS.items() if key in tags)


def _access(tags: Tags, direction: str, default: bool = True) -> Access:
    """The narrowest tag decides, except at the times that it or a narrower one sets apart."""
    value, timed = "yes" if default else "no", []
    for key in (key for mode in ACCESS_KEYS for key in (f"{mode}:{direction}", mode)):
        timed += clauses(tags.get(f"{key}:conditional", ""))
        if tags.get(key):
            value = tags[key]
            break
    values = value, *(each for each, _ in timed)
    words = [{word.strip() for word in each.split(";")} for each in values]
    allowed = [bool(each & (_PUBLIC | _LOCAL)) for each in words]
    windows = windows_of(allowed[0], [(allowed[at], when) for at, (_, when) in enumerate(timed, 1)])
    local = any(each & _LOCAL and not each & _PUBLIC for each in words)
    return BARRED if windows is None else Access(True, local, windows)

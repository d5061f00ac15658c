"""What a column's title says: its name, and perhaps a unit."""

import re
from functools import lru_cache

from wayshift.core.errors import InputError
from wayshift.core.units import SPEED_WORDS, conversion, length_unit, speed_unit, time_unit
from wayshift.formats.source import shown

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")


@lru_cache(maxsize=4096)  # every table is searched for some hundreds of names
def simplify(title: str) -> str:
    """A column's name without case, spacing, punctuation or a unit in brackets."""
    return re.sub(r"[\W_]+", "", _BRACKETS.sub("", title.strip()[:200]).casefold())


def words_in(title: str) -> list[str]:
    """The words of a name such as `travel_time_min` or `travelTimeMin`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:200])
    return re.findall(r"[^\W_]+", spaced.casefold())


def split_unit(title: str) -> tuple[str, str]:
    """The simplified name and the unit of `Cost (min)`, `length_km` or `DURATION_IN_SEC`.

    The unit is empty if none is stated. Text in brackets is a unit even if we do not know it.
    """
    if match := _BRACKETS.search(title[:200]):
        name, text = simplify(title), match[1].strip()
        return name, _unit(name, text.removeprefix("in ")) or text
    *first, last = words_in(title) or [""]
    name = "".join(first[:-1] if first[-1:] == ["in"] else first)
    if first[-1:] != ["per"] and (first or len(last) > 3) and (unit := _unit(name, last)):
        return name or last, unit
    return simplify(title), ""


def speed_unit_in(title: str) -> str:
    """The unit of `speed_kph` or `Speed (km/h)`, or nothing."""
    if match := _BRACKETS.search(title[:200]):
        return speed_unit(match[1].removeprefix("in ")) or ""
    name = re.sub(r"(mean|avg|median|p50)$", "", simplify(title))
    return next((unit for word, unit in SPEED_WORDS.items() if name.endswith(word)), "")


def length_unit_in(title: str) -> str:
    """The unit of `distance_km` or `Trip Miles`, or nothing."""
    return length_unit(split_unit(title)[1]) or ""


def _unit(name: str, word: str) -> str | None:
    if re.search("time|duration|elapsed", name):
        return "min" if word.lower() == "m" else time_unit(word)
    if re.search("length|dist", name):
        return length_unit(word)  # `length_min` is a minimum
    return time_unit(word) or length_unit(word)


def cost_scale(title: str, network_unit: str) -> float:
    """What puts the costs under `title` in the network's unit."""
    unit = split_unit(title)[1]
    if not unit or not (network_unit or time_unit(unit) or length_unit(unit)):
        return 1.0
    if scale := conversion(unit, network_unit):
        return scale
    if network_unit:
        cause = f"which cannot be converted to the network's {network_unit}. Give costs in that."
    else:
        cause = (
            "but the network's costs have no stated unit. State it in the title of the network's "
            "cost column, as in travel_time_s. Or, if the units are the same, call this one cost."
        )
    raise InputError(f"{shown(title)} is in {unit}, {cause}")

"""What the maps, changes and methods of a study are called."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wayshift.core.errors import InputError
from wayshift.formats.source import shown
from wayshift.network.network import Network
from wayshift.worlds.base import World

FORMULA = "=+-@ "  # a spreadsheet would run a cell that begins with one of these
_JOINERS = "\u00ad\u200c\u200d"  # invisible, but part of the spelling of words


def labelled(entries: Any, key: str, main: str) -> dict[str, dict[str, Any]]:
    """The entries under `key` by label. One that is not a table is the value of `main`."""
    found: dict[str, dict[str, Any]] = {}
    for item in entries if isinstance(entries, list | tuple) else [entries]:
        entry = dict(item) if isinstance(item, Mapping) else {main: item}
        label = str(entry.pop("name", None) or _default(entry, main).lstrip(FORMULA))
        _check_name(label)
        if label in found:
            raise InputError(f"Two of the {key} are called {shown(label)}. Give each a name.")
        found[label] = entry
    return found


def described(entry: Mapping[str, Any], main: str = "") -> str:
    """A label for an entry that has no name, such as `w-copy exponent=2`."""
    words = [word(entry[main])] if main in entry else []
    words += [f"{key}={word(value)}" for key, value in entry.items() if key != main]
    return " ".join(words) or "no change"


def word(value: Any) -> str:
    if isinstance(value, Mapping):
        return described(value)
    if isinstance(value, list | tuple):
        return ",".join(map(word, value))[:40]
    if isinstance(value, str | Path):
        return re.sub(r".*(/|\.py:)", "", str(value))
    if isinstance(value, Network | World):
        return (value.network if isinstance(value, World) else value).about.name or "map"
    if isinstance(value, int | float | None):
        return str(value)
    return str(getattr(value, "name", getattr(value, "__name__", type(value).__name__.lower())))


def _default(entry: Mapping[str, Any], main: str) -> str:
    """A method's lists are sweeps, whose values would make a long name."""
    swept = [key for key, value in entry.items() if isinstance(value, list) and len(value) > 1]
    if main != "method" or not swept:
        return described(entry, main)
    return described({key: entry[key] for key in entry if key not in swept}, main) + " (tuned)"


def _check_name(label: str) -> None:
    """A name goes into tables and plots, where it must be one line and no formula."""
    for letter in label:
        if not (letter.isprintable() or unicodedata.category(letter) == "Zs" or letter in _JOINERS):
            code = f"U+{ord(letter):04X} {unicodedata.name(letter, '')}".strip()
            raise InputError(f"The name {shown(label)} must be one line of text, without {code}.")
    if not label.strip() or label.strip()[0] in FORMULA:
        raise InputError(f"The name {shown(label)} may not be blank or start with one of =+-@.")

"""The rules for cars, on a graph whose edges and nodes carry OpenStreetMap's tags."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from wayshift.core.arrays import Flags
from wayshift.network import car, lawful
from wayshift.network.local_access import LocalAccess
from wayshift.network.parts import N
from wayshift.network.timetable import with_windows
from wayshift.network.twins import with_twins

_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\"""")
T = TypeVar("T")
Attributes = Mapping[str, Any]


def listed_texts(value: Any) -> list[str]:
    """One text or several: OSMnx gives a merged edge a list, and saves it as "['a', 'b']"."""
    if isinstance(value, list | tuple):
        return list(map(str, value))
    if not isinstance(value, str) or not value:
        return []
    if value.startswith(("['", '["')):
        return [single or double for single, double in _QUOTED.findall(value)]
    return [value]


def for_cars(network: N, edges: Sequence[Attributes], nodes: Sequence[Attributes]) -> N:
    """Edges that no car may use are closed, not dropped, so that the others keep their numbers."""
    zones = barred_nodes(nodes)
    note = f"Barriers and closed points, which no route passes: {zones.sum():,}."
    about = replace(network.about, notes=(*network.about.notes, *[note] * bool(zones.any())))
    rules = _judged(edges, edge_access)
    advice = " (name a cost to keep them open)"
    return with_rules(replace(network, zones=zones, about=about), rules, advice)


def barred_nodes(nodes: Sequence[Attributes]) -> Flags:
    return np.array(_judged(nodes, _blocks), bool)


def with_rules(network: N, rules: Sequence[car.Access], advice: str = "") -> N:
    """The network, which has no banned turns yet, with one rule for each edge."""
    closed = np.array([not rule.allowed for rule in rules])
    turns = lawful.Turns(network.tail, network.head, len(network.nodes), np.arange(len(rules)))
    for edge, rule in enumerate(rules):
        turns.close_during(edge, rule.windows)
    access = LocalAccess.of(turns, dict(enumerate(rules)), ~closed)
    access.bar_through_traffic(turns, np.zeros(len(rules), bool))
    facts = {
        f"Edges that no car may use, closed{advice}": closed.sum(),
        "Edges for local access, with no through traffic": len(access.rules),
    }
    notes = (*network.about.notes, *(f"{fact}: {n:,}." for fact, n in facts.items() if n))
    network = replace(
        network, edge_closed=closed | network.edge_closed, about=replace(network.about, notes=notes)
    )
    network = with_twins(network, turns.of[len(rules) :])
    banned = np.unique(turns.banned, axis=0).astype(np.uint32)
    return with_windows(replace(network, banned=banned), turns.windows)


def _judged(rows: Sequence[Attributes], judge: Callable[[Attributes], T]) -> list[T]:
    """`judge` for each row, worked out once for each of the few distinct sets of tags."""
    keys = list(car.RULE_KEYS.intersection(chain.from_iterable(rows)))
    known: dict[tuple[str, ...], T] = {}
    found = []
    for data in rows:
        if (tags := tuple(map(str, map(data.get, keys)))) not in known:
            known[tags] = judge(data)
        found.append(known[tags])
    return found


def _blocks(data: Attributes) -> bool:
    return not all(car.node_access(tags).allowed for tags in _tags(data))


def edge_access(data: Attributes) -> car.Access:
    """An edge merged from several ways has the rules of them all."""
    found = [
        car.use(tags) if car.is_road(tags) or "highway" not in tags else car.BARRED
        for tags in _tags(data)
    ]
    return car.all_of(found)


def _tags(data: Attributes) -> list[car.Tags]:
    """Sets of plain tags among which each value in a list occurs."""
    keys = car.RULE_KEYS.intersection(data)
    lists = {key: found for key in keys if (found := listed_texts(data[key]))}
    count = max(map(len, lists.values()), default=1)
    return [{key: each[at % len(each)] for key, each in lists.items()} for at in range(count)]

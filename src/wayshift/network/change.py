"""An announced difference to a network."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wayshift.core.errors import InputError
from wayshift.network.ids import Id, spell
from wayshift.network.windows import checked

_LISTS = ("close_edges", "open_edges", "close_nodes", "open_nodes")
_PARTS = (*_LISTS, "set_costs", "close_during")


@dataclass(frozen=True)
class Change:
    """Edges or nodes closed or opened, and nominal costs set, all by id.

    A closed node closes every edge that touches it. `a + b` is a followed by b.
    `close_during` holds pairs of an edge and a window: (start, end) as datetimes, either of which
    may be None, or opening hours such as "Mo-Fr 07:00-09:00". `notes` say what a file selected.
    """

    close_edges: Iterable[Id] = ()
    open_edges: Iterable[Id] = ()
    close_nodes: Iterable[Id] = ()
    open_nodes: Iterable[Id] = ()
    set_costs: Mapping[Id, float] = field(default_factory=dict)
    close_during: Iterable[tuple[Id, Any]] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        for name in _LISTS:
            ids = getattr(self, name)
            if type(ids) is tuple:
                continue
            if isinstance(ids, str) or not hasattr(ids, "__iter__"):
                raise InputError(f"{name} takes a list of ids, such as [{ids!r}].")
            object.__setattr__(self, name, tuple(ids.tolist() if hasattr(ids, "tolist") else ids))
        if type(self.set_costs) is not dict:
            if not hasattr(self.set_costs, "items"):
                raise InputError("set_costs takes a mapping from edge id to cost.")
            object.__setattr__(self, "set_costs", dict(self.set_costs.items()))
        if self.close_during != ():
            object.__setattr__(self, "close_during", _timed(self.close_during))

    def __repr__(self) -> str:
        given = {name: getattr(self, name) for name in _PARTS}
        parts = (f"{name}={reprlib.repr(ids)}" for name, ids in given.items() if ids)
        return f"Change({', '.join(parts)})"

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in _PARTS)

    def __add__(self, later: "Change") -> "Change":
        lists: dict[str, Any] = {}
        for at, name in enumerate(_LISTS):
            undone = set(map(spell, getattr(later, _LISTS[at ^ 1])))
            kept = [item for item in getattr(self, name) if spell(item) not in undone]
            lists[name] = (*kept, *getattr(later, name))
        repriced = set(map(spell, later.set_costs))
        costs = {edge: cost for edge, cost in self.set_costs.items() if spell(edge) not in repriced}
        opened = set(map(spell, later.open_edges))
        timed = [pair for pair in self.close_during if spell(pair[0]) not in opened]
        return Change(
            **lists,
            set_costs={**costs, **later.set_costs},
            close_during=(*timed, *later.close_during),
            notes=self.notes + later.notes,
        )


def _timed(pairs: Any) -> tuple[tuple[Id, str], ...]:
    try:
        listed = [(edge, when) for edge, when in getattr(pairs, "items", lambda: pairs)()]
    except (TypeError, ValueError) as error:
        raise InputError("close_during takes pairs of an edge id and a window.") from error
    return tuple((edge, checked(when)) for edge, when in listed)

"""Which edges of a network their windows close, and when."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Flags, Ints
from wayshift.core.errors import InputError
from wayshift.network import windows
from wayshift.network.ids import TEXT
from wayshift.network.parts import N, NetworkParts
from wayshift.network.ragged import Ragged

WINDOWS = "window"  # the detail that holds them
_DAYS_KEPT = 8


@dataclass(frozen=True, eq=False)
class Timetable:
    """Times are on the map's clock."""

    rows: Ragged  # by edge
    zone: str
    where: windows.Where

    @classmethod
    def of(cls, network: NetworkParts) -> "Timetable | None":
        rows = network.details.get(WINDOWS)
        if rows is None or not len(rows.values):
            return None
        return cls(rows, network.about.timezone, _position(network))

    def now(self) -> datetime:
        return windows.on_clock(datetime.now(UTC), self.zone)

    def closed(self, moment: datetime) -> tuple[Flags, datetime]:
        """By edge: whether it is closed at a moment; and a time before which no window changes."""
        texts, kind, owners = self._distinct
        states = [windows.state(text, moment, self.zone, self.where) for text in texts]
        holding = np.array([holds for holds, _ in states])[kind]
        shut = np.bincount(owners[holding], minlength=len(self.rows)) > 0
        return shut, min(until for _, until in states)

    def spans(self, day: date) -> Ragged:
        """By edge, in order: the `windows.spans` of its windows, from the start of a day."""
        if (found := self._spans.get(day)) is None:
            texts, kind, owners = self._distinct
            start = datetime.combine(day, time())
            each = [windows.spans(text, start, self.zone, self.where) for text in texts]
            rows = np.array([span for own in each for span in own], float).reshape(-1, 2)
            taken = Ragged.of(np.array([*map(len, each)]), rows).take(kind)
            edges = owners[taken.owners]
            rows = taken.values[np.lexsort((taken.values[:, 0], edges))]
            if len(self._spans) >= _DAYS_KEPT:
                self._spans.clear()
            found = self._spans[day] = Ragged.of(np.bincount(edges, minlength=len(self.rows)), rows)
        return found

    @cached_property
    def _spans(self) -> dict[date, Ragged]:
        return {}

    @cached_property
    def _distinct(self) -> tuple[list[str], Ints, Ints]:
        numbers: dict[str, int] = {}
        kind = [numbers.setdefault(text, len(numbers)) for text in self.rows.values.tolist()]
        return list(numbers), np.array(kind), self.rows.owners


def moment_on(network: NetworkParts, moment: datetime | str) -> datetime:
    """A date and time, perhaps as text, on the map's clock."""
    try:
        given = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment.strip())
    except (ValueError, AttributeError):
        given = datetime.min
    if not 1900 < given.year < 9999:
        raise InputError(f'{str(moment)!r} is not a date and time. Write it as "2024-03-04 08:15".')
    return windows.on_clock(given, zone_of(network)) if given.tzinfo else given


def zone_of(network: NetworkParts) -> str:
    """The time zone in which the map lies; empty if that is not known."""
    return network.about.timezone or windows.zone_at(_position(network))


def holidays_of(network: NetworkParts) -> Flags:
    """By day since 1970: whether it is a public holiday where the map lies, if that is known."""
    return windows.public_holidays(_position(network))


def listed_windows(network: NetworkParts) -> dict[int, list[str]]:
    """The windows of each edge that has some."""
    listed: dict[int, list[str]] = {}
    if (rows := network.details.get(WINDOWS)) is not None:
        for edge, window in zip(rows.owners.tolist(), rows.values.tolist(), strict=True):
            listed.setdefault(edge, []).append(window)
    return listed


def with_windows(network: N, added: Mapping[int, Iterable[str]], lifted: Iterable[int] = ()) -> N:
    """With more windows, and without the announced ones of `lifted` edges."""
    old = network.details.get(WINDOWS)
    lifted = [] if old is None else [edge for edge in lifted if len(old[edge])]
    if not lifted and not added:
        return network
    listed = listed_windows(network)
    for edge in lifted:
        listed[edge] = [window for window in listed[edge] if not windows.is_announced(window)]
    for edge, more in added.items():
        listed[edge] = list(dict.fromkeys([*listed.get(edge, ()), *more]))
    sizes, edges = np.zeros(len(network.edges), int), sorted(listed)
    sizes[edges] = [len(listed[edge]) for edge in edges]
    rows = Ragged.of(sizes, np.array([window for e in edges for window in listed[e]], TEXT))
    about = replace(network.about, timezone=zone_of(network))
    return replace(network, details={**network.details, WINDOWS: rows}, about=about)


def _position(network: NetworkParts) -> windows.Where:
    if network.xy is None or not network.about.geographic:
        return None
    known = network.xy[(np.abs(network.xy) <= (180, 90)).all(axis=1)]
    return tuple(np.median(known, axis=0)[::-1].tolist()) if len(known) else None

"""Which edges of a network their windows close, and when."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Flags, Ints
from wayshift.core.errors import InputError
from wayshift.network import windows
from wayshift.network.ids import TEXT
from wayshift.network.parts import N, NetworkParts
from wayshift.network.ragged import Ragged

WINDOWS = "window"  # the detail that holds them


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

    def closed(self, start: datetime, end: datetime | None = None) -> tuple[Flags, datetime]:
        """By edge: whether it is closed at `start`, and stays so past any `end`.

        With it comes a time before which no window opens or shuts.
        """
        states = self._states(self._distinct[0], start)
        shut = [holds and until > (end or start) for holds, until in states]
        return self._edges(shut), min(until for _, until in states)

    def ever_closed(self, start: datetime, end: datetime) -> Flags:
        """By edge: whether it is closed at any moment between two times."""
        return self._edges(self._meet(self._distinct[0], start, end))

    def bars(self, edge: int, enters: datetime, leaves: datetime) -> bool:
        """Whether the edge is closed at any moment of a passage."""
        return any(self._meet(self.rows[edge].tolist(), enters, leaves))

    def last_closing(self, edges: Ints, since: datetime, at: datetime) -> datetime:
        """When a window of these edges last began between two times; `since` if none did."""
        texts = set(self.rows.take(edges).values.tolist())
        starts = (windows.last_start(text, since, at, self.zone, self.where) for text in texts)
        return max(starts, default=since)

    def _meet(self, texts: list[str], start: datetime, end: datetime) -> list[bool]:
        end = min(end, start + windows.HORIZON)
        return [holds or until < end for holds, until in self._states(texts, start)]

    def _states(self, texts: list[str], at: datetime) -> list[tuple[bool, datetime]]:
        return [windows.state(text, at, self.zone, self.where) for text in texts]

    def _edges(self, chosen: list[bool]) -> Flags:
        """By edge: whether it has one of the chosen among the distinct windows."""
        _, kind, owners = self._distinct
        return np.bincount(owners[np.array(chosen)[kind]], minlength=len(self.rows)) > 0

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

"""The trips with only a total that a model has been given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import DAY
from wayshift.costs.joining import joined_ends, joined_paths
from wayshift.costs.observations import TripEnds, Trips
from wayshift.network.matching import carry, forward

Rows = TypeVar("Rows", Trips, TripEnds)

_FREEDOM = 8.0  # of the Student's t that log durations follow


@dataclass(frozen=True, eq=False)
class Totals:
    """Trips with paths are numbered first, and then those with only their ends."""

    paths: Trips | None
    ends: TripEnds | None
    open_until: Floats  # by edge: those of the second kind that set out later found it closed

    @classmethod
    def of(cls, paths: Trips | None, ends: TripEnds | None, usable: Flags) -> "Totals":
        """Trips that were driven while these edges were open."""
        latest = 0.0 if not ends or ends.time is None else ends.time.max()
        return cls(paths or None, ends or None, np.where(usable & bool(ends), latest, -np.inf))

    def __len__(self) -> int:
        return self.with_paths + len(self.ends or ())

    @property
    def with_paths(self) -> int:
        return len(self.paths or ())

    @cached_property
    def cost(self) -> Floats:
        return np.concatenate([part.cost for part in (self.paths, self.ends) if part])

    @cached_property
    def time(self) -> Floats:
        """0 for trips that have none."""
        parts = [part for part in (self.paths, self.ends) if part]
        return np.concatenate([np.zeros(len(p)) if p.time is None else p.time for p in parts])

    def open_to(self, time: Floats) -> list[tuple[Ints, Flags]]:
        """The rows of these times that found the same edges open, with those edges."""
        bounds = np.unique(self.open_until)
        group = bounds.searchsorted(time).clip(max=len(bounds) - 1)
        groups = np.unique(group)
        return [(np.flatnonzero(group == g), self.open_until >= bounds[g]) for g in groups]

    def merged(self, more: "Totals", distinct: bool) -> tuple["Totals", "Totals"]:
        """With more trips, and those of them that were new. Unless they are known to be
        `distinct`, a row that repeats another of theirs counts once."""
        paths, ends = _new(self.paths, more.paths, distinct), _new(self.ends, more.ends, distinct)
        joined = Totals(
            joined_paths([self.paths, paths]) if self.paths and paths else self.paths or paths,
            joined_ends([self.ends, ends]) if self.ends and ends else self.ends or ends,
            np.maximum(self.open_until, more.open_until),
        )
        return joined, Totals(paths, ends, more.open_until)

    def in_order(self) -> "Totals":
        """Of time, and not of arrival. Attempts that failed are left out."""
        paths, ends = self.paths, self.ends
        if paths and paths.failed is not None:
            paths = paths.take(~paths.failed)
        return Totals(_sorted(paths), _sorted(ends), self.open_until)

    def carried(self, edges: Ints) -> "Totals":
        """On a network whose edge i was our edges[i]. Trips on a lost edge are dropped."""
        moved, paths, ends = forward(edges, len(self.open_until)), self.paths, self.ends
        if paths:
            paths = paths.take(paths.totals(1 * (moved[paths.edge] < 0)) == 0)
            paths = replace(paths, edge=moved[paths.edge].astype(np.int32))
        if ends:
            ends = ends.take((moved[ends.edge] >= 0).all(axis=1))
            ends = replace(ends, edge=moved[ends.edge].astype(np.int32))
        return Totals(paths or None, ends or None, carry(self.open_until, edges, -np.inf))


def student_weights(miss: Floats, variance: Floats) -> Floats:
    """The precisions of log durations as Student's t has them: an outlier counts for nothing."""
    return np.asarray(_FREEDOM / ((_FREEDOM - 1) * variance + miss**2))


def middles(time: Floats, seconds: Floats) -> Floats:
    """When trips were half done. No duration is believed to be over a day."""
    return np.asarray(time + np.minimum(seconds, DAY) / 2)


def _new(known: Rows | None, more: Rows | None, distinct: bool) -> Rows | None:
    if not more:
        return None
    hashes = more.hashes()
    new = np.arange(len(more)) if distinct else np.sort(np.unique(hashes, return_index=True)[1])
    new = new[~np.isin(hashes[new], known.hashes())] if known else new
    return more if len(new) == len(more) else more.take(new) or None


def _sorted(rows: Rows | None) -> Rows | None:
    if not rows or rows.time is None:
        return rows or None
    return rows.take(np.lexsort((rows.hashes(), rows.time)))

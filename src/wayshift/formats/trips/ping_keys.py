"""Recognising the pings that a model has had, although a new match may cut their legs anew.

A leg has the key of the ping at its middle, and a model keeps the key of every ping.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints, offsets
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Record, Trips


class PingKeys(NamedTuple):
    keys: Ints  # by ping
    middles: Ints  # by leg, in order: the ping whose key it has

    def behind(self, legs: Ints) -> Ints:
        """The keys of all the pings that go with these legs, each up to the next leg's middle."""
        sizes = np.diff(self.middles[1:], prepend=0, append=len(self.keys))
        return self.keys[np.repeat(np.isin(self.keys[self.middles], legs), sizes)]


@dataclass(frozen=True, eq=False)
class PingRecord(Record):
    """One that may hold legs cut from pings."""

    pings: PingKeys | None = None


def keys_of(xy: Floats, time: Floats) -> Ints:
    """By ping: a hash of its place and time."""
    words, rows = np.ascontiguousarray(xy, np.float32).view(np.int32), np.full(len(xy), 2)
    return Trips(words.ravel(), np.zeros(len(xy)), time, offsets(rows)).hashes()


def without_known_pings(model: CostModel, record: Record) -> Record:
    if record.trips.key is None or model.timeline is None:
        return record
    return replace(record, trips=record.trips.take(~np.isin(record.trips.key, model.timeline.keys)))


def note_pings(model: CostModel, record: Record) -> None:
    """Call it once the model has taken the record."""
    pings, legs = record.pings if isinstance(record, PingRecord) else None, record.trips.key
    if pings and legs is not None and model.timeline is not None:
        keys = np.sort(np.append(model.timeline.keys, pings.behind(legs)))
        model.timeline = replace(model.timeline, keys=keys[np.append(True, keys[1:] != keys[:-1])])

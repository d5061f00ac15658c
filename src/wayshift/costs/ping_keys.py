"""Recognising the pings that a model has had, although a new match may cut their legs anew.

A leg has the key of the ping at its middle, and a model keeps the key of every ping.
"""

from dataclasses import replace

import numpy as np

from wayshift.core.arrays import Floats, Ints, offsets
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Record, Trips


def keys_of(xy: Floats, time: Floats) -> Ints:
    """By ping: a hash of its place and time."""
    words, rows = np.ascontiguousarray(xy, np.float32).view(np.int32), np.full(len(xy), 2)
    return Trips(words.ravel(), np.zeros(len(xy)), time, offsets(rows)).hashes()


def without_known_pings(model: CostModel, record: Record) -> Record:
    if record.trips.key is None or model.timeline is None:
        return record
    new = ~np.isin(record.trips.key, model.timeline.keys)
    return record if new.all() else replace(record, trips=record.trips.take(new))


def note_pings(model: CostModel, record: Record) -> None:
    """In place, once the model has a timeline."""
    if (legs := record.trips.key) is not None and model.timeline is not None:
        new = record.pings.behind(legs) if record.pings else legs[legs > 0]
        keys = np.sort(np.append(model.timeline.keys, new))
        model.timeline = replace(model.timeline, keys=keys[np.diff(keys, prepend=np.uint64(0)) > 0])

"""Telling apart rows that are alike but for their vehicle.

A model counts a dated row once, and knows it by its place, its duration and its time to the
millisecond. So each further vehicle with the same row is put a millisecond later.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from wayshift.core.arrays import Ints
from wayshift.costs.observations import TripEnds, Trips

Rows = TypeVar("Rows", Trips, TripEnds)

UNNAMED = 0


def vehicle_hashes(names: pl.Series) -> Ints:
    """By row: a number for its vehicle that holds within this process, or `UNNAMED`."""
    return names.cast(pl.String).hash().set(names.is_null(), UNNAMED).to_numpy()


def told_apart(rows: Rows, vehicles: Ints) -> Rows:
    """The times depend on no order of the rows, so a log that is given again is recognised."""
    if rows.time is None or not vehicles.any():
        return rows
    hashes = rows.hashes()
    if np.diff(np.sort(hashes)).all():
        return rows
    frame = pl.DataFrame({"row": hashes, "vehicle": vehicles}).with_row_index("at")
    alike = frame.filter(pl.col("row").is_duplicated() & (pl.col("vehicle") != UNNAMED))
    ranks = alike.select(pl.col("vehicle").rank("dense").over("row")).to_series().to_numpy()
    time = rows.time.copy()
    time[alike["at"].to_numpy()] += (ranks - 1) / 1000
    return replace(rows, time=time)

"""The distinct values of a long column.

A hash table of millions of ids misses the processor's cache at every row. So values are grouped
by sorting their hashes, which reads memory in order, and each is then compared with its group.
"""

from os.path import commonprefix

import numpy as np
import polars as pl

from wayshift.core.arrays import Ints

_SLICE = 1 << 16  # rows handled at a time, so that no second copy of a column is made


def positions_in(known: pl.Series, wanted: pl.Series) -> Ints:
    """Where each wanted value stands among distinct known ones, or -1."""
    index = known.to_frame("id").with_row_index("at")
    found = wanted.to_frame("id").join(index, on="id", how="left", maintain_order="left")
    return found["at"].cast(pl.Int32).fill_null(-1).to_numpy()


def factorize(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in sorted order, and where each row's stands among them. No nulls."""
    distinct, at = _grouped(values)
    order = _sorting(distinct) if values.dtype == pl.String else distinct.arg_sort()
    rank = np.empty(len(order), np.int32)
    rank[order.to_numpy()] = np.arange(len(order), dtype=np.int32)
    for part in _slices(values):
        at[part] = rank[at[part]]
    return distinct.gather(order), at


def has_repeats(values: pl.Series) -> bool:
    hashes = _hashes(values)
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any()) and values.n_unique() < len(values)


def _sorting(text: pl.Series) -> pl.Series:
    """`arg_sort`. Comparing texts misses the cache, so numbers made of eight bytes go first."""
    ends = [str(end).encode() for end in (text.min(), text.max())]
    shared = len(commonprefix(ends))  # noqa: RUF071  # they are no paths
    frame, cell = text.to_frame("id"), pl.col("id")
    telling = (cell + "\0" * 8).cast(pl.Binary).bin.slice(shared, 8)
    number = telling.bin.reinterpret(dtype=pl.UInt64, endianness="big")
    if frame.head(1000).select(number.is_unique().mean()).item() < 0.99:
        return frame.select(pl.struct(cell).arg_sort()).to_series()  # faster than the plain sort
    return frame.select(pl.arg_sort_by(number, cell)).to_series()


def _grouped(values: pl.Series) -> tuple[pl.Series, Ints]:
    """As `factorize`, in no order."""
    first, at = _by_hash(values)
    distinct = values.gather(first)
    strays = np.concatenate(
        [
            (distinct.gather(at[part]) != values[part]).arg_true().to_numpy() + part.start
            for part in _slices(values)
        ]
    )
    others = values.gather(strays).unique()  # whose hashes happen to be those of other ones
    at[strays] = len(distinct) + positions_in(others, values.gather(strays))
    return pl.concat([distinct, others], rechunk=True), at


def _by_hash(values: pl.Series) -> tuple[Ints, Ints]:
    """The first row with each hash, and by row which of these hashes it has."""
    keys, bits = _hashes(values), len(values).bit_length()
    for part in _slices(values):  # the row's number goes in the low bits
        keys[part] = keys[part] << bits | np.arange(part.start, part.stop, dtype=np.uint64)
    keys.sort()
    at, firsts, groups, previous = np.empty(len(values), np.int32), [], 0, ~keys[:1] >> bits
    for part in _slices(values):
        hashes, rows = keys[part] >> bits, (keys[part] & (1 << bits) - 1).view(np.int64)
        begins = hashes != np.append(previous, hashes[:-1])
        at[rows] = groups - 1 + np.cumsum(begins)
        firsts.append(rows[begins])
        groups, previous = groups + len(firsts[-1]), hashes[-1:]
    return np.concatenate(firsts), at


def _hashes(values: pl.Series) -> Ints:
    hashes = np.empty(len(values), np.uint64)
    for part in _slices(values):
        hashes[part] = values[part].hash().to_numpy()
    return hashes


def _slices(values: pl.Series) -> list[slice]:
    return [slice(at, min(at + _SLICE, len(values))) for at in range(0, len(values), _SLICE)]

"""Matched paths as rows: one for each edge that a vehicle drove."""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.geo.matching.drives import Drives, runs
from wayshift.geo.matching.legs import cost_share
from wayshift.network.network import Network

_ENOUGH = 0.5  # of an edge: the least that must be seen to list it, and to time it


class Traversals(NamedTuple):
    track: Ints
    edge: Ints
    clock: Floats  # when the edge was entered, or first seen
    seconds: Floats  # for the whole edge, less any stop; NaN if too little of it was timed
    pings: Ints  # that lie on it; with none, it is only the likeliest way


def list_traversals(network: Network, drives: Drives) -> Traversals:
    line, at, elapsed = drives.line, drives.at, drives.elapsed
    seen = np.diff(np.interp(line, at, _total(at, drives.joined))) / np.diff(line)
    item = np.flatnonzero(seen >= _ENOUGH)
    ping = np.minimum(at.searchsorted((line[item] + line[item + 1]) / 2), len(at) - 1)
    first, last = (ends[ping] for ends in drives.path_ends)
    entered = np.clip(drives.passing[item], elapsed[first], elapsed[last])
    seconds = np.diff(np.interp(drives.passing, elapsed, _total(elapsed, drives.travel)))[item]
    share = _timed_share(network, drives)[item]
    seconds = np.where(share >= _ENOUGH, seconds / np.maximum(share, _ENOUGH), np.nan)
    ping = elapsed.searchsorted(entered, "right") - 1
    clock = drives.clock(entered, ping)
    pings = np.diff(at.searchsorted(line))[item]
    return Traversals(drives.pings.track[ping], drives.edge[item], clock, seconds, pings)


def _total(values: Floats, counted: np.ndarray) -> Floats:
    """By ping: how far `values` have risen, over the intervals that count."""
    return np.where(counted, np.diff(values, prepend=values[:1]), 0).cumsum()


def _timed_share(network: Network, drives: Drives) -> Floats:
    """By item: the share of its cost that was covered while travelling."""
    at = drives.at[np.column_stack(runs(drives.travel)).ravel()]
    if not len(at):
        return np.zeros(len(drives.edge))
    item = np.minimum(drives.line.searchsorted(at, "right") - 1, len(drives.edge) - 1)
    done = item + cost_share(network, drives, item, at)
    covered = _total(done, np.arange(len(done)) % 2 == 1)
    return np.diff(np.interp(np.arange(len(drives.line)), done, covered))

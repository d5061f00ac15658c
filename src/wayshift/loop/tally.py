"""Counting what a run has seen."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints
from wayshift.core.hints import prefetch
from wayshift.core.jit import hook, inline, kernel

_MOMENTS = [("count", "f8"), ("total", "f8"), ("squares", "f8")]  # of rewards
SUMS = np.dtype(_MOMENTS, align=True)
OUTCOME = np.dtype(
    [("pair", "u4"), ("next", "u4"), ("link", "i4"), ("terminated", "?"), *_MOMENTS], align=True
)


class Tally(NamedTuple):
    """For sure moves: the rewards seen on each pair.

    Where a pair's reward never varies, `sums` takes only its first sample and `repeats` counts them
    all. That leaves a third as much to keep in the cache. `counts` reads either kind.
    """

    sums: NDArray[Any]
    repeats: Ints = np.zeros(0, np.int64)  # by pair; empty if rewards may vary


class OutcomeTally(NamedTuple):
    """For random moves: also each distinct outcome, in one linked list a pair."""

    sums: NDArray[Any]
    latest: Ints  # by pair: its newest outcome, or -1
    outcomes: NDArray[Any]
    used: Ints  # one item: how many outcomes there are

    @property
    def seen(self) -> NDArray[Any]:
        """The outcomes, without the room for more."""
        return self.outcomes[: self.used[0]]


@inline
def _add(moments: Any, reward: float) -> None:
    moments["count"] += 1.0
    moments["total"] += reward
    moments["squares"] += reward * reward


def counts(tally: Tally | OutcomeTally) -> NDArray[Any]:
    """By pair: its samples."""
    repeats = repeats_in(tally)
    return repeats if len(repeats) else tally.sums["count"]


def repeats_in(tally: Tally | OutcomeTally) -> Ints:
    return tally.repeats if isinstance(tally, Tally) else np.zeros(0, np.int64)


@hook
def expect(tally: Any, pair: int) -> None:
    """Prefetch the counts of the pairs from this one on."""
    prefetch(tally.sums, pair + 1)


@expect.of(Tally)
def _expect_sure(tally: Any, pair: int) -> None:
    if len(tally.repeats):
        prefetch(tally.repeats, pair + 1)
    else:
        prefetch(tally.sums, pair + 1)


@hook
def record(tally: Any, pair: int, arrived: int, reward: float, terminated: bool) -> bool:
    """Count one sample. Returns True if the tally must grow before it takes another."""
    if len(tally.repeats):
        tally.repeats[pair] += 1
    if not len(tally.repeats) or tally.repeats[pair] == 1:
        _add(tally.sums[pair], reward)
    return False


@record.of(OutcomeTally)
def _record_outcome(tally: Any, pair: int, arrived: int, reward: float, terminated: bool) -> bool:
    _add(tally.sums[pair], reward)
    at, found = tally.latest[pair], 0
    while at >= 0:  # to the end: a branch on a random outcome could not be predicted
        known = tally.outcomes[np.uint32(at)]
        found += (at + 1) * ((known["next"] == arrived) & (known["terminated"] == terminated))
        at = known["link"]
    if found:
        _add(tally.outcomes[np.uint32(found - 1)], reward)
        return False
    new = tally.outcomes[tally.used[0]]
    new["pair"], new["next"], new["terminated"] = pair, arrived, terminated
    new["link"], tally.latest[pair] = tally.latest[pair], tally.used[0]
    _add(new, reward)
    tally.used[0] += 1
    return tally.used[0] == len(tally.outcomes)


@kernel
def sum_by_edge(
    rows: NDArray[Any], repeats: Ints, edge: Ints, count: Ints, total: Floats, squares: Floats
) -> None:
    """Add each row's moments to those of its edge, if it has one, as costs."""
    for at in range(len(rows)):
        if edge[at] >= 0 and rows[at]["count"]:
            times = repeats[at] if len(repeats) else 1
            count[edge[at]] += times * np.int64(rows[at]["count"])
            total[edge[at]] -= times * rows[at]["total"]
            squares[edge[at]] += times * rows[at]["squares"]

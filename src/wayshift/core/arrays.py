"""The flat arrays that every kernel works on.

Values are returns, so higher is better: on a network with costs, a move's reward is minus its
cost. Indices are unsigned, which spares each lookup Numba's test for a negative index.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.jit import kernel

Floats = NDArray[np.float64]
Reals = NDArray[Any]  # of floats, single or double
Flags = NDArray[np.bool_]
Ints = NDArray[Any]  # of integers, most often uint32

NO_PAIR = np.uint32(0xFFFFFFFF)


class Layout(NamedTuple):
    """States and their state-action pairs. Closures change no index.

    State i is "starting at node i". States past the nodes are "arrived by this edge", one for
    each edge whose onward turns are restricted.
    """

    first: Ints  # state s owns the pairs first[s] to first[s + 1]
    source: Ints  # by pair: its state
    target: Ints  # by pair: the state it aims for; its own state if it faces a wall
    edge: Ints  # by pair: the edge it takes; -1 if it faces a wall
    into_first: Ints  # into[into_first[s]:into_first[s + 1]] are the pairs that aim for s
    into: Ints
    node: Ints  # by state: its node
    arrival: Ints  # by edge: the state at its end


class Outcomes(NamedTuple):
    """What may follow each pair where moves are random. A pair with none is never taken."""

    first: Ints  # pair p owns the outcomes first[p] to first[p + 1]
    probability: Floats
    next: Ints
    reward: Floats
    terminated: Flags


@kernel
def _counting_sort(keys: Ints, first: Ints, order: Ints) -> None:
    for key in keys:
        first[key + 2] += 1
    for i in range(2, len(first)):
        first[i] += first[i - 1]
    for i in range(len(keys)):
        slot = keys[i] + 1
        order[first[slot]] = i
        first[slot] += 1


def aligned(values: Floats) -> Floats:
    """A copy that begins at a cache line, so that no row of four values lies across two."""
    room = np.empty(len(values) + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: len(values)]
    copy[:] = values
    return copy


def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Positions of `keys` by value: order[first[k]:first[k + 1]] hold k, in their first order."""
    first, order = np.zeros(count + 2, np.uint32), np.empty(len(keys), np.uint32)
    _counting_sort(np.require(keys, np.uint32, ["C", "W"]), first, order)
    return first[:-1], order


@kernel
def _gather(values: NDArray[Any], at: Ints, taken: NDArray[Any]) -> None:
    for i in range(len(at)):
        taken[i] = values[at[i]]


def take(values: NDArray[Any], at: Ints) -> NDArray[Any]:
    """values[at] for one of a layout's arrays, which NumPy would first copy into 64 bits."""
    taken = np.empty(len(at), values.dtype)
    _gather(values, at, taken)
    return taken


def frozen(values: Floats) -> Floats:
    """A read-only view. Numba would compile a kernel once for those and once for the others."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


def offsets(sizes: Ints) -> Ints:
    """Where each of consecutive runs of these sizes begins, and where the last one ends."""
    first = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, out=first[1:], dtype=np.uint32)
    return first


def spans(first: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The items of the given rows, row after row: (position in `rows`, item) for each."""
    begin = first[rows].astype(np.int64)
    sizes = first[1:][rows] - begin
    owner = np.repeat(np.arange(len(rows)), sizes)
    return owner, np.arange(len(owner)) + (begin - np.cumsum(sizes) + sizes)[owner]

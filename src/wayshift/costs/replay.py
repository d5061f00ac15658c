"""Running the filter through dated rows, edge by edge, from what was known before them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.units import HOUR
from wayshift.costs.edge_update import remember
from wayshift.costs.filtering import CONFIRMED, adopt_if_lasting, advance, traverse
from wayshift.costs.history import Series, weight_of
from wayshift.costs.prior import Prior
from wayshift.costs.state import States, disturbance, move

_REGIONAL = (0.3, 0.5, 0.2)  # of regional shifts: the shares that are short, long and lasting


class Start(NamedTuple):
    """What the edges share, as it bears on each. With these, any edge can be replayed alone."""

    level: Floats  # by edge: before its first row
    level_variance: Floats
    shared: Floats
    moments: Floats  # at which regions shifted
    shifts: NDArray[np.float32]  # by moment and edge
    latest: float  # the time of the last row


class Anchor(NamedTuple):
    """By edge: what is known from outside the dated rows, and the time at which it held.

    At -inf it precedes them all. Otherwise it takes the place of the rows up to that time.
    """

    states: States
    time: Floats


@inline
def _begin(state: Any, start: Start, edge: int, first_time: float) -> None:
    """What totals have shown of the edge holds at their time, or else shortly before its rows."""
    state.disturbed += start.level[edge] - state.level
    state.level, state.level_variance = start.level[edge], start.level_variance[edge]
    state.shared, state.time = start.shared[edge], min(state.time, first_time - HOUR)


@inline
def _shift_until(
    state: Any, start: Start, edge: int, since: float, passed: int, time: float
) -> tuple[int, float]:
    """Apply the shifts after `since` up to `time`. Returns how many are passed, and their sum."""
    total = 0.0
    while passed < len(start.moments) and start.moments[passed] <= time:
        if start.moments[passed] > since:
            shift = np.float64(start.shifts[passed, edge])
            remember(state, shift)
            move(state, shift)
            total += shift
        passed += 1
    return passed, total


@inline
def _leave_open(state: Any, prior: Prior, start: Start, edge: int, since: float) -> None:
    """A recent regional shift may be an incident, unless it ended one. Make it a disturbance."""
    last = len(start.moments) - 1
    while last >= 0 and not start.shifts[last, edge]:
        last -= 1
    if last < 0 or start.moments[last] <= since:
        return
    shift, age = start.shifts[last, edge], start.latest - start.moments[last]
    short = _REGIONAL[0] * math.exp(-age / prior.short_time)
    long = _REGIONAL[1] * math.exp(-age / prior.long_time)
    total, before = short + long + _REGIONAL[2], start.shifts[:last, edge].sum()
    if _REGIONAL[2] > CONFIRMED * total or abs(before + shift) < abs(before):
        return
    advance(state, prior, start.latest)
    if disturbance(state) < 0.5:
        state.disturbed, state.disturbed_variance = state.level, state.level_variance
        state.level, state.previous_variance = state.level - shift, 0.0
        state.short, state.long, state.lasting = short / total, long / total, _REGIONAL[2] / total


@inline
def _subtract(residual: Floats, begin: int, end: int, level: float) -> None:
    for row in range(begin, min(end, len(residual))):
        residual[row] -= level


@kernel
def replay(
    series: Series, anchor: Anchor, start: Start, prior: Prior, out: States, residual: Floats
) -> None:
    """Write the state of each edge of the series to `out`, which is by edge of the network.

    `residual`, unless it is empty, gets each row's value less the level that the edge then had.
    """
    for at in range(len(series.edges)):
        edge, begin, end = series.edges[at], series.first[at], series.first[at + 1]
        out[edge] = anchor.states[edge]
        state, since = out[edge], anchor.time[edge]
        _begin(state, start, edge, series.time[begin] if begin < end else np.inf)
        passed, moved, onset, waiting = 0, 0.0, begin, since > -np.inf
        for row in range(begin, end + 1):
            time = series.time[row] if row < end else np.inf
            if waiting and time > since:
                _subtract(residual, begin, row, state.level - moved)
                out[edge], begin, onset, waiting = anchor.states[edge], row, row, False
            passed, shift = _shift_until(state, start, edge, since, passed, time)
            moved += shift
            if row == end:
                break
            traverse(
                state, prior, np.float64(series.value[row]), time, True, weight_of(series, row)
            )
            if len(residual):
                residual[row] = series.value[row] - moved
            if disturbance(state) < 0.3:
                onset = row + 1
            level = state.level
            if adopt_if_lasting(state):
                _subtract(residual, begin, onset, level - moved)
                begin, onset = onset, row + 1
        onset = onset if disturbance(state) > 0.5 else end
        _subtract(residual, begin, onset, state.level - moved)
        if onset < end and len(residual):
            _subtract(residual, onset, end, residual[onset:end].mean())
        _leave_open(state, prior, start, edge, since)


@kernel
def log_likelihood(
    series: Series, anchor: Anchor, start: Start, prior: Prior, room: States
) -> float:
    """Of each row given the earlier ones of its edge. `room` holds one state."""
    total = 0.0
    for at in range(len(series.edges)):
        edge, passed = series.edges[at], 0
        room[0] = anchor.states[edge]
        _begin(room[0], start, edge, -np.inf)
        for row in range(series.first[at], series.first[at + 1]):
            time = series.time[row]
            passed, _ = _shift_until(room[0], start, edge, -np.inf, passed, time)
            y, weight = np.float64(series.value[row]), weight_of(series, row)
            total += math.log(traverse(room[0], prior, y, time, True, weight))
            adopt_if_lasting(room[0])
    return total


def over_all_edges(series: Series, edges: int) -> Series:
    """The same rows, with every edge listed."""
    first: Ints = series.first[series.edges.searchsorted(np.arange(edges + 1))]
    return series._replace(edges=np.arange(edges), first=first)

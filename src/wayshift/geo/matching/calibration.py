"""Estimating the noise and the pace from the pings: match a sample, measure, and match again."""

import numpy as np

from wayshift.core.arrays import Flags, Floats
from wayshift.geo.matching.candidates import hash_segments
from wayshift.geo.matching.model import Estimates, Model, Prior, new_model, slowness
from wayshift.geo.matching.paths import Decoder, Paths, line_of
from wayshift.geo.matching.pings import Pings
from wayshift.geo.matching.roads import Roads

_RUNS, _RUN = 40, 25  # the sample is this many runs of this many fixes
_ROUNDS, _SETTLED = 6, 0.15  # at most, until the noise and the pace move by less than this share
_MAD = 1.4826  # a normal's standard deviation over its median absolute deviation
_FIRST_NOISE, _LEAST_NOISE = 0.1, 0.02  # of the median edge: no map is drawn more finely
_FIRST_SPREAD, _LEAST_SPREAD = 0.6, 0.2
_FIRST_WINDING = 0.3  # of the straight distance


def calibrate(
    roads: Roads, costs: Floats, usable: Flags, pings: Pings, starts: Flags, prior: Prior
) -> Decoder:
    """A decoder that suits these pings. `costs` are by edge, in any unit."""
    slow, scale = slowness(roads, costs), float(np.median(roads.length))
    least = max(_LEAST_NOISE * scale, _white_noise(pings, starts))
    noise = max(least, _FIRST_NOISE * scale)
    pings, starts = _sample(pings, starts, noise)
    pace = _straight_pace(pings, starts, noise)
    found = Estimates(noise, pace, _FIRST_SPREAD, _FIRST_WINDING / pace)
    cells = hash_segments(roads, prior.radius * noise)
    for _ in range(_ROUNDS):
        model, before = new_model(roads, slow, found, prior), found
        paths = next(Decoder(roads, cells, model, usable).decode(pings, starts, len(pings)))
        if not len(paths.ping):
            break
        found = _movement(roads, model, paths, pings.take(paths.ping), before)
        found = found._replace(noise=max(least, _MAD * float(np.median(paths.aside))))
        if not 0.5 < prior.radius * found.noise / cells.side < 1:
            cells = hash_segments(roads, prior.radius * found.noise)
        if np.allclose(found[:2], before[:2], rtol=_SETTLED, atol=0):
            break
    return Decoder(roads, cells, new_model(roads, slow, found, prior), usable)


def _white_noise(pings: Pings, starts: Flags) -> float:
    """The noise that second differences show, or 0 if they mostly show how vehicles move.

    It is the only measure on a fine grid, where some edge lies beside every ping. Noise gives the
    same differences over two intervals as over one, and movement gives greater ones.
    """
    at = np.arange(2, len(pings) - 2, len(pings) // 5_000 + 1)
    at = at[~(starts[at - 1] | starts[at] | starts[at + 1] | starts[at + 2])]
    if len(at) < _RUN:
        return 0.0
    point = pings.point
    near, far = (
        np.median(np.nan_to_num(np.abs(point[at - lag] - 2 * point[at] + point[at + lag])))
        for lag in (1, 2)
    )
    return float(near / np.sqrt(12 * np.log(2))) if far < 1.25 * near else 0.0  # Rayleigh's median


def _sample(pings: Pings, starts: Flags, noise: float) -> tuple[Pings, Flags]:
    """Runs of pings, evenly spread over those that moved, so that parked vehicles weigh little."""
    moved = np.flatnonzero(np.abs(np.diff(pings.point)) > 2 * noise)
    anchors = moved if len(moved) >= _RUNS else np.arange(len(pings))
    anchors = anchors[np.arange(_RUNS) * len(anchors) // _RUNS]
    size = _RUN * min(len(pings) // max(len(moved), 1), 10)
    rows = np.unique(np.minimum(anchors[:, None] + np.arange(size), len(pings) - 1))
    return pings.take(rows), starts[rows] | (np.diff(rows, prepend=-2) > 1)


def _straight_pace(pings: Pings, starts: Flags, noise: float) -> float:
    """Seconds for a unit of length, as the crow flies between pings that moved."""
    step, taken = np.abs(np.diff(pings.point)), np.diff(pings.time)
    for least in (3 * noise, 0.0):
        if (moved := ~starts[1:] & (step > least)).any():
            return float(np.median(taken[moved] / step[moved]))
    return 1.0


def _movement(
    roads: Roads, model: Model, paths: Paths, pings: Pings, before: Estimates
) -> Estimates:
    """New estimates of how vehicles move, from steps well above the noise. `pings` are matched."""
    kept = np.diff(paths.at // (6 * model.noise), prepend=-1) > 0
    driven = np.diff(np.cumsum(~paths.joined)[kept]) == 0
    if not driven.any():
        return before
    due = np.interp(paths.at, line_of(paths.edge, roads.length), line_of(paths.edge, model.seconds))
    route, straight, expected, taken = (
        np.abs(np.diff(each[kept]))[driven] for each in (paths.at, pings.point, due, pings.time)
    )
    low, middle = np.quantile(np.log(taken / expected), [0.16, 0.5])  # the high side holds waits
    winding = max((route - straight).sum() / taken.sum(), 0.0)
    return Estimates(
        before.noise, before.pace * np.exp(middle), max(middle - low, _LEAST_SPREAD), winding
    )

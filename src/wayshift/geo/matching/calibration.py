"""Estimating the noise and the pace from the pings: match a sample, measure, and match again."""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.geo.matching.candidates import hash_segments
from wayshift.geo.matching.model import Estimates, MatchingPrior, Model, new_model, slowness
from wayshift.geo.matching.paths import Decoder, MatchedPaths, line_of
from wayshift.geo.matching.pings import Fixes, Pings, thin
from wayshift.geo.matching.roads import RoadGeometry
from wayshift.geo.matching.turns import turn_penalties

_RUNS, _RUN, _MOST_A_FIX = 100, 15, 5  # the sample: runs, fixes in each, and pings for each
_BRISK = 0.3  # the quantile of pace to start from: one that is too slow would rule routes out
_ROUNDS, _SETTLED = 6, 0.15  # at most, until the noise and the pace move by less than this share
_HEAVIEST = 2.5  # the most that heavy tails may add to the noise, as a factor
_FIRST_NOISE, _LEAST_NOISE = 0.1, 0.02  # of the median edge: no map is drawn more finely
_FIRST_SPREAD, _LEAST_SPREAD = 0.6, 0.2
_LEAST_TRUST = 0.45  # with less, short cuts beat the pings
_FIRST_WINDING = 0.3  # of the straight distance


def calibrate(
    roads: RoadGeometry,
    costs: Floats,
    usable: Flags,
    pings: Pings,
    starts: Flags,
    prior: MatchingPrior,
) -> Decoder:
    """A decoder that suits these pings. `costs` are by edge, in any unit."""
    slow, scale = slowness(roads, costs), float(np.median(roads.length))
    least = max(_LEAST_NOISE * scale, _white_noise(pings, starts))
    noise = max(least, _FIRST_NOISE * scale)
    fixes = thin(pings, starts, 2 * noise)  # so coarse that a parked vehicle gives just one
    rows, pace = _sample(fixes), _straight_pace(fixes)
    pings, starts = pings.take(rows), starts[rows] | (np.diff(rows, prepend=-2) > 1)
    found = Estimates(noise, pace, _FIRST_SPREAD, _FIRST_WINDING / pace)
    cells, penalty = (
        hash_segments(roads, prior.radius * noise),
        turn_penalties(roads, usable, prior),
    )
    for _ in range(_ROUNDS):
        model, before = new_model(roads, slow, found, prior), found
        paths = next(Decoder(roads, cells, model, penalty).decode(pings, starts, len(pings)))
        if not len(paths.ping):
            break
        found = _movement(roads, model, paths, pings.take(paths.ping), before)
        found = found._replace(noise=max(least, _noise(paths.aside)), trust=_trust(paths.aside))
        if not 0.5 < prior.radius * found.noise / cells.side < 1:
            cells = hash_segments(roads, prior.radius * found.noise)
        if np.allclose(found[:2], before[:2], rtol=_SETTLED, atol=0):
            break
    return Decoder(roads, cells, new_model(roads, slow, found, prior), penalty)


def _noise(aside: Floats) -> float:
    """That of the normal with the same 95th percentile, since real errors have heavy tails.

    Far above what the median shows, that percentile lies on roads that the map lacks.
    """
    by_median, by_tail = np.quantile(np.abs(aside), [0.5, 0.95]) / [0.6745, 1.96]
    return float(min(by_tail, _HEAVIEST * by_median))


def _trust(aside: Floats) -> float:
    """The effective sample size of one fix, if errors are AR(1).

    Their correlation is found from how often they keep to one side of the road.
    """
    sides = np.sign(aside)
    correlation = np.sin(np.pi / 2 * (sides[1:] @ sides[:-1]) / (len(sides) + 1))
    return float(np.clip((1 - correlation) / (1 + correlation), _LEAST_TRUST, 1))


def _white_noise(pings: Pings, starts: Flags) -> float:
    """The noise that second differences show, or 0 if they mostly show how vehicles move.

    It is the only measure on a fine grid, where some edge lies beside every ping. Noise gives the
    same differences over two intervals as over one, and movement gives greater ones.
    """
    at = np.arange(2, len(pings) - 2, len(pings) // 5_000 + 1)
    around = at[:, None] + np.arange(-2, 3)
    at = at[~starts[around[:, 1:]].any(axis=1) & np.isfinite(pings.point[around]).all(axis=1)]
    if len(at) < _RUN:
        return 0.0
    point = pings.point
    near, far = (
        np.median(np.abs(point[at - lag] - 2 * point[at] + point[at + lag])) for lag in (1, 2)
    )
    return float(near / np.sqrt(12 * np.log(2))) if far < 1.25 * near else 0.0  # Rayleigh's median


def _sample(fixes: Fixes) -> Ints:
    """Rows of runs of pings, evenly spread over the fixes that are near the map."""
    inside = np.isfinite(fixes.point)
    anchors = fixes.first[:-1][inside if inside.any() else ~inside]
    size = _RUN * min(int(np.median(np.diff(fixes.first))), _MOST_A_FIX)
    anchors = anchors[np.arange(_RUNS) * len(anchors) // _RUNS]
    return np.unique(np.minimum(anchors[:, None] + np.arange(size), fixes.first[-1] - 1))


def _straight_pace(fixes: Fixes) -> float:
    """Seconds for a unit of length, as the crow flies."""
    step, taken = np.abs(np.diff(fixes.point)), np.diff(fixes.time)
    moved = ~fixes.starts[1:] & (step > 0)
    return float(np.quantile(taken[moved] / step[moved], _BRISK)) if moved.any() else 1.0


def _movement(
    roads: RoadGeometry, model: Model, paths: MatchedPaths, pings: Pings, before: Estimates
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
    delay = np.log(taken / expected)  # its high side holds the waits, so the low gives the spread
    low, middle = np.quantile(delay, [0.16, 0.5], weights=route, method="inverted_cdf")
    winding = max((route - straight).sum() / taken.sum(), 0.0)
    pace, spread = before.pace * np.exp(middle), max(middle - low, _LEAST_SPREAD)
    return Estimates(before.noise, pace, spread, winding, float(np.median(taken)))

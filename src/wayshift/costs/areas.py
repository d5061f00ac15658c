"""The outline of a district that shifted, which seldom follows the lines of the quadtree.

An edge at the place p lies inside with probability logistic(w @ (1, x, y, xx, xy, yy)), so the
outline is a conic with a soft rim. Its residual r then has the density

    inside * normal(r - shift, v + unevenness) + (1 - inside) * normal(r, v) + c

with v and c as in `regions.py`. This mixture with a logistic gate (Jordan and Jacobs) is fitted by
EM, starting from one district of the quadtree.
"""

import math
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.regions import (
    EXPECTED,
    UNEVEN,
    Region,
    Residuals,
    density,
    find_regions,
    shifts_of,
)
from wayshift.costs.scales import Scales

_CIRCLE = 8.0 * np.array([1.0, 0, 0, -1, 0, -1])  # the prior mean of w, in radii from the centre
_PRECISION = np.eye(6) / 6.0**2  # of that prior
_DETERMINANT = np.linalg.det(_PRECISION)
_UNEVEN_WEIGHT = 4.0  # edges that the prior unevenness counts for
_STEPS, _FRAMES = 4, 3  # of EM in each frame, and the times that the frame is centred anew
_FARTHEST = 2.5  # radii of the reports inside, past which the conic is not trusted
_MOST = 3  # areas


@dataclass(frozen=True, eq=False)
class Area:
    centre: Floats
    radius: float
    weights: Floats  # w
    covariance: Floats  # of w
    shift: float  # in log cost
    variance: float  # of the shift
    unevenness: float  # the variance of one edge's own part in it
    edges: Ints  # reported
    inside: Floats  # by reported edge: the posterior probability
    score: float  # the log posterior odds that it shifted
    reach: Flags | None  # by smallest district; None for all

    def chances(self, scales: Scales) -> Floats:
        """By edge: that it lies inside, with w integrated out by MacKay's approximation."""
        terms = _conic((scales.positions - self.centre) / self.radius)
        spread = ((terms @ self.covariance) * terms).sum(axis=1)
        chance = _logistic(terms @ self.weights / np.sqrt(1 + math.pi * spread / 8))
        chance *= np.exp(-(((terms[:, 3] + terms[:, 5]) / _FARTHEST**2) ** 2))
        chance = (chance * (chance > 0.02))[scales.network.tail]
        if self.reach is not None:
            chance *= self.reach[scales.leaves]
        chance[self.edges] = self.inside
        return chance

    def moves(self, scales: Scales) -> tuple[Floats, Floats, Floats]:
        """By edge: the shift of its log mean cost, and the shared and own variance of that."""
        p = self.chances(scales)
        own = p * (1 - p) * self.shift**2 + p * self.unevenness
        return self.lift(p), p * p * self.variance, own

    def lift(self, inside: Floats) -> Floats:
        return np.asarray(np.log1p(inside * math.expm1(self.shift)))


def find_areas(scales: Scales, residuals: Residuals) -> tuple[list[Area], list[Region]]:
    """Areas, while one more raises the total score, and the regions in what they leave."""
    areas: list[Area] = []
    regions = find_regions(scales, residuals)
    while len(areas) < _MOST and (seeds := [region for region in regions if region.depth]):
        fitted = shifts_of(scales, regions, residuals.edges)[0]
        seed = max(seeds, key=lambda r: np.square(fitted[r.members(scales, residuals.edges)]).sum())
        area = _fit(scales, residuals, seed, fitted)
        left = residuals._replace(value=residuals.value - area.lift(area.inside))
        others = find_regions(scales, left)
        if area.score + sum(r.score for r in others) < sum(r.score for r in regions):
            break
        areas, regions, residuals = [*areas, area], others, left
    return areas, regions


def _fit(scales: Scales, residuals: Residuals, seed: Region, fitted: Floats) -> Area:
    """`fitted` has the sum of the regions' shifts on each reported edge."""
    edges, value, variance, own = residuals
    places = scales.positions[scales.network.tail[edges]]
    inside = seed.members(scales, edges).astype(float)
    shift = float(np.average(fitted, weights=inside))
    unevenness = (UNEVEN / 2 * shift) ** 2
    outside, least = density(value, variance) + own, scales.radius(seed.depth) / 2
    for _ in range(_FRAMES):
        centre = np.average(places, axis=0, weights=inside + 1e-12)
        square = np.average(((places - centre) ** 2).sum(axis=1), weights=inside + 1e-12)
        radius = max(math.sqrt(2 * square), least)
        terms, weights = _conic((places - centre) / radius), _CIRCLE
        for step in range(_STEPS + 1):
            gate, spread = _logistic(terms @ weights), variance + unevenness
            shifted = density(value - shift, spread)
            mixed = gate * (shifted + own) + (1 - gate) * outside
            inside, ordinary = gate * (shifted + own) / mixed, gate * shifted / mixed
            information = (terms.T * (gate * (1 - gate))) @ terms + _PRECISION
            precision = float((ordinary / spread).sum()) + 1
            if step < _STEPS:
                slope = terms.T @ (inside - gate) - _PRECISION @ (weights - _CIRCLE)
                weights = weights + _damped(np.linalg.solve(information, slope))
        shift = float((ordinary / spread) @ value) / precision
    # Fitted along with the outline, the unevenness would grow to take in the whole map.
    excess = ordinary @ ((value - shift) ** 2 - variance)
    usual = _UNEVEN_WEIGHT * (UNEVEN * shift) ** 2
    unevenness = (max(float(excess), 0.0) + usual) / (ordinary.sum() + _UNEVEN_WEIGHT)
    apart = weights - _CIRCLE
    occam = apart @ _PRECISION @ apart + math.log(np.linalg.det(information) / _DETERMINANT)
    score = np.log(mixed / outside).sum() - (occam + math.log(precision)) / 2 + math.log(EXPECTED)
    outline = centre, radius, weights, np.linalg.inv(information).astype(float)
    return Area(*outline, shift, 1 / precision, unevenness, edges, inside, float(score), seed.reach)


def _damped(step: Floats) -> Floats:
    """Newton's step overshoots where few reports lie on the rim. Keep it to one prior deviation."""
    return np.asarray(step / max(math.sqrt(step @ _PRECISION @ step), 1.0))


def _conic(points: Floats) -> Floats:
    x, y = points.T
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])


def _logistic(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)

"""Which groups of edges have changed together, and by how much.

Each reported edge has a residual r with a variance v. If its group shifted by d, r has the density

    normal(r - d, v) + c

where c is the small chance, spread flat, that the edge changed on its own. A group's score is the
log posterior odds that it shifted, with d integrated out by Laplace's method. The districts chosen
are the disjoint set with the highest total score, found exactly by one pass up the quadtree.

A log is often taken where the trouble is. So where the reports are more bunched than chance would
have them, no shift reaches the silent parts of the map. And the fewer the reports, the likelier
it is that each was made because its own edge changed.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, group
from wayshift.core.jit import kernel
from wayshift.costs.filtering import normal
from wayshift.costs.scales import CLASSES, Scales

EXPECTED = 0.03  # groups of each scale that shift between two batches
UNEVEN = 0.4  # of a local shift: the deviation of one edge's share in it
_BUNCHED = 1.0  # the log likelihood ratio from which silent parts are left alone
_SELECTED = 0.6  # reports made because their edge changed, times the density of that change
_SCALE, WHOLE_SCALE = 0.3, 0.1  # of the Cauchy prior on a shift: of a part, and of the whole
_ANNEALING = (4.0, 0.36, 0.09, 0.01, 0.0)  # variances added in turn, to find the main mode
_LEAST_VARIANCE = 0.005**2


class Residuals(NamedTuple):
    """By reported edge."""

    edges: Ints
    value: Floats
    variance: Floats
    own_change: Floats  # c: the prior density of a change of this edge alone


@dataclass(frozen=True, eq=False)
class Region:
    scale: str  # "district", "class" or "street"; the whole network is the district of depth 0
    number: int
    shift: float  # in log cost
    variance: float  # of the shift
    depth: int = 0
    score: float = 0.0  # the log posterior odds that it shifted
    reach: Flags | None = None  # by smallest district; None for all

    @property
    def is_whole(self) -> bool:
        """It is the whole network."""
        return self.scale == "district" and not self.depth and bool(np.all(self.reach))

    def members(self, scales: Scales, edges: Ints | slice = slice(None)) -> Flags:
        """By edge, or by one of `edges`: whether it lies in the region."""
        leaves = scales.leaves[edges]
        if self.scale == "district":
            label = leaves >> 2 * (scales.depth - self.depth)
        else:
            label = (scales.classes if self.scale == "class" else scales.streets)[edges]
        return (label == self.number) & (True if self.reach is None else self.reach[leaves])


def density(miss: Any, variance: Any) -> Floats:
    return np.asarray(np.exp(-0.5 * miss**2 / variance) / np.sqrt(math.tau * variance))


def find_regions(
    scales: Scales, residuals: Residuals, streets: bool = True, deepest: int | None = None
) -> list[Region]:
    """Districts and classes of road, in whichever order scores higher, and then streets. Each is
    fitted to what the earlier ones leave.

    With `deepest`, it looks only for districts, down to that depth.
    """
    if len(residuals.edges) < 2:
        return []
    own = np.maximum(residuals.own_change, selected_density(len(residuals.edges)))
    residuals, within = residuals._replace(own_change=own), reach(scales, residuals.edges)
    found = _districts(scales, residuals, within, scales.depth if deepest is None else deepest)
    classes = scales.classes[residuals.edges]
    if deepest is None and classes.min() < classes.max():
        odds = np.full(CLASSES, math.log(EXPECTED / CLASSES))
        found += _flat("class", classes, odds, _without(scales, residuals, found))[0]
        if other := _flat("class", classes, odds, residuals)[0]:
            other += _districts(scales, _without(scales, residuals, other), within, scales.depth)
            found = max(found, other, key=lambda regions: sum(each.score for each in regions))
    if deepest is None and streets:
        found += _streets(scales, _without(scales, residuals, found))
    return [replace(region, reach=within) for region in found]


def selected_density(reports: int) -> float:
    """The chance that an edge was reported on because it changed, times that change's density."""
    return _SELECTED / (reports + 2)


def _streets(scales: Scales, residuals: Residuals) -> list[Region]:
    numbers, street, count = np.unique(
        scales.streets[residuals.edges], return_inverse=True, return_counts=True
    )
    missed = count * (1 - count / scales.street_sizes[numbers])
    odds = math.log(EXPECTED / len(scales.street_sizes)) - missed
    found = _flat("street", street, odds, residuals)[0]
    return [replace(region, number=int(numbers[region.number])) for region in found]


def shifts_of(
    scales: Scales, regions: list[Region], edges: Ints | slice = slice(None)
) -> tuple[Floats, Floats]:
    """By edge, or by one of `edges`: the sum of its regions' shifts, and the variance of that."""
    leaves = scales.leaves[edges]
    total = np.zeros((2, len(leaves)))
    for scale in {region.scale for region in regions}:
        if scale == "district":
            label, count = leaves, 4**scales.depth
        elif scale == "class":
            label, count = scales.classes[edges], CLASSES
        else:
            label, count = scales.streets[edges], len(scales.street_sizes)
        table = np.zeros((2, count))
        for region in (region for region in regions if region.scale == scale):
            width = 4 ** (scales.depth - region.depth) if scale == "district" else 1
            place = slice(region.number * width, (region.number + 1) * width)
            table[0, place], table[1, place] = region.shift, region.variance
        total += table[:, label]
    if regions and regions[0].reach is not None:
        total *= regions[0].reach[leaves]
    return total[0], total[1]


def reach(scales: Scales, edges: Ints) -> Flags:
    """By smallest district: whether reports on these edges speak for it.

    The silent parts of a district with bunched reports are cut off. If that is most of it, its
    quarters are looked at in the same way.
    """
    reports = np.bincount(scales.leaves[edges], minlength=4**scales.depth)
    within, looked_at = np.ones(len(reports), bool), np.ones(1, bool)
    for depth in range(scales.depth):
        bunching, covered, silent = _bunching(reports, scales.leaf_sizes, 4**depth)
        cut = looked_at & (bunching > _BUNCHED)
        within &= ~np.repeat((cut[:, None] & silent).ravel(), len(reports) // silent.size)
        looked_at = np.repeat(cut & (covered <= 0.5), 4)
        if not looked_at.any():
            break
    return within


def _bunching(reports: Ints, sizes: Ints, districts: int) -> tuple[Floats, Floats, Flags]:
    """By district: how bunched its reports are, the share that they cover, and its silent parts.

    The first is the log likelihood ratio of their keeping to the sixteenths that they fell in,
    against an even spread, less what chance gives. Traffic is never even, so that is tempered by
    the square of the silent share.
    """
    shape = districts, min(16, len(reports) // districts), -1
    reports, sizes = (part.reshape(shape).sum(axis=2) for part in (reports, sizes))
    share, count = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1), reports.sum(axis=1)
    covered = (share * (reports > 0)).sum(axis=1)
    by_chance = (share * (1 - (1 - share) ** count[:, None])).sum(axis=1)
    ratio = np.maximum(by_chance / (covered + 1e-300), 1)
    return count * np.log(ratio) * (1 - covered) ** 2, covered, reports == 0


def _districts(scales: Scales, residuals: Residuals, within: Flags, deepest: int) -> list[Region]:
    """The best set of disjoint districts, of depths up to `deepest`."""
    leaves, sizes = scales.leaves[residuals.edges], scales.leaf_sizes * within
    reports = np.bincount(leaves, minlength=len(sizes))
    chosen: list[Region] = []
    best = np.zeros(4 ** (deepest + 1))  # by district of the depth below: its best total
    for depth in range(deepest, -1, -1):
        odds = math.log(EXPECTED / 4**depth) - _bunching(reports, sizes, 4**depth)[0]
        split = best.reshape(-1, 4).sum(axis=1)
        label = leaves >> 2 * (scales.depth - depth)
        whole, gain = _flat("district", label, odds - split, residuals, depth)
        taken = {region.number for region in whole}
        chosen = whole + [r for r in chosen if r.number >> 2 * (r.depth - depth) not in taken]
        best = split + np.maximum(gain, 0)
    return chosen


def _flat(
    scale: str, label: Ints, odds: Floats, residuals: Residuals, depth: int = 0
) -> tuple[list[Region], Floats]:
    """Of groups with these prior log odds: those more likely to have shifted, and all scores."""
    shift, variance, score = np.zeros((3, len(odds)))
    score_groups(
        *group(label, len(odds)),
        residuals,
        _SCALE if len(odds) > 1 else WHOLE_SCALE,
        shift,
        variance,
        score,
    )
    score += odds
    chosen = np.flatnonzero(score > 0).tolist()
    return [
        Region(scale, at, shift.item(at), variance.item(at), depth, score.item(at)) for at in chosen
    ], score


def _without(scales: Scales, residuals: Residuals, regions: list[Region]) -> Residuals:
    if not regions:
        return residuals
    return residuals._replace(
        value=residuals.value - shifts_of(scales, regions, residuals.edges)[0]
    )


@kernel
def score_groups(
    first: Ints,
    order: Ints,
    residuals: Residuals,
    scale: float,
    shift: Floats,
    variance: Floats,
    score: Floats,
) -> None:
    """By group: its likeliest shift, that shift's variance, and the log Bayes factor for it."""
    for number in range(len(shift)):
        members, centre, precision = order[first[number] : first[number + 1]], 0.0, 0.0
        score[number] = -np.inf
        if len(members) < 2:  # one edge's change is its own
            continue
        for added in _ANNEALING:
            pull, precision = 0.0, 1e-9
            for at in members:
                miss, spread = residuals.value[at] - centre, residuals.variance[at] + added
                spread = max(spread, _LEAST_VARIANCE)
                density = normal(miss, spread)
                weight = density / (density + residuals.own_change[at]) / spread
                pull, precision = pull + weight * miss, precision + weight
            centre += pull / precision
        gain = 0.0
        for at in members:
            value, own = residuals.value[at], residuals.own_change[at]
            spread = max(residuals.variance[at], _LEAST_VARIANCE)
            gain += math.log((normal(value - centre, spread) + own) / (normal(value, spread) + own))
        prior = 1 / (math.pi * scale * (1 + (centre / scale) ** 2))
        shift[number], variance[number] = centre, min(1 / precision, 1.0)
        score[number] = gain + min(math.log(prior * math.sqrt(math.tau / precision)), 0.0)

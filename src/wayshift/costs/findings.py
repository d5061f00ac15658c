"""What differs between two models of one network: which edges, and which regions, in words."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.units import datetime_at
from wayshift.costs.edge_update import NOTABLE
from wayshift.costs.model import CostModel
from wayshift.costs.regions import Region, Residuals, find_regions
from wayshift.network.ids import spell
from wayshift.network.network import Network

_WORTH_SAYING = math.log(1.05)
_MOST_EDGES, _MOST_REGIONS = 50_000, 3
_WHOLE = 0.7  # of the edges: districts that cover this much are the whole network
_CITYWIDE = math.log(1.15)  # a smaller shift in the conditions is a day like any other


@dataclass(frozen=True)
class ChangePoint:
    time: float  # seconds on the local clock
    shift: float  # of log cost
    edges: int | None  # that moved; None for the whole network

    @property
    def when(self) -> datetime:
        return datetime_at(self.time)

    def __str__(self) -> str:
        edges = "the whole network"
        if self.edges is not None:
            edges = f"{self.edges:,} edge{'s' * (self.edges != 1)}"
        size, when = math.expm1(self.shift), f"{self.when:%Y-%m-%d %H:%M}"
        return f"The costs of {edges} shifted by an average of {size:+.0%} at {when}."


def changed_edges(before: CostModel, after: CostModel, seen: Ints) -> Ints:
    """Of the edges `seen`: those whose cost clearly moved by a quarter or more, the most first."""
    old, new = (np.maximum(model.mean[seen], 1e-100) for model in (before, after))
    error = np.sqrt(measured_variances(before)[seen] / old**2 + after.variance[seen] / new**2)
    clear = np.abs(np.log(new / old)) > np.maximum(NOTABLE, 3 * error)
    return seen[clear][np.argsort(-np.abs(new - old)[clear], kind="stable")]


def change_points(model: CostModel) -> list[ChangePoint]:
    """The moments at which the dated rows show regions, or the whole network, to have shifted."""
    timeline, found = model.timeline, []
    if timeline is None or not timeline.calendar:
        return []
    if start := timeline.start:
        for moment, shifts in zip(start.moments.tolist(), start.shifts, strict=True):
            for moved in (shifts[shifts > _WORTH_SAYING], shifts[shifts < -_WORTH_SAYING]):
                found += (
                    [ChangePoint(moment, float(np.median(moved)), len(moved))] if len(moved) else []
                )
    if paces := timeline.paces:
        found += [ChangePoint(time, shift, None) for time, shift in paces.shifts(_CITYWIDE)]
    return found


def regional_changes(before: CostModel, after: CostModel, network: Network) -> list[str]:
    """A sentence for each of the largest regions whose costs moved together."""
    found = sorted(
        shifted_regions(before.mean, measured_variances(before), after),
        key=lambda r: -len(r[0]) * abs(r[2]),
    )
    priced = np.count_nonzero((before.mean > 0) & (after.mean > 0))
    return [
        f"{_named(network, edges, scale, len(edges) >= _WHOLE * int(priced))} {_slower(size)}."
        for edges, scale, size in found[:_MOST_REGIONS]
    ]


def measured_variances(model: CostModel) -> Floats:
    """By edge: the variance of its cost. It is vast if a learnt model never saw the edge."""
    if not model.samples or model.exact:
        return model.variance
    return np.where(model.states["count"] > 0, model.variance, (1e3 * model.mean) ** 2)


def shifted_regions(
    before: Floats, earlier_variance: Floats, after: CostModel
) -> list[tuple[Ints, str, float]]:
    """The edges, the scale and the log shift of each region that moved from the costs `before`.

    `earlier_variance` has their `measured_variances`.
    """
    priced = np.flatnonzero((before > 0) & (after.mean > 0))
    shift = np.log(after.mean[priced] / before[priced])
    if np.count_nonzero(np.abs(shift) > _WORTH_SAYING) < 3:
        return []
    some = slice(None, None, len(priced) // _MOST_EDGES + 1)
    edges, flat = priced[some], np.full(len(priced[some]), 0.02)
    variance = np.minimum(after.variance[edges] / after.mean[edges] ** 2, 0.01) + 0.03**2
    variance += earlier_variance[edges] / before[edges] ** 2
    regions = find_regions(after.scales, Residuals(edges, shift[some], variance, flat))
    moved = np.abs(shift) > _WORTH_SAYING
    if max((moved & (shift > 0)).mean(), (moved & (shift < 0)).mean()) >= _WHOLE:
        regions = [Region("district", 0, 0.0, 0.0)]
    found = []
    for members, scale in _joined(regions, after, priced):
        if abs(size := float(np.median(shift[members]))) > _WORTH_SAYING:
            found.append((priced[members], scale, size))
    return found


def _joined(regions: list[Region], model: CostModel, edges: Ints) -> list[tuple[Flags, str]]:
    """The members of each region, with districts that touch and moved the same way as one."""
    network = model.scales.network
    groups: list[tuple[tuple[str, bool], Flags, Flags]] = []  # the kind, the edges, the nodes
    for region in sorted(regions, key=lambda each: (each.scale, each.depth))[:40]:
        if abs(region.shift) <= _WORTH_SAYING and region.variance:
            continue
        members, kind = region.members(model.scales, edges), (region.scale, region.shift > 0)
        nodes = np.zeros(len(network.nodes), bool)
        nodes[network.tail[edges[members]]] = nodes[network.head[edges[members]]] = True
        for other in [
            g for g in groups if g[0] == kind != ("class", kind[1]) and (g[2] & nodes).any()
        ]:
            members, nodes = members | other[1], nodes | other[2]
            groups = [g for g in groups if g is not other]
        groups.append((kind, members, nodes))
    return [(members, kind[0]) for kind, members, _ in groups]


def _named(network: Network, edges: Ints, scale: str, whole: bool) -> str:
    if whole:
        return "The whole network is"
    place = f"node {spell(network.nodes[int(network.tail[edges[len(edges) // 2]])])}"
    if "name" in network.details:
        names = Counter(network.details["name"].take(edges[:5000]).values.tolist())
        place = next((name for name, _ in names.most_common() if name), place)
    size = f"{len(edges):,} edges"
    if scale == "class":
        return f"Roads of one nominal speed ({size}, as at {place}) are"
    return f"A {'district' if scale == 'district' else 'stretch'} of {size} at {place} is"


def _slower(shift: float) -> str:
    ratio = math.exp(shift)
    if ratio >= 1.95:
        return f"{ratio:.1f} times as slow"
    return f"{ratio - 1:.0%} slower" if ratio > 1 else f"{1 - ratio:.0%} quicker"

"""What the map of a change shows, as groups of marks that a page or a plot can draw.

Colours that must be told apart differ in lightness or in the shape of the mark as well as in hue.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.wording import amount
from wayshift.reporting.difference import Difference
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.origins import Origins
from wayshift.reporting.sites import changed_items

INK, PAPER, WATER, WALL = "#1c2128", "#f8f7f3", "#c5dff0", "#b4b9c2"
MINOR, MAJOR, OLD_ROUTE, NEW_ROUTE = "#c8ccd2", "#a4aab4", "#3d444d", "#0a58ca"
SITES = {"closed": INK, "opened": "#00795f", "repriced": "#8a5a00", "timed": "#4b5c7a"}
SITES |= {"suspected": "#a23bc7", "incident": "#a23bc7", "past": "#6e7781"}
_KINDS = {"repriced": "cost set", "timed": "closed at set times", "opened": "opened"}
_KINDS |= {"closed": "closed"}
DEARER = ("#fdc85e", "#fb983c", "#ec5f2a", "#c32327", "#7d0a24")
_CHEAPER = ("#a3dbd2", "#6bc1b5", "#35a195", "#0c7f75", "#005249")
_SLIGHT, LOST = "#e3d9bd", "#2d004b"
_SHEER = "70"  # the opacity of a changed area, through which its extra cost shows
_GRID_LINES = 20_000  # more changed moves than this are drawn as the cells they leave
_SAMPLES = ("#6fb7e8", "#3a8fd0", "#1a5fa5", "#08306b")


@dataclass(frozen=True, eq=False)
class Marks:
    shape: str  # lines (of edges); cells, dots, outlined spots or rings (of nodes)
    items: Ints
    colour: str
    size: float = 1.0  # relative to a minor road's width
    label: str = ""  # for the legend


@dataclass(frozen=True, eq=False)
class Layer:
    key: str
    title: str
    marks: list[Marks]
    shown: bool = True


def legend_entries(groups: Iterable[Marks]) -> list[Marks]:
    """One for each label. Differences run from the most negative up, and other marks follow."""
    scale = {colour: at for at, colour in enumerate([*_CHEAPER[::-1], _SLIGHT, *DEARER])}
    labelled = {marks.label: marks for marks in groups if marks.label}
    return sorted(labelled.values(), key=lambda marks: scale.get(marks.colour, len(scale)))


def base_marks(geometry: MapGeometry, edges: Ints) -> list[Marks]:
    """The open cells of a grid, or these edges."""
    if geometry.network.grid:
        return [
            Marks("cells", np.flatnonzero(~geometry.network.node_closed), "#ffffff", label="free")
        ]
    minor, major = geometry.streets(edges)
    return [
        Marks("lines", minor, MINOR, 1, "road"),
        Marks("lines", major, MAJOR, 1.8, "faster road"),
    ]


def change_layers(change: Difference, geometry: MapGeometry, edges: Ints) -> list[Layer]:
    """The layers, lowest first. Of the edges that did not change, only `edges` are drawn."""
    base = base_marks(geometry, edges)
    suspected = _edge_marks(change, change.after.trace.changed, "suspected", "unannounced", 3.6)
    frontier = Marks("rings", change.frontier, INK, 2.4, "rim of the announced effect")
    extra = _extra_marks(change, change.origins, base) if change.origins else []
    layers = [
        Layer("base", "", base),
        *([Layer("extra", "Extra cost by origin", extra)] if change.origins else []),
        *(_trip_layers(change) if change.trips else []),
        Layer("samples", "Samples spent", _sample_marks(change), shown=False),
        Layer("suspected", "Believed changed", [suspected]),
        Layer("frontier", "Frontier" * bool(change.origins), [frontier], shown=False),
        Layer("change", "Announced change", _change_marks(change)),
    ]
    return [
        Layer(each.key, each.title, [m for m in each.marks if len(m.items)], each.shown)
        for each in layers
    ]


def _edge_marks(change: Difference, edges: Ints, kind: str, label: str, size: float) -> Marks:
    network = change.network
    if network.grid and len(edges) > _GRID_LINES:
        return Marks("cells", np.unique(network.tail[edges]), SITES[kind] + _SHEER, label=label)
    return Marks("lines", edges, SITES[kind], 1.5 if network.grid else size, label)


def _change_marks(change: Difference) -> list[Marks]:
    items, marks = changed_items(change), []
    for kind, label in _KINDS.items():
        edges, nodes = items[kind]
        marks.append(_edge_marks(change, edges, kind, label, 4.6))
        marks.append(_node_marks(change, nodes, SITES[kind], 4, label))
    return marks


def _node_marks(change: Difference, nodes: Ints, colour: str, size: float, label: str) -> Marks:
    return Marks("cells" if change.network.grid else "dots", nodes, colour, size, label)


def _trip_layers(change: Difference) -> list[Layer]:
    """Each trip counts by its weight. Where there is a goal too, they start switched off."""
    assert change.trips
    trips, flows, unit, alone = change.trips, change.flows, change.after.unit, not change.origins
    old, new = change.costs
    dearer = change.trip_loads[1] * (new - old) * (change.altered & ~change.opened)
    left, taken = change.loads(flows.take(trips.route_changed))
    moved = np.where(np.isclose(left, taken), 0, taken - left)
    hit = trips.delayed
    delay = np.bincount(flows.origin[hit], trips.delays[hit], len(change.network.nodes))
    classes = _bands(np.where(delay == 0, np.nan, delay), unit)
    dots = [Marks("spots", np.flatnonzero(at), colour, 3.4, label) for at, colour, label in classes]
    stranded = np.unique(change.stranded[trips.cut_off])
    dots.append(Marks("spots", stranded, LOST, 3.4, "newly cut off"))
    given = change.has_demand  # a sample of pairs tells little about any one origin
    by_road = alone and bool(dearer.any())
    return [
        Layer("traffic", "Trips gained and lost", _edge_bands(moved, ""), alone and not by_road),
        Layer("roads", "Total delay by road", _edge_bands(dearer, unit), by_road),
        Layer(
            "extra" if alone else "trips",
            "Total delay by origin",
            dots,
            alone and (given or not by_road),
        ),
    ]


def _edge_bands(values: Floats, unit: str) -> list[Marks]:
    """The larger the value, the wider its line."""
    classes = _bands(np.where(values == 0, np.nan, values), unit)
    widths = {colour: at for scale in (_CHEAPER, DEARER) for at, colour in enumerate(scale, 1)}
    return [
        Marks("lines", np.flatnonzero(at), colour, 1.4 + 0.3 * widths.get(colour, 0), label)
        for at, colour, label in classes
    ]


def _extra_marks(change: Difference, origins: Origins, base: list[Marks]) -> list[Marks]:
    """A street takes the colour of the less affected of its two ends."""
    network, extra = change.network, origins.extra
    classes = _bands(np.where(origins.affected, extra, np.nan), change.after.unit)
    classes += [
        (origins.connected, "#2166ac", "has a route now"),
        (origins.unlearnt, "#6e7781", "no route learnt"),
        (origins.newly_cut_off, LOST, "newly cut off"),
    ]
    rank = np.full(len(extra), -1, np.int8)
    for at, (members, _, _) in enumerate(classes):
        rank[members] = at
    marks = []
    for at, (_, colour, label) in enumerate(classes):
        for streets in base if not network.grid else ():
            edges = streets.items
            lesser = np.minimum(rank[network.tail[edges]], rank[network.head[edges]])
            marks.append(Marks("lines", edges[lesser == at], colour, streets.size + 0.7))
        marks.append(_node_marks(change, np.flatnonzero(rank == at), colour, 1.3, label))
    return marks


def _bands(extra: Floats, unit: str) -> list[tuple[Flags, str, str]]:
    """(members, colour, label) of round ranges, on one scale for dearer and cheaper.

    The last range takes in any outliers. Differences far below the first are set apart.
    """
    from matplotlib.ticker import MaxNLocator

    size = np.abs(extra)
    if not (size > 0).any():
        return [(size == 0, _SLIGHT, "the same cost")]
    whole = bool((size[size > 0] % 1 == 0).all())  # such as moves on a grid, or trips
    locator = MaxNLocator(len(DEARER), steps=[1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10], integer=whole)
    ticks = list(locator.tick_values(0, float(np.quantile(size[size > 0], 0.98))))
    ticks = ticks[: len(DEARER) + 1]
    ticks[0] = ticks[1] // 5 if whole else ticks[1] / 5
    ticks[-1] = ticks[-1] if ticks[-1] >= np.nanmax(size) else np.inf
    shades = np.linspace(len(DEARER) - 1, 0, len(ticks) - 1).round().astype(int)[::-1]
    slight = f"within {amount(ticks[0], unit)}" if ticks[0] else "the same cost"
    bands = [(size <= ticks[0], _SLIGHT, slight)]
    for sign, colours in ((-1, _CHEAPER), (1, DEARER)):
        for (low, high), shade in zip(pairwise(ticks), shades, strict=True):
            if high == np.inf:
                label = f"beyond {amount(sign * low, unit, True)}"
            else:
                least = f"{amount(sign * (low + whole), signed=True)} to " * int(low + whole < high)
                label = least + amount(sign * high, unit, True)
            bands.append(((sign * extra > low) & (sign * extra <= high), colours[shade], label))
    return bands


def _sample_marks(change: Difference) -> list[Marks]:
    """By edge, or on a grid by the cell that the samples left."""
    network, trace = change.network, change.after.trace
    items, counts = trace.sampled, trace.samples
    if network.grid:
        counts = np.bincount(network.tail[items], counts)
        items = np.flatnonzero(counts)
        counts = counts[items]
    if not len(items):
        return []
    bounds = np.unique(np.geomspace(counts.min(), counts.max() + 1, len(_SAMPLES) + 1).round())
    marks = []
    for at, (low, high) in enumerate(pairwise(bounds.astype(int).tolist())):
        label = f"{low:,}" + (f" to {high - 1:,}" if high - 1 > low else "")
        chosen = items[(counts >= low) & (counts < high)]
        shape = "cells" if network.grid else "lines"
        marks.append(Marks(shape, chosen, _SAMPLES[at], 2.4 + 0.8 * at, label))
    return marks

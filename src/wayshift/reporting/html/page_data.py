"""What the page's script draws: the map, its layers, the pins and the speeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.geo.distances import EARTH_RADIUS
from wayshift.reporting import layers
from wayshift.reporting.html.packing import pack, pack_texts
from wayshift.reporting.html.subnetwork import Subnetwork
from wayshift.reporting.layers import Marks
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.sites import Site
from wayshift.reporting.speeds import SLOTS, SpeedView

_STEPS = 500  # to a factor of e in a speed


def map_data(shown: Subnetwork, names: Gazetteer, water: Sequence[Floats]) -> dict[str, Any]:
    change, geometry, nodes = shown.change, shown.geometry, shown.nodes
    network, grid = change.network, change.network.grid
    lengths = geometry.lengths(shown.edges) * shown.scale[0]
    size = shown.box(np.arange(len(geometry.xy)))[1]
    return {
        "size": [grid.width - 1, grid.height - 1] if grid else size,
        "grid": grid and {"shrink": shown.shrink, "wall": layers.WALL},
        "block": 1 if grid or not len(lengths) else max(float(np.median(lengths)), 1.0),
        "metres": _metres(shown),
        "frame": _frame(shown),
        "unit": change.after.unit,
        "water": [shown.place(np.asarray(outline, float)).tolist() for outline in water],
        "nodes": {
            **_points(shown, geometry.xy[nodes]),
            "ids": None if grid else pack_texts(network.nodes.take(nodes).text().tolist()),
            "origin": pack(shown.origins[nodes]),
            "closed": pack(network.node_closed[nodes]),
        },
        "edges": _edges(shown, names),
        "layers": [
            {"key": each.key, "marks": [_marks(shown, marks) for marks in each.marks]}
            for each in shown.layers
        ],
    }


def _edges(shown: Subnetwork, names: Gazetteer) -> dict[str, Any]:
    network, edges = shown.change.network, shown.edges
    lines, streets = shown.geometry.lines(edges), names.streets.codes.take(edges)
    used, codes = np.unique(streets.values, return_inverse=True)
    return {
        "first": pack(lines.first),
        **_points(shown, lines.values),
        "tail": pack(shown.node_at[network.tail[edges]]),
        "head": pack(shown.node_at[network.head[edges]]),
        "firstName": pack(streets.first),
        "name": pack(codes),
        "names": pack_texts([names.streets.texts[code] for code in used.tolist()]),
    }


def _metres(shown: Subnetwork) -> float | None:
    """The ground length of one of the page's units, where that is known."""
    network = shown.change.network
    if network.grid:
        return network.grid.step if network.grid.origin else None
    if network.about.geographic and not shown.geometry.laid_out:
        return float(np.radians(EARTH_RADIUS) / -shown.scale[1])
    return None


def _frame(shown: Subnetwork) -> list[list[float]] | None:
    """The matrix that takes a point as it is typed, with a 1 added, to the page's x and y."""
    network, corners = shown.change.network, np.array([[0, 0], [1, 0], [0, 1]])
    if shown.geometry.laid_out:
        return None
    if network.grid:
        typed, placed = network.grid.centres(corners), corners
    else:
        typed = corners[:, ::-1] if network.about.geographic else corners
        placed = (corners - shown.corner) * shown.scale
    return list(np.linalg.solve(np.column_stack([typed, np.ones(3)]), placed).T.tolist())


def _points(shown: Subnetwork, xy: Floats) -> dict[str, Any]:
    x, y = shown.place(xy).T
    return {"x": pack(x), "y": pack(y)}


def _marks(shown: Subnetwork, marks: Marks) -> dict[str, Any]:
    items = shown.items[marks]
    style = {"shape": marks.shape, "colour": marks.colour, "size": marks.size}
    if marks.shape == "lines":
        return {**style, "items": pack(shown.edge_at[items])}
    if marks.shape == "cells":
        return {**style, "items": pack(np.flatnonzero(np.bincount(shown.pixels(items))))}
    return {**style, **_points(shown, shown.geometry.xy[items])}


def pin(shown: Subnetwork, site: Site) -> dict[str, Any]:
    """A site is pinned on its central node, or in the middle of its central edge."""
    xy, ends = shown.geometry.xy, site.touched(shown.change.network)
    middles = xy[ends] if len(site.nodes) else xy[ends].reshape(2, -1, 2).mean(axis=0)
    central = np.abs(middles - middles.mean(axis=0)).sum(axis=1).argmin()
    point = middles[central]
    if not len(site.nodes):
        line = shown.geometry.lines(site.edges[[central]]).values
        point = line[[len(line) // 2, (len(line) - 1) // 2]].mean(axis=0)
    at = ((point - shown.corner) * shown.scale).round(1)
    return {"kind": site.kind, "at": at.tolist(), "box": shown.box(ends)}


def speed_edges(shown: Subnetwork) -> Ints:
    """Those whose speed is drawn. A pixel of a grid shows its slowest move out."""
    change, network = shown.change, shown.change.network
    if not network.grid or not change.after.belief.samples:
        return shown.edges
    edges = np.flatnonzero(network.usable)
    slowness = change.costs[1][edges] / shown.geometry.lengths(edges)
    pixels = shown.pixels(network.tail[edges])
    slowest, found = np.zeros(pixels.max(initial=0) + 1), np.full(pixels.max(initial=0) + 1, -1)
    np.maximum.at(slowest, pixels, slowness)
    found[pixels[slowness == slowest[pixels]]] = edges[slowness == slowest[pixels]]
    return found[found >= 0]


def speed_data(shown: Subnetwork, view: SpeedView, edges: Ints) -> dict[str, Any]:
    """Speeds go as logarithms in whole steps, with `none` for an edge that has no speed."""
    network, none = shown.change.network, -100 * _STEPS

    def steps(logs: Floats) -> dict[str, str]:
        return pack(np.rint(logs.ravel() * _STEPS).astype(np.int32))

    return {
        "unit": view.unit,
        "bounds": view.bounds,
        "colours": view.colours,
        "steps": _STEPS,
        "none": none,
        "slots": SLOTS.tolist(),
        "pixels": network.grid and pack(shown.pixels(network.tail[edges])),
        "sides": {
            key: {
                "mean": steps(np.nan_to_num(np.log(side.mean.clip(1e-9)), nan=none / _STEPS)),
                "row": pack(side.row),
                "profile": steps(side.profile),
                "days": steps(side.days),
            }
            for key, side in view.sides.items()
        },
    }

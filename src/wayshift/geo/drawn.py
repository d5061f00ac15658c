"""What a drawn geometry selects in a network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.geo import extents
from wayshift.geo.areas import edges_touching, nodes_inside
from wayshift.geo.geometry import Part
from wayshift.geo.places import find_place
from wayshift.geo.points import spell_point
from wayshift.network.ids import Id
from wayshift.network.network import Network

_ON_THE_ROAD = 25.0  # metres: a point further off is remarked on


class Unmatched(InputError):
    """A sound geometry that meets no road."""


@dataclass(frozen=True)
class Selection:
    """Edges by position, and nodes by id, since a wall that is to be opened has no position."""

    edges: Sequence[int] = ()
    nodes: Sequence[Id] = ()
    warning: str = ""  # about the match, for the user

    def __add__(self, other: "Selection") -> "Selection":
        edges, nodes = [*self.edges, *other.edges], [*self.nodes, *other.nodes]
        return Selection(edges, nodes, self.warning or other.warning)


@dataclass(frozen=True, eq=False)
class Narrowing:
    """What limits a geometry's selection."""

    among: Ints | None = None  # the edges of a street
    compass: Floats | None = None  # the direction of travel, as (east, north)
    ordered: bool = False  # a line is drawn in the direction of travel


def drawn(network: Network, parts: list[Part], only: Narrowing) -> Selection:
    """All that the parts select. Each point and line must select something."""
    import shapely

    if not network.grid and network.xy is None:
        raise InputError("The network has no coordinates, so an area matches nothing in it.")
    found, polygons = Selection(), []
    for kind, (points, *holes) in parts:
        if kind == "Polygon":
            polygons.append(shapely.Polygon(points, holes))
        elif kind == "Point":
            found += _point(network, points[0], only)
        elif network.grid:
            polygons.append(shapely.LineString(points).buffer(0.51 * network.grid.step))
        else:
            found += _line(network, points, only)
    # Polygons are kept apart, since they may overlap, and in a MultiPolygon that makes a hole.
    return found + _area(network, np.array(polygons), only) if polygons or not parts else found


def narrowed(network: Network, edges: Ints, only: Narrowing) -> list[int]:
    edges = edges if only.among is None else edges[np.isin(edges, only.among)]
    return (
        edges if only.compass is None else extents.heading(network, edges, only.compass)
    ).tolist()


def _area(network: Network, polygons: np.ndarray, only: Narrowing) -> Selection:
    """Every edge that touches a polygon; on a grid, every cell centred in one, if any is."""
    import shapely

    if len(polygons):
        shapely.prepare(polygons)
        if network.grid and len(inside := nodes_inside(network, polygons)):
            return Selection(nodes=network.nodes.take(inside).tolist())
        if edges := narrowed(network, edges_touching(network, polygons), only):
            return Selection(edges)
    raise _unmatched(network, "The polygon touches no edge", only)


def _point(network: Network, xy: Floats, only: Narrowing) -> Selection:
    """The road that it lies on; or the junction, unless a street or a direction is named."""
    if network.grid:
        cell = f"{xy[0]},{xy[1]}m" if network.grid.origin else ",".join(f"{n:.0f}" for n in xy)
        return Selection(nodes=[find_place(network, cell, "node").node])
    edges, away = extents.nearest_edges(network, xy, only.among)
    if not (chosen := narrowed(network, edges, only)):
        raise _unmatched(
            network, f"The point {spell_point(network, tuple(xy))} is on no road", only
        )
    far = network.about.geographic and away > _ON_THE_ROAD
    warning = f"The point is {away:,.0f} m from the road that it was taken for." * far
    node = extents.junction_at(network, xy, edges, away)
    if node is None or only.among is not None or only.compass is not None:
        return Selection(chosen, warning=warning)
    return Selection(nodes=[network.nodes[node]], warning=warning)


def _line(network: Network, line: Floats, only: Narrowing) -> Selection:
    """Both directions, unless the compass or the order of its points shows one without dispute."""
    sense = (
        0 if only.compass is None else extents.agreement(network, line[-1] - line[0], only.compass)
    )
    if only.ordered:
        sense = int(sense >= 0)
    edges, share = extents.edges_along(network, line[:: sense or 1], only.among, bool(sense))
    if not len(edges):
        raise _unmatched(network, "The line follows no road", only)
    warning = f"Only {share:.0%} of the line follows a road." * (share < 0.75)
    return Selection(edges.tolist(), warning=warning)


def _unmatched(network: Network, fault: str, only: Narrowing) -> Unmatched:
    order = "[longitude, latitude]" if network.about.geographic else "the map's own [x, y]"
    limits = " of that street" * (only.among is not None)
    limits += " in that direction" * (only.compass is not None)
    return Unmatched(f"{fault}{limits}." + f" Its points must be {order}." * (not limits))

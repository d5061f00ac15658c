"""The roads that a point lies on, that a line follows, or that join two places."""

from itertools import pairwise
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.geo.distances import distances, ground_scale
from wayshift.geo.index import edges_in, node_points
from wayshift.geo.roads import line_strings, road_lines
from wayshift.geo.snapping import radii
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged

Among = Ints | None  # the edges to choose from; None is all

_BESIDE = 0.65  # of the first snapping radius, so 20 m: how far a line may stray from its road
_ALIGNED = 0.8  # the least cosine of the angle between them
_ACROSS = 0.3  # below this cosine, a road runs neither with a compass direction nor against it
_SAMPLES = 20_000  # at most, along one line


def nearest_edges(network: Network, xy: Floats, among: Among = None) -> tuple[Ints, float]:
    """The edges nearest to a point, open or not, and how far it is. None if it is off the map."""
    import shapely

    (radius, reach), scale = radii(network), ground_scale(xy, network.about.geographic)
    while True:
        edges = _in_box(network, np.append(xy - radius / scale, xy + radius / scale), among)
        away = shapely.distance(_local(network, edges, xy, scale), shapely.points(0, 0))
        if (least := float(away.min(initial=np.inf))) <= radius:
            return edges[away <= least + 1e-6 * radius], least
        if radius >= reach:
            return edges[:0], np.inf
        radius = min(4 * radius, reach)


def junction_at(network: Network, xy: Floats, edges: Ints, away: float) -> int | None:
    """The end of these edges that a point cannot be told from, given how far it is off the road."""
    ends = np.append(network.tail[edges], network.head[edges])
    apart = distances(node_points(network)[ends], xy, network.about.geographic)
    width = 5.0 if network.about.geographic else 1e-6 * radii(network)[0]  # metres of a junction
    return int(ends[apart.argmin()]) if apart.min() <= max(1.5 * away, width) else None


def edges_along(
    network: Network, line: Floats, among: Among = None, directed: bool = False
) -> tuple[Ints, float]:
    """The edges that a line follows, and the share of its length that follows any.

    Each short piece of the line goes to the nearest road that runs the same way. So a road that it
    crosses is not taken, nor one beside its own, nor a block that it overshoots into a little.
    """
    import shapely

    beside, scale = _BESIDE * radii(network)[0], ground_scale(line[0], network.about.geographic)
    drawn = shapely.linestrings((line - line[0]) * scale)
    if not drawn.length or not beside:
        return np.zeros(0, int), 0.0
    box = np.append(line.min(axis=0) - beside / scale, line.max(axis=0) + beside / scale)
    if not len(edges := _in_box(network, box, among)):
        return edges, 0.0
    count = int(np.clip(4 * drawn.length / beside, 8, _SAMPLES))
    marks = _points_at(drawn, np.linspace(0, drawn.length, count + 1))
    middles, steps = (marks[1:] + marks[:-1]) / 2, np.diff(marks, axis=0)
    roads, points = _local(network, edges, line[0], scale), shapely.points(middles)
    piece, road = shapely.STRtree(roads).query(points, "dwithin", beside)
    along = shapely.line_locate_point(roads[road], points[piece])
    ahead, behind = (_points_at(roads[road], (along + d * beside / 20).clip(0)) for d in (1, -1))
    cosine, lengths = _cosines(ahead - behind, steps[piece]), shapely.length(roads)
    fits = (cosine if directed else np.abs(cosine)) > _ALIGNED
    fits &= (along > 0) & (along < lengths[road])
    piece, road = piece[fits], road[fits]
    away, least = shapely.distance(roads[road], points[piece]), np.full(count, np.inf)
    np.minimum.at(least, piece, away)
    won = np.bincount(road[away <= least[piece] + beside / 40], minlength=len(edges))
    enough = np.minimum(np.minimum(lengths, drawn.length) / 2, beside)
    taken = (won > 0) & (won * drawn.length / count >= 0.9 * enough)
    return edges[taken], float(np.isfinite(least).mean())


def edges_between(network: Network, among: Ints, starts: Ints, ends: Ints) -> Ints:
    """The edges of the cheapest way along `among` from any of some nodes to any of some others."""
    import networkx as nx

    graph = nx.MultiDiGraph()
    tail, head = network.tail[among].tolist(), network.head[among].tolist()
    graph.add_weighted_edges_from(zip(tail, head, network.costs[among].tolist(), strict=True))
    if not (sources := [node for node in starts.tolist() if node in graph]):
        return among[:0]
    costs, paths = nx.multi_source_dijkstra(graph, sources)
    reached: set[int] = costs.keys() & set(ends.tolist())
    if not reached:
        return among[:0]
    path = paths[min(reached, key=costs.__getitem__)]
    steps = set(pairwise(path))
    return among[[step in steps for step in zip(tail, head, strict=True)]]


def edges_joining(network: Network, ends: Floats, among: Among = None) -> Ints:
    """The edges of the cheapest way from one point to another, with those that the two lie on."""
    (first, _), (last, _) = (nearest_edges(network, xy, among) for xy in ends)
    if not len(first) or not len(last):
        return first[:0]
    if len(shared := np.intersect1d(first, last)):
        return heading(network, shared, (ends[1] - ends[0]) * _scale(network))
    room = np.abs(ends[1] - ends[0]).max()
    near = _in_box(network, np.append(ends.min(axis=0) - room, ends.max(axis=0) + room), among)
    middle = edges_between(network, near, network.head[first], network.tail[last])
    starts, stops = network.head[first], network.tail[last]
    if len(middle):
        starts, stops = network.tail[middle], network.head[middle]
    elif not len(starts := (stops := np.intersect1d(starts, stops))):
        return middle
    first, last = (
        first[np.isin(network.head[first], starts)],
        last[np.isin(network.tail[last], stops)],
    )
    return np.concatenate([first, middle, last])


def heading(network: Network, edges: Ints, compass: Floats, *, as_one: bool = False) -> Ints:
    """Those of the edges that do not run against a compass direction, each alone or as one way."""
    moves = _displacements(network, edges)
    if as_one:
        moves = np.broadcast_to(moves.sum(axis=0), moves.shape)
    return edges[_cosines(moves * _scale(network), compass) > -_ACROSS]


def agreement(network: Network, move: Floats, compass: Floats) -> int:
    """1 if a move in the network's coordinates is with a compass direction, -1 if against, or 0."""
    cosine = float(_cosines(move * _scale(network), compass))
    return int(np.sign(cosine)) if abs(cosine) > _ACROSS else 0


def _scale(network: Network) -> Floats:
    xy = node_points(network)[network.tail[0]]
    return ground_scale(np.nan_to_num(xy), network.about.geographic)


def _displacements(network: Network, edges: Ints) -> Floats:
    xy = node_points(network)
    return np.nan_to_num(xy[network.head[edges]] - xy[network.tail[edges]])


def _cosines(a: Floats, b: Floats) -> Floats:
    sizes = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return (a * b).sum(axis=-1) / np.maximum(sizes, 1e-300)


def _in_box(network: Network, box: Floats, among: Among) -> Ints:
    edges = np.sort(edges_in(network, box[None])[1])
    return edges if among is None else edges[np.isin(edges, among)]


def _local(network: Network, edges: Ints, origin: Floats, scale: Floats) -> Any:
    """The edges as Shapely lines, in ground units from `origin`."""
    lines = road_lines(network, edges)
    return line_strings(Ragged(lines.first, (lines.values - origin) * scale))


def _points_at(lines: Any, lengths: Floats) -> Floats:
    import shapely

    return shapely.get_coordinates(shapely.line_interpolate_point(lines, lengths))

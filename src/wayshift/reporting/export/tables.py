"""A router's policy, routes and costs, and the origins a change affects, as CSV or GeoJSON.

The ending of the file's name picks the format.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.network.ids import TEXT, Ids, positions
from wayshift.network.matching import merge
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.planning.demand import Demand
from wayshift.reporting.export.sheets import (
    Column,
    Sheet,
    chords,
    is_geojson,
    joined,
    line_strings,
    lines,
    named,
    points,
    write_sheet,
)
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.route_lines import route_lines
from wayshift.router.departure import When
from wayshift.router.effects import effects
from wayshift.router.route import Route
from wayshift.router.router import Router
from wayshift.router.trip_effects import TripEffects


def export_policy(router: Router, path: PathLike) -> None:
    """One row an open node: the edge to take when starting there, and the cost to the goal.

    Where a turn restriction calls for another move, a further row names the edge `arrived_by`.
    A router without a map gives one row a state, with its action and value.
    """
    network = router.network
    nodes = np.flatnonzero(~network.node_closed)
    moves = router.first_edges()
    if network.actions:
        write_sheet(_actions(router, moves), network, path)
        return
    arrivals, turns, onward = _other_turns(router, moves)
    edges, arrived = np.append(moves[nodes], turns), np.append(np.full(len(nodes), -1), arrivals)
    costs = np.append(router.costs()[nodes], onward)
    nodes = np.append(nodes, network.head[arrivals])
    columns: dict[str, Column] = {"node": named(network.nodes, nodes)}
    if len(network.banned):
        columns["arrived_by"] = named(network.edges, arrived)
    columns |= {**_move(network, edges), "cost": costs, **_labels(network, edges)}
    line, point = lines(network, edges), points(nodes)
    sheet = Sheet(len(nodes), columns, lambda xy, rows: line(xy, rows).fill_null(point(xy, rows)))
    write_sheet(sheet, network, path)


def export_costs(router: Router, path: PathLike, depart: When | None = None) -> None:
    """One row an edge: its learnt mean cost, how sure that is, and the samples behind it.

    With `depart`, the cost, its uncertainty and the closures are those of that time.
    """
    network, seen = _mapped(router, "edge costs"), router.statistics
    edges, (costs, variance) = np.arange(len(network.edges)), router.edge_moments(depart)
    columns: dict[str, Column] = {
        **_ends(network, edges),
        "cost": costs,
        "cost_sd": lambda rows: pl.Series(np.sqrt(variance[rows])),
        "samples": seen.count,
        "sample_mean": np.where(seen.count > 0, seen.mean, np.nan),
        "sample_sd": seen.spread,
        "nominal_cost": network.costs,
        "closed": ~router.network_at(depart).usable,
    }
    columns |= _labels(network, edges)
    write_sheet(Sheet(len(edges), columns, lines(network, edges)), network, path)


def export_routes(router: Router, routes: Route | Iterable[Route], path: PathLike) -> None:
    """Routes that `router` gave: in GeoJSON one line a route, and in CSV one row an edge."""
    network = _mapped(router, "routes")
    routes = [routes] if isinstance(routes, Route) else list(routes)
    edges = positions(network.edges, [edge for route in routes for edge in route.edges], "edge")
    sizes = np.array([len(route.edges) for route in routes], int)
    owner = np.repeat(np.arange(len(routes)), sizes)
    geojson = is_geojson(path, network)
    which = np.arange(len(routes)) if geojson else owner
    totals = np.array([(route.cost, *route.interval) for route in routes]).reshape(-1, 3)[which]
    columns = _route_ends(network, routes, which)
    if any(route.depart for route in routes):
        times = np.array([(route.depart or "", route.arrive or "") for route in routes])[which]
        columns |= {"depart": times[:, 0], "arrive": times[:, 1]}
    if geojson:
        columns |= dict(zip(("cost", "cost_low", "cost_high"), totals.T, strict=True))
        columns |= {"edges": sizes, "unobserved": np.array([len(r.unobserved) for r in routes])}
        if any(route.waits for route in routes):
            columns["wait"] = np.array([_waits_by_edge(route).sum() for route in routes])
    else:
        columns["order"] = np.arange(len(edges)) - (sizes.cumsum() - sizes)[owner] + 1
        columns |= _ends(network, edges) | {"route_cost": totals[:, 0]}
        columns |= _legs(router, routes, edges)

    def geometry(xy: Floats, rows: slice) -> pl.Series:
        some, theirs = routes[rows], Ragged.of(sizes, edges).take(which[rows])
        traced = route_lines(MapGeometry(network, xy), some, theirs)
        drawn = line_strings(traced, np.arange(len(some)), len(some))
        starts = network.nodes.locate((r.start.node if r.start else r.nodes[0]) for r in some)
        return drawn.zip_with(pl.Series(sizes[rows] > 0), points(starts)(xy, slice(None)))

    write_sheet(Sheet(len(which), columns, geometry), network, path)


def export_affected(
    before: Router, after: Router, path: PathLike, demand: Demand | None = None
) -> None:
    """One row for each origin that is affected, the largest rise in cost first.

    Where `effects` goes by the pairs of a demand, it is one row a pair, the most delay first.
    """
    network, found = _mapped(after, "origins"), effects(before, after, demand)
    if isinstance(found, TripEffects):
        _export_pairs(found, merge(before.network, network).network, path)
        return
    nodes = found.worst_first()
    with np.errstate(invalid="ignore"):
        rise = found.after[nodes] - found.before[nodes]
    columns: dict[str, Column] = {
        "node": named(network.nodes, nodes),
        "cost_before": found.before[nodes],
        "cost_after": found.after[nodes],
        "cost_change": rise,
        "rerouted": found.rerouted[nodes],
        "cut_off": found.cut_off[nodes],
        **_move(network, found.edge_before[nodes], "_before"),
        **_move(network, found.edge_after[nodes], "_after"),
        "route_changed": found.route_changed[nodes],
    }
    write_sheet(Sheet(len(nodes), columns, points(nodes)), network, path)


def _route_ends(network: Network, routes: list[Route], which: Ints) -> dict[str, Column]:
    """As node ids, or as text if any route has an end partway along an edge."""
    if any(route.shares for route in routes):
        ends = [Ids(np.array(side, TEXT)) for side in zip(*(r.ends for r in routes), strict=True)]
        return {"origin": named(ends[0], which), "destination": named(ends[1], which)}
    origins, destinations = (
        positions(network.nodes, [route.nodes[end] for route in routes], "node")[which]
        for end in (0, -1)
    )
    return {
        "origin": named(network.nodes, origins),
        "destination": named(network.nodes, destinations),
    }


def _legs(router: Router, routes: list[Route], edges: Ints) -> dict[str, Column]:
    """What is known of each edge of some routes."""
    network, grid = router.network, router.network.grid
    shares = np.array([share for r in routes for share in r.shares or [1.0] * len(r.edges)])
    timed = np.array([cost for r in routes for cost in r.edge_costs or [np.nan] * len(r.edges)])
    columns: dict[str, Column] = {
        "edge_cost": np.where(np.isnan(timed), shares * router.belief.mean[edges], timed),
        "samples": router.statistics.count[edges],
    }
    if any(route.waits for route in routes):
        columns["wait"] = np.concatenate([_waits_by_edge(route) for route in routes])
    if any(route.shares for route in routes):
        columns["share"] = shares
    if grid and grid.origin:
        for name, nodes in (("from", network.tail), ("to", network.head)):
            x, y = grid.centres(network.nodes.values[nodes[edges]]).round(9).T
            columns |= {f"{name}_x": x, f"{name}_y": y}
    return columns | _labels(network, edges)


def _waits_by_edge(route: Route) -> Floats:
    waits = np.zeros(len(route.edges))
    waits[[wait.position for wait in route.waits]] = [wait.cost for wait in route.waits]
    return waits


def _export_pairs(found: TripEffects, network: Network, path: PathLike) -> None:
    """In GeoJSON, a pair is the straight line between its ends."""
    rows = found.worst_first()
    origins, destinations, trips = found.demand.on(network).take(rows)
    with np.errstate(invalid="ignore"):
        rise = found.after[rows] - found.before[rows]
    columns: dict[str, Column] = {
        "origin": named(network.nodes, origins),
        "destination": named(network.nodes, destinations),
        "trips": trips,
        "cost_before": found.before[rows],
        "cost_after": found.after[rows],
        "cost_change": rise,
        "total_delay": trips * rise,
        "rerouted": found.rerouted[rows],
        "cut_off": found.cut_off[rows],
        "route_changed": found.route_changed[rows],
    }
    write_sheet(Sheet(len(rows), columns, chords(origins, destinations)), network, path)


def _mapped(router: Router, what: str) -> Network:
    if router.network.actions:
        raise InputError(f"This router has no map, so no {what}. Only its policy can be exported.")
    return router.network


def _actions(router: Router, moves: Ints) -> Sheet:
    network, states = router.network, np.flatnonzero(moves >= 0)
    assert network.actions
    columns = {
        "state": named(network.nodes, states),
        "action": moves[states] % len(network.actions) + network.actions.start,
        "value": router.solution.value[states],
    }
    return Sheet(len(states), columns, points(states))


def _other_turns(router: Router, moves: Ints) -> tuple[Ints, Ints, Floats]:
    """The edges after which the policy leaves a node another way, that way, and its cost."""
    network, (_, best) = router.network, router.solution
    arrivals = np.unique(network.banned[:, 0]).astype(np.int64)
    states = network.layout.arrival[arrivals]
    turns = np.full(len(states), -1)
    acting = best[states] != NO_PAIR
    turns[acting] = network.layout.edge[best[states[acting]]]
    other = network.usable[arrivals] & (turns != moves[network.head[arrivals]])
    costs = -router.model().evaluate(best)[states[other]] if other.any() else np.zeros(0)
    return arrivals[other], turns[other], costs


def _move(network: Network, edges: Ints, suffix: str = "") -> dict[str, Column]:
    heads = np.where(edges >= 0, network.head[edges].astype(np.int32), -1)
    return {
        f"edge{suffix}": named(network.edges, edges),
        f"next_node{suffix}": named(network.nodes, heads),
    }


def _ends(network: Network, edges: Ints) -> dict[str, Column]:
    return {
        "edge": named(network.edges, edges),
        "from": named(network.nodes, network.tail[edges]),
        "to": named(network.nodes, network.head[edges]),
    }


def _labels(network: Network, edges: Ints) -> dict[str, Column]:
    details = network.details
    return {key: joined(details[key], edges) for key in ("name", "way") if key in details}

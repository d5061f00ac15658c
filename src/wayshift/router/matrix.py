"""Costs between many places, which may lie partway along roads."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, offsets, spans
from wayshift.core.errors import InputError
from wayshift.core.heap import new_heap
from wayshift.core.limits import MAX_MATRIX_CELLS
from wayshift.core.threads import share_out
from wayshift.network.network import Network
from wayshift.planning.ends import Ends
from wayshift.planning.partway import Links, Partway, Path, entering, leaving, within_an_edge
from wayshift.planning.planner import Planner
from wayshift.planning.time_dependent import earliest_arrivals
from wayshift.router.departure import Departure, When, departure_at, network_at
from wayshift.router.live import LiveState
from wayshift.router.places import find_ends, node_named
from wayshift.router.timed import journey_along, roads_from

_STATES_A_THREAD = 20_000  # that timed searches may reach before a second thread pays
_ROWS_AT_ONCE = 64  # of a timed matrix in each thread, between which Ctrl-C is heard


class Spots(NamedTuple):
    nodes: Ints  # by place; -1 if it is partway along a road
    partway: dict[int, Partway]  # by place
    named: bool  # every place was given as a node id

    def within(self, usable: Flags) -> "Spots":
        return self._replace(partway={at: s.within(usable) for at, s in self.partway.items()})


def matrix_between(
    state: LiveState, origins: Iterable[Any], targets: Iterable[Any] | None, depart: When | None
) -> Floats:
    """As `Router.matrix`."""
    network, belief, starts = state.task.network, state.belief, _listed(origins, "origins")
    ends = starts if targets is None else _listed(targets, "destinations")
    check_size(len(starts), len(ends))
    then = network_at(network, belief, depart)
    rows = _find_spots(then, starts, "origin")
    # A point may snap elsewhere as a destination: beside a one-way road into the map, say.
    columns = rows if targets is None and rows.named else _find_spots(then, ends, "goal")
    time = None if depart is None else departure_at(network, belief, depart)
    costs = _cost_matrix(state, rows, columns, time)
    return staying_free(costs) if targets is None else costs


def check_size(origins: int, destinations: int) -> None:
    if origins * destinations > MAX_MATRIX_CELLS:
        raise InputError(
            f"A matrix of {origins:,} by {destinations:,} is over the limit of "
            f"{MAX_MATRIX_CELLS:,} cells. Ask for part of the origins at a time."
        )


def _listed(places: Iterable[Any], what: str) -> list[Any]:
    if isinstance(places, str | bytes) or not isinstance(places, Iterable):
        raise InputError(f"The {what} must be a list of places, not {places!r}.")
    return places.tolist() if isinstance(places, np.ndarray) else list(places)


def _find_spots(network: Network, places: list[Any], role: str) -> Spots:
    nodes = np.array([node_named(network, place) for place in places], np.int64)
    spots = Spots(nodes, {}, bool((nodes >= 0).all()))
    if others := np.flatnonzero(spots.nodes < 0).tolist():
        ends = find_ends(network, [places[at] for at in others], role)
        for at, (spot, _) in zip(others, ends, strict=True):
            if isinstance(spot, Partway):
                spots.partway[at] = spot
            else:
                spots.nodes[at] = spot
    return spots


def _cost_matrix(
    state: LiveState, origins: Spots, targets: Spots, depart: Departure | None
) -> Floats:
    """By the estimates as things stand, or for trips that all set out at `depart`."""
    if not len(origins.nodes) or not len(targets.nodes):
        return np.empty((len(origins.nodes), len(targets.nodes)))
    if depart:
        return _timed(state, origins, targets, depart)
    if state.base.slippery:
        values = (state.model(goal).solution.value for goal in targets.nodes.tolist())
        return np.column_stack([0.0 - value[origins.nodes] for value in values])
    planner, mean = state.planner, state.belief.mean
    ends = (links.as_ends(first, mean) for first, links in _both_linked(planner, origins, targets))
    costs = planner.matrix(*ends)
    for row, column, path in _direct(origins, targets):
        costs[row, column] = min(costs[row, column], path.cost(mean))
    return costs


def staying_free(costs: Floats) -> Floats:
    """A square matrix, in which a place that snapped to two spots costs nothing to stay at."""
    np.fill_diagonal(costs, np.where(np.isfinite(costs.diagonal()), 0.0, np.inf))
    return costs


def _both_linked(planner: Planner, origins: Spots, targets: Spots) -> Iterator[tuple[Ints, Links]]:
    yield _linked(planner.network, planner.nodes[0], origins, leaving)
    yield _linked(planner.network, planner.nodes[1], targets, entering)


def _linked(network: Network, of_nodes: Ends, spots: Spots, link: Any) -> tuple[Ints, Links]:
    """The links of all the places, and where those of each begin."""
    plain = np.flatnonzero(spots.nodes >= 0)
    owner, at = spans(of_nodes.first, spots.nodes[plain])
    owners, parts = [plain[owner]], [Links.at(of_nodes.state[at])]
    for place, spot in spots.partway.items():
        parts.append(link(network.layout, spot))
        owners.append(np.full(len(parts[-1].state), place))
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    links = Links(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))
    return offsets(np.bincount(owner, minlength=len(spots.nodes))), links


def _direct(origins: Spots, targets: Spots) -> Iterator[tuple[int, int, Path]]:
    """The ways that stay on one edge."""
    if not origins.partway or not targets.partway:
        return
    sides = origins.partway, targets.partway
    rows, columns = (np.repeat([*side], [len(s.edges) for s in side.values()]) for side in sides)
    start, end = (Partway(*map(np.concatenate, zip(*s.values(), strict=True))) for s in sides)
    ours, theirs, shares = within_an_edge(start, end)
    paths = map(Path, start.edges[ours, None], shares[:, None])
    yield from zip(rows[ours].tolist(), columns[theirs].tolist(), paths, strict=True)


def _timed(state: LiveState, origins: Spots, targets: Spots, depart: Departure) -> Floats:
    """One search from each origin: a trip meets each edge at a time of its own."""
    network, time, rows = state.task.network, depart.time, len(origins.nodes)
    usable, roads = roads_from(network, state.belief, depart)
    origins, targets = origins.within(usable), targets.within(usable)
    start, end = _both_linked(state.planner, origins, targets)
    states, seconds = len(network.layout.node), np.empty((rows, len(end[0]) - 1))
    wanted = np.bincount(end[1].state, minlength=states) > 0

    def work(begin: int, stop: int) -> None:
        room = np.empty(states), np.empty(states, np.int64), new_heap(states)
        for row in range(done + begin, done + stop):
            own = Links(*(column[start[0][row] : start[0][row + 1]] for column in start[1]))
            earliest_arrivals(
                network.layout, usable, roads, own, *end, wanted, time, *room, seconds[row]
            )

    for done in range(0, rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, rows - done)
        share_out(work, count, count * states // _STATES_A_THREAD)
    costs = np.divide(seconds, roads.unit, out=seconds)
    for row, column, path in _direct(origins, targets):
        if journey := journey_along(roads, path, time):
            costs[row, column] = min(costs[row, column], journey.total)
    return costs

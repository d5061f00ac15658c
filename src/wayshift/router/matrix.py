"""Costs between many places, which may lie partway along roads."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, offsets, spans
from wayshift.core.errors import InputError
from wayshift.core.heap import new_heap
from wayshift.core.limits import MAX_MATRIX_CELLS
from wayshift.core.threads import share_out
from wayshift.core.units import DAY
from wayshift.costs.model import CostModel
from wayshift.network.network import Network
from wayshift.planning.ends import Ends
from wayshift.planning.partway import Links, Partway, Path, Spot, entering, leaving, within_an_edge
from wayshift.planning.time_dependent import earliest_arrivals
from wayshift.router.departure import Departure, When, departure_at, network_at
from wayshift.router.live import LiveState
from wayshift.router.places import find_ends, node_named
from wayshift.router.timed import journey_along, quickest_journey

_STATES_A_THREAD = 20_000  # that timed searches may reach before a second thread pays
_ROWS_AT_ONCE = 64  # of a timed matrix in each thread, between which Ctrl-C is heard


class Spots(NamedTuple):
    nodes: Ints  # by place; -1 if it is partway along a road
    partway: dict[int, Partway]  # by place
    named: bool  # every place was given as a node id

    def within(self, usable: Flags) -> "Spots":
        return self._replace(partway={at: s.within(usable) for at, s in self.partway.items()})

    def spot(self, place: int) -> Spot:
        return self.partway[place] if place in self.partway else int(self.nodes[place])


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
    costs = _cost_matrix(state, then, rows, columns, time)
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
    state: LiveState, network: Network, origins: Spots, targets: Spots, depart: Departure | None
) -> Floats:
    """By the estimates as things stand, or for trips that all set out at `depart`.

    `network` is as it stands at that time.
    """
    timetable, belief = network.timetable, state.belief
    if not (depart and depart.moment and timetable):
        return _unchanging(state, network, origins, targets, depart and depart.time)

    def costs_without(shut: Flags) -> Floats:
        return _unchanging(state, network.with_shut(shut), origins, targets, depart.time)

    free = costs_without(np.zeros(len(network.edges), bool))
    span = min(2 * free.max(where=np.isfinite(free), initial=0) * belief.seconds + 3600, 7 * DAY)
    end = depart.moment + timedelta(seconds=span)
    always, ever = (
        timetable.closed(depart.moment, end)[0],
        timetable.ever_closed(depart.moment, end),
    )
    costs = costs_without(ever) if ever.any() else free
    least = costs if np.array_equal(always, ever) else costs_without(always)
    # A trip needs a search of its own only if a window that opens or shuts meanwhile matters to it.
    contested = (least < costs) | (np.isfinite(costs) & (costs * belief.seconds > span))
    for row, column in np.argwhere(contested).tolist():
        ends = origins.spot(row), targets.spot(column)
        journey = quickest_journey(network, belief, *ends, depart)[0]
        costs[row, column] = journey.costs.sum() if journey else np.inf
    return costs


def _unchanging(
    state: LiveState, network: Network, origins: Spots, targets: Spots, time: float | None
) -> Floats:
    """With the same edges closed throughout."""
    if not len(origins.nodes) or not len(targets.nodes):
        return np.empty((len(origins.nodes), len(targets.nodes)))
    planner, belief = state.planner, state.belief
    if state.base.slippery and time is None:
        values = (state.model(goal).solution.value for goal in targets.nodes.tolist())
        return np.column_stack([0.0 - value[origins.nodes] for value in values])
    if time is not None:
        origins, targets = origins.within(network.usable), targets.within(network.usable)
    start = _linked(planner.network, planner.nodes[0], origins, leaving)
    end = _linked(planner.network, planner.nodes[1], targets, entering)
    if time is None:
        costs = planner.matrix(
            *(links.as_ends(first, belief.mean) for first, links in (start, end))
        )
    else:
        costs = _timed(network, belief, start, end, time)
    for row, column, path in _direct(origins, targets):
        timed = time is not None and journey_along(belief.forecast(), belief.seconds, path, time)
        cost = timed.costs.sum() if timed else path.cost(belief.mean)
        costs[row, column] = min(costs[row, column], cost)
    return costs


def staying_free(costs: Floats) -> Floats:
    """A square matrix, in which a place that snapped to two spots costs nothing to stay at."""
    np.fill_diagonal(costs, np.where(np.isfinite(costs.diagonal()), 0.0, np.inf))
    return costs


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


def _timed(
    network: Network,
    belief: CostModel,
    start: tuple[Ints, Links],
    end: tuple[Ints, Links],
    time: float,
) -> Floats:
    """One search from each origin: a trip meets each edge at a time of its own."""
    rows = len(start[0]) - 1
    roads = network.layout, network.usable, belief.forecast(), belief.seconds
    states, seconds = len(network.layout.node), np.empty((rows, len(end[0]) - 1))
    wanted = np.bincount(end[1].state, minlength=states) > 0

    def work(begin: int, stop: int) -> None:
        room = np.empty(states), np.empty(states, np.int64), new_heap(states)
        for row in range(done + begin, done + stop):
            own = Links(*(column[start[0][row] : start[0][row + 1]] for column in start[1]))
            earliest_arrivals(*roads, own, *end, wanted, time, *room, seconds[row])

    for done in range(0, rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, rows - done)
        share_out(work, count, count * states // _STATES_A_THREAD)
    return np.divide(seconds, belief.seconds, out=seconds)

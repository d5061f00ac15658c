"""The rows of a report's tables."""

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.wording import amount, counted, percent
from wayshift.network.ids import spell
from wayshift.reporting.difference import Difference
from wayshift.reporting.findings import Cell
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.origins import Origins
from wayshift.reporting.sites import Site

ROWS = 100
_CROWD = 2_000  # with more affected origins, the worst would all be neighbours
_SQUARES = 40  # to a side of the affected area
_TITLES = {"closed": "Closed", "opened": "Opened", "timed": "Closed at set times"}


def site_row(change: Difference, site: Site, names: Gazetteer) -> list[Cell]:
    """What happened, where, to how much, and the cost of its edges before and after."""
    count = len(site.nodes) or len(site.edges)
    size = Cell(counted(count, names.node_noun if len(site.nodes) else names.edge_noun), count)
    if site.kind in _TITLES:
        return [Cell(_TITLES[site.kind]), Cell(site.where), size, Cell("", 0)]
    old, new = (float(costs[site.edges].mean()) for costs in change.costs)
    found = f"Believed {'dearer' if new > old else 'cheaper'}"
    cost = Cell(f"{amount(old)} \N{RIGHTWARDS ARROW} {amount(new, change.after.unit)}", new - old)
    return [Cell("Cost set" if site.kind == "repriced" else found), Cell(site.where), size, cost]


def worst_origins(origins: Origins, geometry: MapGeometry | None) -> tuple[Ints, bool]:
    """The origins to list, and whether neighbours were passed over."""
    lost = np.flatnonzero(origins.affected & np.isinf(origins.new))
    moved = np.flatnonzero(origins.affected & np.isfinite(origins.new))
    moved = _by_harm(moved, np.nan_to_num(origins.extra[moved]))
    spread = geometry is not None and len(lost) + len(moved) > _CROWD
    if geometry and spread:
        lost, moved = _apart(lost, geometry.xy), _apart(moved, geometry.xy)
    return _leading(lost, moved), spread


def worst_pairs(change: Difference) -> Ints:
    """In a mere sample of pairs, one stands for all that a place has lost."""
    assert change.trips
    trips, order = change.trips, change.trips.worst_first()
    lost, moved = order[trips.cut_off[order]], order[~trips.cut_off[order]]
    if not change.has_demand:
        lost = lost[np.unique(change.stranded[lost], return_index=True)[1]]
    return _leading(lost, _by_harm(moved, trips.delays[moved]))


def _by_harm(items: Ints, extra: Floats) -> Ints:
    """The largest rise first or, after a change for the better, the largest gain."""
    gains = len(extra) and extra.max() < -0.1 * extra.min()
    return items[np.argsort(extra if gains else -extra, kind="stable")]


def _leading(lost: Ints, moved: Ints) -> Ints:
    """Those left with no route lead, but fill at most half the rows if others are affected too."""
    lost = lost[: max(ROWS // 2, ROWS - len(moved))]
    return np.concatenate([lost, moved[: ROWS - len(lost)]])


def _apart(nodes: Ints, xy: Floats) -> Ints:
    """The first of `nodes` in each square of the area they cover."""
    if not len(nodes):
        return nodes
    points = xy[nodes] - xy[nodes].min(axis=0)
    square = (points * (_SQUARES / (points.max() or 1.0))).astype(int) @ (1, _SQUARES + 1)
    return nodes[np.sort(np.unique(square, return_index=True)[1])]


def origin_row(origins: Origins, node: int, names: Gazetteer) -> list[Cell]:
    """Its id, its streets, its cost before and after, the difference, and that as a share."""
    old, new, extra = origins.old[node], origins.new[node], origins.extra[node]
    loss = "cut off" if origins.cut_off[node] else "not learnt"
    share = Cell("", 0)
    if old and np.isfinite(extra):
        share = Cell(percent(extra / abs(old), True), extra / abs(old))
    place = Cell(spell(names.network.nodes[node])), Cell(names.junction(node))
    return [*place, *_costs(old, new, loss), share]


def pair_row(change: Difference, at: int, names: Gazetteer) -> list[Cell]:
    """Its ends, its trips, one trip's cost before and after, the difference, and their delay."""
    assert change.trips
    origin, destination, trips = (column[at] for column in change.flows)
    *costs, extra = _costs(change.trips.before[at], change.trips.after[at], "cut off")
    total = trips * (extra.order or 0.0) if extra.text else extra.order
    delay = Cell(extra.text and amount(total or 0.0, signed=True), total)
    ends = (Cell(_end(node, names)) for node in (origin, destination))
    return [*ends, Cell(amount(trips), trips), *costs, extra, delay]


def _end(node: int, names: Gazetteer) -> str:
    name, streets = spell(names.network.nodes[node]), names.junction(node)
    return f"{name} ({streets})" if streets else name


def _costs(old: float, new: float, loss: str) -> list[Cell]:
    had, has = np.isfinite(old), np.isfinite(new)
    extra = Cell("", -np.inf if has else np.inf)
    return [
        Cell(amount(old) if had else "no route", old),
        Cell(amount(new) if has else loss, new),
        Cell(amount(new - old, signed=True), new - old) if had and has else extra,
    ]

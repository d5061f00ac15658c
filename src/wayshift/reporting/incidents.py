"""The incidents and the shifts in cost that a router's dated observations show."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.wording import counted, percent
from wayshift.costs.findings import ChangePoint, change_points
from wayshift.costs.model import CostModel
from wayshift.costs.state import disturbed_chance
from wayshift.reporting.findings import Cell
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.sites import Site, find_sites

_CLEAR = 0.9  # the probability from which an incident counts as found
_SERIOUS = 10.0  # usual traversals that a past one must have cost; one outlier seldom does


@dataclass(frozen=True, eq=False)
class Incidents:
    sites: list[Site]  # those of the last rows
    rows: list[list[Cell]]  # what, where, when, and the change in cost
    others: int


def under_way(model: CostModel) -> Ints:
    """The edges that are more likely than not held up at the model's present, the worst first."""
    if model.timeline is None or model.now == -np.inf:
        return np.zeros(0, np.int64)
    states = model.states.view(np.recarray)
    found = states.short + states.long + states.lasting > _CLEAR
    edges = np.flatnonzero(found & (states.disturbed > states.level) & (states.time > -np.inf))
    chance = disturbed_chance.py_func  # type: ignore[attr-defined]
    still = [chance(s, model.prior, abs(model.now - s.time)) > 0.5 for s in states[edges]]
    edges = edges[np.array(still, bool)]
    return edges[np.argsort((states.level - states.disturbed)[edges], kind="stable")]


def incidents(model: CostModel, names: Gazetteer) -> Incidents | None:
    """Lasting shifts, then incidents under way, then those that are over. None with no dates."""
    if model.timeline is None or not model.timeline.calendar:
        return None
    states, present = model.states, under_way(model)
    # One very slow trip counts against every edge of its path, so an edge needs rows of its own.
    observed = np.diff(model.timeline.rows.first) > 0
    past = np.setdiff1d(np.flatnonzero(observed & (states["worst"] >= _SERIOUS)), present)
    past = past[np.argsort(-states["worst"][past], kind="stable")]
    now, over = find_sites(names, "incident", present), find_sites(names, "past", past)
    rows = []
    for point in change_points(model):
        where = "the whole network" if point.edges is None else counted(point.edges, "edge")
        rows.append(_row("Shift in costs", where, "from", point))
    for site in now.listed:
        own = states[site.edges]
        seen = ChangePoint(own["time"].max(), np.mean(own["disturbed"] - own["level"]), None)
        rows.append(_row("Incident under way", site.where, "last seen", seen))
    for site in over.listed:
        lost = float(states["worst"][site.edges].max())
        size = Cell(f"{lost:,.0f} traversals", lost)
        rows.append([Cell("Past incident"), Cell(site.where), Cell("not kept", 0), size])
    return Incidents(now.listed + over.listed, rows, now.others + over.others)


def _row(what: str, where: str, since: str, point: ChangePoint) -> list[Cell]:
    size = float(np.expm1(point.shift))
    when = Cell(f"{since} {point.when:%a %Y-%m-%d %H:%M}", point.time)
    return [Cell(what), Cell(where), when, Cell(percent(round(size, 2), signed=True), size)]

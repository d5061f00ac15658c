"""The incidents and the shifts in cost that a router's dated observations show."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.wording import counted, percent
from wayshift.costs.findings import ChangePoint, change_points
from wayshift.costs.incidents import past_incidents, slowest_moment, under_way
from wayshift.costs.model import CostModel
from wayshift.reporting.findings import Cell
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.sites import Site, find_sites


@dataclass(frozen=True, eq=False)
class Incidents:
    sites: list[Site]  # those of the last rows
    rows: list[list[Cell]]  # what, where, when, and the change in cost
    others: int
    past: list[tuple[Site, float]]  # those that are over, each with the time of its slowest row

    def passed_since(self, time: float) -> list[Site]:
        """The past incidents that were at their slowest after this time."""
        return [site for site, slowest in self.past if slowest > time]


def incidents(model: CostModel, names: Gazetteer) -> Incidents | None:
    """Lasting shifts, then incidents under way, then those that are over. None with no dates."""
    if model.timeline is None or not model.timeline.calendar:
        return None
    states, present = model.states, under_way(model)
    past = past_incidents(model)
    past = past[~np.isin(past, present)]
    now, over = find_sites(names, "incident", present), find_sites(names, "past", past)
    rows, dated = [], []
    for point in change_points(model):
        where = "the whole network" if point.edges is None else counted(point.edges, "edge")
        rows.append(_row("Shift in costs", where, "from", point))
    for site in now.listed:
        own = states[site.edges]
        seen = ChangePoint(own["time"].max(), np.mean(own["disturbed"] - own["level"]), None)
        rows.append(_row("Incident under way", site.where, "last seen", seen))
    for site in over.listed:
        worst = int(site.edges[states["worst"][site.edges].argmax()])
        slowest = slowest_moment(model, worst)
        rows.append(_row("Past incident", site.where, "slowest", slowest))
        dated.append((site, slowest.time))
    return Incidents(now.listed + over.listed, rows, now.others + over.others, dated)


def _row(what: str, where: str, since: str, point: ChangePoint) -> list[Cell]:
    size = float(np.expm1(point.shift))
    when = Cell(f"{since} {point.when:%a %Y-%m-%d %H:%M}", point.time)
    return [Cell(what), Cell(where), when, Cell(percent(round(size, 2), signed=True), size)]

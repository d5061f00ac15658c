"""`report`: the page that shows a change."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.files import PathLike
from wayshift.core.wording import amount
from wayshift.network.ids import spell
from wayshift.planning.demand import Demand
from wayshift.reporting import findings, layers, rows
from wayshift.reporting.difference import Difference
from wayshift.reporting.html import page_data
from wayshift.reporting.html.page import Page, render, svg
from wayshift.reporting.html.route_data import route_data
from wayshift.reporting.html.subnetwork import Subnetwork
from wayshift.reporting.incidents import incidents
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.naming import Gazetteer
from wayshift.reporting.plots.curves import Curve, plot_curves, rows_of
from wayshift.reporting.sites import Site, changed_items, find_sites
from wayshift.reporting.speeds import speed_view
from wayshift.router.router import Router
from wayshift.router.trip_effects import FIXED_COSTS


def report(
    before: Router,
    after: Router,
    path: PathLike | None = None,
    *,
    demand: Demand | None = None,
    curves: Mapping[str, Curve] | None = None,
    water: Sequence[Floats] = (),
) -> Page:
    """One page that shows how routes changed, and works offline. It is written to `path`, if any.

    The figures weigh by `demand`, or by that of `after`.
    `curves` names runs to plot in place of the recovery curve of `after`. `water` holds outlines
    to draw under the streets, each as rows of (x, y) in the network's coordinates.
    """
    change = Difference(before, after, demand)
    names = Gazetteer(change.network)
    geometry = None if change.network.actions else MapGeometry.of(change.network)
    items = {kind: both for kind, both in changed_items(change).items() if any(map(len, both))}
    by_kind = {kind: find_sites(names, kind, *both) for kind, both in items.items()}
    sites = [site for each in by_kind.values() for site in each.listed]
    found = incidents(after.belief, names)
    passed = found.passed_since(before.belief.now) if found else []
    tables, listed = _worst_hit(change, geometry, names)
    drawn: dict[str, Any] = {"shown": None}
    if geometry:
        shown = Subnetwork(change, geometry, listed)
        drawn = _map(shown, names, listed, water, sites, found.sites if found else [])
    return render(
        "change.html",
        path,
        change=change,
        names=names,
        goal=spell(after.goal) if change.origins and after.goal is not None else None,
        fixed_costs=FIXED_COSTS,
        title=findings.headline(change, by_kind, passed, names),
        figures=findings.figures(change),
        sites=[rows.site_row(change, site, names) for site in sites],
        more_sites=sum(each.others for each in by_kind.values()),
        incidents=found,
        chart=_chart(curves or {after.summary.method: after}),
        colours=layers,
        amount=amount,
        legend_entries=layers.legend_entries,
        **tables,
        **drawn,
    )


def _worst_hit(
    change: Difference, geometry: MapGeometry | None, names: Gazetteer
) -> tuple[dict[str, Any], Ints]:
    """The tables' rows, and the origins or else the pairs whose rows lead to the map."""
    tables: dict[str, Any] = {}
    if change.trips:
        listed = rows.worst_pairs(change)
        tables["pairs"] = [rows.pair_row(change, at, names) for at in listed]
    if change.origins:
        listed, tables["spread"] = rows.worst_origins(change.origins, geometry)
        tables["origins"] = [rows.origin_row(change.origins, node, names) for node in listed]
    return tables, listed


def _map(
    shown: Subnetwork,
    names: Gazetteer,
    listed: Ints,
    water: Sequence[Floats],
    sites: list[Site],
    jams: list[Site],
) -> dict[str, Any]:
    change, edges = shown.change, page_data.speed_edges(shown)
    speeds = speed_view(change, shown.geometry, edges)
    focus = [site.touched(change.network) for site in sites]
    if change.origins:
        focus.append(np.flatnonzero(change.origins.affected))
    elif change.trips:
        focus.append(change.flows.origin[change.trips.affected])
    nodes = np.concatenate(focus)
    data = page_data.map_data(shown, names, water) | {
        "routes": route_data(shown, listed),
        "speeds": speeds and page_data.speed_data(shown, speeds, edges),
        "sites": [page_data.pin(shown, site) for site in sites],
        "incidents": [page_data.pin(shown, site) for site in jams],
        "focus": shown.box(nodes) if len(nodes) else None,
    }
    # Incidents are pinned on the speeds, so those come first if there is no change to show.
    opens = "speeds" if jams and not len(nodes) else "change"
    return {"shown": shown, "speeds": speeds, "data": data, "opens": opens}


def _chart(curves: Mapping[str, Curve]) -> str | None:
    from matplotlib.figure import Figure

    if all((~np.isnan(rows_of(each)[:, 1:])).any(axis=1).sum() < 2 for each in curves.values()):
        return None
    figure = Figure(figsize=(5.2, 3.3), layout="constrained")
    plot_curves(curves, ax=figure.subplots())
    return svg(figure)

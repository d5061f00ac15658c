"""`wayshift export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.console import note
from wayshift.cli.options import Destination, Model, node_at
from wayshift.cli.saving import check_export
from wayshift.errors import InputError


class What(StrEnum):
    policy = "policy"
    costs = "costs"
    routes = "routes"
    affected = "affected"


_Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .geojson file to write.")
]
_What = Annotated[
    What | None, typer.Option(help="Default: policy, or what --from or --before implies.")
]
_Origins = Annotated[
    list[str] | None,
    typer.Option("--from", metavar="PLACE", help="Export the route from here. May be repeated."),
]
_Before = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="Export the origins affected since this model.")
]


def command(
    model: Model,
    output: _Output,
    what: _What = None,
    origins: _Origins = None,
    destination: Destination = None,
    before: _Before = None,
) -> None:
    """Write a policy, routes, edge costs or affected origins."""
    what = what or (What.routes if origins else What.affected if before else What.policy)
    for flag, value, kind in (
        ("--from", origins, What.routes),
        ("--before", before, What.affected),
    ):
        if bool(value) != (what is kind):
            raise InputError(f"{flag} and --what {kind} go together.")
    if destination and not origins:
        raise InputError("--to needs --from.")

    from wayshift.cli.progress import Progress
    from wayshift.reporting import exports
    from wayshift.router.store import load

    with Progress("Exporting"):
        router = load(model)
        network = router.network
        check_export(output, network, [model, before])
        if origins:
            goal = node_at(network, destination, "goal")
            routes = [router.route(node_at(network, place, "origin"), goal) for place in origins]
            exports.export_routes(router, routes, output)
        elif before:
            exports.export_affected(load(before), router, output)
        elif what is What.costs:
            exports.export_costs(router, output)
        else:
            exports.export_policy(router, output)
    if output.suffix.lower().endswith("json") and not network.about.geographic:
        note("The coordinates are the map's own, not longitudes and latitudes.")

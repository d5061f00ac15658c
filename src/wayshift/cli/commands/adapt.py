"""`wayshift adapt`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayshift.cli.change_options import ChangeOptions
from wayshift.cli.method_options import MethodOptions
from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Force, Json, Model, Output, files_in, node_at, refuse
from wayshift.cli.saving import check_distinct, check_export, check_model_output, train_and_save
from wayshift.cli.world_options import GymOptions, WorldOptions, network_of
from wayshift.core.errors import InputError
from wayshift.core.files import check_suffix

if TYPE_CHECKING:
    from wayshift.network.network import Network
    from wayshift.router.router import Router

_Network = Annotated[
    str | None,
    typer.Option("--network", metavar="NETWORK", help="The network as it is now, or gym:NAME."),
]
_Goal = Annotated[str | None, typer.Option(metavar="PLACE", help="A new goal.")]
_Reuse = Annotated[
    list[Path] | None,
    typer.Option(metavar="MODEL", help="Another model for a reuse method. May be repeated."),
]
_Affected = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the affected origins or pairs: .csv or .geojson."),
]
_Report = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write an HTML page that shows the change.")
]


def command(
    model: Model,
    *,
    output: Output,
    name: _Network = None,
    goal: _Goal = None,
    reuse: _Reuse = None,
    affected: _Affected = None,
    report: _Report = None,
    force: Force = False,
    as_json: Json = False,
    changing: ChangeOptions,
    training: MethodOptions,
    experience: WorldOptions,
    environment: GymOptions,
    reading: NetworkOptions,
) -> None:
    """Repair a model's routes after a change.

    With no source of experience, it works from the model's own estimates and takes no samples.
    """
    sources = [name, *(reuse or ()), *files_in(reading, experience, changing, training)]
    check_model_output(output, sources, force)
    check_distinct(output, affected, report)

    from wayshift.cli.printing import print_summary
    from wayshift.cli.progress import Progress
    from wayshift.methods.learning import adapt
    from wayshift.router.router import load

    method = training.chosen()
    with Progress("Reading") as progress:
        routers = [load(path) for path in (model, *(reuse or ()))]
        before = routers[0]
        world = environment.world(name, reading, experience, changing) or experience.world(
            _changed(before, name, reading, changing), name, reading.encoding, before
        )
        target = node_at(network_of(world), goal, "goal")
        keywords = training.keywords(network_of(world), progress, reading.encoding)
        _check_kinds(network_of(world), affected, report)
        for path in filter(None, (affected, report)):
            check_export(path, before.network, sources, force)
        progress.stage("Adapting")
        router = train_and_save(
            lambda: adapt(routers, world, method, goal=target, **keywords), output
        )
    print_summary(router, as_json, before)
    with Progress("Writing"):
        _write_accounts(before, router, affected, report)


def _changed(
    before: "Router", name: str | None, reading: NetworkOptions, changing: ChangeOptions
) -> "Network":
    if before.network.actions:
        raise InputError("The model has no map. Give its environment: --network gym:NAME.")
    if name is None:
        refuse(replace(reading, encoding=None), "only with --network")
    network = before.network if name is None else reading.network(name, before.network)
    return changing.applied(network, reading.encoding)


def _check_kinds(network: "Network", affected: Path | None, report: Path | None) -> None:
    if report:
        check_suffix(report, ".html", ".htm")
    if affected and network.actions:
        raise InputError("--affected needs a map.")
    if affected:
        from wayshift.reporting.export.sheets import is_geojson

        is_geojson(affected, network)


def _write_accounts(
    before: "Router", after: "Router", affected: Path | None, page: Path | None
) -> None:
    if affected:
        from wayshift.reporting.export.tables import export_affected

        export_affected(before, after, affected)
    if page:
        from wayshift.reporting.html.change_page import report

        report(before, after, page)

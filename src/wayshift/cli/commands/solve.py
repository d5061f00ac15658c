"""`wayshift solve`."""

from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.change_options import ChangeOptions
from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Force, Goal, Json, NetworkName, files_in, given, node_at, place_at
from wayshift.cli.saving import check_model_output
from wayshift.cli.world_options import GymOptions, TruthOptions, network_of

_Origin = Annotated[
    str | None, typer.Option("--from", metavar="PLACE", help="Print the route from here.")
]
_Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the result as a model.")
]


def command(
    name: NetworkName,
    *,
    goal: Goal = None,
    origin: _Origin = None,
    output: _Output = None,
    force: Force = False,
    as_json: Json = False,
    changing: ChangeOptions,
    truth: TruthOptions,
    environment: GymOptions,
    reading: NetworkOptions,
) -> None:
    """Find the exact optimum where all costs are known.

    The costs are the nominal ones, or those of --true-costs.
    """
    if output:
        check_model_output(output, [name, *files_in(reading, truth, changing)], force)

    from wayshift.cli.printing import print_route, print_solution
    from wayshift.cli.progress import Progress
    from wayshift.methods.learning import solve

    with Progress("Reading") as progress:
        world = environment.world(name, reading, truth, changing)
        network = network_of(world or changing.applied(reading.network(name), reading.encoding))
        world = world or (truth.world(network, reading.encoding) if given(truth) else None)
        # A route can end partway along a road, but a policy leads to a node.
        end = place_at(network, goal, "goal") if origin else None
        target = end.node if end and not (output and end.along) else node_at(network, goal, "goal")
        start = place_at(network, origin, "origin")
        progress.stage("Solving")
        router = solve(world or network, target)
        if output:
            router.save(output)
    if start is None:
        print_solution(router, as_json)
    else:
        print_route(router.route(start, end), network, as_json, exact=True)

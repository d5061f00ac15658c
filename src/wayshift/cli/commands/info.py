"""`wayshift info`."""

from typing import Annotated

import typer

from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Json, refuse
from wayshift.cli.world_options import GymOptions, network_of

_Name = Annotated[
    str, typer.Argument(metavar="NETWORK", help="A network file, gym:NAME, or a .npz model.")
]


def command(
    name: _Name, *, as_json: Json = False, environment: GymOptions, reading: NetworkOptions
) -> None:
    """Describe a network or a model.

    It says what was read, and what was dropped or assumed on the way.
    """
    from wayshift.cli.describing import print_description
    from wayshift.cli.progress import Progress
    from wayshift.core.remarks import hearing
    from wayshift.router.router import load

    with Progress("Reading"), hearing(None):
        world, router = environment.world(name, reading), None
        if name.lower().endswith(".npz"):
            refuse(reading, "to a network, not to a model")
            router = load(name)
        network = router.network if router else network_of(world or reading.network(name))
    print_description(network, router, as_json)

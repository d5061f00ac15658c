"""`wayshift learn`."""

from wayshift.cli.method_options import MethodOptions
from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Force, Goal, Json, NetworkName, Output, files_in, node_at
from wayshift.cli.saving import check_model_output, train_and_save
from wayshift.cli.world_options import GymOptions, WorldOptions, network_of


def command(
    name: NetworkName,
    *,
    output: Output,
    goal: Goal = None,
    force: Force = False,
    as_json: Json = False,
    training: MethodOptions,
    experience: WorldOptions,
    environment: GymOptions,
    reading: NetworkOptions,
) -> None:
    """Learn routes, to a goal or between any places, and save them as a model.

    With no source of experience, the method works on the nominal costs and takes no samples.
    """
    check_model_output(output, [name, *files_in(reading, experience, training)], force)

    from wayshift.cli.printing import print_summary
    from wayshift.cli.progress import Progress
    from wayshift.methods.learning import learn

    method = training.chosen()
    with Progress("Reading") as progress:
        world = environment.world(name, reading, experience) or experience.world(
            reading.network(name), name, reading.encoding
        )
        target = node_at(network_of(world), goal, "goal")
        keywords = training.keywords(network_of(world), progress, reading.encoding)
        progress.stage("Learning")
        router = train_and_save(lambda: learn(world, target, method, **keywords), output)
    print_summary(router, as_json)

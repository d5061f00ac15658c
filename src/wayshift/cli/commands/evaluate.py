"""`wayshift evaluate`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from wayshift.cli.console import note, say, say_json
from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Force, Json, NetworkName, files_in, given, option
from wayshift.cli.saving import check_picture
from wayshift.cli.world_options import TripOptions
from wayshift.core.errors import InputError

_option = partial(option, "What is learnt from, and what is judged")


@dataclass(frozen=True)
class SplitOptions:
    since: Annotated[str | None, _option("DATE", "Leave out the rows before this.")] = None
    split: Annotated[
        str | None, _option("DATE", "Judge the rows from here on. Default: the last quarter.")
    ] = None
    until: Annotated[str | None, _option("DATE", "Leave out the rows from here on.")] = None
    sample: Annotated[int | None, _option("N", "Learn from this many rows, at random.")] = None
    seed: Annotated[int | None, _option("N", "Of that sample. Default 0.")] = None
    live: Annotated[
        bool | None, _option(None, "Also learn from each later row once it has ended.", "--live")
    ] = None


def command(
    name: NetworkName,
    *,
    plot: Annotated[
        Path | None, option("Options", "FILE", "Draw the error by day, as a .png, .svg or .pdf.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    protocol: SplitOptions,
    trips: TripOptions,
    reading: NetworkOptions,
) -> None:
    """Learn from the earlier part of a log, and judge on the later beside plain forecasts."""
    if not trips.trips:
        raise InputError("Name the log to evaluate on with --trips.")
    if plot:
        check_picture(plot, [name, *files_in(reading, trips)], force)

    from wayshift.cli.progress import Progress
    from wayshift.studies.evaluation import evaluate

    with Progress("Reading") as progress:
        network = reading.network(name)
        log = trips.world(network, reading.encoding)
        progress.stage("Evaluating")
        found = evaluate(network, log, **given(protocol))
        if plot:
            from wayshift.reporting.plots.evaluation import save_evaluation

            save_evaluation(found, plot)
    note("\n".join(found.notes))
    if as_json:
        days = found.by_day.cast({"day": str}).to_dicts()
        facts = {"unit": found.unit, "learnt": found.learnt, "split": found.split.isoformat()}
        changes = list(map(str, found.changes))
        say_json(facts | {"methods": found.table.to_dicts(), "by_day": days, "changes": changes})
    else:
        say(found)

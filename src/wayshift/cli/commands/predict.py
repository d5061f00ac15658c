"""`wayshift predict`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.console import note, say_rows
from wayshift.cli.options import At, Force, Model, columns_of, given, refuse
from wayshift.cli.saving import check_export
from wayshift.cli.world_options import TripOptions
from wayshift.core.errors import InputError

_Table = Annotated[
    Path | None,
    typer.Argument(metavar="TRIPS", help="A table of ends, paths or edges. It needs no durations."),
]
_Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or a .parquet.")
]
_Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The table's encoding, if it is not UTF-8.")
]


def command(
    model: Model,
    table: _Table = None,
    *,
    output: _Output,
    at: At = None,
    encoding: _Encoding = None,
    force: Force = False,
    trips: TripOptions,
) -> None:
    """Write a table of trips again, with each one's expected time, median and 90% range."""
    from wayshift.cli.progress import Progress
    from wayshift.reporting.export.predictions import check_predictions_name, write_predictions
    from wayshift.router.prediction import predicted, queries_of
    from wayshift.router.router import load

    if not (sources := [*filter(None, [table]), *(trips.trips or [])]):
        raise InputError("Name the table of trips to predict.")
    refuse(TripOptions(period_minutes=trips.period_minutes), "to learning, not to predict")
    check_predictions_name(output)
    with Progress("Predicting"):
        router = load(model, at)
        check_export(output, router.network, [model, *sources], force)
        plain = {k: v for k, v in given(replace(trips, trips=None)).items() if "column" not in k}
        with columns_of(trips, "trips") as columns:
            options = plain | columns | {"encoding": encoding}
            queries = queries_of(sources, router.network, router.belief, options)
        found = [predicted(router.network, router.belief, each) for each in queries]
        write_predictions([each.table for each in queries], found, output)
    for each in queries:
        note("\n".join((*map(str, each.log.skipped), *each.log.notes)))
    rows, blank = sum(map(len, found)), sum(each["median"].null_count() for each in found)
    say_rows({"predicted": f"{rows - blank:,} of {rows:,} rows", "unit": router.unit})

"""`wayshift match`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wayshift.cli.console import note, say_rows
from wayshift.cli.network_options import NetworkOptions
from wayshift.cli.options import Force, columns_of, files_in, given, option, refuse
from wayshift.cli.saving import check_export
from wayshift.reporting.own_files import is_model

_Map = Annotated[
    Path, typer.Argument(metavar="NETWORK", help="A network file, or a model for its learnt costs.")
]
_Pings = Annotated[
    list[Path], typer.Argument(metavar="PINGS...", help="CSV, Parquet or GPX files, or folders.")
]
_Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv, a .parquet or a .geojson.")
]
_option = partial(option, "Reading the pings")
_Text = str | None


@dataclass(frozen=True)
class PingOptions:
    trips_track_column: Annotated[_Text, _option("COLUMN", "Of vehicles or trips.")] = None
    trips_x_column: Annotated[_Text, _option("COLUMN", "Of x or longitudes.")] = None
    trips_y_column: Annotated[_Text, _option("COLUMN", "Of y or latitudes.")] = None
    trips_time_column: Annotated[_Text, _option("COLUMN", "Of timestamps.")] = None
    time_format: Annotated[_Text, _option("FORMAT", "As for a trip log.")] = None
    timezone: Annotated[_Text, _option("ZONE", "The zone to write times in.")] = None
    longest_wait: Annotated[
        float | None, _option("SECONDS", "Standing still for longer is a stop. Default 120.")
    ] = None


def command(
    name: _Map,
    pings: _Pings,
    *,
    output: _Output,
    force: Force = False,
    options: PingOptions,
    reading: NetworkOptions,
) -> None:
    """Match GPS pings to the roads, and write a row for each edge driven."""
    from wayshift.cli.progress import Progress
    from wayshift.reporting.export.matches import Matches, check_matches_name
    from wayshift.router.router import load

    check_matches_name(output)
    with Progress("Matching"):
        if router := load(name) if is_model(name) else None:
            refuse(replace(reading, encoding=None), "to a network file, not to a model")
        network = router.network if router else reading.network(name)
        check_export(output, network, [name, *pings, *files_in(reading)], force)
        plain = {key: value for key, value in given(options).items() if "column" not in key}
        with columns_of(options, "trips") as columns:
            found = Matches.of(
                router or network, pings, encoding=reading.encoding, **plain, **columns
            )
        found.write(output)
    note("\n".join(found.notes))
    rows = found.rows
    say_rows(
        {
            "vehicles": f"{rows['vehicle'].n_unique():,}",
            "rows": f"{len(rows):,}",
            "edges driven": f"{rows['edge'].n_unique():,} of {len(network.edges):,}",
        }
    )

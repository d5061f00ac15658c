"""OSRM's segment speed file as a log: rows of `from node,to node,km/h`, with no header."""

from os import PathLike
from pathlib import Path
from typing import Any

from wayshift.formats.changes.osrm import open_speed_file
from wayshift.formats.source import naming
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.log import Log
from wayshift.formats.trips.read import Reader
from wayshift.network.network import Network


def is_osrm_speeds(source: Any, network: Network, options: LogOptions) -> bool:
    """A user who numbers the columns means another table."""
    if not isinstance(source, str | PathLike) or options.from_column or options.cost_column:
        return False
    return not options.edge_column and bool(
        open_speed_file(Path(source), network, options.encoding)
    )


def read_osrm_speeds(source: Any, network: Network, options: LogOptions) -> Log:
    table = open_speed_file(Path(source), network, options.encoding)
    assert table is not None
    with naming(table.path):
        return Reader(table, network, options).read()

"""The kinds of trip log, and the files that a user's names stand for."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.remarks import remark
from wayshift.formats.source import plain_name
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.log import Log
from wayshift.formats.trips.osrm import is_osrm_speeds, read_osrm_speeds
from wayshift.formats.trips.ping_log import PingLog
from wayshift.formats.trips.pings import PingTable, is_pings, read_ping_table
from wayshift.formats.trips.read import read_trips
from wayshift.formats.trips.vehroute import is_vehroutes, read_vehroutes
from wayshift.network.network import Network

# A log whose paths depend on costs. It is given an earlier router's seconds by edge, if any.
Unmatched = Callable[[Floats | None], Log]

_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".xml", ".gpx")


class Kind(NamedTuple):
    """Both functions take a file's name or a Polars table, the network and the options."""

    fits: Callable[[Any, Network, LogOptions], bool]
    read: Callable[[Any, Network, LogOptions], Log | PingTable]


# The first that fits is taken. `places.py` tells edges, paths, segments and ends apart in the last.
KINDS = {
    "SUMO vehroutes": Kind(lambda source, *_: is_vehroutes(source), read_vehroutes),
    "OSRM speeds": Kind(is_osrm_speeds, read_osrm_speeds),
    "pings": Kind(is_pings, read_ping_table),
    "trips": Kind(lambda *_: True, read_trips),
}


def read_logs(sources: Any, network: Network, options: LogOptions) -> dict[str, Log | Unmatched]:
    """By name: a file, a folder's files or a Polars table, or each in a list of those.

    All pings make one log, since a vehicle may drive on from one file into the next.
    """
    logs: dict[str, Log | Unmatched] = {}
    pings = {}
    for name, source in named_sources(sources).items():
        kind = next(kind for kind in KINDS.values() if kind.fits(source, network, options))
        if isinstance(found := kind.read(source, network, options), PingTable):
            pings[name] = found
        else:
            logs[name] = found
    if pings:
        fleet = PingLog(pings, network, options)
        logs[fleet.name] = fleet
    return logs


def named_sources(sources: Any) -> dict[str, Any]:
    """Files and tables, in order. A file that is named twice comes once."""
    found: dict[Any, tuple[str, Any]] = {}
    for at, source in enumerate(sources if isinstance(sources, list | tuple) else [sources], 1):
        if not isinstance(source, str | PathLike):
            found[at] = f"table {at}", source
            continue
        for path in _files(Path(source)):
            found.setdefault(path.resolve(), (str(path), path))
    if not found:
        raise InputError("The list of trip logs is empty.")
    return dict(found.values())


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    inside = (file for file in sorted(path.rglob("*")) if file.is_file())
    seen = [f for f in inside if not any(p[0] in "._~" for p in f.relative_to(path).parts)]
    if not (logs := [file for file in seen if plain_name(file).endswith(_SUFFIXES)]):
        raise InputError(f"{path}: the folder has no file that ends in {', '.join(_SUFFIXES)}.")
    if others := [file.name for file in seen if not plain_name(file).endswith(_SUFFIXES)]:
        more = f" and {len(others) - 5:,} more" * (len(others) > 5)
        remark(f"{path}: Files not read: {', '.join(others[:5])}{more}.")
    yield from logs

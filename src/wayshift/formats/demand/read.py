"""Demand from a file of any format, and from a table: a row a pair, or a row a trip."""

from pathlib import Path

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.demand.sumo import read_sumo_demand
from wayshift.formats.demand.tntp import read_tntp_trips, trips_in
from wayshift.formats.source import counted, naming, plain_name, shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.opening import open_table
from wayshift.formats.tables.places import locate_places, place_columns, place_needs
from wayshift.formats.tables.rows import Rows, load_rows
from wayshift.formats.trips.columns import PATH
from wayshift.formats.trips.edges import IdFinder, find_style
from wayshift.network.network import Network
from wayshift.planning.demand import Demand, Flows

_WEIGHT = ("trips", "demand", "volume", "flow", "weight", "count", "vehicles", "num_trips")
_ZONES = {"from": ("o_zone_id", "from_zone", "o"), "to": ("d_zone_id", "to_zone", "d")}
_PREFIXES = {
    "from": ("from", "origin", "start", "pickup", "o"),
    "to": ("to", "destination", "dest", "end", "dropoff", "d"),
}


def read_demand(
    path: PathLike,
    network: Network,
    *,
    weight_column: str | int | None = None,
    encoding: str | None = None,
) -> Demand:
    """Read a CSV or Parquet table, a TNTP trips file, or SUMO's routes, trips and flows.

    A table has `origin`, `destination` and perhaps `trips`. Without `trips` each row counts once,
    so a log of trips, by their ends or by their `path`, is its own demand.
    """
    if not isinstance(network, Network):
        raise InputError(f"Expected a wayshift.Network, not {type(network).__name__}.")
    path = Path(path)
    with naming(path):
        if plain_name(path).endswith(".tntp"):
            return read_tntp_trips(path, network)
        if plain_name(path).endswith(".xml"):
            return read_sumo_demand(path, network)
        return _read_table(path, network, weight_column, encoding)


def _read_table(
    path: Path, network: Network, weight_column: str | int | None, encoding: str | None
) -> Demand:
    columns = {"trips": Column(_WEIGHT, weight_column, "weight_column"), "path": Column(PATH)}
    for key, usual in (("from", names.FROM), ("to", names.TO)):
        columns |= place_columns(key, (*usual, *_ZONES[key]), _PREFIXES[key])
    ends = [[*a, *b] for a, b in zip(place_needs("from"), place_needs("to"), strict=True)]
    rows = load_rows(open_table(path, columns, [*ends, ["path"]], encoding=encoding))
    if not len(rows):
        raise InputError("the table has no rows.")
    notes: tuple[str, ...] = ("There is no column of trips, so each row counts as one.",)
    weight = np.ones(len(rows))
    if "trips" in rows:
        weight = trips_in(rows)
        notes = (f"Trips are from the column {shown(rows.table.title('trips'))}.",)
    if any(all(key in rows for key in keys) for keys in ends):
        origin = locate_places(rows, "from", network, "origin")
        destination = locate_places(rows, "to", network, "goal")
    else:
        origin, destination = _path_ends(rows, network)
    flows = Flows(origin, destination, weight).take((origin >= 0) & (destination >= 0))
    if not len(flows.weight):
        raise InputError("no row is a trip on this network.")
    notes += counted((len(rows) - len(flows.weight), "Rows that are off the map, left out: {}."))
    if "trips" not in rows and (IdFinder(network).between(*flows[:2])[0] >= 0).all():
        notes += ("Each row joins two neighbours. If rows are edges of trips, this is no demand.",)
    return Demand.of_flows(flows, network.nodes, notes)


def _path_ends(rows: Rows, network: Network) -> tuple[Ints, Ints]:
    finder, cells = IdFinder(network), rows.frame["path"]
    paths = find_style(cells[:300], rows.table.title("path"), None, finder).read(cells, finder)
    whole = np.flatnonzero(~paths.unknown & ~paths.broken)
    origin, destination = np.full((2, len(rows)), -1)
    first, edges = paths.edges.first, paths.edges.values
    origin[whole] = network.tail[edges[first[whole]]]
    destination[whole] = network.head[edges[first[whole + 1] - 1]]
    return origin, destination

"""A router's learnt speeds as the segment speed file of OSRM."""

from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike, check_suffix, replacing
from wayshift.core.units import conversion
from wayshift.geo.distances import distances
from wayshift.geo.roads import NO_INNER_NODES, osm_segments
from wayshift.network.network import Network
from wayshift.router.departure import When
from wayshift.router.router import Router

_SLOWEST, _FASTEST = 0.01, 999.0  # km/h. OSRM takes 0 for closed


def export_osrm_speeds(router: Router, path: PathLike, depart: When | None = None) -> None:
    """Write `from node,to node,km/h` for `osrm-customize --segment-speed-file`.

    There is a row for each direction of each OpenStreetMap segment, with 0 if it is closed. The
    speeds are those of `router.edge_costs(depart)`.
    """
    network = router.network
    check_suffix(path, ".csv")
    at, edge = _segments(network)
    if (seconds := conversion(router.unit or "s", "s")) is None:
        raise InputError(
            f"OSRM's speeds need costs that are times, and these are in {router.unit}."
        )
    points, shares = (network.details[name].values for name in ("shape", "cost_share"))
    metres = distances(points[at], points[at + 1], True)
    taken = seconds * router.edge_costs(depart)[edge] * (shares[at + 1] - shares[at])
    speed = np.divide(3.6 * metres, taken, out=np.full(len(at), _FASTEST), where=taken > 0)
    speed = np.where(
        router.network_at(depart).usable[edge], speed.clip(_SLOWEST, _FASTEST).round(3), 0
    )
    rows = _pairs(network, at).with_columns(speed=speed)
    # Where ways overlap, or a turn restriction copied an edge, a car takes the fastest.
    rows = rows.group_by("from", "to", maintain_order=True).max()
    with replacing(path) as stream:
        stream.write(rows.write_csv(include_header=False).encode())


def is_our_speed_file(path: Path, network: Network) -> bool:
    """Whether we wrote it. The format has no room for a mark, so it is known by its segments."""
    try:
        ours = _pairs(network, _segments(network)[0]).unique(maintain_order=True)
        with path.open("rb") as stream:
            schema = pl.Schema({"from": pl.Int64, "to": pl.Int64, "speed": pl.Float64})
            return pl.read_csv(stream, has_header=False, schema=schema).drop("speed").equals(ours)
    except (InputError, OSError, pl.exceptions.PolarsError):
        return False


def _segments(network: Network) -> tuple[Ints, Ints]:
    """`osm_segments`, for a network that OSRM can have read too."""
    if (nodes := network.details.get("osm_node")) is None:
        raise InputError(f"OSRM's speed file is by OpenStreetMap segment. {NO_INNER_NODES}")
    if nodes.values.min(initial=0) < 0:
        raise InputError(
            "OSRM takes no negative node ids, as an editor writes them. Run `osmium renumber` on "
            "the map, and give the result to both programs."
        )
    return osm_segments(network)


def _pairs(network: Network, at: Ints) -> pl.DataFrame:
    nodes = network.details["osm_node"].values
    return pl.DataFrame({"from": nodes[at], "to": nodes[at + 1]})

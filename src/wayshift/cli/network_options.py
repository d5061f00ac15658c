"""The options that say how to read a network, shared by every command that reads one."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wayshift.cli.console import note
from wayshift.cli.options import flags, given, option

if TYPE_CHECKING:
    from wayshift.network.network import Network

_option = partial(option, "Reading the network")
_OF_ONE_FILE = ("nodes", "node_columns", "encoding")


@dataclass(frozen=True)
class NetworkOptions:
    """The keywords of `read_network`. None means not given."""

    format: Annotated[
        str | None, _option("NAME", "The format, if the file's name does not tell it.")
    ] = None
    moves: Annotated[int | None, _option("4|8", "Moves from a grid cell. Default 4.")] = None
    from_column: Annotated[
        str | None, _option("COLUMN", "The column of first nodes: a name, or a number from 1.")
    ] = None
    to_column: Annotated[str | None, _option("COLUMN", "The column of second nodes.")] = None
    cost_column: Annotated[
        str | None, _option("COLUMN", "The column or attribute of costs, straight-line, or hops.")
    ] = None
    id_column: Annotated[str | None, _option("COLUMN", "The column of edge ids, or none.")] = None
    ignore_columns: Annotated[
        str | None, _option("LIST", "Columns of an edge list to leave unread: status,speed.")
    ] = None
    encoding: Annotated[
        str | None, _option("NAME", "The encoding of tables that are not UTF-8, such as cp1252.")
    ] = None
    nodes: Annotated[Path | None, _option("FILE", "A table of node coordinates.")] = None
    node_columns: Annotated[
        str | None, _option("LIST", "The columns of a headerless node table: id,lat,lon.")
    ] = None
    two_way: Annotated[
        bool | None, _option(None, "Each row of an edge list goes both ways.", "--two-way")
    ] = None
    zones: Annotated[
        bool | None, _option(None, "Whether routes keep out of TNTP zones. By default they do.")
    ] = None
    vehicle: Annotated[
        str | None, _option("CLASS", "The SUMO class, GMNS use or MATSim mode, or car.")
    ] = None
    period: Annotated[
        str | None, _option("TIME", 'When GMNS speeds and penalties hold: "Mon 08:00", or usual.')
    ] = None
    cell_size: Annotated[float | None, _option("METRES", "The side of a ROS map's cells.")] = None
    robot_radius: Annotated[
        float | None, _option("METRES", "The distance to keep from a ROS map's obstacles.")
    ] = None
    robot_speed: Annotated[
        float | None, _option("M/S", "The robot's top speed on a Nav2 or Open-RMF graph.")
    ] = None

    def network(self, path: str | Path, like: "Network | None" = None) -> "Network":
        """Read a file. One that ends as the file behind `like` did gets its options as defaults."""
        from wayshift.formats.networks.read import read_network

        options = given(self)
        if like and Path(like.about.name).suffix.lower() == Path(path).suffix.lower():
            earlier = like.about.options
            kept = {k: earlier[k] for k in vars(self) if k in earlier and k not in options}
            note(kept and f"Reading {path} with the model's {flags(kept)}.")
            options |= kept
        network = read_network(path, like=like, **options)
        lasting = {name: value for name, value in options.items() if name not in _OF_ONE_FILE}
        return replace(network, about=replace(network.about, options=lasting))

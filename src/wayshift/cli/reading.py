"""The options that say how to read a network, shared by every command that reads one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from wayshift.network.network import Network


def _option(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the network")


@dataclass(frozen=True)
class Reading:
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
    vehicle: Annotated[str | None, _option("CLASS", "The SUMO vehicle class or GMNS use.")] = None
    cell_size: Annotated[float | None, _option("METRES", "The side of a ROS map's cells.")] = None
    robot_radius: Annotated[
        float | None, _option("METRES", "The distance to keep from a ROS map's obstacles.")
    ] = None

    def network(self, path: str | Path) -> "Network":
        from wayshift.formats.read import read_network

        return read_network(path, **asdict(self))

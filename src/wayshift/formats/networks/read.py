"""Reading a network from a file of any format."""

import inspect
import os
import re
import textwrap
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from wayshift.core.errors import InputError, did_you_mean
from wayshift.core.files import PathLike
from wayshift.core.remarks import hearing, remark
from wayshift.formats.source import check_file, chunks, naming, plain_name, sibling
from wayshift.network.network import Network


@dataclass(frozen=True)
class Format:
    """The reader is imported on first use. Its keywords are the format's options."""

    module: str
    reader: str
    endings: tuple[str, ...]
    sign: bytes = b""  # where an ending is shared: a pattern near the start of such a file


# The first format with a matching ending and sign is taken.
FORMATS = {
    "movingai": Format("grids", "read_movingai", (".map",)),
    "grid": Format("grids", "read_text_grid", (".txt", ".grid")),
    "sumo": Format("sumo_net", "read_sumo_net", (".net.xml",)),
    "osm": Format("osm", "read_osm", (".osm", ".osm.xml", ".pbf")),
    "graphml": Format("graphml", "read_graphml", (".graphml", ".graphml.xml")),
    "tntp": Format("tntp", "read_tntp", (".tntp",)),
    "dimacs": Format("dimacs", "read_dimacs", (".gr",)),
    "matsim": Format("matsim", "read_matsim", (".xml",), rb"<network[\s>]"),
    "nav2": Format("nav2", "read_nav2_graph", (".geojson", ".json")),
    "rmf": Format("rmf", "read_rmf_graph", (".yaml", ".yml"), rb"\blevels:"),
    "ros": Format("ros", "read_ros_map", (".yaml", ".yml")),
    "csv": Format("edge_list", "read_edge_list", (".csv", ".tsv", ".parquet", ".pq")),
    "gmns": Format("edge_list", "read_edge_list", ()),  # an edge list, known by its columns
}
_REMARK_WIDTH = 500  # characters of the notes, which readers list with the weightiest first


def read_network(
    path: PathLike, format: str | None = None, *, like: Network | None = None, **options: Any
) -> Network:
    """Read a network. The file's name tells its format unless `format` does.

    Options depend on the format, and one set to None counts as not given. What the reader
    dropped or assumed is in `network.about.notes`. `like` is an earlier version of the network,
    whose edges are then kept apart where the format would merge them.
    """
    path = Path(path)
    if os.path.isdir(path):  # a GMNS network is a folder
        path = sibling(path / "*", "link.csv") or path
    check_file(path)
    name = _format_of(path) if format is None else str(format).lower()
    if name not in FORMATS:
        raise InputError(f"There is no format {format}. The formats are {', '.join(FORMATS)}.")
    reader = getattr(
        import_module(f"wayshift.formats.networks.{FORMATS[name].module}"), FORMATS[name].reader
    )
    given = {key: value for key, value in options.items() if value is not None}
    accepted = list(inspect.signature(reader).parameters)[1:]
    if "like" in accepted:
        accepted.remove("like")
        reader = partial(reader, like=like)
    for key in given.keys() - set(accepted):
        raise InputError(
            f"{path}: the option {key} does not apply to the {name} format, which takes "
            f"{', '.join(accepted) or 'none'}.{did_you_mean(key, accepted)}"
        )
    with naming(path), hearing(None):  # the notes speak for the tables beside it too
        network: Network = reader(path, **given)
    if notes := " ".join(network.about.notes):
        more = "... `wayshift info` tells more."
        remark(f"{path.name}: {textwrap.shorten(notes, _REMARK_WIDTH, placeholder=more)}")
    return replace(network, about=replace(network.about, name=network.about.name or path.name))


def _format_of(path: Path) -> str:
    for name, format in FORMATS.items():
        named = plain_name(path).endswith(format.endings)
        if named and (not format.sign or re.search(format.sign, next(chunks(path), b""))):
            return name
    raise InputError(
        f"{path}: its name does not tell its format. Give one with --format (format= in Python): "
        f"{', '.join(FORMATS)}."
    )

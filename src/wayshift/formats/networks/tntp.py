"""TNTP networks, with their node and flow files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.networks.edge_ends import number_nodes
from wayshift.formats.networks.points import Points, find_points, place_nodes, read_points
from wayshift.formats.source import counted, naming, plain_name, read_text, shown
from wayshift.formats.tables import cells
from wayshift.formats.tables.header import Column, Header, match_titles
from wayshift.formats.tables.rows import Rows
from wayshift.formats.tables.table import LINE, Table
from wayshift.network.assemble import assemble
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.parts import About

_LINK_COLUMNS = "init_node term_node capacity length free_flow_time b power speed toll link_type"
_WORD = r"[^\s;:]+"


@dataclass(frozen=True)
class _File:
    path: Path
    metadata: dict[str, str]
    titles: list[str]  # empty if there is no header
    data: pl.DataFrame  # LINE and each line's words

    def number(self, key: str) -> int | None:
        text = self.metadata.get(key)
        if text is not None and not re.fullmatch("-?[0-9]{1,18}", text):
            raise InputError(f"<{key}> is {shown(text)}, not a whole number.")
        return None if text is None else int(text)

    def rows(self, titles: list[str], places: dict[str, int]) -> Rows:
        picked = {k: pl.col("words").list.get(at, null_on_oob=True) for k, at in places.items()}
        frame = self.data.select(LINE, **{k: w.replace("", None) for k, w in picked.items()})
        return Rows(Table(self.path, Header(titles, places, "\t"), frame.lazy()), frame)

    def place_of(self, titles: list[str], chosen: str | int | None, usual: int) -> int:
        if chosen is None:
            return usual
        return match_titles(titles, {"cost": Column((), chosen)}, [["cost"]]).places["cost"]


def read_tntp(
    path: Path,
    *,
    cost_column: str | int | None = None,
    nodes: PathLike | None = None,
    zones: bool = True,
) -> Network:
    """Costs are free-flow times. With `zones`, no route passes a node below FIRST THRU NODE."""
    file = _parse(path)
    if file.number("NUMBER OF LINKS") in (None, -1) and len(file.titles) < 6:
        raise InputError("it is not a TNTP network, which states its <NUMBER OF LINKS>.")
    titles = file.titles if len(file.titles) >= 5 else _LINK_COLUMNS.split()
    rows = file.rows(titles, {"from": 0, "to": 1, "cost": file.place_of(titles, cost_column, 4)})
    places, tail, head = number_nodes(rows)
    if places.kind != "int":
        for key in ("from", "to"):
            rows.refuse(cells.as_integers(rows.frame[key]).is_null(), key, "it is no node number.")
    rows.refuse(file.data["words"].list.len() < 5, "cost", "the row has too few columns.")
    timed = rows.numbers("cost", blank=np.inf) != np.inf
    first = (file.number("FIRST THRU NODE") or 0) if zones else 0
    ends = (places.values < first) & (first > 1)
    stated = file.number("NUMBER OF LINKS")
    notes = (
        f"Costs are from the column {rows.table.title('cost')}.",
        *counted(
            (int(ends.sum()), "Zones, which a route may start or end at but not pass: {}."),
            (int((~timed).sum()), "Links whose cost is infinite or blank, left out: {}."),
            (
                stated not in (None, len(rows)),
                f"The header counts {stated} links, not {len(rows)}.",
            ),
        ),
    )
    stated_unit = re.search(
        r"(?i)(?:time|fftt) ?\((\w+)\)", file.metadata.get("ORIGINAL HEADER", "")
    )
    about = About(unit=stated_unit[1] if stated_unit and not cost_column else "", notes=notes)
    costs = rows.where(timed).costs("cost")
    network = assemble(Network, places, tail[timed], head[timed], costs, zones=ends, about=about)
    stem = plain_name(path).removesuffix(".tntp").removesuffix("_net")
    usual = [stem + end for end in ("_node.tntp", "_nodes.tntp", "_node.geojson", "_nodes.geojson")]
    return find_points(nodes, path, usual, lambda p: _read_nodes(p, places)).given_to(network)


def read_flows(path: Path, cost_column: str | int | None) -> Rows:
    """`from`, `to` and `cost` of a flow file, whose last column is the cost."""
    with naming(path):
        file = _parse(path)
        width = len(file.data["words"][0]) if len(file.data) else 4
        if width not in (4, 5):
            raise InputError(
                "it is not a TNTP flow file, whose rows are from, to, volume and cost."
            )
        titles = (
            file.titles
            if len(file.titles) == width
            else ["From", "To", *["Volume"] * (width - 3), "Cost"]
        )
        return file.rows(
            titles, {"from": 0, "to": 1, "cost": file.place_of(titles, cost_column, width - 1)}
        )


def _read_nodes(path: Path, nodes: Ids) -> Points:
    if not plain_name(path).endswith(".tntp"):
        return read_points(path, nodes)
    rows = _parse(path).rows(["node", "x", "y"], {"id": 0, "x": 1, "y": 2})
    xy = np.column_stack([rows.numbers("x"), rows.numbers("y")])
    return place_nodes(path, nodes, rows.frame["id"], xy)


def _parse(path: Path) -> _File:
    text = pl.col("text")
    lines = pl.DataFrame({"text": [read_text(path)]}).select(text.str.split("\n").explode())
    lines = lines.with_row_index(LINE, 1).filter(text.str.contains(_WORD))
    start = (
        lines["text"]
        .str.contains(r"^\s*[0-9]")
        .arg_true()
        .append(pl.Series([len(lines)], dtype=pl.UInt32))[0]
    )
    metadata, titles = {}, list[str]()
    for line in lines["text"][:start]:
        if found := re.match(r"\s*<([^>]*)>(.*)", line):
            metadata[found[1].strip().upper()] = found[2].strip()
        else:
            names = line.strip("~; \t")
            split = [name.strip() for name in names.split("\t" if "\t" in names else None)]
            titles = [name for name in split if name]
    # Any white space separates, but between tabs an empty cell must keep its place.
    words = text.str.extract_all(_WORD)
    tabbed = text.str.strip_chars("; \t").str.split("\t").list.eval(pl.element().str.strip_chars())
    gap = (words.list.len() < len(titles)) & (tabbed.list.len() == len(titles))
    data = lines[start:].filter(~text.str.contains(r"^\s*~"))
    return _File(
        path, metadata, titles, data.select(LINE, words=pl.when(gap).then(tabbed).otherwise(words))
    )

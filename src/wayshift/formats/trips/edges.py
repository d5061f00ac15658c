"""Which edges the rows of a trip log travel: by id, by their ends, or along a path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Ints, offsets
from wayshift.core.errors import InputError
from wayshift.formats.tables.lookup import Lookup
from wayshift.formats.tables.memo import once_for_each
from wayshift.formats.tables.titles import simplify
from wayshift.formats.trips.inner_nodes import inner_nodes
from wayshift.formats.trips.passes import join_nodes
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged

_SEPARATORS = (";", "|", "->", ">", "→", ",", " ", "-", "/")
_CELL = r"-?\d+\s*,\s*-?\d+"


@once_for_each
def _leaving(network: Network) -> tuple[Ints, Ints, Ints]:
    """The edges by tail, then head, then cost; their heads; and where each tail's begin."""
    order = np.lexsort((network.costs, network.head, network.tail)).astype(np.int32)
    first = offsets(np.bincount(network.tail, minlength=len(network.nodes)))
    return order, network.head[order], first


@dataclass(frozen=True, eq=False)
class IdFinder:
    """Finds the parts of one network."""

    network: Network

    @cached_property
    def nodes(self) -> Lookup:
        return Lookup(self.network.nodes)

    @cached_property
    def edges(self) -> Lookup:
        return Lookup(self.network.edges)

    def between(self, tail: Ints, head: Ints) -> tuple[Ints, Flags]:
        """The cheapest edge that joins each two nodes, or -1, and whether others join them too."""
        edge, several = np.empty(len(tail), np.int32), np.empty(len(tail), bool)
        ends = (np.require(nodes, np.int32, ["C", "W"]) for nodes in (tail, head))
        join_nodes(*_leaving(self.network), *ends, edge, several)
        return edge, several


@dataclass(frozen=True, eq=False)
class Paths:
    """The paths of some rows. Their edges mean nothing in a row that has a fault."""

    edges: Ragged
    unknown: Flags  # by row: it names something that the network lacks
    broken: Flags  # by row: it does not join up, or has no edge
    parallel: Flags  # by row: it passes two nodes that several edges join


@dataclass(frozen=True)
class PathStyle:
    of: str  # "nodes" or "edges"
    separator: str

    def read(self, cells: pl.Series, finder: IdFinder) -> Paths:
        lookup = finder.nodes if self.of == "nodes" else finder.edges
        items = self._items(cells, lookup.ids.kind == "tuple")
        sizes = items.list.len().fill_null(0).to_numpy()
        flat = items.filter(sizes > 0).explode().to_frame("id")
        at = flat.select(lookup.exact(pl.col("id"))).to_series()
        if at.has_nulls():
            at = flat.select(lookup.lenient(pl.col("id").str.strip_chars(" \t'\""))).to_series()
        found = at.fill_null(-1).to_numpy()[: sizes.sum()]
        row, rows = np.repeat(np.arange(len(sizes)), sizes), len(sizes)
        if self.of == "edges" or "osm_node" not in finder.network.details or (found >= 0).all():
            return self._joined(finder, found, row, rows)
        passed = inner_nodes(finder.network, flat["id"], found, row)
        kept = ~passed.inner
        paths = self._joined(finder, found[kept], row[kept], rows, passed.leaving[kept])
        paths.broken[row[passed.broken]] = True
        return paths

    def _items(self, cells: pl.Series, tuples: bool) -> pl.Series:
        if cells.dtype == pl.List:
            return cells
        text = cells.cast(pl.String)
        if tuples:
            return text.str.extract_all(_CELL)
        text = text.str.strip_chars(" \t[]{}" + self.separator.strip("->"))
        if self.separator == " ":
            return text.str.extract_all(r"\S+")
        return text.str.split(self.separator)

    def _joined(
        self, finder: IdFinder, found: Ints, row: Ints, rows: int, leaving: Ints | None = None
    ) -> Paths:
        """`leaving` has the edge by which each node was left, where that is known, or -1."""

        def any_in(owners: Ints) -> Flags:
            return np.bincount(owners, minlength=rows) > 0

        network, unknown = finder.network, any_in(row[found < 0])
        onward = row[1:] == row[:-1]
        before, after, owner = found[:-1][onward], found[1:][onward], row[1:][onward]
        if self.of == "edges":
            edges, parallel = found, np.zeros(rows, bool)
            gaps = owner[network.head[before] != network.tail[after]]
        else:
            edges, several = finder.between(before, after)
            if leaving is not None:
                known = leaving[:-1][onward]
                edges[known >= 0], several[known >= 0] = known[known >= 0], False
            moved = (edges >= 0) | (before != after)  # a tracker may repeat a node while it waits
            parallel, gaps = any_in(owner[several]), owner[moved & (edges < 0)]
            edges, row = edges[moved], owner[moved]
        sizes = np.bincount(row, minlength=rows)
        return Paths(Ragged.of(sizes, edges), unknown, any_in(gaps) | (sizes == 0), parallel)


def find_style(sample: pl.Series, title: str, of: str | None, finder: IdFinder) -> PathStyle:
    """The reading under which most of the sample's paths join up."""
    if of not in (None, "nodes", "edges"):
        raise InputError(f'--path-of (path_of= in Python) is "nodes" or "edges", not {of!r}.')
    name = simplify(title)
    named = "nodes" if "node" in name else "edges" if "edge" in name or "link" in name else None
    marks = [" "]
    if sample.dtype == pl.String:
        marks += [s for s in _SEPARATORS if s != " " and sample.str.contains(s, literal=True).any()]
    best = []
    for kind in [of or named] if of or named else ["nodes", "edges"]:
        styles = [PathStyle(str(kind), mark) for mark in marks]
        readings = [style.read(sample, finder) for style in styles]
        fits = [int((~paths.unknown & ~paths.broken).sum()) for paths in readings]
        at = int(np.argmax(fits))
        best.append((fits[at], styles[at]))
    best.sort(key=lambda reading: -reading[0])
    if len(best) == 2 and best[0][0] == best[1][0] > 0:
        raise InputError(
            "the paths make sense both as nodes and as edges. Say which with --path-of "
            "(path_of= in Python), or call the column nodes or edges."
        )
    return best[0][1]

"""Rows that name a stretch of road by OpenStreetMap's ids: two nodes along it, or a way."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats, Ints, group
from wayshift.core.errors import InputError
from wayshift.costs.joining import joined_trips
from wayshift.costs.observations import Trips
from wayshift.formats.trips.columns import Cast
from wayshift.formats.trips.travelled import OFF_THE_MAP, Keys, Travelled
from wayshift.geo.roads import edge_metres, osm_points, run_lengths
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged

_MOST_EDGES = 50  # between two nodes of one way


@dataclass(frozen=True, eq=False)
class _ByOsmIds:
    network: Network
    keys: Keys

    def casts(self, stored: pl.Schema) -> dict[str, Cast]:
        return {f"{key} id": _id_cast(key, stored[key]) for key in self.keys}

    @cached_property
    def _original(self) -> Flags:
        """By edge: it is no twin of another."""
        original = np.ones(len(self.network.edges), bool)
        original[[edge for edge, family in self.network.twins.items() if edge != family[0]]] = False
        return original


@dataclass(frozen=True, eq=False)
class NodePairs(_ByOsmIds):
    """Two nodes of one edge or, if the row also names a way, any two along that.

    A `feed` may cover more than the map, and means the most direct stretch between its nodes.
    """

    feed: bool

    def travelled(self, rows: pl.DataFrame) -> Travelled:
        columns = [f"{key} id" for key in self.keys]
        pairs = rows.select(columns).unique().with_row_index("pair")
        index = rows.select(columns).join(
            pairs, columns, "left", nulls_equal=True, maintain_order="left"
        )
        pair = index["pair"].to_numpy()
        starts, ends = (self._points(pairs, f"{key} id") for key in ("from", "to"))
        known = np.isin(pair, np.intersect1d(starts["pair"], ends["pair"]))
        legs, several = self._within_edges(starts, ends)
        if "way" in self.keys:
            rest = pairs.select("pair").join(legs, "pair", "anti")
            legs = pl.concat([legs, self._along_ways(starts.join(rest, "pair"), ends)])
        legs = legs.sort("pair", maintain_order=True)
        found = Ragged.of(np.bincount(legs["pair"], minlength=len(pairs)), np.arange(len(legs)))
        taken = found.take(pair)
        edge, start, end = (legs[key].to_numpy()[taken.values] for key in ("edge", "start", "end"))
        faults = [
            (OFF_THE_MAP if self.feed else "an unknown node", ~known, self.keys),
            ("two nodes that no edge joins", taken.sizes == 0, self.keys),
            (
                "two nodes that several edges join (give edge ids)",
                np.isin(pair, several),
                self.keys,
            ),
        ]
        cost, length = self.network.details["cost_share"].values, self._length_shares
        shares = {"share": cost[end] - cost[start], "length": length[end] - length[start]}
        return Travelled(edge, faults, taken.first, **shares)

    @cached_property
    def _length_shares(self) -> Floats:
        return run_lengths(self.network.details["shape"], True)

    def _points(self, pairs: pl.DataFrame, column: str) -> pl.DataFrame:
        """Each place of each pair's node in the shapes, on edges of its way if it names one."""
        pair, edge, point = osm_points(self.network, pairs[column].fill_null(0).to_numpy())
        way = np.zeros(len(edge), np.int64)
        if "way" in self.keys:
            ways, wanted = self.network.details["way"].take(edge), pairs["way id"].fill_null(0)
            same = ways.values == wanted.to_numpy()[pair][ways.owners]
            way[ways.owners[same]] = ways.values[same]
        # A way may have been split or renumbered since, and then its nodes must do.
        kept = self._original[edge] & ((way != 0) | (np.bincount(pair, way != 0)[pair] == 0))
        return pl.DataFrame({"pair": pair, "edge": edge, "point": point, "way": way}).filter(kept)

    def _within_edges(self, starts: pl.DataFrame, ends: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
        """A leg for each pair that lies in order along an edge, and the pairs that are unclear."""
        legs = starts.join(ends, ["pair", "edge"]).filter(pl.col("point") < pl.col("point_right"))
        legs = legs.select("pair", "edge", start="point", end="point_right")
        legs = legs.sort("pair", pl.col("end") - pl.col("start"), "edge")
        first = pl.col("pair").is_first_distinct()
        return legs.filter(first), legs.filter(~first & (not self.feed))["pair"].to_numpy()

    def _along_ways(self, starts: pl.DataFrame, ends: pl.DataFrame) -> pl.DataFrame:
        """The legs of pairs with junctions between their nodes."""
        first, goals = self.network.details["osm_node"].first.astype(np.int64), {}
        for pair, edge, point, _ in ends.join(starts, "pair", "semi").iter_rows():
            if point > first[edge]:
                goals[pair, edge] = point
        found: dict[int, list[tuple[int, int, int, int]]] = {}
        for pair, edge, point, way in starts.filter(pl.col("way") != 0).iter_rows():
            legs = [(pair, edge, point, first[edge + 1] - 1)]
            while point < legs[0][3] and len(legs) < _MOST_EDGES:
                if (edge := self._onward(edge, way)) < 0:
                    break
                legs.append((pair, edge, first[edge], goals.get((pair, edge), first[edge + 1] - 1)))
                if (pair, edge) in goals:
                    found[pair] = min(found.get(pair, legs), legs, key=len)
                    break
        rows = [leg for legs in found.values() for leg in legs]
        return pl.DataFrame(
            rows, dict.fromkeys(("pair", "edge", "start", "end"), pl.Int64), orient="row"
        )

    def _onward(self, edge: int, way: int) -> int:
        """The edge by which a way goes on, or -1."""
        (first, leaving), details = self._leaving, self.network.details
        node, came_from = self.network.head[edge], details["osm_node"][edge][-2]
        for other in leaving[first[node] : first[node + 1]].tolist():
            turns_back = details["osm_node"][other][1] == came_from
            if self._original[other] and details["way"][other][0] == way and not turns_back:
                return int(other)
        return -1

    @cached_property
    def _leaving(self) -> tuple[Ints, Ints]:
        return group(self.network.tail, len(self.network.nodes))


@dataclass(frozen=True, eq=False)
class Ways(_ByOsmIds):
    """A way stands for its part of every edge that runs along it, in either direction."""

    def __post_init__(self) -> None:
        if "way" not in self.network.details:
            raise InputError("its rows name ways, and the network has no way ids.")

    @cached_property
    def _parts(self) -> tuple[Ints, Ints, Floats]:
        """In order of way: the way, an edge, and how much of that edge lies on it."""
        ways, stated = self.network.details["way"], self.network.details.get("way_share")
        known = stated is not None and np.array_equal(stated.first, ways.first)
        share = stated.values if stated and known else 1 / ways.sizes[ways.owners]
        order = np.argsort(ways.values, kind="stable")
        order = order[self._original[ways.owners[order]] & (share[order] > 0)]
        return ways.values[order], ways.owners[order], share[order]

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        """By edge: its length, or failing that its cost; and how many ways round its road goes."""
        network, metres = self.network, edge_metres(self.network)
        tail, head = (ends.astype(np.int64) for ends in (network.tail, network.head))
        two_way = np.isin(head << 32 | tail, tail << 32 | head)
        return (network.costs if metres is None else metres).clip(min=1e-9), np.where(
            two_way, 2.0, 1.0
        )

    def travelled(self, rows: pl.DataFrame) -> Travelled:
        (ways, edges, shares), wanted = self._parts, rows["way id"].fill_null(0).to_numpy()
        bounds = np.column_stack([ways.searchsorted(wanted, side) for side in ("left", "right")])
        taken = Ragged(bounds.ravel(), np.arange(len(ways))).take(2 * np.arange(len(rows)))
        edge, share = edges[taken.values], shares[taken.values]
        faults = [(OFF_THE_MAP, taken.sizes == 0, self.keys)]
        return Travelled(
            edge, faults, taken.first, share=share, length=share / self._weights[1][edge]
        )

    def by_edge(self, ways: Trips) -> Trips:
        """A row an edge, each at the speed of its way's row."""
        assert ways.share is not None
        (lengths, directions), owner = self._weights, ways.owner
        covered = lengths[ways.edge] * ways.share
        total = ways.totals(covered / directions[ways.edge])
        rows = replace(ways, edge=np.arange(len(ways)), first=None, share=None).take(owner)
        first = np.arange(len(owner) + 1, dtype=np.uint32)
        cost = rows.cost * covered / total[owner]
        return replace(rows, edge=ways.edge, cost=cost, first=first, share=ways.share)


def pooled(trips: Trips) -> Trips:
    """The rows that cover parts of one edge at one time, as one row.

    So an edge's time is the sum of its segments', and not an average of their speeds.
    """
    if trips.share is None or trips.first is None:
        return trips
    item = trips.first[:-1]
    part = (trips.sizes == 1) & (trips.share[item] < 1)
    if trips.failed is not None:
        part &= ~trips.failed
    if not part.any():
        return trips
    parts, ones = trips.take(part), np.ones(int(part.sum()))
    columns = {"edge": parts.edge, "cost": parts.cost, "share": parts.share}
    columns["time"] = ones if parts.time is None else parts.time
    columns["vehicles"] = ones if parts.vehicles is None else parts.vehicles
    weighted = pl.col("cost", "share") * pl.col("vehicles") / pl.col("vehicles").mean()
    groups = pl.DataFrame(columns).group_by("edge", "time", maintain_order=True)
    sums = groups.agg(weighted.sum(), pl.col("vehicles").mean())
    edge, time, cost, share, vehicles = (column.to_numpy() for column in sums)
    passes, first = share.round(9).clip(min=1), np.arange(len(edge) + 1, dtype=np.uint32)
    when = None if trips.time is None else time
    whole = Trips(
        edge, cost / passes, when, first, None, share.round(9) / passes, vehicles * passes
    )
    return joined_trips([trips.take(~part), whole])


def _id_cast(key: str, stored: pl.DataType) -> Cast:
    """A spreadsheet may have written 7 as `7.0` or `'7`."""
    cell = pl.col(key)
    quick = cell if stored.is_integer() else cell.cast(pl.String)
    careful = cell.str.extract(r"^'?(-?\d+)(?:[.,]0+)?$")
    return Cast(quick.cast(pl.Int64, strict=False), careful.cast(pl.Int64, strict=False))

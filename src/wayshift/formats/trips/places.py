"""Choosing the columns of a trip log that say where a row went, and following them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wayshift.core.errors import InputError
from wayshift.formats.source import shown
from wayshift.formats.tables.table import LINE, Table
from wayshift.formats.trips.columns import CELL_PARTS, DEGREES, Cast, LogOptions
from wayshift.formats.trips.edges import IdFinder, PathStyle, find_style
from wayshift.formats.trips.ends import NodeEnds, PointEnds
from wayshift.formats.trips.segments import NodePairs, Ways
from wayshift.formats.trips.travelled import Keys, PlaceColumns, Travelled, positions, trial
from wayshift.network.network import Network

_ID, _PATH, _ENDS = ("edge",), ("path",), ("from", "to")
_TRIAL_ROWS = 300


@dataclass(frozen=True, eq=False)
class NamedEdges:
    """Rows that name an edge, its two nodes, or a path."""

    keys: Keys
    finder: IdFinder
    style: PathStyle | None = None

    def casts(self, stored: pl.Schema) -> dict[str, Cast]:
        """The columns of positions that `travelled` needs."""
        if self.keys == _PATH:
            return {}
        lookup = self.finder.edges if self.keys == _ID else self.finder.nodes
        if self.keys == CELL_PARTS:
            cells = [pl.concat_str(self.keys[at : at + 2], separator=",") for at in (0, 2)]
            casts = [Cast(lookup.exact(cell), lookup.lenient(cell)) for cell in cells]
        else:
            columns = [(pl.col(key), stored[key]) for key in self.keys]
            casts = [Cast(lookup.exact(*each), lookup.lenient(each[0])) for each in columns]
        return dict(zip(["at"] if self.keys == _ID else ["tail", "head"], casts, strict=True))

    def travelled(self, rows: pl.DataFrame) -> Travelled:
        keys = self.keys
        if self.style:
            paths = self.style.read(rows["path"], self.finder)
            faults = [
                (f"unknown {self.style.of} in the path", paths.unknown, keys),
                ("a path that does not join up", paths.broken, keys),
            ]
            guessed = int((paths.parallel & ~paths.unknown & ~paths.broken).sum())
            return Travelled(paths.edges.values, faults, paths.edges.first, guessed)
        if keys == _ID:
            edge = positions(rows["at"])
            return Travelled(edge, [("an unknown edge", edge < 0, keys)])
        tail, head = positions(rows["tail"]), positions(rows["head"])
        edge, several = self.finder.between(tail, head)
        faults = [
            ("an unknown node", (tail < 0) | (head < 0), keys),
            ("two nodes that no edge joins", edge < 0, keys),
            ("two nodes that several edges join (give edge ids)", several, keys),
        ]
        return Travelled(edge, faults)


def find_places(
    table: Table, network: Network, options: LogOptions, queries: bool = False
) -> PlaceColumns:
    """Known edges rank above a trip's ends, and ends as coordinates above ends as nodes.

    In a log, a few pairs of nodes that no edge joins are faults. Among `queries` they are trips.
    """
    offered = [keys for keys in (_ID, _PATH, _ENDS, CELL_PARTS) if all(k in table for k in keys)]
    chosen = [keys for keys in offered if getattr(options, f"{keys[0]}_column", None)]
    points = [keys for keys in (DEGREES, CELL_PARTS) if all(k in table for k in keys)]
    points = [] if chosen else points[:: 1 if network.about.geographic else -1]
    if len(offered + points) > 1 and _ID in offered and table.title("edge").lower() == "id":
        offered.remove(_ID)  # it more likely numbers the rows
    if network.nodes.kind != "tuple" and CELL_PARTS in offered:
        offered.remove(CELL_PARTS)
    if segments := _by_osm_ids(table, network, chosen or offered, bool(points), options):
        return segments
    if not offered and not chosen:
        return PointEnds(network, table, points[0])
    named, fit = _best_named(table, chosen or offered, IdFinder(network), options)
    apart = named.keys in (_ENDS, CELL_PARTS) and (
        _mostly_apart(table, named) or (queries and fit < 1)
    )
    if apart and named.keys == CELL_PARTS:
        return NodeEnds(network, named)
    if points and network.coordinates is not None and (apart or fit < 0.5):
        return PointEnds(network, table, points[0])
    return NodeEnds(network, named) if apart else named


def _by_osm_ids(
    table: Table, network: Network, offered: Sequence[Keys], points: bool, options: LogOptions
) -> PlaceColumns | None:
    """Pairs of OpenStreetMap's nodes or its ways, if the early rows fit those best."""
    finder, by_way = IdFinder(network), "way" in table and "way" in network.details
    places: NodePairs | Ways
    if _ENDS in offered and "osm_node" in network.details:
        feed = by_way or ("speed" in table and "duration" not in table)
        places = NodePairs(network, _ENDS + ("way",) * by_way, feed)
    elif by_way or ("way" in table and not offered and not points):
        places = Ways(network, ("way",))
    else:
        return None
    fit = trial(places, table.sample).usable.mean()
    others = [keys for keys in offered if keys != _ENDS or isinstance(places, Ways)]
    if others:
        named, rival = _best_named(table, offered, finder, options)
        if named.keys in others and rival > 0 and rival >= min(fit, 0.5):
            return None
    if isinstance(places, NodePairs):
        ends = not places.feed and fit < 0.5
        return (
            None if ends and (points or _mostly_apart(table, NamedEdges(_ENDS, finder))) else places
        )
    if "direction" in table:
        raise InputError(
            f"a way stands for both its directions, so {shown(table.title('direction'))} "
            "cannot be honoured. Give the nodes at each row's ends, as from and to."
        )
    return places


def _best_named(
    table: Table, offered: Sequence[Keys], finder: IdFinder, options: LogOptions
) -> tuple[NamedEdges, float]:
    """The columns that fit the early rows best, and the share of those rows that they fit."""
    network, lines = finder.network, table.sample[LINE][:_TRIAL_ROWS]
    rows = table.collect(table.raw.head(lines[-1]).filter(pl.col(LINE).is_in(lines.implode())))
    places = {keys: NamedEdges(keys, finder) for keys in offered}
    if _PATH in places:
        style = find_style(rows["path"], table.title("path"), options.path_of, finder)
        places[_PATH] = NamedEdges(_PATH, finder, style)
    trials = {keys: trial(each, rows) for keys, each in places.items()}
    if _ID in trials and _ENDS in trials:
        by_id, by_ends = trials[_ID].edge, trials[_ENDS].edge
        apart = (network.tail[by_id] != network.tail[by_ends])[(by_id >= 0) & (by_ends >= 0)]
        if 2 * apart.sum() > len(apart):
            del trials[_ID]  # the log numbers the edges in its own way
    fits = {keys: float(went.usable.mean()) for keys, went in trials.items()}
    best = max(fits, key=fits.__getitem__)
    return places[best], fits[best]


def _mostly_apart(table: Table, pairs: NamedEdges) -> bool:
    """Whether most rows name two known nodes that no edge joins, in either direction."""
    casts = pairs.casts(table.sample.schema)
    rows = table.sample.select(**{name: cast.careful for name, cast in casts.items()})
    tail, head = (positions(column) for column in rows.drop_nulls())
    joined = (pairs.finder.between(tail, head)[0] >= 0) | (pairs.finder.between(head, tail)[0] >= 0)
    return bool((~joined & (tail != head)).sum() > joined.sum())

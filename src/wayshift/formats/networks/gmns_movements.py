"""GMNS movements: the turns that a use may make, and the seconds that each adds.

A network has no costs on turns. So a link that is entered with a penalty gets a twin which costs
that much more, and the turn leads only to the twin. A turn that is barred at certain times leads
to a twin that is closed then.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, Ints
from wayshift.core.units import conversion
from wayshift.formats.networks.gmns import USES, Folder
from wayshift.formats.networks.gmns_times import period_penalties, timed_access
from wayshift.formats.source import counted
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.lookup import Lookup
from wayshift.formats.tables.rows import Rows
from wayshift.network.network import Network
from wayshift.network.pairs import turns_except
from wayshift.network.timetable import with_windows
from wayshift.network.twins import with_twins

_ENDS = ("node_id", "ib_link_id", "ob_link_id")


def with_movements(network: Network, folder: Folder) -> Network:
    """A link that `movement.csv` lists as inbound at a node may make only its listed turns."""
    optional = {"id": Column(("mvmt_id",)), "penalty": Column(("penalty",))}
    if not (rows := folder.table("movement", _ENDS, uses=USES, **optional)):
        return network
    turn = _turns(rows, network)
    legal, windows = timed_access(folder, rows, "movement")
    legal &= (turn >= 0).all(axis=1)
    windows = windows.filter(legal)
    seconds = rows.numbers("penalty", blank=0) if "penalty" in rows else np.zeros(len(rows))
    rows.refuse(~(np.isfinite(seconds) & (seconds >= 0)), "penalty", "it must be 0 s or more.")
    seconds = period_penalties(folder, rows, seconds)
    scale = conversion("s", network.about.unit) or 0.0
    result = _restricted(network, turn[:, 0], turn[legal], seconds[legal] * scale, windows)
    fate = "added to twins of the links" if scale else "not used, as costs are not in a known time"
    notes = counted(
        (len(result.banned), f"Turns that {rows.table.path.name} leaves out, banned: {{}}."),
        (int((windows.list.len() > 0).sum()), "Movements that are barred at certain times: {}."),
        (int((seconds[legal] > 0).sum()), f"Turn penalties, {fate}: {{}}."),
    )
    return replace(result, about=replace(result.about, notes=(*result.about.notes, *notes)))


def _turns(rows: Rows, network: Network) -> Ints:
    """By row: the inbound and the outbound edge, or -1."""
    node = Lookup(network.nodes).locate(rows.filled("node_id"))
    turn = np.full((len(rows), 2), -1)
    for side, ends in enumerate((network.head, network.tail)):
        for sign in ("-", ""):  # an undirected link is two edges
            edge = Lookup(network.edges).locate(sign + rows.filled(_ENDS[1 + side]))
            turn[:, side] = np.where((edge >= 0) & (ends[edge] == node), edge, turn[:, side])
    return turn


def _restricted(
    network: Network, inbound: Ints, legal: Ints, penalty: Floats, windows: pl.Series
) -> Network:
    """The network in which the `inbound` edges make only the `legal` turns."""
    count = len(network.edges)
    listed = pl.DataFrame({"a": legal[:, 0], "b": legal[:, 1], "penalty": penalty})
    listed = listed.with_columns(closed=windows.list.join("\t"))
    listed = listed.group_by("a", "b", "closed").min()  # a turn may have a row for each lane
    apart, kind = (pl.col("penalty") > 0) | (pl.col("closed") != ""), ["b", "penalty", "closed"]
    twins = listed.filter(apart).select(kind).unique().sort(kind)
    listed = listed.join(twins.with_row_index("twin", count), on=kind, how="left")
    a, b = listed.select("a", pl.coalesce(pl.col("twin").cast(pl.Int64), "b")).to_numpy().T
    original = np.concatenate([np.arange(count), twins["b"].to_numpy()])
    network = with_twins(network, original[count:])
    network = replace(
        network, costs=network.costs + np.pad(twins["penalty"].to_numpy(), (count, 0))
    )
    timed = {twin: text.split("\t") for twin, text in enumerate(twins["closed"], count) if text}
    network = with_windows(network, timed)
    turns = turns_except(network.tail, network.head, len(network.nodes), np.zeros((0, 2), int))
    came, goes = original[turns[:, 0]], turns[:, 1].astype(np.int64)
    named = pl.Series(came * len(original) + goes).is_in(pl.Series(a * len(original) + b).implode())
    free = ~np.isin(came, inbound) & (goes < count)
    # `turns_except` lists each turn once and in order, as a network's bans must be.
    return replace(network, banned=turns[~named.to_numpy() & ~free].astype(np.uint32))

"""Roads that carry no through traffic, always or in certain hours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags
from wayshift.network.car import OPEN, Access
from wayshift.network.lawful import Turns


@dataclass(frozen=True, eq=False)
class LocalAccess:
    """By original edge."""

    rules: Mapping[int, Access]  # of the edges that are tagged for it
    local: Flags  # it is tagged, or lies behind edges that are
    lifted: Flags  # it is local only at times

    @classmethod
    def of(cls, turns: Turns, rules: Mapping[int, Access], drivable: Flags) -> "LocalAccess":
        rules = {edge: rule for edge, rule in rules.items() if rule.local}
        tagged, always = np.zeros((2, len(drivable)), bool)
        tagged[list(rules)] = True
        always[list(rules)] = [not rule.local_windows for rule in rules.values()]
        local = _with_pockets(turns, tagged, drivable)
        kept = local if (tagged == always).all() else _with_pockets(turns, always, drivable)
        return cls(rules, local, local & ~kept)

    def bar_through_traffic(self, turns: Turns, near: Flags) -> None:
        """A route may use local edges at its start and at its end, but not in between.

        Traffic from other roads enters on twins, which lead only to twins. An area with one
        entrance needs none, unless it is `near` a restriction and so a place to turn round.

        An edge whose rule is lifted at times also gets a twin that is a public road, and is closed
        while the rule holds.
        """
        if not self.rules:
            return
        roads, before = self._short_cuts(turns, near), len(turns.of)
        turns.copy(np.flatnonzero((roads & self.lifted)[turns.of]))
        count = len(turns.of)
        for twin in range(before, count):
            turns.close_during(twin, self.rules.get(turns.of.item(twin), OPEN).local_windows)
        turns.copy(np.flatnonzero(roads[turns.of[:before]]))
        guarded = roads[turns.of]
        guarded[before:count] = False
        a, b = turns.after(np.flatnonzero(np.isin(turns.head[turns.of], turns.tail[roads])))
        wrong = np.where(guarded[a], (a >= count) != (b >= count), guarded[b] & (b < count))
        turns.ban(a[wrong], b[wrong])
        a, b = turns.after(np.arange(count, len(turns.of)))
        turns.ban(a[b < count], b[b < count])

    def _short_cuts(self, turns: Turns, near: Flags) -> Flags:
        """The local edges of the areas that through traffic could gain by."""
        from scipy.sparse.csgraph import connected_components

        area = connected_components(_matrix(turns, self.local), connection="weak")[1]
        gates = np.union1d(turns.tail[~self.local], turns.head[~self.local])
        tempting = np.bincount(area[gates], minlength=turns.nodes) > 1
        tempting[area[np.append(turns.tail[near], turns.head[near])]] = True
        return np.asarray(self.local & tempting[area[turns.tail]])


def _with_pockets(turns: Turns, local: Flags, drivable: Flags) -> Flags:
    """The `local` edges, and the others that only they join to the main body of the roads."""
    if not local.any():
        return local
    from scipy.sparse.csgraph import connected_components, dijkstra

    whole, public = _matrix(turns, drivable), _matrix(turns, drivable & ~local)
    island = connected_components(whole, connection="weak")[1]
    part = connected_components(public, connection="strong")[1]
    order = np.lexsort((-np.bincount(part)[part], island))
    cores = order[np.unique(island[order], return_index=True)[1]]

    def gained(graphs: tuple[Any, Any]) -> Flags:
        by_all, by_public = (dijkstra(graph, indices=cores, min_only=True) for graph in graphs)
        return np.isfinite(by_all) & np.isinf(by_public)

    return local | gained((whole, public))[turns.tail] | gained((whole.T, public.T))[turns.head]


def _matrix(turns: Turns, chosen: Flags) -> Any:
    from scipy.sparse import csr_array

    ends = turns.tail[chosen].astype(np.int32), turns.head[chosen].astype(np.int32)
    return csr_array((np.ones(len(ends[0])), ends), shape=(turns.nodes, turns.nodes))

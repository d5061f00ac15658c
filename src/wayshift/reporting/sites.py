"""What changed, as a user would name it: streets, stretches of them, nodes and cells.

Routers hold networks and not the changes that led to them, so this is read from their difference.
"""

from dataclasses import dataclass, field

import numpy as np

from wayshift.core.arrays import Flags, Ints
from wayshift.core.wording import counted, listed, sentence
from wayshift.network.network import Network
from wayshift.network.timetable import listed_windows
from wayshift.reporting.difference import Difference
from wayshift.reporting.naming import Gazetteer

LISTED = 15  # sites of each kind
_NONE = np.zeros(0, np.int64)
_RANKED = ("suspected", "incident", "past")  # their edges come in order, which their sites keep


@dataclass(frozen=True, eq=False)
class Site:
    kind: str
    subject: str  # such as "Mill Lane" or "node 7"
    extent: str = ""  # such as "between High Street and Low Road"
    edges: Ints = field(default_factory=_NONE.copy)
    nodes: Ints = field(default_factory=_NONE.copy)

    @property
    def where(self) -> str:
        return f"{self.subject} {self.extent}".rstrip()

    def touched(self, network: Network) -> Ints:
        """Its nodes, or the tails and then the heads of its edges."""
        return np.concatenate([self.nodes, network.tail[self.edges], network.head[self.edges]])


@dataclass(frozen=True, eq=False)
class Sites:
    """All that changed in one way."""

    listed: list[Site]
    others: int
    subjects: list[str]  # a few words that cover them all

    @property
    def clause(self) -> str:
        """For the headline. Of changes that were found, it names the largest."""
        first, more = self.listed[0], len(self.listed) + self.others - 1
        if first.kind in _RANKED:
            where = f"{first.subject} and in {counted(more, 'more place')}" if more else first.where
            return f"costs changed on {where}"
        verb = "closed at set times" if first.kind == "timed" else first.kind
        if more:
            return f"{listed(self.subjects, None)} {verb}"
        return f"{first.subject} {verb} {first.extent}".rstrip()


def changed_items(change: Difference) -> dict[str, tuple[Ints, Ints]]:
    """By kind: its edges and its nodes. An edge that only went with its node is left out."""
    old, new = change.before.network, change.network
    was_shut = change.earlier(old.edge_closed | old.shut[0], False)
    beside = np.zeros(len(new.nodes), bool)
    beside[change.opened_nodes] = True
    added = ~change.earlier(np.ones(len(old.edges), bool), False)
    # On a grid an opened cell also adds the diagonals that pass its corners.
    added &= not beside.any() if new.grid else ~(beside[new.tail] | beside[new.head])
    closed = change.closed & (new.edge_closed | new.shut[0])
    return {
        "closed": (np.flatnonzero(closed), change.closed_nodes),
        "opened": (np.flatnonzero(change.opened & (was_shut | added)), change.opened_nodes),
        "repriced": (np.flatnonzero(change.repriced), _NONE),
        "timed": (_newly_timed(change), _NONE),
        "suspected": (change.after.trace.changed, _NONE),
    }


def _newly_timed(change: Difference) -> Ints:
    """Open edges that have gained a window of closure."""
    old, at = listed_windows(change.before.network), change.match.edges
    edges = [
        edge
        for edge, windows in listed_windows(change.network).items()
        if change.network.usable[edge]
        and set(windows) - set(old.get(edge if at is None else int(at[edge]), ()))
    ]
    return np.array(edges, np.int64)


def find_sites(names: Gazetteer, kind: str, edges: Ints, nodes: Ints = _NONE) -> Sites:
    """Whole streets and ways come first, then nodes, then stretches, each the largest first."""
    network, left = names.network, np.zeros(len(names.network.edges), bool)
    left[edges] = True
    covered = left.copy() if kind == "opened" else left | ~network.usable
    whole = [Site(kind, name, edges=own) for name, own in names.streets.whole(left, covered)]
    streets = len(whole)
    if left.any() and "way" in network.details:
        unnamed = covered & (names.streets.codes.sizes == 0)
        whole += [
            Site(kind, f"way {way}", edges=own) for way, own in names.ways.whole(left, unnamed)
        ]
    rest = edges[left[edges]]
    main = names.streets.main(rest)
    stretches, count = _largest(_stretches(network, rest, main), kind not in _RANKED)
    blocks, more = _largest(_blocks(network, nodes), True)
    sites = [*whole, *(Site(kind, *names.nodes(nodes[at]), nodes=nodes[at]) for at in blocks)]
    for at in stretches:
        street = names.streets.texts[main[at[0]]] if main[at[0]] >= 0 else None
        sites.append(Site(kind, *names.stretch(rest[at], street), edges=rest[at]))
    total = len(whole) + count + more
    if kind in _RANKED:
        rank = np.zeros(len(left), np.int64)
        rank[edges] = np.arange(len(edges))
        sites.sort(key=lambda site: rank[site.edges].min())
    subjects = [site.subject for site in whole]
    if len(whole) > 3:
        sizes = (streets, "street"), (len(whole) - streets, "way")
        subjects = [counted(*size) for size in sizes if size[0]]
    subjects += _parts(names, main) + ([names.nodes(nodes)[0]] if len(nodes) else [])
    return Sites(sites[:LISTED], max(total - LISTED, 0), subjects)


def _parts(names: Gazetteer, main: Ints) -> list[str]:
    """Words for edges that make up no whole street. `main` has the street of each."""
    codes = np.unique(main[main >= 0])
    streets = [names.streets.texts[code] for code in codes[:2]]
    parts = [f"part of {name}" for name in streets]
    parts = [f"parts of {counted(len(codes), 'street')}"] if len(codes) > 2 else parts
    unnamed = int((main < 0).sum())
    return parts + [counted(unnamed, names.edge_noun)] * bool(unnamed)


def capitalised(text: str, names: Gazetteer) -> str:
    """With a capital, unless it opens with a street's name, which keeps its case."""
    named = text[:1].islower() and any(text.startswith(f"{n} ") for n in names.streets.texts)
    return text if named else sentence(text)


def _stretches(network: Network, edges: Ints, street: Ints) -> Ints:
    """For each of these edges: its group of touching edges on one street."""
    ends = np.array([network.tail[edges], network.head[edges]]) + (street + 1) * len(network.nodes)
    keys, at = np.unique(ends.ravel(), return_inverse=True)
    tail, head = np.split(at, 2)
    return _components(len(keys), tail, head)[tail]


def _blocks(network: Network, nodes: Ints) -> Ints:
    """For each of these nodes: its group. Only cells of a grid are grouped, where they touch."""
    if not network.grid or not len(nodes):
        return np.arange(len(nodes))
    at = np.full(len(network.nodes), -1)
    at[nodes] = np.arange(len(nodes))
    tail, head = at[network.tail], at[network.head]
    inside: Flags = (tail >= 0) & (head >= 0)
    return _components(len(nodes), tail[inside], head[inside])


def _components(count: int, tail: Ints, head: Ints) -> Ints:
    from scipy import sparse

    graph = sparse.coo_array((np.ones(len(tail), bool), (tail, head)), (count, count))
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _largest(groups: Ints, by_size: bool) -> tuple[list[Ints], int]:
    """The members of the largest groups, or of the first to appear, and the number of all."""
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    order = np.lexsort((first, -sizes * by_size))
    return [np.flatnonzero(groups == at) for at in order[:LISTED]], len(order)

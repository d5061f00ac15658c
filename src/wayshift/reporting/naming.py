"""What people call the nodes and edges of a network."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from wayshift.core.arrays import Flags, Ints, group, spans
from wayshift.core.wording import counted, listed
from wayshift.network.ids import Ids, spell
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged


class Labels:
    """The street names, or the way ids, of a network. An edge may carry several."""

    def __init__(self, network: Network, detail: str) -> None:
        rows = network.details.get(detail)
        rows = rows or Ragged.of(np.zeros(len(network.edges), int), np.zeros(0, int))
        distinct, codes = Ids(rows.values).distinct()
        self.texts: list[str] = distinct.text().tolist()
        self.codes = Ragged(rows.first, codes)  # by edge: positions in `texts`

    def main(self, edges: Ints) -> Ints:
        """For each of these edges: the one of its labels that most of them carry, or -1."""
        rows, main = self.codes.take(edges), np.full(len(edges), -1)
        order = np.lexsort((-rows.values, np.bincount(rows.values)[rows.values]))
        main[rows.owners[order]] = rows.values[order]
        return main

    def whole(self, left: Flags, covered: Flags) -> Iterator[tuple[str, Ints]]:
        """The fewest labels that account for edges in `left`, and carry only `covered` ones.

        Each comes with its edges, which are struck from `left`. The largest goes first, so a name
        that only shares an edge with a longer street is not mentioned. Names that have the very
        same edges cannot be told apart, and come as one.
        """
        owners, codes, count = self.codes.owners, self.codes.values, len(self.texts)
        hits, misses = (np.bincount(codes[f[owners]], minlength=count) for f in (left, ~covered))
        first, order = group(codes, count)
        found = np.flatnonzero((hits > 0) & (misses == 0))
        alike: dict[bytes, list[str]] = {}
        for code in found[np.argsort(-hits[found], kind="stable")].tolist():
            edges = np.unique(owners[order[first[code] : first[code + 1]]]).astype(np.int64)
            alike.setdefault(edges.tobytes(), []).append(self.texts[code])
        for key, texts in alike.items():
            edges = np.frombuffer(key, np.int64)
            if len(edges := edges[left[edges]]):
                left[edges] = False
                yield " / ".join(texts), edges


class Gazetteer:
    """Words for places on one network."""

    def __init__(self, network: Network) -> None:
        self.network, self.streets = network, Labels(network, "name")
        self.node_noun = "cell" if network.grid else "state" if network.actions else "node"
        self.edge_noun = "move" if network.grid else "action" if network.actions else "edge"

    @cached_property
    def ways(self) -> Labels:
        return Labels(self.network, "way")

    def node(self, node: int) -> str:
        return f"{self.node_noun} {spell(self.network.nodes[node])}"

    def edges_at(self, nodes: Ints) -> Ints:
        """Those that leave or enter these nodes."""
        first, order = self._by_end
        return order[spans(first, nodes)[1]] % len(self.network.edges)

    def streets_at(self, node: int) -> list[str]:
        """An edge may change its name on the way, so this takes the name that it has there."""
        streets, found = self.streets, []
        for edge in np.sort(self.edges_at(np.array([node]))) if streets.texts else ():
            codes = streets.codes[edge].tolist()
            found += codes[:1] if self.network.tail[edge] == node else codes[-1:]
        return [streets.texts[code] for code in dict.fromkeys(found)]

    def junction(self, node: int) -> str:
        """Up to two of its streets."""
        return " & ".join(self.streets_at(node)[:2])

    def nodes(self, nodes: Ints) -> tuple[str, str]:
        """What these neighbours are called, and where they lie."""
        if len(nodes) == 1:
            streets = self.junction(nodes[0])
            return self.node(nodes[0]), streets and f"at {streets}"
        if len(nodes) == 2:
            return f"{self.node_noun}s {listed(self.network.nodes.take(nodes).text().tolist())}", ""
        return counted(len(nodes), self.node_noun), self._area(nodes)

    def stretch(self, edges: Ints, street: str | None) -> tuple[str, str]:
        """What these touching edges of one street are called, and how far they reach."""
        network = self.network
        tail, head = network.tail[edges], network.head[edges]
        size = counted(len(edges), self.edge_noun)
        if street is None and len(edges) == 1 and not network.grid and not network.actions:
            size = f"edge {spell(network.edges[edges[0]])}"
        if (
            street is None
            and len(edges) > 1
            and (head == head[0]).all()
            and (tail != tail[0]).any()
        ):
            return size, f"into {self.node(head[0])}"
        links = np.unique(np.sort(np.column_stack([tail, head]), axis=1), axis=0)
        nodes, degree = np.unique(links, return_counts=True)
        if len(ends := nodes[degree == 1]) != 2 or degree.max() > 2:
            return (f"part of {street}", f"({size})") if street else (size, self._area(nodes))
        ends = ends if ends[0] in tail else ends[::-1]
        a, b = (self._crossing(end, street) for end in ends)
        a, b = (a, b) if a != b else map(self.node, ends)
        if ends[0] in head or ends[1] in tail:
            return street or size, f"between {a} and {b}"
        one_way = "in one direction, " * bool(street and self._has_opposite(edges))
        return street or size, f"{one_way}from {a} to {b}"

    def _crossing(self, node: int, street: str | None) -> str:
        others = (name for name in self.streets_at(node) if name != street)
        return next(others, self.node(node))

    def _has_opposite(self, edges: Ints) -> bool:
        tail, head = self.network.tail, self.network.head
        near = self.edges_at(head[edges])
        taken = set(zip(tail[edges].tolist(), head[edges].tolist(), strict=True))
        return not taken.isdisjoint(zip(head[near].tolist(), tail[near].tolist(), strict=True))

    def _area(self, nodes: Ints) -> str:
        if len(nodes) == 1:
            return f"at {self.node(nodes[0])}"
        if not self.network.grid:
            return f"round {self.node(nodes[len(nodes) // 2])}"
        cells = self.network.nodes.values[nodes]
        return f"within {spell(cells.min(axis=0))} to {spell(cells.max(axis=0))}"

    @cached_property
    def _by_end(self) -> tuple[Ints, Ints]:
        return group(
            np.concatenate([self.network.tail, self.network.head]), len(self.network.nodes)
        )

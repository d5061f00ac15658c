"""The mutable copy of a network on which a live router repairs its routes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import Ints, group
from wayshift.costs.model import CostModel
from wayshift.network.edit import Edit
from wayshift.network.network import Network
from wayshift.network.timetable import with_windows
from wayshift.planning.incremental import Editable, refresher
from wayshift.planning.mdp import Solution, new_tree
from wayshift.planning.planner import Planner
from wayshift.planning.shortest_paths import dijkstra
from wayshift.planning.task import Task


class Overlay:
    """Closures and nominal costs that can be edited, and the shortest paths kept up with them."""

    def __init__(self, task: Task, belief: CostModel, planner: Planner) -> None:
        """It keeps the costs of `planner`, which must be current, up to date too."""
        self._planner = planner
        self._base, self._goal = task.network, task.goal
        base, layout = task.network, task.layout
        self._costs: dict[int, float] = {}  # the nominal costs that were set anew, by edge
        tree = new_tree(layout, planner.cost)
        dijkstra(tree, np.flatnonzero(task.terminal))
        self.solution = Solution(tree.value, tree.best)
        self._closed, self._shut = base.edge_closed.copy(), base.shut  # for good, and by windows
        self._live = Editable(
            tree,
            belief.mean,
            self._closed | self._shut[0],
            base.node_closed.copy(),
            base.grid is not None and base.grid.moves == 8,
            *group(layout.node, len(base.nodes)),
            np.empty(len(layout.edge), np.uint32),
        )

    def apply(self, edit: Edit) -> None:
        """The belief must already have taken in any new costs."""
        live, places = self._live, edit.close_nodes + edit.open_nodes
        for node in edit.close_nodes:
            live.node_closed[node] = True
        for node in edit.open_nodes:
            live.node_closed[node] = False
        for edge in edit.close_edges:
            live.edge_closed[edge] = self._closed[edge] = True
        for edge in edit.open_edges:
            live.edge_closed[edge], self._closed[edge] = self._shut[0][edge], False
        for at, edge in enumerate(edit.cost_edges):
            self._costs[edge] = edit.costs[at]
        for edge in edit.close_edges + edit.open_edges + edit.cost_edges:
            places.append(~edge)
        self._follow(np.array(places, np.int64))
        if edit.windows or (edit.open_edges and self._base.timetable):
            timed = with_windows(self._base, edit.windows or {}, edit.open_edges)
            if timed is not self._base:
                self.judge(self._base.restated(details=timed.details, about=timed.about))

    def judge(self, network: Network) -> None:
        """Follow the windows of `network`, as they stand at its moment."""
        flipped = np.flatnonzero(network.shut[0] != self._shut[0])
        self._base, self._shut = network, network.shut
        self._live.edge_closed[flipped] = self._closed[flipped] | self._shut[0][flipped]
        self._follow(~flipped)

    def reestimated(self, edges: Ints) -> None:
        """Follow new estimates of these edges."""
        self._follow(~edges)

    def network(self) -> Network:
        """The network as it now stands."""
        costs = self._base.costs
        if self._costs:
            costs = costs.copy()
            costs[list(self._costs)] = list(self._costs.values())
        return self._base.with_shut(
            *self._shut,
            costs=costs,
            edge_closed=self._closed.copy(),
            node_closed=self._live.node_closed.copy(),
        )

    def _follow(self, places: Ints) -> None:
        if count := self._refresh(places):
            self._planner.repriced(self._live.changed[:count])

    @cached_property
    def _refresh(self) -> Callable[[Ints], int]:
        return refresher(self._live)

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not repair our arrays, and machine code cannot be pickled."""
        return {name: part for name, part in vars(self).items() if name != "_refresh"}

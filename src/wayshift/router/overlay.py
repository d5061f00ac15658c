"""The mutable copy of a network on which a live router repairs its routes."""

import numpy as np

from wayshift.errors import InputError
from wayshift.kernels.arrays import group
from wayshift.kernels.edits import Editable, refresh
from wayshift.kernels.paths import grow_tree
from wayshift.network.ids import spell
from wayshift.network.model import Solution, new_tree
from wayshift.network.network import Edit, Network
from wayshift.network.task import Task
from wayshift.router.belief import Belief


class Overlay:
    """Closures and nominal costs that can be edited, and the shortest paths kept up with them."""

    def __init__(self, task: Task, belief: Belief) -> None:
        self._base, self._goal, self._belief = task.network, task.goal, belief
        base, layout = task.network, task.layout
        self._costs = base.costs.copy()
        tree = new_tree(layout, task.pair_costs(belief.mean))
        grow_tree(tree, np.flatnonzero(task.terminal))
        self.solution = Solution(tree.value, tree.best)
        self._live = Editable(
            tree,
            belief.mean,
            base.edge_closed.copy(),
            base.node_closed.copy(),
            base.grid is not None and base.grid.moves == 8,
            *group(layout.node, len(base.nodes)),
            np.empty(len(layout.edge), np.uint32),
        )

    def apply(self, edit: Edit) -> None:
        if self._goal in edit.close_nodes:
            raise InputError(
                f"The change closes the goal {spell(self._base.nodes[self._goal])}. "
                "Use adapt with another goal."
            )
        live = self._live
        for flags, closing, opening in (
            (live.edge_closed, edit.close_edges, edit.open_edges),
            (live.node_closed, edit.close_nodes, edit.open_nodes),
        ):
            for at in closing:
                flags[at] = True
            for at in opening:
                flags[at] = False
        for edge, cost in zip(edit.cost_edges, edit.costs, strict=True):
            self._costs[edge] = cost
            self._belief.reprice(edge, cost)
        edges = [~edge for edge in (*edit.close_edges, *edit.open_edges, *edit.cost_edges)]
        refresh(live, np.array([*edit.close_nodes, *edit.open_nodes, *edges], np.int64))

    def reestimated(self, edge: int) -> None:
        """Follow a new belief about one edge."""
        refresh(self._live, np.array([~edge]))

    def network(self) -> Network:
        """The network as it now stands."""
        return self._base.restated(
            costs=self._costs.copy(),
            edge_closed=self._live.edge_closed.copy(),
            node_closed=self._live.node_closed.copy(),
        )

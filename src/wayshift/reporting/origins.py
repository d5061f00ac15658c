"""What a change does to each origin's route to the goal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.network.matching import Match, carry
from wayshift.planning.loads import moves_of
from wayshift.router.effects import origin_effects
from wayshift.router.router import Router
from wayshift.router.units import unit_ratio


class Policy(NamedTuple):
    """A router's moves by its own states, with nodes and edges as a `Difference` numbers them."""

    start: Ints  # by node: the state of starting there, or -1
    node: Ints
    edge: Ints  # the one to take, or -1
    next: Ints  # the state it leads to; itself where there is no move
    goal: int  # a node, or -1 if the world alone knows it

    @classmethod
    def of(cls, router: Router, nodes: Ints, edges: Ints, total: int) -> "Policy":
        """`nodes` and `edges` renumber the router's own; there are `total` nodes after that."""
        layout, goal = router.network.layout, router.task.goal
        edge, onward = moves_of(layout, router.solution.best, router.task.terminal)
        start = np.full(total, -1)
        start[nodes] = np.arange(len(nodes))
        moves = np.append(edges, -1)[edge]
        return cls(start, nodes[layout.node], moves, onward, -1 if goal is None else nodes[goal])


@dataclass(frozen=True, eq=False)
class Origins:
    """The figures of `origin_effects`, by node of the merged network."""

    old: Floats
    new: Floats
    affected: Flags
    route_changed: Flags
    newly_cut_off: Flags
    cut_off: Flags
    unlearnt: Flags  # it has a way to the goal, which the policy does not find
    count: int  # of nodes that are an origin before or after

    @classmethod
    def of(cls, before: Router, after: Router, merged: Match) -> "Origins":
        found, is_open = origin_effects(before, after), ~merged.network.node_closed

        def padded(values: NDArray[Any], missing: Any = False) -> NDArray[Any]:
            return np.pad(values, (0, len(is_open) - len(values)), constant_values=missing)

        new, alive = padded(found.after, np.inf), padded(after.task.alive[: len(found.after)])
        same_goal = after.goal is not None and str(before.goal) == str(after.goal)
        return cls(
            old=unit_ratio(before, after, merged) * carry(before.costs(), merged.nodes, np.inf),
            new=new,
            affected=padded(found.affected),
            route_changed=padded(found.route_changed),
            newly_cut_off=padded(found.cut_off),
            cut_off=is_open & ~alive,
            unlearnt=alive & np.isinf(new),
            count=int(is_open.sum()) - same_goal,
        )

    @cached_property
    def extra(self) -> Floats:
        """The new cost less the old; NaN unless it has both."""
        both = np.isfinite(self.old) & np.isfinite(self.new)
        return np.subtract(self.new, self.old, out=np.full(len(both), np.nan), where=both)

    @cached_property
    def connected(self) -> Flags:
        """It has a route, and had none."""
        return np.isinf(self.old) & np.isfinite(self.new)

"""How many of a demand's trips pass each edge."""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, Layout
from wayshift.planning.assignment import Policy, ways_of
from wayshift.planning.demand import Flows
from wayshift.planning.planner import Planner
from wayshift.planning.trees import Branches


def edge_loads(planner: Planner, flows: Flows, policy: Policy | None = None) -> Floats:
    """By edge, on the ways that `sums_along` takes. Every trip must have one."""
    loads = np.zeros(len(planner.network.edges))
    for rows, way in ways_of(planner, flows, policy):
        if isinstance(way, Branches):
            way.load(flows.origin[rows], flows.weight[rows], loads)
        else:
            loads[way] += flows.weight[rows]
    return loads


def moves_of(layout: Layout, best: Ints, terminal: Flags) -> tuple[Ints, Ints]:
    """By state: the edge that a policy takes, or -1; and where it leads, or the state itself."""
    edge = np.append(layout.edge, -1)[np.minimum(best, len(layout.edge))]
    edge[terminal] = -1
    return edge, np.where(edge < 0, np.arange(len(edge)), np.append(layout.arrival, 0)[edge])

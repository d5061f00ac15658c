"""How much rides on each edge: its traffic, and the decisions that its cost could turn."""

import math
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints
from wayshift.core.jit import inline, kernel
from wayshift.core.random import from_quantiles, uniform
from wayshift.costs.edge_update import Components, Singles
from wayshift.planning.shortest_paths import Tree

LONGEST = 400  # edges in a decision; the rest of a longer one is left out
# To save time on large maps, a decision with a smaller share of the trips than this is cut short
# in proportion, down to the shortest.
_IN_FULL, _SHORTEST = 1 / 20_000, 16
STRETCH = 12  # edges of one road that are taken to become faster together


class InformationValue(NamedTuple):
    """By edge, summed over trees. All are in trips, or in trips times cost."""

    traffic: Floats
    turning: Singles  # the regret that one unit less of its variance would save, doubled
    slower: Singles  # the regret of not knowing that it had become slower
    faster: Singles  # or faster


@kernel
def draw_costs(mixture: Components, normal: Floats, rng: Ints, costs: Floats) -> None:
    """One set of mean edge costs from a posterior. `normal` holds standard normal quantiles."""
    for edge in range(len(costs)):
        chance = uniform(rng)
        kind = (chance >= mixture.weight[edge, 0]) + (chance >= 1.0 - mixture.weight[edge, 2])
        deviation = math.sqrt(mixture.variance[edge, kind]) * from_quantiles(rng, normal)
        costs[edge] = math.exp(mixture.x[edge, kind] + deviation)


@inline
def _trace(
    tree: Tree, pair: int, longest: int, rank: Ints, variance: Floats, cycle: Ints
) -> tuple[int, int, float, int]:
    """Write the tree's way from a pair's state to cycle[:kept], and the pair's to cycle[other:].

    Returns kept, other, the variance on both ways, and the state that the pair's way came to.
    """
    layout, kept, other = tree.layout, 0, LONGEST - 1
    ours, theirs, cycle[other] = layout.source[pair], layout.target[pair], layout.edge[pair]
    total = variance[cycle[other]]
    while ours != theirs and kept + LONGEST - other < longest:
        step = tree.best[ours if rank[ours] > rank[theirs] else theirs]
        if step == NO_PAIR:
            break
        if rank[ours] > rank[theirs]:
            cycle[kept], ours, kept = layout.edge[step], layout.target[step], kept + 1
        else:
            cycle[other - 1], theirs, other = layout.edge[step], layout.target[step], other - 1
        total += variance[layout.edge[step]]
    return kept, other, total, theirs


@kernel
def weigh_decisions(
    tree: Tree,
    settled: int,
    through: Floats,
    variance: Floats,
    rise: Singles,
    fall: float,
    rank: Ints,
    cycle: Ints,
    information: InformationValue,
) -> None:
    """Add to `turning`, and raise `slower` and `faster`, for every pair off the tree.

    Such a pair is a decision between two ways from its state to where they meet again. With margin
    m between them and variance v on their edges, a unit of variance on any of those edges costs
    trips * pdf(m / sqrt(v)) / sqrt(v) / 2 in regret. An edge that rose or fell by more than m
    would turn the decision alone.
    """
    layout, all_trips = tree.layout, 0.0
    for at in range(settled):
        rank[tree.order[at]] = at
        all_trips += through[tree.order[at]] * (tree.best[tree.order[at]] == NO_PAIR)
    for at in range(settled):
        state = tree.order[at]
        trips = through[state]
        if tree.best[state] == NO_PAIR or trips == 0.0:
            continue
        longest = max(int(LONGEST * min(trips / (_IN_FULL * all_trips + 1e-300), 1.0)), _SHORTEST)
        for pair in range(layout.first[state], layout.first[state + 1]):
            by_pair = tree.value[layout.target[pair]] - tree.cost[pair]
            margin = tree.value[state] - by_pair
            if pair == tree.best[state] or not margin < np.inf:
                continue
            kept, other, total, meeting = _trace(tree, pair, longest, rank, variance, cycle)
            if kept == 0:  # it only comes back here
                continue
            total += 1e-50  # keeps the density within single precision
            density = trips * math.exp(-0.5 * margin * margin / total) / math.sqrt(math.tau * total)
            for edge in cycle[:kept]:
                information.turning[edge] += density
                information.slower[edge] = max(
                    information.slower[edge], trips * _excess(1.0 * rise[edge], margin)
                )
            length = tree.value[meeting] - by_pair
            share = min(1.0, STRETCH / (LONGEST - other))
            gain = trips * _excess(fall * share * length, margin)
            for edge in cycle[other:LONGEST]:
                information.turning[edge] += density
                information.faster[edge] = max(information.faster[edge], gain)


@inline
def _excess(change: float, margin: float) -> float:
    """Roughly the mean of max(0, c - margin) for changes c of about this size."""
    return (
        change
        * change
        * change
        / ((change + margin) * (change + margin) + margin * margin + 1e-300)
    )

"""How much rides on each edge: its traffic, and the decisions that its cost could turn."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


# A state's step along the tree. One record holds all that a decision reads and writes of it, since
# on a large map each array that is touched costs a cache miss.
_STEP = np.dtype(
    [
        ("variance", "f8"),
        *((name, "u4") for name in ("onward", "edge")),  # the next state's rank, or NO_PAIR
        *((name, "f4") for name in ("rise", "turning", "slower", "faster")),
    ],
    align=True,
)


class Room(NamedTuple):
    """Scratch arrays. A state's rank is its place in the order in which it was settled."""

    rank: Ints
    steps: NDArray[Any]  # by rank
    cycle: Ints  # ranks

    @classmethod
    def of(cls, states: int) -> "Room":
        return cls(
            np.empty(states, np.uint32), np.empty(states, _STEP), np.empty(LONGEST, np.uint32)
        )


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
    room: Room, ours: int, theirs: int, longest: int, total: float
) -> tuple[int, int, float, int]:
    """Follow the tree from two ranks until the ways meet, writing one to the front of the cycle
    and the other to its back.

    Returns the end of the first, the start of the second, `total` plus the variance on both, and
    the rank that the second came to.
    """
    kept, other = 0, LONGEST - 1
    while ours != theirs and kept + LONGEST - other < longest:
        step = room.steps[max(ours, theirs)]
        if step.onward == NO_PAIR:
            break
        if ours > theirs:
            room.cycle[kept], ours, kept = ours, step.onward, kept + 1
        else:
            room.cycle[other - 1], theirs, other = theirs, step.onward, other - 1
        total += step.variance
    return kept, other, total, theirs


@inline
def _rank_steps(tree: Tree, settled: int, variance: Floats, rise: Singles, room: Room) -> None:
    for at in range(settled):
        state, step = tree.order[at], room.steps[at]
        room.rank[state], pair = at, tree.best[state]
        step.onward, step.turning, step.slower, step.faster = NO_PAIR, 0.0, 0.0, 0.0
        if pair != NO_PAIR:
            step.onward, step.edge = room.rank[tree.layout.target[pair]], tree.layout.edge[pair]
            step.variance, step.rise = variance[step.edge], rise[step.edge]


@inline
def _credit(
    found: InformationValue, edge: int, turning: float, slower: float, faster: float
) -> None:
    found.turning[edge] += turning
    found.slower[edge] = max(found.slower[edge], slower)
    found.faster[edge] = max(found.faster[edge], faster)


@kernel
def weigh_decisions(
    tree: Tree,
    settled: int,
    through: Floats,
    variance: Floats,
    rise: Singles,
    fall: float,
    room: Room,
    information: InformationValue,
) -> None:
    """Add to `turning`, and raise `slower` and `faster`, for every pair off the tree.

    Such a pair is a decision between two ways from its state to where they meet again. With margin
    m between them and variance v on their edges, a unit of variance on any of those edges costs
    trips * pdf(m / sqrt(v)) / sqrt(v) / 2 in regret. An edge that rose or fell by more than m
    would turn the decision alone.
    """
    _rank_steps(tree, settled, variance, rise, room)
    layout, steps, all_trips = tree.layout, room.steps, 0.0
    for at in range(settled):
        all_trips += through[tree.order[at]] * (steps[at].onward == NO_PAIR)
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
            edge, theirs = layout.edge[pair], room.rank[layout.target[pair]]
            kept, other, total, meeting = _trace(
                room, np.uint32(at), theirs, longest, variance[edge]
            )
            if kept == 0:  # it only comes back here
                continue
            total += 1e-50  # keeps the density within single precision
            density = trips * math.exp(-0.5 * margin * margin / total) / math.sqrt(math.tau * total)
            for rank in room.cycle[:kept]:
                step = steps[rank]
                step.turning += density
                step.slower = max(step.slower, trips * _excess(1.0 * step.rise, margin))
            length = tree.value[tree.order[meeting]] - by_pair
            share = min(1.0, STRETCH / (LONGEST - other))
            gain = trips * _excess(fall * share * length, margin)
            _credit(information, edge, density, 0.0, gain)
            for rank in room.cycle[other : LONGEST - 1]:
                step = steps[rank]
                step.turning += density
                step.faster = max(step.faster, gain)
    for step in steps[:settled]:
        if step.onward != NO_PAIR:
            _credit(information, step.edge, step.turning, step.slower, step.faster)


@inline
def _excess(change: float, margin: float) -> float:
    """Roughly the mean of max(0, c - margin) for changes c of about this size."""
    return (
        change
        * change
        * change
        / ((change + margin) * (change + margin) + margin * margin + 1e-300)
    )

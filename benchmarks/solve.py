"""`solve` beside SciPy's Dijkstra and QuantEcon's DiscreteDP. Each starts from its own arrays."""

from functools import partial

import numpy as np
from harness import print_table, road_edges, run_parts, seconds, walled_grid
from scipy import sparse

import wayshift as ws

SLIP = 0.2
# DiscreteDP needs a discount below 1. This one moves no value by as much as 1e-6.
DISCOUNT = 1 - 1e-13


def sure_networks():
    grid, goal = walled_grid(1024, 1024)
    yield "1024x1024, equal costs", grid, goal
    costs = np.random.default_rng(0).uniform(1, 3, len(grid.costs))
    yield "1024x1024, random costs", grid.restated(costs=costs), goal
    yield "1024x1024, 8 moves", *walled_grid(1024, 1024, moves=8)
    yield "roads, 3M edges", ws.Network.from_edges(*road_edges(3e6)[:3]), 16


def sure_row(name, network, goal):
    ends = network.head.astype(np.int32), network.tail.astype(np.int32)
    backward = sparse.csr_array((network.costs, ends), (len(network.nodes),) * 2)
    ours = partial(ws.solve, network, goal)
    theirs = partial(
        sparse.csgraph.dijkstra, backward, indices=network.node(goal), return_predecessors=True
    )
    np.testing.assert_allclose(ours().costs(), theirs()[0])
    mine, other = seconds(ours, 5), seconds(theirs, 5)
    return name, f"{mine:.3f}", f"{other:.3f}", f"{other / mine:.1f}x"


def sure(data):
    header = "Fixed costs", "wayshift (s)", "SciPy (s)", "Ratio"
    print_table(header, (sure_row(*case) for case in sure_networks()))


def as_discrete_dp(router):
    from quantecon.markov import DiscreteDP

    task = router.task
    arrived, rewards = task.next[task.ways()], np.full(len(task.next), -1.0)
    at_goal = task.layout.source == task.goal
    arrived[at_goal], rewards[at_goal] = task.goal, 0.0
    chances = np.tile([1 - SLIP, SLIP / 2, SLIP / 2], len(rewards))
    pairs = np.arange(len(rewards))
    moves = sparse.csr_matrix((chances, (pairs.repeat(3), arrived.ravel())))
    return DiscreteDP(rewards, moves, DISCOUNT, pairs // 4, pairs % 4)


def slippery_row(walls):
    network, goal = walled_grid(512, 512, walls)
    ours = partial(ws.solve, ws.Simulator(network, slip=SLIP), goal)
    router = ours()
    problem, start = as_discrete_dp(router), np.zeros(len(network.nodes))
    # Modified policy iteration is its fastest method here. Its epsilon scales with the discount.
    theirs = partial(problem.modified_policy_iteration, start, 1e-7 / (1 - DISCOUNT), 1000)
    exact = router.model().evaluate(theirs().sigma + network.layout.first[:-1])
    error = np.abs(router.solution.value - exact)[router.task.states].max()
    mine, other = seconds(ours, 5), min(seconds(partial(theirs, k=k), 1) for k in (10, 20, 40))
    times = f"{mine:.3f}", f"{other:.2f}", f"{other / mine:.0f}x"
    return f"512x512, {walls:.0%} walls", *times, f"{error:.0e}"


def slippery(data):
    header = f"Slip {SLIP}", "wayshift (s)", "QuantEcon (s)", "Ratio", "Our largest error"
    print_table(header, map(slippery_row, (0.2, 0.0)))


if __name__ == "__main__":
    run_parts(__doc__, sure=sure, slippery=slippery)

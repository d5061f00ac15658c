"""A network of two routes, and logs of it."""

import numpy as np
import polars as pl

import wayshift as ws
from wayshift.network.parts import About

MONDAY = 1_709_510_400  # 2024-03-04
HOUR, DAY = 3600, 86_400
# From a to d: 20 by way of b, and 24 by way of c.
DIAMOND = ws.Network.from_edges("aabc", "bcdd", [10, 12, 10, 12], ids=["ab", "ac", "bd", "cd"])


def rows_of(**durations):
    """A log without times, from each edge's durations."""
    pairs = [(edge, float(value)) for edge, values in durations.items() for value in values]
    return pl.DataFrame(pairs, ["edge", "travel_time"], orient="row")


def timed(factor, rows=4000, end=7 * DAY, start=0, network=DIAMOND, noise=0.2, seed=0):
    """Random traversals in no order. Each costs nominal times factor(edge position, second)."""
    rng = np.random.default_rng(seed)
    edge, second = rng.integers(len(network.costs), size=rows), rng.integers(start, end, rows)
    cost = network.costs[edge] * factor(edge, second) * rng.gamma(noise**-2, noise**2, rows)
    time = pl.from_epoch(pl.Series(MONDAY + second))
    return pl.DataFrame(
        {"edge": network.edge_ids[edge].tolist(), "travel_time": cost, "time": time}
    )


def in_rush(second):
    return (second % DAY >= 7 * HOUR) & (second % DAY < 9 * HOUR)


def rush_on_ab(edge, second):
    return np.where((edge == 0) & in_rush(second), 4, 1)


def learnt(log, network=DIAMOND, goal="d", steps=None, **options):
    return ws.learn(ws.TripLog(network, log, **options), goal, steps=steps)


def notes(router):
    return " ".join(router.summary.notes)


def open_grid(side):
    return ws.Network.from_grid(np.ones((side, side), bool))


def ring(count):
    """Edges 0 to count - 1, each of cost 10, from node i to node i + 1."""
    return ws.Network.from_edges(range(count), np.roll(range(count), -1), np.full(count, 10.0))


def street_grid(side=10):
    """Two-way streets a thousandth of a degree apart, north-east of 40.7 N, 74 W."""
    grid = open_grid(side)
    xy = grid.nodes.values / 1000 + (-74, 40.7)
    about = About(unit="s", geographic=True)
    costs = np.full(len(grid.tail), 10.0)
    return ws.Network.from_edges(
        grid.tail, grid.head, costs, nodes=range(side**2), xy=xy, about=about
    )

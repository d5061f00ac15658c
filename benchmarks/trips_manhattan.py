"""Routes for 08:00 in Manhattan, learnt from simulated trip logs.

    python benchmarks/trips_manhattan.py --data DIR [--day sat] [--hour 17]

The truth is a travel time for each street and hour, estimated from taxi records by A. Wallar,
with zeros raised to 1 s. The map's nominal costs are lengths. Traversals fall evenly on streets
and on five days, with gamma noise of 30%. The gap is over random pairs of nodes, on that hour's
true times, against SciPy's shortest paths. The ratio compares with the better all-day column.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csgraph, csr_array

import wayshift as ws

MONDAY = 1_709_510_400  # 2024-03-04
NOISE = 0.3


def manhattan(data, day):
    """The network, and the true times by edge and hour."""
    folder = data / "observed" / "manhattan"
    ids, tails, heads = np.loadtxt(folder / "edges.csv", int, delimiter=",").T
    places = np.loadtxt(folder / "points.csv", delimiter=",")[:, 1:] * [111_200, 84_300]
    metres = np.hypot(*(places[tails - 1] - places[heads - 1]).T)
    hourly = np.maximum(np.loadtxt(folder / f"{day}.csv", delimiter=",")[:, 1:], 1.0)
    return ws.Network.from_edges(tails, heads, metres, ids=ids), hourly


def noisy(rng, costs):
    return costs * rng.gamma(NOISE**-2, NOISE**2, len(costs))


def traversals(rng, network, hourly, rows):
    edge, second = rng.integers(len(hourly), size=rows), rng.integers(5 * 86_400, size=rows)
    return pl.DataFrame(
        {
            "edge": network.edge_ids[edge],
            "travel_time": noisy(rng, hourly[edge, second // 3600 % 24]).round(1),
            "time": pl.from_epoch(pl.Series(MONDAY + second)),
        }
    )


class Judge:
    """Random pairs of nodes, and the gap of a way of routing between them."""

    def __init__(self, rng, network, truth, goals=20, origins=40):
        self.network, self.truth = network, truth
        graph = csr_array((truth, (network.head, network.tail)))
        assert graph.nnz == len(truth), "SciPy would have summed parallel edges"
        self.pairs, self.best = [], 0.0
        for goal in rng.choice(len(network.node_ids), goals, replace=False):
            cost = csgraph.dijkstra(graph, indices=goal)
            starts = rng.choice(np.flatnonzero(np.isfinite(cost)), origins)
            self.pairs += [(network.node_ids[at], network.node_ids[goal]) for at in starts]
            self.best += cost[starts].sum()

    def gap(self, router, depart=None):
        routes = (router.route(*pair, depart=depart) for pair in self.pairs)
        return sum(self.truth[np.array(r.edges, int) - 1].sum() for r in routes) / self.best - 1

    def gap_of(self, costs):
        network = self.network
        priced = ws.Network.from_edges(network.tails, network.heads, costs, ids=network.edge_ids)
        return self.gap(ws.solve(priced, self.pairs[0][1]))


def hour_means(log, hour, otherwise):
    rows = log.filter(pl.col("time").dt.hour() == hour)
    means, costs = rows.group_by("edge").agg(pl.mean("travel_time")), otherwise.copy()
    costs[means["edge"].to_numpy() - 1] = means["travel_time"]
    return costs


def by_hour(rng, network, hourly, hour):
    judge = Judge(rng, network, hourly[:, hour])
    true_means = judge.gap_of(hourly.mean(axis=1))
    print(
        "| Rows | Rows a street and hour | True all-day means | Learnt all-day means "
        f"| Plain means of the hour | depart={hour:02}:00 | Ratio |\n|{'---:|' * 7}"
    )
    for rows in (100_000, 250_000, 1_000_000, 4_000_000):
        log = traversals(rng, network, hourly, rows)
        router = ws.learn(ws.TripLog(network, log), judge.pairs[0][1])
        all_day, timed = judge.gap(router), judge.gap(router, f"{hour}:00")
        plain = judge.gap_of(hour_means(log, hour, router.edge_costs()))
        print(
            f"| {rows:,} | {rows / hourly.size:.1f} | {true_means:.1%} | {all_day:.1%} "
            f"| {plain:.1%} | {timed:.1%} | {timed / min(all_day, true_means):.2f} |"
        )


def whole_trips(rng, network, truth, count):
    """Trips between random nodes, by drivers who each misjudge the streets in their own way."""
    paths, durations = [], []
    while len(paths) < count:
        felt = csr_array((truth * rng.lognormal(0, 0.5, len(truth)), (network.head, network.tail)))
        cost = csr_array((truth, (network.tail, network.head)))
        onward = csgraph.dijkstra(
            felt, indices=rng.integers(felt.shape[0]), return_predecessors=True
        )[1]
        for origin in rng.choice(np.flatnonzero(onward >= 0), 20):
            path = [origin]
            while onward[path[-1]] >= 0:
                path.append(onward[path[-1]])
            paths.append(network.node_ids[path].tolist())
            durations.append(noisy(rng, cost[path[:-1], path[1:]]).sum())
    return pl.DataFrame({"nodes": paths, "travel_time": durations})


def by_totals(rng, network, truth):
    judge, log = Judge(rng, network, truth), whole_trips(rng, network, truth, 25_000)
    print(
        "\n| Trips with totals | Gap by length | Gap learnt | 90% intervals that hold: routes "
        f"| streets |\n|{'---:|' * 5}"
    )
    for count in (1_000, 5_000, 25_000):
        router = ws.learn(ws.TripLog(network, log.head(count)), judge.pairs[0][1])
        routes = [router.route(*pair) for pair in judge.pairs]
        true = np.array([truth[np.array(route.edges, int) - 1].sum() for route in routes])
        low, high = np.array([route.interval for route in routes]).T
        off = np.abs(router.belief.mean - truth) / np.sqrt(router.belief.variance)
        print(
            f"| {count:,} | {judge.gap_of(network.costs):.1%} | {judge.gap(router):.1%} "
            f"| {np.mean((low <= true) & (true <= high)):.0%} | {np.mean(off < 1.645):.0%} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--day", choices=["week", "sat"], default="week")
    parser.add_argument("--hour", type=int, default=8)
    options = parser.parse_args()
    network, hourly = manhattan(options.data, options.day)
    by_hour(np.random.default_rng(0), network, hourly, options.hour)
    by_totals(np.random.default_rng(1), network, hourly[:, options.hour])


if __name__ == "__main__":
    main()

"""Routes, matrices and new costs, beside RoutingKit's customizable contraction hierarchy.

RoutingKit is called through both of its Python bindings, and the quicker counts. It gets an
inertial-flow order from the coordinates. Both sides get the same whole-numbered costs, with no
zones, and must give the same answers. Each figure is processor time on one core.
"""

import os
import time

import numpy as np
import pyroutingkit
import routingkit_cch as rk
from harness import print_table, road_edges, run_parts, seconds

import wayshift as ws
from wayshift.planning.hierarchy.customization import customize
from wayshift.planning.planner import Planner

TRIPS, PLACES, CHANGES = 5000, 1000, 1000
REAL = {
    "Munich": ("csv/fleetpy_example/edges.csv", {"ignore_columns": "nodes.is_stop_only"}),
    "Chicago": ("tntp/ChicagoRegional_net.tntp", {"zones": False}),
    "Sydney": ("tntp/Sydney_net.tntp", {"zones": False}),
}


def networks(data):
    for name, (path, options) in REAL.items() if data else ():
        network = ws.read_network(data / path, **options)
        yield name, network.tail, network.head, network.costs, network.xy
    for edges in (10_000, 100_000, 1_000_000):
        yield "generated", *road_edges(edges)


class Case:
    """One network, made ready on both sides."""

    def __init__(self, tails, heads, costs, xy):
        self.rng, count = np.random.default_rng(0), len(xy)
        self.costs = np.round(costs / costs.mean() * 1000).astype(np.uint32)
        self.router = ws.solve(ws.Network.from_edges(tails, heads, self.costs, nodes=range(count)))
        self.router.update(ws.Change())
        self.planner = self.router._state.planner
        self.our_build = seconds(lambda: self.planner.expect_paths(np.inf), 1)
        ends, (x, y) = (tails.tolist(), heads.tolist()), xy.T
        began = time.process_time()
        self.cch = rk.CCH(
            rk.compute_order_inertial(count, *ends, y.tolist(), x.tolist()), *ends, False
        )
        self.metric = rk.CCHMetric(self.cch, self.costs.tolist())
        self.their_build = time.process_time() - began
        self.other = pyroutingkit.CCH()
        self.other.build_topology(tails, heads, y, x, count)
        self.other.customize_weights(self.costs)
        self.origins, self.destinations = self.rng.integers(count, size=(2, TRIPS))
        self.trips = list(zip(self.origins.tolist(), self.destinations.tolist(), strict=True))

    def route(self):
        """Each trip once, so that no unpacked shortcut is met more often than in real use."""
        query, route = rk.CCHQuery(self.metric), self.router.route
        least = [query.run(a, b).distance for a, b in self.trips]
        trips = [trip for trip, cost in zip(self.trips, least, strict=True) if cost is not None]
        route(*trips[0])
        ours = theirs = np.inf
        for _ in range(5):
            customize(self.planner._untied.metric)  # which forgets every unpacked shortcut
            ours = min(ours, seconds(lambda: sum(len(route(a, b).edges) for a, b in trips), 1))
            first = seconds(lambda: sum(len(query.run(a, b).arc_path) for a, b in trips), 1)
            second = seconds(lambda: sum(len(self.other.query(a, b)[1]) for a, b in trips), 1)
            theirs = min(theirs, first, second)
        found = [self.costs[route(a, b).edges].sum() for a, b in trips]
        assert found == [cost for cost in least if cost is not None]
        return ours / len(trips), theirs / len(trips)

    def batch(self):
        """Neither binding takes a batch, so RoutingKit is called pair by pair, for costs only."""
        query, demand = rk.CCHQuery(self.metric), ws.Demand(self.origins, self.destinations)
        theirs = [query.run(a, b).distance for a, b in self.trips]
        assert self.router.costs(demand).tolist() == [np.inf if c is None else c for c in theirs]
        ours = seconds(lambda: self.router.costs(demand))
        return ours / TRIPS, seconds(lambda: [query.run(*t).distance for t in self.trips]) / TRIPS

    def matrix(self):
        rows, columns = self.origins[:PLACES], self.destinations[:PLACES]

        def pinned():
            many = rk.CCHOneToMany(self.metric, columns.tolist())
            return [many.distances_from(origin) for origin in rows.tolist()]

        began = time.process_time()
        theirs = self.other.distances_many_to_many(rows, columns).reshape(PLACES, PLACES)
        took = min(time.process_time() - began, seconds(pinned, 1))
        ours = self.router.matrix(rows, columns)
        np.testing.assert_array_equal(np.minimum(ours, 2**31 - 1), np.minimum(theirs, 2**31 - 1))
        return seconds(lambda: self.router.matrix(rows, columns)), took

    def all_costs(self):
        listed, metric = self.costs.tolist(), self.planner._untied.metric
        theirs = lambda: self.metric.reset(listed), lambda: self.other.customize_weights(self.costs)
        return seconds(lambda: customize(metric)), min(map(seconds, theirs))

    def changes(self, factor):
        """Random edges get a new cost, and then their old one."""
        edges = self.rng.choice(len(self.costs), CHANGES, replace=False).tolist()
        return [
            (e, int(min(f * self.costs.item(e), 2**31 - 1))) for e in edges for f in (factor, 1)
        ]

    def their_changes(self, changes):
        updater, metric = rk.CCHMetricPartialUpdater(self.cch), self.metric
        return seconds(lambda: [updater.apply(metric, {e: cost}) for e, cost in changes], 1)

    def one_edge(self):
        """The hierarchy alone, as RoutingKit is."""
        network, changes = self.router.network, self.changes(3)
        planner = Planner(network, self.planner.cost.copy(), self.planner.topology)
        planner.expect_paths(np.inf)
        pair_of = np.argsort(network.layout.edge).astype(np.uint32)
        named = [(pair_of.item(e), pair_of[e : e + 1], cost) for e, cost in changes]
        planner.repriced(pair_of[:1])

        def change():
            for pair, pairs, cost in named:
                planner.cost[pair] = cost
                planner.repriced(pairs)
                if not planner._climbing:  # it gave up a long repair, so that counts too
                    planner.expect_paths(np.inf)

        ours = seconds(change, 1)
        return ours / len(changes), self.their_changes(changes) / len(changes)

    def update(self):
        """All of `router.update`: stating the change, the cost model, and the hierarchy."""
        changes, update = self.changes(3), self.router.update
        self.planner._exact.ready = False  # as in a router that is asked for routes alone
        update(ws.Change(set_costs=dict(changes[1:2])))

        def change():
            for edge, cost in changes:
                update(ws.Change(set_costs={edge: cost}))
                if not self.planner._climbing:
                    self.planner.expect_paths(np.inf)

        ours = seconds(change, 1)
        return ours / len(changes), self.their_changes(changes) / len(changes)


def cell(ours, theirs, scale):
    return f"{ours * scale:,.{1 + (ours * scale < 1)}f} ({theirs / ours:.1f}x)"


def peers(data):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    Case(*road_edges(500))  # loads the kernels
    columns = {
        "Route (µs)": (Case.route, 1e6),
        "Pair in a batch (µs)": (Case.batch, 1e6),
        "1000x1000 (ms)": (Case.matrix, 1e3),
        "All costs (ms)": (Case.all_costs, 1e3),
        "One edge (µs)": (Case.one_edge, 1e6),
        "`update` (µs)": (Case.update, 1e6),
    }

    def row(name, *network):
        case = Case(*network)
        cells = [cell(*measure(case), scale) for measure, scale in columns.values()]
        return name, f"{len(case.costs):,}", cell(case.our_build, case.their_build, 1), *cells

    print_table(
        ("Network", "Edges", "Build (s)", *columns), (row(*each) for each in networks(data))
    )
    os.sched_setaffinity(0, cores)


def threads(data):
    """Wall time, so it needs an idle machine."""
    tails, heads, costs, _ = road_edges(1_000_000)
    router, cores = ws.solve(ws.Network.from_edges(tails, heads, costs)), os.sched_getaffinity(0)
    places, times = np.random.default_rng(0).choice(router.network.node_ids, 3000), []
    for allowed in ({min(cores)}, cores):
        os.sched_setaffinity(0, allowed)
        times.append(seconds(lambda: router.matrix(places), 4, time.perf_counter))
    cells = "1M edges", f"{times[0]:.2f}", f"{times[1]:.2f}", f"{times[0] / times[1]:.1f}x"
    print_table(("3000x3000", "One core (s)", f"{len(cores)} cores (s)", "Ratio"), [cells])


if __name__ == "__main__":
    run_parts(__doc__, peers=peers, threads=threads)

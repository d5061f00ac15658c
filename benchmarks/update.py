"""`Router.update` after one random closure, beside NetworKit's DynDijkstra.

Both get the same closures, each undone before the next, and must end with the same distances.
The time includes stating the closure: a `Change` for us, a removed edge and an event for them.
"""

import time

import networkit as nk
import numpy as np
from harness import print_table, run_parts, walled_grid

import wayshift as ws


def our_times(network, goal, edges):
    router, times = ws.solve(network, goal), []
    router.update(ws.Change())
    for edge in edges:
        began = time.perf_counter()
        router.update(ws.Change(close_edges=[edge]))
        times.append(time.perf_counter() - began)
        if edge != edges[-1]:
            router.update(ws.Change(open_edges=[edge]))
    return times, router.costs()


def their_times(network, goal, edges):
    nk.setNumberOfThreads(1)
    ends = network.head.astype(np.uint64), network.tail.astype(np.uint64)
    graph = nk.GraphFromCoo((network.costs.copy(), ends), len(network.nodes), True, True)
    search, times = nk.distance.DynDijkstra(graph, network.node(goal)), []
    search.run()
    event, kinds = nk.dynamics.GraphEvent, nk.dynamics.GraphEventType
    for edge in edges:
        head, tail, cost = ends[0].item(edge), ends[1].item(edge), network.costs.item(edge)
        began = time.perf_counter()
        graph.removeEdge(head, tail)
        search.update(event(kinds.EDGE_REMOVAL, head, tail, cost))
        times.append(time.perf_counter() - began)
        if edge != edges[-1]:
            graph.addEdge(head, tail, cost)
            search.update(event(kinds.EDGE_ADDITION, head, tail, cost))
    return times, np.array(search.getDistances())


def row(name, network, goal, count):
    edges = np.random.default_rng(0).choice(len(network.edges), count, replace=False).tolist()
    (ours, costs), (theirs, distances) = (f(network, goal, edges) for f in (our_times, their_times))
    np.testing.assert_allclose(costs, np.where(distances > 1e300, np.inf, distances))
    cells = [name]
    for average in (np.median, np.mean):
        mine, other = 1e6 * average(ours), 1e6 * average(theirs)
        cells += [f"{mine:.1f}", f"{other:.1f}", f"{other / mine:.1f}x"]
    return cells


def closures(data):
    network, goal = walled_grid(512, 512)
    uneven = network.restated(costs=np.random.default_rng(0).uniform(1, 3, len(network.costs)))
    # Ties slow NetworKit down so much that it gets fewer closures there.
    cases = {"random costs": (uneven, goal, 1000), "equal costs": (network, goal, 100)}
    header = [f"{who} {what} (µs)" for what in ("median", "mean") for who in ("Our", "NetworKit")]
    header = "512x512", *header[:2], "Ratio", *header[2:], "Ratio"
    print_table(header, (row(name, *case) for name, case in cases.items()))


if __name__ == "__main__":
    run_parts(__doc__, closures=closures)

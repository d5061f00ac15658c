"""Load and route every network in a data folder, and check the costs against other tools.

    python benchmarks/check_networks.py --data DIR

Prints a Markdown table, and exits with 1 if any cost disagrees. Where the last column says
"our edges", the peer checks the routing on what wayshift read, not the reading itself.
"""

import argparse
import csv
import math
import random
import sys
from pathlib import Path

import networkx as nx
import sumolib

import wayshift as ws

QUERIES = 20
SMALL_MAP = 60_000  # cells; every published query is run on a map up to this size
PUBLISHED = {"DE.gr": (1, 49109, 69204)}
# For each table: our options, and the peer's columns of tail, head and cost.
TABLES = {
    "csv/fleetpy_example/edges.csv": (
        {"ignore_columns": "nodes.is_stop_only"},
        ("from_node", "to_node", "travel_time"),
    ),
    "csv/siouxfalls/SiouxFalls_net.csv": ({"cost_column": "a0"}, ("A", "B", "a0")),
    "csv/uxsim_tokyo/tokyo_arterial_links.csv": ({"encoding": "cp932"}, ("start", "end", "length")),
}


def our_cost(network, origin, goal):
    try:
        return ws.solve(network, goal).route(origin).cost
    except ws.NoRoute:
        return math.inf


def random_queries(network, peer_cost):
    """Pairs of nodes with the peer's cost between them."""
    nodes, choose = list(network.node_ids), random.Random(0)
    pairs = [choose.sample(nodes, 2) for _ in range(QUERIES)]
    return [(origin, goal, peer_cost(origin, goal)) for origin, goal in pairs]


def dijkstra(graph, origin, goal, weight="weight"):
    try:
        return nx.shortest_path_length(graph, origin, goal, weight=weight)
    except (nx.NetworkXNoPath, nx.NodeNotFound):
        return math.inf


def on_arcs(network, arcs, first_through=0):
    """NetworkX on (tail, head, cost), where no route leaves a zone unless it starts there."""
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(arcs)

    def cost(origin, goal):
        def weight(tail, head, parallel):
            barred = tail < first_through and tail != origin
            return None if barred else min(edge["weight"] for edge in parallel.values())

        return dijkstra(graph, origin, goal, weight)

    return random_queries(network, cost)


def on_our_edges(path, **options):
    """NetworkX on the graph whose nodes are our edges and whose arcs are the legal turns."""
    network, graph = ws.read_network(path, **options), nx.DiGraph()
    banned, leaving = set(map(tuple, network.banned.tolist())), {}
    for edge, tail in enumerate(network.tail.tolist()):
        leaving.setdefault(tail, []).append(edge)
        graph.add_edge(("from", tail), edge, weight=network.costs[edge])
    for edge, head in enumerate(network.head.tolist()):
        graph.add_edge(edge, ("to", head), weight=0)
        for onward in () if network.zones[head] else leaving.get(head, ()):
            if (edge, onward) not in banned:
                graph.add_edge(edge, onward, weight=network.costs[onward])

    def cost(origin, goal):
        return dijkstra(graph, ("from", network.node(origin)), ("to", network.node(goal)))

    return network, random_queries(network, cost), "NetworkX on our edges"


def movingai(path):
    network, queries = ws.read_network(path, moves=8), []
    for scenario in path.parent.glob("*.scen"):
        for row in (line.split() for line in scenario.read_text().splitlines()[1:]):
            if row and Path(row[1]).name == path.name:
                x, y, goal_x, goal_y = map(int, row[4:8])
                queries.append(((x, y), (goal_x, goal_y), float(row[8])))
    if network.grid.width * network.grid.height > SMALL_MAP:
        queries = random.Random(0).sample(queries, min(QUERIES, len(queries)))
    return network, queries, "published lengths"


def graphml(path):
    graph = nx.read_graphml(path, node_type=int)
    key = "travel_time" if nx.get_edge_attributes(graph, "travel_time") else "length"
    network = ws.read_network(path, cost_column=key)
    arcs = [(tail, head, float(cost)) for tail, head, cost in graph.edges(data=key)]
    return network, on_arcs(network, arcs), f"NetworkX, {key}"


def sumo(path):
    network, net = ws.read_network(path), sumolib.net.readNet(str(path))

    def cost(origin, goal):
        firsts, lasts = net.getNode(str(origin)).getOutgoing(), net.getNode(str(goal)).getIncoming()
        pairs = [(a, b) for a in firsts for b in lasts if a.allows("passenger")]
        found = [net.getFastestPath(a, b, vClass="passenger") for a, b in pairs]
        return min((seconds for edges, seconds in found if edges), default=math.inf)

    return network, random_queries(network, cost), "sumolib"


def tntp(path):
    network, arcs, first = ws.read_network(path), [], 0
    for line in path.read_text().splitlines():
        cells = line.strip().split("\t")
        if line.startswith("<FIRST THRU NODE>"):
            first = int(line.split(">")[1])
        elif cells[0].strip().isdigit():
            arcs.append((int(cells[0]), int(cells[1]), float(cells[4] or "inf")))
    return network, on_arcs(network, arcs, first), "NetworkX"


def dimacs(path):
    network, rows = ws.read_network(path), (line.split() for line in path.read_text().splitlines())
    queries = on_arcs(network, [tuple(map(int, row[1:])) for row in rows if row[:1] == ["a"]])
    if path.name in PUBLISHED:
        return network, [*queries, PUBLISHED[path.name]], "NetworkX and the published distance"
    return network, queries, "NetworkX"


def table(path):
    options, (tail, head, cost) = next(v for k, v in TABLES.items() if path.match(k))
    network = ws.read_network(path, **options)
    rows = csv.DictReader(path.read_text(options.get("encoding", "utf-8")).splitlines())
    arcs = [(int(row[tail]), int(row[head]), float(row[cost])) for row in rows]
    return network, on_arcs(network, arcs), "NetworkX"


def manhattan(path):
    columns = {"id_column": 1, "from_column": 2, "to_column": 3, "cost_column": "straight-line"}
    points = {"nodes": path.with_name("points.csv"), "node_columns": "id,lat,lon"}
    return on_our_edges(path, **columns, **points)


def ros(path):
    return on_our_edges(path, cell_size=0.3, robot_radius=0.1)


CHECKS = {
    "movingai/*.map": movingai,
    "*.txt": on_our_edges,
    **dict.fromkeys(TABLES, table),
    "csv/*/link.csv": on_our_edges,
    "observed/manhattan/edges.csv": manhattan,
    "dimacs/*.gr": dimacs,
    "graphml/*.graphml": graphml,
    "osm/*.osm*": on_our_edges,
    "ros/*/*.yaml": ros,
    "sumo/**/*.net.xml*": sumo,
    "tntp/*_net.tntp": tntp,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    data, wrong, count = parser.parse_args().data, 0, 0
    print("| Network | Nodes | Edges | Queries | With a route | Disagree | Checked against |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for pattern, check in CHECKS.items():
        for path in sorted(data.glob(pattern)):
            if path.stem.endswith(("_keepout", "_speed")):
                continue
            network, queries, peer = check(path)
            # Some published lengths have only six significant digits.
            tolerance = 1e-5 if check is movingai else 1e-9
            costs = [(our_cost(network, origin, goal), cost) for origin, goal, cost in queries]
            routed = sum(ours < math.inf for ours, _ in costs)
            differ = sum(not math.isclose(*pair, rel_tol=tolerance) for pair in costs)
            wrong, count = wrong + bool(differ or not routed), count + 1
            sizes = (len(network.nodes), len(network.edges), len(queries), routed, differ)
            cells = (path.relative_to(data), *(f"{size:,}" for size in sizes), peer)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(f"\n{count - wrong} of {count} networks load, route and agree.")
    return int(bool(wrong) or not count)


if __name__ == "__main__":
    sys.exit(main())

"""Simulated fleets on real maps, for matching.py.

Drivers do not follow the matcher's costs. Roads have true times that it is not told: on Manhattan
those of 08:00, and elsewhere the nominal times with a lognormal factor of 0.4 on each edge. Each
driver judges them with an error of 0.3 more, and one in five goes by way of some other place,
where it turns as it likes, even against a restriction.
A traversal varies by 20%, and may end with a wait of up to 45 s, about once in 700 m.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from trips_manhattan import manhattan

import wayshift as ws
from wayshift.geo.matching.roads import plane_roads
from wayshift.network.parts import About
from wayshift.network.ragged import Ragged
from wayshift.worlds.tracker import DrivenTrips

MONDAY = 1_709_510_400  # 2024-03-04
FILES = {
    "Helsinki": "osm/Helsinki.osm.pbf",
    "Monaco": "osm/monaco.osm.gz",
    "Andorra": "osm/andorra.osm.pbf",
    "Delft": "graphml/Delft.graphml",
}


def chicago(data):
    edges = data / "observed/chicago_shuttle/edges.csv"
    return ws.read_network(edges, cost_column="straight-line", two_way=True)


def real_map(data, name):
    """The network, and the true mean seconds of its edges."""
    if name == "Manhattan":
        network, hourly = manhattan(data, "week")
        points = np.loadtxt(data / "observed/manhattan/points.csv", delimiter=",")
        xy = points[network.node_ids - 1][:, [2, 1]]
        network = replace(network, xy=xy, about=About(name, "m", geographic=True))
        return network, np.maximum(hourly[:, 8], network.costs / 25)
    network = ws.read_network(data / FILES[name])
    seconds = network.costs if network.about.unit == "s" else network.costs / 10
    return network, 0.05 + seconds * np.random.default_rng(0).lognormal(0.2, 0.4, len(seconds))


def random_routes(network, seconds, count, rng, each=5):
    """Positions of edges, for trips between random nodes."""
    routes, nodes = [], network.node_ids
    while len(routes) < count:
        habits = seconds * rng.lognormal(0, 0.3, len(seconds))
        driver = ws.solve(network.restated(costs=habits), goal := rng.choice(nodes))
        for origin in rng.choice(nodes, each):
            stops = [origin, *[rng.choice(nodes)] * (rng.random() < 0.2), goal]
            try:
                edges = [e for a, b in pairwise(stops) for e in driver.route(a, b).edges]
            except ws.NoRoute:
                continue
            route = np.array([network.edges.find(edge) for edge in edges], int)
            if seconds[route].sum() > 240:
                routes.append(route)
    return routes[:count]


def journeys(network, seconds, routes, rng):
    paths = Ragged.of(np.array([len(route) for route in routes]), np.concatenate(routes))
    metres, items = plane_roads(network).length[paths.values], len(paths.values)
    driving = seconds[paths.values] * rng.gamma(25, 1 / 25, items)
    waits = rng.uniform(0, 45, items) * (rng.random(items) < wait_chance(metres))
    depart = MONDAY + rng.integers(5 * 86_400, size=len(routes)).astype(float)
    return DrivenTrips(paths, depart, driving, waits, np.maximum(1 - 8 / metres, 0.5))


def wait_chance(metres):
    return np.minimum(metres / 700, 0.3)


def driven(trips, interval):
    """(vehicle, edge) for each edge of which half or more lies between a first and a last ping."""
    vehicle, _, done = trips.progress(interval)
    last = done[np.flatnonzero(np.diff(vehicle, append=-1))]
    owner = trips.paths.owners
    seen = np.arange(len(owner)) + 0.5 <= last[owner]
    return owner[seen], trips.paths.values[seen]


def length_wrong(network, truth, found):
    """Newson and Krumm's error: the length missed plus the length added, over the true length."""
    length, edge_of = plane_roads(network).length, np.arange(len(network.edges))
    for twin, family in network.twins.items():
        edge_of[twin] = family[0]
    keys = [np.asarray(vehicle, int) * len(length) + edge_of[e] for vehicle, e in (truth, found)]
    pairs, which = np.unique(np.concatenate(keys), return_inverse=True)
    surplus = np.bincount(which, np.repeat([1, -1], [len(key) for key in keys]))
    return np.abs(surplus) @ length[pairs % len(length)] / length[truth[1]].sum()

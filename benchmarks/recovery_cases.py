"""The maps and changes on which recovery is measured. Nothing here depends on a method."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

import wayshift as ws
from wayshift.methods.measures import known_truth
from wayshift.planning.traffic import route_traffic

NOISE = 0.3
EARLIER = 100  # samples an edge, on average, in the experience that every method starts from
NIGHT, RUSH = 3, 8  # hours
MAPS = {
    "manhattan": "observed/manhattan/week.csv",
    "munich": "csv/fleetpy_example/edges.csv",
    "room": "movingai/room-64-64-8.map",
    "warehouse": "movingai/warehouse-10-20-10-2-1.map",
    # For development and tuning:
    "saturday": "observed/manhattan/sat.csv",
    "downtown": "observed/manhattan/sat.csv",
    "delft": "graphml/Delft.graphml",
    "small-room": "movingai/room-32-32-4.map",
    "random": "movingai/random-64-64-20.map",
}
TUNED_ON = {"manhattan": "saturday", "munich": "delft", "room": "small-room", "warehouse": "random"}
TUNED_ON["downtown"] = "saturday"
_DOWNTOWN = 40.735  # degrees north


@dataclass(frozen=True)
class Map:
    network: ws.Network
    hours: np.ndarray | None  # true costs by edge and hour, if any were measured


@dataclass(frozen=True)
class Start:
    """A map before any change."""

    network: ws.Network
    hours: np.ndarray | None
    goal: object
    costs: np.ndarray

    def traffic(self, costs=None):
        truth = known_truth(self.network, self.goal)
        costs = self.costs if costs is None else costs
        return route_traffic(truth.task, costs, truth.task.origins)[1]

    def world(self, costs=None, **kind):
        return ws.Simulator(self.network, self.costs if costs is None else costs, NOISE, **kind)


@dataclass
class Case:
    router: ws.Router  # the earlier experience
    before: ws.World
    world: ws.World  # after the change
    goal: object
    threshold: float = 0.01  # the gap that counts as recovered

    def __post_init__(self):
        self.truth = known_truth(self.world, self.goal)


@cache
def load(data: Path, name: str) -> Map:
    path = data / MAPS[name]
    if path.parent.name != "manhattan":
        # Munich is measured as a plain graph, on which a route may pass any node.
        unread = "nodes.is_stop_only" if name == "munich" else None
        return Map(ws.read_network(path, ignore_columns=unread), None)
    ids, tails, heads = np.loadtxt(path.with_name("edges.csv"), int, delimiter=",").T
    nodes, lat, lon = np.loadtxt(path.with_name("points.csv"), delimiter=",").T
    xy = 111_200 * np.column_stack([(lon + 74) * np.cos(np.radians(40.75)), lat - 40.7])
    seconds = np.maximum(np.hypot(*(xy[tails - 1] - xy[heads - 1]).T) / 11.2, 1.0)  # at 25 mph
    hours = np.maximum(np.loadtxt(path, delimiter=",")[:, 1:], 1.0)
    inside = lat < (_DOWNTOWN if name == "downtown" else 90)
    kept = inside[tails - 1] & inside[heads - 1]
    edges, places = (tails[kept], heads[kept], seconds[kept]), nodes[inside].astype(int)
    return Map(
        ws.Network.from_edges(*edges, ids=ids[kept], nodes=places, xy=xy[inside]), hours[kept]
    )


def random_goal(network, rng):
    while True:
        goal = network.nodes[int(rng.integers(len(network.nodes)))]
        if ws.solve(network, goal).summary.cut_off < 0.2 * len(network.nodes):
            return goal


def draw_start(place: Map, rng) -> Start:
    network, hours = place.network, place.hours
    costs = network.costs * rng.lognormal(0, 0.3, len(network.costs))
    costs = costs if hours is None else hours[:, NIGHT]
    return Start(network, hours, random_goal(network, rng), costs)


def busy_edges(start: Start, count: int, rng):
    traffic = start.traffic()
    return rng.choice(len(traffic), count, replace=False, p=traffic / traffic.sum())


def jams(start: Start, rng):
    costs = start.costs.copy()
    costs[busy_edges(start, 20, rng)] *= rng.uniform(3, 8, 20)
    return costs


def speed_up(start: Start, rng):
    """Up to 20 edges of a route that keeps off the roads which carry over 1% of the traffic."""
    network, costs, busy = start.network, start.costs.copy(), start.traffic() > 0.01
    detours = ws.solve(start.world(np.where(busy, 5 * costs, costs)), start.goal)
    origin = network.nodes[int(rng.choice(detours.task.origins))]
    edges = network.edges.locate(detours.route(origin).edges)
    edges = edges[~busy[edges]]
    costs[edges[rng.integers(max(len(edges) - 20, 0) + 1) :][:20]] /= 5
    return costs


def district(start: Start, rng):
    """The tenth of the edges that lie nearest to a busy one."""
    places = start.network.coordinates[start.network.tail]
    distance = np.hypot(*(places - places[busy_edges(start, 1, rng)]).T)
    return start.costs * np.where(distance <= np.quantile(distance, 0.1), rng.uniform(2, 3), 1)


def bent_district(start: Start, rng):
    """As many edges in an L, with a busy one in its corner: no conic has that outline."""
    places = start.network.coordinates[start.network.tail]
    x, y = ((places - places[busy_edges(start, 1, rng)]) * rng.choice([-1, 1], 2)).T
    distance = np.minimum(
        np.maximum(abs(x), np.maximum(y / 4, -y)), np.maximum(abs(y), np.maximum(x / 4, -x))
    )
    return start.costs * np.where(distance <= np.quantile(distance, 0.1), rng.uniform(2, 3), 1)


def hour_shift(start: Start, rng):
    return start.hours[:, RUSH]


HIDDEN = {"jams": jams, "speed-up": speed_up, "district": district, "hour shift": hour_shift}
CHANGES = HIDDEN | {"bent district": bent_district}
ANNOUNCED = ("closures", "moved goal")


def threshold_of(scenario: str) -> float:
    return 0.03 if scenario == "hour shift" else 0.01


def generator(name: str, scenario: str, seed: int):
    return np.random.default_rng([seed, *f"{name} {scenario}".encode()])


def draw_change(place: Map, scenario: str, rng):
    """The first start, later world and goal on which doing nothing leaves 3 times the threshold."""
    while True:
        start = draw_start(place, rng)
        after, goal = start.world(), start.goal
        if scenario == "closures":
            closed = start.network.edges.take(busy_edges(start, 10, rng)).tolist()
            after = after.apply(ws.Change(close_edges=closed))
        elif scenario == "moved goal":
            goal = random_goal(start.network, rng)
        else:
            after = start.world(CHANGES[scenario](start, rng))
        truth = known_truth(after, goal)
        idle = truth.gap(known_truth(start.world(), start.goal).solution.best)
        connected = len(truth.task.origins) > 0.8 * len(start.network.nodes)
        if connected and not idle.within(3 * threshold_of(scenario)):
            return start, after, goal


def experience(world, goal, seed: int, samples: int = EARLIER) -> ws.Router:
    """Random probes, planned on: so the model-free methods too get exact values to copy."""
    survey = ws.Init(epsilon=1.0, episode_length=1, learning_rate=0.5)
    seen = ws.learn(world, goal, survey, samples * len(world.network.layout.edge), seed)
    return ws.adapt(seen, world.network)


@lru_cache(maxsize=24)
def make_case(data: Path, name: str, scenario: str, seed: int) -> Case:
    start, after, goal = draw_change(load(data, name), scenario, generator(name, scenario, seed))
    before = start.world()
    return Case(experience(before, start.goal, seed), before, after, goal, threshold_of(scenario))

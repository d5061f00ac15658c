"""Routes learnt in SUMO against free-flow routes and SUMO's rerouting device, on Ingolstadt.

    python benchmarks/sumo.py --data DIR [--learnings 3] [--seeds 8] [--tune | --resampled]

For each goal, a router learns in the open city and then adapts to the closure of the busiest
road. The same test cars, with the same origins and departure times, then drive in one simulation
for each seed and way of routing. `--tune` ranks settings of the device on seeds of its own.
`--resampled` judges `repair`'s claims on SUMO's travel times, drawn at random.
"""

import argparse
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from joblib import Parallel, delayed
from recovery_claims import coverage
from scipy import stats

import wayshift as ws
from wayshift.worlds.sumo.simulation import PROBE

CLOSURE = ws.Change(close_edges=["201201950#3", "23166741#2"])  # both carriageways
GOALS = 4
CARS = 160  # test cars a simulation, beside the demand's 4,283
LEARNING_SEED, TUNING_SEED, TEST_SEED = 1, 100, 1000

# The device's period in seconds, and SUMO's options for it.
DEVICES = {
    "every 60 s": (60, ""),
    "every 10 s": (10, ""),
    "every 10 s, 60 s memory": (10, "--device.rerouting.adaptation-steps 60"),
    "every 10 s, 600 s memory": (10, "--device.rerouting.adaptation-steps 600"),
    "every 10 s, by turn": (10, "--weights.separate-turns 1"),
    "every 10 s, light penalty": (10, "--weights.tls-penalty 20"),
}
DEVICE = "every 10 s"
CONTENDERS = (
    *("Free-flow shortest paths", "wayshift, told of the closure", "wayshift, adapted"),
    *("wayshift, from a log of all traffic", f"SUMO's device, {DEVICE}"),
)


@dataclass(frozen=True)
class Result:
    times: np.ndarray  # by car: seconds from its planned departure to its goal
    spoilt: int  # cars that teleported or never arrived


def city(data: Path, **settings) -> ws.SumoWorld:
    """The background traffic routes by the device's options too, so every contender gets them."""
    files = (data / "sumo" / f"ingolstadt21.{kind}.xml" for kind in ("net", "rou"))
    return ws.SumoWorld(*files, options=DEVICES[DEVICE][1].split(), **settings)


def destinations(world: ws.SumoWorld) -> list[str]:
    """Nodes, by the number of the demand's trips that end there."""
    network, trips = world.network, ElementTree.parse(world.scenario.demand[0]).iter("trip")
    ends = network.head[network.edges.locate([trip.get("to") for trip in trips])]
    return network.nodes.take(np.argsort(-np.bincount(ends), kind="stable")).tolist()


def learn(world: ws.SumoWorld, goal: str, seed: int) -> tuple[ws.Router, ws.Router]:
    before = ws.learn(world, goal, seed=seed)
    return before, ws.adapt(before, world.apply(CLOSURE), seed=seed + 1)


def log_of_all_traffic(world: ws.SumoWorld, seed: int) -> ws.TripLog:
    """The times of all vehicles in one simulation, with no probe to pay for."""
    with TemporaryDirectory() as folder:
        log, scenario = Path(folder, "log.xml"), world.scenario
        options = [*scenario.options, "--vehroute-output", log, "--vehroute-output.exit-times"]
        options += ["--vehroute-output.write-unfinished", "--time-to-teleport", "900"]
        logged = ws.SumoWorld(
            scenario.net_file, scenario.demand, options=options, network=world.network
        )
        with logged.simulate() as held:
            held.start(seed)
            while not held.over:
                held.step()
        return ws.TripLog(world.network, log)


def random_route(router: ws.Router, random: np.random.Generator) -> list[str]:
    """A first edge, drawn the same way for every router, and the router's way on from it."""
    network = router.network
    starts = network.usable & np.isin(network.layout.arrival, router.task.states)
    route = [network.edges[random.choice(np.flatnonzero(starts))]]
    while edge := router.next_edge(network.heads[network.edges.find(route[-1])], route[-1]):
        route.append(edge)
    return route


def drive(world: ws.SumoWorld, routers: list[ws.Router], seed: int, period: int = 0) -> Result:
    """With a `period`, the device takes over the routes as soon as the cars set off."""
    random, scenario = np.random.default_rng(seed), world.scenario
    window = int(scenario.begin + scenario.warm_up), int(scenario.end - 600)
    departs = np.sort(random.integers(*window, CARS))
    cars = {f"{PROBE}.{at}": at for at in range(CARS)}
    arrivals = np.full(CARS, np.nan)
    with world.simulate() as held:
        held.start(seed)
        sumo = held.sumo
        if period:
            sumo.vehicletype.setParameter(PROBE, "has.rerouting.device", "true")
            sumo.vehicletype.setParameter(PROBE, "device.rerouting.period", str(period))
        for car, at in cars.items():
            sumo.route.add(car, random_route(routers[at % len(routers)], random))
            sumo.vehicle.add(car, car, PROBE, str(departs[at]), "best", departSpeed="max")
        while cars and held.now < scenario.end + 3600:
            held.step()
            for car in sumo.simulation.getStartingTeleportIDList():
                cars.pop(car, None)
            for car in cars.keys() & sumo.simulation.getArrivedIDList():
                arrivals[cars.pop(car)] = held.now
    return Result(arrivals - departs, int(np.isnan(arrivals).sum()))


def tune(data: Path, seeds: int, parallel: Parallel) -> None:
    means = np.mean(parallel(delayed(try_devices)(data, TUNING_SEED + s) for s in range(seeds)), 0)
    print("| Device | Mean trip (s) |\n|---|---|")
    for name, mean in zip(DEVICES, means, strict=True):
        print(f"| {name} | {mean:.0f} |")


def try_devices(data: Path, seed: int) -> list[float]:
    """The background's routes are fixed first, or the settings would move them as well."""
    world, means = city(data, warm_up=0).apply(CLOSURE), []
    routers = [ws.solve(world.network, goal) for goal in destinations(world)[:GOALS]]
    with TemporaryDirectory() as folder:
        fix_routes(world, seed, demand := Path(folder, "fixed.rou.xml"))
        for period, options in DEVICES.values():
            fixed = ws.SumoWorld(world.scenario.net_file, demand, options=options.split())
            means.append(np.nanmean(drive(fixed.apply(CLOSURE), routers, seed, period).times))
    return means


def fix_routes(world: ws.SumoWorld, seed: int, path: Path) -> None:
    """Write the demand with the routes that its trips take in one simulation."""
    demand, routes = ElementTree.parse(world.scenario.demand[0]), {}
    with world.simulate() as held:
        held.start(seed)
        while not held.over:
            held.step()
            for car in set(held.sumo.vehicle.getIDList()) - routes.keys():
                routes[car] = held.sumo.vehicle.getRoute(car)
    for trip in demand.findall("trip"):
        if route := routes.get(trip.get("id")):
            trip.tag = "vehicle"
            del trip.attrib["from"], trip.attrib["to"]
            ElementTree.SubElement(trip, "route", edges=" ".join(route))
    demand.write(path)


def trial(data: Path, learning: int, seeds: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One learning seed, with test seeds of its own. By contender: the mean trip for each test
    seed, the samples taken, and the cars lost."""
    world, seed = city(data), LEARNING_SEED + 2 * learning
    closed, goals = world.apply(CLOSURE), destinations(world)[:GOALS]
    before, after = zip(*(learn(world, goal, seed) for goal in goals), strict=True)
    free_flow = [ws.solve(closed.network, goal) for goal in goals]
    trips = log_of_all_traffic(closed, seed)
    logged = [ws.learn(trips, goal) for goal in goals]
    announced = [ws.adapt(router, closed.network) for router in before]
    earlier, later = (sum(router.steps for router in routers) for routers in (before, after))
    fleets = [(routers, 0) for routers in (free_flow, announced, after, logged)]
    tests = range(TEST_SEED + learning * seeds, TEST_SEED + (learning + 1) * seeds)
    runs = [
        [drive(closed, routers, test, period) for test in tests]
        for routers, period in [*fleets, (free_flow, DEVICES[DEVICE][0])]
    ]
    times = np.array([[run.times for run in row] for row in runs])
    means = np.mean(times, axis=2, where=np.isfinite(times).all(axis=0))
    samples = np.array([0, earlier, earlier + later, logged[0].steps, 0])
    print(f"Learning seed {seed}: {means.mean(axis=1).round(1)} s", flush=True)
    return means, samples, np.array([sum(run.spoilt for run in row) for row in runs])


def compare(data: Path, learnings: int, seeds: int, parallel: Parallel) -> None:
    trials = parallel(delayed(trial)(data, learning, seeds) for learning in range(learnings))
    means, samples, lost = (np.array(part).swapaxes(0, 1) for part in zip(*trials, strict=True))
    print("| Routes | Samples | Mean trip (s) | Against free-flow | Against the device | Lost |")
    print("|---|---|---|---|---|---|")
    for name, own, taken, cars in zip(CONTENDERS, means, samples, lost, strict=True):
        figures = f"{taken.mean():,.0f}", f"{own.mean():.0f}"
        cells = name, *figures, versus(own, means[0]), versus(own, means[-1]), str(cars.sum())
        print("|", " | ".join(cells), "|")
    print(f"\n{GOALS} goals; {learnings} learning seeds, each with {seeds} seeds of {CARS} cars.")


def resampled(data: Path, seeds: int) -> None:
    """`repair` on probes drawn from the times that all vehicles took, whose means are known."""
    world = city(data)
    network, trips = (
        world.network,
        log_of_all_traffic(world, LEARNING_SEED).record(None, None).trips,
    )
    times = [trips.cost[trips.edge == edge] for edge in range(len(network.costs))]
    times = [t if len(t) >= 10 else [c] for t, c in zip(times, 1.2 * network.costs, strict=True)]
    by_id = dict(zip(network.edges, times, strict=True))
    truth, rows = ws.Simulator(network, [np.mean(each) for each in times]), []
    for goal, seed in product(destinations(world)[GOALS : 2 * GOALS], range(seeds)):
        draw = np.random.default_rng(seed).choice
        probes = ws.ProbeWorld(network, lambda edge, draw=draw: float(draw(by_id[edge])))
        router = ws.learn(probes, goal, seed=seed)
        origins = network.nodes.take(router.task.origins[::5])
        covered = coverage(router, truth.true_costs, origins, [goal] * len(origins))
        gaps = (ws.gap(each, truth).gap for each in (ws.solve(network, goal), router))
        rows.append((router.steps, *gaps, router.summary.estimated_gap, covered))
    steps, free, gap, estimate, cover = np.array(rows).T
    print(
        f"Medians: {np.median(steps):,.0f} samples; a gap of {np.median(gap):.1%}, estimated at"
        f" {np.median(estimate):.1%}, against {np.median(free):.1%} for free-flow routes.\n"
        f"Within 1%: {(gap <= 0.01).sum()} of {len(gap)}. Intervals cover {cover.mean():.0%}."
    )


def versus(own: np.ndarray, other: np.ndarray) -> str:
    """The paired change, with a 95% interval over learning seeds. Each has a row of test seeds."""
    if np.array_equal(own, other):
        return ""
    change = (own - other).mean(axis=1) / other.mean()
    reach = stats.t.ppf(0.975, len(change) - 1) * stats.sem(change)
    return f"{change.mean():+.1%} ± {reach:.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--learnings", type=int, default=3, help="learning seeds")
    parser.add_argument("--seeds", type=int, default=8, help="test seeds for each")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--resampled", action="store_true")
    given = parser.parse_args()
    if given.tune:
        tune(given.data, given.seeds, Parallel(given.jobs))
    elif given.resampled:
        resampled(given.data, given.seeds)
    else:
        compare(given.data, given.learnings, given.seeds, Parallel(given.jobs))

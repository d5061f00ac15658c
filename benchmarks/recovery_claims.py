"""Whether `repair` stops when it should and its intervals cover, in worlds it does not expect."""

import itertools
import time
from pathlib import Path

import numpy as np
from recovery_cases import (
    HIDDEN,
    Case,
    draw_change,
    draw_start,
    experience,
    generator,
    load,
    make_case,
    random_goal,
)
from recovery_congestion import before_and_after
from recovery_measures import Cell, Recovery

import wayshift as ws

OWN = (*HIDDEN, "cleared jams", "no change")
FOREIGN = (
    *("heavy tails", "small changes", "blind jams", "lights", "shared noise"),
    *("wrong classes", "waits", "congestion"),
)
LONGEST = 100_000  # samples, after which a run that has not stopped is cut
_ROUTES = 30
_EARLIER = 20  # samples an edge of a world written in Python
_DRAWS = 2**18  # of noise, which then repeats


class Noisy(ws.ProbeWorld):
    """A simulator's true costs under other noise: `factor(edge position)`, of mean 1."""

    def __init__(self, simulator: ws.Simulator, factor):
        costs = simulator.true_costs.tolist()
        position = {edge: at for at, edge in enumerate(simulator.network.edges)}
        super().__init__(simulator.network, lambda e: costs[position[e]] * factor(position[e]))
        self.truth = simulator.truth


def lights(edges: int, rng):
    """A third of the edges end at a light. One trip in four waits, and takes 5 times as long."""
    lit, noise = (rng.random(edges) < 1 / 3).tolist(), rng.lognormal(-0.005, 0.1, _DRAWS)
    waits = noise * np.where(rng.random(_DRAWS) < 0.25, 2.5, 0.5)
    draws = itertools.cycle(zip(noise.tolist(), waits.tolist(), strict=True))
    return lambda edge: next(draws)[lit[edge]]


def shared_noise(edges: int, rng):
    """Half the variance is common to all edges, and falls to 1/e in 200 samples."""
    from scipy.signal import lfilter

    keep, deviation = np.exp(-1 / 200), 0.2
    common = lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=_DRAWS))
    logs = deviation * (common + rng.normal(size=_DRAWS)) - deviation**2
    draws = itertools.cycle(np.exp(logs).tolist())
    return lambda edge: next(draws)


def waits(start, rng) -> ws.ProbeWorld:
    """Three edges in ten end at a light, where 20% to 70% of trips wait for up to 20 to 80 s."""
    network, edges = start.network, len(start.costs)
    stops = rng.uniform(0.2, 0.7, edges) * (rng.random(edges) < 0.3)
    red, position = rng.uniform(20, 80, edges), {edge: at for at, edge in enumerate(network.edges)}

    def probe(edge):
        at = position[edge]
        wait = (rng.random() < stops[at]) * rng.uniform(0, red[at])
        return network.costs[at] * rng.lognormal(-0.005, 0.1) + wait

    world = ws.ProbeWorld(network, probe)
    world.truth = start.world(network.costs + stops * red / 2).truth
    return world


def _jams_with(scenario: str, place, rng, seed: int) -> Case:
    """The usual jams, under other noise, or cleared once `repair` has learnt them."""
    start, after, goal = draw_change(place, "jams", rng)
    before = start.world()
    if scenario == "cleared jams":
        return Case(ws.adapt(experience(before, goal, seed), after, seed=seed), after, before, goal)
    if scenario == "heavy tails":
        before, after = (start.world(each.true_costs, heavy_tails=True) for each in (before, after))
        return Case(experience(before, goal, seed), before, after, goal)
    factor = (lights if scenario == "lights" else shared_noise)(len(start.costs), rng)
    before, after = Noisy(before, factor), Noisy(after, factor)
    return Case(experience(before, goal, seed, _EARLIER), before, after, goal)


def claim_case(data: Path, store, cell: Cell, seed: int) -> Case:
    name, scenario, rng = cell.map, cell.scenario, generator(cell.map, cell.scenario, seed)
    if scenario in HIDDEN:
        return make_case(data, name, scenario, seed)
    if scenario == "congestion":
        before, after = before_and_after(data, store, name, rng)
        goal = random_goal(after.network, rng)
        return Case(experience(before, goal, seed), before, after, goal)
    if scenario in ("cleared jams", "heavy tails", "lights", "shared noise"):
        return _jams_with(scenario, load(data, name), rng, seed)
    start = draw_start(load(data, name), rng)
    network, before, draw = start.network, start.world(), rng.random(len(start.costs))
    if scenario == "waits":
        return Case(ws.solve(network, start.goal), before, waits(start, rng), start.goal)
    if scenario == "wrong classes":  # three classes by bearing; all that is known is the map
        dx, dy = (network.coordinates[network.head] - network.coordinates[network.tail]).T
        kind = (np.arctan2(dy, dx) % np.pi * 3 / np.pi).astype(int) % 3
        factor = rng.permutation([0.6, 1.0, 1.8])[kind] * rng.lognormal(0, 0.1, len(kind))
        after = start.world(network.costs * factor)
        return Case(ws.solve(network, start.goal), before, after, start.goal)
    factor = {
        "no change": 1.0,
        "small changes": np.exp(0.8 * (draw - 0.5)),
        "blind jams": np.where(draw < 0.02, rng.uniform(3, 8, len(draw)), 1),
    }[scenario]
    after = start.world(start.costs * factor)
    return Case(experience(before, start.goal, seed), before, after, start.goal)


def claim(data: Path, store, cell: Cell, method, seed: int) -> dict:
    """One run left to stop by itself."""
    case = claim_case(data, store, cell, seed)
    watcher, began = Recovery(case, hold=np.inf), time.process_time()
    options = {"goal": case.goal, "starts": cell.starts, "watchers": [watcher]}
    router = ws.adapt(case.router, case.world, method, LONGEST, seed, **options)
    seconds, rng = time.process_time() - began, np.random.default_rng(seed)
    origins, others = (
        router.network.nodes.take(rng.choice(case.truth.task.origins, _ROUTES)) for _ in range(2)
    )
    return {
        "steps": router.steps,
        "seconds": seconds,
        "recovered": watcher.since,
        "idle": watcher.gaps[0],
        "gap": np.inf if router.summary.failed else router.summary.gap,
        "goal": coverage(router, case.truth.costs, origins, [case.goal] * _ROUTES),
        "others": coverage(router, case.truth.costs, origins, others),
    }


def coverage(router, true_costs, origins, destinations) -> float:
    """The share of routes whose true cost lies in their interval."""
    covered = []
    for origin, destination in zip(origins, destinations, strict=True):
        try:
            route = router.route(origin, destination)
        except ws.NoRoute:
            continue
        cost = true_costs[router.network.edges.locate(route.edges)].sum()
        covered += [route.interval[0] <= cost <= route.interval[1]] * bool(route.edges)
    return float(np.mean(covered))

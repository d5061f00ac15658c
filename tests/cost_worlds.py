"""A town with hidden costs, and logs of it."""

import numpy as np
import polars as pl

import wayshift as ws

TOWN = ws.town()


def noisy(rng, costs, noise=0.3):
    return costs * rng.gamma(noise**-2, noise**2, np.shape(costs))


def log_of(rng, truth, edges):
    rows = {"edge": edges, "travel_time_s": noisy(rng, truth[edges])}
    return ws.TripLog(TOWN, pl.DataFrame(rows))


def surveyed(seed=0, rows=100):
    """A generator, the true costs, and a router that has seen each edge this many times."""
    rng = np.random.default_rng(seed)
    truth = TOWN.costs * rng.lognormal(0.3, 0.3, len(TOWN.costs))
    return rng, truth, ws.learn(log_of(rng, truth, np.repeat(np.arange(len(truth)), rows)))


def nearest(edge):
    """All edges, by their distance from this one."""
    xy = TOWN.xy[TOWN.tail]
    return np.argsort(np.linalg.norm(xy - xy[edge], axis=1), kind="stable")


def error(estimate, truth):
    return np.sqrt(np.mean(np.log(estimate / truth) ** 2))


MONDAY, DAY = 1_709_510_400, 86_400
XY = TOWN.xy * ((np.cos(np.radians(TOWN.xy[0, 1])), 1) if TOWN.about.geographic else 1)


def slow_centre(seed=0):
    """True costs that differ from the map's by district and by edge."""
    far = np.linalg.norm(XY - XY.mean(axis=0), axis=1)[TOWN.tail]
    own = np.random.default_rng(seed).lognormal(0, 0.2, len(far))
    return 1.3 * TOWN.costs * own * np.exp(0.7 * np.exp(-((far / np.median(far)) ** 2)))


def rides(rng, truth, count, days=(0, 10), pace=lambda time: 1.0):
    """Trips between nodes, with no paths. Each driver misjudges the edges anew."""
    rows, nodes = [], len(TOWN.nodes)
    for goal in rng.integers(nodes, size=count // 10):
        driver = ws.solve(
            TOWN.restated(costs=truth * rng.lognormal(0, 0.2, len(truth))), TOWN.node_ids[goal]
        )
        for origin in rng.choice(np.delete(np.arange(nodes), goal), 10):
            time = MONDAY + int(DAY * rng.uniform(*days))
            spent = noisy(rng, truth[driver.route(TOWN.node_ids[origin]).edges]).sum()
            spent *= pace(time) * rng.lognormal(0, 0.1)
            rows.append((TOWN.node_ids[origin], TOWN.node_ids[goal], time, spent))
    return pl.DataFrame(rows, ["from", "to", "time", "duration_s"], orient="row")


def rush(time):
    return 1 + 0.5 * (7 <= time % DAY / 3600 < 10)

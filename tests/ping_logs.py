"""Small maps, and pings along lines that are given by hand."""

from itertools import pairwise

import numpy as np
import polars as pl

import wayshift as ws


def streets(places, roads, costs=None, **more):
    """Roads such as "ab" between named places, which are their ids too. Costs are lengths."""
    lengths = [np.hypot(*np.subtract(places[a], places[b])) for a, b in roads]
    tails, heads = zip(*roads, strict=True)
    return ws.Network.from_edges(
        tails, heads, costs or lengths, ids=roads, nodes=places, xy=list(places.values()), **more
    )


def avenue():
    """Five blocks of 200 m from a to f, both ways."""
    places = {name: (200 * at, 0) for at, name in enumerate("abcdef")}
    return streets(places, [road for a, b in pairwise(places) for road in (a + b, b + a)])


def pings_along(waypoints, interval=1.0, noise=0.0, vehicle="van", seed=0):
    """A vehicle that moves evenly between rows of (time, x, y)."""
    times, *axes = np.array(waypoints, float).T
    time, random = np.arange(times[0], times[-1] + 1e-6, interval), np.random.default_rng(seed)
    x, y = (np.interp(time, times, axis) + random.normal(0, noise, len(time)) for axis in axes)
    return pl.DataFrame({"vehicle": vehicle, "time": time, "x": x, "y": y})


def fleet_along(waypoints, interval, noise, vehicles=30):
    """Each sets off an hour after the last, and sends its first ping at a random moment."""
    rows, random = np.array(waypoints, float), np.random.default_rng(0)
    parts = []
    for vehicle in range(vehicles):
        start = random.uniform(0, interval)
        first = [np.interp(start, rows[:, 0], column) for column in rows.T]
        own = np.vstack([first, rows[rows[:, 0] > start]]) + np.array([3600 * vehicle, 0, 0])
        parts.append(pings_along(own, interval, noise, vehicle, seed=vehicle))
    return pl.concat(parts)


def legs_and_notes(network, pings, **options):
    record = ws.TripLog(network, pings, **options).record(None)
    return record.trips, " ".join(record.notes)

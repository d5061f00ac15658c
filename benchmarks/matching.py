"""Matching GPS pings: simulated ones beside fastmm, the Chicago shuttles, and ten million.

    python benchmarks/matching.py --data DIR [manhattan helsinki andorra costs shuttles scale]

fleets.py says how the pings are simulated. Our time is all of `ws.match_pings` on a Polars table,
with its estimates of the noise and the pace. That of fastmm is only its `match`, without building
its table of paths or its input and output. Its settings are the best for each row.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from fleets import (
    chicago,
    driven,
    journeys,
    length_wrong,
    random_routes,
    real_map,
    wait_chance,
)
from harness import print_table, run_parts, seconds

import wayshift as ws
from wayshift.geo.matching.roads import plane_roads

# Noise in metres, seconds between pings, seconds over which the error drifts.
CELLS = [(5, 1, 0), (15, 1, 0), (10, 3, 30), (5, 10, 0), (15, 10, 0), (5, 30, 0), (15, 30, 0)]
CELLS += [(30, 30, 0), (15, 60, 0), (5, 120, 0), (15, 120, 0)]
MOST_PINGS = 200_000  # of a row, roughly
TUNED_ON = 8_000  # pings: the first of those that fastmm is then judged on


def beside_fastmm(name, data):
    network, truth = real_map(data, name)
    routes = random_routes(network, truth, 3000, np.random.default_rng(1))
    header = ["Noise", "Interval", "Pings", "Wrong", "fastmm", "µs a ping", "fastmm", "Speed"]
    print(f"{name}: {network}\n")
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, (compared(network, truth, routes, folder, *cell) for cell in CELLS))


def compared(network, truth, routes, folder, noise, interval, memory):
    from matching_rival import Fastmm

    rng, lasting = np.random.default_rng(2), np.cumsum([truth[route].sum() for route in routes])
    count = lasting.searchsorted(MOST_PINGS * interval)
    trips = journeys(network, truth, routes[:count], rng)
    pings, real = trips.pings(network, interval, noise, rng, memory), driven(trips, interval)
    found = ws.match_pings(network, pings)
    place = dict(zip(network.edge_ids.tolist(), range(len(network.edges)), strict=True))
    ours = found["vehicle"].to_numpy(), found["edge"].replace_strict(place).to_numpy()
    our_time = seconds(lambda: ws.match_pings(network, pings), 2)
    rival = Fastmm(network, interval, folder)
    tracks, few = rival.tracks(pings), max(count * TUNED_ON // len(pings), 20)
    wrong = partial(length_wrong, network, tuple(part[real[0] < few] for part in real))
    settings = rival.best_settings(tracks[:few], noise, wrong)
    theirs, their_time = rival.match(tracks, **settings)
    return (
        f"{noise} m{', drifting' * bool(memory)}",
        f"{interval} s",
        f"{len(pings):,}",
        *(f"{length_wrong(network, real, each):.1%}" for each in (ours, theirs)),
        *(f"{1e6 * each / len(pings):.1f}" for each in (our_time, their_time)),
        f"{their_time / our_time:.1f}x",
    )


def costs(data):
    """The learnt mean time of edges that 20 vehicles or more drove, against the truth."""
    network, truth = real_map(data, "Manhattan")
    rng, metres = np.random.default_rng(1), plane_roads(network).length
    trips = journeys(network, truth, random_routes(network, truth, 2000, rng), rng)
    edges, mean = trips.paths.values, truth + 22.5 * wait_chance(metres)
    busy = np.bincount(edges, minlength=len(mean)) >= 20
    logs = {
        "The edges' own times": pl.DataFrame(
            {"edge": network.edge_ids[edges], "travel_time_s": trips.driving + trips.standing}
        )
    }
    for noise, interval in ((5, 1), (15, 5), (15, 30), (15, 120)):
        logs[f"Pings, {noise} m, {interval} s"] = trips.pings(network, interval, noise, rng)

    def row(label, learnt):
        error = np.abs(learnt - mean)[busy].sum() / mean[busy].sum()
        return label, f"{error:.1%}", f"{learnt[busy].sum() / mean[busy].sum() - 1:+.1%}"

    rows = [row("One speed", metres * mean[edges].sum() / metres[edges].sum())]
    rows += [row(k, ws.learn(ws.TripLog(network, log)).edge_costs()) for k, log in logs.items()]
    print_table(["Learnt from", "Error of an edge", "Bias"], rows)


def shuttles(data):
    """Learn on the earlier 70% of the trips, and predict the others' times along their paths."""
    network, pings = chicago(data), pl.read_csv(data / "observed/chicago_shuttle/pings.csv.gz")
    began, zone = pl.col("time").min().over("trip"), {"timezone": "America/Chicago"}
    split = pings.group_by("trip").agg(pl.min("time"))["time"].quantile(0.7)
    earlier, later = pings.filter(began < split), pings.filter(began >= split)
    router = ws.learn(ws.TripLog(network, earlier, **zone))
    known, held_out = (ws.match_pings(network, part, **zone) for part in (earlier, later))
    known, rows = stretches(network, known, np.inf), []
    pace = known["taken"].sum() / known["metres"].sum()
    for label, metres in (("Whole trips", np.inf), ("1 km", 1000), ("300 m", 300)):
        trips = stretches(network, held_out, metres)
        learnt = router.predict(trips.select("edges", "time"), path_of="edges")["expected"]
        errors = (guess - trips["taken"] for guess in (learnt, pace * trips["metres"]))
        figures = (f"{error.abs().mean():.1f} s ({error.mean():+.1f})" for error in errors)
        rows.append((label, f"{len(trips):,}", f"{trips['taken'].mean():.0f} s", *figures))
    print_table(["Held out", "Number", "Mean time", "Error (bias), learnt", "One speed"], rows)


def stretches(network, matches, metres):
    """Unbroken runs of matched edges, cut at every so many metres."""
    edges = {"edge": network.edge_ids.tolist(), "metres": network.costs}
    edges = pl.DataFrame(edges | {"tail": network.tail, "head": network.head})
    rows = matches.drop_nulls().join(edges, on="edge", maintain_order="left")
    run = (pl.col("tail") != pl.col("head").shift()).fill_null(True).cum_sum()
    piece = (pl.col("metres").cum_sum().over("vehicle") / metres).floor()
    return rows.group_by("vehicle", run, piece.alias("piece"), maintain_order=True).agg(
        pl.first("time"), pl.sum("metres"), edges="edge", taken=pl.sum("travel_time")
    )


LEARN = """
import sys, time, wayshift as ws
from wayshift.worlds.trip_log import Recorded
network, began = ws.load(sys.argv[1]).network, time.process_time()
record, read = ws.TripLog(network, sys.argv[2]).record(None), time.process_time()
ws.learn(Recorded(network, record))
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(len(record.trips), read - began, time.process_time() - read, peak)
"""


def scale(data, sizes=(1_000_000, 10_000_000), intervals=(5, 30)):
    """Each in a process of its own, from a CSV file. Times are of the processor."""
    network, truth = real_map(data, "Manhattan")
    rng = np.random.default_rng(1)
    routes = random_routes(network, truth, 2000, rng)
    with tempfile.TemporaryDirectory() as name:
        model, path = Path(name, "map.npz"), Path(name, "pings.csv")
        ws.solve(network).save(model)

        def row(size, interval):
            write_pings(path, network, truth, routes, size, interval)
            said = subprocess.check_output([sys.executable, "-c", LEARN, model, path], text=True)
            legs, matching, fitting, peak = map(float, said.split())
            times = f"{matching:.1f} s", f"{fitting:.1f} s"
            return f"{size:,}", f"{interval} s", f"{legs:,.0f}", *times, f"{peak / 1e6:.2f} GB"

        header = ["Pings", "Interval", "Legs", "Read and match", "Learn", "Peak memory"]
        print_table(header, (row(size, interval) for interval in intervals for size in sizes))


def write_pings(path, network, truth, routes, size, interval):
    rng, done = np.random.default_rng(2), 0
    with path.open("wb") as stream:
        while done < size:
            pings = journeys(network, truth, routes, rng).pings(network, interval, 10, rng)
            pings = pings.head(size - done).with_columns(pl.col("vehicle") + done)
            pings.write_csv(stream, include_header=not done, float_precision=6)
            done += len(pings)


if __name__ == "__main__":
    maps = {
        name.lower(): partial(beside_fastmm, name) for name in ("Manhattan", "Helsinki", "Andorra")
    }
    run_parts(__doc__, **maps, costs=costs, shuttles=shuttles, scale=scale)

"""New York taxi trips, known only by their ends, against gradient-boosted trees.

    python benchmarks/taxi.py [sizes blizzard scale] --data DIR

A trip counts if both its ends are within 100 m of a node of Manhattan's map and over 250 m apart,
and it lasts between one minute and two hours. Nobody is told the distance of a trip to predict.

sizes     Learn on a random sample of 4 to 17 January 2016, and predict 18 to 22 January. LightGBM
          has the best of four settings, chosen on those same days.
blizzard  From 23 to 31 January, each method is given the trips as they end. LightGBM is trained
          each night on all trips since the 4th, and corrected by a moving average of its errors.
          Its settings and that average's half-life are the best on those same days.
scale     Time and memory of `wayshift learn` on trips made by jittering the real ones.
"""

import os
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from harness import print_table, run_parts
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

import wayshift as ws

START, END = "tpep_pickup_datetime", "tpep_dropoff_datetime"
PLACES = [f"{end}_{axis}" for end in ("pickup", "dropoff") for axis in ("longitude", "latitude")]
TREES = ((4, 300), (8, 400), (15, 600), (31, 700))  # leaves and rounds
AVENUES = np.radians(29)  # east of north


def metres(lon_lat):
    return (lon_lat - (-74, 40.7)) * (84_300, 111_200)


def weekday(hours):
    """From 0 for Monday. The two public holidays count as Sundays, as they do for us."""
    return np.where(np.isin(hours // 24 + 1, (1, 18)), 6, (hours // 24 + 4) % 7)


class Taxis:
    def __init__(self, data):
        self.map = data / "observed/manhattan/edges.csv"
        self.network = network = ws.read_network(self.map)
        file = data / "observed/nyc_taxi/yellow_2016_01.csv.gz"
        trips = pl.read_csv(file, try_parse_dates=True).sort(START)
        xy, (a, b) = (
            metres(network.xy),
            (metres(trips[PLACES[at : at + 2]].to_numpy()) for at in (0, 2)),
        )
        (off_a, origin), (off_b, goal) = KDTree(xy).query(a), KDTree(xy).query(b)
        seconds, apart = (
            (trips[END] - trips[START]).dt.total_seconds().to_numpy(),
            np.hypot(*(b - a).T),
        )
        kept = (off_a < 100) & (off_b < 100) & (apart > 250) & (seconds > 60) & (seconds < 7200)
        lengths = np.hypot(*(xy[network.head] - xy[network.tail]).T).clip(1)
        graph = sparse.csr_array((lengths, (network.tail, network.head)), (len(xy),) * 2)
        way = np.nan_to_num(dijkstra(graph)[origin, goal], posinf=0)
        hours = (trips[START] - datetime(2016, 1, 1)).dt.total_seconds().to_numpy() / 3600
        turn = np.array([[np.cos(AVENUES), np.sin(AVENUES)], [-np.sin(AVENUES), np.cos(AVENUES)]])
        week = weekday(hours), weekday(hours - 4) >= 5
        features = np.column_stack(
            [a @ turn, b @ turn, (b - a) @ turn, way, apart, hours % 24, *week]
        )
        self.trips, self.features, self.base = (
            trips.filter(kept),
            features[kept],
            np.log(way + 400)[kept],
        )
        self.seconds, self.hours = seconds[kept], hours[kept]
        self.day = self.hours // 24 + 1

    def days(self, first, last):
        return np.flatnonzero((self.day >= first) & (self.day <= last))

    def trees(self, train, test, leaves, rounds):
        """LightGBM's medians."""
        settings = {
            "objective": "huber",
            "alpha": 0.35,
            "num_leaves": leaves,
            "learning_rate": 0.025,
        }
        settings |= {"feature_fraction": 0.7, "bagging_fraction": 0.7, "bagging_freq": 1}
        settings |= {"min_data_in_leaf": 10, "verbose": -1, "num_threads": 1}
        rows = lightgbm.Dataset(self.features[train], (np.log(self.seconds) - self.base)[train])
        model = lightgbm.train(settings, rows, rounds)
        return np.exp(model.predict(self.features[test]) + self.base[test])

    def error(self, medians, test):
        return np.abs(medians - self.seconds[test]).mean()

    def best_trees(self, train, test):
        return min(self.error(self.trees(train, test, *each), test) for each in TREES)


def sizes(data, seeds=3):
    taxis, rows = Taxis(data), []
    pool, test = taxis.days(4, 17), taxis.days(18, 22)
    asked, real = taxis.trips[test].select(START, *PLACES), taxis.seconds[test]
    for size in (1000, 4000, len(pool)):
        figures = []
        for seed in range(seeds if size < len(pool) else 1):
            order = np.random.default_rng(seed).permutation(pool)
            router = ws.learn(ws.TripLog(taxis.network, taxis.trips[order[:size]]))
            found = router.predict(asked)
            unrouted = found["median"].null_count()
            expected, median, low, high = found.fill_null(strategy="mean").to_numpy().T
            rivals = [taxis.best_trees(order[: times * size], test) for times in (1, 3)]
            within = np.mean((real >= low) & (real <= high))
            bias = expected.sum() / real.sum() - 1
            figures.append([taxis.error(median, test), *rivals, within, bias, unrouted])
        ours, same, triple, within, bias, unrouted = np.mean(figures, axis=0)
        triple = f"{triple:.1f}" * (size < len(pool))
        each = ", ".join(f"{row[0]:.1f}" for row in figures)
        rows.append(
            [
                f"{size:,}",
                f"{ours:.1f} ({each})",
                f"{same:.1f}",
                triple,
                f"{within:.1%}",
                f"{bias:+.1%}",
            ]
        )
    print(f"{len(test):,} trips judged; {unrouted:.0f} have no prediction and get the mean one.\n")
    header = ["Trips", "wayshift (by seed)", "LightGBM", "With three times the trips"]
    print_table([*header, "In the 90% range", "Bias"], rows)


def corrected(taxis, medians, test, half_life):
    """Each median times a fading mean of the clipped log errors of the trips that have ended."""
    ended = taxis.hours[test] + taxis.seconds[test] / 3600
    miss = np.log(taxis.seconds[test] / medians)
    order, found = np.argsort(ended), np.empty(len(test))
    for row, hour in enumerate(taxis.hours[test] // 0.25 * 0.25):
        past = order[: ended[order].searchsorted(hour)]
        weight = 0.5 ** ((hour - ended[past]) / half_life)
        found[row] = weight @ miss[past].clip(-1, 1) / (weight.sum() + 5)
    return medians * np.exp(found)


def blizzard(data):
    taxis = Taxis(data)
    found = ws.evaluate(
        taxis.network, taxis.trips, since="2016-01-04", split="2016-01-23", live=True
    )
    print(found, end="\n\n")
    judged = found.predictions.filter(method="wayshift")
    keys = pl.DataFrame({"time": taxis.trips[START], "actual": taxis.seconds.astype(float)})
    keys = keys.with_row_index().cast({"time": judged["time"].dtype})
    judged = judged.join(keys, ["time", "actual"]).unique("index").sort("index")
    test, nightly = judged["index"].to_numpy(), []
    for each in TREES[2:]:
        days = np.unique(taxis.day[test])
        nights = [
            taxis.trees(taxis.days(4, day - 1), test[taxis.day[test] == day], *each) for day in days
        ]
        nightly.append(np.concatenate(nights))
    running = [
        corrected(taxis, medians, test, hours)
        for medians in nightly
        for hours in (0.5, 1, 2, 4, 8, 24)
    ]
    errors = {
        "wayshift": [judged["median"].to_numpy()],
        "LightGBM, trained each night": nightly,
        "The same, with a running correction": running,
    }
    rows = [
        [name, f"{min(taxis.error(m, test) for m in each):.1f}"] for name, each in errors.items()
    ]
    print_table([f"On {len(test):,} trips", "Error"], rows)


def scale(data):
    taxis, rng, rows = Taxis(data), np.random.default_rng(0), []
    for size in (100_000, 1_000_000):
        trips = taxis.trips[rng.integers(len(taxis.trips), size=size)]
        later = pl.Series(rng.integers(-600_000, 600_000, size)).cast(pl.Duration("ms"))
        slower = pl.Series(rng.lognormal(0, 0.1, size))
        trips = trips.select(
            *(pl.col(name) + pl.Series(rng.normal(0, 3e-4, size)) for name in PLACES),
            "trip_distance",
            time=pl.col(START) + later,
            duration_s=(pl.col(END) - pl.col(START)).dt.total_seconds() * slower,
        )
        with tempfile.TemporaryDirectory() as folder:
            trips.write_parquet(log := Path(folder, "trips.parquet"))
            words = ["learn", taxis.map, "--trips", log, "-o", Path(folder, "model.npz")]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            child = subprocess.Popen([sys.executable, "-m", "wayshift", *words], **quiet)
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        used = usage.ru_utime + usage.ru_stime
        rows.append([f"{size:,}", f"{used:.0f} s", f"{usage.ru_maxrss / 2**20:.1f} GB"])
    print_table(["Trips", "Processor time", "Peak memory"], rows)


if __name__ == "__main__":
    run_parts(__doc__, sizes=sizes, blizzard=blizzard, scale=scale)

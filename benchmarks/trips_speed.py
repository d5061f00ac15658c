"""From a log of 10 million rows to a router, against Polars grouping the same file.

    python benchmarks/trips_speed.py --data DIR [--rows N]

The log is simulated on Manhattan. Polars is told the types and the time format, streams the file,
and finds the count, mean and deviation by edge (and by hour, with timestamps). wayshift reads,
screens, learns and plans. Each runs in a process of its own, on one thread; the time is the best
of three, and the memory is the process's peak, which includes the mapped file.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from trips_manhattan import manhattan, traversals

import wayshift as ws

FORMAT = "%Y-%m-%d %H:%M:%S"


def group(path, network):
    types = {"edge": pl.Int64, "travel_time": pl.Float64}
    rows, keys, cost = (
        pl.scan_csv(path, schema_overrides=types),
        [pl.col("edge")],
        pl.col("travel_time"),
    )
    if "time" in rows.collect_schema():
        keys.append(pl.col("time").str.to_datetime(FORMAT).dt.hour())
    rows.group_by(keys).agg(pl.len(), mean=cost.mean(), sd=cost.std()).collect(engine="streaming")


def learn(path, network):
    ws.learn(ws.TripLog(network, path), 1)


def measure(job, path, data):
    """In the child process: print the best CPU time, and the peak memory after one go."""
    network, times = manhattan(data, "week")[0], []
    for _ in range(3):
        began = time.process_time()
        job(path, network)
        times.append(
            (time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        )
    print(min(times)[0], times[0][1] / 1024)


def write_logs(folder, data, rows):
    log = traversals(np.random.default_rng(0), *manhattan(data, "week"), rows)
    log.drop("time").write_csv(folder / "no times.csv")
    log.sort("time").write_csv(folder / "times, in order.csv", datetime_format=FORMAT)
    log.write_csv(folder / "times, shuffled.csv", datetime_format=FORMAT)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        job, path = options.child
        if job == "write":
            return write_logs(Path(path), options.data, options.rows)
        return measure({"group": group, "learn": learn}[job], path, options.data)

    def child(job, path):
        command = [sys.executable, *sys.argv, "--child", job, str(path)]
        printed = subprocess.check_output(command, env=os.environ | {"POLARS_MAX_THREADS": "1"})
        return map(float, printed.split())

    print(
        f"| Log | Polars, s | wayshift, s | Ratio | Polars, MB | wayshift, MB |\n|---|{'---:|' * 5}"
    )
    with tempfile.TemporaryDirectory() as folder:
        child("write", folder)
        for path in sorted(Path(folder).iterdir()):
            (theirs, their_peak), (ours, peak) = child("group", path), child("learn", path)
            print(
                f"| {path.stem} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} "
                f"| {their_peak:.0f} | {peak:.0f} |"
            )


if __name__ == "__main__":
    main()

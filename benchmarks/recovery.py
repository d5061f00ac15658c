"""`repair` against tuned rivals: after one change, when a situation returns, and over many changes.

    python benchmarks/recovery.py --data DIR [PART ...] [--quick] [--only jams demand]

The rivals' runs are kept in the cache folder by settings and seed, so a second call runs only
`repair`. Empty that folder after changing a rival or a scenario.
"""

import argparse
import json
import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from harness import print_table
from recovery_ablation import ABLATIONS
from recovery_cases import ANNOUNCED, CHANGES, HIDDEN, MAPS, TUNED_ON, load
from recovery_claims import FOREIGN, OWN, claim
from recovery_measures import CAP, STAY, Cell, follow, recover, return_to
from recovery_rivals import MANY_CHANGES, ONE_CHANGE, PAPERS, Store, tune

import wayshift as ws

STARTS = ("chosen", "demand")
SEEDS = {"cells": 20, "returns": 5, "sequences": 5, "claims": 8, "ablation": 7, "papers": 5}
QUICK_SEEDS = {"cells": 9, "returns": 3, "sequences": 1, "claims": 2, "ablation": 3, "papers": 3}
FIRST_TUNING_SEED = 500
PAPERS_CAP, ABLATION_CAP = 5_000_000, 10_000


def median(values) -> float:
    """The upper median, so that it is never an average with inf."""
    values = sorted(values)
    return values[len(values) // 2] if values else np.nan


def middle(runs: list[dict], key: str = "score") -> float:
    return median(run[key] for run in runs)


def samples(runs: list[dict], cap: int = CAP) -> str:
    if np.isinf(middle(runs)):
        return f"> {cap:,}"
    failed = sum(np.isinf(run["score"]) for run in runs)
    return f"{middle(runs):,.0f}" + f" ({failed} never)" * bool(failed)


class Rig:
    """Each part yields the header of a table, and then its rows."""

    def __init__(self, options):
        self.options, self.data, self.store = options, options.data, Store(options.cache)
        self.seeds = range(0)

    def cells(self):
        """Samples to recover from one unannounced change."""
        yield ["Scenario", "Starts", "repair", *ONE_CHANGE, "Best rival over repair"]
        ratios = []
        for cell in self._cells(CHANGES, STARTS):
            ours = self._repair(recover, cell, tolerance=0.0)
            tuned = self._tune(ONE_CHANGE, cell, partial(self._recovery_score, CAP, 8))
            rivals = self._rivals(recover, cell, tuned)
            ratio = min(CAP, *map(middle, rivals.values())) / min(middle(ours), CAP)
            ratios += [ratio] * (cell.scenario in HIDDEN)
            figures = map(samples, [ours, *rivals.values()])
            yield [cell.scenario, cell.starts, *figures, f"{ratio:.2f}"]
        if ratios:
            yield [
                "geometric mean, without the bent district",
                *[""] * 5,
                f"{np.exp(np.log(ratios).mean()):.2f}",
            ]

    def returns(self):
        """Samples to recover when a change first comes, when it goes, and when it comes again."""
        yield ["Scenario", "Starts", "Method", "Comes", "Goes", "Again", "Mean of the returns"]
        for cell in self._cells(STAY, STARTS):
            tuned = self._tune(MANY_CHANGES, cell, partial(self._mean_score, return_to, 3))
            for name, runs in self._field(return_to, cell, tuned).items():
                figures = (middle(runs, key) for key in ("first", "gone", "again", "score"))
                yield [cell.scenario, cell.starts, name, *(f"{each:,.0f}" for each in figures)]

    def sequences(self):
        """Dynamic regret over 30 changes, with demand trips."""
        yield [
            *("Sequence", "Method", "Regret", "First 10", "Last 10", "Mean gap"),
            *("Detected", "Delay", "False alarms"),
        ]
        for cell in self._cells(["recurring jams", "drift", "regimes"], ["demand"]):
            tuned = self._tune(MANY_CHANGES, cell, partial(self._mean_score, follow, 2, changes=12))
            for name, runs in self._field(follow, cell, tuned).items():
                losses = (f"{middle(runs, key):.2%}" for key in ("score", "early", "late", "gap"))
                delays = np.concatenate([run["delays"] for run in runs])
                found = delays[np.isfinite(delays)]
                detection = f"{len(found)} of {len(delays)}", f"{median(found):,.0f}"
                yield [cell.scenario, name, *losses, *detection, middle(runs, "alarms")]

    def claims(self):
        """`repair` left to stop by itself."""
        yield [
            *("Scenario", "Starts", "Gap before", "Recovers", "Stops", "Within 1%", "Worst gap"),
            *("Cover: goal", "Cover: others", "ms a sample"),
        ]
        for cell in self._cells(OWN + FOREIGN, STARTS):
            if cell.scenario == "congestion":
                cell = replace(cell, map="SiouxFalls" if self.options.quick else "Anaheim")
            runs = [claim(self.data, self.store, cell, self._method(), s) for s in self.seeds]
            by = {key: np.array([run[key] for run in runs]) for key in runs[0]}
            yield [
                *(cell.scenario, cell.starts, f"{middle(runs, 'idle'):.1%}"),
                *(f"{middle(runs, key):,.0f}" for key in ("recovered", "steps")),
                *(f"{(by['gap'] <= 0.01).sum()} of {len(runs)}", f"{by['gap'].max():.1%}"),
                *(f"{by[key].mean():.0%}" for key in ("goal", "others")),
                f"{1000 * by['seconds'].sum() / by['steps'].sum():.2f}",
            ]

    def ablation(self):
        """`repair` with a part switched off: samples to recover, and regret over 12 changes."""
        cells = list(self._cells(HIDDEN, ["chosen"]))
        sequences = list(self._cells(["recurring jams", "regimes"], ["demand"]))
        yield ["Without", *(cell.scenario for cell in cells + sequences)]
        recovery, regret = partial(recover, cap=ABLATION_CAP, hold=0.5), partial(follow, changes=12)
        for name, switched_off in ABLATIONS.items():
            with switched_off():
                steps = [self._repair(recovery, cell, tolerance=0.0) for cell in cells]
                losses = [
                    [regret(self.data, c, self._method(), s) for s in (0, 1)] for c in sequences
                ]
            figures = (f"{np.mean([run['score'] for run in runs]):.1%}" for runs in losses)
            yield [name, *(samples(runs, ABLATION_CAP) for runs in steps), *figures]

    def papers(self):
        """Samples to recover with chosen starts, beside the papers' model-free methods."""
        yield ["Scenario", "repair", *PAPERS]
        for cell in self._cells(["jams", "speed-up", *ANNOUNCED], ["chosen"]):
            tuned = self._tune(PAPERS, cell, partial(self._recovery_score, PAPERS_CAP, 2))
            rivals = self._rivals(recover, cell, tuned, cap=PAPERS_CAP).values()
            ours = samples(self._repair(recover, cell, tolerance=0.0))
            yield [cell.scenario, ours, *(samples(runs, PAPERS_CAP) for runs in rivals)]

    def _cells(self, scenarios, starts):
        name, only = self.options.map, set(self.options.only)
        for scenario, start in product(scenarios, starts):
            wanted = all(
                not some or own in some
                for own, some in ((scenario, only - {*STARTS}), (start, only & {*STARTS}))
            )
            timed = scenario in ("hour shift", "regimes")
            if wanted and not (timed and load(self.data, name).hours is None):
                yield Cell(name, scenario, start)

    def _method(self, **settings) -> ws.Repair:
        return ws.Repair(**settings | self.options.set)

    def _repair(self, measure, cell: Cell, **settings) -> list[dict]:
        return [measure(self.data, cell, self._method(**settings), seed) for seed in self.seeds]

    def _kept(self, measure, cell: Cell, method, seed: int, **extra) -> dict:
        key = measure.__name__, cell, method, seed, extra
        return self.store.get(key, lambda: measure(self.data, cell, method, seed, **extra))

    def _rivals(self, measure, cell: Cell, tuned: dict, **extra) -> dict[str, list[dict]]:
        return {
            name: [self._kept(measure, cell, method, seed, **extra) for seed in self.seeds]
            for name, method in tuned.items()
        }

    def _field(self, measure, cell: Cell, tuned: dict) -> dict[str, list]:
        return {"repair": self._repair(measure, cell)} | self._rivals(measure, cell, tuned)

    def _tune(self, rivals: dict, cell: Cell, score) -> dict[str, ws.Method]:
        elsewhere = replace(cell, map=TUNED_ON.get(cell.map, cell.map))
        tuned = tune(rivals, partial(score, elsewhere), cell.starts == "chosen")
        if self.options.settings:
            print(cell, tuned, flush=True)
        return {name: ws.METHODS[name](**settings) for name, settings in tuned.items()}

    def _recovery_score(self, most: int, seeds: int, cell: Cell, method, record: float) -> float:
        """The geometric mean. Runs are cut at 5 times the record; such a run counts double."""
        cap, logs = int(min(5 * record + 1000, most)), []
        for seed in range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + seeds):
            steps = self._kept(recover, cell, method, seed, cap=cap, hold=0.5)["score"]
            logs.append(np.log(min(steps, 2 * cap) + 10))
            if len(logs) >= 3 and np.mean(logs) > np.log(3 * record):
                break  # hopeless
        return float(np.exp(np.mean(logs)))

    def _mean_score(self, measure, seeds: int, cell: Cell, method, record: float, **extra) -> float:
        scores = []
        for seed in range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + seeds):
            scores.append(self._kept(measure, cell, method, seed, **extra)["score"])
            if sum(scores) > seeds * record and scores[0] > 2 * record:
                break  # it can no longer win
        return float(np.mean(scores))


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of: {', '.join(SEEDS)}")
    add("--data", type=Path, required=True, metavar="DIR")
    add("--quick", action="store_true", help="a small development map; by default only `cells`")
    add("--map", choices=MAPS, help="by default manhattan, or downtown if quick")
    add("--seeds", type=int)
    add("--only", nargs="+", default=[], metavar="NAME", help="scenarios, or a kind of start")
    add("--set", type=json.loads, default={}, metavar="JSON", help="settings for repair")
    add("--settings", action="store_true", help="print the rivals' tuned settings")
    add("--cache", type=Path, default=Path.home() / ".cache/wayshift-recovery", metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(SEEDS):
        parser.error(f"there is no part {', '.join(unknown)}")
    options.parts = options.parts or (["cells"] if options.quick else list(SEEDS))
    options.map = options.map or ("downtown" if options.quick else "manhattan")
    return options


def main() -> None:
    options = parse()
    rig = Rig(options)
    for part in options.parts:
        rig.seeds = range(options.seeds or (QUICK_SEEDS if options.quick else SEEDS)[part])
        rows, began = getattr(rig, part)(), time.process_time()
        print(f"{getattr(rig, part).__doc__} On {options.map}, {len(rig.seeds)} seeds.\n")
        print_table(next(rows), rows)
        print(f"That took {time.process_time() - began:.0f} s of processor time.\n")


if __name__ == "__main__":
    main()

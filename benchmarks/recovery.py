"""Steps to recover from a change: repair against the papers' methods and model-based rivals.

    python benchmarks/recovery.py --data DIR [--seeds 20] [--out out/recovery]

Each finished part is kept in the output folder, so a stopped run goes on where it was.
"""

import argparse
import json
import time
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from recovery_cases import make_case, regret, steps_to_recover
from recovery_rivals import tune_model_based, tune_model_free
from recovery_tables import median, print_tables

import wayshift as ws

GRIDS, ROADS = ["room", "warehouse"], ["munich", "manhattan"]
CELLS = [
    *((name, scenario) for scenario in ("jams", "speed-up") for name in GRIDS + ROADS),
    ("manhattan", "hour shift"),
    *((name, s) for s in ("openings", "closures", "moved goal") for name in GRIDS + ROADS),
    *((name, "slippery closure") for name in GRIDS),
    *((name, "no change") for name in GRIDS + ROADS),
]
HIDDEN = ("jams", "speed-up", "hour shift")
CAPS = {"model-free": 5_000_000, "chosen": 200_000, "demand": 200_000}
TRIPS = 1000  # over which regret is summed
TUNING_SEEDS = range(500, 504)
FINALISTS = 2  # the baselines that did best on those seeds are run on the reported ones


class Cell:
    """One map and scenario. Each `part` is a JSON value."""

    def __init__(self, data: Path, name: str, scenario: str, seeds: int):
        self.seeds = range(seeds)
        self.case = cache(lambda seed, heavy=False: make_case(data, name, scenario, seed, heavy))

    def measure(self, method, measure: str, seed: int, cap=np.inf) -> float:
        if measure == "regret":
            return regret(self.case(seed), method, TRIPS, seed)
        starts = "demand" if measure == "demand" else "chosen"
        return steps_to_recover(self.case(seed), method, starts, int(min(cap, CAPS[measure])), seed)

    def runs(self, method, measure: str, cap=np.inf) -> list[float]:
        return [self.measure(method, measure, seed, cap) for seed in self.seeds]

    def baselines(self, measure: str) -> dict:
        def score(method, record):
            """The geometric mean. Runs are cut at 6 times the record; such a run counts double."""
            if measure == "regret":
                return np.mean([self.measure(method, measure, seed) for seed in TUNING_SEEDS])
            cap = min(6 * record + 1000, CAPS[measure])
            steps = [self.measure(method, measure, seed, cap) for seed in TUNING_SEEDS]
            return np.expm1(np.log1p(np.minimum(steps, 2 * cap)).mean())

        free = measure == "model-free"
        tuned = tune_model_free(score) if free else tune_model_based(score, measure == "chosen")
        results, cap = {}, np.inf
        for name in sorted(tuned, key=lambda name: tuned[name][1])[:FINALISTS]:
            settings, tuning_score = tuned[name]
            if results and (tuning_score >= CAPS.get(measure, np.inf) or not tuning_score):
                break  # they all failed, or all needed nothing
            if tuning_score > 2 * min(score for _, score in tuned.values()):
                break
            runs = self.runs(ws.METHODS[name](**settings), measure, cap)
            results[name] = {"settings": settings, "runs": runs}
            cap = min(cap, 3 * median(runs) + 1000)  # a run this far behind cannot be the best
        return results

    def repair(self, measure: str) -> list[float]:
        """With no tolerance, repair goes on sampling, as the baselines do."""
        return self.runs(ws.Repair(tolerance=0.0), measure)

    def claims(self, heavy_tails: bool) -> list[dict]:
        """Repair as it comes, left to stop by itself."""
        rows = []
        for seed in self.seeds:
            case, began = (
                self.case(seed, True) if heavy_tails else self.case(seed),
                time.process_time(),
            )
            router = ws.adapt(case.router, case.world, seed=seed, goal=case.goal)
            seconds, network = time.process_time() - began, router.network
            origins = np.random.default_rng(seed).choice(case.truth.task.origins, 50)
            routes = [router.route(origin) for origin in network.nodes.take(origins)]
            costs = [case.truth.costs[network.edges.locate(route.edges)].sum() for route in routes]
            if case.truth.slip:
                costs = -case.truth.evaluate(router.solution.best)[origins]
            covered = [
                r.interval[0] <= c <= r.interval[1] for r, c in zip(routes, costs, strict=True)
            ]
            rows.append(
                {
                    "steps": router.steps,
                    "seconds": seconds,
                    "gap": np.inf if router.summary.failed else router.summary.gap,
                    "idle": case.truth.gap(case.router.solution.best).gap,
                    "covered": np.mean(covered),
                }
            )
        return rows


def parts_of(scenario: str) -> list[tuple[str, object]]:
    parts = [("claims", False), ("claims", True)]
    if scenario != "no change":
        measures = ["chosen", "demand"] + ["regret"] * (scenario in HIDDEN)
        parts += [(who, measure) for who in ("repair", "baselines") for measure in measures]
        parts.append(("baselines", "model-free"))
    return parts


def run_cell(options, name: str, scenario: str) -> dict:
    cell, results = Cell(options.data, name, scenario, options.seeds), {}
    for who, what in parts_of(scenario):
        path = options.out / f"{who}-{what}-{name}-{scenario}-{options.seeds}.json"
        if not path.exists() and who in options.only:
            path.write_text(json.dumps(getattr(cell, who)(what)))
        if path.exists():
            results[who, what] = json.loads(path.read_text())
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, default=Path("out/recovery"))
    parser.add_argument("--only", nargs="*", default=["claims", "repair", "baselines"])
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    results = Parallel(options.jobs)(delayed(run_cell)(options, *cell) for cell in CELLS)
    print_tables(dict(zip(CELLS, results, strict=True)), CAPS)


if __name__ == "__main__":
    main()

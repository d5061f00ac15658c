"""What the paper leaves to the future: a road network, and costs that vary in time.

Neither is discounted under any reading: with unequal costs, that would change the best routes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.geo.town import town
from wayshift.methods.base import Method
from wayshift.methods.learning import adapt, solve
from wayshift.methods.measures import known_truth
from wayshift.methods.table import make_method
from wayshift.studies import draws
from wayshift.studies.checkpoints import COLUMNS, CheckpointWatcher, Scorer
from wayshift.studies.fingerprint import fingerprint, versions
from wayshift.studies.papers.otaki.readings import READINGS, Reading, Row
from wayshift.studies.runner import Runner
from wayshift.studies.store import Outcome
from wayshift.studies.study import NOTHING
from wayshift.worlds.simulator import Simulator

METHODS = ("copy", "error", "w-copy", "w-copy-two-way")
RUSH = (2.0, 4.0, 2.0, 1.0)  # by period: the factor on the jammed edges
PERIOD, READ_EVERY = 200, 20  # episodes
_CHANGED = 5  # edges


def road_study(reading: Reading, seeds: int) -> Row:
    used = {"where": "used"}
    return {
        "maps": {"name": "town", "source": "town"},
        "changes": [
            {"name": "closing", "close": _CHANGED} | used,
            {"name": "opening", "open": _CHANGED} | used,
        ],
        "methods": [reading.method(name, discount=1.0) for name in METHODS],
        "episodes": 800,
        "read_episodes": range(0, 800, READ_EVERY),
        "read_steps": [],
        "seeds": seeds,
    }


@dataclass(frozen=True, eq=False)
class DayJob:
    """Two rush hours, unannounced and on different edges. The router lives through all of them."""

    method: Method | None
    seed: int

    @property
    def kind(self) -> str:
        return fingerprint(versions(), "day", self.method)

    @property
    def key(self) -> str:
        return f"{self.kind} {self.seed}"

    def __call__(self) -> Outcome:
        """One row a period, of the test error before each READ_EVERY episodes."""
        rng, calm = np.random.default_rng(self.seed), Simulator(town(self.seed))
        goal = draws.random_goal(calm.network, rng)
        router, rows = solve(calm, goal), []
        jams = [draws.some_edges(known_truth(calm, goal), _CHANGED, True, rng) for _ in range(2)]
        for edges, factor in ((edges, factor) for edges in jams for factor in RUSH):
            costs = calm.true_costs
            costs[edges] *= factor
            world, marks = calm.with_costs(costs), range(0, PERIOD, READ_EVERY)
            scorer = Scorer(known_truth(world, goal))
            if self.method is None:
                rows.append([scorer.scores(router.solution.best)[0]] * len(marks))
                continue
            watcher, seed = CheckpointWatcher(scorer, [[], marks]), int(rng.integers(2**32))
            router = adapt(
                router, world, self.method, seed=seed, episodes=PERIOD, watchers=[watcher]
            )
            rows.append(
                watcher.finish(router.solution.best)[:-1, 1 + COLUMNS.index("test_error")].tolist()
            )
        return Outcome(np.array(rows), "the day is over")


def run_days(runner: Runner, seeds: int) -> dict[str, dict[str, Floats]]:
    """By reading and method: the test error by seed and by mark through the day."""
    jobs = {
        (name, label): [DayJob(method, seed) for seed in range(seeds)]
        for name, reading in READINGS.items()
        for label, method in _methods(reading)
    }
    finished = runner.run([job for each in jobs.values() for job in each])[0]
    curves: dict[str, dict[str, Floats]] = {name: {} for name in READINGS}
    for (name, label), each in jobs.items():
        curves[name][label] = np.array([_curve(finished[job.key]) for job in each])
    return curves


def _methods(reading: Reading) -> Iterator[tuple[str, Method | None]]:
    yield NOTHING, None
    for name in METHODS:
        settings = reading.method(name, discount=1.0)
        del settings["name"]
        yield name, make_method(**settings)


def _curve(outcome: Outcome | str) -> Floats:
    if isinstance(outcome, str):
        raise InputError(f"A run with costs that vary in time failed: {outcome}")
    return outcome.rows.ravel()

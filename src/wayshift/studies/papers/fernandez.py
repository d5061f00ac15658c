"""Fernández and Veloso (2006): the baselines, pi-reuse, prq, its rival sf-gpi, and the library."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wayshift.core.errors import InputError
from wayshift.methods.run import Run, Watcher
from wayshift.methods.transfer.library import PolicyLibrary
from wayshift.methods.transfer.reuse import Prq
from wayshift.network.network import Network
from wayshift.studies.fingerprint import fingerprint, versions
from wayshift.studies.papers.findings import Findings, estimate, run_all
from wayshift.studies.papers.office import (
    BASELINES,
    EPISODES,
    LEARNING_RATE,
    Goals,
    Row,
    final_gains,
    gain_curves,
    reusing,
)
from wayshift.studies.runner import Runner
from wayshift.studies.store import Outcome
from wayshift.studies.tables import frame
from wayshift.worlds.office import Office

if TYPE_CHECKING:
    import polars as pl

TASKS = 50
DELTAS = (None, 0.0, 0.25, 0.5, 0.75, 1.0)  # None: every task is learnt without a library
_COLUMNS = ("task", "x", "y", "kept", "size", "gain")

CAPTIONS = {
    "gains": "The gain W after 2,000 episodes, with 95% intervals.",
    "library": "The policy library after 50 tasks with random goals, and the mean gain over them.",
}


@dataclass(frozen=True, eq=False)
class LibraryJob:
    """One library's run of tasks. The goals depend on the seed alone."""

    network: Network
    cells: list[int]  # the positions that a goal can take
    delta: float | None
    seed: int
    key: str

    @property
    def kind(self) -> tuple[str, float | None]:
        return "library", self.delta

    def __call__(self) -> Outcome:
        rng, rows = np.random.default_rng(self.seed), []
        library = PolicyLibrary(delta=self.delta or 0, method=Prq(learning_rate=LEARNING_RATE))
        for task in range(1, TASKS + 1):
            goal, size, gain = self.network.nodes[rng.choice(self.cells)], len(library), _Gain()
            world, seed = Office(self.network, goal), int(rng.integers(2**32))
            library.learn(world, episodes=EPISODES, seed=seed, watchers=[gain])
            if self.delta is None:
                library.routers.clear()
            rows.append((task, *goal, len(library) > size, len(library), gain.value))
        return Outcome(np.array(rows, float), "the tasks are done")


class _Gain(Watcher):
    value = np.nan

    def on_progress(self, run: Run) -> None:
        self.value = run.gain


def reproduce(runner: Runner, seeds: int | None, goals: Goals) -> Findings:
    import polars as pl

    by_distance = sorted(goals.sources, key=goals.distance)
    libraries = dict.fromkeys([tuple(by_distance), tuple(by_distance[len(by_distance) // 2 :])])
    strategies = [
        "prq",
        {"name": "prq with value-reuse", "method": "prq", "strategy": "value-reuse"},
        "sf-gpi",
    ]
    studies = {
        "baselines": goals.study(BASELINES, [], seeds),
        "pi-reuse": goals.study(["pi-reuse"], list(map(reusing, goals.sources)), seeds),
        "prq": goals.study(strategies, [reusing(*each) for each in libraries], seeds),  # type: ignore[arg-type]
    }
    results = run_all(studies, runner)
    tasks = _run_libraries(runner, goals, list(results["prq"].study.replicates()))
    tables = {
        "results": pl.concat(map(gain_curves, results.values())),
        "gains": frame(row for result in results.values() for row in final_gains(result)),
        "library": frame(_library_summary(tasks)),
        "library-tasks": tasks,
    }
    return Findings(results, tables, CAPTIONS, {"goals": goals})


def _run_libraries(runner: Runner, goals: Goals, seeds: list[int]) -> "pl.DataFrame":
    cells = np.flatnonzero(np.isfinite(goals.moves)).tolist()
    base = fingerprint(versions(), goals.network, cells, TASKS, EPISODES, LEARNING_RATE)
    jobs = [
        LibraryJob(goals.network, cells, delta, seed, f"{base} {delta} {seed}")
        for delta in DELTAS
        for seed in seeds
    ]
    finished, blocks = runner.run(jobs)[0], []
    for job in jobs:
        if isinstance(outcome := finished[job.key], str):
            raise InputError(f"A run of the library failed: {outcome}")
        names = {"delta": "no library" if job.delta is None else f"{job.delta:g}", "seed": job.seed}
        blocks.append(names | dict(zip(_COLUMNS, outcome.rows.T, strict=True)))
    return frame(blocks, whole=_COLUMNS[:-1])


def _library_summary(tasks: "pl.DataFrame") -> Iterator[Row]:
    for (delta,), rows in tasks.group_by("delta", maintain_order=True):
        size, gain = (rows[name].to_numpy().reshape(-1, TASKS) for name in ("size", "gain"))
        yield (
            {"delta": delta}
            | estimate("policies", size[:, -1] * 1.0)
            | estimate("gain", gain.mean(axis=1))
        )

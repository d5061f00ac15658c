"""What is measured of one method in one run. Each result has a `score`, of which less is better."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from recovery_cases import RUSH, draw_start, experience, generator, load, make_case

import wayshift as ws
from wayshift.methods.tracking import regret_of
from wayshift.studies.recovery import recovery_step

CAP = 60_000  # samples
EVERY = 2000  # samples between the changes of a sequence, on average
STAY = {"jams": 4000, "hour shift": 12_000}  # samples for which a returning situation lasts
REGIMES = (RUSH, 13, 18)  # hours, beside the night


@dataclass(frozen=True)
class Cell:
    map: str
    scenario: str
    starts: str


class Recovery(ws.Watcher):
    """Finds the step from which the gap stays within the threshold, looking every 10% of steps.

    The run ends once the gap has stayed there for `hold` times as long again, and 250 steps each.
    """

    def __init__(self, case, hold=2):
        self.case, self.hold, self.since, self.steps, self.gaps = case, hold, np.inf, [], []

    def due(self, run):
        return max(int(run.steps * 1.1), run.steps + 10) * bool(self.steps), 2**62

    def look(self, run):
        gap = self.case.truth.gap(run.table.best)
        self.steps.append(run.steps)
        self.gaps.append(np.inf if gap.failed else gap.gap)
        self.since = float(recovery_step(self.steps, self.gaps, self.case.threshold))
        if run.steps >= self.since + self.hold * (self.since + 250):
            run.halt("recovered")


def recover(data: Path, cell: Cell, method, seed: int, cap: int = CAP, hold: float = 2) -> dict:
    """The samples to recover from one change; inf if the run has not by `cap`."""
    case = make_case(data, cell.map, cell.scenario, seed)
    watcher = Recovery(case, hold)
    options = {"goal": case.goal, "starts": cell.starts, "watchers": [watcher]}
    ws.adapt(case.router, case.world, method, cap, seed, **options)
    return {"score": watcher.since}


def return_to(data: Path, cell: Cell, method, seed: int) -> dict:
    """A change comes, goes and comes again. The score is the mean recovery from the two returns.

    Alone, the last would reward a method that never noticed the change go. A stay that ends
    unrecovered counts as twice its length.
    """
    case, stay = make_case(data, cell.map, cell.scenario, seed), STAY[cell.scenario]
    second, third = np.cumsum(np.random.default_rng(seed).integers(stay, 5 * stay // 4, 2)).tolist()
    changed = case.world.true_costs
    world = ws.ChangingSimulator(case.before, {0: changed, second: {}, third: changed})
    found = ws.track(case.router, world, method, third + stay, seed, starts=cell.starts)
    first, gone, again = (min(each.recovery(case.threshold), 2 * stay) for each in found.phases)
    return {"score": (gone + again) / 2, "first": first, "gone": gone, "again": again}


def follow(data: Path, cell: Cell, method, seed: int, changes: int = 30) -> dict:
    """The dynamic regret of trips over a sequence of changes, and over its first and last third."""
    router, world = _sequence(data, cell.map, cell.scenario, seed, changes)
    found = ws.track(router, world, method, seed=seed, starts=cell.starts)
    return {
        "score": found.regret,
        "gap": found.mean_gap,
        "early": regret_of(found.phases[: changes // 3]),
        "late": regret_of(found.phases[-(changes // 3) :]),
        "delays": found.delays.tolist(),
        "alarms": found.false_alarms,
    }


@lru_cache(maxsize=8)
def _sequence(data: Path, name: str, scenario: str, seed: int, changes: int):
    start = draw_start(load(data, name), generator(name, scenario, seed))
    usual, timing = start.world(), (changes, EVERY, seed)
    if scenario == "recurring jams":
        world = ws.recurring_jams(usual, start.goal, *timing)
    elif scenario == "drift":
        world = ws.drifting_costs(usual, *timing)
    else:
        world = ws.switching_regimes(usual, [start.hours[:, hour] for hour in REGIMES], *timing)
    return experience(usual, start.goal, seed), world

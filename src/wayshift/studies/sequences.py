"""A sequence of changes in a study: its table, and the readings of a run through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.methods.base import Method
from wayshift.methods.measures import gap
from wayshift.methods.tracking import track
from wayshift.network.ids import Id
from wayshift.router.router import Router
from wayshift.studies.checkpoints import COLUMNS, FINAL
from wayshift.studies.store import Outcome
from wayshift.studies.study import RunSettings
from wayshift.studies.validation import Number, StrictSpec, Whole, validated
from wayshift.worlds.base import World
from wayshift.worlds.changing import ChangingSimulator
from wayshift.worlds.sequences import drifting_costs, recurring_jams, switching_regimes
from wayshift.worlds.simulator import Simulator

TRACKED: tuple[str, ...] = ("dynamic_regret", "mean_gap", "detection_delay", "false_alarms")
_TOTALS = FINAL + 1  # in place of an axis: the row that holds those
_OWN_KEYS = {"jams": {"places", "edges"}, "drift": {"spread", "persistence"}, "regimes": {"costs"}}


@dataclass(frozen=True, eq=False, kw_only=True)
class SequenceSpec(StrictSpec):
    kind: Literal["jams", "drift", "regimes"]
    changes: Whole = 30
    every: Whole = 2000
    places: Whole | None = None
    edges: Whole | None = None
    spread: Number | None = None
    persistence: Number | None = None
    costs: Annotated[list[Any], Field(min_length=1)] | None = None


def changing(world: World, goal: Id, table: Any, seed: int) -> ChangingSimulator:
    spec = validated(SequenceSpec, table)
    if not isinstance(world, Simulator):
        raise InputError("A sequence needs a simulator, whose costs can change.")
    own = {key: table[key] for key in table.keys() - {"kind", "changes", "every"}}
    for key in own.keys() - _OWN_KEYS[spec.kind]:
        raise InputError(f"{key} does not apply to a sequence of {spec.kind}.")
    timing = spec.changes, spec.every, seed
    if spec.kind == "jams":
        return recurring_jams(world, goal, *timing, **own)
    if spec.kind == "drift":
        return drifting_costs(world, *timing, **own)
    if spec.costs is None:
        raise InputError("A sequence of regimes needs their costs.")
    return switching_regimes(world, spec.costs, *timing)


def tracked(
    router: Router,
    world: ChangingSimulator,
    method: Method | None,
    conditions: RunSettings,
    seed: int,
    marks: Sequence[int],
) -> Outcome:
    """A run's rows. At a mark, the gap is as last read, and the regret lies between readings."""
    if not conditions.steps or conditions.episodes:
        raise InputError("A sequence of changes needs a budget of steps, and none of episodes.")
    if method is None:
        return _untouched(router, world, conditions.steps, marks)
    options: dict[str, Any] = {"starts": conditions.starts or "demand"}
    found = track(
        router, world, method, conditions.steps, seed, session=conditions.session, **options
    )
    phases, delays = found.phases, np.sort(found.delays)
    steps = np.concatenate([each.start + each.steps for each in phases])
    gaps = np.concatenate([each.gaps for each in phases])[steps.searchsorted(marks, "right") - 1]
    earlier = np.cumsum([0, *(each.excess for each in phases)])
    paid = [before + each.paid for before, each in zip(earlier, phases, strict=False)]
    regret = np.interp(marks, np.append(steps, conditions.steps), np.hstack([*paid, earlier[-1]]))
    delay = delays[len(delays) // 2] if len(delays) else None
    totals = found.regret, found.mean_gap, delay, found.false_alarms
    return Outcome(_rows(marks, gaps, regret, totals), found.router.summary.stopped)


def totals_of(outcome: Outcome) -> Floats:
    """A run's TRACKED scores, which are NaN if it met no sequence."""
    rows = outcome.rows[outcome.rows[:, 0] == _TOTALS, 1 : 1 + len(TRACKED)]
    return rows[0] if len(rows) else np.full(len(TRACKED), np.nan)


def _untouched(
    router: Router, world: ChangingSimulator, steps: int, marks: Sequence[int]
) -> Outcome:
    times = np.array([time for time in world.times if time < steps])
    found = (gap(router, world.at(time)) for time in times)
    gaps = np.array([np.inf if each.failed else each.gap for each in found])
    totals = None, np.average(gaps, weights=np.diff(times, append=steps)), None, None
    rows = _rows(marks, gaps[times.searchsorted(marks, "right") - 1], np.nan, totals)
    rows[-1, 1] = 0
    return Outcome(rows, "it takes no samples")


def _rows(marks: Sequence[int], gaps: Floats, regret: Any, totals: Sequence[Any]) -> Floats:
    known = {"step": marks, "episode": 0, "gap": gaps, "failed": np.isinf(gaps), "regret": regret}
    columns = np.broadcast_arrays(0.0, *(known.get(name, np.nan) for name in COLUMNS))
    by_step = np.column_stack(columns)
    summed = np.full(by_step.shape[1], np.nan)
    summed[: 1 + len(totals)] = np.array([_TOTALS, *totals], float)
    return np.vstack([by_step, summed, [FINAL, *by_step[-1, 1:]]])

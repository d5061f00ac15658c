"""Readings of what the paper leaves open, and the search for the one closest to its table 3.

Every reading resolves the smaller ambiguities in the same way:

- M1 and M2 are drawn from the paper's text.
- An opened cell starts with values of zero.
- A sample that measures a TD error counts as a step, but is not learnt from.
- The symmetric differences of Definition 1 are read as intersections.
- The frontier holds only cells that are free in both maps. It spreads on the changed map, so it
  reaches opened cells, and it widens with each batch.
- If it is empty, the announced or observed sites of change replace it, as in footnote 2.
- The test error uses the distances after the change, although the paper prints those before it.
- The mean of the three w-copy runs is ranked as a fifth method, since the paper's ranks sum to 15.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.methods.measures import known_truth
from wayshift.methods.transfer.restarts import Error
from wayshift.methods.transfer.td_errors import DEFINITIONS
from wayshift.network.change import Change
from wayshift.studies import statistics
from wayshift.studies.comparison import Comparison
from wayshift.studies.papers.otaki.maps import CHECKPOINTS, RANDOM_MAPS, random_maps, small_map
from wayshift.studies.series import MethodRuns
from wayshift.studies.study import HELD_OUT

Row = dict[str, Any]

EXPONENTS = {"w-copy a=0.5": 0.5, "w-copy a=1": 1.0, "w-copy a=2": 2.0}
RIVALS = ("error", *EXPONENTS)
RANKED = (*RIVALS, "average")  # the paper ranks w-copy's mean over exponents as a fifth
TABLE_3 = {
    "10x10 closing": (3.29, 2.63, 2.90, 3.31, 2.88),
    "10x10 opening": (3.40, 2.88, 2.70, 3.16, 2.87),
    "15x15 closing": (4.20, 2.80, 2.82, 2.47, 2.73),
    "15x15 opening": (3.21, 2.86, 3.03, 2.96, 2.96),
}


class Reading(NamedTuple):
    """Settings that the paper does not give."""

    td_error: str
    discount: float
    episode_length: int | None  # None: as many steps as there are cells, and at least 100
    learning_rate: float

    def method(self, method: str, name: str = "", **settings: Any) -> Row:
        """The entry of a study for this method under this reading."""
        own = self._asdict()
        if method not in ("error", "w-copy"):
            del own["td_error"]
        return {"method": method, "name": name or method} | own | settings

    def rivals(self) -> list[Row]:
        weighted = [self.method("w-copy", name, exponent=a) for name, a in EXPONENTS.items()]
        return [*map(self.method, ("init", "copy", "error")), *weighted]

    def __str__(self) -> str:
        steps = f"{self.episode_length}-step" if self.episode_length else "long"
        return (
            f"{self.td_error} error, discount {self.discount:g}, {steps} episodes, "
            f"learning rate {self.learning_rate:g}"
        )


SEARCHED = [
    Reading(*each) for each in product(DEFINITIONS, (1.0, 0.9, 0.8), (20, None), (0.1, 0.5))
]
READINGS = {
    "closest": Reading("any-move", 0.8, 20, 0.5),  # of SEARCHED, on 100 held-out maps of each kind
    "greedy": Reading("greedy", 1.0, None, 0.5),  # what `Error` and `WCopy` do unless told
}


def search_studies(maps: int) -> dict[str, Row]:
    """Every reading, on maps that no other experiment uses."""
    methods = [
        entry | {"name": f"{entry['name']}: {reading}"}
        for reading in SEARCHED
        for entry in reading.rivals()
    ]
    shared = {"methods": methods, "read_episodes": CHECKPOINTS, "read_steps": []}
    shared["seeds"] = range(HELD_OUT, HELD_OUT + maps)
    return {f"search {name}": random_maps(name) | shared for name in RANDOM_MAPS}


def cases_of(*results: Comparison) -> dict[str, dict[str, MethodRuns]]:
    """The runs by the name of their row in table 3."""
    return {" ".join(labels): runs for each in results for labels, runs in each.series.items()}


def at_checkpoints(series: MethodRuns) -> Floats:
    """The test error by checkpoint and map."""
    return series.curve("test_error", "episode")[
        :, np.isin(series.checkpoints["episode"], CHECKPOINTS)
    ].T


def paper_ranks(runs: Mapping[str, MethodRuns]) -> Floats:
    """By map and for each of RANKED: the rank by test error, averaged over the checkpoints."""
    errors = np.stack([at_checkpoints(runs[name]) for name in RIVALS], axis=-1)
    errors = np.dstack([errors, errors[..., 1:].mean(axis=-1)])
    return statistics.ranks(errors).mean(axis=0)


def search_rows(cases: Mapping[str, Mapping[str, MethodRuns]]) -> Iterator[Row]:
    """For each reading: its distance from table 3, and in how many cases each claim holds."""
    names = ("init", "copy", *RIVALS)
    for reading in SEARCHED:
        own = [{name: cases[case][f"{name}: {reading}"] for name in names} for case in TABLE_3]
        ranks = np.array([paper_ranks(runs).mean(axis=0) for runs in own])
        init, copy, error = np.array(
            [[at_checkpoints(runs[name]).mean() for runs in own] for name in names[:3]]
        )
        yield reading._asdict() | {
            "episode_length": str(reading.episode_length or "long"),
            "distance": float(np.sqrt(np.mean((ranks - list(TABLE_3.values())) ** 2))),
            "copy < init": int((copy < init).sum()),
            "error < copy": int((error < copy).sum()),
            "w-copy < error": int((ranks[:, 1:4].mean(axis=1) < ranks[:, 0]).sum()),
            "test error": float(error.mean()),
        }


def first_errors(td_error: str) -> Floats:
    """Figure 2. By cell of M1: the expected size of the error just after the closure, undiscounted.

    Where the old routes tie, the old policy takes the one that stays open. A rollout that never
    reaches the goal has an infinite error.
    """
    before, goal, cell = small_map("M1")
    old, new = (
        known_truth(each, goal) for each in (before, before.apply(Change(close_nodes=[cell])))
    )
    value, states = old.solution.value, new.task.states
    preference = old.action_values(value) + 1e-3 * new.action_values(new.solution.value)
    best = (4 * np.arange(len(value)) + preference.reshape(-1, 4).argmax(axis=1)).astype(np.uint32)
    errors = np.full(len(value), np.nan)
    if td_error == "rollout":
        errors[states] = np.abs(new.evaluate(best) - value)[states]
        return errors
    delta = np.abs(new.action_values(value) - value[new.task.layout.source])
    greedy, any_move = delta[best[states]], delta.reshape(-1, 4)[states].mean(axis=1)
    stray = {"greedy": 0.0, "on-policy": Error.epsilon, "any-move": 1.0}[td_error]
    errors[states] = (1 - stray) * greedy + stray * any_move
    return errors

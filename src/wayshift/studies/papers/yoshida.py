"""Yoshida and Hasegawa: value-reuse against pi-reuse, and when reuse pays by goal distance."""

from collections.abc import Iterator, Sequence

import numpy as np

from wayshift.network.ids import Id, spell
from wayshift.studies import statistics
from wayshift.studies.comparison import Comparison
from wayshift.studies.papers.findings import Findings, estimate, run_all
from wayshift.studies.papers.office import BASELINES, Goals, Row, final_gains, gain_curves, reusing
from wayshift.studies.runner import Runner
from wayshift.studies.tables import frame

METHODS = ("pi-reuse", "value-reuse")
RIVAL = "sf-gpi"  # from after the paper
_DISTANCES, _CELLS_A_DISTANCE = 14, 4

CAPTIONS = {
    "gains": "The gain W after 2,000 episodes, with 95% intervals. The difference is value-reuse\n"
    "minus pi-reuse, paired by seed, and p is Wilcoxon's, two-sided.",
    "baselines": "The gain without transfer.",
}


def reproduce(runner: Runner, seeds: int | None, goals: Goals) -> Findings:
    cells = _spread_of_sources(goals)
    by_distance = goals.study(METHODS, list(map(reusing, cells)), seeds)
    by_distance["read_episodes"] = []
    studies = {
        "reuse": goals.study([*METHODS, RIVAL], list(map(reusing, goals.sources)), seeds),
        "baselines": goals.study(BASELINES, [], seeds),
        "distance": by_distance,
    }
    results = run_all(studies, runner)
    tables = {
        "results": gain_curves(results["reuse"]),
        "gains": frame(_gains(results["reuse"], goals, goals.sources), whole=["moves"]),
        "baselines": frame(final_gains(results["baselines"])).drop("source"),
        "distance": frame(_gains(results["distance"], goals, cells), whole=["moves"]),
    }
    return Findings(results, tables, CAPTIONS, {"goals": goals})


def _spread_of_sources(goals: Goals) -> list[Id]:
    """A few cells at each of several distances from the target, closer together near it."""
    rng, farthest = np.random.default_rng(0), goals.moves[np.isfinite(goals.moves)].max()
    cells: list[Id] = []
    for distance in np.unique((np.linspace(1, farthest**0.7, _DISTANCES) ** (1 / 0.7)).round()):
        found = rng.permutation(np.flatnonzero(goals.moves == distance))[:_CELLS_A_DISTANCE]
        cells += goals.network.nodes.take(found).tolist()
    return cells


def _gains(result: Comparison, goals: Goals, sources: Sequence[Id]) -> Iterator[Row]:
    for source, runs in zip(sources, result.series.values(), strict=True):
        by_policy, by_value = (runs[method].scores["gain"] for method in METHODS)
        yield (
            {"source": spell(source), "moves": goals.distance(source)}
            | estimate("pi-reuse", by_policy)
            | estimate("value-reuse", by_value)
            | estimate("difference", by_value - by_policy)
            | {"p": statistics.paired_p(by_value, by_policy)}
            | (estimate(RIVAL, runs[RIVAL].scores["gain"]) if RIVAL in runs else {})
        )

"""Who wins a scenario: paired tests between all methods, with Holm's correction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.wording import listed
from wayshift.studies import statistics
from wayshift.studies.series import HIGHER_IS_BETTER, MethodRuns, area_metric

LEVEL = 0.05


@dataclass(frozen=True)
class Verdict:
    metric: str
    winner: str | None  # only one that is significantly better than every other
    text: str


def lead_metric(runs: Mapping[str, MethodRuns]) -> str:
    """The steps to recover, if some method recovers in most runs, or else the curve's height."""
    for metric in ("dynamic_regret", "mean_gap"):  # only a sequence of changes has these
        if any(not np.isnan(series.scores[metric]).all() for series in runs.values()):
            return metric
    recovers = (np.mean(series.scores["recovered"]) > 0.5 for series in runs.values())
    return "steps_to_recover" if any(recovers) else area_metric(list(runs.values()))


def mean_ranks(runs: Mapping[str, MethodRuns], metric: str) -> dict[str, float]:
    """Among the methods that have this metric, over the seeds that all of them finished."""
    ranked = {name: each for name, each in runs.items() if not np.isnan(each.scores[metric]).all()}
    if not ranked or not len(data := paired(list(ranked.values()), metric)):
        return {}
    return dict(zip(ranked, statistics.mean_ranks(_losses(data, metric)).tolist(), strict=True))


def paired(series: Sequence[MethodRuns], metric: str) -> Floats:
    """One column a series, and one row for each seed at which all have this metric."""
    shared = list(set.intersection(*(set(each.outcomes) for each in series)))
    data = np.column_stack([each.scores[metric][np.isin(each.seeds, shared)] for each in series])
    return data[~np.isnan(data).any(axis=1)]


def pairwise_tests(runs: Mapping[str, MethodRuns], metric: str) -> list[dict[str, Any]]:
    """A row for each two methods that have this metric. Together they are Holm's family."""
    rows = list(_tests(runs, metric))
    for row, p in zip(rows, statistics.holm([row["paired_p"] for row in rows]), strict=True):
        ahead = row.pop("ahead")
        row |= {"holm_p": float(p), "better": ahead if p < LEVEL else None}
    return rows


def verdict(runs: Mapping[str, MethodRuns], metric: str) -> Verdict:
    """Sets the method with the best mean rank against each of the others."""
    ranks, by = mean_ranks(runs, metric), f"By {metric.replace('_', ' ')}"
    if len(ranks) < 2:
        return Verdict(metric, None, f"{by}, there are no two methods to compare.")
    leader, tests = min(ranks, key=ranks.__getitem__), pairwise_tests(runs, metric)
    against = {
        row["other"] if row["method"] == leader else row["method"]: row
        for row in tests
        if leader in (row["method"], row["other"])
    }
    beaten = {name: row["holm_p"] for name, row in against.items() if row["better"] == leader}
    beats = f"is significantly better than {listed(list(beaten), None)}"
    beats += f" (p {'≤' if len(beaten) > 1 else '='} {_p(max(beaten.values(), default=1))})"
    if len(beaten) == len(against):
        return Verdict(metric, leader, f"{by}, {leader} wins: it {beats}.")
    level = [
        f"{name} ({'equal on every seed' if row['equal'] else 'p = ' + _p(row['holm_p'])})"
        for name, row in against.items()
        if name not in beaten
    ]
    place = "shares the best rank" if sorted(ranks.values())[1] == ranks[leader] else "ranks first"
    text = f"{by}, there is no winner. {leader} {place}{f' and {beats}' if beaten else ''}, "
    text += f"but it is not significantly better than {listed(level, None, 'or')}."
    if (seeds := max(row["pairs"] for row in tests)) < (needed := _seeds_needed(len(tests))):
        text += f" With these methods that takes at least {needed} seeds, not {seeds}."
    return Verdict(metric, None, text)


def _tests(runs: Mapping[str, MethodRuns], metric: str) -> Iterator[dict[str, Any]]:
    for method, other in combinations(runs, 2):
        if len(data := paired([runs[method], runs[other]], metric)):
            ours, theirs = data.T
            difference = ours - theirs if np.isfinite(data).all() else np.full(len(data), np.nan)
            estimate = map(float, statistics.mean(difference))
            excess = statistics.signed_rank_sum(*_losses(data, metric).T)
            yield {
                "method": method,
                "other": other,
                "metric": metric,
                "pairs": len(data),
                **dict(zip(("difference", "low", "high"), estimate, strict=True)),
                "paired_p": statistics.paired_p(ours, theirs),
                "unpaired_p": statistics.unpaired_p(ours, theirs),
                "equal": not len(statistics.differences(ours, theirs)),
                "ahead": other if excess > 0 else method,
            }


def _losses(data: Floats, metric: str) -> Floats:
    return -data if metric in HIGHER_IS_BETTER else data


def _seeds_needed(tests: int) -> int:
    """The least p of n pairs is 2 / 2^n, and Holm's first step multiplies it by `tests`."""
    return int(np.log2(2 * tests / LEVEL)) + 1


def _p(value: float) -> str:
    """With enough digits that it is not rounded onto the level."""
    return f"{value:.{4 if abs(value - LEVEL) < 0.001 else 2}g}"

"""The summary of one scenario as people read it: a table, a verdict and remarks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from wayshift.studies import statistics
from wayshift.studies.labels import described
from wayshift.studies.sequences import TRACKED
from wayshift.studies.series import MethodRuns
from wayshift.studies.study import Labels, Study
from wayshift.studies.tables import interval, latex_float, markdown, number
from wayshift.studies.verdicts import Verdict, lead_metric, mean_ranks, verdict


@dataclass(frozen=True)
class Overview:
    title: str
    rows: list[dict[str, str]]  # one a method; a figure that it lacks is blank
    verdict: Verdict
    remarks: list[str]

    @classmethod
    def of(cls, study: Study, scenario: Labels, runs: Mapping[str, MethodRuns]) -> "Overview":
        metric = study.metric or lead_metric(runs)
        ranks = mean_ranks(runs, metric)
        rows = [_row(name, series, metric, ranks.get(name)) for name, series in runs.items()]
        remarks = [*_horizon(runs), *_tuned(study, scenario), *_notes(runs)]
        return cls(": ".join(scenario), rows, verdict(runs, metric), remarks)

    def markdown(self) -> str:
        remarks = "\n".join(f"- {remark}" for remark in self.remarks)
        parts = f"## {self.title}", markdown(self.rows), self.verdict.text, remarks
        return "\n\n".join(filter(None, parts))

    def latex(self, key: str) -> str:
        """A floating table, with the winner in bold if there is one."""
        caption = " ".join([f"{self.title}.", self.verdict.text, *self.remarks, key])
        return latex_float(caption, self.rows, bold=self.verdict.winner)


def key_to_figures(study: Study, overviews: list[Overview]) -> str:
    """How to read the tables."""
    sentences = [
        "The rank is by the verdict's metric, and 1 is best.",
        "Steps and the gap are medians, the rest means, with 95% bootstrap intervals.",
        "Each p is Wilcoxon's paired test, with Holm's correction over all pairs of methods.",
    ]
    if any(row["recovered"] for overview in overviews for row in overview.rows):
        within = f"{100 * study.tolerance:g}%"
        sentences.insert(0, f"Recovered: the gap ends within {within}, and no origin fails.")
    if any(row["test return"] for overview in overviews for row in overview.rows):
        count = study.conditions.rollouts
        sentences.append(f"A test return is the mean of separate greedy episodes: {count:,} a run.")
    return "\n".join(sentences)


def _row(method: str, series: MethodRuns, lead: str, rank: float | None) -> dict[str, str]:
    scores = series.scores

    def mean(score: str) -> str:
        value, low, high = map(float, statistics.mean(scores[score]))
        return interval(value, low, high)

    recovered, gap = scores["recovered"], float(np.median(scores["gap"]))
    steps, low, high = map(float, statistics.median(scores["steps_to_recover"]))
    return {
        "method": method,
        "recovered": "" if np.isnan(gap) else f"{recovered.sum():.0f}/{len(recovered)}",
        "steps to recover": interval(steps, low, high, "never"),
        "rank": number(rank),
        "steps taken": number(float(np.median(scores["steps"]))),
        "gap": "" if np.isnan(gap) else "fails" if np.isinf(gap) else f"{gap:.2%}",
        **{score.replace("_", " "): mean(score) for score in TRACKED},
        "test error": mean("test_error"),
        "mean test error": mean("mean_test_error") if lead == "mean_test_error" else "",
        "test return": mean("test_return"),
        "mean test return": mean("mean_test_return"),
        "gain": mean("gain"),
        "regret": mean("regret") if lead == "regret" else number(float(scores["regret"].mean())),
    }


def _horizon(runs: Mapping[str, MethodRuns]) -> Iterator[str]:
    shown = [
        score
        for score in ("gain", "regret")
        if any(not np.isnan(series.scores[score]).all() for series in runs.values())
    ]
    if shown and (horizon := next(iter(runs.values())).horizon):
        subject = f"{' and '.join(shown).capitalize()} {'are' if len(shown) > 1 else 'is'}"
        yield f"{subject} over the first {horizon.at:,} {horizon.axis}s of every run."


def _tuned(study: Study, scenario: Labels) -> Iterator[str]:
    seeds = len(study.tuning.listed_seeds())
    for (where, label), candidate in study.tuned.items():
        if where == scenario:
            values = described(candidate.settings)
            yield f"{label} runs with {values}, which did best on {seeds:,} other seeds."


def _notes(runs: Mapping[str, MethodRuns]) -> Iterator[str]:
    for method, series in runs.items():
        notes = Counter(outcome.notes for outcome in series.outcomes.values() if outcome.notes)
        for note, count in notes.items():
            yield f"{method}, in {count:,} of {len(series.outcomes):,} runs: {note}"

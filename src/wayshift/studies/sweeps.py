"""Tuning: every combination of a sweep runs on held-out seeds, and the best enters the study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.studies.labels import FORMULA, described, word
from wayshift.studies.series import HIGHER_IS_BETTER, SCORES, MethodRuns, area_metric, average_of
from wayshift.studies.study import Candidate, Labels, Study

_TAKEN = {"map", "change", "method", "seed", "metric", "runs", "score", "low", "high", "chosen"}
_TAKEN |= {*SCORES, "final_gain", "final_regret", "stopped", "notes"}


@dataclass(frozen=True, eq=False)
class Sweep:
    """One method's candidates in one scenario, as they did on the tuning seeds."""

    candidates: Sequence[Candidate]
    metric: str
    runs: Sequence[int]  # by candidate: how many finished
    scores: Floats  # by candidate: the average of the metric, and the two ends of its interval
    best: int

    @property
    def winner(self) -> Candidate:
        return self.candidates[self.best]

    def along(self, setting: str) -> list[int]:
        """The candidates that differ from the winner in this setting at most."""
        fixed = {key: value for key, value in self.winner.settings.items() if key != setting}
        return [
            at
            for at, candidate in enumerate(self.candidates)
            if all(candidate.settings[key] is value for key, value in fixed.items())
        ]

    def rows(self) -> Iterator[dict[str, Any]]:
        for at, candidate in enumerate(self.candidates):
            row = setting_columns(candidate) | {"metric": self.metric, "runs": self.runs[at]}
            row |= zip(("score", "low", "high"), self.scores[at].tolist(), strict=True)
            yield row | {"chosen": at == self.best}


def tuning_study(study: Study) -> Study:
    """The study whose methods are all the candidates, on the tuning seeds."""
    methods = {
        _label(label, at, candidate): candidate.method
        for label, candidates in study.sweeps.items()
        for at, candidate in enumerate(candidates)
    }
    return replace(study, methods=methods, sweeps={}, seeds=study.tuning.listed_seeds())


def judged_sweeps(
    study: Study, tuning: Mapping[Labels, Mapping[str, MethodRuns]]
) -> dict[tuple[Labels, str], Sweep]:
    """By scenario and method. Each scenario is tuned by itself."""
    return {
        (scenario, label): _judged(study, label, runs)
        for scenario, runs in tuning.items()
        for label in study.sweeps
    }


def setting_columns(candidate: Candidate | None) -> dict[str, Any]:
    """A column for each swept setting. Text that a spreadsheet would run is quoted."""

    def cell(value: Any) -> Any:
        if isinstance(value, int | float | np.number):
            return value
        text = value if isinstance(value, str) else word(value)
        return repr(text) if text[:1] in FORMULA or not text.isprintable() else text

    return {
        f"setting_{key}" if key in _TAKEN or not key.isidentifier() else key: cell(value)
        for key, value in (candidate.settings if candidate else {}).items()
    }


def _label(label: str, at: int, candidate: Candidate) -> str:
    return f"{label}, candidate {at + 1} ({described(candidate.settings)})"


def _judged(study: Study, label: str, runs: Mapping[str, MethodRuns]) -> Sweep:
    candidates = study.sweeps[label]
    found = [runs.get(_label(label, at, each)) for at, each in enumerate(candidates)]
    area = area_metric([series for series in found if series])
    metric = study.tuning.metric or study.metric or area
    scores, areas = (np.array([_average(each, name) for each in found]) for name in (metric, area))
    if np.isnan(scores[:, 0]).all():
        raise InputError(f"{label} cannot be tuned: none of its runs has a {metric}.")
    counts = [len(series.outcomes) if series else 0 for series in found]
    # A candidate some of whose runs raised an error is judged on easier seeds, so it comes last.
    keys = _losses(areas, area), _losses(scores, metric), -np.array(counts)
    return Sweep(candidates, metric, counts, scores, int(np.lexsort(keys)[0]))


def _average(series: MethodRuns | None, metric: str) -> Floats:
    return np.array(average_of(metric)(series.scores[metric]) if series else [np.nan] * 3)


def _losses(scores: Floats, metric: str) -> Floats:
    return -scores[:, 0] if metric in HIGHER_IS_BETTER else scores[:, 0]

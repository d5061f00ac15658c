"""Running a study, and its result: the runs, and tables made from them on first use."""

import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from wayshift import __version__
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike, make_folder
from wayshift.studies import statistics
from wayshift.studies.checkpoints import AXES, COLUMNS
from wayshift.studies.fingerprint import versions
from wayshift.studies.jobs import forget_instance, study_jobs
from wayshift.studies.overview import Overview, key_to_figures
from wayshift.studies.runner import Runner
from wayshift.studies.series import SCORES, MethodRuns, scenario_series
from wayshift.studies.store import Outcome
from wayshift.studies.study import NOTHING, Labels, Metric, Study
from wayshift.studies.sweeps import Sweep, judged_sweeps, setting_columns, tuning_study
from wayshift.studies.tables import frame, write_csv, write_text
from wayshift.studies.verdicts import mean_ranks, pairwise_tests

if TYPE_CHECKING:
    import polars as pl

_SHOWN = 5  # errors
TABLES = ("results", "runs", "summary", "tests", "curves", "sweeps", "failures")


def run_study(study: Study, runner: Runner) -> "Comparison":
    """Tune whatever is swept, and then run every method on the study's own seeds."""
    if not study.sweeps:
        return _run(study, runner)
    tuning = _run(tuning_study(study), runner)
    sweeps = judged_sweeps(study, tuning.series)
    result = _run(replace(study, tuned={at: each.winner for at, each in sweeps.items()}), runner)
    result.tuning = sweeps
    result.errors |= tuning.errors
    result.resumed += tuning.resumed
    return result


def _run(study: Study, runner: Runner) -> "Comparison":
    jobs = study_jobs(study)
    try:
        finished, resumed = runner.run(list(jobs.values()))
    finally:
        forget_instance()
    result = Comparison(study, {run: finished[job.key] for run, job in jobs.items()}, resumed)
    methods = set(study.methods) - {NOTHING} or {NOTHING}
    if not any(methods & by_method.keys() for by_method in result.series.values()):
        raise InputError("\n  ".join(["Every run failed.", *result.problems[:_SHOWN]]))
    return result


class Comparison:
    """The result of a study. Its tables are Polars frames, and `str()` gives the overview."""

    def __init__(
        self, study: Study, runs: Mapping[tuple[Labels, str, int], Outcome | str], resumed: int = 0
    ) -> None:
        self.study, self.name, self.resumed = study, study.name, resumed
        self.scenarios = [scenario.labels for scenario in study.scenarios]
        self.methods = list(study.methods)
        self.errors = {run: why for run, why in runs.items() if isinstance(why, str)}
        self.tuning: Mapping[tuple[Labels, str], Sweep] = {}  # by scenario and method
        self.series: dict[Labels, dict[str, MethodRuns]] = {}  # by scenario and method
        for each, scenario in zip(study.scenarios, self.scenarios, strict=True):
            by_method = {
                method: {
                    seed: outcome
                    for seed in study.replicates()
                    if isinstance(outcome := runs[scenario, method, seed], Outcome)
                }
                for method in self.methods
            }
            self.series[scenario] = scenario_series(study, each, by_method, self.main_axis)

    @property
    def main_axis(self) -> str:
        """The axis that the budget counts: episodes if it limits them, or else steps."""
        return "episode" if self.study.conditions.episodes else "step"

    @property
    def problems(self) -> list[str]:
        """A line for each distinct error, naming the first run that it ended."""
        first = {why: run for run, why in reversed(self.errors.items())}
        return [
            f"{method} on {': '.join(scenario)}, seed {seed}: {why}"
            for why, (scenario, method, seed) in reversed(first.items())
        ]

    @cached_property
    def results(self) -> "pl.DataFrame":
        """One row for each evaluation of each run."""
        blocks = (
            names
            | {"seed": np.repeat(series.seeds, cube.shape[1]), "axis": axis}
            | {"at": np.tile(series.checkpoints[axis], len(cube))}
            | dict(zip(COLUMNS, cube.reshape(-1, len(COLUMNS)).T, strict=True))
            for names, series in self._each()
            for axis, cube in series.evaluations.items()
        )
        return frame(blocks, whole=(*AXES, "failed"))

    @cached_property
    def runs(self) -> "pl.DataFrame":
        """One row for each run. The steps to recover are null for one that never did."""
        blocks = (
            names
            | {"seed": series.seeds}
            | self._tuned_settings(**names)
            | series.scores
            | {f"final_{name}": series.final[:, COLUMNS.index(name)] for name in ("gain", "regret")}
            | {"stopped": [outcome.stopped for outcome in series.outcomes.values()]}
            | {"notes": [outcome.notes for outcome in series.outcomes.values()]}
            for names, series in self._each()
        )
        return frame(blocks, whole=("steps", "episodes", "failed", *SCORES[-3:]))

    @cached_property
    def failures(self) -> "pl.DataFrame":
        """The runs that raised an error or crashed. They are in no other table.

        They are tried again when the study is resumed.
        """
        import polars as pl

        rows = [(*labels, method, seed, why) for (labels, method, seed), why in self.errors.items()]
        schema = {"map": str, "change": str, "method": str, "seed": int, "error": str}
        return pl.DataFrame(rows, schema, orient="row")

    @cached_property
    def curves(self) -> "pl.DataFrame":
        """The mean over seeds at each checkpoint, with its interval."""
        return frame(
            names
            | {"axis": axis, "at": series.checkpoints[axis], "metric": metric}
            | dict(zip(("mean", "low", "high"), estimate, strict=True))
            for names, series in self._each()
            for axis, estimates in series.estimates.items()
            for metric, estimate in estimates.items()
        )

    @cached_property
    def summary(self) -> "pl.DataFrame":
        """For each score: three averages with their intervals, and the mean rank (1 is best).

        A run that never recovers ranks last and makes the mean infinite, so read the median or
        the interquartile mean (`iqm`).
        """
        ranks = {
            (each, score): mean_ranks(runs, score)
            for each, runs in self.series.items()
            for score in SCORES
        }
        blocks = []
        for names, series in self._each():
            data = np.column_stack(list(series.scores.values()))
            block = names | {"metric": SCORES, "runs": len(data)}
            block |= zip(("mean", "low", "high"), statistics.mean(data), strict=True)
            for name, average in (
                ("iqm", statistics.interquartile_mean),
                ("median", statistics.median),
            ):
                block |= zip((name, f"{name}_low", f"{name}_high"), average(data), strict=True)
            own = [ranks[(names["map"], names["change"]), score] for score in SCORES]
            blocks.append(
                block | {"mean_rank": [each.get(names["method"], np.nan) for each in own]}
            )
        return frame(blocks)

    @cached_property
    def tests(self) -> "pl.DataFrame":
        """For each two methods: the mean of method - other over seeds, and two-sided p-values.

        `paired_p` is Wilcoxon's, `holm_p` that with Holm's correction over all pairs of methods,
        and `unpaired_p` Mann-Whitney's.
        """
        return frame(
            {"map": map, "change": change} | row
            for (map, change), runs in self.series.items()
            for metric in get_args(Metric)
            for row in pairwise_tests(runs, metric)
        )

    @cached_property
    def sweeps(self) -> "pl.DataFrame":
        """For each combination of a sweep's settings: its score on the tuning seeds."""
        import polars as pl

        table = frame(
            {"map": map, "change": change, "method": method} | row
            for ((map, change), method), sweep in self.tuning.items()
            for row in sweep.rows()
        )
        last = ["metric", "runs", "score", "low", "high", "chosen"]
        return table.select(pl.exclude(last), *last) if len(table) else table

    @cached_property
    def overviews(self) -> dict[Labels, Overview]:
        """By scenario: the headline figures and the verdict."""
        found = self.series.items()
        return {each: Overview.of(self.study, each, runs) for each, runs in found if runs}

    @cached_property
    def overview(self) -> "pl.DataFrame":
        """The headline figures, as text."""
        return frame(
            {"map": map, "change": change} | row
            for (map, change), overview in self.overviews.items()
            for row in overview.rows
        )

    @property
    def key(self) -> str:
        """How to read the overview."""
        return key_to_figures(self.study, list(self.overviews.values()))

    def latex(self) -> str:
        """The overview as LaTeX tables, which need the packages booktabs and graphicx."""
        return "\n\n".join(each.latex(self.key) for each in self.overviews.values())

    @cached_property
    def record(self) -> dict[str, Any]:
        """The settings, seeds and versions behind the results, as plain values."""
        seconds = dict.fromkeys(self.methods, 0.0)
        for names, series in self._each():
            seconds[names["method"]] += sum(each.seconds for each in series.outcomes.values())
        record = {
            "name": self.name,
            "study": self.study.given,
            "methods": {
                name: _settings(method)
                for name, method in self.study.methods.items()
                if name not in self.study.sweeps
            },
            "tuned": [
                {"map": map, "change": change, "name": name} | (_settings(each.method) or {})
                for ((map, change), name), each in self.study.tuned.items()
            ],
            "tuning_seeds": self.study.tuning.listed_seeds() if self.study.sweeps else [],
            "before": _settings(self.study.conditions.before.method) or "solve",
            "tolerance": self.study.tolerance,
            "seeds": {seed: each._asdict() for seed, each in self.study.replicates().items()},
            "versions": {"wayshift": __version__, "python": platform.python_version()} | versions(),
            "failures": len(self.errors),
            "seconds": {name: round(total, 3) for name, total in seconds.items()},
        }
        return json.loads(json.dumps(record, default=repr, skipkeys=True))

    def save(self, out: PathLike) -> None:
        """Write every table and the record. Each file is replaced whole or not at all."""
        make_folder(folder := Path(out))
        for name in TABLES:
            write_csv(getattr(self, name), folder / f"{name}.csv")
        write_text(str(self), folder / "summary.md")
        write_text(self.latex(), folder / "summary.tex")
        write_text(json.dumps(self.record, indent=1), folder / "record.json")

    def __str__(self) -> str:
        sections, key = [each.markdown() for each in self.overviews.values()], self.key
        if self.errors:
            heading = f"Runs that failed and are left out: {len(self.errors):,} (failures.csv)"
            key += "\n- ".join([f"\n\n{heading}", *self.problems[:_SHOWN]])
        return "\n\n".join([*sections, key])

    def _tuned_settings(self, map: str, change: str, method: str) -> dict[str, Any]:
        return setting_columns(self.study.tuned.get(((map, change), method)))

    def _each(self) -> Iterator[tuple[dict[str, Any], MethodRuns]]:
        for (map, change), by_method in self.series.items():
            for method, series in by_method.items():
                yield {"map": map, "change": change, "method": method}, series


def _settings(method: Any) -> dict[str, Any] | None:
    if method is None:
        return None
    return {"method": method.name} | {
        each.name: getattr(method, each.name) for each in fields(method)
    }

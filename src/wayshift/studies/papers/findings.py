"""What reproducing a paper gives."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wayshift.core.errors import InputError
from wayshift.studies import statistics
from wayshift.studies.comparison import Comparison, run_study
from wayshift.studies.runner import Runner
from wayshift.studies.study_file import read_study
from wayshift.studies.tables import latex_float, markdown, shown_rows, write_csv, write_text

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Findings:
    """`str()` gives the tables that have a caption."""

    studies: Mapping[str, Comparison]
    tables: Mapping[str, "pl.DataFrame"]  # by the name of the file
    captions: Mapping[str, str]
    extra: Mapping[str, Any] = field(default_factory=dict)  # what else the figures show

    def save(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")
        write_text(str(self), folder / "summary.md")
        floats = (
            latex_float(caption, shown_rows(self.tables[name]))
            for name, caption in self.captions.items()
        )
        write_text("\n\n".join(floats), folder / "summary.tex")
        records = {name: result.record for name, result in self.studies.items()}
        write_text(json.dumps(records, indent=1), folder / "record.json")

    def __str__(self) -> str:
        return "\n\n".join(
            f"## {name}\n\n{caption}\n\n{markdown(shown_rows(self.tables[name]))}"
            for name, caption in self.captions.items()
        )


def run_all(studies: Mapping[str, Mapping[str, Any]], runner: Runner) -> dict[str, Comparison]:
    """A paper's figures need every run, so any failure is an error."""
    plans = {name: read_study(table, name=name) for name, table in studies.items()}
    results = {}
    for name, study in plans.items():
        results[name] = run_study(study, runner)
        if results[name].errors:
            raise InputError(f"A run failed: {results[name].problems[0]}")
    return results


def estimate(name: str, runs: Any, average: Any = statistics.mean) -> dict[str, float]:
    """The columns `name`, `name_low` and `name_high` for one value a run."""
    names = name, f"{name}_low", f"{name}_high"
    return dict(zip(names, map(float, average(runs)), strict=True))

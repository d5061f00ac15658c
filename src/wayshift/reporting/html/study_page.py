"""The page of a study: for each map and change, the headline table, the curves and the tests."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np

from wayshift.core.files import PathLike
from wayshift.core.wording import amount, counted, listed
from wayshift.reporting.findings import Cell, Figure
from wayshift.reporting.html.page import Page, render, svg
from wayshift.reporting.plots.studies import new_figure, shared_legend
from wayshift.reporting.plots.study_figures import Panel, panels, sensitivity_panels
from wayshift.studies.comparison import Comparison
from wayshift.studies.study import Labels
from wayshift.studies.tables import filled_columns

_NUMBER = re.compile(r"-?[0-9][0-9,]*(\.[0-9]+)?(e[-+]?[0-9]+)?")


def study_page(result: Comparison, path: PathLike | None = None) -> Page:
    """One page that shows a study and works offline. It is written to `path`, if any."""
    runs, failures = len(result.runs), len(result.errors)
    seeds = counted(len(result.study.replicates()), "seed")
    return render(
        "study.html",
        path,
        title=result.name or "Study",
        figures=[
            _winner(result),
            Figure("Scenarios", f"{len(result.scenarios):,}", f"a map and a change; {seeds} each"),
            Figure(
                "Runs", f"{runs:,}", f"and {failures:,} that failed" if failures else "finished"
            ),
        ],
        key=result.key,
        scenarios=[_section(result, each) for each in result.overviews],
        problems=result.problems,
        record=json.dumps(result.record, indent=1, ensure_ascii=False),
    )


def _winner(result: Comparison) -> Figure:
    """The methods that are significantly better than all others in the most scenarios."""
    wins = Counter(filter(None, (each.verdict.winner for each in result.overviews.values())))
    if not wins:
        return Figure("Winner", "None", "no method is significantly better than all others")
    most = max(wins.values())
    best = listed([method for method, count in wins.items() if count == most])
    where = f"in {most:,} of {counted(len(result.scenarios), 'scenario')}"
    return Figure("Winner", best, f"significantly better than all others {where}")


def _section(result: Comparison, scenario: Labels) -> dict[str, Any]:
    overview, ours = result.overviews[scenario], {"map": scenario[0], "change": scenario[1]}
    tests = result.tests.filter(**ours).to_dicts() if len(result.tests) else []
    columns = filled_columns(overview.rows)
    plots = panels(result, scenario, result.main_axis) + sensitivity_panels(result, scenario)
    return {
        "overview": overview,
        "titles": [name.capitalize() for name in columns],
        "rows": [
            [Cell(row["method"]), *(_figure_cell(row[name]) for name in columns[1:])]
            for row in overview.rows
        ],
        "charts": list(filter(None, map(_chart, plots))),
        "tests": [_test_row(test) for test in tests],
    }


def _chart(draw: Panel) -> str | None:
    figure, grid = new_figure(1, 1, size=(5.0, 3.0))
    ax = draw(ax=grid[0, 0])
    return svg(shared_legend(figure)) if ax.lines and ax.dataLim.height > 0 else None


def _figure_cell(text: str) -> Cell:
    """It sorts by the number it starts with. A word, such as "never", comes after any number."""
    found = _NUMBER.match(text)
    return Cell(text, float(found[0].replace(",", "")) if found else np.inf)


def _test_row(test: dict[str, Any]) -> list[Cell]:
    difference = Cell("", np.inf)
    if (mean := test["difference"]) is not None:
        ends = [amount(test[end]) for end in ("low", "high") if test[end] is not None]
        interval = f" [{', '.join(ends)}]" if ends else ""
        difference = Cell(amount(mean, signed=True) + interval, mean)
    return [
        Cell(test["metric"].replace("_", " ")),
        Cell(test["method"]),
        Cell(test["other"]),
        difference,
        *(
            Cell("", np.inf) if test[key] is None else Cell(f"{test[key]:.2g}", test[key])
            for key in ("paired_p", "holm_p", "unpaired_p")
        ),
    ]

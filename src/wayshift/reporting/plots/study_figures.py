"""The figures in a study's folder: each scenario's curves, and its sensitivity to settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from wayshift.core.errors import InputError
from wayshift.reporting.plots.curves import axes, literal
from wayshift.reporting.plots.studies import (
    band,
    finish,
    look,
    new_figure,
    plot_recovery,
    plot_study,
    scenario_of,
    shared_legend,
)
from wayshift.studies.checkpoints import AXES
from wayshift.studies.comparison import Comparison
from wayshift.studies.labels import word
from wayshift.studies.study import Labels, check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Panel = Callable[..., "Axes"]  # draws on `ax=`

_COLUMNS = 4  # of sensitivity panels


def plot_sensitivity(
    result: Comparison,
    setting: str | None = None,
    *,
    method: str | None = None,
    scenario: Labels | int = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """A swept method's score on the tuning seeds against one setting, the others at their best.

    A ring marks the chosen value. `method` and `setting` default to the first that are swept.
    """
    if not (swept := list(result.study.sweeps)):
        raise InputError("This study has no sweep. Give a method's setting a list of values.")
    check_choice("method", method := method or swept[0], swept)
    sweep = result.tuning[scenario_of(result, scenario), method]
    settings = list(sweep.winner.settings)
    check_choice("setting", setting := setting or settings[0], settings)
    members, ax = sweep.along(setting), axes(ax)
    values = [sweep.candidates[at].settings[setting] for at in members]
    numeric = all(isinstance(each, int | float) and not isinstance(each, bool) for each in values)
    places = np.array(values if numeric else range(len(values)), float)
    order, scores = np.argsort(places), sweep.scores[members]
    style = look(result.methods.index(method) - 1) | {"markevery": 1, "linestyle": "-"}
    band(ax, places[order], scores[order].T, method, style)
    chosen = members.index(sweep.best)
    ax.plot(places[chosen], scores[chosen, 0], "o", ms=10, mfc="none", mec="black", label="chosen")
    if numeric and 0 < 4 * places.min() <= places.max():
        ax.set_xscale("log")
    ax.set_xticks(places, [literal(word(value)) for value in values])
    ax.minorticks_off()
    return finish(ax, xlabel=literal(setting), ylabel=sweep.metric.replace("_", " "))


def study_figures(result: Comparison) -> Iterator[tuple[str, "Figure"]]:
    """For each scenario: a row of curves by step and one by episode, and a figure of its sweeps."""
    for number, scenario in enumerate(result.scenarios, 1):
        rows = [panels(result, scenario, axis) for axis in AXES]
        yield f"scenario-{number}", _figure(scenario, list(filter(None, rows)))
        if swept := sensitivity_panels(result, scenario):
            rows = [swept[at : at + _COLUMNS] for at in range(0, len(swept), _COLUMNS)]
            yield f"sensitivity-{number}", _figure(scenario, rows, sharey=True)


def panels(result: Comparison, scenario: Labels, axis: str) -> list[Panel]:
    """The curves that this scenario has along one axis."""
    runs = result.series[scenario].values()
    if not runs or len(next(iter(runs)).checkpoints[axis]) < 2:
        return []
    gaps = np.array([each.estimates["step"]["gap"].value for each in runs])
    lost = "failed" if np.isinf(gaps).mean() > 0.5 else "gap"
    curves: list[Panel] = [
        partial(plot_study, result, metric, axis, scenario=scenario)
        for metric in ("test_error", lost, "test_return", "gain", "regret")
        if any(np.isfinite(each.estimates[axis][metric].value).any() for each in runs)
    ]
    recovery: Panel = partial(plot_recovery, result, axis, scenario=scenario)
    return curves if np.isnan(gaps).all() else [recovery, *curves]


def sensitivity_panels(result: Comparison, scenario: Labels) -> list[Panel]:
    return [
        partial(plot_sensitivity, result, setting, method=method, scenario=scenario)
        for (where, method), sweep in result.tuning.items()
        for setting in sweep.winner.settings
        if where == scenario and len(sweep.along(setting)) > 1
    ]


def _figure(scenario: Labels, rows: list[list[Panel]], sharey: bool = False) -> "Figure":
    columns = max(map(len, rows), default=1)
    size = (2.9, 2.6) if columns > 2 else (4.2, 2.9)
    figure, grid = new_figure(len(rows) or 1, columns, size=size, sharey=sharey)
    for row, places in zip(rows, grid, strict=False):
        for draw, ax in zip(row, places, strict=False):
            draw(ax=ax)
        for ax in places[len(row) :]:
            ax.remove()
    figure.suptitle(literal(": ".join(scenario)))
    return shared_legend(figure)

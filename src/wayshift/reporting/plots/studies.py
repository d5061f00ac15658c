"""Plots of a study: a metric against steps or episodes, and the share of runs recovered."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.files import make_folder, replacing
from wayshift.reporting.plots.curves import COLOURS, axes, literal
from wayshift.studies import statistics
from wayshift.studies.checkpoints import AXES
from wayshift.studies.comparison import Comparison
from wayshift.studies.series import CURVES
from wayshift.studies.study import NOTHING, Labels, check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GREY = "#6e7781"
# No two have the same period, so where curves coincide each shows through the other's gaps.
_DASHES = ("-", *((0, dashes) for dashes in [(3, 3), (5, 2, 1, 2), (2.5, 1.2), (6, 5), (1, 1.7)]))
_MARKERS = "os^Dv"
_LINE: dict[str, Any] = {"linewidth": 1.4, "markersize": 3.5}
_TITLES = {"failed": "origins failed", "gain": "gain W", "within": "runs within the tolerance"}


def look(at: int) -> dict[str, Any]:
    """The line of the method at this position. Its markers fall between those of the others."""
    return {
        "color": COLOURS[at % len(COLOURS)],
        "linestyle": _DASHES[at % len(_DASHES)],
        "marker": _MARKERS[at % len(_MARKERS)],
        "markevery": (0.2 * (0.382 * at % 1), 0.2),
    }


UNTOUCHED: dict[str, Any] = {"color": GREY, "linestyle": ":"}  # the line of doing nothing


def plot_study(
    result: Comparison,
    metric: str = "test_error",
    axis: str | None = None,
    *,
    scenario: Labels | int = 0,
    methods: Sequence[str] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The mean of a metric over seeds, with its 95% interval, against "step" or "episode".

    `scenario` is a (map, change) pair or a position in `result.scenarios`. A gap is drawn only
    where no run's policy fails an origin.
    """

    check_choice("metric", metric, CURVES)
    check_choice("axis", axis := axis or result.main_axis, AXES)
    ax, top = axes(ax), 1
    for method, series, style in _chosen(result, scenario, methods):
        band(ax, series.checkpoints[axis], series.estimates[axis][metric], method, style)
        top = series.checkpoints[axis][-1]
    if metric in ("test_error", "gap", "regret") and ax.dataLim.y1 > 0:
        linear = 10 ** np.floor(np.log10(ax.dataLim.y1) - 3)
        ax.set_yscale("symlog", linthresh=linear, linscale=0.5)
        ax.set_ylim(-0.1 * linear, 1.5 * ax.dataLim.y1)
    elif metric not in ("gain", "test_return"):
        top_value = max(ax.dataLim.y1, 0.01 if metric == "gap" else 1.0)
        ax.set_ylim(-0.03 * top_value, 1.05 * top_value)
    if metric in ("gap", "within"):
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:,.6g}%")
    evenly = result.study.scenarios[
        result.scenarios.index(scenario_of(result, scenario))
    ].by_rollouts
    count_axis(ax, axis, top, logarithmic="step" in (axis, result.main_axis) and not evenly)
    return finish(ax, ylabel=_TITLES.get(metric, metric.replace("_", " ")))


def plot_recovery(
    result: Comparison,
    axis: str = "step",
    *,
    scenario: Labels | int = 0,
    methods: Sequence[str] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The share of runs that have recovered for good by each step or episode."""
    check_choice("axis", axis, AXES)
    ax, top = axes(ax), 1
    for method, series, style in _chosen(result, scenario, methods):
        needed, counts = series.scores[f"{axis}s_to_recover"][:, None], series.checkpoints[axis]
        share = np.where(np.isnan(needed), np.nan, needed <= counts).mean(axis=0)
        band(ax, counts, (share, share, share), method, style | {"drawstyle": "steps-post"})
        top = counts[-1]
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    count_axis(ax, axis, top, logarithmic="step" in (axis, result.main_axis))
    return finish(ax, ylabel="runs recovered")


def band(ax: "Axes", x: Any, estimate: Iterable[Floats], label: str, style: dict[str, Any]) -> None:
    """A line with its interval. Whatever is not finite is left out."""
    value, low, high = (np.where(np.isfinite(each), each, np.nan) for each in estimate)
    if not np.isnan(value).all():
        ax.plot(x, value, label=literal(label), **(_LINE | style))
        ax.fill_between(x, low, high, color=style["color"], alpha=0.16, linewidth=0)


def mean_band(ax: "Axes", x: Any, runs: Floats, label: str, style: dict[str, Any]) -> None:
    """The mean of one row a run, with its interval."""
    band(ax, x, statistics.mean(runs), label, style)


def count_axis(ax: "Axes", axis: str, top: float, logarithmic: bool = False) -> None:
    from matplotlib.ticker import EngFormatter

    if logarithmic:
        ax.set_xscale("symlog", linthresh=10, linscale=0.4)
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set(xlim=(0, max(top, 1)), xlabel=f"{axis}s")


def finish(ax: "Axes", **labels: Any) -> "Axes":
    ax.set(**labels)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e8eaed", linewidth=0.6)
    ax.set_axisbelow(True)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small")
    return ax


def new_figure(
    rows: int, columns: int, size: tuple[float, float] = (3.4, 2.7), **sharing: Any
) -> tuple["Figure", Any]:
    """A figure outside pyplot, and its panels by row and column. `size` is a panel's, in inches."""
    from matplotlib.figure import Figure

    figure = Figure((size[0] * columns, size[1] * rows + 0.4), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def shared_legend(figure: "Figure") -> "Figure":
    """Replace the panels' legends by one below them."""
    entries: dict[Any, Any] = {}
    for ax in figure.axes:
        entries |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
        if legend := ax.get_legend():
            legend.remove()
    if entries:
        widths = [0.7 + 0.075 * len(label) for label in entries]  # inches, roughly
        room = figure.get_figwidth()
        columns = len(entries) if sum(widths) < room else max(1, int(room / max(widths)))
        place = {"loc": "outside lower center", "ncols": columns}
        figure.legend(entries.values(), entries, frameon=False, **place)  # type: ignore[call-overload]
    return figure


def save_figures(figures: Iterable[tuple[str, "Figure"]], folder: Path) -> list[str]:
    """Write each as PNG and PDF, and return their names."""
    import matplotlib

    make_folder(folder)
    names = []
    for name, figure in figures:
        for format in ("png", "pdf"):
            # Publishers refuse Matplotlib's usual Type 3 fonts. Type 42 is TrueType.
            fonts = matplotlib.rc_context({"pdf.fonttype": 42})
            with fonts, replacing(folder / f"{name}.{format}") as stream:
                figure.savefig(stream, format=format, dpi=130)
            figure.set_layout_engine("none")  # the next format can keep this layout
        names.append(name)
    return names


def scenario_of(result: Comparison, scenario: Labels | int) -> Labels:
    known: dict[Any, Labels] = dict(enumerate(result.scenarios))
    if (labels := known.get(scenario, scenario)) not in result.scenarios:
        raise InputError(f"There is no scenario {scenario!r}. There are: {result.scenarios}.")
    return labels


def _chosen(
    result: Comparison, scenario: Labels | int, methods: Sequence[str] | None
) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each method's runs and line. A method looks the same in every plot of a study."""
    for method in methods or ():
        check_choice("a method", method, result.methods)
    for method, series in result.series[scenario_of(result, scenario)].items():
        if methods is None or method in methods:
            at = result.methods.index(method) - 1
            yield method, series, UNTOUCHED if method == NOTHING else look(at)

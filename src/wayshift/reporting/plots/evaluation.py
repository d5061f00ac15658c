"""The error of an evaluation, day by day."""

from datetime import datetime, time
from math import expm1
from pathlib import Path
from typing import TYPE_CHECKING

from wayshift.core.files import replacing
from wayshift.reporting.own_files import PLOT_TITLE
from wayshift.reporting.plots.curves import COLOURS, axes
from wayshift.studies.evaluation import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_evaluation(evaluation: Evaluation, *, ax: "Axes | None" = None) -> "Axes":
    """Each method's error by day. Dotted lines mark the changes found in the days judged."""
    from matplotlib import dates

    ax, methods = axes(ax), evaluation.table["method"]
    for method, colour, marker in zip(methods, COLOURS, "os^D", strict=False):
        rows = evaluation.by_day.filter(method=method)
        noons = [datetime.combine(day, time(12)) for day in rows["day"]]
        ax.plot(dates.date2num(noons), rows["error"], marker=marker, color=colour, label=method)
    later = [change for change in evaluation.changes if change.when >= evaluation.split]
    for at, change in enumerate(later):
        x = float(dates.date2num(change.when))
        ax.axvline(x, color="#57606a", linestyle=":", label=None if at else "a change found")
        what = "all" if change.edges is None else f"{change.edges:,}"
        text = f" {what} edges {expm1(change.shift):+.0%}"
        ax.text(x, 0.02, text, transform=ax.get_xaxis_transform(), rotation=90, fontsize=8)
    ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2))
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    ax.set(ylabel=f"mean absolute error ({evaluation.unit})", ylim=(0, 1.1 * ax.get_ylim()[1]))
    ax.legend(frameon=False)
    return ax


def save_evaluation(evaluation: Evaluation, path: Path) -> None:
    """The plot, in the format that the name ends in."""
    from matplotlib.figure import Figure

    figure = Figure((8, 4.5), layout="constrained")
    plot_evaluation(evaluation, ax=figure.subplots())
    with replacing(path) as stream:
        figure.savefig(
            stream, format=path.suffix[1:].lower(), dpi=130, metadata={"Title": PLOT_TITLE}
        )

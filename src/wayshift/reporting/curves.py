"""Recovery curves: the gap against the samples spent."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.errors import InputError
from wayshift.kernels.arrays import Floats
from wayshift.router.router import Router

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curve = Any  # a Router, a Recording, or rows of (steps, gap)
# The palette of Okabe and Ito, which colour-blind readers can tell apart, less its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvPX<>"


def axes(ax: "Axes | None") -> "Axes":
    """`ax`, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def rows_of(curve: Curve) -> Floats:
    """Rows of (steps, estimated gap, true gap): NaN where unknown, inf while an origin fails."""
    if isinstance(curve, Router):
        return curve.trace.curve
    rows = np.asarray(getattr(curve, "curve", curve), float)
    if rows.ndim != 2 or rows.shape[1] not in (2, 3):
        raise InputError("A curve is a router, a recording, or rows of (steps, gap).")
    return rows if rows.shape[1] == 3 else np.insert(rows, 1, np.nan, axis=1)


def plot_curves(
    curves: Curve | Mapping[str, Curve], *, tolerance: float = 0.01, ax: "Axes | None" = None
) -> "Axes":
    """The gap against samples, for one run or {label: run}, with `tolerance` marked.

    The true gap is solid and a method's own estimate dashed. While the policy fails some origin
    there is no gap, and the run is dotted along the top.
    """
    from matplotlib.ticker import EngFormatter, FuncFormatter

    ax = axes(ax)
    if not isinstance(curves, Mapping):
        curves = {curves.summary.method if isinstance(curves, Router) else "gap": curves}
    handles, top = [], ax.get_xaxis_transform()
    for at, (label, curve) in enumerate(curves.items()):
        steps, estimate, true = rows_of(curve).T
        colour, marker = COLOURS[at % len(COLOURS)], _MARKERS[at % len(_MARKERS)]
        if not np.isnan(true).all():
            style: dict[str, Any] = {"marker": marker, "markevery": [-1], "label": label}
            handles += ax.plot(steps, true, color=colour, linewidth=1.8, **style)
        if np.isfinite(estimate).any():
            own = f"{label}, own estimate"
            handles += ax.plot(steps, estimate, "--", color=colour, linewidth=1.1, label=own)
        if np.isinf(true).any():
            height = np.where(np.isinf(true), 0.99 - 0.02 * at, np.nan)
            ax.plot(steps, height, ":", color=colour, linewidth=1.8, transform=top)
    ax.axhline(tolerance, color="#6e7781", linewidth=0.7, zorder=0)
    ax.set_yscale("symlog", linthresh=0.001, linscale=0.4)
    ax.set_ylim(0, 3 * ax.dataLim.y1)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    ends = [rows[-1, 0] for rows in map(rows_of, curves.values()) if len(rows)]
    if ends and max(ends) > 10 * min(ends) > 0:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(min(ends)) - 1), linscale=0.4)
    ax.set_xlim(0, 1.05 * max([1, *ends]) * (1.2 if ax.get_xscale() == "symlog" else 1))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set(xlabel="samples", ylabel="gap to the optimum")
    ax.spines[["top", "right"]].set_visible(False)
    labels = [str(handle.get_label()).replace("$", r"\$") for handle in handles]
    ax.legend(handles, labels, frameon=False, fontsize="small")
    return ax

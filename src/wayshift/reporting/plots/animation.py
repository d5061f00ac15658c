"""An animation of relearning, with methods side by side."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.files import PathLike, replacing
from wayshift.core.wording import percent
from wayshift.reporting.layers import DEARER, LOST
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.plots.canvas import Canvas
from wayshift.reporting.plots.curves import literal
from wayshift.reporting.plots.maps import plot_network
from wayshift.reporting.recording import Recording

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

_SLIGHT, _WORST = 0.01, 0.25  # the least excess that is coloured, and the top of the scale
_FRAME_RATE = 5


def animate(
    recordings: Mapping[str, Recording], path: PathLike | None = None, *, frames: int = 40
) -> "FuncAnimation":
    """A panel for each {label: recording}, at the same sample counts, coloured by excess cost.

    `path` names a GIF to write. In a notebook, show the result's `to_jshtml()`.
    """
    from matplotlib.animation import FuncAnimation
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.figure import Figure

    if not isinstance(recordings, Mapping) or not recordings or frames < 2:
        raise InputError("animate takes {label: recording}, made by record, and 2 frames or more.")
    if path is not None and Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: give a .gif file, or call save() on the result for a video.")
    figure = Figure(figsize=(3.6 * len(recordings) + 0.9, 3.5), layout="constrained")
    colours = LinearSegmentedColormap.from_list("excess", DEARER).with_extremes(over=LOST)
    panels = []
    for ax, (label, run) in zip(
        figure.subplots(1, len(recordings), squeeze=False)[0], recordings.items(), strict=True
    ):
        canvas = Canvas(MapGeometry.of(run.router.network), plot_network(run.router, ax=ax))
        shading = canvas.shade(run.excess[0].astype(float), cmap=colours, vmin=_SLIGHT, vmax=_WORST)
        canvas.goal(run.router.task.goal)
        panels.append((canvas, shading, label, run))
    label = "above the best (purple: no route)"
    figure.colorbar(
        shading, ax=figure.axes, shrink=0.7, extend="max", format="{x:.0%}", label=label
    )
    last = max(max(run.router.steps for run in recordings.values()), 1)
    counts = np.append(0, np.geomspace(max(last / 3000, 1), last, frames - 1).round()).astype(int)
    counts[-1] = last

    def show(steps: int) -> list[Any]:
        figure.suptitle(f"{steps:,} samples")
        for panel in panels:
            _show(*panel, steps)
        return []

    show(0)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the panels would shift as their titles change
    film = FuncAnimation(figure, show, counts.tolist(), interval=1000 / _FRAME_RATE)
    if path is not None:
        with TemporaryDirectory() as folder, replacing(path) as stream:
            film.save(draft := Path(folder, "film.gif"), writer="pillow", dpi=80)
            stream.write(draft.read_bytes())
    return film


def _show(canvas: Canvas, shading: Any, label: str, run: Recording, steps: int) -> None:
    at = max(int(run.curve[:, 0].searchsorted(steps, side="right")) - 1, 0)
    excess, gap = run.excess[at].astype(float), run.curve[at, 1]
    failed = np.isposinf(excess)
    excess[excess < _SLIGHT] = np.nan
    shading.set_array(canvas.spread(np.where(failed, 1, np.minimum(excess, _WORST))))
    state = f"gap {percent(gap)}" if np.isfinite(gap) else f"{failed.sum():,} with no route"
    stopped = f", stopped at {run.router.steps:,}" if steps > run.router.steps else ""
    canvas.ax.set_title(f"{literal(label)}\n{state}{stopped}", fontsize=10)

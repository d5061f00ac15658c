"""Drawing a map and its marks on Matplotlib axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.reporting import layers
from wayshift.reporting.layers import Marks, legend_entries
from wayshift.reporting.map_geometry import MapGeometry
from wayshift.reporting.plots.curves import axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BASE = "wayshift-base"  # the mark of axes that show a network already


class Canvas:
    """Axes with the network drawn on them, once however many plots share them."""

    def __init__(self, geometry: MapGeometry, ax: "Axes | None") -> None:
        self.geometry, self.ax, network = geometry, axes(ax), geometry.network
        self.road = float(np.clip(25 / np.sqrt(len(network.nodes)), 0.15, 1.2))  # in points
        if any(artist.get_gid() == _BASE for artist in self.ax.get_children()):
            return
        base = layers.base_marks(geometry, np.flatnonzero(network.usable))
        if network.grid:
            self._cells(base, layers.WALL).set_zorder(0)
        else:
            self.draw(base, zorder=1)
        credit = self.ax.text(1, 0, literal(network.about.credit), transform=self.ax.transAxes)
        credit.set(ha="right", va="bottom", fontsize=6, color="#57606a", gid=_BASE)
        self.ax.set_aspect(geometry.aspect)
        self.ax.set_axis_off()

    def draw(self, groups: Sequence[Marks], zorder: float = 2) -> None:
        """One artist a group, however many items it has."""
        if cells := [marks for marks in groups if marks.shape == "cells"]:
            self._cells(cells, "none")
        for marks in groups:
            width = marks.size * self.road
            style: dict[str, Any] = {"color": marks.colour, "zorder": zorder}
            if marks.shape == "lines":
                width = max(width, 2) if marks.size > 2.4 else width
                x, y = self._strokes(marks.items).T
                self.ax.plot(x, y, linewidth=width, solid_capstyle="round", **style)
            elif marks.shape == "dots":
                self.ax.plot(*self.geometry.xy[marks.items].T, "o", ms=2 * width, mew=0, **style)
            elif marks.shape == "spots":
                x, y = self.geometry.xy[marks.items].T
                self.ax.plot(x, y, "o", ms=max(2 * width, 5), mec=layers.INK, mew=0.5, **style)
            elif marks.shape == "rings":
                x, y = self.geometry.xy[marks.items].T
                self.ax.plot(x, y, "o", ms=max(2 * width, 2), mfc="white", mew=self.road, **style)

    def shade(self, values: Floats, **style: Any) -> Any:
        """Colour each node by its value. `set_array(self.spread(other))` recolours the result."""
        if self.geometry.network.grid:
            return self.ax.imshow(self.spread(values), interpolation="nearest", zorder=1, **style)
        x, y = self.geometry.xy.T
        size = (4.2 * self.road) ** 2
        dots = self.ax.scatter(x, y, size, values, lw=0, zorder=2, plotnonfinite=True, **style)
        dots.set_array(self.spread(values))
        return dots

    def spread(self, values: Floats) -> Any:
        """Values by node in the form that `shade` draws, with those that are not finite hidden."""
        if grid := self.geometry.network.grid:
            x, y = self.geometry.network.nodes.values.T
            values, by_node = np.full((grid.height, grid.width), np.nan), values
            values[y, x] = by_node
        return np.ma.masked_invalid(values)

    def goal(self, node: int | None) -> None:
        if node is not None:
            self.star(self.geometry.xy[node])

    def star(self, point: Floats) -> None:
        self.ax.plot(*point, "*", ms=15, mfc=layers.NEW_ROUTE, mec="white", zorder=7)

    def flood(self, water: Sequence[Floats]) -> None:
        """Fill these outlines under the streets, leaving the view as it is."""
        view = self.ax.axis()
        for outline in water:
            self.ax.fill(*np.transpose(outline), color=layers.WATER, zorder=0.5)
        self.ax.axis(view)

    def legend(self, groups: Sequence[Marks]) -> None:
        from matplotlib.lines import Line2D

        styles: dict[str, dict[str, Any]] = {
            "lines": {"linewidth": 3},
            "rings": {"linestyle": "", "marker": "o", "mfc": "white"},
        }
        square = {"linestyle": "", "marker": "s"}
        keys = {
            literal(marks.label): Line2D([], [], c=marks.colour, **styles.get(marks.shape, square))
            for marks in legend_entries(groups)
        }
        if keys:
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            self.ax.legend(keys.values(), keys, frameon=False, fontsize="small", **place)

    def _strokes(self, edges: Ints) -> Floats:
        """The points of these edges as one line, broken between them."""
        lines = self.geometry.lines(edges)
        return np.insert(lines.values, lines.first[1:].astype(int), np.nan, axis=0)

    def _cells(self, groups: Sequence[Marks], background: str) -> Any:
        from matplotlib.colors import to_rgba_array

        network = self.geometry.network
        assert network.grid
        colours = to_rgba_array([background, *(marks.colour for marks in groups)])
        shade = np.zeros((network.grid.height, network.grid.width), np.uint8)
        for at, marks in enumerate(groups, 1):
            x, y = network.nodes.values[marks.items].T
            shade[y, x] = at
        picture = (255 * colours).round().astype(np.uint8)[shade]
        return self.ax.imshow(picture, interpolation="nearest", zorder=1.5)

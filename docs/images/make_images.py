"""Remake the pictures in this folder from the demo: python docs/images/make_images.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from PIL import Image

import wayshift as ws
from wayshift.geo.town import river
from wayshift.reporting import demo, layers

HERE = Path(__file__).parent


def draw_town(ax, story):
    before, after, town = story.to_centre(story.before), story.to_centre(story.after), story.town
    ws.plot_change(before, after, water=[river()], ax=ax)
    extra = ax.get_legend()
    keys = [
        (key, text.get_text()) for key, text in zip(extra.legend_handles, extra.texts, strict=True)
    ]
    ax.legend(
        *zip(*keys[:-2], strict=True),
        title="Extra travel time to the star",
        loc="upper center",
        bbox_to_anchor=(0.5, 0.01),
        ncols=6,
        frameon=False,
        fontsize=8,
        columnspacing=0.3,
        handletextpad=0,
    )
    origin = story.hardest_hit()
    ax.axis(np.transpose([town.xy.min(axis=0) - 40, town.xy.max(axis=0) + 40]).ravel())
    ws.plot_route(before, before.route(origin), color=layers.OLD_ROUTE, ls=(0, (2, 1)), ax=ax)
    ws.plot_route(after, after.route(origin), linewidth=3, ax=ax)
    for street, text, kind, sign, side in (
        (demo.CLOSED, "closed", "closed", "\N{MULTIPLICATION SIGN}", 1),
        (demo.JAMMED, "hidden jam", "suspected", "!", -1),
    ):
        at = town.xy[town.tail[town.details["name"].values == street]].mean(axis=0)
        style = {"color": layers.SITES[kind], "zorder": 8}
        ax.plot(*at, "o", ms=14, mec="white", **style)
        ax.text(*at, sign, ha="center", va="center_baseline", weight="bold", c="white", zorder=9)
        halo = [withStroke(linewidth=3.5, foreground="white")]
        place = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
        ax.annotate(text, at, (11 * side, -4), weight="bold", path_effects=halo, **place, **style)


def main():
    story = demo.Story()
    figure = Figure(figsize=(11, 4.6), dpi=130)
    town, curves = figure.add_axes((0, 0.11, 0.64, 0.89)), figure.add_axes((0.71, 0.12, 0.27, 0.78))
    draw_town(town, story)
    runs = {label: story.runs(label)[0] for label in ("repair", "w-copy", "from scratch")}
    ws.plot_curves(runs, ax=curves)
    above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 0.8}
    curves.legend(curves.lines[:3], runs, ncols=3, frameon=False, fontsize=9, **above)
    path = HERE / "hero.png"
    figure.savefig(path)
    pixels = np.asarray(Image.open(path).convert("RGB"))
    Image.fromarray(pixels).quantize(255, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    main()

"""The paper's maps: two that are drawn, and the random ones."""

from typing import Any

import numpy as np

from wayshift.network.network import Network
from wayshift.network.parts import About

# Each map has two ways to G. The change closes X, on the shorter.
DRAWINGS = {
    "M1": """
        ...XG
        #.##.
        #.##.
        .....
    """,
    "M2": """
        .......X...G
        ...#######..
        ...#######..
        .......###..
        ...###.###..
        ...###......
        ...#######..
        ............
    """,
}
RANDOM_MAPS = {"10x10": (10, 5), "15x15": (15, 10)}  # the side, and the cells that change
CHECKPOINTS = (100, 200, 400, 800)  # episodes


def small_map(name: str) -> tuple[Network, tuple[int, int], tuple[int, int]]:
    """The network, its goal, and the cell that closes."""
    cells = np.array([list(row) for row in DRAWINGS[name].split()])
    (gy, gx), (y, x) = (np.argwhere(cells == mark)[0].tolist() for mark in "GX")
    return Network.from_grid(cells != "#", about=About(name)), (gx, gy), (x, y)


def random_maps(name: str) -> dict[str, Any]:
    """The keys of a study that closes cells of random maps, and opens them again."""
    side, count = RANDOM_MAPS[name]
    return {
        "maps": {"name": name, "source": "random", "size": [side, side], "walls": 0.2},
        "changes": [{"name": "closing", "close": count}, {"name": "opening", "open": count}],
        "episodes": CHECKPOINTS[-1],
    }

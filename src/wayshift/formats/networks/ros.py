"""ROS occupancy maps as grids in metres, and their keep-out and speed masks as changes."""

import cmath
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.remarks import remark
from wayshift.formats.networks.grids import grid_network
from wayshift.formats.networks.occupancy import UNKNOWN, Occupancy, read_occupancy
from wayshift.formats.source import counted
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.network.grid import Grid
from wayshift.network.network import Network
from wayshift.network.parts import About


def read_ros_map(
    path: Path, *, moves: int = 4, cell_size: float | None = None, robot_radius: float = 0.0
) -> Network:
    """A cell is free if the robot fits at each of its pixels. Unknown pixels are blocked."""
    image = read_occupancy(path)
    pixels = image.pixels
    step = pixels.step if cell_size is None else cell_size
    check_range("cell_size", step, pixels.step, min(pixels.width, pixels.height) * pixels.step)
    check_range("robot_radius", robot_radius, 0, 1e6)
    free = _coarsened(_with_room(image.values == 0, robot_radius / pixels.step), step / pixels.step)
    if not free.any():
        raise InputError(f"no cell of {step:g} m has room for a radius of {robot_radius:g} m.")
    notes = (
        f"Cells are {step:g} m wide, for a robot radius of {robot_radius:g} m.",
        *counted(
            (int((image.values == UNKNOWN).sum()), "Unknown pixels, taken as blocked: {}."),
            (int((image.values.clip(0) % 100 > 0).sum()), "Graded pixels, taken as blocked: {}."),
            (
                image.grey_is_free,
                "Grey 205 usually means unknown, but this file's free_thresh makes it free; "
                "0.196 would block it.",
            ),
        ),
    )
    about = About(
        unit="m", notes=notes, options={"robot_radius": robot_radius} if robot_radius else {}
    )
    return grid_network(free, moves, step=float(step), origin=pixels.origin, about=about)


def _with_room(free: Flags, radius: float) -> Flags:
    """Pixels whose centre is `radius` pixels clear of any blocked one, and of the map's border."""
    return _clear(np.pad(free, 1), radius)[1:-1, 1:-1] if radius else free


def _clear(free: Flags, radius: float) -> Flags:
    from scipy.ndimage import distance_transform_edt

    if free.all():
        return free
    # Distances run between centres, and an obstacle begins half a pixel before its own.
    return np.asarray(distance_transform_edt(free) >= radius + 0.5 - 1e-9)


def _coarsened(free: Flags, ratio: float) -> Flags:
    """Cells of `ratio` pixels, counted from the bottom left, that overlap only free pixels."""
    free = free[::-1]
    for _ in range(2):
        bounds = np.round(np.arange(int(len(free) / ratio + 1e-6) + 1) * ratio, 6)
        first, last = bounds[:-1].astype(int), np.ceil(bounds[1:]).astype(int) - 1
        last = last.clip(max=len(free) - 1)
        free = (np.logical_and.reduceat(free[: last[-1] + 1], first) & free[last]).T
    return free[::-1]


def read_mask(path: Path, network: Network, mask: str | None) -> Change:
    """A value v slows travel by v percent. At 100, a keep-out mask closes the cells
    in which the robot would touch it."""
    grid = network.grid
    if grid is None or grid.origin is None:
        raise InputError("a mask applies only to a network read from a ROS map.")
    if mask not in (None, "keepout", "speed"):
        raise InputError(f"mask must be keepout or speed, not {mask!r}.")
    image = read_occupancy(path)
    values = _under(image, grid, network.nodes.values)
    kind = mask or _purpose(path)
    radius = network.about.options.get("robot_radius", 0.0) if kind == "keepout" else 0.0
    check_range("robot_radius", radius, 0, 1e6)
    reached = _under(_widened(image, radius), grid, network.nodes.values) if radius else values
    closed = (reached == 100) & (kind == "keepout")
    # Half of each move lies in either cell. As in Nav2, a speed limit of zero is no limit.
    pace = 100 / np.where(values == 100, 100.0, 100.0 - values)
    slowing = (pace[network.tail] + pace[network.head]) / 2
    edges, cells = np.flatnonzero(slowing > 1), network.nodes.values
    lengths = grid.step * np.hypot(*(cells[network.head[edges]] - cells[network.tail[edges]]).T)
    costs = dict(zip(network.edges.take(edges), (lengths * slowing[edges]).tolist(), strict=True))
    change = Change(close_nodes=network.nodes.take(closed).tolist(), set_costs=costs)
    remark(
        f"{path.name}: read as a {kind} mask. Cells closed: {closed.sum():,}; "
        f"made slower: {(pace > 1).sum():,}."
    )
    if not change:
        raise InputError("the mask marks no free cell of the map. Check its origin and resolution.")
    return change


def _widened(image: Occupancy, radius: float) -> Occupancy:
    """Occupied wherever a robot would touch an occupied pixel, which may be beyond the image."""
    pixels, margin = image.pixels, math.ceil(radius / image.pixels.step)
    assert pixels.origin is not None
    x, y, yaw = pixels.origin
    corner = complex(x, y) - margin * pixels.step * (1 + 1j) * cmath.exp(1j * yaw)
    width, height = pixels.width + 2 * margin, pixels.height + 2 * margin
    wider = replace(pixels, width=width, height=height, origin=(corner.real, corner.imag, yaw))
    clear = _clear(np.pad(image.values != 100, margin, constant_values=True), radius / pixels.step)
    return replace(image, values=np.where(clear, np.int8(0), np.int8(100)), pixels=wider)


def _purpose(path: Path) -> str:
    """The kinds differ only in black, so a mask that could be either keeps robots out of it."""
    name = path.stem.lower()
    return "speed" if "speed" in name and not re.search("keep|no.?go", name) else "keepout"


def _under(image: Occupancy, grid: Grid, cells: Ints) -> Any:
    """By cell: the highest value of the mask at its centre, or at any pixel centred in it."""
    highest = np.zeros((grid.height, grid.width), np.int8)
    marked = np.argwhere(image.values > 0)
    x, y, inside = _cells_at(grid, image.pixels.centres(marked[:, ::-1]))
    np.maximum.at(highest, (y, x), image.values[marked[inside, 0], marked[inside, 1]])
    values = highest[cells[:, 1], cells[:, 0]]
    x, y, inside = _cells_at(image.pixels, grid.centres(cells))
    values[inside] = np.maximum(values[inside], image.values[y, x])
    return values


def _cells_at(grid: Grid, points: Floats) -> tuple[Ints, Ints, Flags]:
    """The column and row of each point that lies on the grid, and which points do."""
    x, y = grid.cells_at(points).T
    inside = (x >= 0) & (x < grid.width) & (y >= 0) & (y < grid.height)
    return x[inside].astype(int), y[inside].astype(int), inside

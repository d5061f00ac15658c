"""What robots' route graphs share: waypoints in map metres, and straight lanes with limits."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.formats.source import shown
from wayshift.network.assemble import assemble, written_ids
from wayshift.network.checks import check_range
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.parts import About


@dataclass
class RobotGraph:
    nodes: dict[str, int] = field(default_factory=dict)
    xy: list[tuple[float, float]] = field(default_factory=list)
    ends: list[tuple[int, int]] = field(default_factory=list)
    limits: list[float] = field(default_factory=list)  # metres a second; 0 is no limit

    def add_node(self, name: str, x: Any, y: Any) -> None:
        if name in self.nodes:
            raise InputError(f"an earlier node is also called {shown(name)}.")
        self.nodes[name] = len(self.xy)
        self.xy.append((number(x, "x", -1e15), number(y, "y", -1e15)))

    def add_lane(self, start: str, end: str, limit: Any = 0) -> None:
        for name in start, end:
            if name not in self.nodes:
                raise InputError(f"there is no node {shown(name)}.")
        self.ends.append((self.nodes[start], self.nodes[end]))
        self.limits.append(number(limit, "a speed limit"))

    def costs(self, robot_speed: float | None) -> tuple[Floats, str, str]:
        """Metres, or seconds if there is a speed; their unit; and a note."""
        if not self.ends:
            raise InputError("there are no edges to route on.")
        start, end = np.array(self.xy)[np.array(self.ends).T]
        lengths, limits = np.hypot(*(end - start).T), np.array(self.limits)
        if robot_speed is None and not limits.any():
            return lengths, "m", "Costs are straight-line distances in metres."
        if robot_speed is not None:
            check_range("robot_speed", robot_speed, 1e-6, 1e6)
        elif not limits[lengths > 0].all():
            raise InputError(
                "only some edges have a speed limit. Give the robot's top speed in m/s with "
                "--robot-speed (robot_speed= in Python)."
            )
        speeds = np.minimum(np.where(limits > 0, limits, np.inf), robot_speed or np.inf)
        return lengths / speeds, "s", "Costs are seconds at the highest speed allowed."

    def network(self, costs: Floats, about: About, edges: Ids | None = None) -> Network:
        tail, head = np.array(self.ends).T
        nodes = written_ids(self.nodes, "node")
        return assemble(Network, nodes, tail, head, costs, edges, xy=np.array(self.xy), about=about)


def number(value: Any, what: str, low: float = 0.0) -> float:
    try:
        if low <= (found := float(value)) <= 1e15:
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be a number{' of 0 or more' * (low == 0)}, not {shown(value)}.")

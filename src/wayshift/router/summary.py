"""The account of the `learn`, `adapt` or `solve` call that made a router."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.wording import counted, rounded


@dataclass(frozen=True)
class Summary:
    """Plain values only: it is saved as JSON. `str()` gives what the command prints."""

    method: str
    stopped: str  # why it stopped
    steps: int = 0  # real samples
    rehearsed: int = 0  # invented ones, which left no trace in the statistics
    episodes: int = 0
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    gap: float | None = None  # against the world's truth, where that is known
    failed: int | None = None  # origins that could reach the goal, but not by this policy
    estimated_gap: float | None = None  # the method's own estimate
    affected: int | None = None  # origins whose cost or first move changed
    cut_off: int | None = 0  # open nodes with no way to the goal, if there is one
    newly_cut_off: int | None = None  # those of them that had one before
    route_changed: int | None = None  # origins whose old route is closed, or clearly not the best
    changed: int = 0  # edges believed to have changed unannounced
    notes: tuple[str, ...] = ()
    # What a change did to the demand:
    trips: float | None = None
    trips_affected: float = 0.0
    trips_route_changed: float = 0.0
    trips_cut_off: float = 0.0
    total_delay: float = 0.0
    unit: str = ""  # of the delay

    def rows(self, **examples: str) -> dict[str, str]:
        """Text by label. An example is added to the count of its name."""

        def count(name: str, noun: str) -> str | None:
            number = getattr(self, name)
            return None if number is None else counted(number, noun) + examples.get(name, "")

        rehearsed = f" ({self.rehearsed:,} rehearsed)" if self.rehearsed else ""
        rows = {
            "method": self.method,
            "steps": f"{self.steps:,}{rehearsed}",
            "stopped": self.stopped,
            "gap": self.gap is not None and f"{self.gap:.3%}",
            "estimated gap": self.estimated_gap is not None and f"{self.estimated_gap:.3%}",
            "no route learnt": self.failed and counted(self.failed, "origin"),
            "affected": count("affected", "origin"),
            "on a new route": count("route_changed", "origin"),
            "newly cut off": count("newly_cut_off", "node"),
            "cut off": count("cut_off", "node"),
            "believed changed": self.changed and count("changed", "edge"),
        }
        if self.trips is not None:
            rows["trips affected"] = f"{rounded(self.trips_affected)} of {rounded(self.trips)}"
            rows["trips on a new route"] = rounded(self.trips_route_changed)
            rows["trips newly cut off"] = rounded(self.trips_cut_off)
            rows["total delay"] = f"{rounded(self.total_delay)} {self.unit}".strip()
        return {label: text for label, text in rows.items() if isinstance(text, str)}

    def __str__(self) -> str:
        rows = self.rows()
        width = max(17, *(len(label) + 1 for label in rows))
        lines = [f"{label + ':':<{width}} {text}" for label, text in rows.items()]
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True, eq=False)
class Trace:
    """Where that call spent its samples and what it found, by edge position."""

    sampled: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    samples: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # for each of `sampled`
    changed: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    # Rows of (steps, estimated gap, true gap): NaN where unknown, inf while an origin fails.
    curve: Floats = field(default_factory=lambda: np.zeros((0, 3)))

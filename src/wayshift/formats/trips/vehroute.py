"""SUMO's `--vehroute-output`, written with exit times, as a trip log: one row an edge driven.

The file does not mark teleports, and the edges jumped show normal times. So a trip is dropped from
a wait as long as the limit in the file's header, and wholly if it has an exit time of -1 with no
such wait. Its first and last edge are not driven from junction to junction.
"""

import math
import os
import re
from array import array
from itertools import compress
from pathlib import Path

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.costs.observations import Trips
from wayshift.formats.markup import Attributes, walk
from wayshift.formats.source import chunks, naming, plain_name, shown
from wayshift.formats.trips.columns import LogOptions
from wayshift.formats.trips.log import EXAMPLES, Log, Skipped
from wayshift.formats.trips.sumo_demand import MAX_SECONDS, seconds
from wayshift.network.network import Network

_USUAL_PATIENCE = 300.0  # SUMO's default for --time-to-teleport
_SETTING = re.compile(rb'<time-to-teleport(\.highways|\.disconnected|\.bidi)? value="([^"]*)"')


class _Vehicles:
    """The driven routes of all vehicles, end to end."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.depart, self.arrived, self.sizes = array("d"), array("b"), array("q")
        self.names: dict[str, int] = {}
        self.name, self.exit, self.stopped = array("q"), array("d"), array("d")  # by row
        self._vehicle: Attributes | None = None
        self._first = 0  # the first row of that vehicle

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "vehicle":
            self._vehicle, self._first = attributes, len(self.exit)
        elif self._vehicle is None:
            return
        elif tag == "route" and "exitTimes" in attributes:
            self._route(self._vehicle, attributes["edges"].split(), attributes["exitTimes"].split())
        elif tag == "stop" and (began := seconds(attributes.get("started", "-1"))) >= 0:
            later = (at for at in range(self._first, len(self.exit)) if self.exit[at] > began)
            if (at := next(later, None)) is not None:
                self.stopped[at] += max(seconds(attributes.get("ended", "-1")) - began, 1e-3)

    def end(self, tag: str) -> None:
        if tag == "vehicle":
            self._vehicle = None

    def _route(self, vehicle: Attributes, edges: list[str], exits: list[str]) -> None:
        if len(exits) > len(edges):
            raise InputError(f"the route has {len(edges)} edges but {len(exits)} exit times")
        edges = _driven(vehicle, edges)
        exits = (exits + ["-1"] * len(edges))[: len(edges)]
        roads = [not edge.startswith(":") for edge in edges]  # a junction counts with the next edge
        times = [seconds(text) if ":" in text else float(text) for text in compress(exits, roads)]
        if not all(abs(time) <= MAX_SECONDS for time in times):
            raise InputError("an exit time is not a finite number of seconds")
        self.ids.append(vehicle["id"])
        self.depart.append(0.0 if vehicle["depart"].isalpha() else seconds(vehicle["depart"]))
        self.arrived.append("arrival" in vehicle)
        self.sizes.append(len(times))
        self.name.extend(self.names.setdefault(e, len(self.names)) for e in compress(edges, roads))
        self.exit.extend(times)
        self.stopped.extend([0.0] * len(times))


def _driven(vehicle: Attributes, edges: list[str]) -> list[str]:
    """A vehicle may join and leave its route partway. Its exit times begin where it joined."""
    first, last = (vehicle.get(key, "") for key in ("departEdge", "arrivalEdge"))
    if not (first or last):
        return edges
    roads = [at for at, edge in enumerate(edges) if not edge.startswith(":")]
    roads = roads[int(first or 0) : int(last or -1) + 1 or None]
    return edges[roads[0] : roads[-1] + 1] if roads else edges


def is_vehroutes(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and plain_name(Path(source)).endswith(".xml")


def read_vehroutes(source: PathLike, network: Network, options: LogOptions) -> Log:
    """An edge's time runs from the exit of the edge before to its own, as a probe's does."""
    path, cars = Path(source), _Vehicles()
    if options != LogOptions(encoding=options.encoding):
        raise InputError(
            f"{path}: options for columns, times and units do not apply to SUMO's log."
        )
    walk(path, "routes", cars.start, cars.end)
    if not cars.exit:
        raise InputError(
            f"{path}: no vehicle has exit times. Run SUMO with --vehroute-output FILE "
            "--vehroute-output.exit-times."
        )
    names, name = list(cars.names), np.array(cars.name)
    edge = network.edges.locate(names)[name]
    if (unknown := edge < 0).mean() > 0.5:
        raise InputError(
            f"{path}: most of its edges, such as {shown(names[name[unknown.argmax()]])}, are not "
            "in the network. Is it a log of this network?"
        )
    car = np.repeat(np.arange(len(cars.ids)), cars.sizes)
    left = np.array(cars.exit)
    entered = np.where(_is_first(car), np.array(cars.depart)[car], np.roll(left, 1))
    free_flow = np.where(unknown, 0.0, network.costs[edge])
    faults = _faults(cars, car, entered, free_flow, _patience(path))

    def example(row: int) -> str:
        return f"vehicle {shown(cars.ids[car[row]])} on {shown(names[name[row]])}"

    usable, skipped = np.ones(len(car), bool), []
    for cause, rows in (*faults, ("an unknown edge", unknown)):
        if len(hit := np.flatnonzero(rows & usable)):
            skipped.append(Skipped(cause, len(hit), tuple(map(example, hit[:EXAMPLES]))))
            usable[hit] = False
    if not usable.any():
        raise InputError(f"{path}: none of its rows can be used. {' '.join(map(str, skipped))}")
    trips = Trips(edge, left - entered, entered).take(usable)
    return Log(trips, tuple(skipped), (), "s", True, dated=True, timezone=None, exact=True)


def _faults(
    cars: _Vehicles, car: Ints, entered: Floats, free_flow: Floats, patience: float
) -> list[tuple[str, Flags]]:
    """Why rows are no travel times. A row counts under the first cause that it has.

    The file does not mark teleports. One begins with a wait of `patience`, and the times of the
    edges it passes over look normal, so nothing after such a wait is trusted.
    """
    left, stopped, first = np.array(cars.exit), np.array(cars.stopped), _is_first(car)
    arrived = np.array(cars.arrived, bool)[car]
    untimed = (left < 0) | (left < entered)
    stuck = left - entered - stopped >= np.maximum(patience, free_flow + patience / 2)
    jumped = _from_then_on(stuck & (entered >= 0), car)
    # A car that arrived without leaving every edge has jumped too, and no long wait may show where.
    unexplained = np.bincount(car, untimed & arrived & ~jumped)[car] > 0
    return [
        ("a teleport, or a wait long enough for one, there or earlier", jumped | unexplained),
        ("an unfinished trip", _from_then_on(untimed, car)),
        ("a scheduled stop", stopped > 0),
        ("a trip's first or last edge, not driven whole", first | np.roll(first, -1)),
    ]


def _is_first(car: Ints) -> Flags:
    return np.diff(car, prepend=-1) > 0


def _from_then_on(marked: Flags, car: Ints) -> Flags:
    """The marked rows, and all later rows of the same vehicles."""
    return np.asarray(np.maximum.accumulate(np.where(marked, car, -1)) == car)


def _patience(path: Path) -> float:
    """The shortest wait that makes a car teleport, by the settings that SUMO writes at the top."""
    with naming(path):
        found = _SETTING.findall(next(chunks(path)))
        waits = {b"": _USUAL_PATIENCE} | {
            kind: seconds(text.decode("latin-1")) for kind, text in found
        }
    return min((wait for wait in waits.values() if wait > 0), default=math.inf)

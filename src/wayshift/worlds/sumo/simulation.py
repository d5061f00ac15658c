"""One libsumo simulation: its background traffic, its closed roads, and its end."""

import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError, WorldError, require
from wayshift.network.network import Network

PROBE = "wayshift.probe"  # the probes' vehicle type, and the start of their ids
_PROBE_TYPE = """<routes><vType id="{id}" vClass="{vehicle}" timeToTeleport="-1">
<param key="has.rerouting.device" value="false"/></vType></routes>"""
_FIXED_OPTIONS = (
    *("--no-step-log", "--no-warnings"),
    # To validate, SUMO may fetch whatever schema a file names.
    *("--xml-validation=never", "--xml-validation.net=never", "--xml-validation.routes=never"),
)
_in_use = threading.Lock()


@dataclass(frozen=True)
class SumoScenario:
    """What SUMO is started with. Times are simulated seconds."""

    net_file: Path
    demand: tuple[Path, ...]
    begin: float
    end: float
    warm_up: float
    vehicle: str
    options: tuple[str, ...]


class Simulation:
    """`sumo` is libsumo. `pace` is by edge: the factor on its speed limit, NaN if SUMO lacks it."""

    def __init__(
        self, sumo: Any, scenario: SumoScenario, network: Network, pace: Floats, probe_type: Path
    ) -> None:
        self.sumo, self.scenario = sumo, scenario
        self.now = self.tick = 0.0  # the time, and the length of a step
        self.starts = 0
        self.stranded = 0  # background vehicles that the closures left without a route
        self.traffic = 0  # background vehicles that drove
        names, paced = network.edges.text(), network.usable & (pace != 1)
        self._closed = names[~network.usable & ~np.isnan(pace)].tolist()
        self._paced = list(zip(names[paced].tolist(), pace[paced].tolist(), strict=True))
        files = ",".join(map(str, (probe_type, *scenario.demand)))
        self._command = [
            *("sumo", "--net-file", str(scenario.net_file), "--route-files", files),
            *("--begin", str(math.floor(scenario.begin)), *_FIXED_OPTIONS, *scenario.options),
        ]
        if self._closed and not any(o.startswith("--ignore-route-e") for o in scenario.options):
            # Without it, one car due to start on a closed road ends the simulation.
            self._command.append("--ignore-route-errors")

    @property
    def over(self) -> bool:
        """The demand has run out, so that the streets are emptying."""
        return self.now >= self.scenario.end

    def start(self, seed: int) -> None:
        """Run the demand from its beginning until the streets have filled."""
        sumo = self.sumo
        if sumo.isLoaded():
            sumo.close()
        sumo.start([*self._command, "--seed", str(seed)])
        self.starts += 1
        self.now, self.tick = sumo.simulation.getTime(), sumo.simulation.getDeltaT()
        for edge in self._closed:
            for lane in self._lanes(edge):
                if sumo.lane.getAllowed(lane) != ("pedestrian",):
                    sumo.lane.setDisallowed(lane, ["all"])
        for edge, pace in self._paced:
            for lane in self._lanes(edge):
                sumo.lane.setMaxSpeed(lane, sumo.lane.getMaxSpeed(lane) * pace)
        while self.now < self.scenario.begin + self.scenario.warm_up:
            self.step()

    def step(self) -> None:
        self.sumo.simulationStep()
        self.now = self.sumo.simulation.getTime()
        for car in self.sumo.simulation.getDepartedIDList():
            if not car.startswith(PROBE):
                self.traffic += not self._closed or self._divert(car)

    def remove(self, car: str) -> None:
        with suppress(self.sumo.TraCIException):  # it may have left already
            self.sumo.vehicle.remove(car)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn SUMO's exceptions into ours."""
        try:
            yield
        except (self.sumo.TraCIException, self.sumo.FatalTraCIError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            if not self.starts:
                files = ", ".join(map(str, (self.scenario.net_file, *self.scenario.demand)))
                raise InputError(f"SUMO cannot start on {files}: {cause}.") from None
            raise WorldError(f"SUMO stopped at second {self.now:g}: {cause}.") from None

    def _divert(self, car: str) -> bool:
        """Send a car round the closures, where it would queue and teleport, or take it out."""
        vehicle = self.sumo.vehicle
        with suppress(self.sumo.TraCIException):  # SUMO found no route either
            if not vehicle.isRouteValid(car):
                vehicle.rerouteTraveltime(car)
            if vehicle.isRouteValid(car):
                return True
        self.remove(car)
        self.stranded += 1
        return False

    def _lanes(self, edge: str) -> list[str]:
        return [f"{edge}_{index}" for index in range(self.sumo.edge.getLaneNumber(edge))]


@contextmanager
def simulation(scenario: SumoScenario, network: Network, pace: Floats) -> Iterator[Simulation]:
    """Hold the process's one simulation, and close it whatever happens."""
    sumo = require("libsumo", "sumo")
    if sumo.isLoaded() or not _in_use.acquire(blocking=False):
        raise InputError(
            "A SUMO simulation is already running in this process, and libsumo allows only one. "
            "Let it finish or close it first, or use separate processes."
        )
    with ExitStack() as stack:
        stack.callback(_in_use.release)
        probe_type = Path(stack.enter_context(TemporaryDirectory())) / "probe.rou.xml"
        probe_type.write_text(_PROBE_TYPE.format(id=PROBE, vehicle=scenario.vehicle))
        stack.callback(sumo.close)
        yield Simulation(sumo, scenario, network, pace, probe_type)

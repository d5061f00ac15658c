"""A world in which probe vehicles drive through the traffic of a SUMO simulation."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError, require
from wayshift.core.files import PathLike
from wayshift.formats.networks.read import read_network
from wayshift.formats.source import counted
from wayshift.formats.trips.sumo_demand import DAY, MAX_SECONDS, busy_period
from wayshift.loop.episodes import GOING, TERMINATED, VOID
from wayshift.network.checks import check_range
from wayshift.network.ids import spell
from wayshift.network.network import Network
from wayshift.planning.task import Task
from wayshift.worlds.base import Sampler, World
from wayshift.worlds.live import LiveSampler, Reply
from wayshift.worlds.sumo.fleet import HEADWAY, PATIENCE, Fleet
from wayshift.worlds.sumo.routes import ProbePlanner
from wayshift.worlds.sumo.simulation import Simulation, SumoScenario, simulation

WARM_UP = 300.0


class SumoWorld(World):
    """Each sample is the time, in seconds, that a probe vehicle took over one edge.

    `demand` is one or more route files, or None for empty streets. It is simulated from `begin`
    to `end`, by default all of it, and again with new random numbers whenever a run outlasts it.
    Probes wait `warm_up` seconds for the streets to fill, and at most `probes` drive at once.
    `options` go to SUMO as they are. `network` is the file's network after some changes, such
    as a saved router's: SUMO closes what it closes, and sets speed limits to meet its costs.
    """

    def __init__(
        self,
        net_file: PathLike,
        demand: PathLike | Iterable[PathLike] | None,
        *,
        begin: float | None = None,
        end: float | None = None,
        warm_up: float | None = None,
        probes: int = 20,
        vehicle: str = "passenger",
        options: Iterable[str] = (),
        network: Network | None = None,
    ) -> None:
        require("libsumo", "sumo")
        check_range("probes", probes, 1, 10_000, whole=True)
        if isinstance(options, str):
            raise InputError(f"options takes a list of words, such as {options.split()}.")
        several = isinstance(demand, Iterable) and not isinstance(demand, str)
        listed = () if demand is None else demand if several else [demand]
        path, routes = _path(net_file), tuple(map(_path, listed))  # type: ignore[arg-type]
        self._built = read_network(path, "sumo", vehicle=vehicle)
        super().__init__(self._built if network is None else network)
        self.probes = int(probes)
        period = _period(routes, begin, end, warm_up)
        self.scenario = SumoScenario(path, routes, *period, vehicle, tuple(map(str, options)))
        self._pace(self.network)

    @contextmanager
    def simulate(self) -> Iterator[Simulation]:
        """This world's simulation, not yet started, with its closures and speed limits."""
        with simulation(self.scenario, self.network, self._pace(self.network)) as held:
            yield held

    @contextmanager
    def open(self, task: Task, seed: np.random.SeedSequence) -> Iterator[Sampler]:
        random = np.random.default_rng(seed)
        with self.simulate() as held:
            sampler = _SumoSampler(task, Fleet(held, task.network, self.probes, random), random)
            try:
                yield sampler
            finally:
                sampler.notes = _notes(sampler.fleet)

    def _pace(self, network: Network) -> Floats:
        """By edge: the factor on its speed limit that gives its nominal cost; NaN if not SUMO's."""
        at = self._built.edges.locate(network.edges)
        if len(foreign := np.flatnonzero((at < 0) & network.usable)):
            raise InputError(
                f"{self.scenario.net_file}: it has no edge {spell(network.edges[foreign[0]])} for "
                f"the vehicle class {self.scenario.vehicle}. Is this the network's own file?"
            )
        built = self._built.costs[at]
        pace = np.where(network.costs == built, 1.0, built / np.maximum(network.costs, 1e-3))
        return np.where(at < 0, np.nan, pace)


class _SumoSampler(LiveSampler):
    """Drives expected pairs together and hands out their times; any other pair, when asked."""

    def __init__(self, task: Task, fleet: Fleet, random: np.random.Generator) -> None:
        super().__init__(lambda wanted: wanted, self.sample)
        self.fleet, self.batch, self.replayed = fleet, 10 * fleet.size, True
        self._task, self._random, self._planner = task, random, ProbePlanner(task, random)

    def expect(self, pairs: Ints) -> None:
        if len(pairs) and self._task.anywhere:  # a probe needs somewhere to be bound for
            task = self._task
            goal = self._random.choice(task.origins if task.demand is None else task.demand[1])
            self._planner = ProbePlanner(Task(task.network, int(goal)), self._random)
        if len(pairs):
            self._planner.follow(self.policy)
            with self.fleet.simulation.reporting():
                self.fleet.drive(self._planner.probe_routes(pairs))

    def sample(self, pair: int) -> Reply:
        edge, arrived = self._task.layout.edge.item(pair), self._task.next.item(pair)
        fleet, planner = self.fleet, self._planner
        if not fleet.times[edge]:
            with fleet.simulation.reporting():
                if not fleet.drive_on(edge):
                    planner.follow(self.policy)
                    fleet.drive_one(planner.probe_route(planner.to_goal(edge), [0]))
        if not fleet.times[edge]:
            return arrived, 0.0, VOID
        ending = TERMINATED if self._task.terminal[arrived] else GOING
        return arrived, -fleet.times[edge].popleft(), ending


def _path(name: PathLike) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"SumoWorld takes the names of SUMO's files, not a {type(name).__name__}.")
    if "," in str(path := Path(name).absolute()):
        raise InputError(
            f"{path}: SUMO reads a comma as the end of a file name. Rename or move it."
        )
    return path


def _period(
    demand: tuple[Path, ...], begin: float | None, end: float | None, warm_up: float | None
) -> tuple[float, float, float]:
    """When the simulation begins, when it has run out of traffic, and how long it warms up."""
    for name, value in (("begin", begin), ("end", end), ("warm_up", warm_up)):
        if value is not None:
            check_range(name, value, 0, MAX_SECONDS)
    first, last = begin or 0.0, math.inf if end is None else end
    if demand:
        first, last = busy_period(demand, first, last)
    last = first + DAY if last == math.inf else last
    if warm_up is None:
        warm_up = min(WARM_UP, max(last - first, 0.0) / 3) if demand else 0.0
    if last - first - warm_up < 2 * HEADWAY:
        raise InputError(
            f"The traffic lasts from second {first:g} to {last:g}. After a warm-up of "
            f"{warm_up:.0f} s, that leaves probes less than the {2 * HEADWAY:g} s they need."
        )
    return first, last, warm_up


def _notes(fleet: Fleet) -> tuple[str, ...]:
    held, scenario = fleet.simulation, fleet.simulation.scenario
    if not held.starts:
        return ()
    blocked = ", ".join(spell(fleet.network.edges[at]) for at, _ in fleet.gave_up.most_common(5))
    return (
        f"SUMO: {fleet.cars:,} probe vehicles drove {fleet.driven:,} edges, run-ups included, "
        + (f"among {held.traffic:,} other vehicles." if held.traffic else "in empty streets."),
        *counted(
            (
                (held.starts - 1) * bool(scenario.demand),
                f"The demand ran out at second {scenario.end:g}. Times it was replayed: {{}}.",
            ),
            (fleet.teleported, "Probes that teleported or collided, and gave no time there: {}."),
            (
                fleet.gave_up.total(),
                f"Probes that gave up after {PATIENCE:g} s of delay, and counted that wait as the "
                f"time: {{}} (most on {blocked}).",
            ),
            (held.stranded, "Other vehicles taken out, since closures left them no route: {}."),
        ),
    )

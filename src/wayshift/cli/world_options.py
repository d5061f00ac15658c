"""The options that say where experience comes from."""

import shlex
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wayshift.cli.console import note
from wayshift.cli.options import assignments, columns_of, given, option, refuse
from wayshift.core.errors import InputError

if TYPE_CHECKING:
    from wayshift.network.network import Network
    from wayshift.router.router import Router
    from wayshift.worlds.base import World

_simulator = partial(option, "A simulator")
_log = partial(option, "A trip log")
_sumo = partial(option, "Probes in a SUMO simulation")
_gym = partial(option, "A Gymnasium environment")
_Text = str | None


@dataclass(frozen=True)
class TruthOptions:
    """What a simulator hides, and `solve` may see."""

    true_costs: Annotated[
        Path | None, _simulator("FILE", "A table of edge and mean cost. Others cost the nominal.")
    ] = None
    true_id_column: Annotated[_Text, _simulator("COLUMN", "Its column of edge ids.")] = None
    true_from_column: Annotated[_Text, _simulator("COLUMN", "Its column of first nodes.")] = None
    true_to_column: Annotated[_Text, _simulator("COLUMN", "Its column of second nodes.")] = None
    true_cost_column: Annotated[_Text, _simulator("COLUMN", "Its column of costs.")] = None
    slip: Annotated[float | None, _simulator("X", "The chance that a move goes sideways.")] = None

    def world(
        self, network: "Network", encoding: _Text, noise: float = 0.0, heavy_tails: bool = False
    ) -> "World":
        from wayshift.worlds.simulator import Simulator

        costs = None
        if self.true_costs:
            from wayshift.formats.changes.costs import read_costs

            with columns_of(self, "true") as columns:
                costs = read_costs(self.true_costs, network, encoding=encoding, **columns)
        else:
            refuse(replace(self, slip=None), "only with --true-costs")
        return Simulator(network, costs, noise, self.slip or 0.0, heavy_tails=heavy_tails)


@dataclass(frozen=True)
class SimulatorOptions:
    truth: TruthOptions
    noise: Annotated[
        float | None, _simulator("X", "A sample's standard deviation divided by its mean.")
    ] = None
    heavy_tails: Annotated[
        bool | None, _simulator(None, "Pareto noise in place of lognormal.", "--heavy-tails")
    ] = None

    def world(self, network: "Network", encoding: _Text, before: "Router | None") -> "World":
        """A model keeps no trace of the simulator that it learnt from, so `adapt` is told anew."""
        if self.heavy_tails and not self.noise:
            raise InputError("--heavy-tails needs --noise.")
        if before and before.task.slippery and self.truth.slip is None:
            raise InputError(
                f"The model has seen moves slip, about {before.belief.slip:.2f} of them. "
                "Give the simulator's --slip, which may be 0."
            )
        if before and not self.truth.true_costs:
            note("With no --true-costs, the simulator's true costs are the nominal ones.")
        return self.truth.world(network, encoding, self.noise or 0.0, bool(self.heavy_tails))


@dataclass(frozen=True)
class TripOptions:
    trips: Annotated[
        list[Path] | None,
        _log("FILE", "CSV, Parquet, GPX, SUMO vehroutes or a folder. May be repeated."),
    ] = None
    trips_edge_column: Annotated[_Text, _log("COLUMN", "Its column of edge ids.")] = None
    trips_from_column: Annotated[_Text, _log("COLUMN", "Its column of first nodes.")] = None
    trips_to_column: Annotated[_Text, _log("COLUMN", "Its column of second nodes.")] = None
    trips_path_column: Annotated[_Text, _log("COLUMN", "Its column of whole paths.")] = None
    trips_cost_column: Annotated[_Text, _log("COLUMN", "Its column of durations.")] = None
    trips_time_column: Annotated[_Text, _log("COLUMN", "Its column of timestamps.")] = None
    trips_status_column: Annotated[
        _Text, _log("COLUMN", "Its column of success or failure; none to leave it unread.")
    ] = None
    trips_speed_column: Annotated[_Text, _log("COLUMN", "Its column of speeds.")] = None
    trips_vehicles_column: Annotated[
        _Text, _log("COLUMN", "Its column of counts of vehicles; none to leave it unread.")
    ] = None
    trips_track_column: Annotated[_Text, _log("COLUMN", "Its pings' vehicles or trips.")] = None
    trips_x_column: Annotated[_Text, _log("COLUMN", "Its pings' x or longitudes.")] = None
    trips_y_column: Annotated[_Text, _log("COLUMN", "Its pings' y or latitudes.")] = None
    longest_wait: Annotated[
        float | None, _log("SECONDS", "Pings that stand still for longer are a stop. Default 120.")
    ] = None
    path_of: Annotated[_Text, _log("nodes|edges", "What a path lists.")] = None
    unit: Annotated[
        _Text, _log("UNIT", "Of its durations: ms, s, min, h. Of its speeds: km/h, mph, m/s.")
    ] = None
    length_unit: Annotated[
        _Text, _log("m|km|mi|ft", "Of its distances, or else of the network's costs.")
    ] = None
    time_format: Annotated[
        _Text, _log("FORMAT", "dmy, mdy, seconds, hours, excel, or a strftime pattern.")
    ] = None
    timezone: Annotated[_Text, _log("ZONE", "The local zone, such as Europe/Paris.")] = None
    period_minutes: Annotated[
        int | None, _log("N", "The length of a period of the day. Default 15; 1440 for one.")
    ] = None

    def world(self, network: "Network", encoding: _Text) -> "World":
        from wayshift.worlds.trip_log import TripLog

        assert self.trips
        options = {key: value for key, value in given(self).items() if not key.startswith("trips")}
        with columns_of(self, "trips") as columns:
            log = TripLog(network, self.trips, encoding=encoding, **columns, **options)
        log.announces = True  # its network is the model's, or one that the user gave as new
        return log


@dataclass(frozen=True)
class SumoOptions:
    demand: Annotated[
        list[Path] | None, _sumo("FILE", "A SUMO route file of traffic. May be repeated.")
    ] = None
    sumo_net: Annotated[
        Path | None, _sumo("FILE", "The .net.xml to simulate. Default: the network that is read.")
    ] = None
    begin: Annotated[float | None, _sumo("SECONDS", "When the simulation begins.")] = None
    end: Annotated[float | None, _sumo("SECONDS", "When it ends, to begin again.")] = None
    warm_up: Annotated[float | None, _sumo("SECONDS", "How long the streets fill first.")] = None
    probes: Annotated[int | None, _sumo("N", "The most probes at once. Default 20.")] = None
    sumo_options: Annotated[_Text, _sumo("TEXT", "More of SUMO's options, in quotes.")] = None

    def world(self, network: "Network", name: _Text) -> "World":
        from wayshift.worlds.sumo.world import SumoWorld

        if not (net_file := self.sumo_net or name):
            raise InputError("A model holds no SUMO network. Give its file with --sumo-net.")
        keywords = given(replace(self, demand=None, sumo_net=None, sumo_options=None))
        if vehicle := network.about.options.get("vehicle"):
            keywords["vehicle"] = vehicle
        try:
            words = shlex.split(self.sumo_options or "")
        except ValueError as error:
            raise InputError(f"--sumo-options: {error}.") from error
        return SumoWorld(net_file, self.demand, options=words, network=network, **keywords)


@dataclass(frozen=True)
class WorldOptions:
    """The sources of experience on a network, of which one at most may be given."""

    simulation: SimulatorOptions
    log: TripOptions
    traffic: SumoOptions

    def world(
        self, network: "Network", name: _Text, encoding: _Text, before: "Router | None" = None
    ) -> "World | Network":
        """The network itself, if no source is given. `name` is the file it was read from."""
        if self.log.trips:
            refuse(self.simulation, "to a simulator, not with --trips")
            refuse(self.traffic, "to SUMO, not with --trips")
            return self.log.world(network, encoding)
        refuse(self.log, "only with --trips")
        if self.traffic.demand or self.traffic.sumo_net:
            refuse(self.simulation, "to the built-in simulator, not to SUMO")
            return self.traffic.world(network, name)
        refuse(self.traffic, "only with --demand or --sumo-net")
        if given(self.simulation):
            return self.simulation.world(network, encoding, before)
        return network


@dataclass(frozen=True)
class GymOptions:
    env_arg: Annotated[
        list[str] | None, _gym("NAME=VALUE", "A keyword for gymnasium.make. May be repeated.")
    ] = None
    discount: Annotated[float | None, _gym("X", "The discount of rewards. Default 0.99.")] = None
    compiled: Annotated[
        bool | None,
        _gym(None, "Sample its table P in compiled code, not its step().", "--compiled"),
    ] = None

    def world(self, name: _Text, *others: object) -> "World | None":
        """The environment that `name` stands for, if any. `others` are options for networks."""
        if not name or not name.startswith("gym:"):
            refuse(self, "only to an environment, given as gym:NAME")
            return None
        from wayshift.worlds.gym.world import gym_world

        for group in others:
            refuse(group, f"to a network, not to {name}")
        settings = given(replace(self, env_arg=None))
        return gym_world(name, **assignments("--env-arg", self.env_arg) | settings)


def network_of(world: "World | Network") -> "Network":
    from wayshift.worlds.base import World

    return world.network if isinstance(world, World) else world

"""Making one instance of a scenario: the old routers and the changed world that all methods get."""

from dataclasses import MISSING, dataclass, fields, replace
from typing import Any

import numpy as np

from wayshift.core.errors import InputError
from wayshift.geo.places import find_place
from wayshift.geo.town import town
from wayshift.methods.learning import learn, solve
from wayshift.network.ids import Id
from wayshift.network.network import Network
from wayshift.planning.mdp import DeterministicMDP
from wayshift.planning.task import Task, goal_node
from wayshift.router.router import Router
from wayshift.studies import draws
from wayshift.studies.draws import Generator
from wayshift.studies.sequences import changing
from wayshift.studies.study import (
    OFFICE,
    RANDOM,
    TOWN,
    Before,
    ChangeSpec,
    MapSpec,
    Scenario,
    Seeds,
)
from wayshift.worlds.base import World
from wayshift.worlds.gym.world import PREFIX, gym_world
from wayshift.worlds.office import Office
from wayshift.worlds.simulator import Simulator
from wayshift.worlds.trip_log import TripLog

Aim = tuple[World, Id | None]  # a world, and the goal that a learner is told

_MAP, _CHANGE = 1, 2  # these keep the streams of one seed apart
_SIMULATED = ("noise", "heavy_tails", "slip", "spread", "true_costs")


@dataclass(frozen=True, eq=False)
class Instance:
    routers: list[Router]  # none when learning from scratch
    world: World
    goal: Id | None


def make_instance(scenario: Scenario, seeds: Seeds, before: Before) -> Instance:
    earlier, later = _worlds(scenario, seeds)
    routers = [
        _solved(*aim)
        if before.method is None
        else learn(*aim, before.method, before.steps, seed, episodes=before.episodes)
        for seed, aim in zip(range(seeds.learner + 2**32, 2**62, 2**32), earlier, strict=False)
    ]
    return Instance(routers, *later)


def checked_scenario(scenario: Scenario, rollouts: int) -> Scenario:
    """Raise now what every run would raise later, and settle how its policies are judged."""
    world, goal = _worlds(scenario, Seeds(0, 0, 0))[1]
    unknown = world.truth(world.task(world.network, goal)) is None
    return replace(
        scenario, by_rollouts=unknown and rollouts > 0 and not isinstance(world, TripLog)
    )


def _solved(world: World, goal: Id | None) -> Router:
    try:
        return solve(world, goal)
    except InputError as error:
        raise InputError(f"{error} Set `before` to a method that learns the old router.") from error


def _worlds(scenario: Scenario, seeds: Seeds) -> tuple[list[Aim], Aim]:
    spec, change = scenario.map, scenario.change
    map_rng = np.random.default_rng([_MAP, seeds.map])
    world = _first_world(spec, seeds.map, map_rng)
    if world.network.actions:
        _refuse_unless(change, ("source", "options", "scratch"), "a world without a map")
        later = _later_environment(world, spec, change, seeds.change)
        return [] if change.scratch else [(world, None)], (later, None)
    if change.options or change.source is not None:
        raise InputError("source and options can change only a gym: map.")
    goal, rng = _first_goal(spec, world, map_rng), np.random.default_rng([_CHANGE, seeds.change])
    new_goal = _new_goal(change, world.network, goal, rng)
    old_goals = [_place(world.network, place) for place in change.sources] or [goal]
    world, later = _changed(world, change, old_goals, new_goal, rng)
    if change.sequence is not None:
        later = changing(later, new_goal, change.sequence, int(rng.integers(2**63)))
    earlier = [] if change.scratch else [_aim(world, old, spec) for old in old_goals]
    return earlier, _aim(later, new_goal, spec)


def _later_environment(world: World, spec: MapSpec, change: ChangeSpec, seed: int) -> World:
    if change.source is None and not change.options:
        return world
    source = spec.source if change.source is None else change.source
    if isinstance(source, str) and source.startswith(PREFIX):
        return gym_world(source, **spec.options | change.options)
    if change.options:
        raise InputError("options can change only a gym: map.")
    later = source(seed) if callable(source) else source
    if not isinstance(later, World) or not later.network.actions:
        raise InputError(f"source must be {PREFIX}ID or, in Python, a GymWorld.")
    return later


def _first_world(spec: MapSpec, seed: int, rng: Generator) -> World:
    source = spec.source(seed) if callable(spec.source) else spec.source
    if source == TOWN:
        if spec.options:
            raise InputError("A town has no options.")
        source = town(seed)
    elif source == RANDOM:
        if spec.options.keys() - {"moves"}:
            raise InputError("The only option of a random grid is moves.")
        width, height = spec.size
        source = draws.random_grid(width, height, spec.walls, rng, **spec.options)
    elif isinstance(source, str):
        _refuse_unless(spec, ("source", "options"), "a gym: map")
        return gym_world(source, **spec.options)
    if isinstance(source, World):
        _refuse_unless(spec, ("source", "goal", "tell_goal"), "a world that is already made")
        return source
    if spec.world == OFFICE:
        _refuse_unless(spec, {f.name for f in fields(spec)} - set(_SIMULATED[1:]), "an office")
        return Office(source) if spec.noise is None else Office(source, noise=spec.noise)
    world = Simulator(
        source, spec.true_costs, spec.noise or 0, spec.slip, heavy_tails=spec.heavy_tails
    )
    if not spec.spread:
        return world
    return world.with_costs(world.true_costs * rng.lognormal(0, spec.spread, len(source.edges)))


def _first_goal(spec: MapSpec, world: World, rng: Generator) -> Id:
    place = spec.goal
    if place is None:
        given = isinstance(spec.source, Office)
        place = spec.source.goal if given else world.network.about.goal or RANDOM
    return (
        draws.random_goal(world.network, rng) if place == RANDOM else _place(world.network, place)
    )


def _new_goal(change: ChangeSpec, network: Network, goal: Id, rng: Generator) -> Id:
    if change.distance or change.goal == RANDOM:
        return draws.moved_goal(network, goal, change.distance, rng)
    return goal if change.goal is None else _place(network, change.goal)


def _changed(
    world: World, change: ChangeSpec, old_goals: list[Id], goal: Id, rng: Generator
) -> tuple[World, World]:
    """The world before and after. An opening draws what a closure would, and runs it backwards."""
    network, later = world.network, world
    if change.close or change.open:
        count, used = change.close + change.open, change.where == "used"
        places = draws.closures(_routes(world, goal), count, used, old_goals, rng)
        shut, opened = places[: change.close], places[change.close :]
        world = world.apply(draws.closing(network, opened)) if opened else world
        later = world.apply(draws.closing(network, shut) + draws.opening(network, opened))
    if change.announced:
        later = later.apply(change.announced)
    if change.jam or change.speed_up or change.true_costs is not None:
        later = _hidden(later, change, goal, rng)
    return world, later


def _hidden(world: World, change: ChangeSpec, goal: Id, rng: Generator) -> World:
    if not isinstance(world, Simulator):
        raise InputError("jam, speed_up and true_costs need a simulator, whose costs can change.")
    if change.true_costs is not None:
        world = world.with_costs(change.true_costs)
    truth, costs = _routes(world, goal), world.true_costs
    if change.jam:
        costs[draws.some_edges(truth, change.jam, change.where != "anywhere", rng)] *= change.factor
    if change.speed_up:
        costs[draws.unused_edges(truth, change.speed_up, rng)] /= change.factor
    return world.with_costs(costs)


def _routes(world: World, goal: Id) -> DeterministicMDP:
    """The best routes if every move went as intended."""
    costs = world.true_costs if isinstance(world, Simulator) else world.network.costs
    return DeterministicMDP(Task(world.network, goal_node(world.network, goal)), costs)


def _aim(world: World, goal: Id, spec: MapSpec) -> Aim:
    if isinstance(world, Office) and not spec.tell_goal:
        return world.with_goal(goal), None
    return world, goal


def _place(network: Network, place: Any) -> Id:
    return find_place(network, place, "goal").node


def _refuse_unless(spec: Any, allowed: Any, what: str) -> None:
    """A key that would be ignored is an error."""
    for field in fields(spec):
        default = field.default_factory() if field.default_factory is not MISSING else field.default
        value = getattr(spec, field.name)
        if field.name not in allowed and (
            value is not None if default is None else value != default
        ):
            raise InputError(f"{field.name} does not apply to {what}.")

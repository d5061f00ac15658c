"""`learn`, `adapt` and `solve`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wayshift.core.errors import InputError
from wayshift.costs.model import CostModel
from wayshift.methods.accounts import with_effects
from wayshift.methods.announcements import reopening_notes, with_changes_kept
from wayshift.methods.base import Method
from wayshift.methods.measures import known_truth
from wayshift.methods.request import Request
from wayshift.methods.run import Watcher
from wayshift.methods.source import Source
from wayshift.methods.table import make_method
from wayshift.methods.training import count_cut_off, train
from wayshift.network.ids import Id
from wayshift.network.matching import match, merge
from wayshift.network.network import Network
from wayshift.planning.demand import Demand
from wayshift.planning.mdp import Solution, StochasticMDP
from wayshift.planning.task import with_demand
from wayshift.router.router import Router
from wayshift.router.statistics import exact_outcomes
from wayshift.router.summary import Summary
from wayshift.router.units import rescaling_notes
from wayshift.worlds.base import World


def learn(
    world: World | Network,
    goal: Id | None = None,
    method: str | Method | None = None,
    steps: int | None = None,
    seed: int = 0,
    *,
    episodes: int | None = None,
    starts: str | None = None,
    origins: Iterable[Id] | None = None,
    demand: Demand | None = None,
    watchers: Sequence[Watcher] = (),
) -> Router:
    """Learn routes from a world's samples: for a `demand`, to a `goal`, or else for all pairs.

    `steps` and `episodes` are upper limits; with neither, the method stops by its own rule.
    `starts` is "chosen" (anywhere, and stop at once) or "demand" (whole trips from `origins`, by
    default all nodes); it defaults to "chosen" where the world can offer that. Given a network
    alone, the method rehearses on the nominal costs and takes no steps.
    """
    request = Request(make_method(method), steps, episodes, seed, starts, origins, watchers, demand)
    return train(world, _network_of(world), goal, [], request)


def adapt(
    router: Router | Sequence[Router],
    world: World | Network,
    method: str | Method | None = None,
    steps: int | None = None,
    seed: int = 0,
    *,
    goal: Id | None = None,
    episodes: int | None = None,
    starts: str | None = None,
    origins: Iterable[Id] | None = None,
    demand: Demand | None = None,
    watchers: Sequence[Watcher] = (),
) -> Router:
    """A new router for a changed world or goal. `router` is left as it was.

    The announced change is found by comparing the two networks. Given a network alone, it works
    from the router's own estimates and takes no steps. Of several routers, the first gives the
    goal, demand, beliefs and statistics, and the reuse methods draw on all. Otherwise as `learn`.
    """
    routers = list(router) if isinstance(router, Sequence) else [router]
    if not routers or not all(isinstance(each, Router) for each in routers):
        raise InputError("adapt takes a Router, or a list of them, before the world.")
    demand = routers[0].demand if demand is None and origins is None else demand
    request = Request(make_method(method), steps, episodes, seed, starts, origins, watchers, demand)
    sources = sources_of(routers, world)
    first, found = routers[0], sources[0].match
    if isinstance(world, World) and not world.announces:
        found = with_changes_kept(first, found, world)
        sources[0] = Source(first, found)
    if goal is None and not (isinstance(world, World) and world.ends_episodes):
        goal = first.goal
    new = train(world, found.network, goal, sources, request)
    first.share_topology(new)
    if not first.task.rewards and not new.task.rewards:
        summary = with_effects(first, new, found)
        notes = *rescaling_notes(first, new, found), *reopening_notes(found, _network_of(world))
        new.summary = replace(summary, unit=new.unit, notes=(*summary.notes, *notes))
    return new


def solve(
    world: World | Network, goal: Id | None = None, *, demand: Demand | None = None
) -> Router:
    """The exact optimum: on a network's nominal costs, or on the truth of a world that has one."""
    truth = known_truth(world, goal)
    task = with_demand(truth.task, demand)
    if task.rewards or isinstance(world, Network):
        belief = CostModel.of_map(task.network)
    else:
        belief = CostModel.certain(task.network, truth.costs, truth.slip)
    solution: Solution = truth.solution
    cut_off = count_cut_off(task, solution.value)
    summary = Summary("solve", "solved exactly", cut_off=cut_off)
    if isinstance(world, World):
        summary = replace(summary, gap=0.0, failed=0)
    if not task.rewards or not isinstance(truth, StochasticMDP):
        return Router(task, solution, belief, summary)
    q, outcomes = truth.action_values(solution.value), exact_outcomes(truth.outcomes)
    return Router(task, solution, belief, summary, q=q, outcomes=outcomes)


def sources_of(routers: Sequence[Router], world: World | Network) -> list[Source]:
    """The routers as seen from the world, with whatever only the first knew appended, closed."""
    network = _network_of(world)
    if isinstance(world, World):
        network = world.network_after([each.network for each in routers])
    found = merge(routers[0].network, network)
    others = [Source(each, match(each.network, found.network)) for each in routers[1:]]
    return [Source(routers[0], found), *others]


def _network_of(world: World | Network) -> Network:
    if not isinstance(world, World | Network):
        raise InputError(f"Expected a world or a network, not {type(world).__name__}.")
    return world if isinstance(world, Network) else world.network

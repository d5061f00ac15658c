"""Routes and summaries as the commands print them."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np

from wayshift.cli.console import note, say, say_json, say_rows
from wayshift.core.wording import counted, listed
from wayshift.geo.points import spell_point
from wayshift.network.ids import Id, spell
from wayshift.network.network import Network
from wayshift.reporting.map_geometry import street_names
from wayshift.router.effects import origin_effects
from wayshift.router.route import Route
from wayshift.router.router import Router
from wayshift.router.waiting import Wait

_FEW = 5


def print_route(route: Route, network: Network, as_json: bool, exact: bool = False) -> None:
    """An `exact` route has no interval, and needs no observations."""
    facts = {"cost": route.cost, "nodes": route.nodes, "edges": route.edges}
    facts |= _place_facts(route)
    trips = None if exact else [route.quantile(share) for share in (0.05, 0.95)]
    if as_json:
        more = {key: getattr(route, key) for key in ("interval", "unobserved", "depart", "arrive")}
        more |= {"range": trips, "unit": route.unit or None}
        more |= {"waits": [wait._asdict() for wait in route.waits] or None}
        say_json(facts if exact else facts | {k: v for k, v in more.items() if v is not None})
        return
    # An estimate has no more digits worth printing than this. A sum of known costs has all.
    varies = trips is not None and trips[1] - trips[0] > 1e-9 * route.cost
    cost = significant(route.cost, route.unit, 3 if varies else 10)
    if varies and route.interval[0] < route.interval[1]:
        cost += f" on average (90% sure that this mean is {_between(route.interval, route.unit)})"
    unseen = route.unobserved
    few = examples(_edge_names(network, unseen[:_FEW]), len(unseen))
    never = f"{len(unseen):,} of {counted(len(route.edges), 'edge')}{few}" if unseen else "none"
    say_rows(
        {
            "route": " to ".join(route.ends),
            "one trip": trips and varies and f"{_between(trips, route.unit)}, 9 times in 10",
            "cost": cost,
            "time": route.depart and f"{route.depart} to {route.arrive}",
            "waits": "; ".join(_wait_words(wait, route.unit, network) for wait in route.waits),
            "never observed": not exact and never,
            "streets": ", ".join(_streets(route, network)),
            "nodes": " ".join(map(spell, route.nodes)),
            "metres": " ".join(spell_point(network, point) for point in route.points or ()),
            "edges": not network.grid and " ".join(map(spell, route.edges)),
        }
    )


def _wait_words(wait: Wait, unit: str, network: Network) -> str:
    streets = street_names(network, network.edges.locate([wait.edge]))
    road = listed(streets) if streets else f"edge {spell(_edge_names(network, [wait.edge])[0])}"
    return f"{significant(wait.cost, unit, 3)} for {road} to open at {wait.until}"


def _place_facts(route: Route) -> dict[str, Any]:
    """Where a route runs, if that is more than its nodes say. Points are the network's [x, y]."""
    start, end = (place and place.point for place in (route.start, route.end))
    facts = {"start": start, "end": end, "shares": route.shares, "points": route.points}
    return {key: value for key, value in facts.items() if value is not None}


def print_summary(router: Router, as_json: bool, before: Router | None = None) -> None:
    """With the first few of the nodes and edges that it counts."""
    network, summary = router.network, router.summary
    stranded = np.flatnonzero(~router.task.alive[: len(network.nodes)] & ~network.node_closed)
    named = {"changed": network.edges.take(router.trace.changed[:_FEW]).tolist()}
    if before and summary.affected:
        found = origin_effects(before, router)
        named["affected"] = network.nodes.take(found.worst_first()[:_FEW]).tolist()
        named["newly_cut_off"] = network.nodes.take(np.flatnonzero(found.cut_off)[:_FEW]).tolist()
        stranded = stranded[np.argsort(~found.cut_off[stranded], kind="stable")]
    named["cut_off"] = network.nodes.take(stranded[:_FEW]).tolist()
    if as_json:
        say_json(summary_facts(router) | {"examples": named})
        return
    named["changed"] = _edge_names(network, named["changed"])
    counts = {key: getattr(summary, key) for key in named}
    few = {key: examples(ids, counts[key]) for key, ids in named.items()}
    if streets := street_names(network, router.trace.changed):
        few["changed"] += f" on {listed(streets)}"
    say_rows(summary.rows(**few))
    note("\n".join(summary.notes))


def print_solution(router: Router, as_json: bool) -> None:
    """What the optimal policy costs, over all origins."""
    if router.task.anywhere:
        _print_network(router, as_json)
        return
    network, costs = router.network, router.costs()
    if network.actions:
        _print_states(router, as_json)
        return
    stranded = np.flatnonzero(np.isinf(costs) & ~network.node_closed)
    costs = costs[router.task.origins]
    mean, most = (costs.mean(), costs.max()) if len(costs) else (0.0, 0.0)
    if as_json:
        facts = {"goal": router.goal, "origins": len(costs), "cut_off": len(stranded)}
        say_json(facts | {"mean_cost": mean, "highest_cost": most})
        return
    few = examples(network.nodes.take(stranded[:_FEW]).tolist(), len(stranded))
    say_rows(
        {
            "goal": spell(router.goal),
            "origins": f"{len(costs):,}",
            "mean cost": significant(mean, router.unit, 6),
            "highest cost": significant(most, router.unit, 6),
            "cut off": counted(len(stranded), "node") + few,
        }
    )


def summary_facts(router: Router) -> dict[str, Any]:
    return {"goal": router.goal} | asdict(router.summary)


def significant(cost: float, unit: str, digits: int) -> str:
    """To this many significant digits, but with every whole one."""
    digits = max(digits, len(f"{cost:.0f}")) if cost < 1e15 else digits
    return f"{cost:.{digits}g} {unit}".strip()


def _between(bounds: Sequence[float], unit: str) -> str:
    return f"{significant(bounds[0], '', 3)} to {significant(bounds[1], unit, 3)}"


def examples(ids: Sequence[Id], total: int | None = None) -> str:
    """The first few of `total` ids, in brackets."""
    more = " ..." * ((total or len(ids)) > min(len(ids), _FEW))
    return f" ({' '.join(map(spell, ids[:_FEW]))}{more})" if ids else ""


def _print_network(router: Router, as_json: bool) -> None:
    nodes = int(np.count_nonzero(~router.network.node_closed))
    if as_json:
        say_json({"goal": None, "origins": nodes})
    else:
        say_rows({"goal": f"none: it routes between any of {counted(nodes, 'node')}"})


def _print_states(router: Router, as_json: bool) -> None:
    policy = router.policy()
    values = router.solution.value[router.network.nodes.locate(policy)].tolist()
    if as_json:
        say_json({"states": list(policy), "actions": list(policy.values()), "values": values})
        return
    rows = zip(policy.items(), values, strict=True)
    say("state\taction\tvalue")
    say("\n".join(f"{spell(state)}\t{action}\t{value:.6g}" for (state, action), value in rows))


def _edge_names(network: Network, edges: list[Id]) -> list[Id]:
    """An edge that only has a number of our making is known as FROM:TO, or as STATE:ACTION."""
    if network.named_edges:
        return edges
    at, nodes = network.edges.locate(edges), network.nodes
    if actions := network.actions:
        pairs = zip(nodes.take(network.tail[at]), at % len(actions), strict=True)
        return [f"{spell(state)}:{actions[action]}" for state, action in pairs]
    ends = zip(nodes.take(network.tail[at]), nodes.take(network.head[at]), strict=True)
    return [f"{spell(tail)}:{spell(head)}" for tail, head in ends]


def _streets(route: Route, network: Network) -> list[str]:
    if (names := network.details.get("name")) is None:
        return []
    passed = (name for edge in network.edges.locate(route.edges) for name in names[edge].tolist())
    return [str(name) for name, _ in groupby(filter(None, passed))]

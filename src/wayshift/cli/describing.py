"""What `info` prints."""

from typing import Any

from wayshift.cli.console import say, say_json, say_rows
from wayshift.cli.printing import examples, significant, summary_facts
from wayshift.core.wording import counted
from wayshift.network.ids import spell
from wayshift.network.network import Network
from wayshift.network.summary import NetworkSummary, summarise
from wayshift.router.router import Router


def print_description(network: Network, router: Router | None, as_json: bool) -> None:
    about, counts = network.about, None if network.actions else summarise(network)
    if as_json:
        facts = {"nodes": len(network.nodes), "edges": len(network.edges)} | vars(about)
        facts |= {"grid": network.grid and vars(network.grid)} | (vars(counts) if counts else {})
        say_json(facts | ({"model": summary_facts(router)} if router else {}))
        return
    rows: dict[str, Any] = {"name": about.name}
    if counts:
        rows |= _map_rows(network, counts)
    else:
        rows |= {
            "states": f"{(~network.node_closed).sum():,}",
            "actions": len(network.actions or ()),
        }
    rows["goal"] = spell(router.goal) if router and router.goal is not None else about.goal
    if router:
        rows |= router.summary.rows()
        rows["learnt costs in"] = router.unit != about.unit and router.unit
        rows["observed"] = counted(int((router.statistics.count > 0).sum()), "edge")
    say_rows(rows | {"credit": about.credit})
    for sentence in (*about.notes, *(router.summary.notes if router else ())):
        say(sentence)


def _map_rows(network: Network, counts: NetworkSummary) -> dict[str, Any]:
    grid, nodes, edges = network.grid, network.nodes, network.edges
    low, middle, high = (significant(cost, network.about.unit, 6) for cost in counts.costs)
    closed = f"{counted(counts.closed_nodes, 'node')}, {counted(counts.closed_edges, 'edge')}"
    apart = counted(counts.outside, "node") + examples(counts.some_outside, counts.outside)
    return {
        "grid": grid and f"{grid.width}x{grid.height} cells, {grid.moves} moves",
        "nodes": f"{len(nodes):,}{examples(nodes.take(slice(3)).tolist(), len(nodes))}",
        "edges": f"{len(edges):,}{examples(edges.take(slice(3)).tolist(), len(edges))}",
        "closed": (counts.closed_nodes or counts.closed_edges) and closed,
        "costs": f"{low} to {high}, median {middle}",
        "zero costs": counts.free_edges and counted(counts.free_edges, "edge"),
        "banned turns": counts.banned_turns and f"{counts.banned_turns:,}",
        "zones": counts.zones and f"{counts.zones:,}",
        "connected": f"all but {apart}" if counts.outside else "every node reaches every other",
        "coordinates": _extent(network, counts),
    }


def _extent(network: Network, counts: NetworkSummary) -> str:
    if not counts.bounds:
        return "none"
    west, south, east, north = (f"{side:.8g}" for side in counts.bounds)
    if network.about.geographic:
        return f"latitude {south} to {north}, longitude {west} to {east}"
    return f"x {west} to {east}, y {south} to {north}"

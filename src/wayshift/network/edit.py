"""A change as it falls on one network: in positions, and on the twins of its edges too."""

from dataclasses import dataclass

from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_COST
from wayshift.network.change import Change
from wayshift.network.checks import checked_costs
from wayshift.network.ids import Ids, spell
from wayshift.network.parts import NetworkParts
from wayshift.network.windows import announced


@dataclass(slots=True)
class Edit:
    """A `Change` in positions."""

    close_edges: list[int]
    open_edges: list[int]
    close_nodes: list[int]
    open_nodes: list[int]
    cost_edges: list[int]
    costs: list[float]
    windows: dict[int, list[str]] | None = None


def resolve(network: NetworkParts, change: Change) -> Edit:
    """A change in positions rather than ids, checked whole before anything is altered."""
    edges, costs = network.edges, change.set_costs
    edit = Edit(
        [edges.index(edge, "edge") for edge in change.close_edges],
        [edges.index(edge, "edge") for edge in change.open_edges],
        [network.node(node) for node in change.close_nodes],
        [network.node(node) for node in change.open_nodes],
        [edges.index(edge, "edge") for edge in costs],
        list(costs.values()),
    )
    if costs and not all(type(c) in (int, float) and 0 <= c <= MAX_COST for c in edit.costs):
        edit.costs = checked_costs(edit.costs, Ids.of(costs)).tolist()
    if twins := network.twins:
        edit.close_edges = [at for edge in edit.close_edges for at in twins.get(edge, [edge])]
        edit.open_edges = [at for edge in edit.open_edges for at in twins.get(edge, [edge])]
        priced = zip(edit.cost_edges, edit.costs, strict=True)
        new = {
            at: max(cost + float(network.costs[at] - network.costs[edge]), 0.0)  # a U-turn's time
            for edge, cost in priced
            for at in twins.get(edge, [edge])
        }
        edit.cost_edges, edit.costs = list(new), list(new.values())
    for name, window in change.close_during:
        edit.windows, edge = edit.windows or {}, edges.index(name, "edge")
        for at in twins.get(edge, [edge]):
            edit.windows.setdefault(at, []).append(announced(window))
    for what, ids, closing, opening in (
        ("edge", edges, edit.close_edges, edit.open_edges),
        ("node", network.nodes, edit.close_nodes, edit.open_nodes),
    ):
        if opening and (both := set(closing).intersection(opening)):
            raise InputError(f"The change both closes and opens {what} {spell(ids[min(both)])}.")
    return edit

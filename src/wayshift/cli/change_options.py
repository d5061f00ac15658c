"""The options that announce a change."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from wayshift.cli.console import note
from wayshift.cli.options import At, option, place_at
from wayshift.core.errors import InputError

if TYPE_CHECKING:
    from wayshift.network.change import Change
    from wayshift.network.network import Network

_option = partial(option, "The change (each may be repeated)")
_Texts = list[str] | None
_Files = list[Path] | None


@dataclass(frozen=True)
class ChangeOptions:
    change: Annotated[
        _Files, _option("FILE", "Closures, openings and costs: a table, GeoJSON or a ROS mask.")
    ] = None
    mask: Annotated[
        str | None, _option("keepout|speed", "What a ROS mask is for, if its file does not say.")
    ] = None
    close_edge: Annotated[_Texts, _option("ID", "Close an edge.")] = None
    close_node: Annotated[_Texts, _option("PLACE", "Close a node or a cell.")] = None
    close_pair: Annotated[_Texts, _option("FROM:TO", "Close every edge from FROM to TO.")] = None
    close_way: Annotated[_Texts, _option("ID", "Close an OpenStreetMap way.")] = None
    close_street: Annotated[_Texts, _option("NAME", "Close a street.")] = None
    close_area: Annotated[_Files, _option("FILE", "Close what GeoJSON shapes select.")] = None
    open_edge: Annotated[_Texts, _option("ID", "Open an edge.")] = None
    open_node: Annotated[_Texts, _option("PLACE", "Open a node, or any wall cell.")] = None
    open_pair: Annotated[_Texts, _option("FROM:TO", "Open every edge from FROM to TO.")] = None
    open_way: Annotated[_Texts, _option("ID", "Open an OpenStreetMap way.")] = None
    open_street: Annotated[_Texts, _option("NAME", "Open a street.")] = None
    open_area: Annotated[_Files, _option("FILE", "Open what GeoJSON shapes select.")] = None
    set_cost: Annotated[_Texts, _option("ID=COST", "Give an edge a new nominal cost.")] = None
    at: At = None

    def applied(self, network: "Network", encoding: str | None) -> "Network":
        """The network after each change file in turn, and then the other options."""
        from wayshift.formats.changes.read import read_areas, read_change
        from wayshift.formats.changes.selections import selected

        if self.mask and not self.change:
            raise InputError("--mask needs --change with a ROS mask.")
        network = network if self.at is None else network.at(self.at)
        for path in self.change or ():
            change = read_change(path, network, encoding=encoding, mask=self.mask)
            network = _announced(network, change)
        for action, paths in ("close", self.close_area), ("open", self.open_area):
            for path in paths or ():
                network = _announced(network, read_areas(path, network, action))
        opening = self._named(network, "open")
        change = replace(
            self._named(network, "close"),
            open_edges=opening.open_edges,
            open_nodes=opening.open_nodes,
            set_costs=dict(map(_priced, self.set_cost or ())),
        )
        if not change:
            return network
        after = network.apply(change)  # first, since it refuses unknown ids
        note(" ".join([f"The change {selected(change, network)}.", *change.notes]))
        return after

    def _named(self, network: "Network", action: str) -> "Change":
        from wayshift.geo.select import find_change

        def typed(kind: str) -> list[Any]:
            return getattr(self, f"{action}_{kind}") or []

        return find_change(
            network,
            action,
            edges=typed("edge"),
            nodes=[_node_or_wall(network, place) for place in typed("node")],
            pairs=[_ends(network, pair) for pair in typed("pair")],
            ways=typed("way"),
            streets=typed("street"),
        )


def _announced(network: "Network", change: "Change") -> "Network":
    after = network.apply(change)
    note(" ".join(change.notes))
    return after


def _node_or_wall(network: "Network", place: str) -> Any:
    return (
        place if network.grid and network.nodes.parse(place) else place_at(network, place, "node")
    )


def _ends(network: "Network", pair: str) -> list[Any]:
    """Ids may hold colons themselves, so prefer the split that leaves two known nodes."""
    mark = "," if ":" not in pair and pair.count(",") == 1 and not network.grid else ":"
    splits = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == mark]
    if not splits:
        raise InputError(f"A pair is two places with a colon between them, not {pair!r}.")
    ends = max(splits, key=lambda split: sum(network.nodes.find(end) >= 0 for end in split))
    return [place_at(network, end, "node") for end in ends]


def _priced(item: str) -> tuple[str, float]:
    edge, _, cost = item.rpartition("=")
    try:
        if edge:
            return edge, float(cost)
    except ValueError:
        pass
    raise InputError(f"--set-cost takes an edge id and a number, as in 17=4.5, not {item!r}.")

"""MATSim networks. Links are directed, in metres and metres a second."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wayshift.core.errors import InputError
from wayshift.formats.markup import Attributes, walk
from wayshift.formats.networks.gmns import TOP_SPEEDS
from wayshift.formats.source import counted, shown
from wayshift.network.assemble import assemble, written_ids
from wayshift.network.forbidden import forbid
from wayshift.network.network import Network
from wayshift.network.parts import About
from wayshift.network.projection import placed
from wayshift.network.twins import with_twins

_LONGEST_RUN = 50


@dataclass
class _Links:
    """What the elements say of the links that one mode may use."""

    mode: str
    points: dict[str, tuple[float, float]] = field(default_factory=dict)
    nodes: dict[str, int] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)
    left_out: int = 0
    crs: str = ""
    link: str = ""  # whose attributes are being read
    restrictions: dict[str, str] = field(default_factory=dict)  # by link: JSON
    attribute: str = ""  # whose text is being read

    def start(self, tag: str, attributes: Attributes) -> None:
        self.attribute = attributes.get("name", "") if tag == "attribute" else ""
        if tag == "node":
            self.points[attributes["id"]] = (float(attributes["x"]), float(attributes["y"]))
        elif tag == "link":
            self.link = attributes["id"]
            self._link(attributes)

    def text(self, text: str) -> None:
        if self.attribute == "coordinateReferenceSystem":
            self.crs += text.strip()
        elif self.attribute == "disallowedNextLinks":
            self.restrictions[self.link] = self.restrictions.get(self.link, "") + text

    def _link(self, link: Attributes) -> None:
        speed = min(float(link["freespeed"]), TOP_SPEEDS.get(self.mode, np.inf))
        if self.mode not in link.get("modes", "car").replace(",", " ").split() or speed <= 0:
            self.left_out += 1
            return
        for node in (link["from"], link["to"]):
            if node not in self.points:
                raise InputError(f"there is no node {shown(node)}")
            self.ends.append(self.nodes.setdefault(node, len(self.nodes)))
        self.ids.append(link["id"])
        self.costs.append(float(link["length"]) / speed)


def read_matsim(path: Path, *, vehicle: str = "car") -> Network:
    """Costs are seconds at `freespeed`, on the links whose `modes` hold `vehicle`."""
    links = _Links(vehicle)
    walk(path, "network", links.start, text=links.text)
    if not links.ids:
        raise InputError(f"no link is open to the mode {vehicle}.")
    notes = (
        f"Costs are seconds at freespeed for the mode {vehicle}.",
        *counted((links.left_out, "Links closed to that mode, left out: {}.")),
    )
    tail, head = np.array(links.ends).reshape(-1, 2).T
    xy = np.array([links.points[node] for node in links.nodes])
    xy[~(np.abs(xy) < 1e15)] = np.nan
    nodes, edges = written_ids(links.nodes, "node"), written_ids(links.ids, "edge")
    about = About(unit="s", notes=notes)
    network = assemble(Network, nodes, tail, head, links.costs, edges, xy=xy, about=about)
    return placed(_restricted(network, links), links.crs)


def _restricted(network: Network, links: _Links) -> Network:
    """A link may list, for each mode, runs of links that must not follow it."""
    at, runs = {link: number for number, link in enumerate(links.ids)}, []
    for link, text in links.restrictions.items():
        try:
            named = [(link, *run) for run in json.loads(text).get(links.mode, ())]
            runs += [tuple(at[each] for each in run) for run in named if set(run) <= at.keys()]
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"link {shown(link)}: disallowedNextLinks cannot be read.") from error
    for run in runs:
        joined = np.array_equal(network.head[list(run[:-1])], network.tail[list(run[1:])])
        if not (joined and 2 <= len(run) <= _LONGEST_RUN):
            raise InputError(
                f"link {shown(links.ids[run[0]])}: disallowedNextLinks must list links that join "
                f"up, fewer than {_LONGEST_RUN} in a row."
            )
    twins, banned = forbid(runs, network.tail, network.head, len(network.nodes))
    turns = np.unique(np.array(banned, np.uint32).reshape(-1, 2), axis=0)
    return replace(with_twins(network, np.array([run[-1] for run in twins], int)), banned=turns)

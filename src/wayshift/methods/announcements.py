"""What a new network announces to a router, and what a log's network does not."""

import numpy as np

from wayshift.core.wording import counted
from wayshift.network.ids import spell
from wayshift.network.matching import Match, carry, forward
from wayshift.network.network import Network
from wayshift.network.timetable import listed_windows, with_windows
from wayshift.network.windows import is_announced
from wayshift.router.router import Router
from wayshift.worlds.base import World

_EXAMPLES = 3


def with_changes_kept(router: Router, found: Match, world: World) -> Match:
    """A log undoes no closure and no new cost that the router was told of, though its network may
    be older than they are. Changes applied to the log itself still count."""
    old, new = found.old, found.network
    mapped = carry(router.belief.mapped, found.edges, np.nan)
    costs = np.where(new.costs == mapped, carry(old.costs, found.edges, 0), new.costs)
    moved = forward(found.edges, len(old.edges))
    announced = {
        int(moved[edge]): list(filter(is_announced, windows))
        for edge, windows in listed_windows(old).items()
        if moved[edge] >= 0
    }
    timed = with_windows(new, announced)
    network = new.restated(
        details=timed.details,
        about=timed.about,
        costs=costs,
        edge_closed=new.edge_closed | carry(old.edge_closed, found.edges, False),
        node_closed=new.node_closed | carry(old.node_closed, found.nodes, False),
    )
    return Match(
        old, network.apply(world.applied) if world.applied else network, found.nodes, found.edges
    )


def reopening_notes(found: Match, offered: Network) -> list[str]:
    """Of the edges that were closed: those now open, and those kept closed though `offered` has
    them open."""
    network = found.network
    closed = ~carry(found.old.usable, found.edges, True)
    kept = np.pad(offered.usable, (0, len(closed) - len(offered.usable))) & ~network.usable
    notes = []
    if (reopened := closed & network.usable).any():
        notes.append(f"Reopened {_listed(network, np.flatnonzero(reopened))}.")
    if kept.any():
        notes.append(
            f"A log lifts no closure, so it kept closed {_listed(network, np.flatnonzero(kept))}. "
            "To reopen a road, adapt on the network."
        )
    return notes


def _listed(network: Network, edges: np.ndarray) -> str:
    def named(edge: int) -> str:
        ends = (spell(network.nodes[int(end[edge])]) for end in (network.tail, network.head))
        names = network.details["name"][edge].tolist() if "name" in network.details else []
        return " to ".join(ends) + "".join(f" ({name})" for name in names[:1] if name)

    more = " ..." * (len(edges) > _EXAMPLES)
    return f"{counted(len(edges), 'edge')}: {'; '.join(map(named, edges[:_EXAMPLES]))}{more}"

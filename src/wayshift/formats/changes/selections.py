"""Saying what a change selected."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from wayshift.core.wording import counted
from wayshift.network.change import Change
from wayshift.network.ids import spell
from wayshift.network.network import Network

_EXAMPLES = 4


def selected(change: Change, before: Network) -> str:
    """A line on what a change does, by street where the network has names."""
    timed = list(dict.fromkeys(edge for edge, _ in change.close_during))
    parts = [
        f"{verb} {_listed(before, list(ids), noun)}"
        for verb, ids, noun in (
            ("closes", change.close_edges, "edge"),
            ("closes", change.close_nodes, "node"),
            ("opens", change.open_edges, "edge"),
            ("opens", change.open_nodes, "node"),
            ("sets the cost of", change.set_costs, "edge"),
            ("sets times of closure for", timed, "edge"),
        )
        if ids
    ]
    if timed:
        after = before.apply(change)
        shut = int(after.shut[0][after.edges.locate(timed)].sum())
        when = f"at {after.moment:%Y-%m-%d %H:%M}" if after.moment else "now"
        parts[-1] += f", of which {shut:,} closed {when}"
    return "; ".join(parts) or "lists no change"


def _listed(network: Network, ids: list[Any], noun: str) -> str:
    labels: Iterable[str] = map(spell, ids)
    if noun == "edge" and (names := network.details.get("name")) is not None:
        rows = [names[network.edges.find(edge)].tolist() for edge in ids]
        # An edge that runs on into another street goes by the name that most of these have.
        uses = Counter(name for row in rows for name in row)
        main = ([n for n in row if uses[n] == max(map(uses.__getitem__, row))] for row in rows)
        labels = (" / ".join(row) or label for row, label in zip(main, labels, strict=True))
    distinct = list(dict.fromkeys(labels))
    between = "; " if any("," in label for label in distinct[:_EXAMPLES]) else ", "
    shown = between.join(distinct[:_EXAMPLES] + ["..."] * (len(distinct) > _EXAMPLES))
    return f"{counted(len(ids), noun)} ({shown})"

"""Building a network from positions, for readers that have already numbered their nodes."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wayshift.errors import InputError
from wayshift.kernels.arrays import Floats, Ints
from wayshift.network.checks import checked_costs
from wayshift.network.ids import TEXT, Ids, spell
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged

OSM_CREDIT = "© OpenStreetMap contributors"


def assemble(
    nodes: Ids, tail: Ints, head: Ints, costs: Any, edges: Ids | None = None, **fields: Any
) -> Network:
    """A network with nothing closed. The ids must be distinct and the positions in range.

    `fields` are further fields of `Network`.
    """
    if not len(tail):
        raise InputError("There are no edges to route on.")
    named, edges = edges is not None, Ids.numbered(len(tail)) if edges is None else edges
    banned = np.array(fields.pop("banned", ()), np.uint32).reshape(-1, 2)
    blank: dict[str, Any] = {
        "edge_closed": np.zeros(len(edges), bool),
        "node_closed": np.zeros(len(nodes), bool),
        "zones": np.zeros(len(nodes), bool),
        "banned": np.unique(banned, axis=0),
        "named_edges": named,
    }
    tail, head = np.array(tail, np.uint32), np.array(head, np.uint32)
    return Network(nodes, edges, tail, head, checked_costs(costs, edges), **(blank | fields))


def written_ids(texts: Iterable[str], what: str) -> Ids:
    """Distinct ids read as text: int64 if every one is a plain integer."""
    ids = Ids(np.array(list(texts), TEXT))
    try:
        numbers = ids.values.astype(np.int64)
        ids = Ids(numbers) if np.array_equal(numbers.astype(TEXT), ids.values) else ids
    except (ValueError, OverflowError):
        pass
    if (again := ids.repeated()) >= 0:
        raise InputError(f"The {what} id {spell(ids[again])} appears more than once.")
    return ids


def labels(values: Any) -> Ragged:
    """One text an edge as a detail; an empty text leaves its row empty."""
    text = np.asarray(values, TEXT)
    return Ragged.of(text != "", text[text != ""])


def looks_geographic(xy: Floats) -> bool:
    """Whether coordinates of no stated system are degrees: in range, finely given, and local.

    A sketch in a unit square or a warehouse in metres starts near zero; no road network does.
    """
    known = xy[np.isfinite(xy).all(axis=1)]
    if not len(known) or (np.abs(known) > (180, 90)).any():
        return False
    extent, distance = np.ptp(known, axis=0).max(), np.abs(known).min(axis=0).max()
    return bool(distance > max(4, 2 * extent) and (np.round(known, 2) != known).mean() > 0.5)

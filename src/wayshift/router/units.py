"""Comparing the costs of two routers that count in different units."""

import numpy as np

from wayshift.core.units import conversion
from wayshift.network.matching import Match, carry
from wayshift.router.router import Router


def unit_ratio(before: Router, after: Router, found: Match) -> float:
    """How many of the later router's units make one of the earlier router's.

    If the units do not convert, as when a map in metres meets its first trip log, it is the median
    ratio of the two routers' edge costs: the map's lengths count as driven at the typical speed.
    """
    if not is_rescaled(before, after):
        return conversion(before.unit, after.unit) or 1.0
    new = after.belief.mean
    old = carry(before.belief.mean, found.edges, 0)[: len(new)]
    priced = (old > 0) & (new > 0)
    return float(np.median(new[priced] / old[priced])) if priced.any() else 1.0


def is_rescaled(before: Router, after: Router) -> bool:
    """Whether the units differ and do not convert. Samples of no stated unit are taken to agree."""
    if not after.unit or (not before.unit and before.belief.samples):
        return False
    return conversion(before.unit, after.unit) is None


def rescaling_notes(before: Router, after: Router, found: Match) -> list[str]:
    if not is_rescaled(before, after):
        return []
    return [
        f"The earlier costs were in {before.unit or 'no stated unit'}. To compare them, each "
        f"{before.unit or 'unit'} counts as {unit_ratio(before, after, found):.3g} {after.unit}, "
        "the median ratio over the edges."
    ]

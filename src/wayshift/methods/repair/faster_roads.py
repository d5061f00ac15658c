"""Looking for a road that has become faster, and following it to its ends."""

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.costs.sampling import Posterior
from wayshift.costs.scales import Scales
from wayshift.methods.repair.information import STRETCH

_GOES_ON, _TURNS = 0.95, 0.85  # of the promise: what is kept straight on, and round a corner
_THINNING = 8  # about one edge in this many is asked
_GOLDEN = 0.382  # steps of this size round a circle leave the most even gaps


def thinning(scales: Scales, random: np.random.Generator) -> Floats:
    """By edge: a weight that is large only here and there along each road.

    One probe speaks for a stretch of road. A trip has no such choice, and drives all of it.
    """
    road, place = scales.roads
    return np.asarray(((random.random(road.max() + 1)[road] + place * _GOLDEN) % 1) ** _THINNING)


def open_ends(posterior: Posterior) -> Ints:
    """The unseen edges on which it may go on. Where every cost has moved, there is no such road."""
    update = posterior.update
    ends = update.moves.beside[1] & (not update.shared.drift)
    ends[update.batch.edges] = False
    return np.flatnonzero(ends)


def promise(posterior: Posterior, ends: Ints) -> Floats:
    """By edge, from 0 to 1: how far to hope that the road goes on there."""
    hope = np.zeros(len(posterior.mean))
    if not len(ends):
        return hope
    scales, unseen = posterior.before.scales, np.ones(len(hope), bool)
    unseen[posterior.update.batch.edges] = False
    network, first = scales.network, np.flatnonzero(scales.onward >= 0)
    for way in (1, -1):
        near, far = (network.tail, network.head)[::way]
        before, after = (first, scales.onward[first])[::way]
        reached = np.zeros(len(hope))
        reached[ends] = 1.0
        for _ in range(STRETCH):
            at_node = np.zeros(len(network.nodes))
            np.maximum.at(at_node, far[reached > 0], reached[reached > 0])
            onward = _TURNS * at_node[near]
            onward[after] = np.maximum(onward[after], _GOES_ON * reached[before])
            reached = np.maximum(reached, onward * unseen)
        hope = np.maximum(hope, reached)
    return hope * posterior.before.prior.faster_share

"""The penalty of each turn: by its angle, and by how seldom the fleet has been seen to take it.

Route choice is a Markov chain over edges, with a Dirichlet prior. Its counts come from the paths
matched so far, so a trip that could have used either of two roads follows the trips that could not.
"""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, spans
from wayshift.geo.matching.model import MatchingPrior
from wayshift.geo.matching.roads import RoadGeometry

_REVERSAL = -0.98  # the cosine of the gentlest U-turn


def turn_penalties(roads: RoadGeometry, usable: Flags, prior: MatchingPrior) -> Floats:
    """By turn of the roads, before any path is known."""
    choices = np.diff(roads.turn_first)
    cosine = (np.repeat(roads.arriving, choices) * roads.leaving.conj()[roads.turn]).real
    penalty = np.where(cosine < _REVERSAL, prior.u_turn, prior.turn * np.maximum(1 - cosine, 0))
    penalty += np.repeat(prior.junction * np.log(np.maximum(choices, 1)), choices)
    return penalty + np.where(usable, 0, prior.closed)[roads.turn]


class TurnPreferences:
    """`penalty` starts as `fixed`, and `count` alters it in place."""

    def __init__(self, roads: RoadGeometry, fixed: Floats, prior: MatchingPrior) -> None:
        self._roads, self._fixed, self._prior = roads, fixed, prior
        self._seen, self.penalty = np.zeros(len(fixed)), fixed.copy()

    def count(self, before: Ints, after: Ints, pinged: Flags) -> None:
        """Note that each edge of `before` was followed by that of `after`, perhaps `pinged` on.

        A turn that was only guessed counts for less, or an early guess would confirm itself.
        """
        roads, prior = self._roads, self._prior
        owner, turn = spans(roads.turn_first, before)
        taken = roads.turn[turn] == after[owner]
        np.add.at(self._seen, turn[taken], np.where(pinged, 1.0, prior.guessed)[owner[taken]])
        owner, turn = spans(roads.turn_first, np.unique(before))
        choices, seen = np.bincount(owner)[owner], self._seen[turn]
        chance = (seen + prior.trips / choices) / (np.bincount(owner, seen)[owner] + prior.trips)
        chance += prior.novelty * (1 / choices - chance)
        likeliest = np.zeros(len(before))
        np.maximum.at(likeliest, owner, chance)
        self.penalty[turn] = self._fixed[turn] + np.log(likeliest[owner] / chance)

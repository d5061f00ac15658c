"""The penalty of each turn: by its angle, and by how seldom the fleet has been seen to take it.

Route choice is a Markov chain over edges, with a Dirichlet prior. Its counts come from the paths
matched so far, so a trip that could have used either of two roads follows the trips that could not.
"""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, spans
from wayshift.geo.matching.model import Prior
from wayshift.geo.matching.roads import Roads

_REVERSAL = -0.98  # the cosine of the gentlest U-turn


class Turns:
    """`penalty` is by turn of the roads. `count` alters it in place."""

    def __init__(self, roads: Roads, usable: Flags, prior: Prior) -> None:
        self._roads, self._prior = roads, prior
        choices = np.diff(roads.turn_first)
        arriving = np.repeat(roads.arriving, choices)
        cosine = (arriving * roads.leaving[roads.turn].conj()).real
        angle = np.where(cosine < _REVERSAL, prior.u_turn, prior.turn * np.maximum(1 - cosine, 0))
        self._fixed: Floats = angle + np.where(usable[roads.turn], 0, prior.closed)
        self._fixed += prior.junction * np.log(np.repeat(choices, choices))
        self._seen = np.zeros(len(roads.turn))
        self.penalty = self._fixed.copy()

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

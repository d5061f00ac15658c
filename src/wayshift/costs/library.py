"""Earlier situations of the network, so that one which returns is known from a few samples.

A change of many edges leaves the whole network's levels behind. A change of a few leaves only
theirs, so that several jams can come and go each in its own time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints, Reals
from wayshift.costs.edge_update import NOTABLE
from wayshift.costs.known import Evidence
from wayshift.costs.regions import density
from wayshift.costs.state import FREE, States, log_cost
from wayshift.network.matching import forward

_WHOLE, _PARTIAL = 5, 20  # situations that are kept of each kind
_RETURN_ODDS = 0.5  # that one of them has come back, against the present one or a new one
_ALONE, _ALONE_VARIANCE = 0.03, 1.2**2  # the chance that an edge is at neither level; its spread
_FEW = 0.05  # of the edges


class Situation(NamedTuple):
    """By edge of `edges`: the log of its mean cost over its nominal one, and its variance."""

    edges: Ints  # in rising order
    level: Reals
    variance: Reals

    @classmethod
    def of(cls, states: States, nominal: Floats) -> "Situation":
        level = states["level"] + states["noise"] / 2 - log_cost(nominal)
        edges = np.arange(len(states), dtype=np.int32)
        return cls(edges, level.astype(np.float32), states["level_variance"].copy())

    def take(self, places: Ints) -> "Situation":
        return Situation(*(part[places] for part in self))

    def left_behind(self, present: "Situation") -> "Situation | None":
        """What is worth keeping of a whole situation, once another has taken its place."""
        apart = np.abs(self.level - present.level)
        clear = apart > np.maximum(NOTABLE, 3 * np.sqrt(self.variance + present.variance))
        if not clear.any():
            return None
        return self if np.mean(apart > NOTABLE / 2) > _FEW else self.take(np.flatnonzero(clear))

    def log_bayes_factor(self, present: "Situation", evidence: Evidence, nominal: Floats) -> float:
        """For this situation's being back, against the present one."""
        places = np.minimum(self.edges.searchsorted(evidence.edges), len(self.edges) - 1)
        ours = self.edges[places] == evidence.edges
        edges, error = evidence.edges[ours], evidence.variance[ours] + 1e-12

        def log_likelihood(situation: Situation) -> float:
            miss = evidence.y[ours] - log_cost(nominal[edges]) - situation.level
            same = density(miss, error + situation.variance)
            return float(np.log(same + _ALONE * density(miss, _ALONE_VARIANCE) + 1e-30).sum())

        return log_likelihood(self.take(places[ours])) - log_likelihood(present.take(edges))

    def states(self, present: States, nominal: Floats) -> States:
        """The present states, with this situation's levels. In a partial one, each edge may
        also go back by itself."""
        edges, level, variance = self.take(np.flatnonzero(present["level"][self.edges] > FREE + 20))
        now, states = Situation.of(present, nominal).take(edges), present.copy()
        states["level"][edges] += level - now.level
        states["level_variance"][edges] = variance
        for name in ("short", "long", "lasting", "shared", "previous_variance"):
            states[name][edges] = 0.0
        if len(self.edges) < len(states):
            moved = edges[np.abs(level - now.level) > NOTABLE]
            states["previous"][moved] = present["level"][moved]
            states["previous_variance"][moved] = present["level_variance"][moved] + 1e-30
            still = np.setdiff1d(edges, moved)
            states[still] = present[still]
        return states


@dataclass(frozen=True, eq=False)
class Library:
    situations: tuple[Situation, ...] = ()  # the oldest first

    def recognise(self, present: Situation, evidence: Evidence, nominal: Floats) -> int | None:
        """The likeliest situation, or None if that is the present one."""
        prior = np.log(_RETURN_ODDS / max(len(self.situations), 1))
        odds = [
            prior + each.log_bayes_factor(present, evidence, nominal) for each in self.situations
        ]
        best = int(np.argmax([0.0, *odds]))
        return best - 1 if best else None

    def after(self, left: Situation, recalled: int | None, present: Situation) -> "Library":
        """Once the network has gone from one situation to another. Of too many partial ones the
        oldest is dropped, and of too many whole ones that which is most like a newer one."""
        kept = [each for at, each in enumerate(self.situations) if at != recalled]
        kept += filter(None, [left.left_behind(present)])
        whole = [each for each in kept if len(each.edges) == len(present.edges)]
        partial = [each for each in kept if len(each.edges) < len(present.edges)]
        if len(whole) > _WHOLE:
            apart = [
                min(
                    float(((each.level - newer.level) ** 2).sum())
                    for newer in (*whole[at + 1 :], present)
                )
                for at, each in enumerate(whole)
            ]
            del whole[int(np.argmin(apart))]
        return Library((*whole, *partial[-_PARTIAL:]))

    def carried(self, edges: Ints, before: int, present: Situation) -> "Library":
        """On a network whose edge i was our edges[i], of `before`. A new edge is as at present."""
        situations = []
        for each in self.situations:
            places = np.where(edges < 0, -1, forward(each.edges, before)[edges])
            parts = (
                np.where(places < 0, new, old[places])
                for old, new in zip(each[1:], present[1:], strict=True)
            )
            kept = np.flatnonzero((places >= 0) | (len(each.edges) == before))
            situations += [Situation(present.edges, *parts).take(kept)] * bool(len(kept))
        return Library(tuple(situations))

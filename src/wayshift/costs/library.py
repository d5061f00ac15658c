"""Earlier situations of the network, so that one which returns is known from a few samples."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats, Ints, Reals
from wayshift.costs.batch import NOTABLE
from wayshift.costs.shared import Evidence, density
from wayshift.costs.state import FREE, States, log_cost

_SIZE = 5  # situations
_RETURN_ODDS = 0.5  # that one of them has come back, against the present one or a new one
_ALONE, _ALONE_VARIANCE = 0.03, 1.2**2  # the chance that an edge is at neither level; its spread
_FEW = 0.05  # of the edges: if no more differ, each may also return by itself


class Situation(NamedTuple):
    """By edge: the log of its mean cost over its nominal one, and the variance of that."""

    level: Reals
    variance: Reals

    @classmethod
    def of(cls, states: States, nominal: Floats) -> "Situation":
        level = states["level"] + states["noise"] / 2 - log_cost(nominal)
        return cls(level.astype(np.float32), states["level_variance"].copy())

    def differs(self, other: "Situation") -> Ints:
        """The edges that are clearly at another level."""
        apart = np.abs(self.level - other.level)
        return np.flatnonzero(
            apart > np.maximum(NOTABLE, 3 * np.sqrt(self.variance + other.variance))
        )

    def log_likelihood(self, evidence: Evidence, nominal: Floats) -> float:
        edges = evidence.edges
        miss = evidence.y - log_cost(nominal[edges]) - self.level[edges]
        same = density(miss, evidence.variance + self.variance[edges] + 1e-12)
        return float(np.log(same + _ALONE * density(miss, _ALONE_VARIANCE) + 1e-30).sum())

    def states(self, present: States, nominal: Floats) -> States:
        """The present states, with this situation's levels wherever it has more to say."""
        now, states = Situation.of(present, nominal), present.copy()
        shift, differing = self.level - now.level, self.differs(now)
        ours = (np.abs(shift) > NOTABLE / 2) | (self.variance < now.variance)
        ours &= present["level"] > FREE + 20
        states["level"][ours] += shift[ours]
        states["level_variance"][ours], states["shared"][ours] = self.variance[ours], 0.0
        for name in ("short", "long", "lasting", "previous_variance"):
            states[name][ours] = 0.0
        if len(differing) <= _FEW * len(states):
            states["previous"][differing] = present["level"][differing]
            states["previous_variance"][differing] = now.variance[differing] + 1e-30
        return states


@dataclass(frozen=True, eq=False)
class Library:
    situations: tuple[Situation, ...] = ()  # the oldest first

    def recognise(self, present: Situation, evidence: Evidence, nominal: Floats) -> int | None:
        """The likeliest situation, or None if that is the present one."""
        prior = np.log(_RETURN_ODDS / max(len(self.situations), 1))
        scores = [prior + each.log_likelihood(evidence, nominal) for each in self.situations]
        best = int(np.argmax([present.log_likelihood(evidence, nominal), *scores]))
        return best - 1 if best else None

    def after(self, left: Situation, recalled: int | None, present: Situation) -> "Library":
        """Once the network has gone from one situation to another. If there are then too many,
        the one that is most like a newer one is dropped."""
        kept = [each for at, each in enumerate(self.situations) if at != recalled]
        kept += [left] * bool(len(left.differs(present)))
        if len(kept) > _SIZE:
            apart = [
                min(
                    float(((each.level - newer.level) ** 2).sum())
                    for newer in (*kept[at + 1 :], present)
                )
                for at, each in enumerate(kept)
            ]
            del kept[int(np.argmin(apart))]
        return replace(self, situations=tuple(kept))

    def carried(self, edges: Ints, present: Situation) -> "Library":
        """On a network whose edge i was our edges[i]. A new edge is as it is at present."""
        situations = (
            Situation(
                *(
                    np.where(edges < 0, new, old[edges])
                    for old, new in zip(each, present, strict=True)
                )
            )
            for each in self.situations
        )
        return replace(self, situations=tuple(situations))

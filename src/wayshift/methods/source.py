"""An earlier router, seen from the network of a new run."""

from dataclasses import dataclass, replace

import numpy as np

from wayshift.core.arrays import NO_PAIR, Floats, Ints, Outcomes, offsets
from wayshift.network.matching import Match, carry, forward
from wayshift.planning.mdp import SlipperyMDP, StochasticMDP, move_costs
from wayshift.router.router import Router


@dataclass(frozen=True, eq=False)
class Source:
    """Every array is a fresh copy in the new network's positions."""

    router: Router
    match: Match

    def q(self) -> Floats:
        """By pair: the old action value; -inf for a pair that was absent or ruled out."""
        return carry(self.router.action_values(), self.match.pairs, -np.inf)

    def discounted_q(self, discount: float) -> Floats:
        """As `q`. For another discount than its own, its policy is evaluated on its estimates."""
        router, own = self.router, self.router.summary.settings.get("discount")
        if discount == (own if isinstance(own, int | float) else 1) or router.task.anywhere:
            return self.q()
        task, costs = replace(router.task, discount=discount), router.belief.mean
        model: StochasticMDP = SlipperyMDP(task, costs, router.belief.slip)
        if not task.slippery:
            arrived, paid = task.next[task.usable], move_costs(task, costs)[task.usable]
            moves = np.ones(len(paid)), arrived, -paid, task.terminal[arrived]
            model = StochasticMDP(task, Outcomes(offsets(task.usable), *moves))
        q = model.action_values(model.evaluate(router.solution.best))
        return carry(q, self.match.pairs, -np.inf)

    def value(self) -> Floats:
        """By state: the old value; -inf for a state that was absent or cut off."""
        return carry(self.router.solution.value, self.match.states, -np.inf)

    def best(self) -> Ints:
        """By state: the old policy's pair, or NO_PAIR. The new task may not allow it."""
        count, layout = len(self.router.task.layout.edge), self.match.network.layout
        moved = np.append(forward(self.match.pairs, count), -1)
        best = carry(moved[np.minimum(self.router.solution.best, count)], self.match.states, -1)
        own = (best >= layout.first[:-1]) & (best < layout.first[1:])
        return np.where(own, best, NO_PAIR).astype(np.uint32)

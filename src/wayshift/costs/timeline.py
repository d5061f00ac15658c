"""All that a model holds about time: its dated observations, and what was fitted to them."""

from dataclasses import dataclass, field, replace

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.costs.conditions import Conditions, Paces
from wayshift.costs.history import History
from wayshift.costs.replay import Anchor, Start
from wayshift.costs.state import States
from wayshift.costs.totals.rows import Totals
from wayshift.costs.weekly import Weekly, flat
from wayshift.costs.weekly_fit import Inherited
from wayshift.network.matching import carry, forward

PERIODS = 96  # of a day, unless the user chooses


@dataclass(frozen=True, eq=False)
class Timeline:
    """The fit depends on the observations and the anchor alone, not on the order they came in."""

    rows: History
    failures: History
    anchor: Anchor
    informed: bool  # the anchor rests on a batch of evidence, and is not just the map
    other_unit: float  # the probability that the anchor is not in the unit of the rows
    weekly: Weekly
    totals: Totals | None = None
    conditions: Conditions = field(default_factory=Conditions)  # as the totals show them
    paces: Paces | None = None  # behind the conditions
    keys: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # of all the pings given
    inherited: Inherited | None = None
    start: Start | None = None  # if it is there, any edge's rows can be replayed alone
    fitted: int = 0  # observations at the last fit
    periods: int | None = None  # of a day, if chosen
    timezone: str | None = None
    calendar: bool = False  # some rows had real dates

    @classmethod
    def begun(cls, states: States, informed: bool, other_unit: float) -> "Timeline":
        empty, anchor = (
            History.empty(len(states)),
            Anchor(states.copy(), np.full(len(states), -np.inf)),
        )
        return cls(empty, empty, anchor, informed, other_unit, flat(len(states)))

    def __len__(self) -> int:
        return len(self.rows) + len(self.totals or ())

    def carried(self, edges: Ints | None, states: States, common_row: int) -> "Timeline":
        """On a changed network, with anchors of its own. `states` gives those of new edges."""
        anchor = Anchor(self.anchor.states.copy(), self.anchor.time.copy())
        if edges is None:
            return replace(self, anchor=anchor)
        anchor = Anchor(
            np.where(edges >= 0, anchor.states[edges], states), carry(anchor.time, edges, -np.inf)
        )
        moved, inherited = forward(edges, len(self.anchor.time)), self.inherited
        if inherited:
            kept = moved[inherited.edges] >= 0
            inherited = Inherited(
                moved[inherited.edges][kept], *(part[kept] for part in inherited[1:])
            )
        return replace(
            self,
            rows=self.rows.take(edges),
            failures=self.failures.take(edges),
            anchor=anchor,
            weekly=self.weekly._replace(row=carry(self.weekly.row, edges, common_row)),
            totals=self.totals and self.totals.carried(edges),
            inherited=inherited,
            start=None,
        )

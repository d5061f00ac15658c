"""The incidents that a model's dated rows show: those under way, and those that are over."""

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.costs.findings import ChangePoint
from wayshift.costs.model import CostModel
from wayshift.costs.state import disturbed_chance, log_cost
from wayshift.costs.weekly import profiles

_CLEAR = 0.9  # the probability from which an incident counts as found
_SERIOUS = 10.0  # usual traversals that a past one must have cost; one outlier seldom does


def under_way(model: CostModel) -> Ints:
    """The edges that are more likely than not held up at the model's present, the worst first."""
    if model.timeline is None or model.now == -np.inf:
        return np.zeros(0, np.int64)
    states = model.states.view(np.recarray)
    found = states.short + states.long + states.lasting > _CLEAR
    edges = np.flatnonzero(found & (states.disturbed > states.level) & (states.time > -np.inf))
    chance = disturbed_chance.py_func  # type: ignore[attr-defined]
    still = [chance(s, model.prior, abs(model.now - s.time)) > 0.5 for s in states[edges]]
    edges = edges[np.array(still, bool)]
    return edges[np.argsort((states.level - states.disturbed)[edges], kind="stable")]


def past_incidents(model: CostModel) -> Ints:
    """The edges that had a serious one, the worst first.

    A slow trip may have been held up anywhere on its path, so an edge needs rows of its own.
    """
    assert model.timeline is not None
    lost, observed = model.states["worst"], np.diff(model.timeline.rows.first) > 0
    edges = np.flatnonzero(observed & (lost >= _SERIOUS))
    return edges[np.argsort(-lost[edges], kind="stable")]


def slowest_moment(model: CostModel, edge: int) -> ChangePoint:
    """The row of this edge that lies furthest above the usual cost at its time."""
    assert model.timeline is not None
    history = model.timeline.rows
    rows = slice(*history.first[edge : edge + 2])
    time = history.time[rows]
    usual = profiles(model.timeline.weekly, np.full(len(time), edge), time)
    excess = log_cost(history.cost[rows]) - usual - model.states["level"][edge]
    return ChangePoint(float(time[excess.argmax()]), float(excess.max()), 1)

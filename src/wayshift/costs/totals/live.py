"""Trips as they end: each moves the conditions at once, and the other terms at the next refit."""

from dataclasses import replace

import numpy as np

from wayshift.core.arrays import Flags
from wayshift.costs.conditions import Paces, follow, pace_forecasts
from wayshift.costs.model import CostModel
from wayshift.costs.prediction import Durations, of_ends, of_paths
from wayshift.costs.state import FREE
from wayshift.costs.totals.rows import Totals, middles, student_weights


def follow_totals(model: CostModel, totals: Totals, usable: Flags) -> None:
    """In place. The model must have been fitted to dated totals."""
    timeline = model.timeline
    assert timeline is not None and timeline.paces
    parts = [of_paths(model, totals.paths)] if totals.paths else []
    parts += [of_ends(model, totals.ends, usable)] if totals.ends else []
    expected, before = Durations(*np.hstack(parts)), timeline.conditions
    miss = np.log(np.maximum(totals.cost, 1e-30) / expected.quantile(0.5))
    if not (known := np.isfinite(miss)).any():
        return
    pace = miss + before.standing + pace_forecasts(before, totals.time)[0]
    weight = student_weights(miss, expected.log_variance + 1e-6)
    time = middles(totals.time, totals.cost * model.seconds)
    paces = Paces(time[known], pace[known], weight[known]).in_steps()
    conditions = follow(before, paces)[0]
    states = model.states
    shift = (conditions.standing - before.standing) * (states["level"] > FREE + 20)
    for level in ("level", "disturbed", "previous"):
        states[level] += shift
    latest = paces._replace(time=np.maximum(paces.time, before.time))
    history = Paces(*np.hstack([timeline.paces, latest]))
    model.timeline = replace(timeline, conditions=conditions, paces=history)

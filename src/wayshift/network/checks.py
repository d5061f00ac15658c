"""Checks on numbers that come from a caller or a file, made before any kernel sees them."""

from typing import Any

import numpy as np

from wayshift.errors import InputError
from wayshift.kernels.arrays import Floats
from wayshift.limits import MAX_COST
from wayshift.network.ids import Ids, spell


def checked_costs(values: Any, edges: Ids) -> Floats:
    """A fresh array of one finite, non-negative cost for each of `edges`."""
    try:
        costs = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Costs must be numbers: {error}.") from error
    if costs.shape != (len(edges),):
        raise InputError(f"There are {len(edges)} edges but {costs.size} costs.")
    bad = ~((costs >= 0) & (costs <= MAX_COST))
    if bad.any():
        at = int(bad.argmax())
        raise InputError(f"Edge {spell(edges[at])} has cost {costs[at]}: {cost_fault(costs[at])}.")
    return costs


def cost_fault(cost: Any) -> str | None:
    """Why `cost` cannot be a cost, or None if it can."""
    if not isinstance(cost, int | float | np.integer | np.floating) or cost != cost:
        return "a cost must be a number"
    if cost < 0:
        return "a cost cannot be negative"
    return f"a cost must be finite and at most {MAX_COST:g}" if cost > MAX_COST else None


def check_range(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse a setting that is not a number from `low` to `high`."""
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if isinstance(value, bool) or not isinstance(value, kinds) or not low <= value <= high:
        bounds = f"of at least {low:g}" if high >= 2**62 else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {bounds}, not {value!r}.")

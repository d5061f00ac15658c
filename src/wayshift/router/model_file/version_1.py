"""The costs of a model file of format version 1, as a cost model.

That version has a lognormal belief for each edge and, if a log had times, a factor for each edge
and period of the day, with the means that the factors were fitted to.
"""

import math
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from wayshift.core.limits import MAX_COST
from wayshift.core.units import SECONDS_IN, time_unit
from wayshift.costs.model import CostModel, typical_of
from wayshift.costs.noise import NOISE_WEIGHT
from wayshift.costs.statistics import Statistics
from wayshift.costs.timeline import Timeline
from wayshift.costs.weekly import Weekly
from wayshift.costs.weekly_fit import Inherited
from wayshift.network.network import Network
from wayshift.router.model_file.archive import Archive, expect

_LARGEST = MAX_COST**4


def migrated_costs(archive: Archive, network: Network, seen: Statistics) -> CostModel:
    """It gives the same costs and intervals, and goes on from the same evidence."""
    mean, variance = (
        archive.get(f"belief.{name}", np.float64, len(network.edges), within=(0, _LARGEST))
        for name in ("mean", "variance")
    )
    noise, samples, spread = (
        _numbers(archive, name, ())[0] for name in ("noise", "samples", "spread")
    )
    slips, (common, untouched) = (_numbers(archive, name, (2,)) for name in ("slips", "shared"))
    model = replace(CostModel.of_map(network), mean=mean, variance=variance, samples=samples)
    model.informed, model.exact = bool(samples), bool(samples) and not noise
    model.slips, model.typical = (slips[0], slips[1]), typical_of(mean)
    model.prior = model.prior._replace(spread=math.log1p(min(max(spread, 0.1), 10) ** 2))
    if samples and not time_unit(model.unit):
        model.unit = ""  # the file does not say what its samples were in
    states, relative = model.states, variance / np.maximum(mean, 1e-100) ** 2
    states["shared"] = math.sqrt(min(common, 100)) * np.minimum(relative / (untouched + 1e-100), 1)
    states["count"] = seen.count
    if noise:
        model.prior = model.prior._replace(
            noise=math.log1p(noise**2) + 1e-12, noise_weight=NOISE_WEIGHT
        )
        states["noise"], states["freedom"] = model.prior.noise, NOISE_WEIGHT
        states["level"] -= states["noise"] / 2
    if "periods.row" in archive.arrays:
        _add_periods(model, archive)
    return model


def _numbers(archive: Archive, name: str, shape: tuple[int, ...]) -> list[float]:
    numbers = np.array(archive.header[f"belief.{name}"], np.float64)
    expect(numbers.shape == shape and np.all((numbers >= 0) & (numbers <= 1e30)), f"belief.{name}")
    return numbers.ravel().tolist()


def _add_periods(model: CostModel, archive: Archive) -> None:
    factor = archive.get("periods.factor", np.float32, None, None, within=(1e-3, 1e3))
    rows, periods = factor.shape
    expect(rows > 0 and 0 < periods <= 288 and 1440 % periods == 0, "the number of periods")
    variance, ratio, weight = (
        archive.get(f"periods.{name}", np.float32, rows, periods, within=(0, 1e18))
        for name in ("variance", "ratio", "weight")
    )
    row = archive.get("periods.row", np.int32, len(model.mean), within=(-1, rows - 2))
    seconds, zone = (archive.header[f"periods.{name}"] for name in ("seconds", "timezone"))
    units = [word for word, size in SECONDS_IN.items() if size == seconds]
    expect(units, "the unit of the periods")
    model.unit = units[0]

    share = np.outer([5, 2], weight.sum(axis=0, dtype=float) + 1e-9).ravel()
    tables = np.tile(np.log(factor), 2), np.tile(variance, 2)
    weekly = Weekly(row % np.int32(rows), *tables, share / share.sum())
    logged = np.flatnonzero(row >= 0)
    error = np.log1p(1 / np.maximum(weight[row[logged]], 1e-6))
    value = np.log(np.maximum(ratio[row[logged]], 0.02)) + error / 2
    inherited = Inherited(logged, (weight[row[logged]] > 0) / np.maximum(error, 1e-9), value)
    timeline = Timeline.begun(model.states, model.informed, 0.0)
    model.timeline = replace(
        timeline, weekly=weekly, inherited=inherited, timezone=zone and ZoneInfo(zone).key
    )

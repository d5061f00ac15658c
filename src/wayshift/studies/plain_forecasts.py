"""The plain forecasts that `evaluate` sets beside a router's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags, Floats
from wayshift.core.units import SECONDS_IN, time_unit
from wayshift.costs.observations import Record
from wayshift.costs.totals.route_choice import journeys_on
from wayshift.costs.weekly import NO_HOLIDAYS, slots_at
from wayshift.network.network import Network
from wayshift.network.timetable import holidays_of

_FEWEST = 5  # rows behind a median


@dataclass(frozen=True, eq=False)
class PlainForecasts:
    """Each multiplies a trip's cost on the map by a ratio. The columns of `rows` are by trip."""

    rows: pl.DataFrame
    in_time: bool  # the map's costs are times

    @classmethod
    def of(cls, network: Network, record: Record) -> "PlainForecasts":
        trips, ends = record.trips, record.ends
        nominal, edge = [trips.along(network.costs)], np.full(len(record.costs), -1)
        edge[: len(trips)] = trips.edge if trips.first is None else -1
        if ends:
            costs = np.where(network.usable, network.costs, np.inf)
            sizes, path = journeys_on(network).paths(ends.edge, ends.along, costs)
            owner = np.repeat(np.arange(len(ends)), sizes)
            nominal.append(
                np.bincount(owner, costs[path.edges] * path.shares, len(ends)).astype(float)
            )
        unit = time_unit(network.about.unit)
        cost = np.concatenate(nominal) * (SECONDS_IN[unit] / SECONDS_IN[record.unit] if unit else 1)
        cost[cost <= 0] = np.nan
        hour = slots_at(record.times, 24, holidays_of(network) if record.dated else NO_HOLIDAYS)
        columns = {"nominal": cost, "ratio": record.costs / cost, "hour": hour, "edge": edge}
        return cls(pl.DataFrame(columns, nan_to_null=True), bool(unit))

    def forecasts(self) -> dict[str, Callable[[Flags, Flags], Floats]]:
        """By name: what makes the forecasts for the second rows from the first."""
        found = {
            "the map's costs": lambda known, asked: self._by(known, asked, None),
            "the map's costs times one factor": lambda known, asked: self._by(known, asked, []),
            "hourly medians": lambda known, asked: self._by(
                known, asked, [["edge", "hour"], ["edge"], ["hour"]]
            ),
        }
        return dict(list(found.items())[not self.in_time :])

    def _by(self, known: Flags, asked: Flags, keys: list[list[str]] | None) -> Floats:
        """Rows of the expected cost, the median and the 90% range. The ratio is the median of the
        first group in `keys` that has enough rows; with None it is 1."""
        past = self.rows.filter(known).drop_nulls("ratio")

        def ratios(rows: pl.DataFrame) -> Floats:
            ratio = np.full(len(rows), 1.0 if keys is None else past["ratio"].median())
            for key in reversed(keys or []):
                groups = past.group_by(key).agg(usual=pl.col("ratio").median(), size=pl.len())
                groups = groups.filter(pl.col("size") >= _FEWEST)
                if key == ["edge"]:
                    groups = groups.filter(pl.col("edge") >= 0)
                usual = rows.join(groups, key, "left", maintain_order="left")["usual"].to_numpy()
                ratio = np.where(np.isnan(usual), ratio, usual)
            return ratio

        rows, misses = self.rows.filter(asked), past["ratio"].to_numpy() / (ratios(past) + 1e-300)
        median = rows["nominal"].to_numpy() * ratios(rows)
        if keys is None:
            return np.array([median, median, median * np.nan, median * np.nan])
        low, high, most = np.quantile(misses, [0.05, 0.95, 0.995])
        return np.outer([np.minimum(misses, most).mean(), 1, low, high], median)

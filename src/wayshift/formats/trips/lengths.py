"""How far a trip known by its ends went, and whether it can have taken as long as its row says."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.units import HOUR, METRES_IN, length_unit
from wayshift.formats.source import shown
from wayshift.formats.tables.table import Table
from wayshift.formats.trips.columns import Cast, number_cast
from wayshift.formats.trips.travelled import Fault, Keys, Travelled
from wayshift.geo.distances import distances
from wayshift.network.network import Network

TOO_FAST = "ends too far apart for any vehicle in that time"
_FASTEST, _SLOWEST = 200 / 3.6, 1.0  # metres a second, in a straight line
_LONGEST_WAIT = 2 * HOUR
_SAME_PLACE = 25.0  # metres
_DETOURS = (0.97, 1.56)  # driven over straight distance. A mile is 1.61 km, so one unit fits
_SHORTEST = 0.8  # of the straight line: a distance may be rounded, but less is a faulty meter


@dataclass(frozen=True)
class Lengths:
    """`scale` is the metres in a unit of the map, or NaN, and `cast` gives the metres driven."""

    scale: float
    geographic: bool
    cast: Cast | None = None
    note: str = ""

    def straight(self, went: Travelled) -> Floats:
        """By row: the metres between its ends, or NaN."""
        return (
            np.full(len(went.edge), np.nan) if went.straight is None else went.straight * self.scale
        )

    def driven(self, went: Travelled, rows: pl.DataFrame) -> Floats | None:
        """NaN where the log's distance cannot be right."""
        if not self.cast:
            return None
        metres = rows["metres"].to_numpy()
        wrong = (metres <= 0) | np.isinf(metres) | (metres < _SHORTEST * self.straight(went))
        return np.where(wrong, np.nan, metres)

    def faults(self, went: Travelled, seconds: Floats, keys: Keys) -> list[Fault]:
        """Why trips say nothing about the roads between their ends."""
        assert went.along is not None
        straight, keys = self.straight(went), ("duration", *keys)
        same = np.equal(*went.edge.T) & np.equal(*went.along.T)
        return [
            ("a duration of 0", seconds == 0, keys),
            ("the same start and end", same | (straight < _SAME_PLACE * self.geographic), keys),
            (TOO_FAST, straight > _FASTEST * seconds, keys),
            (
                "a duration hours longer than a walk",
                seconds > _LONGEST_WAIT + straight / _SLOWEST,
                keys,
            ),
        ]


def find_lengths(table: Table, network: Network, sample: Travelled, unit: str) -> Lengths:
    """`sample` is where the table's sample went, and `unit` that of its distances, if stated."""
    scale, geographic = _map_scale(network), network.about.geographic
    if "length" not in table:
        return Lengths(scale, geographic)
    title, note = table.title("length"), ""
    if not unit:
        given = table.sample.select(table.number("length")).to_series().to_numpy()
        unit = _fitting_unit(given, Lengths(scale, geographic).straight(sample), sample)
        note = f"The column {shown(title)} states no unit. "
        if not unit:
            advice = "Give it with --length-unit (length_unit= in Python)."
            return Lengths(
                scale, geographic, None, f"{note}The map shows none, so it was not read. {advice}"
            )
        note += f"By the straight lines between the trips' ends, it is in {unit}."
    number = number_cast(table, "length")
    cast = Cast(number.quick * METRES_IN[unit], number.careful * METRES_IN[unit])
    return Lengths(scale, geographic, cast, note)


def _fitting_unit(given: Floats, straight: Floats, sample: Travelled) -> str:
    known = sample.usable & (given > 0) & (straight > 0)
    if not known.any():
        return ""
    ratio, (low, high) = np.median(given[known] / straight[known]), _DETOURS
    return next((u for u in ("m", "km", "mi", "ft") if low <= ratio * METRES_IN[u] < high), "")


def _map_scale(network: Network) -> float:
    """Plain x and y show their unit only if the costs are lengths in a stated one."""
    if network.about.geographic:
        return 1.0
    unit, xy = length_unit(network.about.unit), network.coordinates
    if not unit or xy is None:
        return np.nan
    spans = distances(xy[network.tail], xy[network.head], False)
    ratios = network.costs[spans > 0] / spans[spans > 0]
    return float(np.median(ratios)) * METRES_IN[unit] if len(ratios) else np.nan

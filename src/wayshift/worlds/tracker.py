"""The pings that a GPS tracker would send on given trips."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats, offsets, spans
from wayshift.geo.distances import ground_scale
from wayshift.geo.roads import road_lines, run_lengths
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged


@dataclass(frozen=True, eq=False)
class DrivenTrips:
    """What vehicles really did. On each edge a vehicle drives evenly, and may stand still once."""

    paths: Ragged  # by vehicle: positions of edges
    depart: Floats  # by vehicle, in seconds
    driving: Floats  # by item of the paths: seconds, above 0
    standing: Floats  # by item: seconds
    stands_at: Floats  # by item: the share of the edge's length at which it does so

    def progress(self, interval: float) -> tuple[np.ndarray, Floats, Floats]:
        """By ping: its vehicle, its time, and its item plus the share of that which is done."""
        spent = self.driving + self.standing
        entered = np.append(0, spent.cumsum())
        halts = entered[:-1] + self.stands_at * self.driving
        clock = np.column_stack([entered[:-1], halts, halts + self.standing]).ravel()
        done = np.arange(len(spent))[:, None] + self.stands_at[:, None] * [0, 1, 1]
        begin, end = entered[self.paths.first[:-1]], entered[self.paths.first[1:]]
        first = offsets(np.ceil((end - begin) / interval - 1e-9))
        vehicle, ping = spans(first, np.arange(len(self.paths)))
        since = (ping - first[vehicle]) * interval
        knots = np.append(clock, entered[-1]), np.append(done, len(spent))
        return vehicle, self.depart[vehicle] + since, np.interp(begin[vehicle] + since, *knots)

    def pings(
        self,
        network: Network,
        interval: float,
        noise: float,
        random: np.random.Generator,
        memory: float = 0.0,
    ) -> pl.DataFrame:
        """A ping every `interval` seconds, with normal `noise` on each axis, in ground units.

        With `memory`, the error drifts as a real receiver's does, and is forgotten over that many
        seconds.
        """
        from scipy.signal import lfilter

        vehicle, time, done = self.progress(interval)
        geographic, item = network.about.geographic, done.astype(int)
        lines = road_lines(network, np.arange(len(network.edges)))
        along = 2.0 * lines.owners + run_lengths(lines, geographic)
        at = 2.0 * self.paths.values[item] + (done - item)
        xy = np.column_stack([np.interp(at, along, axis) for axis in lines.values.T])
        kept = np.exp(-interval / memory) if memory else 0.0
        error = lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(0, noise, xy.shape), 0)
        xy += error / ground_scale(xy[:1], geographic)
        axes = dict(zip(("lon", "lat") if geographic else "xy", xy.T, strict=True))
        return pl.DataFrame({"vehicle": vehicle, "time": time, **axes})

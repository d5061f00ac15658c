"""Matching a fleet's pings to a network, with an account of all that is left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.progress import report
from wayshift.geo.matching.calibration import calibrate
from wayshift.geo.matching.drives import Drives, runs
from wayshift.geo.matching.legs import PingLegs, cut_legs
from wayshift.geo.matching.model import MatchingPrior
from wayshift.geo.matching.pings import Pings, thin
from wayshift.geo.matching.roads import near_map, plane_roads
from wayshift.geo.matching.traversals import Traversals, list_traversals
from wayshift.network.network import Network

LONGEST_WAIT = 120.0  # seconds: a long cycle of a traffic light
_GAP, _GAP_INTERVALS = 300.0, 3  # no route is guessed over a silence longer than both
_SHORTEST_LEG = 5.0  # in units of the noise
_MOST_LEGS = 2_000_000


class Matcher:
    """`costs` are by edge, in any unit, and nominal unless given.

    Once `legs` or `traversals` has been gone through, `tally` counts the pings that were matched,
    off the map, outliers or alone, and the gaps, the stops and the seconds stopped.
    """

    def __init__(
        self,
        network: Network,
        pings: Pings,
        costs: Floats | None = None,
        longest_wait: float = LONGEST_WAIT,
        prior: MatchingPrior = MatchingPrior(),  # noqa: B008
    ) -> None:
        roads, usable = plane_roads(network), network.usable_without(None)
        pings = replace(pings, point=near_map(roads, pings.point))
        self.network, self.pings, self.longest_wait = network, pings, longest_wait
        same, taken = pings.track[1:] == pings.track[:-1], np.diff(pings.time)
        self.interval = float(np.median(taken[same])) if same.any() else 0.0
        gaps = same & (taken > max(_GAP, _GAP_INTERVALS * self.interval))
        self._starts, self._gaps = np.append(True, gaps | ~same), int(gaps.sum())
        costs = network.costs if costs is None else costs
        self._decoder = calibrate(roads, costs, usable, pings, self._starts, prior)
        self.noise = self._decoder.model.noise
        self.tally: Counter[str] = Counter()

    def legs(self) -> Iterator[PingLegs]:
        """A batch at a time. In a very long log they are longer, which bounds their number."""
        fixes = thin(self.pings, self._starts, self.noise)
        travelled = float(np.nansum(np.abs(np.diff(fixes.point))[~fixes.starts[1:]]))
        shortest = max(_SHORTEST_LEG * self.noise, travelled / _MOST_LEGS)
        return (cut_legs(self.network, drives, shortest) for drives in self._drives())

    def traversals(self) -> Iterator[Traversals]:
        """A batch at a time."""
        return (list_traversals(self.network, drives) for drives in self._drives())

    def _drives(self) -> Iterator[Drives]:
        decoder, pings, begin = self._decoder, self.pings, 0
        self.tally = tally = Counter(gaps=self._gaps)
        for paths in decoder.decode(pings, self._starts):
            tally["outliers"] += paths.outliers
            tally["off the map"] += paths.end - begin - len(paths.ping) - paths.outliers
            begin = paths.end
            report(begin, len(pings), f"{begin:,} pings matched")
            if not len(paths.ping):
                continue
            how = self.interval, self.longest_wait
            drives = Drives.of(decoder.roads, decoder.model, paths, pings, *how)
            alone = int(np.equal(*drives.path_ends).sum())
            first, last = runs(drives.stopped)
            stopped = round(float((drives.elapsed[last] - drives.elapsed[first]).sum()))
            tally.update(matched=len(paths.ping) - alone, alone=alone)
            tally.update(stops=len(first), stopped=stopped)
            yield drives

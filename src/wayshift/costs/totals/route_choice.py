"""The ways that drivers may have gone between a trip's ends.

A driver takes the best path by costs that are off, street by street, by lognormal errors (a probit
model of route choice). A trip is a mixture of a few such paths. None is chosen for how well it
explains the duration, since that would favour whatever the estimates already say.
"""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints, offsets
from wayshift.costs.observations import TripEnds, Trips
from wayshift.costs.scales import Scales
from wayshift.geo.index import kept
from wayshift.planning.journeys import Journeys

PATHS = 4  # of a trip, where there is room
_DRIVERS = 8  # draws of the errors
_ERROR = 0.15  # their deviation
_CORNER = 0.6  # of a typical edge: an end this near to a junction may lie on any of its roads

Openings = list[tuple[Ints, Flags]]  # the rows that found the same edges open, and those edges


journeys_on = kept(Journeys)


class RouteChoice:
    def __init__(self, scales: Scales) -> None:
        self._scales = scales

    def paths(
        self,
        ends: TripEnds,
        costs: Floats,
        openings: Openings,
        each: int = PATHS,
        seed: int | None = None,
    ) -> tuple[Trips, Ints]:
        """Up to `each` paths for every trip, in order, and the trip of each path.

        With a `seed` the trips take the drivers in turn. Otherwise they all have the same.
        """
        random, streets = np.random.default_rng(seed or 0), self._scales.streets
        along, owners, parts = self._at_corners(ends), [], []
        for driver in range(each if seed is None else _DRIVERS):
            if driver % 2 == 0:
                error = random.normal(0, _ERROR, streets.max() + 1)[streets]
            seen = costs * np.exp(-error if driver % 2 else error)
            for rows, usable in openings:
                rows = rows if seed is None else rows[(driver - rows * each) % _DRIVERS < each]
                if not len(rows):
                    continue
                sizes, path = journeys_on(self._scales.network).paths(
                    ends.edge[rows], along[rows], np.where(usable, seen, np.inf)
                )
                owners.append(rows[sizes > 0])
                parts.append((sizes[sizes > 0], *path))
        sizes, edge, share = map(np.concatenate, zip(*parts, strict=True))
        owner = np.concatenate(owners)
        order = np.argsort(owner, kind="stable")
        found = Trips(edge, np.zeros(len(sizes)), None, offsets(sizes), None, share)
        return found.take(order), owner[order]

    def _at_corners(self, ends: TripEnds) -> Floats:
        """Positions are too rough to say which road of a junction a trip began or ended on."""
        lengths, nearer = self._scales.lengths, np.rint(ends.along)
        near = np.abs(ends.along - nearer) * lengths[ends.edge] < _CORNER * np.median(lengths)
        network = self._scales.network
        nodes = np.where(nearer > 0, network.head[ends.edge], network.tail[ends.edge])
        return np.where(near & (nodes[:, :1] != nodes[:, 1:]), nearer, ends.along)

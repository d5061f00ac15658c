"""Page's CUSUM test on each edge, for a few sizes of change at once (Lorden).

A sample is taken as gamma, with mean m and shape k = 1 / noise^2. For n samples whose mean is r
times m, the log likelihood ratio of "the mean is now c times m" is

    L = n k (r (1 - 1 / c) - log c).

Each size c has a statistic g <- max(0, g + L). An alarm is due when one passes a threshold.
"""

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.methods.baselines.edge_means import Samples

SIZES = np.array([1 / 4, 1 / 2, 1 / 1.3, 1.3, 2, 4])


class Cusum:
    def __init__(self, edges: int) -> None:
        # By edge and size: g, and the count and total of the samples since it was last 0.
        self._sums = np.zeros((3, edges, len(SIZES)))
        self.highest = np.zeros(edges)  # by edge: its largest g

    def test(self, samples: Samples, ratio: Floats, shape: Floats, threshold: float) -> Samples:
        """Add samples. Returns, for the edges found changed, all samples since the change."""
        edges, count, mean = samples
        likelihood = (count * shape)[:, None] * (ratio[:, None] * (1 - 1 / SIZES) - np.log(SIZES))
        sums = self._sums[:, edges]
        sums += np.broadcast_arrays(likelihood, count[:, None], (count * mean)[:, None])
        sums *= sums[0] > 0
        highest, since, total = sums[:, np.arange(len(edges)), sums[0].argmax(axis=1)]
        alarm = highest > threshold
        sums[:, alarm] = 0
        self._sums[:, edges], self.highest[edges] = sums, highest * ~alarm
        return Samples(edges[alarm], since[alarm], total[alarm] / since[alarm])

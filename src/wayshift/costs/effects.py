"""Where every cost has moved: how much of that like edges have in common.

An edge's residual is a sum of random effects, one for its group at each scale, and a part of its
own. The variance at each scale is the weighted covariance of two edges of one group. Each effect is
its group's mean, shrunk by that variance (the best linear unbiased predictor). The scales are taken
in turn, each on what the earlier ones leave.
"""

import math
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class RandomEffects:
    scales: list[tuple[Ints, Floats]]  # each edge's group, and each group's effect
    edges: Ints  # reported
    left_out: Floats  # by reported edge: the sum of its effects, had it not been reported

    @classmethod
    def of(
        cls, groups: list[Ints], edges: Ints, residual: Floats, weight: Floats
    ) -> "RandomEffects":
        """`groups` has each edge's group at each scale. `weight` is a residual's precision."""
        scales, left_out = [], np.zeros(len(edges))
        for labels in groups:
            label, pull = labels[edges], weight * (residual - left_out)
            total, precision = (np.bincount(label, each).astype(float) for each in (pull, weight))
            pairs = float(precision @ precision - weight @ weight)
            # Less one standard error, so that chance alone seldom makes a variance.
            products = float(total @ total - pull @ pull) - math.sqrt(2 * max(pairs, 0.0))
            if products > 0 and pairs > 1e-9 * float(weight @ weight):
                precision += pairs / products
                effect = np.zeros(labels.max() + 1)
                effect[: len(total)] = total / precision
                scales.append((labels, effect))
                left_out += (total[label] - pull) / (precision[label] - weight)
        return cls(scales, edges, left_out)

    def shifts(self, count: int) -> Floats:
        """By edge. A reported edge's own report is left out, since it is taken in afterwards."""
        shift = np.zeros(count)
        for labels, effect in self.scales:
            shift += effect[labels]
        shift[self.edges] = self.left_out
        return shift

"""Branches of a policy, on a case worked by hand."""

import numpy as np

import wayshift as ws
from wayshift.core.arrays import NO_PAIR
from wayshift.planning.trees import Branches


def test_ways_that_merge_add_up_and_those_that_loop_or_stop_do_not_arrive():
    # 1 and 2 lead through 3 to 0. 4 leads into the loop of 5 and 6, and 7 to 8, which has no move.
    layout = ws.Network.from_edges([1, 2, 3, 4, 5, 6, 7], [3, 3, 0, 5, 6, 5, 8], np.ones(7)).layout
    best = np.array([NO_PAIR, *range(7), NO_PAIR], np.uint32)
    origins = np.array([4, 1, 7, 2, 6, 0, 1])
    branches = Branches.of(layout, best, layout.node == 0, origins)
    sums = branches.sums(2.0 ** np.arange(7)[:, None], origins)
    assert sums.ravel().tolist() == [np.inf, 5, np.inf, 6, np.inf, 0, 5]
    branches.load(origins, np.arange(1.0, 8), loads := np.zeros(7))
    assert loads.tolist() == [9, 4, 13, 0, 0, 0, 0]

import numpy as np
import pytest

from wayshift.core.arrays import NO_PAIR
from wayshift.core.random import stream
from wayshift.loop.q_table import QTable, rescan_all


def test_ties_are_broken_evenly_and_ruled_out_pairs_never_win():
    count = 3000
    q = np.append(np.tile([-1.0, -2.0, -1.0, -np.inf, -1.0], count), [-np.inf] * 5)
    first = np.arange(0, len(q) + 1, 5, dtype=np.uint32)
    table = QTable(first, q, np.empty(count + 1), np.empty(count + 1, np.uint32))
    rescan_all(table, stream(np.random.SeedSequence(0)))
    assert (table.best[-1], table.value[-1]) == (NO_PAIR, -np.inf)
    shares = np.bincount(table.best[:-1] - first[:-2]) / count
    assert shares == pytest.approx([1 / 3, 0, 1 / 3, 0, 1 / 3], abs=0.03)


def test_four_pairs_give_what_they_give_beside_a_fifth_that_is_ruled_out():
    """Four pairs take a path of their own, which must make the same draws."""
    four = np.random.default_rng(0).choice([0.0, -1.0, -2.0, -np.inf], (4000, 4))
    results = []
    for q in four, np.pad(four, ((0, 0), (0, 1)), constant_values=-np.inf):
        first = np.arange(0, q.size + 1, q.shape[1], dtype=np.uint32)
        table = QTable(first, q.ravel(), np.empty(len(q)), np.empty(len(q), np.uint32))
        rescan_all(table, stream(np.random.SeedSequence(0)))
        assert table.value.tolist() == four.max(axis=1).tolist()
        results.append(np.where(table.best == NO_PAIR, NO_PAIR, table.best - first[:-1]).tolist())
    assert results[0] == results[1]

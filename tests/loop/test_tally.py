"""The short cuts for grids and for worlds without noise must change no result."""

from contextlib import contextmanager

import numpy as np
import pytest

import wayshift as ws
from wayshift.loop.tally import counts, repeats_in


class Unannounced(ws.Simulator):
    """Does not tell the run that its costs never vary."""

    @contextmanager
    def open(self, task, seed):
        with super().open(task, seed) as sampler:
            sampler.steady = False
            yield sampler


class Keeper(ws.Watcher):
    def __init__(self, in_fours):
        self.in_fours = in_fours

    def due(self, run):
        run.table = run.table._replace(in_fours=run.table.in_fours and self.in_fours)
        self.run = run
        return super().due(run)


@pytest.mark.parametrize("method", ["init", "repair"])
def test_a_run_is_the_same_with_and_without_the_short_cuts(method):
    network = ws.Network.from_grid(np.ones((6, 7), bool))
    costs = np.random.default_rng(0).choice([0.0, 0.1, 1.0, 3.7], len(network.edges))
    runs = []
    for world, in_fours in (ws.Simulator, True), (Unannounced, False):
        keeper = Keeper(in_fours)
        ws.learn(world(network, costs), (6, 5), method, steps=5000, seed=1, watchers=[keeper])
        runs.append(keeper.run)
    short, plain = runs
    assert short.table.in_fours and not plain.table.in_fours
    assert len(repeats_in(short.tally)) and not len(repeats_in(plain.tally))
    assert counts(short.tally).sum() == short.steps
    assert counts(short.tally).tolist() == counts(plain.tally).tolist()
    assert short.table.value == pytest.approx(plain.table.value)
    seen = short.statistics()
    assert seen.count.tolist() == plain.statistics().count.tolist()
    assert seen.mean[seen.count > 0] == pytest.approx(costs[seen.count > 0])
    assert not seen.scatter.any()

"""Where distances show no frontier, w-copy counts hops from where it has seen a change."""

import gymnasium
import numpy as np

import wayshift as ws


def strip(hole=None):
    rows = ["S" + "F" * 28 + "G", "".join("H" if x == hole else "F" for x in range(30))]
    env = gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=False)
    return ws.GymWorld(env, compiled=True)


def test_hops_and_weights_count_steps_from_the_change():
    class Reach(ws.Watcher):
        def on_progress(self, run):
            self.hops, self.weights = ws.WCopy().reach(run).now()

    old, reach = ws.solve(strip()), Reach()
    ws.adapt(old, strip(), "w-copy", steps=500, watchers=[reach])
    assert reach.hops.min() > 60
    ws.adapt(old, strip(hole=10), "w-copy", steps=500, watchers=[reach])
    steps = np.abs(np.arange(29) - 10)  # along the top row, from the cell above the hole
    assert np.array_equal(reach.hops[:29].min(axis=1)[steps > 1], steps[steps > 1])
    assert reach.weights[10] == 1 > reach.weights[12] > reach.weights[20]


def test_episodes_start_near_the_change():
    class Starts(ws.Watcher):
        wants_episodes = True

        def on_episodes(self, rows):
            columns.extend(rows["start"][rows["end"] > 1000] % 40)

    def lake(hole):
        rows = ["S" + "F" * 38 + "G"] + ["F" * 40] * 2
        rows[1] = "F" * 10 + hole + "F" * 29
        return ws.GymWorld(gymnasium.make("FrozenLake-v1", desc=rows), compiled=True)

    old, distance = ws.solve(lake("F")), {}
    for method in (ws.Error(episode_length=5), ws.WCopy(episode_length=5)):
        columns = []
        ws.adapt(old, lake("H"), method, steps=2500, watchers=[Starts()])
        distance[method.name] = np.abs(np.array(columns) - 10).mean()
    assert distance["w-copy"] < distance["error"] / 2


CORRIDOR = ws.Network.from_grid(np.ones((1, 40), bool))
NO_FRONTIER = "It found no frontier, and so drew its starts as error does."


def corridor_starts(method, world):
    class Starts(ws.Watcher):
        wants_episodes = True

        def on_episodes(self, rows):
            cells.extend(rows["start"])

    cells, old = [], ws.solve(ws.Simulator(CORRIDOR), (0, 0))
    router = ws.adapt(old, world, method, episodes=50, watchers=[Starts()])
    return np.array(cells), router.summary.notes


def test_after_a_hidden_jam_the_hops_spread_from_it():
    (edge,) = ws.solve(CORRIDOR, (19, 0)).route((20, 0)).edges
    world = ws.Simulator(CORRIDOR, {edge: 6.0}, noise=0.1)
    cells, notes = corridor_starts(ws.WCopy(), world)
    assert np.abs(cells[5:] - 20).max() <= 3  # two batches, once the jam is seen
    assert NO_FRONTIER not in notes
    assert np.abs(corridor_starts(ws.Error(), world)[0] - 20).max() > 10


def test_a_study_counts_the_runs_that_found_no_frontier():
    changes = [{"name": "none"}, {"name": "jam", "jam": 2, "factor": 6}]
    maps = {"source": "random", "size": [6, 6]}
    result = ws.compare(maps=maps, changes=changes, methods="w-copy", steps=500, seeds=3, workers=1)
    unchanged, jammed = result.overviews.values()
    assert f"w-copy, in 3 of 3 runs: {NO_FRONTIER}" in unchanged.remarks
    assert NO_FRONTIER not in jammed.markdown()


def test_a_closure_that_changes_no_distance_is_its_own_frontier():
    square = ws.Network.from_grid(np.ones((5, 5), bool))
    closed = square.apply(ws.Change(close_nodes=[(2, 2)]))
    assert not ws.frontier(square, closed, (0, 0))
    new = ws.adapt(ws.solve(square, (0, 0)), ws.Simulator(closed), "w-copy", steps=50)
    assert NO_FRONTIER not in new.summary.notes

import numpy as np
import pytest

import wayshift as ws
from wayshift.studies.instances import make_instance
from wayshift.studies.study import Seeds
from wayshift.studies.study_file import read_study

GRID = {"source": "random", "size": [9, 7]}


def instance(map, change, seeds=(0, 0, 0), **settings):
    study = read_study({"maps": [map], "changes": [change], "methods": ["copy"]}, **settings)
    return make_instance(study.scenarios[0], Seeds(*seeds), study.conditions.before)


def closed(network):
    return set(network.nodes.take(network.node_closed))


def test_map_change_and_learner_draw_from_separate_seeds():
    def drawn(*seeds):
        made = instance(GRID, {"close": 3}, seeds, before={"method": "init", "steps": 200})
        return made.world.network.node_ids, closed(made.world.network), made.routers[0].q.tolist()

    base = drawn(0, 0, 0)
    assert base == drawn(0, 0, 0)
    assert drawn(1, 0, 0)[0] != base[0]
    assert [a == b for a, b in zip(drawn(0, 1, 0), base, strict=True)] == [True, False, True]
    assert [a == b for a, b in zip(drawn(0, 0, 1), base, strict=True)] == [True, True, False]


@pytest.mark.parametrize("seed", range(5))
def test_an_opening_is_the_same_pair_of_maps_reversed(seed):
    closing, opening = (instance(GRID, {kind: 4}, (seed, seed, 0)) for kind in ("close", "open"))
    assert len(closed(closing.world.network)) == 4
    assert closed(opening.routers[0].network) == closed(closing.world.network)
    assert not closed(opening.world.network) and not closed(closing.routers[0].network)
    assert closing.goal == (8, 6)


def test_jams_hit_used_edges_and_speed_ups_unused_ones_and_neither_is_announced():
    made = instance({"source": "town", "spread": 0.2}, {"jam": 6, "speed_up": 4, "factor": 2})
    old, network = made.routers[0], made.world.network
    ratio, used = made.world.true_costs / old.belief.mean, set(old.first_edges().tolist())
    assert np.array_equal(network.costs, old.network.costs)
    assert np.log(old.belief.mean / network.costs).std() == pytest.approx(0.2, abs=0.02)
    assert [(ratio == factor).sum() for factor in (2, 0.5)] == [6, 4]
    assert used >= set(np.flatnonzero(ratio > 1)) and used.isdisjoint(np.flatnonzero(ratio < 1))


def test_a_goal_moves_by_the_given_distance():
    made = instance(GRID, {"distance": 5})
    assert len(made.routers[0].route(made.goal).edges) == 5


def test_in_the_office_no_learner_is_told_its_goal_unless_asked():
    change = {"sources": ["2,2", [21, 3]]}
    hidden, told = (instance({"source": "office", "tell_goal": t}, change) for t in (False, True))
    assert (hidden.goal, hidden.world.goal, hidden.routers[1].goal) == (None, (19, 1), None)
    assert (told.goal, [router.goal for router in told.routers]) == ((19, 1), [(2, 2), (21, 3)])
    assert np.array_equal(hidden.routers[1].solution.value, told.routers[1].solution.value)


def test_python_can_give_networks_worlds_functions_and_changes():
    def ring(seed):
        return ws.Network.from_edges([0, 1, 2, 0], [1, 2, 0, 2], [1, 1, 1, 5 + seed])

    for source in (ring(2), ws.Simulator(ring(2), noise=0.1), ring):
        made = instance({"source": source, "goal": 2}, ws.Change(close_edges=[1]), (2, 0, 0))
        assert made.routers[0].route(0).cost == 2
        assert ws.solve(made.world, 2).route(0).cost == 7

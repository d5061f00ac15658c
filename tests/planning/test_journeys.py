import numpy as np
import pytest
from cost_worlds import TOWN

from wayshift.planning.journeys import Journeys
from wayshift.planning.partway import Partway, cheapest_path
from wayshift.planning.planner import Planner


def spot(edge, along):
    if along in (0, 1):
        return int((TOWN.tail, TOWN.head)[int(along)][edge])
    back = np.flatnonzero((TOWN.tail == TOWN.head[edge]) & (TOWN.head == TOWN.tail[edge]))
    return Partway(np.append(edge, back), np.append(along, np.full(len(back), 1 - along)))


@pytest.mark.parametrize("count", [150, 4000])
def test_many_paths_cost_what_each_does_alone(count):
    rng = np.random.default_rng(count)
    edge = rng.integers(len(TOWN.costs), size=(count, 2))
    edge[:40, 1] = edge[:40, 0]
    along = rng.choice([0, 1, 0.2, 0.7, 0.5], (count, 2))
    costs = TOWN.costs * rng.uniform(0.5, 2, len(TOWN.costs))
    sizes, (edges, shares) = Journeys(TOWN).paths(edge, along, costs)
    owner = np.repeat(np.arange(count), sizes)
    assert (TOWN.head[edges[:-1]] == TOWN.tail[edges[1:]])[owner[1:] == owner[:-1]].all()
    planner = Planner(TOWN, costs[TOWN.layout.edge])
    alone = [
        cheapest_path(planner, costs, *map(spot, *row)).cost(costs)
        for row in zip(edge[:150], along[:150], strict=True)
    ]
    assert np.bincount(owner, costs[edges] * shares)[:150] == pytest.approx(alone, rel=1e-5)


def test_a_trip_from_a_closed_road_has_no_path():
    costs = np.where(np.isin(TOWN.tail, [TOWN.tail[0], TOWN.head[0]]), np.inf, TOWN.costs)
    sizes, _ = Journeys(TOWN).paths(np.array([[0, 900], [800, 900]]), np.full((2, 2), 0.5), costs)
    assert sizes[0] == 0 < sizes[1]

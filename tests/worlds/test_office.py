import numpy as np
import pytest

import wayshift as ws
from wayshift.worlds.office import SOURCES, TARGET

EAST, SOUTH, WEST, NORTH = range(4)


def grid(*rows):
    return ws.Network.from_grid(np.array([[cell == "." for cell in row] for row in rows]))


def test_every_cell_of_our_office_reaches_each_goal():
    office = ws.Office()
    assert (office.network.grid.width, office.network.grid.height) == (24, 21)
    for goal in (TARGET, *SOURCES):
        assert np.isfinite(ws.solve(office.network, goal).costs()).all()


@pytest.mark.parametrize(
    ("action", "direction"), [(EAST, (1, 0)), (SOUTH, (0, 1)), (WEST, (-1, 0)), (NORTH, (0, -1))]
)
def test_a_move_is_uniform_from_0_8_to_1_2_and_the_state_is_its_cell(action, direction):
    network = ws.Network.from_grid(np.ones((41, 43), bool))
    robot, lengths, crossed = ws.Office(network, (0, 0)).robot(seed=1), [], set()
    for _ in range(60):
        robot.reset(network.node((21, 20)))
        for _ in range(16):
            before = np.array(robot.position)
            state, reward, ended = robot.step(action)
            lengths.append((robot.position - before) @ direction)
            crossed.add(int((np.floor(robot.position) - np.floor(before)) @ direction))
            assert network.node_ids[state] == tuple(np.floor(robot.position))
            assert (reward, ended) == (0, False)
    assert np.quantile(lengths, [0, 0.25, 0.5, 1]) == pytest.approx([0.8, 0.9, 1, 1.2], abs=0.02)
    assert crossed == {0, 1, 2}


def test_a_long_move_never_jumps_a_wall_and_a_failed_one_goes_nowhere():
    network = grid("...#...")
    robot, failed = ws.Office(network, (0, 0), noise=0.9).robot(), 0
    for _ in range(100):
        robot.reset(network.node((1, 0)))
        for _ in range(5):
            before = robot.position
            robot.step(EAST)
            assert robot.position[0] < 3
            assert robot.position == before or robot.position[0] - before[0] > 0.099
            failed += robot.position == before
    assert failed > 200


def test_the_goal_pays_once_and_no_episode_starts_there_or_where_it_is_out_of_reach():
    network = grid("...#.")
    robot = ws.Office(network, (2, 0), noise=0).robot()
    assert {network.node_ids[robot.reset()] for _ in range(50)} == {(0, 0), (1, 0)}
    robot.reset(0)
    assert [robot.step(EAST), robot.step(EAST)] == [(1, 0, False), (2, 1, True)]


@pytest.mark.parametrize("told", [None, (3, 0)])
def test_solve_discounts_all_but_the_first_move(told):
    router = ws.solve(ws.Office(grid("...."), (3, 0), discount=0.5), told)
    assert router.solution.value.tolist() == [0.25, 0.5, 1, 0]


def test_a_learner_finds_a_goal_that_it_was_not_told():
    office = ws.Office(grid("....", ".##.", "...."), (3, 0))
    router = ws.learn(office, method=ws.Random(learning_rate=0.05), episodes=1500)
    assert router.goal is None
    assert router.summary.gap < 0.02
    assert router.route((0, 0)).nodes[-1] == (3, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ws.Office(ws.Network.from_edges([0], [1], [1.0])), "grid with four moves"),
        (lambda: ws.Office(goal=(0, 0)), "is a wall"),
        (lambda: ws.Office(noise=1), "noise"),
        (lambda: ws.Office(grid("..")).robot(), "A goal is needed"),
        (lambda: ws.Office(grid(".#."), (0, 0)).robot(), "No cell can reach"),
        (lambda: ws.Office().robot().step(4), "action"),
        (lambda: ws.Office().robot().reset(10**6), "state"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ws.InputError, match=message):
        make()

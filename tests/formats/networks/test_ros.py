"""ROS occupancy maps and masks."""

import math

import numpy as np
import pytest
from PIL import Image

from wayshift import InputError
from wayshift.formats.changes.read import read_change
from wayshift.formats.networks.read import read_network
from wayshift.geo.places import find_place


@pytest.fixture
def ros(tmp_path):
    def ros(pixels, name="map", dtype=np.uint8, **settings):
        Image.fromarray(np.array(pixels, dtype)).save(tmp_path / f"{name}.png")
        usual = {"resolution": 0.5, "origin": [0, 0, 0], "free_thresh": 0.196}
        settings = {"image": f"{name}.png", "occupied_thresh": 0.65, **usual, **settings}
        (tmp_path / f"{name}.yaml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
        return tmp_path / f"{name}.yaml"

    return ros


@pytest.mark.parametrize(
    ("settings", "free"),
    [
        ({}, [0, 1]),
        ({"free_thresh": 0.25}, [0, 1, 2]),
        ({"negate": 1}, [3]),
        ({"mode": "raw"}, [3]),
    ],
)
def test_the_yaml_says_which_greys_are_free(ros, settings, free):
    network = read_network(ros([[255, 254, 205, 0]], **settings))
    assert [x for x, _ in network.node_ids] == free
    assert ("Grey 205" in " ".join(network.about.notes)) == (2 in free)


def test_colours_are_averaged_and_transparent_pixels_are_unknown(ros):
    pixels = [[(255, 255, 255, 255), (255, 255, 0, 255), (255, 255, 255, 0)]]
    assert read_network(ros(pixels)).node_ids == [(0, 0)]
    assert read_network(ros([[65535, 300]], dtype=np.uint16)).node_ids == [(0, 0)]


def test_metres_follow_the_origin_and_its_yaw(ros):
    network = read_network(ros(np.full((2, 4), 255), origin=[10, 20, math.pi / 2]))
    place = find_place(network, "9.25,21.75")  # 1.75 along the rows, 0.75 up the columns
    assert (place.node, round(place.distance, 9)) == ((3, 0), 0)


def test_cells_count_from_the_bottom_left_and_one_pixel_blocks_one(ros):
    pixels = np.full((5, 7), 255)
    pixels[4, 3] = 0
    network = read_network(ros(pixels), cell_size=1)
    assert network.node_ids == [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1)]
    assert set(network.costs) == {1}


@pytest.mark.parametrize("cell_size", [0.1, 0.25])
def test_every_free_cell_keeps_the_radius_from_every_obstacle(ros, cell_size):
    pixels = np.where(np.random.default_rng(0).random((40, 60)) < 0.01, 0, 255)
    network = read_network(ros(pixels, resolution=0.1), robot_radius=0.3, cell_size=cell_size)
    rows, columns = np.nonzero(pixels == 0)
    obstacles = np.column_stack([columns + 0.5, 39.5 - rows]) * 0.1
    clear = np.linalg.norm(network.coordinates[:, None] - obstacles, axis=2).min()
    assert 0.35 - 1e-9 <= clear < 0.36 + cell_size


def test_a_keep_out_mask_of_another_resolution_closes_the_cells_it_touches(ros):
    network = read_network(ros(np.full((2, 3), 255), resolution=1))
    fine = ros([[0, 255], [255, 255]], "keepout", origin=[2, 0, 0])
    assert read_change(fine, network).close_nodes == ((2, 1),)
    coarse = ros([[0]], "keepout", resolution=2, origin=[2, 0, 0])
    assert read_change(coarse, network).close_nodes == ((2, 0), (2, 1))
    with pytest.raises(InputError, match="marks no free cell"):
        read_change(ros([[0]], "keepout", origin=[50, 0, 0]), network)


@pytest.mark.parametrize(
    ("name", "mask", "closed"),
    [("zones", None, 1), ("speed_and_keepout", None, 1), ("speed", None, 0), ("zones", "speed", 0)],
)
def test_black_keeps_robots_out_unless_the_mask_is_surely_of_speeds(ros, name, mask, closed):
    network = read_network(ros([[255] * 4]))
    path = ros([[0, 255, 20, 20]], name, mode="scale", free_thresh=0, occupied_thresh=1)
    changed = network.apply(read_change(path, network, mask=mask))
    assert changed.node_closed.sum() == closed
    assert changed.costs.max() == pytest.approx(0.5 / 0.08)  # 92% is avoided in either kind


def test_a_speed_mask_sets_costs_and_can_be_applied_twice(ros):
    network = read_network(ros([[255] * 4]))
    mask = ros([[255, 255, 127, 127]], "zones", mode="scale", free_thresh=0, occupied_thresh=1)
    for _ in range(2):
        network = network.apply(read_change(mask, network))
        assert sorted(network.costs) == [0.5, 0.5, 0.75, 0.75, 1, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"resolution": "fine"}, "resolution must be a number"),
        ({"origin": [0, 0]}, "origin must be"),
        ({"image": "absent.pgm"}, "absent.pgm: cannot read"),
        ({"image": "map.yaml"}, "format is unknown"),
    ],
)
def test_a_bad_map_is_refused(ros, settings, message):
    with pytest.raises(InputError, match=message):
        read_network(ros([[255]], **settings))


@pytest.mark.parametrize("yaw", [0, 0.7])
def test_a_robot_keeps_as_far_from_a_keep_out_zone_as_from_a_wall(ros, yaw):
    floor = np.full((15, 15), 255)
    network = read_network(ros(floor, origin=[0, 0, yaw]), robot_radius=1.1)
    corner = (3.5 + 3.5j) * np.exp(1j * yaw)
    zone = ros([[0]], "keepout", origin=[float(corner.real), float(corner.imag), yaw])
    floor[7, 7] = 0
    walled = read_network(ros(floor, origin=[0, 0, yaw]), robot_radius=1.1)
    closed = set(read_change(zone, network).close_nodes)
    assert len(closed) == 21 and closed == set(network.nodes) - set(walled.nodes)

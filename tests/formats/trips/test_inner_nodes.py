"""Paths that list the OpenStreetMap nodes inside edges."""

import polars as pl
from osm_maps import read, way

from wayshift.formats.trips.edges import IdFinder, PathStyle


def test_inner_nodes_pick_their_edge_and_must_be_passed_whole(tmp_path):
    roads = way(1, [10, 20]), way(2, [20, 21, 31, 30]), way(3, [20, 30]), way(4, [30, 40])
    network = read(tmp_path, *roads)
    good = {
        "10 20 21.0 31 30 40": ["1:10:20", "2:20:30", "4:30:40"],
        "30 30 31 31 21 20": ["2:30:20"],
        "20 21 31 30 20": ["2:20:30", "3:30:20"],
    }
    broken = ["21 31 30 40", "10 20 21", "20 21 20", "20 31 30", "21 31"]
    cells = pl.Series([*good, *broken, "20 99 30"])
    paths = PathStyle("nodes", " ").read(cells, IdFinder(network))
    assert [network.edges.take(paths.edges[at]).tolist() for at in range(3)] == [*good.values()]
    assert paths.broken[:-1].tolist() == [False] * 3 + [True] * 5
    assert paths.unknown.tolist() == [False] * 8 + [True]
    assert not paths.parallel[:2].any()

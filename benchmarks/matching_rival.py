"""fastmm, a C++ matcher with a precomputed table of shortest paths, at its best settings."""

import math
import time

import fastmm
import numpy as np

from wayshift.geo.matching.roads import on_plane, plane_roads

FASTEST_DRIVER = 25  # m/s: the table reaches as far as that goes between two pings


def thinned(track, spacing):
    """Its README advises filtering out jitter. So a ping close to the last one kept is dropped."""
    kept = track[:1]
    for ping in track[1:]:
        if ping is track[-1] or math.dist(ping[:2], kept[-1][:2]) >= spacing:
            kept.append(ping)
    return kept


class Fastmm:
    """It gets the same lines and nominal speeds as we do. It knows no turn restrictions."""

    def __init__(self, network, interval, folder):
        self.network, self.roads, self.map = network, plane_roads(network), fastmm.Network()
        roads = self.roads
        speeds = roads.length / np.maximum(network.costs, 1e-3)
        self.speed = float(np.median(speeds))
        for edge, ends in enumerate(np.column_stack([network.tail, network.head]).tolist()):
            if network.twins.get(edge, [edge])[0] == edge:
                line = roads.point[roads.first[edge] : roads.first[edge + 1]]
                self.map.add_edge(edge, *ends, [(p.real, p.imag) for p in line], speeds[edge])
        self.map.finalize()
        reach, modes = 500 + FASTEST_DRIVER * interval, fastmm.TransitionMode
        self.matchers = {
            "shortest": fastmm.FastMapMatch(self.map, modes.SHORTEST, reach, None, folder)
        }
        if np.ptp(np.quantile(speeds, [0.05, 0.95])) > 0.1 * self.speed:
            fastest = fastmm.FastMapMatch(self.map, modes.FASTEST, None, reach / self.speed, folder)
            self.matchers["fastest"] = fastest

    def tracks(self, pings):
        point = on_plane(self.network, pings[:, 2:].to_numpy())
        rows = np.column_stack([point.real, point.imag, pings["time"]])
        parts = np.split(rows, np.flatnonzero(np.diff(pings["vehicle"])) + 1)
        return [list(map(tuple, part.tolist())) for part in parts]

    def match(self, tracks, mode, candidates, radius, error, reverse, spacing):
        """(vehicle, edge) for each edge, and the CPU seconds inside its `match` alone."""
        tracks = [fastmm.Trajectory.from_xyt_tuples(thinned(each, spacing)) for each in tracks]
        speed = self.speed if mode == "fastest" else None
        match, began = self.matchers[mode].match, time.process_time()
        results = [match(track, candidates, radius, error, reverse, speed) for track in tracks]
        seconds = time.process_time() - began
        rows = [
            (vehicle, edge)
            for vehicle, result in enumerate(results)
            for part in result.subtrajectories
            if part.error_code == fastmm.MatchErrorCode.SUCCESS
            for edge in self._edges(part.segments)
        ]
        return tuple(np.array(rows, int).reshape(-1, 2).T), seconds

    def _edges(self, segments):
        """As ours: an edge at an end counts if half of it or more was driven."""
        if not segments:
            return []
        listed = [edge.edge_id for segment in segments for edge in segment.edges]
        edges = [edge for at, edge in enumerate(listed) if not at or edge != listed[at - 1]]
        if not edges:
            return []
        length = self.roads.length
        skip = segments[0].p0.offset_from_start_of_edge > length[edges[0]] / 2
        short = segments[-1].p1.offset_from_start_of_edge < length[edges[-1]] / 2
        return edges[int(skip) : len(edges) - int(short)]

    def best_settings(self, tracks, noise, wrong):
        """Coordinate descent on the error, twice over each setting."""
        choices = {
            "error": [noise * factor for factor in (0.5, 1, 2, 3, 6, 15, 40)],
            "reverse": [noise * factor for factor in (0, 2, 4, 8, 16, 50)],
            "spacing": [noise * factor for factor in (0, 2, 4, 8, 16)],
            "candidates": [4, 8, 16, 32],
            "radius": [noise * factor for factor in (2, 3, 4, 6, 10)],
            "mode": list(self.matchers),
        }
        best = {name: values[len(values) // 2] for name, values in choices.items()}
        tried = {}

        def error_of(settings):
            if (key := tuple(settings.values())) not in tried:
                tried[key] = round(wrong(self.match(tracks, **settings)[0]), 3)
            return tried[key]

        for name in [*choices, *choices]:
            best = min((best | {name: value} for value in choices[name]), key=error_of)
        return best

"""Travel times at user equilibrium on a TNTP network, before and after closures, by AequilibraE."""

import os
import re
from pathlib import Path

import numpy as np
from recovery_cases import NOISE

import wayshift as ws

_CLOSED = 8  # links
_DEMAND = 2.0  # times the published one, which on Anaheim congests too little to turn a route


def before_and_after(data: Path, store, name: str, rng) -> tuple[ws.Simulator, ws.Simulator]:
    """Links drawn by flow close. That is announced; the congestion that follows is not."""
    path = data / f"tntp/{name}_net.tntp"
    network = ws.read_network(path)

    def solved(closed):
        return store.get(
            ("equilibrium", name, _DEMAND, closed), lambda: equilibrium(path, network, closed)
        )

    flow, times = map(np.array, solved([]))
    while True:
        closed = sorted(rng.choice(len(flow), _CLOSED, False, flow / flow.sum()).tolist())
        change = ws.Change(close_edges=network.edges.take(np.array(closed)).tolist())
        if _pairs_served(network.apply(change)) == _pairs_served(network):
            after = ws.Simulator(network, solved(closed)[1], NOISE).apply(change)
            return ws.Simulator(network, times, NOISE), after


def _pairs_served(network) -> int:
    return int(np.isfinite(ws.solve(network).matrix(list(network.nodes))).sum())


def equilibrium(path: Path, network, closed: list[int]) -> list[list[float]]:
    """By link: its flow and its BPR time, to a relative gap of 1e-4."""
    os.environ.setdefault("AEQ_SHOW_PROGRESS", "FALSE")
    import pandas as pd
    from aequilibrae.matrix import AequilibraeMatrix
    from aequilibrae.paths import Graph, TrafficAssignment, TrafficClass

    rows = [line.split()[:7] for line in path.read_text().splitlines() if re.match(r"\s*\d", line)]
    names = ["a_node", "b_node", "capacity", "length", "time", "b", "power"]
    links = pd.DataFrame(np.array(rows, float), columns=names)
    assert np.array_equal(links["time"], network.costs)
    links = links.astype({"a_node": int, "b_node": int})
    links = links.assign(link_id=np.arange(1, len(links) + 1), direction=1)
    demand = ws.read_demand(path.with_name(path.name.replace("_net", "_trips")), network)
    origins, destinations = (np.array(list(end)) for end in (demand.origins, demand.destinations))
    zones = np.arange(1, max(origins.max(), destinations.max()) + 1)

    graph = Graph()
    graph.network = links.drop(index=closed).reset_index(drop=True)
    graph.prepare_graph(zones)
    graph.set_graph("time")
    graph.set_blocked_centroid_flows(bool(network.zones.any()))
    matrix = AequilibraeMatrix()
    matrix.create_empty(zones=len(zones), matrix_names=["trips"], memory_only=True)
    matrix.index[:], matrix.matrices[:] = zones, 0.0
    matrix.matrices[origins - 1, destinations - 1, 0] = _DEMAND * demand.weights
    matrix.computational_view(["trips"])

    assignment = TrafficAssignment()
    assignment.set_classes([TrafficClass("car", graph, matrix)])
    assignment.set_vdf("BPR")
    assignment.set_vdf_parameters({"alpha": "b", "beta": "power"})
    assignment.set_capacity_field("capacity")
    assignment.set_time_field("time")
    assignment.set_algorithm("bfw")
    assignment.set_cores(1)
    assignment.max_iter, assignment.rgap_target = 500, 1e-4
    assignment.execute()
    flow = assignment.results()["PCE_tot"].reindex(links["link_id"], fill_value=0.0).to_numpy()
    times = links["time"] * (1 + links["b"] * (flow / links["capacity"]) ** links["power"])
    return [flow.tolist(), times.tolist()]

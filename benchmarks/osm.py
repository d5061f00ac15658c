"""From an OpenStreetMap XML file to a first route: wayshift against OSMnx.

    python benchmarks/osm.py --data DIR --peer-python PYTHON_WITH_OSMNX

OSMnx builds a graph of every way in a file, buildings too. So that both do the same work, each
extract is first cut down to the roads a car may use. "Process" is a fresh interpreter, imports
included; "work" is the same job repeated in it. Each figure is the best of three.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import osmium

import wayshift as ws
from wayshift.network import car

JOBS = {
    "wayshift": """
import wayshift as ws
def job():
    network = ws.read_network(path)
    return ws.solve(network, goal).route(origin).nodes
""",
    "OSMnx": """
import osmnx as ox
def job():
    graph = ox.graph_from_xml(path, retain_all=True)
    graph = ox.add_edge_travel_times(ox.add_edge_speeds(graph, fallback=30))
    return ox.shortest_path(graph, origin, goal, weight="travel_time")
""",
}
FRAME = """
import sys, time
path, origin, goal = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
{job}
assert job()[-1] == goal
print(time.time())
began = time.time()
job()
print(time.time() - began)
"""


def write_roads(source, target):
    with osmium.BackReferenceWriter(target, source) as writer:
        for way in osmium.FileProcessor(source, osmium.osm.WAY):
            if car.is_road(way.tags) and any(each.allowed for each in car.way_access(way.tags)):
                writer.add_way(way)
    # OSMnx refuses a way that cites an absent node.
    whole = target.with_suffix(".whole.osm")
    with osmium.SimpleWriter(whole) as writer:
        for item in osmium.FileProcessor(target).with_locations():
            if item.is_node() or all(node.location.valid() for node in item.nodes):
                writer.add(item)
    whole.replace(target)


def far_apart(path):
    """Two well-connected junctions with a long route between them."""
    network = ws.read_network(path)
    heads = network.heads.tolist()
    junctions = [node for node in network.node_ids.tolist() if heads.count(node) >= 3]
    router = ws.solve(network, junctions[0])
    origins = [node for node in junctions if node in router.policy()]
    return max(origins, key=lambda node: router.route(node).cost), junctions[0]


def timed(python, job, arguments):
    """Seconds for the whole process up to its first route, and for the work alone."""
    began = time.time()
    command = [python, "-c", FRAME.format(job=job), *map(str, arguments)]
    ended, work = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(ended) - began, float(work)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer-python", default=sys.executable)
    options = parser.parse_args()
    pythons = {"wayshift": sys.executable, "OSMnx": options.peer_python}
    print("| Extract | Timed | wayshift | OSMnx | Ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("monaco.osm.gz", "Helsinki.osm.pbf", "andorra.osm.pbf"):
            path = Path(folder, name.split(".")[0] + ".osm")
            write_roads(options.data / "osm" / name, path)
            arguments = (path, *far_apart(path))
            runs = [[timed(pythons[k], JOBS[k], arguments) for k in JOBS] for _ in range(3)]
            for at, what in enumerate(("process", "work")):
                ours, theirs = (min(run[tool][at] for run in runs) for tool in (0, 1))
                size = f"{path.stem}, {path.stat().st_size / 1e6:.1f} MB"
                print(f"| {size} | {what} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()

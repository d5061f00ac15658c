"""Time and memory of each command on a large input and on one a tenth its size.

Each command runs in a fresh process with its kernels compiled. Time is processor time, and memory
is the process's peak as Linux reports it, the interpreter included, for each state-action pair.
`learn` and `adapt` use the default method, 30% noise, and one sample for every ten pairs.
With --data, the large grid is movingai/Berlin_0_1024.map; the others are generated.
"""

import gc
import subprocess
import sys
import tempfile
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import polars as pl
from harness import print_table, road_edges, run_parts, walled_grid

import wayshift as ws
from wayshift.network.ids import spell

MEASURED = """
import atexit, re, sys, time
from wayshift.cli import main

@atexit.register
def report():
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print(time.process_time(), 1024 * int(peak), file=sys.stderr)

main()
"""


def write_roads(folder, edges):
    tails, heads, costs, xy = road_edges(edges)
    pl.DataFrame({"from": tails, "to": heads, "cost": costs}).write_csv(folder / "edges.csv")
    pl.from_numpy(xy.round(1), ["x", "y"]).with_row_index("id").write_csv(folder / "nodes.csv")
    return folder / "edges.csv"


def write_grid(folder, side):
    cells = walled_grid(side, side, walls=0.24)[0].nodes.values
    picture = np.full((side, side + 1), ord("#"), np.uint8)
    picture[cells[:, 1], cells[:, 0]], picture[:, -1] = ord("."), ord("\n")
    (folder / "grid.txt").write_bytes(picture.tobytes())
    return folder / "grid.txt"


def journey(network):
    """A goal, the origin farthest from it, and a node midway that is to be closed."""
    goal = network.nodes[len(network.nodes) // 2]
    router = ws.solve(network, goal)
    origin = network.nodes[np.nan_to_num(router.costs(), posinf=0).argmax()]
    nodes = router.route(origin).nodes
    return goal, origin, nodes[len(nodes) // 2]


def measure_commands(path, folder):
    """The number of pairs, and {command: (seconds, peak bytes)}."""
    network = ws.read_network(path)
    pairs, (goal, origin, closed) = len(network.layout.edge), map(spell, journey(network))
    sampling = f"--noise 0.3 --steps {pairs // 10}"
    adapt = f"adapt before.npz --close-node {closed} -o after.npz"
    commands = {
        "solve": f"solve MAP --goal {goal} --from {origin}",
        "learn": f"learn MAP --goal {goal} {sampling} -o before.npz",
        "adapt": f"{adapt} {sampling}",
        "adapt, w-copy": f"{adapt.replace('after', 'other')} {sampling} --method w-copy",
        "adapt, no samples, with report": f"{adapt} --report report.html",
        "route": f"route after.npz --from {origin}",
        "export to CSV": "export after.npz -o policy.csv",
        "export to GeoJSON": "export after.npz -o policy.geojson",
    }
    measured = {}
    for name, line in commands.items():
        words = [str(path.resolve()) if word == "MAP" else word for word in line.split()]
        done = subprocess.run(
            [sys.executable, "-c", MEASURED, *words], cwd=folder, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"wayshift {line} failed:\n{done.stderr}")
        measured[name] = tuple(map(float, done.stderr.split()[-2:]))
    return pairs, measured


def commands_table(title, write, sizes, real=None):
    results = []
    for size in sizes:  # the first only compiles the kernels
        with tempfile.TemporaryDirectory() as name:
            path = real if real and size == sizes[-1] else write(Path(name), size)
            results.append(measure_commands(path, name))
    _, (few, small), (pairs, large) = results
    rows = [
        (
            name,
            f"{time:.1f}",
            f"{peak / 2**20:,.0f}",
            f"{peak / pairs:.0f}",
            f"{time / small[name][0]:.1f}x",
            f"{peak / small[name][1]:.1f}x",
        )
        for name, (time, peak) in large.items()
    ]
    growth = f"Time against {few:,} pairs", "Peak against them"
    print_table(
        (f"{title}, {pairs:,} pairs", "Time (s)", "Peak (MiB)", "Bytes a pair", *growth), rows
    )


def roads(data):
    commands_table("Roads", write_roads, (2000, 500_000, 5_000_000))


def grid(data):
    berlin = data and data / "movingai" / "Berlin_0_1024.map"
    commands_table(berlin.stem if berlin else "Random walls", write_grid, (20, 324, 1024), berlin)


def bytes_held(root):
    """The size of every distinct array that an object keeps alive."""
    seen, waiting, total = set(), [root], 0
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if not isinstance(item, np.ndarray):
            waiting += gc.get_referents(item)
        elif isinstance(item.base, np.ndarray):
            waiting.append(item.base)
        else:
            total += item.nbytes
    return total


def router_row(name, network):
    (goal, origin, closed), pairs = journey(network), len(network.layout.edge)
    world, change = ws.Simulator(network, noise=0.3), ws.Change(close_nodes=[closed])
    learnt = ws.learn(world, goal, steps=pairs // 10)
    routers = [learnt, ws.adapt(learnt, world.apply(change), "w-copy", 10 * pairs)]
    with tempfile.TemporaryDirectory() as folder:
        learnt.save(path := Path(folder, "model.npz"))
        routers.append(loaded := ws.load(path))
        on_disk = path.stat().st_size
    loaded.route(origin)
    sizes = [*map(bytes_held, routers), on_disk]
    loaded.update(change)
    return name, *(f"{size / pairs:.0f}" for size in (*sizes, bytes_held(loaded)))


def routers(data):
    tails, heads, costs, xy = road_edges(200_000)
    networks = {
        "grid": walled_grid(256, 256)[0],
        "roads": ws.Network.from_edges(tails, heads, costs),
        "roads with coordinates": ws.Network.from_edges(
            tails, heads, costs, nodes=range(len(xy)), xy=xy
        ),
    }
    header = "Bytes a pair", "Learnt", "By w-copy", "Loaded", "On disk", "Live, after `update`"
    print_table(header, (router_row(*case) for case in networks.items()))


if __name__ == "__main__":
    run_parts(__doc__, routers=routers, grid=grid, roads=roads)

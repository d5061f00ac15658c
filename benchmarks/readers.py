"""How each reader's time and memory grow when its input grows tenfold.

    python benchmarks/readers.py [FORMAT ...]

The inputs are generated street lattices. Each is read in a fresh process, after a tiny file of
the same format, so that neither figure counts imports. Time is CPU time over all threads, and
memory is the rise in the peak, as Linux reports it.
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

MEASURE = """
import re, sys, time
import wayshift as ws
def status(key):
    return 1024 * int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
ws.read_network(sys.argv[1])
before, began = status("VmRSS"), time.process_time()
edges = len(ws.read_network(sys.argv[2]).edges)
print(edges, time.process_time() - began, status("VmHWM") - before)
"""
# Each format as lines: a frame's name and the template that each of its rows fills.
LAYOUTS = {
    "csv": ("a.csv", "id,from,to,cost", ("edges", "{id},{a},{b},{cost}")),
    "csv, text ids": ("a.csv", "id,from,to,cost", ("edges", "e{id},n{a},n{b},{cost}")),
    "dimacs": ("a.gr", "p sp NODES EDGES", ("edges", "a {a} {b} {cost}")),
    "tntp": (
        "a.tntp",
        "<NUMBER OF LINKS> EDGES",
        ("edges", "\t{a}\t{b}\t9\t1\t{cost}\t0.15\t4\t;"),
    ),
    "graphml": (
        "a.graphml",
        "<graphml><graph>",
        ("nodes", '<node id="{id}"><data key="x">{x}</data><data key="y">{y}</data></node>'),
        ("edges", '<edge source="{a}" target="{b}"><data key="cost">{cost}</data></edge>'),
        "</graph></graphml>",
    ),
    "sumo": (
        "a.net.xml",
        "<net>",
        (
            "edges",
            '<edge id="e{id}" from="{a}" to="{b}">'
            '<lane index="0" speed="9" length="{cost}"/></edge>',
        ),
        ("nodes", '<junction id="{id}" x="{x}" y="{y}"/>'),
        "</net>",
    ),
    "osm": (
        "a.osm",
        "<osm>",
        ("nodes", '<node id="{id}" lon="{x}" lat="{y}"/>'),
        (
            "roads",
            '<way id="{id}"><nd ref="{a}"/><nd ref="{b}"/><tag k="highway" v="trunk"/></way>',
        ),
        "</osm>",
    ),
}
LARGEST = dict.fromkeys(LAYOUTS, 500_000) | dict.fromkeys(
    ("csv", "csv, text ids", "dimacs", "movingai", "ros"), 5_000_000
)


def lattice(side):
    cell = np.arange(1, side * side + 1).reshape(side, side)
    a = np.concatenate([cell[:, :-1].ravel(), cell[:-1].ravel()])
    b = np.concatenate([cell[:, 1:].ravel(), cell[1:].ravel()])
    edges = pl.DataFrame({"a": np.append(a, b), "b": np.append(b, a)}).with_row_index("id")
    edges = edges.with_columns(cost=np.random.default_rng(0).uniform(1, 99, len(edges)).round(3))
    y, x = np.divmod(cell.ravel() - 1, side)
    nodes = pl.DataFrame({"id": cell.ravel(), "x": x / 1000, "y": y / 1000})
    return {
        "nodes": nodes,
        "edges": edges.sample(fraction=1, shuffle=True, seed=0),
        "roads": edges[: len(a)],
    }


def generate(kind, edges, folder):
    folder.mkdir()
    side = math.isqrt(edges // 4) + 2
    if kind == "movingai":
        rows = ("." * side + "\n") * side
        (folder / "a.map").write_text(f"height {side}\nwidth {side}\nmap\n{rows}")
        return folder / "a.map"
    if kind == "ros":
        Image.new("L", (side, side), 254).save(folder / "a.pgm")
        settings = "resolution: 1\norigin: [0, 0, 0]\nfree_thresh: 0.2\noccupied_thresh: 0.6"
        (folder / "a.yaml").write_text(f"image: a.pgm\n{settings}")
        return folder / "a.yaml"
    frames, (name, *parts) = lattice(side), LAYOUTS[kind]
    with (folder / name).open("wb", buffering=0) as file:
        for part in parts:
            if isinstance(part, str):
                text = part.replace("NODES", str(side**2)).replace(
                    "EDGES", str(len(frames["edges"]))
                )
                file.write(f"{text}\n".encode())
            else:
                keys = re.findall(r"{(\w+)}", part[1])
                lines = frames[part[0]].select(pl.format(re.sub(r"{\w+}", "{}", part[1]), *keys))
                lines.write_csv(file, include_header=False, quote_style="never")
    return folder / name


def measure(kind, edges):
    with tempfile.TemporaryDirectory() as folder:
        paths = [generate(kind, size, Path(folder, str(size))) for size in (100, edges)]
        output = subprocess.check_output([sys.executable, "-c", MEASURE, *paths])
    return list(map(float, output.split()))


def main():
    print("| Format | Edges | CPU time | Peak bytes an edge | Time growth | Memory growth |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in sys.argv[1:] or LARGEST:
        small, (edges, seconds, memory) = (measure(kind, LARGEST[kind] // n) for n in (10, 1))
        growth = f"{seconds / small[1]:.1f}x | {memory / small[2]:.1f}x"
        print(
            f"| {kind} | {edges:,.0f} | {seconds:.2f} s | {memory / edges:.0f} | {growth} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

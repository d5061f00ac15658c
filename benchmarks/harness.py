"""What the timing scripts share: generated maps, a stopwatch, and Markdown tables."""

import argparse
import time
from pathlib import Path

import numpy as np

import wayshift as ws


def walled_grid(width, height, walls=0.2, moves=4, seed=0):
    """A grid with random walls and no cut-off cell, and its goal: the last free cell."""
    from scipy import ndimage

    regions, _ = ndimage.label(np.random.default_rng(seed).random((height, width)) >= walls)
    free = regions == np.bincount(regions[regions > 0]).argmax()
    network = ws.Network.from_grid(free, moves)
    return network, network.nodes[len(network.nodes) - 1]


def road_edges(edges, seed=0):
    """(tails, heads, costs, xy) of a road network of about this many edges.

    A jittered lattice with a quarter of its streets gone, one in ten one-way, and every
    sixteenth row and column three times as fast.
    """
    rng, side = np.random.default_rng(seed), round((edges / 2.85) ** 0.5)
    node = np.arange(side * side).reshape(side, side)
    xy = 100 * (np.argwhere(node >= 0)[:, ::-1] + rng.uniform(-0.3, 0.3, (node.size, 2)))
    a = np.concatenate([node[:, :-1].ravel(), node[:-1].ravel()])
    b = np.concatenate([node[:, 1:].ravel(), node[1:].ravel()])
    fast = np.where(b - a == 1, a // side, a % side) % 16 == 0
    costs = np.hypot(*(xy[a] - xy[b]).T) / np.where(fast, 25, rng.uniform(6, 10, len(a)))
    draw = np.where(fast, 1, rng.random(len(a)))
    there, back = draw > 0.29, (draw > 0.33) | ((draw > 0.25) & (draw <= 0.29))
    tails, heads = np.append(a[there], b[back]), np.append(b[there], a[back])
    return tails, heads, np.append(costs[there], costs[back]).round(2), xy


def seconds(work, repeats=3, clock=time.process_time):
    """The least time of several calls. Processor time counts every thread, and no waiting."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def run_parts(description, **parts):
    """Run the parts named on the command line, or all. Each is given the data folder or None."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of real inputs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    for name in arguments.parts or parts:
        parts[name](arguments.data)

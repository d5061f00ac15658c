"""A frontier where distances show none (Otaki, Nishi and Yoshimura, 2019, footnote 2).

The frontier is then where a change has been observed. Without a map, a state's distance is its
steps from there in the transitions seen so far.
"""

import numpy as np

from wayshift.core.arrays import Flags, Floats, Ints
from wayshift.costs.findings import changed_edges
from wayshift.methods.repair.evidence import earlier_outcomes, weigh
from wayshift.methods.run import Run
from wayshift.methods.transfer.frontier import closeness, first_hops
from wayshift.methods.transfer.restart_rules import NEVER


def changed_tails(run: Run) -> Flags:
    """By node: the cost model finds that an edge out of it has changed during this run."""
    network, count = run.task.network, run.statistics().count
    if count.max(initial=0) < 2:  # only repeats tell noise from change
        return np.zeros(len(network.nodes), bool)
    edges = changed_edges(run.belief, run.revised(), np.flatnonzero(count))
    return np.bincount(network.tail[edges], minlength=len(network.nodes)) > 0


def observed_reach(run: Run, delta: float, exponent: float) -> tuple[Ints, Floats]:
    """On a reward task, by state: its first hops from the observed change, and w."""
    source = run.task.layout.source
    evidence = weigh(run.task, earlier_outcomes(run), run.outcomes())
    seeds = np.zeros(len(run.task.terminal), bool)
    seeds[source[evidence.changed | evidence.amended]] = True
    rows = evidence.believed
    ends = np.array([source[rows["pair"]], rows["next"]])
    tail, head = ends[:, ends[0] != ends[1]]
    hops = first_hops((np.append(tail, head), np.append(head, tail)), seeds)
    steps = np.where(seeds, 0, hops.min(axis=1))
    return hops, closeness(np.where(steps == NEVER, np.inf, steps), delta, exponent)

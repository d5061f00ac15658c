"""The running model that `replan`, `prioritized-sweeping` and `dyna-q` keep across a change."""

import numpy as np

from wayshift.core.arrays import Ints, group
from wayshift.methods.baselines.backups import ModelBackups, RunningModel
from wayshift.methods.baselines.edge_means import earlier_counts
from wayshift.methods.qlearning import copied_values
from wayshift.methods.run import Run
from wayshift.planning.mdp import move_costs, new_tree, routing_mdp
from wayshift.planning.shortest_paths import dijkstra
from wayshift.planning.value_iteration import Stop, value_iteration
from wayshift.router.statistics import carried_outcomes

_SLOTS = 8  # outcomes kept for a pair of a reward task
_SWEEPS = 2000


def start_model(run: Run, forgetting: float) -> RunningModel:
    """The model that earlier experience gives, with `run.table` solved on it."""
    build = _reward_model if run.task.rewards else _cost_model
    model = RunningModel(float(forgetting), float(run.task.discount), *build(run))
    if run.task.rewards:
        run.use_values(copied_values(run))
    else:
        known = routing_mdp(run.task, run.belief.mean, run.belief.slip)
        run.use_values(known.action_values(known.solution.value))
    solve_model(run, model)
    return model


def solve_model(run: Run, model: RunningModel) -> None:
    """Make `run.table` optimal on the model."""
    task, table = run.task, run.table
    if task.rewards or task.random_moves:
        threshold = 1e-7 * float(np.abs(table.value[table.value > -np.inf]).max(initial=1e-3))
        order = task.states[np.argsort(-table.value[task.states], kind="stable")]
        stop = Stop(_SWEEPS, threshold=threshold)
        value_iteration(ModelBackups(model, table, run.rng), order, table.value, stop)
        return
    rewards = np.where(task.usable, model.reward[model.cell], -np.inf)
    tree = new_tree(task.layout, np.where(task.moving, -rewards, np.inf))
    dijkstra(tree, np.flatnonzero(task.terminal))
    table.q[:], table.value[:], table.best[:] = (
        rewards + tree.value[task.next],
        tree.value,
        tree.best,
    )


def predecessors(run: Run, model: RunningModel) -> tuple[Ints, Ints]:
    """For each state, the states that the model says may lead to it."""
    pair, slot = np.nonzero((model.share > 0) & ~model.terminated & run.task.usable[:, None])
    first, order = group(model.next[pair, slot], len(run.table.value))
    return first, run.task.layout.source[pair[order]]


def _cost_model(run: Run) -> tuple[np.ndarray, ...]:
    """Means start from the router's estimates, or the nominal costs, with their sample counts."""
    task, edges = run.task, len(run.task.network.edges)
    costs, count = move_costs(task, run.belief.mean), np.append(earlier_counts(run), 0.0)
    edge = np.where(task.moving, task.layout.edge, edges)
    if not task.slippery:
        reward = -np.append(run.belief.mean, task.network.grid.step if task.network.grid else 0.0)
        arrived = task.next[:, None].copy()
        share = np.ones(arrived.shape)
        return edge.astype(np.uint32), count, reward, share, arrived, task.terminal[arrived]
    ways, slip = task.ways(), run.belief.slip
    share = np.tile([1 - slip, slip / 2, slip / 2], (len(ways), 1))
    reward, arrived = -(costs[ways] * share).sum(axis=1), task.next[ways]
    cell = np.arange(len(ways), dtype=np.uint32)
    return cell, count[edge], reward, share, arrived, task.terminal[arrived]


def _reward_model(run: Run) -> tuple[np.ndarray, ...]:
    """Shares start from the outcomes seen before. A pair never tried promises a reward of 1."""
    pairs = len(run.task.layout.edge)
    count, reward = np.zeros(pairs), np.ones(pairs)
    share, arrived = np.zeros((pairs, _SLOTS)), np.zeros((pairs, _SLOTS), np.uint32)
    terminated = np.zeros((pairs, _SLOTS), bool)
    if run.sources and run.sources[0].router.task.rewards:
        rows = carried_outcomes(run.sources[0].router.outcomes, run.sources[0].match)
        rows = rows[np.lexsort((-rows["count"], rows["pair"]))]
        slot = np.arange(len(rows)) - rows["pair"].searchsorted(rows["pair"])
        rows, slot = rows[slot < _SLOTS], slot[slot < _SLOTS]
        pair = rows["pair"]
        count += np.bincount(pair, rows["count"], pairs)
        np.divide(np.bincount(pair, rows["total"], pairs), count, out=reward, where=count > 0)
        share[pair, slot] = rows["count"] / count[pair]
        arrived[pair, slot], terminated[pair, slot] = rows["next"], rows["terminated"]
    return np.arange(pairs, dtype=np.uint32), count, reward, share, arrived, terminated

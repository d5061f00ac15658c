"""The running model that `replan`, `prioritized-sweeping` and `dyna-q` keep across a change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Flags, Floats, Ints, group
from wayshift.methods.baselines.backups import ModelBackups, RunningModel
from wayshift.methods.baselines.edge_means import earlier_counts
from wayshift.methods.qlearning import copied_values
from wayshift.methods.run import Run
from wayshift.planning.mdp import move_costs, new_tree, routing_mdp
from wayshift.planning.shortest_paths import dijkstra
from wayshift.planning.value_iteration import Stop, value_iteration
from wayshift.router.statistics import carried_outcomes, no_outcomes

_SWEEPS = 2000
_OPTIMISM = 1.01  # above 1, so that an untried pair beats the best one rather than ties with it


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


def with_room(model: RunningModel, outcomes: int) -> RunningModel:
    """The model, with room for this many more outcomes."""
    if model.used[0] + outcomes <= len(model.link):
        return model
    names = "pair", "share", "next", "terminated", "link"
    grown: dict[str, Any] = {
        name: np.pad(getattr(model, name), (0, 2 * outcomes)) for name in names
    }
    return model._replace(**grown)


def rescale_optimism(run: Run, model: RunningModel) -> bool:
    """Let the untried pairs promise the best reward so far. Returns whether that changed any."""
    untried = (model.visits == 0) & run.task.usable
    if not untried.any():
        return False
    promise = _promise(np.append(_earlier_outcomes(run), run.outcomes()))
    changed = bool((model.reward[untried] != promise).any())
    model.reward[untried] = promise
    return changed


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
    onward = np.flatnonzero((model.share > 0) & ~model.terminated & run.task.usable[model.pair])
    onward = onward[np.argsort(model.pair[onward], kind="stable")]
    first, order = group(model.next[onward], len(run.table.value))
    return first, run.task.layout.source[model.pair[onward[order]]]


def _cost_model(run: Run) -> tuple[np.ndarray, ...]:
    """Means start from the router's estimates, or the nominal costs, with their sample counts."""
    task, edges = run.task, len(run.task.network.edges)
    costs, count = move_costs(task, run.belief.mean), np.append(earlier_counts(run), 0.0)
    edge = np.where(task.moving, task.layout.edge, edges)
    if not task.slippery:
        reward = -np.append(run.belief.mean, task.network.grid.step if task.network.grid else 0.0)
        lists = _lists(
            np.arange(len(edge)), np.ones(len(edge)), task.next, task.terminal[task.next]
        )
        return edge.astype(np.uint32), count, reward, *lists
    ways, slip = task.ways(), run.belief.slip
    share = np.tile([1 - slip, slip / 2, slip / 2], (len(ways), 1))
    reward, arrived = -(costs[ways] * share).sum(axis=1), task.next[ways].ravel()
    cell = np.arange(len(ways), dtype=np.uint32)
    lists = _lists(cell.repeat(3), share.ravel(), arrived, task.terminal[arrived])
    return cell, count[edge], reward, *lists


def _reward_model(run: Run) -> tuple[np.ndarray, ...]:
    """Shares start from the outcomes seen before."""
    pairs, rows = len(run.task.layout.edge), _earlier_outcomes(run)
    count = np.bincount(rows["pair"], rows["count"], pairs).astype(float)
    reward = np.full(pairs, _promise(rows))
    np.divide(np.bincount(rows["pair"], rows["total"], pairs), count, out=reward, where=count > 0)
    blank = np.zeros(np.count_nonzero(count == 0), rows.dtype)  # to begin an untried pair's list
    blank["pair"] = np.flatnonzero(count == 0)
    share = np.append(rows["count"] / count[rows["pair"]], blank["count"])
    rows = np.append(rows, blank)
    lists = _lists(rows["pair"], share, rows["next"], rows["terminated"])
    return np.arange(pairs, dtype=np.uint32), count, reward, *lists


def _earlier_outcomes(run: Run) -> NDArray[Any]:
    if not run.sources or not run.sources[0].router.task.rewards:
        return no_outcomes()
    rows = carried_outcomes(run.sources[0].router.outcomes, run.sources[0].match)
    return rows[rows["count"] > 0]


def _promise(rows: NDArray[Any]) -> float:
    """Just over the highest reward of these outcomes or, if none pays, the size of the worst.

    While all are 0, any positive number gives the same policy.
    """
    rewards = rows["total"] / rows["count"]
    return _OPTIMISM * float(rewards.max(initial=0.0) or -rewards.min(initial=0.0) or 1.0)


def _lists(pair: Ints, share: Floats, arrived: Ints, terminated: Flags) -> tuple[np.ndarray, ...]:
    """A model's fields from `pair` on, given at least one outcome of every pair."""
    first, order = group(pair, int(pair.max(initial=0)) + 1)
    later = np.ones(len(pair), bool)
    later[first[:-1]] = False
    listed = np.argsort(later, kind="stable")  # each pair's first outcome, and then the others
    place = np.argsort(listed)
    link = np.append(np.where(later, place, 0)[1:], 0)[listed].astype(np.uint32)
    at = order[listed]
    columns = pair[at].astype(np.uint32), share[at], arrived[at], terminated[at]
    return *columns, link, np.array([len(at)])

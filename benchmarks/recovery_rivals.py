"""The best settings of each baseline for one map and scenario, found on seeds of their own."""

from collections.abc import Callable

import numpy as np

import wayshift as ws

FORGETTING = [0.2, 0.02, 0.05, 0.1, 0.35, 0.5]
EPSILON = [0.05, 0.0, 0.02, 0.1, 0.3, 1.0]
LENGTH = [None, 1, 10, 40]
RATE = [0.1, 0.01, 0.03, 0.3]
# The first value of each list is where the search begins.
MODEL_FREE = {
    "copy": {"learning_rate": RATE, "epsilon": [0.1, 0.3, 0.8], "episode_length": [None, 20]},
    "error": {"learning_rate": RATE, "epsilon": [0.1, 0.5], "batch_size": [25, 250]},
    "w-copy": {"learning_rate": RATE, "epsilon": [0.1, 0.5], "exponent": [0.5, 2.0]},
}
# These begin from the best settings of replan, which keeps the same model.
MODEL_BASED = {
    "prioritized-sweeping": {"backups": [200]},
    "dyna-q": {"backups": [100]},
    "dyna-q-plus": {"bonus": [0.003, 0.0005, 0.02], "epsilon": [0.0], "backups": [100]},
}

Tuned = tuple[dict, float]  # settings, and their score
Score = Callable[[ws.Method, float], float]  # of a method, given the best score so far


def search(name: str, choices: dict, score: Score, start=None, record=np.inf, passes=1) -> Tuned:
    """Coordinate descent: try each value of each setting in turn, and keep what is better."""
    best = (start or {}) | {key: values[0] for key, values in choices.items()}
    scores = {repr(best): score(ws.METHODS[name](**best), record)}
    for key, values in [*choices.items()] * passes:
        for value in values:
            trial, own = best | {key: value}, scores[repr(best)]
            if own > 0 and repr(trial) not in scores:
                scores[repr(trial)] = score(ws.METHODS[name](**trial), min(record, own))
                best = trial if scores[repr(trial)] < own else best
    return best, scores[repr(best)]


def tune_model_free(score: Score) -> dict[str, Tuned]:
    return {name: search(name, choices, score) for name, choices in MODEL_FREE.items()}


def tune_model_based(score: Score, chosen: bool) -> dict[str, Tuned]:
    choices = {"forgetting": FORGETTING, "epsilon": EPSILON}
    shared, record = search(
        "replan", choices | {"episode_length": LENGTH} if chosen else choices, score, passes=2
    )
    others = {name: search(name, own, score, shared, record) for name, own in MODEL_BASED.items()}
    return {"replan": (shared, record), **others}

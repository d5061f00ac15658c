"""The best settings of each rival for one cell, found on other maps and seeds, and kept on disk."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wayshift as ws

# The first value of each list is where the search begins.
_PROBING = {"habit": [0.0, 0.9], "temperature": [0.5, 0.0, 1.0]}  # only for chosen starts
_BANDIT = {
    "trust": [1, 0.1, 0.3, 3, 20],
    "exploration": [1.0, 0.3, 2.0, 4.0],
    "pooling": [0.0, 0.02],
}
_DETECT = {
    "hope": [0.8, 1.0, 0.5, 0.3],
    "districts": [0, 5, 10],
    "trust": [100, 1, 10],
    "pooling": [0.0, 0.02],
    "threshold": [5.0, 3.0, 8.0],
    "exploration": [2.0, 0.7],
}
_WINDOW = {"window": [3000, 1000, 10_000, 50_000]}
ONE_CHANGE = {"detect": _DETECT, "thompson": _BANDIT, "ucb": _BANDIT}
MANY_CHANGES = {
    "detect": {"revisit": [5000, 1500, 15_000, 50_000]} | _DETECT | {"window": [1e6]},
    "thompson": _WINDOW | _BANDIT,
    "ucb": _WINDOW | _BANDIT,
}
_RATE = {"learning_rate": [0.1, 0.01, 0.03, 0.3]}
PAPERS = {
    "copy": _RATE | {"epsilon": [0.1, 0.3, 0.8], "episode_length": [None, 20]},
    "error": _RATE | {"epsilon": [0.1, 0.5], "batch_size": [25, 250]},
    "w-copy": _RATE | {"epsilon": [0.1, 0.5], "exponent": [0.5, 2.0]},
}
_CLEAR = 0.93  # of the best score; a smaller gain on a few seeds is mostly luck

Score = Callable[[ws.Method, float], float]  # of a method, given the best score so far


class Store:
    """Results by key, one a line in a file that only grows. A stopped run loses nothing."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "results.jsonl"
        self.path.touch()
        self.results = dict(map(json.loads, self.path.read_text().splitlines()))

    def get(self, key: tuple, work: Callable[[], object]):
        if repr(key) not in self.results:
            self.results[repr(key)] = result = work()
            with self.path.open("a") as file:
                file.write(json.dumps([repr(key), result]) + "\n")
        return self.results[repr(key)]


def search(name: str, choices: dict, score: Score, record=np.inf) -> tuple[float, dict]:
    """Coordinate descent: try each value of each setting in turn, and keep what is clearly better.

    A method that is then within 1.3 times the `record` of the others gets a second pass.
    """
    best = {key: values[0] for key, values in choices.items()}
    scores = {repr(best): score(ws.METHODS[name](**best), record)}
    for _ in range(2):
        for key, values in choices.items():
            for value in values:
                trial, own = best | {key: value}, scores[repr(best)]
                if repr(trial) not in scores:
                    scores[repr(trial)] = score(ws.METHODS[name](**trial), min(record, own))
                best = trial if scores[repr(trial)] < _CLEAR * own else best
        if scores[repr(best)] > 1.3 * record:
            break
    return scores[repr(best)], best


def tune(rivals: dict, score: Score, probing: bool) -> dict[str, dict]:
    """The best settings of each."""
    tuned, record = {}, np.inf
    for name, choices in rivals.items():
        choices = _PROBING | choices if probing and name not in PAPERS else choices
        found, tuned[name] = search(name, choices, score, record)
        record = min(record, found)
    return tuned

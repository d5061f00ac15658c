"""The rows of the tables, from the runs of one case under one reading."""

from collections.abc import Iterator, Mapping

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.studies import statistics
from wayshift.studies.comparison import Comparison
from wayshift.studies.papers.findings import estimate
from wayshift.studies.papers.otaki.maps import CHECKPOINTS
from wayshift.studies.papers.otaki.readings import (
    RANKED,
    RIVALS,
    Row,
    at_checkpoints,
    paper_ranks,
)
from wayshift.studies.series import MethodRuns
from wayshift.studies.study import NOTHING

Runs = Mapping[str, MethodRuns]

BATCH_SIZES = (10, 25, 50, 100)
VARIANTS: dict[str, Row] = {  # of the settings that error and w-copy share
    "xi=10": {"batch_size": 10},
    "xi=100": {"batch_size": 100},
    "rate=0.1": {"learning_rate": 0.1},
    "rate=1": {"learning_rate": 1.0},
}
WINDOWS = {
    "100 episodes": ("episode", 100),
    "800 episodes": ("episode", 800),
    "5,000 steps": ("step", 5000),
}
SHOWN = (NOTHING, "init", "copy", "error", "w-copy a=0.5", "w-copy-two-way")


def ranks(runs: Runs) -> Iterator[Row]:
    by_map = paper_ranks(runs)
    lead = by_map[:, 0] - by_map[:, 1 : len(RIVALS)].mean(axis=1)
    yield dict(zip(RANKED, by_map.mean(axis=0).tolist(), strict=True)) | estimate("lead", lead)


def wins(runs: Runs) -> Iterator[Row]:
    for episodes, errors in zip(CHECKPOINTS, _rivals(runs), strict=True):
        tied = np.ptp(errors, axis=1) == 0
        shares = statistics.win_shares(errors) - tied.mean() / len(RIVALS)
        won = dict(zip(RIVALS, shares.round(12).tolist(), strict=True))
        yield {"episodes": episodes} | won | {"all tie": tied.mean()}


def tests(runs: Runs) -> Iterator[Row]:
    """One-sided: is w-copy's test error less than error's? Holm's family is the case."""
    rows: list[Row] = [
        {
            "episodes": episodes,
            "method": method,
            "unpaired_p": statistics.unpaired_p(own, errors[:, 0], "less"),
            "paired_p": statistics.paired_p(own, errors[:, 0], "less"),
        }
        for episodes, errors in zip(CHECKPOINTS, _rivals(runs), strict=True)
        for method, own in zip(RIVALS[1:], errors.T[1:], strict=True)
    ]
    for row, p in zip(rows, statistics.holm([row["paired_p"] for row in rows]), strict=True):
        yield row | {"holm_p": p}


def errors(runs: Runs) -> Iterator[Row]:
    for method in SHOWN:
        scores = runs[method].scores
        optimal = {"optimal": scores["recovered"].mean()}
        yield {"method": method} | estimate("test error", scores["mean_test_error"]) | optimal


def differences(runs: Runs) -> Iterator[Row]:
    pairs = {name.split()[1]: (name, "error") for name in RIVALS[1:]}
    pairs |= {suffix: (f"w-copy {suffix}", f"error {suffix}") for suffix in VARIANTS}
    for setting, (ours, theirs) in pairs.items():
        row: Row = {"setting": setting}
        for window in WINDOWS:
            row |= _excess_in(window, runs[ours], runs[theirs])
        yield row


def transfer(runs: Runs) -> Iterator[Row]:
    """Figure 4, as the mean test error over the first 100 episodes."""
    names = {"init": "init", "copy": "copy", "error": "error xi=25"}
    yield from against_error(
        {name: runs[label].area("test_error", "episode", 100) for name, label in names.items()}
    )


def batches(runs: Runs) -> Iterator[Row]:
    for size in BATCH_SIZES:
        pair = runs[f"w-copy xi={size}"], runs[f"error xi={size}"]
        yield {"xi": size} | _excess_in("100 episodes", *pair)


def against_error(heights: Mapping[str, Floats]) -> Iterator[Row]:
    """From each method's mean test error, by seed."""
    for method, own in heights.items():
        excess = _excess("against error", own, heights["error"])
        yield {"method": method} | estimate("test error", own) | excess


def sizes(result: Comparison) -> Iterator[Row]:
    for (_, change), runs in result.series.items():
        kind, size = change.split("=")
        for method, series in runs.items():
            scores = series.scores
            yield (
                {"change": kind, "size": int(size), "method": method}
                | estimate("test error", scores["mean_test_error"])
                | estimate("steps to recover", scores["steps_to_recover"], statistics.median)
                | {"recovered": scores["recovered"].mean()}
            )


def _rivals(runs: Runs) -> Floats:
    """The test errors by checkpoint, seed and rival."""
    return np.stack([at_checkpoints(runs[name]) for name in RIVALS], axis=-1)


def _excess_in(window: str, ours: MethodRuns, theirs: MethodRuns) -> Row:
    own, other = (series.area("test_error", *WINDOWS[window]) for series in (ours, theirs))
    return _excess(window, own, other)


def _excess(name: str, own: Floats, other: Floats) -> Row:
    """Our mean test error beyond the other's, in percent of that."""
    return estimate(name, np.column_stack([own, other]), statistics.percent_excess)

import numpy as np
import pytest
from scipy import stats

from wayshift.studies import statistics
from wayshift.studies.series import MethodRuns
from wayshift.studies.store import Outcome

INF = np.inf


def test_the_interval_of_a_mean_agrees_with_the_normal_theory():
    data = np.random.default_rng(0).normal([0, 50], [1, 10], (400, 2))
    value, low, high = statistics.mean(data)
    assert value == pytest.approx(data.mean(axis=0))
    assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(data), rel=0.08)


def test_infinite_runs_stay_in_the_averages():
    data = np.array([1, 2, 3, 4, 5, 6, 7, INF])
    assert statistics.mean(data).value == INF
    assert statistics.interquartile_mean(data).value == statistics.median(data).value == 4.5
    assert statistics.median(np.array([1, INF, INF])).value == INF


def test_one_seed_has_no_interval_and_an_undefined_score_no_average():
    assert np.isnan(statistics.mean(np.array([3.0]))[1:]).all()
    value = statistics.mean(np.array([[1, np.nan], [3, 1]])).value
    assert value[0] == 2 and np.isnan(value[1])


def test_ranks_and_wins_share_ties_even_through_rounding_errors():
    data = np.array([[0.1 + 0.2, 0.3, INF], [INF, 1, INF]])
    assert statistics.mean_ranks(data).tolist() == [2, 1.25, 2.75]
    assert statistics.win_shares(data).tolist() == [0.25, 0.75, 0]


def test_pairing_finds_a_small_steady_difference_that_the_unpaired_test_misses():
    base = np.arange(10) * 100.0
    better = base - np.arange(1, 11)
    assert statistics.paired_p(better, base) == 2 / 2**10
    assert statistics.paired_p(better, base, "less") == 1 / 2**10
    assert statistics.unpaired_p(better, base) > 0.5
    never = np.full(10, INF)
    assert statistics.paired_p(never, never) == statistics.unpaired_p(never, never) == 1


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("pairs", [2, 5, 8, 20])
def test_tied_ranks_give_the_p_of_scipy(pairs, alternative):
    first = np.random.default_rng(pairs).choice([-3.0, -2, -1, 1, 2], pairs)
    expected = stats.wilcoxon(first, alternative=alternative).pvalue
    assert statistics.paired_p(first, np.zeros(pairs), alternative) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gaps", "failed", "steps"),
    [
        ([0.5, 0.0, 0.5, 0.0, 0.01], 0, 30),  # it relapses
        ([0.0, 0.0, 0.0, 0.0, 0.0], 0, 0),
        ([0.5, 0.0, 0.0, 0.0, 0.02], 0, INF),
        ([0.0, 0.0, 0.0, 0.0, 0.0], 1, INF),  # one origin has no route
    ],
)
def test_recovering_means_staying_recovered(gaps, failed, steps):
    rows = np.array([(0, 10 * at, at, 0, gap, failed, 0, 0, 0) for at, gap in enumerate(gaps)])
    rows[-1, 0] = 2
    marks = {"step": np.arange(0, 70, 10), "episode": np.array([9])}
    scores = MethodRuns({0: Outcome(rows, "")}, marks, "step", 0.01).scores
    assert scores["steps_to_recover"] == steps
    assert scores["episodes_to_recover"] == steps / 10
    assert scores["recovered"] == (steps < INF)


def test_a_run_of_probes_alone_is_not_judged_by_episode():
    rows = np.array([(0, 0, 0, 9, 0.5, 0, 0, 0, 0), (2, 10, 0, 0, 0, 0, 0, 0, 0)], float)
    marks = {"step": np.array([0, 10]), "episode": np.array([0, 5])}
    series = MethodRuns({0: Outcome(rows, "")}, marks, "episode", 0.01)
    assert series.scores["steps_to_recover"] == 10
    assert np.isnan([series.scores["episodes_to_recover"], series.scores["mean_test_error"]]).all()


def test_a_percent_excess_is_resampled_in_pairs():
    other = np.array([1.0, 10, 100, 1000])
    assert statistics.percent_excess(np.column_stack([other / 4, other])) == pytest.approx(
        [-75] * 3
    )

"""Who is called the winner, on scores that are written down here."""

from types import SimpleNamespace

import numpy as np
import pytest

from wayshift.studies.statistics import holm
from wayshift.studies.tables import latex
from wayshift.studies.verdicts import pairwise_tests, verdict


def runs(metric="regret", **scores):
    return {
        name: SimpleNamespace(
            outcomes=range(len(values)),
            seeds=np.arange(len(values)),
            scores={metric: np.array(values, float)},
        )
        for name, values in scores.items()
    }


def test_holm_as_worked_by_hand():
    # In order: 4 x 0.005, 3 x 0.01, 2 x 0.03, and 1 x 0.04 raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]).tolist() == [1, 1]


def test_nobody_wins_on_five_seeds_out_of_five():
    found = verdict(runs(a=[1, 2, 3, 4, 5], b=[2, 4, 6, 8, 10]), "regret")
    assert found.winner is None
    assert "no winner" in found.text and "b (p = 0.062)" in found.text
    assert "at least 6 seeds, not 5" in found.text


def test_six_out_of_six_win_alone_but_not_among_three_comparisons():
    a = np.arange(1, 7)
    assert verdict(runs(a=a, b=2 * a), "regret").winner == "a"  # p = 2 / 64
    three = runs(a=a, b=2 * a, c=3 * a)
    assert verdict(three, "regret").winner is None
    assert [row["holm_p"] for row in pairwise_tests(three, "regret")] == [6 / 64] * 3


def test_the_winner_must_beat_every_other_method():
    a = np.arange(1.0, 13)
    found = verdict(runs(a=a, close=a + np.resize([0.1, 0.2, -0.3], 12), far=3 * a), "regret")
    assert found.winner is None
    assert "is significantly better than far" in found.text
    assert "not significantly better than close" in found.text


def test_higher_is_better_for_gain_and_a_run_that_never_recovers_loses():
    a = np.arange(1, 9)
    assert verdict(runs("gain", a=a, b=2 * a), "gain").winner == "b"
    slow = runs("steps_to_recover", a=[np.inf] * 8, b=a)
    assert verdict(slow, "steps_to_recover").winner == "b"


def test_a_name_stays_text_in_latex():
    rows = [{"method": "a", "gain": "-1 [-2, 1e-05]"}, {"method": r"[x] \input{y} 5%", "gain": ""}]
    assert latex(rows, bold="a").splitlines()[4:6] == [
        r"\textbf{a} & $-$1 [$-$2, 1e-05] \\",
        r"{[x] \textbackslash{}input\{y\} 5\%} &  \\",
    ]

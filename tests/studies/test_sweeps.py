import numpy as np
import polars as pl
import pytest
from agents import QLearner
from matplotlib.figure import Figure

import wayshift as ws

STUDY = {
    "maps": {"source": "random", "size": [6, 5]},
    "changes": {"close": 2, "where": "used"},
    "steps": 600,
    "read_steps": [100, 300],
    "read_episodes": [],
    "seeds": 3,
}
RATES, EPSILONS, TUNING_SEEDS = [0.01, 1.0, 0.1], [0.0, 0.9], [7, 8, 9, 10]


def compare(*methods, **settings):
    return ws.compare(STUDY, methods=methods, workers=1, **settings)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    entry = {"name": "tuned", "method": "copy", "learning_rate": RATES, "epsilon": EPSILONS}
    out = tmp_path_factory.mktemp("swept")
    return compare(entry, "init", tuning={"seeds": TUNING_SEEDS}, out=out), out


def test_the_best_on_the_tuning_seeds_is_run_on_the_others(swept):
    result, points = swept[0], [(rate, epsilon) for rate in RATES for epsilon in EPSILONS]
    methods = [{"method": "copy", "learning_rate": r, "epsilon": e} for r, e in points]
    alone = compare(*methods, seeds=TUNING_SEEDS).summary.filter(metric="mean_test_error")["mean"]
    assert result.sweeps.select("learning_rate", "epsilon").rows() == points
    assert result.sweeps["score"].to_list() == pytest.approx(alone[1:].to_list())
    best = alone[1:].arg_min()
    assert best and result.sweeps["chosen"].arg_true().to_list() == [best]
    runs = result.runs.filter(method="tuned")
    assert runs["seed"].to_list() == [0, 1, 2]
    assert runs.select("learning_rate", "epsilon").unique().rows() == [points[best]]
    assert runs["regret"].equals(compare(methods[best]).runs["regret"][3:])
    assert f"tuned runs with learning_rate={points[best][0]}" in str(result)


def test_the_sensitivity_plot_holds_the_other_settings_at_their_best(swept):
    result, out = swept
    (line, _) = ws.plot_sensitivity(result, "learning_rate", ax=Figure().subplots()).lines
    epsilon = result.sweeps.filter("chosen")["epsilon"][0]
    expected = result.sweeps.filter(epsilon=epsilon).sort("learning_rate")
    assert np.array_equal(line.get_xydata(), expected.select("learning_rate", "score"))
    assert (out / "plots/sensitivity-1.pdf").exists()
    assert pl.read_csv(out / "sweeps.csv").equals(result.sweeps)


def test_tuning_seeds_are_never_the_study_s():
    entry = {"method": "copy", "epsilon": EPSILONS}
    assert not {0, 1, 2} & set(compare(entry, tuning={"seeds": 3}).record["tuning_seeds"])
    with pytest.raises(ws.InputError, match="seeds of its own, but the study has 2 too"):
        compare(entry, tuning={"seeds": [2, 3]})


def test_a_candidate_that_raises_is_reported_and_text_stays_text():
    class Moody(QLearner):
        def __init__(self, problem, seed, shape):
            assert seed != "bad" and shape == [1, 2]
            super().__init__(problem)

    entry = {"method": Moody, "seed": ["bad", "=1+1"], "shape": [[1, 2]]}
    result = compare(entry, tuning={"seeds": 2})
    rows = result.sweeps.select("setting_seed", "runs", "chosen").rows()
    assert rows == [("bad", 0, False), ("'=1+1'", 2, True)]
    assert len(result.failures) == 2

import json

import numpy as np
import polars as pl
import pytest
from agents import QLearner, Unlucky

import wayshift as ws

NETWORK = ws.Network.from_grid(np.array([[1, 1, 1, 1, 1], [1, 0, 0, 0, 1], [1, 1, 1, 1, 1]]))
CHANGE, GOAL = ws.Change(close_nodes=[(3, 0)]), (4, 0)
STUDY = {
    "maps": [{"source": NETWORK, "goal": GOAL, "noise": 0.1}],
    "changes": [CHANGE],
    "methods": ["init", "error"],
    "steps": 2000,
    "seeds": 4,
}


def compare(**settings):
    return ws.compare(STUDY, workers=1, **settings)


@pytest.fixture(scope="module")
def result():
    return compare()


class Episodes(ws.Watcher):
    wants_episodes, gains = True, ()

    def on_episodes(self, rows):
        self.gains = [*self.gains, *rows["gain"]]


@pytest.mark.parametrize(("axis", "at"), [("step", 100), ("step", 2000), ("episode", 10)])
def test_a_reading_is_what_adapt_gives_with_that_budget(result, axis, at):
    world, episodes = ws.Simulator(NETWORK, noise=0.1), Episodes()
    old, after = ws.solve(world, GOAL), world.apply(CHANGE)
    router = ws.adapt(old, after, "error", seed=2, watchers=[episodes], **{f"{axis}s": at})
    (row,) = result.results.filter(method="error", seed=2, axis=axis, at=at).to_dicts()
    gap = ws.gap(router, after)
    assert (row["step"], row["episode"]) == (router.steps, router.summary.episodes)
    assert (row["gap"], row["failed"]) == (gap.gap, gap.failed)
    assert row["test_error"] == ws.test_error(router, after)
    assert row["gain"] == pytest.approx(np.mean(episodes.gains))


def test_regret_is_the_cost_paid_beyond_the_shortest_routes():
    line = ws.Network.from_edges([0, 1, 1], [1, 2, 0], [2, 3, 4])
    maps, method = [{"source": line, "goal": 2}], ws.Init(epsilon=1, episode_length=1000)
    (run,) = (
        compare(maps=maps, changes=[], methods=[method], steps=None, episodes=30, seeds=1)
        .runs[1:]
        .to_dicts()
    )
    turned_back = ws.learn(ws.Simulator(line), 2, method, episodes=30).statistics.count[2]
    assert run["regret"] == turned_back * (4 + 2) > 0


def test_doing_nothing_is_always_there_and_runs_that_never_recover_are_counted(result):
    nothing = result.runs.filter(method="nothing")
    assert nothing["failed"].min() >= 4  # the top row, and the cell below its end
    assert nothing["steps"].sum() == nothing["recovered"].sum() == 0
    rows = result.summary.filter(metric="steps_to_recover")
    assert rows["runs"].to_list() == [4, 4, 4]
    assert (rows["mean"][0], rows["mean_rank"][0], rows["mean_rank"].sum()) == (np.inf, 3, 6)
    assert "| nothing | 0/4       | never" in str(result)


def test_the_tables_agree_with_the_readings(result):
    curve = result.results.filter(method="init", axis="step", at=50)["test_error"]
    (point,) = result.curves.filter(method="init", axis="step", at=50, metric="test_error").rows()
    assert point[-2] <= point[-3] == pytest.approx(curve.mean()) and point[-3] <= point[-1]
    regrets = [result.runs.filter(method=method)["regret"] for method in ("init", "error")]
    (test,) = result.tests.filter(method="init", other="error", metric="regret").to_dicts()
    assert test["difference"] == pytest.approx((regrets[0] - regrets[1]).mean())


def test_a_result_depends_neither_on_the_readings_nor_on_the_rest_of_the_study(result):
    other = compare(methods=["copy", "error"], seeds=[3], read_steps=[7], read_episodes=[])
    columns = ["steps", "episodes", "test_error", "gain", "regret"]
    alone = other.runs.filter(method="error").select(columns)
    assert alone.equals(result.runs.filter(method="error", seed=3).select(columns))


def test_a_failing_run_is_reported_and_the_rest_stay_paired():
    found = compare(methods=[QLearner, Unlucky], seeds=6, steps=300)
    failed = found.failures["seed"].to_list()
    assert 0 < len(failed) < 6
    assert "ZeroDivisionError: bad luck (agents.py, line" in found.failures["error"][0]
    assert sorted([*failed, *found.runs.filter(method="Unlucky")["seed"]]) == list(range(6))
    assert found.tests.filter(method="QLearner")["pairs"].unique().to_list() == [6 - len(failed)]
    assert "bad luck" in str(found)
    with pytest.raises(ws.InputError, match=r"Every run failed.\n.*needs to choose"):
        compare(methods=["error"], starts="demand")


def test_gymnasium_worlds_take_part():
    lake = {"source": "gym:FrozenLake-v1", "options": {"desc": ["SF", "FG"], "is_slippery": False}}
    holed = [{"options": {"desc": ["SH", "FG"]}}, {"options": {"desc": ["SF", "HG"]}}]
    runs = compare(maps=[lake], changes=holed, methods=[QLearner], steps=400, seeds=1).runs
    assert sorted(runs.filter(method="nothing")["gap"]) == [0, 1]
    assert runs.filter(method="QLearner")["gap"].to_list() == [0, 0]


def test_the_folder_holds_tables_plots_and_the_record(tmp_path):
    (tmp_path / "plots").mkdir()
    for name in ("scenario-2.png", "mine.png"):
        (tmp_path / "plots" / name).touch()
    found = compare(out=tmp_path, methods=[{"name": "a $b^$ | c", "method": "copy"}], seeds=2)
    assert pl.read_csv(tmp_path / "results.csv", schema=found.results.schema).equals(found.results)
    plots = {path.name for path in (tmp_path / "plots").iterdir()}
    assert plots == {"scenario-1.png", "scenario-1.pdf", "mine.png"}
    pdf = (tmp_path / "plots/scenario-1.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf  # an embedded TrueType font, and no other
    assert r"{a \$b\textasciicircum{}\$ \textbar{} c} &" in (tmp_path / "summary.tex").read_text()
    record = json.loads((tmp_path / "record.json").read_text())
    assert record["seeds"]["1"] == {"map": 1, "change": 1, "learner": 1}
    assert record["methods"]["a $b^$ | c"]["epsilon"] == 0.1
    assert record["versions"]["numpy"] == np.__version__


def test_a_plot_draws_the_mean_of_each_method_on_the_given_axes(result):
    from matplotlib.figure import Figure

    ax = ws.plot_study(result, "regret", "step", methods=["init"], ax=Figure().subplots())
    means = result.curves.filter(method="init", axis="step", metric="regret")["mean"]
    assert [line.get_ydata().tolist() for line in ax.lines] == [means.to_list()]
    ax = ws.plot_recovery(result, ax=Figure().subplots())
    assert [line.get_ydata()[-1] for line in ax.lines] == [0, 1, 1]
    with pytest.raises(ws.InputError, match="Did you mean regret"):
        ws.plot_study(result, "regrets")


def test_regret_is_compared_where_the_shortest_run_ends():
    found = compare(methods=["repair", "copy"])
    ends = found.runs.filter(method="repair")["steps"]
    marks = found.results.filter(axis="step")["at"].unique()
    horizon = marks.filter(marks <= ends.min()).max()
    assert 0 < horizon < 1000 and f"over the first {horizon} steps" in str(found)
    cut_short = compare(methods=["copy"], steps=horizon).runs.filter(method="copy")
    whole = found.runs.filter(method="copy")
    assert whole["regret"].to_list() == cut_short["final_regret"].to_list()
    assert (whole["regret"] < whole["final_regret"]).all()
    curve = found.curves.filter(method="repair", axis="step", metric="regret").drop_nulls("mean")
    assert curve["at"].max() == horizon


def test_a_run_that_stops_before_a_given_horizon_has_no_regret():
    runs = compare(methods=["repair", "copy"], horizon=1777, seeds=1).runs
    cut_short = compare(methods=["copy"], steps=1777, seeds=1).runs
    assert runs["regret"].to_list() == [None, None, cut_short["final_regret"][1]]


def test_the_gain_of_a_method_that_picks_its_starts_is_set_against_no_other(result):
    assert result.runs.filter(method="error")["final_gain"].null_count() == 0
    assert result.summary.filter(metric="gain").drop_nulls("mean")["method"].to_list() == ["init"]
    assert "gain" not in result.tests["metric"]


def test_identical_curves_are_all_visible():
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.colors import to_rgb
    from matplotlib.figure import Figure

    found = compare(methods=[{"name": name, "method": "copy"} for name in "abcd"], seeds=1)
    ax = ws.plot_study(found, "regret", "step", ax=Figure(dpi=200).subplots())
    ax.get_legend().remove()
    (canvas := FigureCanvasAgg(ax.figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[..., :3] / 255
    shown = [(np.abs(pixels - to_rgb(line.get_color())).max(-1) < 0.02).sum() for line in ax.lines]
    assert len(shown) == 4 and min(shown) > max(shown) / 10
    assert "b (equal on every seed)" in str(found)

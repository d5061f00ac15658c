import numpy as np
import polars as pl
import pytest

import wayshift as ws
from wayshift.studies.papers import fernandez
from wayshift.studies.papers.otaki import experiments, maps, readings

OFFICE = "--map", "room.txt", "--target", "4,0", "--source", "4,1", "--source", "0,0"


def test_compare_prints_the_overview_and_then_reuses_its_runs(wayshift, room):
    study = room.with_name("study.toml")
    study.write_text('steps = 3000\nmaps = ["room.txt"]\nmethods = ["init"]\n')
    first = wayshift("compare", study, "--out", "deep/out", "--seeds", 2, "--workers", 1)
    assert "| init    | 2/2" in first.out
    assert first.out == (room.parent / "deep/out/summary.md").read_text()
    assert (
        "4 runs were there already"
        in wayshift("compare", study, "-o", "deep/out", "--seeds", 2).err
    )


def test_m1_changes_as_the_paper_describes():
    before, goal, cell = maps.small_map("M1")
    after = before.apply(ws.Change(close_nodes=[cell]))
    changed = ws.solve(before, goal).costs() != ws.solve(after, goal).costs()
    assert (cell, changed[~after.node_closed].sum()) == ((3, 0), 5)
    assert ws.frontier(before, after, goal) == {(1, 2)}


def test_of_the_definitions_only_the_rollout_has_the_five_errors_of_figure_2():
    names = ("greedy", "on-policy", "any-move", "rollout")
    assert [(readings.first_errors(name) > 0).sum() for name in names] == [1, 12, 12, 5]


def test_the_closest_reading_gives_the_order_of_table_3_and_the_greedy_one_reverses_it():
    leads = {}
    for name, reading in readings.READINGS.items():
        study = maps.random_maps("15x15") | {"changes": {"close": 10}, "read_steps": []}
        study |= {"methods": reading.rivals()[2:], "read_episodes": maps.CHECKPOINTS, "seeds": 30}
        (runs,) = ws.compare(study, workers=1).series.values()
        error, *weighted, _ = readings.paper_ranks(runs).mean(axis=0)
        leads[name] = error - np.array(weighted)
    assert leads["closest"].min() > 0 > leads["greedy"].max()


def test_otaki_makes_its_tables_and_figures(wayshift, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, to, **kw: to.write(b"drawn"))
    monkeypatch.setattr(readings, "SEARCHED", list(readings.READINGS.values()))
    for kind in experiments.SIZES:
        monkeypatch.setitem(experiments.SIZES, kind, (1, 2))
    wayshift("reproduce", "otaki", "--out", "out", "--seeds", 2, "--workers", 1)
    ranks, wins = (pl.read_csv(tmp_path / "out" / name) for name in ("ranks.csv", "wins.csv"))
    assert ranks.select(readings.RANKED).sum_horizontal().to_list() == pytest.approx(
        [15] * 12, 0.01
    )
    assert wins[:, 3:].sum_horizontal().to_list() == pytest.approx([1] * 32)
    day = pl.read_csv(tmp_path / "out/future-work.csv").filter(case="town rush hours")
    assert day.filter(reading="greedy")["test error"].n_unique() == 5  # w-copy is not error
    errors = pl.read_csv(tmp_path / "out/errors.csv").pivot(
        "method", index=["reading", "case"], values="test error"
    )
    assert (errors["init"] > errors["copy"]).all()
    assert {path.name[:4] for path in (tmp_path / "out/plots").glob("fig*.pdf")} == {
        f"fig{number}" for number in range(2, 7)
    }


def test_yoshida_runs_on_any_office(wayshift, room):
    printed = wayshift("reproduce", "yoshida", "-o", "out", "--seeds", 2, "--workers", 1, *OFFICE)
    results = pl.read_csv(room.parent / "out/results.csv")
    assert results.columns == ["method", "source", "seed", "episode", "gain"]
    assert results.select("method", "source", "seed").n_unique() == 3 * 2 * 2
    last = results.filter(episode=2000, source="4,1", method="value-reuse")["gain"]
    assert f"{last.mean():.3g} [" in printed.out
    assert (room.parent / "out/plots/fig2-gains.png").read_bytes().startswith(b"\x89PNG")


def test_fernandez_grows_its_library_by_delta(room, monkeypatch):
    monkeypatch.setattr(fernandez, "EPISODES", 50)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, to, **kw: to.write(b"drawn"))
    found = ws.reproduce("fernandez", room.parent, seeds=1, map=room, sources=["0,0"], workers=1)
    sizes = found.tables["library"]["policies"].to_list()
    assert sizes[:2] == [0, 1] and sizes[2] < sizes[-1] <= 50
    assert set(found.tables["results"]["method"]) >= {"boltzmann", "pi-reuse", "prq"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["otaky"], "Did you mean otaki"),
        (["otaki", "--map", "room.txt"], "draws its own maps"),
        (["yoshida", "--map", "room.txt"], "at least one --source"),
        (["yoshida", "--source", "0,0"], "0,0 is a wall"),
        (["fernandez", "--seeds", 0], "seeds must be"),
        (["otaki", "--workers", 2, "--scheduler", "ADDRESS"], "not both"),
    ],
)
def test_reproduce_refuses_what_it_cannot_do(wayshift, room, arguments, message):
    assert message in wayshift("reproduce", *arguments, "--out", "out", status=2).err
    assert not (room.parent / "out").exists()

"""Resuming, and getting the same results wherever the runs go."""

import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import warnings
from contextlib import closing
from pathlib import Path

import agents
import gymnasium
import pytest

import wayshift as ws
from wayshift.studies.comparison import run_study
from wayshift.studies.runner import Runner
from wayshift.studies.study_file import read_study

STUDY = """
seeds = 6
steps = 300
read_steps = [100]
maps = [{ source = "map.txt", noise = 0.2 }]
changes = [{ close = 2 }]
methods = ["copy", "mine.py:QLearner"]
"""
POND = """
import gymnasium
class Pond(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {{}}
    def step(self, action):
        return int(action), {reward} * float(action), bool(action), False, {{}}
gymnasium.register("Pond-v0", "pond:Pond")
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "map.txt").write_text("....\n.#..\n...G\n")
    (tmp_path / "mine.py").write_text(Path(agents.__file__).read_text())
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def run(path, kept=True, workers=1, scheduler=None, **settings):
    runner = Runner(path.parent / "out" if kept else None, workers, scheduler)
    return run_study(read_study(path, **settings), runner)


def stored(path):
    if not (file := path.parent / "out" / "runs.sqlite").exists():
        return 0
    with closing(sqlite3.connect(file, timeout=30)) as database:
        made = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return made and database.execute("SELECT count(*) FROM outcomes").fetchone()[0]


def test_only_runs_that_an_edit_touches_are_run_again(path):
    def edit(name, old, new):
        file = path.with_name(name)
        file.write_text(file.read_text().replace(old, new))

    assert [run(path).resumed, run(path).resumed, run(path, seeds=8).resumed] == [0, 18, 18]
    assert run(path, methods=[{"name": "renamed", "method": "copy"}], tolerance=0.5).resumed == 12
    assert run(path, methods=[{"method": "copy", "epsilon": 0.3}]).resumed == 6
    assert run(path, steps=301).resumed == run(path, map_seed=9).resumed == 0
    edit("mine.py", "< 0.2", "< 0.9")
    assert run(path).resumed == 12
    edit("map.txt", ".#..", "..#.")
    changed = run(path)
    assert changed.resumed == 0
    assert changed.results.equals(run(path, kept=False).results)


def test_an_edit_to_a_file_that_a_users_function_reads_is_noticed(path):
    name = str(path.with_name("own.txt"))

    def studied(rows, kept=True):
        Path(name).write_text(rows)
        return run(path, kept, maps=[lambda seed: ws.read_network(name)], methods=["copy"])

    narrow, wide = "....\n...G\n", "......\n.....G\n"
    assert [studied(rows).resumed for rows in (narrow, narrow, wide)] == [0, 12, 0]
    again = studied(wide)
    assert again.resumed == 12 and again.results.equals(studied(wide, kept=False).results)


@pytest.mark.parametrize("name", ["Pond-v0", "Pond"])
def test_an_edit_to_an_environment_is_noticed(path, monkeypatch, name):
    def resumed(reward):
        path.with_name("pond.py").write_text(POND.format(reward=reward))
        monkeypatch.delitem(sys.modules, "pond", raising=False)
        monkeypatch.delitem(gymnasium.registry, "Pond-v0", raising=False)
        settings = {"maps": [{"source": f"gym:pond:{name}"}], "changes": [{"scratch": True}]}
        return run(path, methods=["epsilon-greedy"], seeds=1, **settings).resumed

    monkeypatch.syspath_prepend(path.parent)
    with warnings.catch_warnings(action="ignore"):  # of the version that was left out
        assert [resumed(1), resumed(1), resumed(20)] == [0, 2, 0]


def test_a_class_typed_at_a_prompt_is_known_by_its_code_and_what_it_uses(path):
    def typed(rate):
        names = {"QLearner": agents.QLearner, "RATE": rate, "__name__": "__main__"}
        exec("class Mine(QLearner):\n def __init__(s, p): super().__init__(p, RATE)", names)
        return run(path, methods=[names["Mine"]]).resumed

    assert [typed(0.5), typed(0.5), typed(0.6)] == [0, 12, 6]


def test_workers_give_the_same_results_and_one_that_crashes_fails_only_its_run(path):
    def methods(crash):
        return ["copy", {"name": "unlucky", "method": "mine.py:Unlucky", "crash": crash}]

    alone = run(path, kept=False, methods=methods(False), seeds=[0, 1])
    shared = run(path, kept=False, workers=2, methods=methods(True), seeds=[0, 1])
    assert shared.results.equals(alone.results)
    assert len(shared.errors) == 1 and shared.errors.keys() == alone.errors.keys()
    assert "process died" in shared.problems[0]


def test_a_dask_cluster_gives_the_same_results(path):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    with LocalCluster(
        n_workers=2, threads_per_worker=2, processes=True, **local, **quiet
    ) as cluster:
        spread = run(path, workers=None, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 2
    assert spread.results.equals(run(path, kept=False).results)


def test_a_killed_study_goes_on_where_it_stopped_and_leaves_no_worker(path):
    command = [sys.executable, "-m", "wayshift", "compare", path, "--out", path.parent / "out"]
    options = ["--seeds", "5000", "--workers", "2"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE) as process:
        while stored(path) < 20 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
        process.communicate(timeout=60)  # the pipe stays open while any worker lives
    assert process.returncode == -signal.SIGKILL
    seeds = stored(path) // 3 + 5
    resumed = run(path, seeds=seeds)
    assert 15 <= resumed.resumed < 3 * seeds
    assert resumed.results.equals(run(path, kept=False, seeds=seeds).results)


def test_a_full_disk_gives_a_clear_error_and_loses_no_run(path):
    first = run(path)
    first.save(path.parent / "out")
    results = path.parent / "out" / "results.csv"
    written, limits = results.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(ws.InputError, match=r"runs.sqlite: cannot write"):
            run(path, seeds=50)
        with pytest.raises(ws.InputError, match=r"results.csv: cannot write"):
            first.save(results.parent)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert results.read_bytes() == written
    assert run(path).resumed == 18


def test_a_folder_that_cannot_be_used_is_refused_before_any_run(path):
    (path.parent / "out").write_text("a file")
    with pytest.raises(ws.InputError, match="cannot make the folder"):
        run(path)
    (path.parent / "out").unlink()
    (path.parent / "out").mkdir()
    (path.parent / "out" / "runs.sqlite").write_text("not a database" * 20)
    with pytest.raises(ws.InputError, match="Remove it to start afresh"):
        run(path)


def test_a_scheduler_that_does_not_answer_is_named(path, monkeypatch):
    monkeypatch.setattr("wayshift.studies.runner._CONNECT_SECONDS", 0.1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ws.InputError, match=f"Cannot reach the scheduler {address}"):
            run(path, workers=None, scheduler=address)


def test_a_scheduler_with_no_workers_times_out(path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("wayshift.studies.runner._WORKER_SECONDS", 0.2)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local) as cluster,
        pytest.raises(ws.InputError, match="has no workers after"),
    ):
        run(path, workers=None, scheduler=cluster.scheduler_address)


def test_a_world_that_cannot_leave_the_process_runs_on_one_worker(path):
    network, lock = ws.read_network(path.with_name("map.txt")), threading.Lock()
    maps = [ws.ProbeWorld(network, lambda edge: 1.0 + lock.locked())]
    with pytest.raises(ws.InputError, match="Use one worker"):
        run(path, workers=2, maps=maps, methods=["copy"], seeds=1)
    found = run(path, maps=maps, methods=["copy"], seeds=1, before={"method": "init", "steps": 9})
    assert found.runs.select("steps", "gap").rows() == [(0, None), (300, None)]
    assert "copy" in str(found)

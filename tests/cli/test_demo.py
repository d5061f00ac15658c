import re
import shlex
from pathlib import Path

import numpy as np

import wayshift as ws
from wayshift.core.progress import showing
from wayshift.reporting import demo


def test_the_demo_tells_its_story_and_its_commands_run(wayshift, monkeypatch):
    monkeypatch.setattr(demo, "RUNS", 3)
    text = wayshift("demo").out
    needs = {
        name: int(n.replace(",", "")) for name, n in re.findall(r"   (\S.*?)  +([\d,]+) ", text)
    }
    assert needs["repair"] < needs["w-copy"] < needs["from scratch"]
    monkeypatch.chdir("out/demo")
    page = Path("report.html").read_text("utf-8")
    assert re.search("<h1>Market Bridge closed;[^<]*Abbey Bridge", page)
    for line in Path(demo.GUIDE).read_text().splitlines()[1:]:
        assert line in text
        printed = wayshift(*shlex.split(line)[1:]).out
    assert re.search("believed changed: .* on .*Abbey", printed)
    wayshift("learn", "edges.csv", "--goal", "356", "--trips", "trips.csv", "-o", "rows.npz")
    ratios = ws.load("rows.npz").edge_costs() / ws.load("before.npz").edge_costs()
    assert 0.95 < np.median(ratios) < 1.05
    assert ws.load("mine.npz").goal is ws.load("before.npz").goal is None
    assert np.allclose(ws.load("mine.npz").edge_costs(), ws.load("before.npz").edge_costs())
    assert ws.load("mended.npz").summary.gap < 0.02


def test_progress_names_no_table_that_the_user_did_not_give(monkeypatch):
    monkeypatch.setattr(demo, "TRIPS", 100)
    texts = []
    with showing(lambda done, total, text: texts.append(text)):
        assert demo.Story().before.steps
    assert texts and not any("table" in text for text in texts)


def test_a_run_that_does_not_recover_says_so(monkeypatch):
    monkeypatch.setitem(demo.RIVALS, "short", ("init", False, 100))
    runs = demo.Story().runs("short")
    assert demo.samples_needed(runs) == ("over 100", "5 of 5 runs did not recover")


def test_it_overwrites_no_file_of_the_user(wayshift):
    Path("pings.csv").write_text("mine")
    assert "pings.csv" in wayshift("demo", "--out", ".", status=2).err
    assert Path("pings.csv").read_text() == "mine"

import random

import pytest

import wayshift as ws
from wayshift.studies.study_file import read_study

STUDY = """
seeds = [3, 8]
steps = 500
methods = ["copy", { method = "w-copy", exponent = 2 }, { name = "slow", method = "init" }]

[[maps]]
source = "data/edges.csv"
goal = "c"
true_costs = "data/night.csv"

[[changes]]
name = "works"
file = "data/works.csv"
close_nodes = ["e"]
true_costs = "data/day.csv"
"""
FILES = {
    "edges.csv": "id,from,to,cost\nab,a,b,1\nbc,b,c,1\nac,a,c,5\nec,e,c,1\n",
    "night.csv": "edge,cost\nac,4\n",
    "day.csv": "edge,cost\nac,9\n",
    "works.csv": "edge,action\nab,close\n",
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in FILES.items():
        (tmp_path / "data" / name).write_text(text)
    (tmp_path / "works.toml").write_text(STUDY)
    return tmp_path / "works.toml"


def test_files_are_found_beside_the_study_and_keywords_replace_its_keys(path):
    study = read_study(path, steps=7)
    (scenario,) = study.scenarios
    assert list(study.methods) == ["nothing", "copy", "w-copy exponent=2", "slow"]
    assert study.methods["w-copy exponent=2"] == ws.WCopy(exponent=2)
    assert (study.name, study.conditions.steps, list(study.replicates())) == ("works", 7, [3, 8])
    assert (scenario.map.true_costs[2], scenario.change.true_costs[2]) == (4, 9)
    announced = scenario.change.announced
    assert (announced.close_edges, announced.close_nodes) == (("ab",), ("e",))


def test_a_file_saved_on_windows_reads_the_same(path):
    expected = read_study(path).given
    path.write_bytes(b"\xef\xbb\xbf" + STUDY.replace("\n", "\r\n").encode())
    assert read_study(path).given == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = [3, 8]", "seeds = [3, 8", "not valid TOML.*line"),
        ("seeds = [3, 8]", "seeds = " + "[" * 5000, "not valid TOML"),
        ("seeds = [3, 8]", "seeds = [3, 3]", "a seed twice"),
        ("seeds = [3, 8]", "seeds = 1_000_000_000", "seeds must be less than .*not 1000000000"),
        ("seeds = [3, 8]", 'seeds = [3, "8"]', "each of seeds must be a whole number, not '8'"),
        ("steps = 500", "steps = 500\nhorizon = 501", "horizon is past the budget"),
        ("steps = 500", 'metric = "regrets"', "metric must be .*Did you mean regret"),
        ("steps = 500", "tuning = { seed = 3 }", r"\[tuning\].*Did you mean seeds"),
        ("exponent = 2", "exponent = []", "make 0 combinations"),
        ("exponent = 2", "exponent = [1, -1]", "exponent must be a number from 0"),
        ('file = "', 'files = "', "change 'works'.*Did you mean file"),
        ("steps = 500", "step = 500", "no key 'step'. Did you mean steps"),
        ("steps = 500", "steps = -1", "steps must be"),
        ('"copy"', '"cpy"', "method 'cpy'.*Did you mean copy"),
        ('"copy"', '"init", "init"', "Two of the methods are called 'init'"),
        ('"copy"', '"mine.py:Mine"', "mine.py: cannot read"),
        ("exponent = 2", "exponents = 2", "no setting exponents"),
        ('"slow"', '"=1+1"', "may not be blank or start with"),
        ('"slow"', r'"a\tb"', r"one line of text, without U\+0009"),
        ('"slow"', r'"a\u200bb"', "ZERO WIDTH SPACE"),
        ('"slow"', '"nothing"', "taken by doing nothing"),
        ("edges.csv", "none.csv", "none.csv: cannot read"),
        ('goal = "c"', 'goal = "z"', "map .*node z"),
        ('goal = "c"', "slip = 0.1", "slip needs a grid"),
        ('goal = "c"', "size = [4, 4]", "size applies only"),
        ('["e"]', '["c"]', "change 'works'.*goal c is closed"),
        ('["e"]', '"e"', "close_nodes must be a list"),
        ('close_nodes = ["e"]', "close = 50", "needs 50 places"),
        ('close_nodes = ["e"]', "options = { a = 1 }", "only a gym: map"),
    ],
)
def test_a_fault_names_the_file_the_place_and_the_cause(path, old, new, message):
    path.write_text(STUDY.replace(old, new))
    with pytest.raises(ws.InputError, match=f"works.toml: .*{message}"):
        read_study(path)


def test_any_value_under_any_key_is_read_or_refused_clearly():
    values = [True, -1, 3, 1e300, float("nan"), "", "x", "random", [], [[]], [2, 2], ["1,1"], {}]
    values += [{"a": {}}, {"moves": "x"}, [{}], 10**30]
    keys = {
        "maps": "source options size walls goal world tell_goal noise slip spread true_costs name",
        "changes": "scratch close open jam speed_up factor where goal distance sources announced "
        "true_costs source options file close_edges open_nodes",
        "methods": "method name epsilon",
        None: "seeds map_seed tolerance steps before starts read_steps maps changes methods name "
        "horizon rollouts metric tuning",
    }
    rng, read = random.Random(0), 0
    for part, names in keys.items():
        for name in names.split():
            for value in values:
                source = rng.choice(["random", "office"])
                table = {"maps": {"source": source}, "changes": {}, "methods": {"method": "copy"}}
                (table[part] if part else table)[name] = value
                try:
                    read += bool(read_study(table))
                except ws.InputError:
                    continue
    assert read > 30


def test_a_name_may_hold_a_no_break_space(path):
    path.write_text(STUDY.replace('"slow"', r'"very\u00a0slow"'))
    assert list(read_study(path).methods)[-1] == "very\u00a0slow"

"""Studies in which the world keeps changing."""

import numpy as np
import pytest

import wayshift as ws

ROADS = {"source": ws.Network.from_edges("aa", "bb", [10, 20]), "goal": "b"}
JAM = {"kind": "regimes", "costs": [[50, 20]], "changes": 1}


def study(sequence, methods=("detect",), **settings):
    changes = [{"name": "it", "sequence": sequence}]
    settings = {"maps": [ROADS], "steps": 100, "seeds": 2, "workers": 1} | settings
    return ws.compare(changes=changes, methods=list(methods), **settings)


def test_the_scores_are_those_of_the_trips():
    """One takes the jammed road on all 100 trips, and the other on the first 4 only."""
    stubborn = {"name": "stubborn", "method": "replan", "epsilon": 0, "forgetting": 0}
    quick = stubborn | {"name": "quick", "forgetting": 1}
    result = study(JAM, [stubborn, quick])
    runs = {row["method"]: row for row in result.runs.filter(seed=0).to_dicts()}
    assert [runs[name]["regret"] for name in ("stubborn", "quick")] == [3000, 120]
    assert runs["stubborn"]["dynamic_regret"] == runs["nothing"]["mean_gap"] == 1.5
    assert runs["quick"]["dynamic_regret"] == pytest.approx(120 / 2000)
    assert (runs["quick"]["detection_delay"], runs["quick"]["false_alarms"]) == (10, 0)
    assert "By dynamic regret" in str(result)


@pytest.mark.parametrize("kind", ["jams", "drift"])
def test_every_method_meets_the_same_changes(kind):
    sequence, town = {"kind": kind, "changes": 4, "every": 100}, {"source": "town", "noise": 0.1}
    result = study(sequence, ["detect", "repair"], maps=[town], steps=400, session=200, seeds=1)
    first = result.results.filter(axis="step", at=0)["gap"].to_numpy()
    assert len(first) == 3 and first.min() > 0 and np.allclose(first, first[0])
    assert result.runs["steps"].to_list() == [0, 400, 400]


@pytest.mark.parametrize(
    ("sequence", "settings", "message"),
    [
        ({"kind": "jam"}, {}, "kind must"),
        ({"kind": "drift", "places": 2}, {}, "places does not apply"),
        ({"kind": "regimes"}, {}, "needs their costs"),
        (JAM, {"steps": None}, "needs a budget of steps"),
    ],
)
def test_bad_input(sequence, settings, message):
    with pytest.raises(ws.InputError, match=message):
        study(sequence, **settings)

"""Bad input gets a message and a status, and costs the user nothing."""

from pathlib import Path

import pytest

import wayshift as ws
from wayshift.cli import world_options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("route town.npz --from aa", "no node aa. Did you mean a"),
        ("route town.npz --from [red]x[/]", "[red]x[/]"),
        ("route town.npz --from \x1b[2Jx", "\\x1b[2Jx"),
        ("route town.npz --from 10,10", "off the map"),
        ("route room.txt --from a", "not a wayshift model"),
        ("route none.npz --from a", "none.npz: cannot read"),
        ("route town.npz", "--from"),
        ("learn room.txt --goal 2,0 -o m.npz", "is a wall"),
        ("learn town/edges.csv --method init -o m.npz", "init needs a goal"),
        ("learn room.txt --method wcopy -o m.npz", "Did you mean w-copy"),
        ("learn room.txt --method init --set epsilon -o m.npz", "name=value"),
        ("learn room.txt --method init --set epsilon=lots -o m.npz", "epsilon must be a number"),
        ("learn room.txt --steps 1.5 -o m.npz", "not a whole number"),
        ("learn room.txt --steps nan -o m.npz", "not a whole number"),
        ("learn room.txt --steps 1e999999999 -o m.npz", "not a whole number"),
        ("learn room.txt --noise nan -o m.npz", "noise must be"),
        ("learn room.txt --trips t.csv --noise 1 -o m.npz", "--noise applies to a simulator"),
        ("learn room.txt --unit s -o m.npz", "only with --trips"),
        ("learn room.txt --discount 0.5 -o m.npz", "only to an environment"),
        ("learn gym:Taxi-v4 --slip 0.1 -o m.npz", "--slip applies to a network"),
        ("learn room.txt --method error --starts demand -o m.npz", "choose where episodes start"),
        ("adapt town.npz --moves 8 -o m.npz", "only with --network"),
        ("adapt town.npz --close-edge ab --open-edge ab -o m.npz", "both closes and opens"),
        ("adapt town.npz --close-pair b:a -o m.npz", "No edge leads from b to a"),
        ("adapt town.npz --close-pair ab -o m.npz", "colon"),
        ("adapt town.npz --close-node d -o m.npz", "goal d is closed"),
        ("adapt town.npz --set-cost ab=-1 -o m.npz", "cannot be negative"),
        ("adapt town.npz --set-cost ab -o m.npz", "17=4.5"),
        ("adapt town.npz --affected x.txt -o m.npz", ".csv, .geojson or .json"),
        ("adapt town.npz --affected x.csv -o x.csv", "two outputs"),
        ("adapt town.npz --report room.txt -o m.npz", "must end in .html"),
        ("export town.npz --what routes -o x.csv", "--from"),
        # Outputs are checked first: the network here does not exist either.
        ("learn none.map -o no/m.npz", "there is no folder"),
        ("learn none.map -o town", "not a regular file"),
        ("learn room.txt -o town/../room.txt", "also an input"),
        ("learn room.txt --trips town/nodes.csv -o town/nodes.csv", "also an input"),
        ("solve room.txt -o town/nodes.csv", "is not a model"),
        ("adapt town.npz --change town/nodes.csv --affected town/nodes.csv -o m.npz", "an input"),
        ("export town.npz -o town/edges.csv", "network was read from"),
    ],
)
def test_bad_input_is_named_and_no_file_changes(wayshift, model, room, line, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    result = wayshift(*line.split(), status=2)
    assert message in result.err and not result.out
    assert files() == before


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (RuntimeError, 2)])
def test_samples_paid_for_are_kept_beside_an_untouched_model(
    wayshift, model, town, monkeypatch, failure, status
):
    def probe(edge):
        if not next(left):
            raise failure("the radio is down")
        return 1.0

    monkeypatch.setattr(
        world_options.WorldOptions, "world", lambda _, net, *a: ws.ProbeWorld(net, probe)
    )
    earlier = Path(model).read_bytes()
    for kept in ("town.partial.npz", "town.partial-2.npz"):
        left = iter(range(20, -1, -1))
        args = "learn", town, "--goal", "d", "--method", "init", "-o", model
        assert f"20 samples taken are saved in {kept}" in wayshift(*args, status=status).err
        assert ws.load(kept).statistics.count.sum() == 20
    assert Path(model).read_bytes() == earlier


def test_a_fault_of_ours_is_one_line_with_its_own_status(wayshift, room, monkeypatch):
    monkeypatch.delenv("WAYSHIFT_DEBUG")
    monkeypatch.setattr(world_options.GymOptions, "world", lambda *args: 1 / 0)
    error = wayshift("info", room, status=70).err
    assert "ZeroDivisionError" in error and "Traceback" not in error


@pytest.mark.parametrize(
    ("twice", "message"),
    [
        ("--true-costs a.csv --true-costs b.csv", "--true-costs is given 2 times"),
        ("--output other.npz", "--output is given 2 times"),
        ("--zones --no-zones", "--zones is given 2 times"),
        ("--method q-learning --set epsilon=0.1 --set epsilon=0.2", "gives epsilon twice"),
    ],
)
def test_a_repeated_option_is_never_dropped(wayshift, town, twice, message):
    result = wayshift("learn", town, "--goal", "d", "-o", "m.npz", *twice.split(), status=2)
    assert message in result.err

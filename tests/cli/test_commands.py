"""The commands on maps small enough to work by hand."""

import csv
import json
from pathlib import Path

import pytest
from sumo_city import build, flow
from sumo_city import demand as demand_of

import wayshift as ws


def route(wayshift, model, *args):
    return wayshift("route", model, "--json", "--from", *args).json


def test_learn_adapt_and_route_agree_with_solve(wayshift, room):
    learnt = wayshift("learn", room, "--method", "init", "-o", "before.npz")
    assert "0.000%" in learnt.out and "nominal costs" in learnt.err
    change = ["--open-node", "2,0", "--close-node", "2,2"]
    wayshift("adapt", "before.npz", *change, "--method", "w-copy-two-way", "-o", "after.npz")
    assert route(wayshift, "before.npz", "0,0")["cost"] == 8
    found = route(wayshift, "after.npz", "0,0")
    exact = wayshift("solve", room, *change, "--from", "0,0", "--json").json
    assert found["nodes"] == exact["nodes"] == [[x, 0] for x in range(5)]
    assert list(exact) == ["cost", "nodes", "edges"] and exact["cost"] == found["cost"] == 4


@pytest.mark.parametrize(
    ("flag", "item"),
    [
        ("edge", "bd"),
        ("node", "b"),
        ("node", "-33.799,-70.599"),
        ("pair", "a:b"),
        ("pair", "a,b"),
        ("pair", "-33.8,-70.6:b"),
        ("way", "12"),
        ("street", "high street"),
        ("area", "area.geojson"),
    ],
)
def test_every_kind_of_closure_diverts_and_its_opening_undoes_it(wayshift, model, flag, item):
    ring = [[-70.5992, -33.7992], [-70.5988, -33.7992], [-70.599, -33.7988], [-70.5992, -33.7992]]
    Path("area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    wayshift("adapt", model, f"--close-{flag}", item, "-o", "closed.npz")
    assert route(wayshift, "closed.npz", "a")["edges"] == ["ac", "cd"]
    wayshift("adapt", "closed.npz", f"--open-{flag}", item, "-o", "closed.npz")
    assert route(wayshift, "closed.npz", "a")["edges"] == ["ab", "bd"]


def test_change_files_and_options_add_up(wayshift, model):
    Path("works.csv").write_text("edge,action\nbd,close\n")
    wayshift("adapt", model, "--change", "works.csv", "--set-cost", "ad=3", "-o", "new.npz")
    assert route(wayshift, "new.npz", "a")["edges"] == ["ad"]


def test_the_summary_names_who_is_affected_and_cut_off(wayshift, model):
    args = "adapt", model, "--close-node", "b", "-o", "new.npz"
    out = " ".join(wayshift(*args, "--affected", "who.csv", "--report", "r.html").out.split())
    assert "affected: 2 origins (e a)" in out and "cut off: 1 node (e)" in out
    assert "<html" in Path("r.html").read_text()
    facts = wayshift(*args, "--json").json
    assert (facts["steps"], facts["examples"]["cut_off"]) == (0, ["e"])
    assert [row["node"] for row in csv.DictReader(Path("who.csv").read_text().splitlines())] == [
        "e",
        "a",
    ]
    assert "cut off" in wayshift("route", "new.npz", "--from", "e", status=1).err


def test_a_simulator_hides_true_costs_that_solve_may_see(wayshift, town):
    Path("true.csv").write_text("link,jam\nbd,20\n")
    truth = "--goal", "d", "--true-costs", "true.csv"
    assert "--true-cost-column" in wayshift("solve", town, *truth, status=2).err
    truth += "--true-cost-column", "jam"
    assert wayshift("solve", town, *truth, "--from", "a", "--json").json["cost"] == 4
    options = "--noise", 0.2, "--method", "init", "--steps", "5e3", "--json"
    facts = wayshift("learn", town, *truth, *options, "-o", "m.npz").json
    found = route(wayshift, "m.npz", "a")
    assert (facts["steps"], facts["gap"], found["unobserved"]) == (5000, 0, [])
    assert found["interval"][0] < found["cost"] < found["interval"][1]
    assert found["cost"] == pytest.approx(4, rel=0.05)


def test_options_reach_the_library_unchanged(wayshift, room):
    options = "--slip 0.2 --noise 0.1 --heavy-tails --moves 8 --seed 7 --episodes 40 --origin 0,0"
    settings = "--method copy --set epsilon=.3 --set learning-rate=0.2"
    wayshift("learn", room, *options.split(), *settings.split(), "-o", "m.npz")
    world = ws.Simulator(ws.read_network(room, moves=8), noise=0.1, slip=0.2, heavy_tails=True)
    method = ws.Copy(epsilon=0.3, learning_rate=0.2)
    direct = ws.learn(world, None, method, seed=7, episodes=40, origins=[(0, 0)])
    assert ws.load("m.npz").q.tolist() == direct.q.tolist()
    assert "--slip" in wayshift("adapt", "m.npz", "--noise", 0.1, "-o", "n.npz", status=2).err


def test_a_new_network_is_read_as_the_models_was(wayshift, town):
    wayshift("solve", town, "--goal", "d", "--cost-column", "length", "-o", "m.npz")
    new = town.with_name("new.csv")
    new.write_text(town.read_text().replace("cd,c,d,2,10,Low Road,13\n", ""))
    assert "--cost-column" in wayshift("adapt", "m.npz", "--network", new, "-o", "n.npz").err
    assert route(wayshift, "n.npz", "a")["cost"] == 90


def test_places_may_be_negative_and_say_how_far_they_moved(wayshift, model):
    result = wayshift("route", model, "--from", "-33.8,-70.6001", "--to", "-33.801,-70.599")
    assert "node a, 9.2" in result.err
    lines = dict(line.split(":", 1) for line in result.out.splitlines())
    assert lines["route"].strip() == "a to c" and lines["streets"].strip() == "Low Road"
    assert (
        "90% sure that this mean is" in lines["cost"]
        and "1 of 1 edge (ac)" in lines["never observed"]
    )


def test_a_goal_can_move(wayshift, model):
    wayshift("adapt", model, "--goal", "c", "-o", "new.npz")
    assert route(wayshift, "new.npz", "b")["nodes"] == ["b", "d", "a", "c"]


def test_info_describes_networks_and_models(wayshift, town, model):
    facts = wayshift("info", town, "--json").json
    assert (facts["nodes"], facts["edges"], facts["some_outside"]) == (5, 7, ["e"])
    out = " ".join(wayshift("info", model).out.split())
    assert "goal: d" in out and "latitude -33.801 to -33.798" in out


def test_solve_without_an_origin_sums_up_all_of_them(wayshift, town):
    facts = wayshift("solve", town, "--goal", "d", "--json").json
    assert (facts["origins"], facts["mean_cost"]) == (4, (2 + 1 + 2 + 2) / 4)


def test_a_log_gives_routes_and_costs_by_time_of_day(wayshift, town, trips):
    Path(trips).write_text(Path(trips).read_text().replace("travel_time", "took"))
    args = "learn", town, "--goal", "d", "--trips", trips, "-o", "m.npz"
    assert "--trips-cost-column" in wayshift(*args, status=2).err
    assert wayshift(*args, "--trips-cost-column", "took", "--json").json["steps"] == 200
    night, rush = (route(wayshift, "m.npz", "a", "--depart", at) for at in ("03:15", "08:15"))
    assert (night["edges"], rush["edges"]) == (["ab", "bd"], ["ac", "cd"])
    assert rush["depart"] == "08:15:00" < rush["arrive"]
    wayshift("export", "m.npz", "--depart", "08:15", "-o", "rush.csv")
    assert ws.read_costs("rush.csv", ws.read_network(town))[1] == pytest.approx(30, rel=0.15)
    wayshift("export", "m.npz", "--depart", "08:15", "--from", "a", "-o", "way.csv")
    assert rush["arrive"] in Path("way.csv").read_text()


def test_sumo_is_probed_before_and_after_a_closure(wayshift, tmp_path):
    net, demand = build(tmp_path), demand_of(tmp_path, flow("e", "A1B1 B1C1 C1D1"))
    traffic = "--demand", demand, "--steps", 30, "--warm-up", 20, "--json", "-o", "m.npz"
    assert wayshift("learn", net, "--goal", "D1", *traffic).json["steps"] == 30
    change = "adapt", "m.npz", "--close-edge", "B1C1", *traffic
    assert "--sumo-net" in wayshift(*change, status=2).err
    assert wayshift(*change, "--sumo-net", net).json["steps"] > 0
    assert "B1C1" not in route(wayshift, "m.npz", "A1")["edges"]
    assert "duarouter" in wayshift("export", "m.npz", "-o", "weights.xml").err
    assert '<edge id="B1C1"' in Path("weights.xml").read_text()


def test_an_environment_is_learnt_adapted_solved_and_exported(wayshift):
    lake = "gym:FrozenLake-v1", "--env-arg", "is_slippery=false", "--discount", 0.5, "--env-arg"
    old, new = 'desc=["SF","HG"]', 'desc=["SH","FG"]'
    assert wayshift("solve", *lake, old, "--json").json["values"][:2] == [0.5, 1]
    wayshift("learn", *lake, old, "--method", "init", "--steps", 500, "-o", "a.npz")
    wayshift("adapt", "a.npz", "--network", *lake, new, "--steps", 500, "-o", "b.npz")
    right, down = "0,2,", "0,1,"
    for name, move in (("a", right), ("b", down)):
        wayshift("export", f"{name}.npz", "-o", "policy.csv")
        assert Path("policy.csv").read_text().splitlines()[1].startswith(move)
    assert "no map" in wayshift("route", "a.npz", "--from", 0, status=2).err
    assert "--network gym:" in wayshift("adapt", "a.npz", "-o", "c.npz", status=2).err


@pytest.mark.parametrize(
    ("args", "column"),
    [
        ("", "next_node"),
        ("--what costs", "cost_sd"),
        ("--from a --from e --to c", "route_cost"),
        ("--before town.npz", "cost_before"),
    ],
)
def test_export_writes_what_is_asked(wayshift, model, args, column):
    wayshift("export", model, *args.split(), "-o", "out.csv")
    assert column in Path("out.csv").read_text().splitlines()[0].split(",")


def test_methods_lists_each_with_its_settings(wayshift):
    out = wayshift("methods").out
    assert {line.split()[0] for line in out.splitlines() if line[:1].strip()} == set(ws.METHODS)
    assert "exponent=0.5" in out


def test_names_in_two_sorted_runs_are_reported_on(wayshift):
    """NumPy's sort of StringDType crashes the interpreter on these."""
    rows = [f"{i},{i + 1},10,Street {i:03}" for i in range(300)]
    Path("edges.csv").write_text("\n".join(["from,to,cost,name", *rows]))
    wayshift("solve", "edges.csv", "--two-way", "--goal", 0, "-o", "a.npz")
    wayshift("adapt", "a.npz", "--close-street", "Street 005", "-o", "b.npz", "--report", "r.html")
    assert "<h1>Street 005 closed</h1>" in Path("r.html").read_text(encoding="utf-8")

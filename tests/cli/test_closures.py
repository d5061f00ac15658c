"""Dated closures on the command line, and what a change says it selected."""

import pytest
from osm_maps import read, way

import wayshift as ws


def test_a_dated_closure_is_kept_in_the_model_and_judged_when_asked(wayshift, model, tmp_path):
    rows = "street,start_date,end_date,permit,action\nHigh Street,2019-05-03,2019-05-04,7,close\n"
    (tmp_path / "works.csv").write_text(rows)
    said = wayshift("adapt", model, "--change", "works.csv", "-o", "new.npz").err
    assert "2 edges (High Street), of which 0 closed now. Not read: 'permit'." in said

    def via(*more):
        return wayshift("route", "new.npz", "--from", "a", "--json", *more).json["nodes"][1]

    assert via() == via("--depart", "2019-05-05 00:00") == "b"
    assert via("--at", "2019-05-04") == via("--depart", "2019-05-04 23:00") == "c"
    assert "not a date" in wayshift("route", "new.npz", "--from", "a", "--at", "May", status=2).err


def test_the_options_say_what_they_selected(wayshift, town):
    said = wayshift("solve", town, "--goal", "d", "--close-way", "13", "--close-node", "e").err
    assert "The change closes 2 edges (Low Road); closes 1 node (e)." in said


def test_a_route_says_that_it_waits(wayshift, model, tmp_path):
    rows = "node,start_date,end_date\nd,2019-05-03 08:00,2019-05-03 09:00\n"
    (tmp_path / "works.csv").write_text(rows)
    wayshift("adapt", model, "--change", "works.csv", "-o", "new.npz")
    asked = "route", "new.npz", "--from", "a", "--depart", "2019-05-03 08:58"
    assert "to open at 09:00:00" in wayshift(*asked).out
    assert [wait["until"] for wait in wayshift(*asked, "--json").json["waits"]] == ["09:00:00"]


def test_a_change_file_says_what_it_selected_in_python_too(model, tmp_path):
    (path := tmp_path / "works.csv").write_text("street\nHigh Street\n")
    change = ws.read_change(path, ws.load(tmp_path / model).network)
    assert change.notes == (f"{path} closes 2 edges (High Street).",)


def test_the_advice_for_a_policy_without_a_goal_works(wayshift, town):
    wayshift("solve", town, "-o", "any.npz")
    said = wayshift("export", "any.npz", "--what", "policy", "-o", "p.csv", status=2).err
    assert "adapt MODEL --goal" in said and "--to" not in said
    wayshift("adapt", "any.npz", "--goal", "d", "-o", "d.npz")
    wayshift("export", "d.npz", "--what", "policy", "-o", "p.csv")


def test_deleting_a_side_road_keeps_what_was_learnt_on_the_main_one(wayshift, tmp_path):
    main = way(1, [10, 20, 30]), way(3, [30, 31]), way(4, [30, 40])
    read(tmp_path, *main, way(2, [20, 21]))
    (tmp_path / "log.csv").write_text(
        "from,to,duration_s\n" + "10,20,90\n30,40,13\n20,30,13\n" * 30
    )
    wayshift("learn", "a.osm", "--trips", "log.csv", "-o", "old.npz")
    read(tmp_path, *main)
    wayshift("adapt", "old.npz", "--network", "a.osm", "-o", "new.npz")
    old, new = (ws.load(tmp_path / name).route(10, 30) for name in ("old.npz", "new.npz"))
    assert new.cost == pytest.approx(old.cost) and new.edges == old.edges


def test_a_closed_street_is_not_named_with_another_that_shares_an_edge(wayshift, tmp_path):
    quay, hill = way(1, [10, 20, 30], "name=Quay"), way(2, [30, 40], "name=Hill")
    read(tmp_path, quay, hill, way(3, [20, 21]))
    said = wayshift("solve", "a.osm", "--goal", "21", "--close-street", "Quay").err
    assert "The change closes 4 edges (Quay)." in said

"""Every command says what it took from the files that it read."""


def test_the_columns_and_units_of_each_table_are_named(wayshift, tmp_path):
    (tmp_path / "roads.csv").write_text("from,to,distance,time_min,owner\na,b,5,4,city\n")
    (tmp_path / "log.csv").write_text("from,to,duration_s,driver\na,b,240,Ann\n")
    roads, log = wayshift(
        "learn", "roads.csv", "--trips", "log.csv", "-o", "m.npz"
    ).err.splitlines()[:2]
    assert roads == (
        "roads.csv: Costs are from the column time_min, in min. "
        "Columns read: from, to, time_min. Not read: distance, owner."
    )
    assert log.startswith("log.csv: Columns read: from, to, duration_s. Not read: driver.")
    assert "--trips-time-column" in log


def test_info_says_it_once(wayshift, town):
    result = wayshift("info", town)
    assert "Not read: length." in result.out
    assert not result.err


def test_a_model_made_from_a_map_alone_claims_no_gap(wayshift, town):
    assert "gap" not in wayshift("learn", town, "--goal", "d", "-o", "m.npz").out


def test_the_advice_of_a_stopped_reading_works(wayshift, tmp_path):
    (tmp_path / "link.csv").write_text(
        "link_id,from_node_id,to_node_id,length_m,free_speed,private\n1,1,2,100,36,no\n2,2,1,9,9,yes"
    )
    (tmp_path / "link_tod.csv").write_text("link_id,time_day,free_speed\n1,01111100_0700_0900,18")
    line = ["solve", "link.csv", "--goal", 2, "--from", 1, "--json"]
    for advice in (["--ignore-columns", "private"], ["--period", "Mon 08:00"]):
        assert '{} "{}"'.format(*advice) in wayshift(*line, status=2).err
        line += advice
    assert wayshift(*line).json["cost"] == 20

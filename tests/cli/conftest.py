import json
from dataclasses import dataclass

import pytest

from wayshift.cli.app import run


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def wayshift(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAYSHIFT_DEBUG", "1")

    def call(*args, status=0):
        result = Result(run([str(arg) for arg in args]), *capsys.readouterr())
        assert status in (None, result.status), result.err
        return result

    return call


@pytest.fixture
def town(tmp_path):
    """Three ways from a to d: by b for 2, by c for 4, and directly for 9. Only b reaches from e."""
    (tmp_path / "town").mkdir()
    path = tmp_path / "town" / "edges.csv"
    path.write_text(
        "id,from,to,cost,length,name,way\n"
        "ab,a,b,1,50,High Street,11\nbd,b,d,1,50,High Street,12\n"
        "ac,a,c,2,10,Low Road,13\ncd,c,d,2,10,Low Road,13\n"
        "ad,a,d,9,90,Bypass,14\neb,e,b,1,5,Mews,15\nda,d,a,1,5,Bypass,14\n"
    )
    path.with_name("nodes.csv").write_text(
        "id,lat,lon\na,-33.800,-70.600\nb,-33.799,-70.599\nc,-33.801,-70.599\n"
        "d,-33.800,-70.598\ne,-33.798,-70.599\n"
    )
    return path


@pytest.fixture
def trips(town, tmp_path):
    """Ten days on which bd takes 30 at eight in the morning, and all else is as on the map."""
    costs = {"ab": 1, "bd": 1, "ac": 2, "cd": 2, "ad": 9}
    rows = [
        f"{edge},{30 if (edge, hour) == ('bd', 8) else cost},2024-03-{day} {hour:02}:{minute}:00"
        for edge, cost in costs.items()
        for day in range(11, 21)
        for hour in (3, 8)
        for minute in (10, 40)
    ]
    (tmp_path / "trips.csv").write_text("\n".join(["edge,travel_time,time", *rows]))
    return "trips.csv"


@pytest.fixture
def model(wayshift, town):
    wayshift("learn", town, "--goal", "d", "-o", "town.npz")
    return "town.npz"


@pytest.fixture
def room(tmp_path):
    """A 5x3 map whose middle wall has one door, at 2,2."""
    path = tmp_path / "room.txt"
    path.write_text("..#.G\n..#..\n.....\n")
    return path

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

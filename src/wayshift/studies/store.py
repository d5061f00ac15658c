"""Finished runs on disk. SQLite keeps them whole through a kill, a full disk or a second writer."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.files import make_folder

FILE = "runs.sqlite"
_TABLE = """CREATE TABLE IF NOT EXISTS outcomes
    (key TEXT PRIMARY KEY, width INTEGER, rows BLOB, stopped TEXT, notes TEXT, seconds REAL)"""


class Outcome(NamedTuple):
    rows: Floats  # two-dimensional
    stopped: str
    notes: str = ""  # what the method had to say of this run
    seconds: float = 0.0


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def load(self, keys: Iterable[str]) -> dict[str, Outcome]:
        """Those of the runs that are stored."""
        found = {}
        for key in keys:
            query = "SELECT width, rows, stopped, notes, seconds FROM outcomes WHERE key = ?"
            for width, rows, *rest in self._database.execute(query, [key]):
                found[key] = Outcome(np.frombuffer(rows, "<f8").reshape(-1, width), *rest)
        return found

    def save(self, outcomes: Mapping[str, Outcome]) -> None:
        records = [
            (key, rows.shape[1], rows.astype("<f8").tobytes(), *rest)
            for key, (rows, *rest) in outcomes.items()
        ]
        with self._database:
            self._database.executemany(
                "INSERT OR IGNORE INTO outcomes VALUES (?,?,?,?,?,?)", records
            )


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """The store in `folder`, which is made if need be; with None, one that keeps nothing."""
    if folder:
        make_folder(folder)
    path = folder.absolute() / FILE if folder else ":memory:"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(_TABLE)
            yield Store(database)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: cannot write: {error}. The runs in it are safe.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Remove it to start afresh.") from error

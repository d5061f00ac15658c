"""Finished runs on disk. SQLite keeps them whole through a kill, a full disk or a second writer."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.files import make_folder
from wayshift.studies.opened_files import digest_of

FILE = "runs.sqlite"
_TABLE = """CREATE TABLE IF NOT EXISTS outcomes
    (key TEXT PRIMARY KEY, width INTEGER, rows BLOB, stopped TEXT, notes TEXT, seconds REAL)"""
_INPUTS = "CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY, digest TEXT)"


class Outcome(NamedTuple):
    rows: Floats  # two-dimensional
    stopped: str
    notes: str = ""  # what the method had to say of this run
    seconds: float = 0.0


class Store:
    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self._database, self._folder = database, folder and folder.resolve()
        self._noted: set[str] = set()

    def note_inputs(self, paths: set[str]) -> None:
        """Remember the content of files that runs have read."""
        if not self._folder:
            return
        new, self._noted = paths - self._noted, self._noted | paths
        for path in new:
            if digest := digest_of(Path(path)):
                with suppress(ValueError):  # a relative path moves with the project, if it has one
                    path = os.path.relpath(path, self._folder)
                with self._database:
                    query = "INSERT OR IGNORE INTO inputs VALUES (?,?)"
                    self._database.execute(query, [os.fsencode(path), digest])

    def drop_if_stale(self) -> None:
        """Forget every run if such a file has changed. One may have read it on behalf of all."""
        inputs = self._database.execute("SELECT path, digest FROM inputs").fetchall()
        for path, digest in inputs:
            if self._folder and digest_of(self._folder / os.fsdecode(path)) not in (digest, None):
                with self._database:
                    self._database.execute("DELETE FROM outcomes")
                    self._database.execute("DELETE FROM inputs")
                return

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
            database.execute(_INPUTS)
            store = Store(database, folder)
            store.drop_if_stale()
            yield store
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: cannot write: {error}. The runs in it are safe.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Remove it to start afresh.") from error

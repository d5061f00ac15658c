"""The data files that a user's own code reads during a run. No fingerprint can foresee them."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

_CODE = (".py", ".pyc", ".nbi", ".nbc")  # fingerprints cover code, and so its compiled forms
_SYSTEM = ("/proc/", "/sys/", "/dev/")

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def noting_reads() -> Iterator[set[str]]:
    """A set that gains the absolute path of each file that Python opens only to read it."""
    _install()
    paths: set[str] = set()
    token = _opened.set(paths)
    try:
        yield paths
    finally:
        _opened.reset(token)


def digest_of(path: Path) -> str | None:
    """Of a file's content; None if there is none to read, as with a file of a remote worker."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


@cache
def _install() -> None:
    """Once, since Python cannot remove an audit hook."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (paths := _opened.get()) is not None:
        name, _, flags = arguments
        if not isinstance(name, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            path = os.path.abspath(os.fsdecode(name))
            if not path.endswith(_CODE) and not path.startswith(_SYSTEM):
                paths.add(path)

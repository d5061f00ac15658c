"""Writing files so that a crash, a full disk or a second writer never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from wayshift.core.errors import InputError
from wayshift.core.wording import listed

PathLike = str | os.PathLike[str]

_drafts: set[Path] = set()
_inputs: ContextVar[set[PathLike] | None] = ContextVar("inputs", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within it, no file that `note_input` has heard of can be replaced."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: PathLike) -> None:
    if (inputs := _inputs.get()) is not None:
        inputs.add(path)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` once it is whole and on disk."""
    with _draft(path) as (stream, draft, target):
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        stream.close()
        draft.replace(target)


def check_suffix(path: PathLike, *suffixes: str) -> str:
    """The suffix of an output's name in lower case, which must be one of these."""
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise InputError(f"{path}: the name must end in {listed(suffixes, None, 'or')}.")
    return suffix


def check_writable(path: PathLike) -> None:
    """Refuse, before long work starts, an output that cannot be written."""
    with _draft(path):
        pass


def discard_drafts() -> None:
    """Remove this process's unfinished drafts, if it must end without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[BinaryIO, Path, Path]]:
    """A new file beside `path`, its name, and the name that it is to take."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name[:50]}.{os.urandom(4).hex()}.part"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot write here: it is not a regular file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: cannot write: the file is read-only.")
        inputs = filter(os.path.exists, _inputs.get() or ())
        if target.exists() and any(map(target.samefile, inputs)):
            raise InputError(f"{path}: this is also an input. Give another name, or --force.")
        if not target.parent.is_dir():
            raise InputError(f"{path}: cannot write: there is no folder {target.parent}.")
        with draft.open("xb") as stream:
            try:
                _drafts.add(draft)
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream, draft, target
            finally:
                draft.unlink(missing_ok=True)
                _drafts.discard(draft)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror or error}.") from error


def make_folder(path: Path) -> None:
    """Make a folder for outputs, with its parents, unless it is there."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot make the folder: {error.strerror}.") from error

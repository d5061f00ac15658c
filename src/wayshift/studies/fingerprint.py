"""Naming a run by all that decides its result, so that no stored run stands in for another."""

import hashlib
import inspect
import marshal
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.worlds.base import World

_PACKAGE = Path(__file__).parents[1]
_COMPUTING = (
    "core",
    "network",
    "planning",
    "geo",
    "costs",
    "loop",
    "worlds",
    "router",
    "methods",
    "studies",
)
_LIBRARIES = ("numpy", "numba", "scipy", "gymnasium")
_TRUSTED = {"wayshift", *_LIBRARIES, *sys.stdlib_module_names}  # their versions stand for them
_DATA = (str, int, float, tuple, list, dict, np.ndarray, Network, World)


def fingerprint(*things: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(things):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return digest.hexdigest()[:24]


@cache
def versions() -> dict[str, str]:
    """Of our own source, and of the libraries that compute results."""
    sources = [path for name in _COMPUTING for path in sorted((_PACKAGE / name).rglob("*.py"))]
    found = {"source": fingerprint([path.read_text("utf-8") for path in sources])}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _pieces(thing: Any) -> Iterator[bytes]:
    if thing is None or isinstance(thing, str | bytes | int | float | range | np.generic):
        yield repr(thing).encode()
    elif isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
        yield from (f"{thing.dtype}{thing.shape}".encode(), thing.tobytes())
    elif isinstance(thing, list | tuple):
        yield b"[%d" % len(thing)
        for item in thing:
            yield from _pieces(item)
    elif isinstance(thing, type | FunctionType):
        yield from _code(thing, set())
    elif (parts := _parts(thing)) is not None:
        yield from _pieces(parts)
    else:
        yield _pickled(thing)


def _parts(thing: Any) -> Any:
    """What makes up a thing, without whatever it has merely cached."""
    if isinstance(thing, np.ndarray):
        return thing.tolist()
    if isinstance(thing, Ids):
        return thing.values
    if isinstance(thing, Mapping):
        return sorted(thing.items(), key=lambda item: repr(item[0]))
    if is_dataclass(thing):
        return type(thing), [getattr(thing, field.name) for field in fields(thing)]
    return (type(thing), vars(thing)) if isinstance(thing, World) else None


def _pickled(thing: Any) -> bytes:
    """What cannot be told apart by its content matches no stored run."""
    import cloudpickle

    try:
        return cloudpickle.dumps(thing)
    except Exception:  # any object can refuse in its own way
        return os.urandom(16)


def _code(thing: type | FunctionType, seen: set[Any]) -> Iterator[bytes]:
    """A user's class or function: the files that define it, and the values that it refers to."""
    yield thing.__qualname__.encode()
    if thing in seen or thing.__module__.partition(".")[0] in _TRUSTED:
        return
    seen.add(thing)
    if isinstance(thing, type):
        own = [value for name, value in vars(thing).items() if name[:2] != "__" or callable(value)]
        used = [*thing.__bases__, *(getattr(value, "__func__", value) for value in own)]
    else:
        code, found = thing.__code__, inspect.getclosurevars(thing)
        if os.path.isfile(code.co_filename):
            yield Path(code.co_filename).read_bytes()
        else:  # typed at a prompt or in a notebook
            yield marshal.dumps(code.replace(co_filename="", co_firstlineno=0), 2)
        used = [*found.nonlocals.values(), *found.globals.values(), thing.__defaults__]
    for value in used:
        if isinstance(value, type | FunctionType):
            yield from _code(value, seen)
        elif isinstance(value, _DATA):
            yield from _pieces(value)

"""Learn routes from experience and repair them when the network changes.

Names load on first use, so that importing the package, and `wayshift --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wayshift.api import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    if name in ("errors", "files", "limits"):  # `from wayshift import limits` must not load it all
        return import_module(f"wayshift.{name}")
    return globals().setdefault(name, getattr(import_module("wayshift.api"), name))


def __dir__() -> list[str]:
    return list(import_module("wayshift.api").__all__)

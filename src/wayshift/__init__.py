"""Learn routes from experience and repair them when the network changes.

`__init__.pyi` lists the public names. Each loads on first use, so a program pays only for what it
needs and `wayshift --help` stays quick.
"""

from typing import Any

import lazy_loader

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, _load(name))

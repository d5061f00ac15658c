"""Work that several tables of one network would otherwise repeat."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

K = TypeVar("K")
T = TypeVar("T")


def once_for_each(build: Callable[[K], T]) -> Callable[[K], T]:
    """Keep the result for as long as its immutable argument lives. It must not refer to that."""
    results: WeakKeyDictionary[K, T] = WeakKeyDictionary()

    @wraps(build)
    def get(argument: K) -> T:
        if argument not in results:
            results[argument] = build(argument)
        return results[argument]

    return get

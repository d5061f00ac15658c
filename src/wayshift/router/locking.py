"""How a router guards its state, so that no thread sees half an update."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def locked(method: F) -> F:
    """Run a method of a router under its lock."""

    @wraps(method)
    def guarded(router: Any, *args: Any, **keywords: Any) -> Any:
        with router._lock:
            return method(router, *args, **keywords)

    return cast(F, guarded)


class InState(Generic[T]):
    """An attribute of a router that its `LiveState` holds, since an edit may replace it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, router: Any, owner: type | None = None) -> T:
        if router is None:
            return self  # type: ignore[return-value]
        with router._lock:
            router._state.catch_up()
            return cast(T, getattr(router._state, self._name))

    def __set__(self, router: Any, value: T) -> None:
        setattr(router._state, self._name, value)

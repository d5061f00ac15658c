"""How kernels are compiled and cached.

`kernel` compiles a function that Python calls, `inline` one that only kernels call, and `hook`
declares a step of the episode loop whose body depends on the type of its first argument.

Kernels are built without Numba's reference counting, which otherwise costs most of a loop's
time. So they cannot allocate: Python hands them every array they need.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.extending import overload

Function = Callable[..., Any]

# No kernel is called through a C pointer, and the wrapper for that is slow to compile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINE: Any = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}


def kernel(function: Function, nogil: bool = False) -> Function:
    """Compile on first use, and keep the result on disk if any cache folder is writable."""
    compiled: Any = numba.njit(nogil=nogil, **_OPTIONS)(function)
    # A Numba whose private parts have moved costs a compilation in every process, and no more.
    with suppress(RuntimeError, ImportError, AttributeError, TypeError):
        from wayshift.core.kernel_cache import KernelCache

        compiled._cache = KernelCache(function)
    return compiled


def concurrent(function: Function) -> Function:
    """A kernel that lets other threads run meanwhile."""
    return kernel(function, nogil=True)


def inline(function: Function) -> Function:
    """Compile into each kernel that calls it."""
    return numba.njit(**_INLINE)(function)


def bound(compiled: Function, *args: Any, then: Iterable[Any] = ()) -> Function:
    """A kernel with its leading arguments fixed, tied to the machine code for them.

    Working out the types of many arrays at each call can take longer than the kernel does. `then`
    holds an example of each remaining argument. Calls check no types, so they must match these.
    The result cannot be pickled.
    """
    signature = tuple(numba.typeof(value) for value in (*args, *then))
    return partial(compiled.compile(signature), *args)  # type: ignore[attr-defined]


class Hook:
    """A function of the episode loop with one body for each NamedTuple class it accepts."""

    def __init__(self, default: Function) -> None:
        self._bodies: dict[type, Function] = {}

        @overload(default, jit_options=_INLINE, strict=False)
        def pick(part: Any, *args: Any) -> Function:
            return self._bodies.get(getattr(part, "instance_class", type(None)), default)

    def of(self, *parts: type) -> Callable[[Function], Function]:
        """Register the decorated function as the body for these classes."""

        def register(body: Function) -> Function:
            self._bodies.update(dict.fromkeys(parts, body))
            return inline(body)

        return register


def hook(default: Function) -> Any:
    """Declare a hook. `default` serves classes with no body of their own; `.of(cls)` adds one."""
    default.of = Hook(default).of  # type: ignore[attr-defined]
    return default

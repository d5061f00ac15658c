"""Reports of how far long work has come, for a command to show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Display = Callable[[float, float | None, str], None]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def showing(display: Display | None) -> Iterator[None]:
    """Within it, `display` gets every report. With None, nothing does."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def report(done: float, total: float | None = None, text: str = "") -> None:
    """`done` of `total`, if that is known, and some words to stand beside it."""
    if display := _display.get():
        display(done, total, text)

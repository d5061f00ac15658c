"""Showing on stderr that long work is going on."""

import sys
import threading
import time
from typing import Any, Self

from wayshift.cli import interrupts
from wayshift.cli.console import note
from wayshift.core.progress import showing
from wayshift.methods.run import UNLIMITED, Run, Watcher
from wayshift.worlds.live import LiveSampler

_CHEAP = 100_000  # compiled samples that are not worth waiting on the compiler to save
_QUIET = 0.5  # seconds before a terminal shows anything
_LOG_EVERY = 10.0  # seconds between lines where stderr is not a terminal


class Progress(Watcher):
    """A live line on a terminal, or an occasional plain one in a log. Quick work shows nothing.

    Use it as a context. Pass it in `watchers=`, or call `show` for work of another kind.
    """

    def __init__(self, title: str) -> None:
        self.stage(title)
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._display, daemon=True)

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        self._thread.start()
        self._reports = showing(self.show)
        self._reports.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._reports.__exit__(None, None, None)
        self._finished.set()
        self._thread.join()

    def stage(self, title: str) -> None:
        """Move on to another part of the work."""
        self._title = title
        self.show()

    def show(self, done: float = 0, total: float | None = None, text: str = "") -> None:
        """`done` of `total` fills the bar, and `text` stands beside it."""
        self._state = done, total, text

    def on_progress(self, run: Run) -> None:
        if run.steps > (0 if isinstance(run.sampler, LiveSampler) else _CHEAP):
            interrupts.hold()
        text, budget = f"{run.steps:,} steps", run.setting
        if run.estimated_gap is not None and run.estimated_gap < float("inf"):
            text += f", estimated gap {run.estimated_gap:.2%}"
        if budget.steps < UNLIMITED:
            self.show(run.steps, budget.steps, text)
        else:
            self.show(run.episodes, budget.episodes if budget.episodes < UNLIMITED else None, text)

    def _display(self) -> None:
        if not sys.stderr.isatty():
            while not self._finished.wait(_LOG_EVERY):
                done, total, text = self._state
                share = f"{done / total:.0%}" if total else ""
                note(", ".join(filter(None, [self._title, share, text, self._elapsed()])))
        elif not self._finished.wait(_QUIET):
            self._animate()

    def _animate(self) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        with Live(
            console=console, transient=True, auto_refresh=False, redirect_stdout=False
        ) as live:
            while not self._finished.wait(0.1):
                live.update(self._line(), refresh=True)

    def _line(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        done, total, text = self._state
        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(total, done, width=20)
        line.add_row(Text(self._title), bar, Text(text), Text(self._elapsed(), "dim"))
        return line

    def _elapsed(self) -> str:
        return f"{time.monotonic() - self._began:.0f} s"

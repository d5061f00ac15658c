"""Running many jobs on local processes or a Dask cluster, storing each as it finishes."""

import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import PicklingError
from typing import Any, Protocol

from wayshift.core.errors import InputError, WayshiftError, require
from wayshift.network.checks import check_range
from wayshift.studies.fingerprint import versions
from wayshift.studies.opened_files import noting_reads
from wayshift.studies.store import Outcome, Store, open_store

Finished = dict[str, Outcome | str]  # by key: the outcome, or why the job failed

_BATCH_SECONDS = 0.2  # quick jobs travel together, and a kill costs a worker at most this much
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Job(Protocol):
    @property
    def key(self) -> str:
        """The same for any two jobs with the same outcome."""

    @property
    def kind(self) -> Hashable:
        """The same for jobs that take about as long."""

    def __call__(self) -> Outcome: ...


@dataclass(frozen=True)
class Runner:
    """Where jobs run, and where they are kept. None of this changes an outcome."""

    folder: Path | None = None
    workers: int | None = None  # None: one a core
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: Callable[[int, int], None] | None = None  # hears (done, total)

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_range("workers", self.workers, 1, 1024, whole=True)
            if self.scheduler:
                raise InputError("Give workers or a scheduler, not both: a cluster has its own.")

    def run(self, jobs: Sequence[Job]) -> tuple[Finished, int]:
        """What became of each job, and how many were found already done."""
        distinct = {job.key: job for job in jobs}
        with open_store(self.folder) as store:
            session = _Session(distinct, store, self.progress or (lambda done, total: None))
            resumed = len(session.finished)
            if resumed < len(distinct):
                with self._backend(len(distinct) - resumed) as (options, deaths):
                    session.complete(options, deaths)
        return session.finished, resumed

    @contextmanager
    def _backend(self, jobs: int) -> Iterator[tuple[dict[str, Any], type[Exception]]]:
        """Options for joblib, and the error by which it tells that a worker died."""
        import joblib

        if not self.scheduler:
            # With one worker joblib stays in this process, which a lone job could then crash.
            workers = min(self.workers or joblib.cpu_count(), max(jobs, 2))
            # Arrays that joblib maps read-only would have every kernel compiled a second time.
            options = {"initializer": _serve, "initargs": (os.getpid(),), "max_nbytes": None}
            yield {"backend": "loky", "n_jobs": workers, **options}, BrokenExecutor
            return
        distributed = require("distributed", "cluster")
        try:
            client = distributed.Client(self.scheduler, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the scheduler {self.scheduler}: {error}") from error
        with client, joblib.parallel_config(backend="dask", client=client):
            try:
                client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError(
                    f"The scheduler {self.scheduler} has no workers after {_WORKER_SECONDS:g} s. "
                    f"Start one with: dask worker {self.scheduler}"
                ) from error
            yield {"n_jobs": -1}, distributed.KilledWorker


class _Session:
    def __init__(
        self, jobs: dict[str, Job], store: Store, progress: Callable[[int, int], None]
    ) -> None:
        self._jobs, self._store, self._progress = jobs, store, progress
        self.finished: Finished = dict(store.load(jobs))
        self._pace: dict[Hashable, float] = {}  # by kind: the seconds to expect
        self._sent: list[Job] = []
        progress(len(self.finished), len(jobs))

    def complete(self, options: dict[str, Any], deaths: type[Exception]) -> None:
        """If a worker dies, the jobs that were out run one by one, to find the one at fault."""
        while len(self.finished) < len(self._jobs):
            try:
                self._dispatch(self._batches(), options)
            except PicklingError as error:
                raise InputError(
                    "A map or a method cannot be sent to other processes. Use one worker."
                ) from error
            except deaths:
                for job in [job for job in self._sent if job.key not in self.finished]:
                    try:
                        self._dispatch(iter([[job]]), options)
                    except deaths:
                        self.finished[job.key] = "Its process died: a crash, or too little memory."

    def _dispatch(self, batches: Iterator[list[Job]], options: dict[str, Any]) -> None:
        from joblib import Parallel, delayed

        parallel = Parallel(batch_size=1, return_as="generator_unordered", **options)
        calls = (delayed(_perform)(tuple(batch), versions()) for batch in batches)
        for done, read in parallel(calls):
            outcomes = {key: item for key, item in done.items() if isinstance(item, Outcome)}
            self._store.note_inputs(read)
            self._store.save(outcomes)
            self.finished |= done
            for key, outcome in outcomes.items():
                kind = self._jobs[key].kind
                self._pace[kind] = max(outcome.seconds, self._pace.get(kind, 0.0) / 4)
            self._progress(len(self.finished), len(self._jobs))

    def _batches(self) -> Iterator[list[Job]]:
        """Consecutive jobs, which often share an instance. One of an untimed kind goes alone."""
        self._sent, batch, seconds = [], list[Job](), 0.0
        for job in [job for key, job in self._jobs.items() if key not in self.finished]:
            expected = self._pace.get(job.kind, _BATCH_SECONDS)
            if batch and seconds + expected > _BATCH_SECONDS:
                self._sent += batch
                yield batch
                batch, seconds = [], 0.0
            batch.append(job)
            seconds += expected
        self._sent += batch
        yield batch


def _perform(jobs: Sequence[Job], expected: dict[str, str]) -> tuple[Finished, set[str]]:
    """What became of each job, and the data files that they read."""
    if differing := {name for name, at in versions().items() if expected.get(name, at) != at}:
        raise InputError(f"A worker has other versions of: {', '.join(sorted(differing))}.")
    finished: Finished = {}
    with noting_reads() as read:
        for job in jobs:
            began = time.perf_counter()
            try:
                finished[job.key] = job()._replace(seconds=time.perf_counter() - began)
            except (Exception, SystemExit) as error:  # it may come from a user's own code
                finished[job.key] = _explain(error)
    return finished, read


def _explain(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    if isinstance(error, WayshiftError):
        return text
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{text} ({Path(frame.filename).name}, line {frame.lineno})"


def _serve(parent: int) -> None:
    """Set up a local worker: it leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

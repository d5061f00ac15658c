"""Settings that make the whole suite faster."""

import gc
import os

# Every core already has a worker, so more threads for linear algebra would only wait for a turn.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_runtest_setup():
    """Keep the collector from walking the objects that Numba holds, again for every test."""
    gc.collect()
    gc.freeze()

"""Ways to switch off one part of `repair`. Each is a context manager."""

from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

import numpy as np

from wayshift.costs.library import Library
from wayshift.costs.sampling import Estimator
from wayshift.costs.shared import _Fit
from wayshift.costs.stream import Stream
from wayshift.methods.repair.acquisition import Acquisition
from wayshift.methods.repair.driving import Driver


def replaced(*patches):
    @contextmanager
    def within():
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(patch.object(*each))
            yield

    return within


def _nothing(*arguments):
    return None


def _no_search(acquisition, posterior):
    acquisition.detection, acquisition.undetected = np.zeros(len(posterior.mean)), 0.0


def _by_traffic(acquisition, count):
    weight = (acquisition._traffic + 1 / len(acquisition._mean)) * acquisition._mean
    random = np.random.default_rng(acquisition._rng.tolist())
    return random.choice(len(weight), count, p=weight / weight.sum())


def _even(estimator, exposure, expose=Estimator.expose):
    expose(estimator, np.ones_like(exposure))


ABLATIONS = {
    "nothing": nullcontext,
    # No edge speaks for another, and a jump is as likely on any edge.
    "the prior's structure": replaced(
        *((_Fit, name, _nothing) for name in ("_fit_regions", "_fit_effects", "_fit_slopes")),
        (Estimator, "expose", _even),
    ),
    "the search for jumps": replaced((Acquisition, "_weigh_detection", _no_search)),
    "change points": replaced((Stream, "_find_change_points", _nothing)),
    # Probes are drawn by traffic times cost, and trips keep to the best routes.
    "aimed samples": replaced(
        (Acquisition, "best_samples", _by_traffic),
        (Driver, "_costs", lambda driver, posterior: posterior.mean),
    ),
    "the library": replaced((Library, "recognise", _nothing)),
}

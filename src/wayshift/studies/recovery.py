"""What it means to have recovered from a change."""

import numpy as np
from numpy.typing import ArrayLike

from wayshift.core.arrays import Floats


def recovery_step(steps: ArrayLike, gaps: ArrayLike, tolerance: float) -> Floats:
    """The step from which every evaluation has its gap within `tolerance`; inf if there is none.

    Evaluations lie along the last axis, in any order. A gap is inf while an origin fails.
    """
    at = np.asarray(steps, float)
    lapse = np.where(np.greater(gaps, tolerance), at, -1).max(-1, keepdims=True, initial=-1)
    return np.where(at > lapse, at, np.inf).min(-1, initial=np.inf)

"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood), its state in a one-item array.

NumPy's generators would cost the episode loop two thirds of its speed.
"""

import math

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.jit import inline

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def stream(seed: np.random.SeedSequence) -> Ints:
    """The state of a new generator."""
    return seed.generate_state(1, np.uint64)


@inline
def _bits(rng: Ints) -> np.uint64:
    rng[0] += _STRIDE
    z = rng[0]
    z = (z ^ (z >> np.uint64(30))) * _FIRST_MIX
    return (z ^ (z >> np.uint64(27))) * _SECOND_MIX  # callers use the high bits only


@inline
def uniform(rng: Ints) -> float:
    """A number in [0, 1)."""
    return float(np.int64(_bits(rng) >> np.uint64(11))) * 2.0**-53


@inline
def happens(rng: Ints, chance: float) -> bool:
    """`uniform(rng) < chance`, in integers, so that a wrongly guessed branch is found sooner."""
    return bool(np.int64(_bits(rng) >> np.uint64(11)) < np.int64(np.ceil(chance * 2.0**53)))


@inline
def below(rng: Ints, count: int) -> np.uint32:
    """One of 0..count-1."""
    return np.uint32(((_bits(rng) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@inline
def normal(rng: Ints) -> float:
    """A standard normal number."""
    return math.sqrt(-2.0 * math.log(1.0 - uniform(rng))) * math.cos(math.tau * uniform(rng))


@inline
def from_quantiles(rng: Ints, quantiles: Floats) -> float:
    """A draw from the distribution that is linear between evenly spaced quantiles."""
    position = uniform(rng) * (len(quantiles) - 1)
    knot = np.uint32(position)
    return quantiles[knot] + (position - knot) * (quantiles[knot + 1] - quantiles[knot])

"""Taking the observations of a Gymnasium environment apart, into whole numbers and text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError, did_you_mean, require


@dataclass(frozen=True, eq=False)
class Part:
    """An array of whole numbers within bounds or, if it has none, a text."""

    path: tuple[Any, ...]  # the keys and positions that lead to it
    low: Ints | None = None  # flat
    high: Ints | None = None
    dense: bool = True  # most values in its bounds occur, as those of an image do not

    def read(self, observation: Any) -> Any:
        for key in self.path:
            observation = observation[key]
        return observation

    def places(self) -> list[tuple[int, int]]:
        """The lowest value and the number of values of each of its numbers."""
        assert self.low is not None and self.high is not None
        bounds = zip(self.low.tolist(), self.high.tolist(), strict=True)
        return [(int(low), high - low + 1) for low, high in bounds]

    def numbers(self, observation: Any) -> Ints:
        """Raises ValueError unless they are whole, and within the bounds."""
        assert self.low is not None
        values = np.ravel(self.read(observation))
        if values.shape != self.low.shape or not np.all(
            (self.low <= values) & (values <= self.high) & (values % 1 == 0)
        ):
            raise ValueError
        return values.astype(np.int64)


def parts_of(space: Any, keys: Sequence[str] | None) -> list[Part]:
    """In the order of the space. `keys` picks entries of a Dict."""
    if keys is None:
        return list(_parts(space, ()))
    if not isinstance(space, require("gymnasium", "gym").spaces.Dict):
        raise InputError(f"keys picks entries of a Dict, but the observations are {space}.")
    if not isinstance(keys, list | tuple) or not keys or not all(isinstance(k, str) for k in keys):
        raise InputError(f'keys must be a list of names, such as ["state"], not {keys!r}.')
    for key in sorted(set(keys) - set(space.spaces)):
        hint = did_you_mean(key, space.spaces) or f" They have: {', '.join(space.spaces)}."
        raise InputError(f"The observations have no key {key!r}.{hint}")
    return [part for key in space.spaces if key in keys for part in _parts(space[key], (key,))]


def _parts(space: Any, path: tuple[Any, ...]) -> Iterator[Part]:
    spaces = require("gymnasium", "gym").spaces
    if isinstance(space, spaces.Dict | spaces.Tuple) and len(space.spaces):
        inner = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, each in inner:
            yield from _parts(each, (*path, key))
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        low = np.ravel(space.start).astype(np.int64)
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        yield Part(path, low, low + np.ravel(sizes).astype(np.int64) - 1)
    elif isinstance(space, spaces.MultiBinary):
        low = np.zeros(space.shape, np.int64).ravel()
        yield Part(path, low, low + 1, dense=False)
    elif isinstance(space, spaces.Box) and space.dtype.kind in "biu":
        yield Part(path, space.low.ravel(), space.high.ravel(), dense=False)
    elif getattr(space.dtype, "kind", None) == "U":  # Text, or MiniGrid's mission
        yield Part(path, dense=False)
    else:
        raise InputError(_refusal(space, path))


def _refusal(space: Any, path: tuple[Any, ...]) -> str:
    advice = "gymnasium.wrappers.TransformObservation can map them to one of these."
    if path and isinstance(path[0], str):
        advice = 'To leave it out, name the entries to observe, as in keys=["state"].'
    elif type(space).__name__ == "Box":
        advice = "gymnasium.wrappers.DiscretizeObservation bins a Box."
    place = f" under {path[0]!r}" if path else ""
    return (
        "GymWorld needs observations that are Discrete, MultiDiscrete, MultiBinary, an integer "
        f"Box, text, or a Tuple or Dict of these, not {space}{place}. {advice}"
    )

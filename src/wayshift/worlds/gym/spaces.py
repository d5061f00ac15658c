"""Numbering the observations and actions of a Gymnasium environment."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError, require
from wayshift.core.limits import MAX_EDGES, MAX_NODES
from wayshift.network.checks import check_range
from wayshift.network.ids import Id, Ids
from wayshift.worlds.gym.observations import Part, parts_of

_MOST_SPARSE = 100_000  # observations of a Box or MultiBinary that are still worth listing
_ROOM = 5_000  # states, where observations are numbered as they come


@dataclass(frozen=True, eq=False)
class Spaces:
    """A state's id is its observation or, if there are too many to list, a digest of it.

    Listed states are numbered in the order of their observations, the last place running fastest.
    The others take spare states as they are first seen. The id of a spare state is negative.
    """

    parts: Sequence[Part]
    actions: range
    room: int | None  # the states to keep for observations that are not listed

    @classmethod
    def of(cls, env: Any, keys: Sequence[str] | None, max_states: int | None) -> "Spaces":
        acts = env.action_space
        if not isinstance(acts, require("gymnasium", "gym").spaces.Discrete):
            raise InputError(f"GymWorld needs Discrete actions, not {acts}.")
        actions = range(int(acts.start), int(acts.start) + int(acts.n))
        most = min(MAX_NODES, MAX_EDGES // len(actions))
        if max_states is not None:
            check_range("max_states", max_states, 1, most, whole=True)
        if most < _ROOM and max_states is None:
            raise InputError(f"{len(actions):,} actions are past the limit.")
        parts = parts_of(env.observation_space, keys)
        listed = cls(parts, actions, None)
        most = most if all(part.dense for part in parts) else min(most, _MOST_SPARSE)
        if (
            max_states is None
            and all(part.low is not None for part in parts)
            and listed.count <= most
        ):
            return listed
        return cls(parts, actions, int(max_states or _ROOM))

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        return [place for part in self.parts for place in part.places()]

    @property
    def count(self) -> int:
        return self.room or math.prod(size for _, size in self.places)

    @cached_property
    def plain(self) -> bool:
        """An observation is one listed number, and so its own id."""
        return not self.room and len(self.places) == 1 and not self.parts[0].path

    def ids(self, earlier: Sequence[Ids] = ()) -> Ids:
        """By state. Digests that `earlier` routers know come first, in the places they had."""
        if self.room:
            known = [each.values[each.values >= 0] for each in earlier if each.kind == "int"]
            digests = list(dict.fromkeys(digest for each in known for digest in each.tolist()))
            ids = -1 - np.arange(max(self.room, len(digests), *map(len, earlier)))
            ids[: len(digests)] = digests
            return Ids(ids)
        lows, sizes = zip(*self.places, strict=True)
        rows: Ints = np.indices(sizes).reshape(len(sizes), -1).T + lows
        return Ids.of(rows if len(sizes) > 1 else rows[:, 0])

    def id_of(self, observation: Any) -> Id:
        """Raises ValueError if the observation is outside the space."""
        try:
            if self.room:
                return self._digest(observation)
            values = [value for part in self.parts for value in part.numbers(observation).tolist()]
        except (TypeError, ValueError, LookupError):
            shown = " ".join(repr(observation).split())[:200]
            raise ValueError(f"{shown} is outside the observation space") from None
        return tuple(values) if len(values) > 1 else values[0]

    def state(self, observation: Any) -> int:
        """The number of a listed observation."""
        state, values = 0, np.ravel(self.id_of(observation)).tolist()
        for value, (low, size) in zip(values, self.places, strict=True):
            state = state * size + value - low
        return state

    def key(self, observation: Any) -> tuple[Any, ...]:
        """Quick to make and to hash, and equal only for equal observations. Nothing is checked."""
        values = (part.read(observation) for part in self.parts)
        return tuple(each if isinstance(each, int | str) else _content(each) for each in values)

    def _digest(self, observation: Any) -> int:
        """63 bits that are the same on every machine."""
        digest = hashlib.blake2b(digest_size=8)
        for part in self.parts:
            if part.low is None:
                digest.update(ascii(str(part.read(observation))).encode())
            else:
                digest.update(part.numbers(observation).astype("<i8").tobytes())
        return int.from_bytes(digest.digest(), "little") >> 1


def _content(value: Any) -> tuple[str, bytes]:
    array = np.asarray(value)
    return array.dtype.char, array.tobytes()

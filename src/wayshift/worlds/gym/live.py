"""Sampling a Gymnasium environment through its own `reset` and `step`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from wayshift.core.errors import WorldError
from wayshift.core.limits import MAX_COST
from wayshift.loop.episodes import GOING, TERMINATED, TRUNCATED, VOID
from wayshift.network.ids import Id, Ids
from wayshift.network.network import Network
from wayshift.planning.task import Task
from wayshift.worlds.compiled import MaskedWorld
from wayshift.worlds.gym.spaces import Spaces
from wayshift.worlds.live import LiveSampler, Reply

StartHook = Callable[[Any, Id], dict[str, Any] | bool | None]


class GymSampler(LiveSampler):
    """One run on a live environment. Only its first reset is seeded, unless it `repeats`."""

    def __init__(
        self,
        env: Any,
        spaces: Spaces,
        task: Task,
        start: StartHook | None,
        seed: int,
        repeats: bool,
    ) -> None:
        super().__init__(self._reset, self._step)
        self._env, self._spaces, self._start = env, spaces, start
        self._seed: int | None = seed
        self._repeats = repeats
        self._observations = task.network.nodes
        self._actions, self._width = spaces.actions, len(spaces.actions)
        self._usable = task.usable.reshape(-1, self._width)
        self._allowed = self._usable.copy()
        self._is_allowed = self._allowed.ravel().data
        self._states: dict[Any, int] = {}  # by observation, if that can be hashed
        self._keyed: dict[Any, int] = {}  # by the key of any observation
        self._digests: dict[int, int] = {}  # where observations are not listed: the state of each
        self._spare: list[int] = []
        if spaces.room:
            ids = self._observations.values
            self._digests = {at: state for state, at in enumerate(ids.tolist()) if at >= 0}
            self._spare = np.flatnonzero((ids < 0) & task.alive)[::-1].tolist()
        self._masks: dict[int, bytes] = {}  # by state: the last one shown
        self.part = MaskedWorld._make((*self.part, self._allowed.ravel()))

    def discovered(self, network: Network) -> Network | None:
        if not self._spaces.room:
            return None
        ids = network.nodes.values.copy()
        ids[list(self._digests.values())] = list(self._digests)
        return replace(network, nodes=Ids(ids))

    def _reset(self, wanted: int) -> int:
        try:
            observation, info = self._env.reset(seed=self._seed)
            self._seed = self._seed if self._repeats else None
            state, mask = self._number(observation), info.get("action_mask")
            if wanted >= 0 and wanted != state and self._start:
                shown = self._start(self._env, self._observations[wanted])
                state, mask = wanted, self._mask_from(shown, needed=mask is not None)
            if mask is not None:
                self._note_mask(state, mask)
        except Exception as error:
            raise WorldError(f"The environment failed to start an episode: {error!r}.") from error
        return state

    def _mask_from(self, shown: Any, needed: bool) -> Any:
        """The mask in a start hook's answer. A state that it declines has no action at all."""
        if shown is False:
            return np.zeros(self._width, np.int8)
        mask = shown.get("action_mask") if isinstance(shown, dict) else None
        if needed and mask is None:
            raise ValueError("the start hook must return the state's {'action_mask': ...}")
        return mask

    def _step(self, pair: int) -> Reply:
        if not self._is_allowed[pair]:
            return 0, 0.0, VOID
        action = self._actions[pair % self._width]
        try:
            observation, reward, terminated, truncated, info = self._env.step(action)
            try:
                state = self._states[observation]
            except (KeyError, TypeError):
                state = self._number(observation)
            if not -MAX_COST <= (reward := float(reward)) <= MAX_COST:
                raise ValueError(f"the reward {reward} is not a finite number up to {MAX_COST:g}")
            if terminated:
                return state, reward, TERMINATED
            if (mask := info.get("action_mask")) is not None:
                self._note_mask(state, mask)
        except Exception as error:
            left = pair // self._width
            names = {state: digest for digest, state in self._digests.items()}
            place = f"action {action} in state {names.get(left, self._observations[left])}"
            raise WorldError(f"The environment failed on {place}: {error!r}.") from error
        return state, reward, TRUNCATED if truncated else GOING

    def _number(self, observation: Any) -> int:
        spaces = self._spaces
        try:
            return self._keyed[spaces.key(observation)]
        except (LookupError, TypeError, ValueError):  # it is new, or it is faulty
            state = (
                self._claim(spaces.id_of(observation)) if spaces.room else spaces.state(observation)
            )
        self._keyed[spaces.key(observation)] = state
        with suppress(TypeError):
            self._states[observation] = state
        return state

    def _claim(self, digest: int) -> int:
        if digest not in self._digests:
            if not self._spare:
                raise ValueError(
                    f"it shows more than {len(self._digests):,} observations: raise max_states"
                )
            self._digests[digest] = self._spare.pop()
        return self._digests[digest]

    def _note_mask(self, state: int, mask: Any) -> None:
        mask = np.asarray(mask)
        if (shown := mask.tobytes()) != self._masks.get(state):
            if mask.shape != (self._width,):
                raise ValueError(f"the action mask {mask} does not have {self._width} items")
            self._masks[state] = shown
            self._allowed[state] = self._usable[state] & (mask != 0)

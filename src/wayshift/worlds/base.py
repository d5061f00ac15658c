"""What every world offers."""

import copy
from abc import ABC, abstractmethod
from array import array
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats, Ints
from wayshift.core.errors import InputError
from wayshift.costs.observations import Record
from wayshift.network.change import Change
from wayshift.network.ids import Id
from wayshift.network.network import Network
from wayshift.planning.mdp import MDP
from wayshift.planning.task import Task, routing_task


@dataclass
class Sampler:
    """A world opened for one run."""

    part: Any  # what the episode loop calls `reset` and `step` on
    error: BaseException | None = None  # why the world reported a failure
    batch: int = 1  # probes worth asking for at once: fewer would take about as long
    policy: Ints | None = None  # the run's present policy, for a world that must drive on
    replayed: bool = False  # its samples go through one scenario again and again
    steady: bool = False  # a pair's reward is the same at every sample
    notes: tuple[str, ...] = ()  # for the summary
    # The edge and the cost of each sample, from a world whose measurements can be faulty.
    measured: "tuple[array[int], array[float]] | None" = None

    def expect(self, pairs: Ints) -> None:
        """Hear which pairs will be probed next, in order. A slow world may run them together."""

    def discovered(self, network: Network) -> Network | None:
        """In a world that names its states as it meets them: `network` with the names so far."""
        return None


class World(ABC):
    """A source of experience on a network."""

    network: Network
    chosen_starts = True  # an episode can start in any state, and stop at once
    own_starts = False  # left to itself, the world picks where an episode starts
    ends_episodes = False  # it needs no goal: it says itself when an episode is over
    episode_length: int | None = None  # its own limit on an episode's steps
    announces = True  # its network is as things stand, so it may reopen what a router has closed
    applied = Change()  # all that `apply` has done to it

    def __init__(self, network: Network) -> None:
        if not isinstance(network, Network):
            raise InputError(f"Expected a wayshift.Network, not {type(network).__name__}.")
        self.network = network

    def network_after(self, earlier: Sequence[Network]) -> Network:
        """Our network, for a run that follows routers on these."""
        return self.network

    def task(self, network: Network, goal: Id | None) -> Task:
        """What a learner is told. `network` is ours, perhaps with closed parts appended."""
        return routing_task(network, goal)

    @abstractmethod
    def open(self, task: Task, seed: np.random.SeedSequence) -> AbstractContextManager[Sampler]:
        """Make ready to be sampled. Leaving the context frees whatever the world holds."""

    def record(self, steps: int | None, seconds: Floats | None = None) -> Record | None:
        """At most `steps` samples, if this world is a record with nothing to choose.

        `seconds` are an earlier router's costs by edge, for a record whose paths must be inferred.
        """
        return None

    def truth(self, task: Task) -> MDP | None:
        """The hidden truth, if it is known. It is for `solve` and for judging, never learning."""
        return None

    def apply(self, change: Change) -> "World":
        """This world after an announced change."""
        changed = copy.copy(self)
        changed.network, changed.applied = self.network.apply(change), self.applied + change
        return changed

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.network!r}>"

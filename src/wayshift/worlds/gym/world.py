"""A Gymnasium environment as a world."""

import inspect
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from typing import Any

import numpy as np

from wayshift.core.arrays import Flags, Outcomes
from wayshift.core.errors import InputError, require
from wayshift.core.random import stream
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.network.ids import Id
from wayshift.network.network import Network
from wayshift.planning.mdp import StochasticMDP
from wayshift.planning.task import Task
from wayshift.worlds.base import Sampler, World
from wayshift.worlds.compiled import TableWorld
from wayshift.worlds.gym.live import GymSampler, StartHook
from wayshift.worlds.gym.spaces import Spaces
from wayshift.worlds.gym.transitions import read_outcomes, read_starts, table_fault, wrappers

PREFIX = "gym:"
# By how their ids begin: the module whose import registers some environments.
_HOMES = {"wayshift/": "wayshift.envs", "MiniGrid-": "minigrid", "BabyAI-": "minigrid"}


class GymWorld(World):
    """An environment with discrete actions and observations made of whole numbers or text.

    Observations may be any discrete space, an integer Box or text, nested in a Tuple or a Dict.
    The task is to collect the highest discounted return; it has no goal and no map. If
    `compiled`, samples come from the table `env.unwrapped.P`, which stays hidden from the
    learner. `start(env, observation)` puts a freshly reset environment into a state. It
    returns False for a state that no episode can go on from, and otherwise {"action_mask": ...}
    if there are masks. The toy-text environments need no such hook.

    `keys` picks the entries of a Dict to observe. Where observations are too many to list, as
    images are, up to `max_states` are numbered as they come. `reset_seed` seeds every episode
    alike, which holds a generated layout fixed.
    """

    own_starts = ends_episodes = True

    def __init__(
        self,
        env: Any,
        discount: float = 0.99,
        compiled: bool = False,
        *,
        start: StartHook | None = None,
        keys: Sequence[str] | None = None,
        max_states: int | None = None,
        reset_seed: int | None = None,
    ) -> None:
        if not isinstance(env, require("gymnasium", "gym").Env):
            raise InputError(
                f"Expected an environment, as gymnasium.make returns, not {type(env).__name__}."
            )
        check_range("discount", discount, 0, 1)
        if start is not None and not callable(start):
            raise InputError("start must be a function of the environment and an observation.")
        self.env, self.discount, self.compiled = env, float(discount), bool(compiled)
        if reset_seed is not None:
            check_range("reset_seed", reset_seed, 0, 2**63, whole=True)
        self._reset_seed = reset_seed
        self._spaces = spaces = Spaces.of(env, keys, max_states)
        if start and spaces.room:
            raise InputError("start needs observations that can be listed, and these are too many.")
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        if compiled and (fault := self._table_fault()):
            raise InputError(f"{name} cannot be compiled: {fault}. Use compiled=False.")
        network = Network.from_states(spaces.ids(), spaces.actions, name)
        masked = self._masked_in_advance()
        super().__init__(network if masked is None else network.restated(edge_closed=masked))
        if start is None and not compiled and self._is_toy_text(masks_known=masked is not None):
            start = _set_state if masked is None else _set_masked_state
        self._start = start
        self.chosen_starts = self.compiled or self._start is not None
        limits = (vars(wrapper).get("_max_episode_steps") for wrapper in wrappers(env))
        self.episode_length = min(filter(None, limits), default=None)

    def state_of(self, observation: Any) -> Id:
        """The id under which a router's `policy()` lists this observation."""
        try:
            return self._spaces.id_of(observation)
        except ValueError as error:
            raise InputError(f"{error}.") from None

    def network_after(self, earlier: Sequence[Network]) -> Network:
        if not self._spaces.room:
            return self.network
        ids = self._spaces.ids([network.nodes for network in earlier])
        return Network.from_states(ids, self._spaces.actions, self.network.about.name)

    def task(self, network: Network, goal: Id | None) -> Task:
        if goal is not None:
            raise InputError("A GymWorld takes no goal: its rewards say what to do.")
        return Task(network, None, rewards=True, discount=self.discount, random_moves=True)

    def truth(self, task: Task) -> StochasticMDP | None:
        if self._table_fault() or not (outcomes := self._outcomes()):
            return None
        unseen = len(task.network.nodes) - len(self.network.nodes)  # known only to an old router
        first = np.pad(outcomes.first, (0, unseen * len(self._spaces.actions)), "edge")
        starts = np.pad(read_starts(self.env, self._spaces), (0, unseen))
        return StochasticMDP(task, outcomes._replace(first=first), starts)

    def open(self, task: Task, seed: np.random.SeedSequence) -> AbstractContextManager[Sampler]:
        if self.compiled:
            truth = self.truth(task)
            assert truth and truth.starts is not None
            return nullcontext(
                Sampler(TableWorld(truth.outcomes, truth.starts.cumsum(), stream(seed)))
            )
        repeats = self._reset_seed is not None
        first = int(seed.generate_state(1)[0] if self._reset_seed is None else self._reset_seed)
        return nullcontext(GymSampler(self.env, self._spaces, task, self._start, first, repeats))

    def apply(self, change: Change) -> World:
        raise InputError("A GymWorld has no map to change. Wrap the changed environment instead.")

    def _table_fault(self) -> str | None:
        if self._spaces.room:
            return "its observations are not listed"
        if self._reset_seed is not None:
            return "with reset_seed every episode repeats the same draws"
        return table_fault(self.env)

    def _outcomes(self) -> Outcomes | None:
        """A live environment can do without its table, so there a faulty one is no error."""
        try:
            return read_outcomes(self.env, self._spaces, self.network.usable)
        except InputError:
            if self.compiled:
                raise
            return None

    def _masked_in_advance(self) -> Flags | None:
        """By pair: ruled out by `action_mask(state)`, where the environment has that, as Taxi."""
        mask_of = getattr(self.env.unwrapped, "action_mask", None)
        if not callable(mask_of) or len(inspect.signature(mask_of).parameters) != 1:
            return None
        if self._spaces.room or not self._shows_own_states():
            return None
        allowed = np.array([mask_of(state) for state in self._spaces.ids()], bool)
        if allowed.shape != (self._spaces.count, len(self._spaces.actions)):
            raise InputError("action_mask(state) must give one item for each action.")
        return (~allowed & allowed.any(axis=1, keepdims=True)).ravel()

    def _shows_own_states(self) -> bool:
        """No wrapper renames the observations or the actions."""
        gymnasium, env = require("gymnasium", "gym"), self.env
        renaming = gymnasium.ObservationWrapper, gymnasium.ActionWrapper
        return (
            env.observation_space == env.unwrapped.observation_space
            and env.action_space == env.unwrapped.action_space
            and not any(isinstance(wrapper, renaming) for wrapper in wrappers(env))
        )

    def _is_toy_text(self, masks_known: bool) -> bool:
        """Whether the whole state of the environment is its attribute `s`."""
        base = self.env.unwrapped
        if table_fault(base) or not self._spaces.plain or not self._shows_own_states():
            return False
        if not self._outcomes():
            return False
        observation, info = self.env.reset()
        if "action_mask" not in info:
            return bool(observation == getattr(base, "s", None))
        return (
            masks_known
            and observation == getattr(base, "s", None)
            and np.array_equal(info["action_mask"], base.action_mask(observation))
        )


def _set_state(env: Any, observation: int) -> None:
    env.unwrapped.s = observation


def _set_masked_state(env: Any, observation: int) -> dict[str, Any]:
    _set_state(env, observation)
    return {"action_mask": env.unwrapped.action_mask(observation)}


def gym_world(
    name: str, /, discount: float = 0.99, compiled: bool = False, **keywords: Any
) -> GymWorld:
    """The world of a registered environment, such as `gym:FrozenLake-v1`.

    Keywords that `GymWorld` does not take go to `gymnasium.make`.
    """
    gymnasium = require("gymnasium", "gym")
    ours = {
        key: keywords.pop(key) for key in ("keys", "max_states", "reset_seed") if key in keywords
    }
    try:
        env = gymnasium.make(_make_id(name), **keywords)
    except InputError:
        raise
    except Exception as error:  # an environment may raise anything at arguments it dislikes
        raise InputError(f"Cannot make {name}: {type(error).__name__}: {error}") from error
    return GymWorld(env, discount, compiled, **ours)


def makers_of(source: Any) -> list[Any]:
    """The classes or functions behind a `GymWorld` or a `gym:ID`, and none for anything else."""
    if isinstance(source, GymWorld):
        return [*map(type, wrappers(source.env)), type(source.env.unwrapped)]
    if not isinstance(source, str) or not source.startswith(PREFIX):
        return []
    registration = require("gymnasium", "gym").envs.registration
    module, _, name = _make_id(source).rpartition(":")
    with suppress(Exception):  # making the environment will fail too, and say why
        if module:
            import_module(module)
        if name not in registration.registry:  # an id without a version means the latest
            space, bare, _ = registration.parse_env_id(name)
            latest = registration.find_highest_version(space, bare)
            name = registration.get_env_id(space, bare, latest)
        spec = registration.registry[name]
        points = [spec.entry_point, *(each.entry_point for each in spec.additional_wrappers)]
        return [registration.load_env_creator(p) if isinstance(p, str) else p for p in points]
    return []


def _make_id(name: str) -> str:
    """As `gymnasium.make` takes it, with the module that registers it."""
    known_as = name.removeprefix(PREFIX)
    module = next((f"{each}:" for start, each in _HOMES.items() if known_as.startswith(start)), "")
    return module + known_as

"""Our worlds as Gymnasium environments. `wayshift.envs` registers them."""

import copy
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import NO_PAIR
from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.formats.networks.read import read_network
from wayshift.geo.town import town
from wayshift.loop.episodes import TERMINATED
from wayshift.network.change import Change
from wayshift.network.checks import check_range
from wayshift.network.ids import Id, spell
from wayshift.network.network import Network
from wayshift.planning.mdp import Gap
from wayshift.worlds.base import World
from wayshift.worlds.compiled import reset_once, step_once
from wayshift.worlds.gym.drawing import Drawing
from wayshift.worlds.gym.schedule import EnvPhase, phases
from wayshift.worlds.office import Office
from wayshift.worlds.simulator import Simulator


class _ChangingEnv(gymnasium.Env[Any, Any]):
    """A compiled world whose map or goal changes at set episodes.

    Observation i means "at the i-th node". Those past the nodes mean "arrived by an edge whose
    turns are restricted". An action is a direction on a grid, and elsewhere the rank of a leaving
    edge. Episodes count from 0, and again from 0 at each reset that is given a seed.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        world: World,
        goal: Id | None,
        *,
        changes: Mapping[int, Change | PathLike] | None = None,
        goals: Mapping[int, Id] | None = None,
        announce: bool = True,
        origins: Iterable[Id] | None = None,
        episode_length: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f'render_mode must be "rgb_array" or None, not {render_mode!r}.')
        if episode_length is not None:
            check_range("episode_length", episode_length, 1, 2**40, whole=True)
        self._phases = phases(world, goal, changes or {}, goals or {}, origins)
        self._phase, self._announce, self.render_mode = self._phases[0], announce, render_mode
        self._layout = layout = self.network.layout
        self._width = int(np.diff(layout.first).max())
        self.observation_space = gymnasium.spaces.Discrete(len(layout.node))
        self.action_space = gymnasium.spaces.Discrete(self._width)
        self.episode_length = episode_length or world.episode_length or max(100, len(layout.node))
        # A hidden change must not show in the mask, so that allows what any phase does.
        self._ever = np.logical_or.reduce([phase.sensible for phase in self._phases])
        grid = self.network.grid
        typical = grid.step if grid else float(self.network.costs.mean()) or 1.0
        self._idle = 0.0 if self._phase.task.rewards else -typical
        self._drawing: tuple[EnvPhase, Drawing] | None = None
        self.episode, self._steps, self._state = -1, 0, int(self._phase.origins[0])

    @property
    def world(self) -> World:
        """The present truth, for `wayshift.solve` and `wayshift.gap`."""
        return self._phase.world

    @property
    def network(self) -> Network:
        return self.world.network

    @property
    def goal(self) -> Id:
        return self._phase.goal

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin at a random origin, or at `options["origin"]`."""
        super().reset(seed=seed)
        episode = 0 if seed is not None else self.episode + 1
        phase = self._phases[bisect_right(self._phases, episode, key=lambda p: p.episode) - 1]
        state = int(phase.origins[self.np_random.integers(len(phase.origins))])
        if options and "origin" in options:
            state = self.network.node(options["origin"], "origin")
            if not phase.task.alive[state] or phase.task.terminal[state]:
                raise InputError(f"No trip leads from {spell(options['origin'])} to the goal.")
        self._phase, self.episode, self._steps = phase, episode, 0
        phase.part.rng[0] = self.np_random.integers(2**63)
        self._state = reset_once(phase.part, state)
        info = self._info()
        if self._announce:
            info["goal"] = self.goal
            if phase.episode == episode and phase.change:
                info["change"] = copy.deepcopy(phase.change)
        return self._state, info

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """A move that is closed, absent or a way to be cut off stays put, at a typical cost."""
        if action not in range(self._width):
            raise InputError(f"The action must be from 0 to {self._width - 1}, not {action!r}.")
        pair, task, reward = self._pair(self._state, action), self._phase.task, self._idle
        terminated = bool(task.terminal[self._state])
        if pair != NO_PAIR and task.usable[pair]:
            self._state, reward, ending = step_once(self._phase.part, pair)
            terminated = ending == TERMINATED
        self._steps += 1
        return self._state, reward, terminated, self._steps >= self.episode_length, self._info()

    def action_masks(self) -> NDArray[np.int8]:
        """By action: 1 if it may be worth taking here."""
        sensible = self._phase.sensible if self._announce else self._ever
        begin, end = self._layout.first[self._state : self._state + 2].tolist()
        mask = np.zeros(self._width, np.int8)
        mask[: end - begin] = sensible[begin:end]
        return mask

    def edge(self, observation: int, action: int) -> Id | None:
        """The id of the edge that an action takes, or None if there is none."""
        pair = self._pair(observation, action)
        at = -1 if pair == NO_PAIR else self._layout.edge[pair]
        return None if at < 0 else self.network.edges[at]

    def optimal_returns(self) -> NDArray[np.float64]:
        """By observation: the best expected return at present; -inf if it is cut off."""
        return self._phase.truth.solution.value.copy()

    def optimal_policy(self) -> dict[int, int]:
        """{observation: a best action at present}."""
        best = self._phase.truth.solution.best
        states = np.flatnonzero(best != NO_PAIR)
        actions = best[states] - self._layout.first[states]
        return dict(zip(states.tolist(), actions.tolist(), strict=True))

    def gap(self, policy: Mapping[int, int]) -> Gap:
        """How far {observation: action} is from the present optimum, exactly, over the origins."""
        best, usable = np.full(len(self._layout.node), NO_PAIR), self._phase.task.usable
        for observation, action in policy.items():
            if (pair := self._pair(observation, action)) != NO_PAIR and usable[pair]:
                best[observation] = pair
        return self._phase.truth.gap(best)

    def render(self) -> Any:
        """The present truth: closures in red, the goal in green and the agent in blue."""
        if self.render_mode is None:
            return None
        if not self._drawing or self._drawing[0] is not self._phase:
            self._drawing = self._phase, Drawing(self.network, self.network.node(self.goal))
        return self._drawing[1].frame(self._layout.node[self._state])

    def _pair(self, state: int, action: int) -> int:
        if not 0 <= state < len(self._layout.node):
            raise InputError(f"There is no observation {state}.")
        begin, end = self._layout.first[state : state + 2].tolist()
        return begin + int(action) if 0 <= action < end - begin else int(NO_PAIR)

    def _info(self) -> dict[str, Any]:
        node = self.network.nodes[self._layout.node[self._state]]
        return {"action_mask": self.action_masks(), "node": node}


class NetworkEnv(_ChangingEnv):
    """Trips to a goal on any network, or on the generated town. A reward is minus a cost.

    `costs`, `noise` and `slip` are as in `Simulator`. The other keywords set the schedule.
    """

    def __init__(
        self,
        network: Network | PathLike | None = None,
        goal: Id | None = None,
        *,
        costs: Any = None,
        noise: float = 0.0,
        slip: float = 0.0,
        **schedule: Any,
    ) -> None:
        world = Simulator(town() if network is None else _loaded(network), costs, noise, slip)
        super().__init__(world, goal, **schedule)


class OfficeEnv(_ChangingEnv):
    """The robot of `Office`. Its optimum is worked out for moves without noise."""

    def __init__(
        self,
        network: Network | PathLike | None = None,
        goal: Id | None = None,
        *,
        noise: float = 0.2,
        **schedule: Any,
    ) -> None:
        world = Office(None if network is None else _loaded(network), noise=noise)
        super().__init__(world, goal, **schedule)


def _loaded(network: Network | PathLike) -> Network:
    return network if isinstance(network, Network) else read_network(network)

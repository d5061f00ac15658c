"""What a study is: maps x changes x methods x seeds, with a budget. Fields are its file's keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Discriminator, Field, InstanceOf, Tag

from wayshift.core.errors import InputError, did_you_mean
from wayshift.core.limits import MAX_CELLS, MAX_RUNS
from wayshift.formats.source import shown
from wayshift.methods.base import Method
from wayshift.methods.run import UNLIMITED
from wayshift.network.change import Change
from wayshift.studies.validation import Flag, Number, StrictSpec, Whole

NOTHING = "nothing"  # the method that keeps the old policy and takes no samples
RANDOM, TOWN, OFFICE = "random", "town", "office"
HELD_OUT = 2**31  # seeds for tuning count from here, far from those that people list

Labels = tuple[str, str]  # of a map and a change
Metric = Literal[
    "test_error",
    "mean_test_error",
    "test_return",
    "mean_test_return",
    "gap",
    "gain",
    "regret",
    "steps_to_recover",
    "dynamic_regret",
    "mean_gap",
    "detection_delay",
    "false_alarms",
]
Count = Annotated[Whole, Field(ge=0, le=MAX_CELLS)]
Side = Annotated[Whole, Field(ge=2, le=MAX_CELLS)]
Limit = Annotated[Whole, Field(ge=1, le=UNLIMITED // 2)]
Checkpoints = Annotated[
    list[Annotated[Whole, Field(ge=0, le=UNLIMITED // 2)]], Field(max_length=MAX_RUNS)
]
Seed = Annotated[Whole, Field(ge=0, le=2**32 - 1)]
SeedChoice = Annotated[
    Annotated[Whole, Field(ge=1, le=MAX_RUNS), Tag("count")]
    | Annotated[list[Seed], Field(min_length=1, max_length=MAX_RUNS), Tag("list")],
    Discriminator(lambda given: "list" if isinstance(given, list | tuple | range) else "count"),
]


class Seeds(NamedTuple):
    map: int
    change: int
    learner: int


@dataclass(frozen=True, eq=False, kw_only=True)
class MapSpec(StrictSpec):
    """The world before the change."""

    source: Any  # one of the words above, "gym:ID", a Network, a World, or a function of the seed
    options: dict[str, Any] = field(default_factory=dict)  # for the reader or the environment
    size: tuple[Side, Side] = (10, 10)  # of a random grid
    walls: Annotated[Number, Field(ge=0, le=0.4)] = 0.2  # their share of it
    goal: Any = None  # a place, or "random"
    world: Literal["simulator", "office"] = "simulator"
    tell_goal: Flag = False  # in an office
    noise: Number | None = None  # None: 0, or 0.2 in an office
    heavy_tails: Flag = False
    slip: Number = 0.0
    # The hidden true costs are the nominal ones times exp(spread * normal).
    spread: Annotated[Number, Field(ge=0, le=3)] = 0.0
    true_costs: Any = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ChangeSpec(StrictSpec):
    """What happens to the world. The parts combine, and with none of them nothing changes."""

    scratch: Flag = False  # there is no old router: the methods learn rather than adapt
    close: Count = 0  # random cells of a grid, or edges of any other network
    open: Count = 0  # as many that were closed before
    jam: Count = 0  # edges that get slower, unannounced
    speed_up: Count = 0  # edges off the best routes that get faster, unannounced
    factor: Annotated[Number, Field(ge=1, le=1_000_000)] = 3.0  # of both
    where: Literal["anywhere", "used"] | None = None  # None: jams on used edges, closures anywhere
    goal: Any = None  # the new goal: a place, or "random"
    # A random new goal, this many moves from the old one.
    distance: Annotated[Whole, Field(ge=1, le=MAX_CELLS)] | None = None
    sources: tuple[Any, ...] = ()  # the goals of the old routers, if not the map's
    announced: InstanceOf[Change] = field(default_factory=Change)
    true_costs: Any = None  # the hidden costs afterwards
    sequence: dict[str, Any] | None = None  # changes that go on through the run; see `sequences`
    source: Any = None  # the environment afterwards, on a map that is one
    options: dict[str, Any] = field(default_factory=dict)  # the environment's, afterwards

    def __post_init__(self) -> None:
        if self.sequence is not None and (
            self.scratch or self.sources or self.goal or self.distance
        ):
            raise InputError("A sequence keeps the map's goal, and needs its old router.")
        if self.distance is not None and self.goal not in (None, RANDOM):
            raise InputError("distance draws a goal at random, so it cannot go with a goal.")


@dataclass(frozen=True, eq=False)
class Scenario:
    """One change on one map, with every file read."""

    labels: Labels
    map: MapSpec
    change: ChangeSpec
    by_rollouts: bool = False  # its truth is not known, so policies are judged by playing them


@dataclass(frozen=True, kw_only=True)
class Budget(StrictSpec):
    steps: Limit | None = None
    episodes: Limit | None = None


@dataclass(frozen=True, kw_only=True)
class Before(Budget):
    """How the old routers are made."""

    method: InstanceOf[Method] | None = None  # None: solved exactly on the old world's truth


@dataclass(frozen=True, kw_only=True)
class RunSettings(Budget):
    """What every run of a study has in common."""

    before: InstanceOf[Before] = field(default_factory=Before)
    starts: Literal["chosen", "demand"] | None = None
    read_steps: Checkpoints | None = None  # when to judge the policy; see checkpoints.py
    read_episodes: Checkpoints | None = None
    horizon: Limit | None = None  # the steps over which gain and regret are compared
    session: Limit | None = None  # in a sequence: the most steps between two calls of `adapt`
    rollouts: Annotated[Whole, Field(ge=0, le=1_000_000)] = 10  # a checkpoint, if no truth is known

    def __post_init__(self) -> None:
        if self.horizon and self.steps and self.horizon > self.steps:
            raise InputError(f"horizon is past the budget of {self.steps:,} steps.")


@dataclass(frozen=True, kw_only=True)
class Tuning(StrictSpec):
    """How the best values of a sweep are chosen."""

    seeds: SeedChoice = 10
    metric: Metric | None = None

    def listed_seeds(self) -> list[int]:
        return _listed(self.seeds, HELD_OUT)


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyDesign(StrictSpec):
    """Which runs are made, and how they are summed up."""

    seeds: SeedChoice = 10
    map_seed: Seed | None = None  # each of these three holds one kind of chance fixed
    change_seed: Seed | None = None
    learner_seed: Seed | None = None
    tolerance: Annotated[Number, Field(ge=0, le=100)] = 0.01  # the gap that counts as recovered
    metric: Metric | None = None  # that the ranks and the verdict go by
    tuning: InstanceOf[Tuning] = field(default_factory=Tuning)

    def replicates(self) -> dict[int, Seeds]:
        """By seed: the seeds of its map, change and learner. Each kind has its own stream."""
        fixed = (self.map_seed, self.change_seed, self.learner_seed)
        return {
            number: Seeds(*(number if seed is None else seed for seed in fixed))
            for number in _listed(self.seeds, 0)
        }


class Candidate(NamedTuple):
    """One combination of a sweep's values."""

    settings: Mapping[str, Any]  # those that are swept
    method: Method


@dataclass(frozen=True, eq=False, kw_only=True)
class Study(StudyDesign):
    name: str
    scenarios: Sequence[Scenario]
    methods: Mapping[str, Method | None]  # by label; None does nothing
    conditions: RunSettings
    sweeps: Mapping[str, Sequence[Candidate]] = field(default_factory=dict)  # by label
    tuned: Mapping[tuple[Labels, str], Candidate] = field(default_factory=dict)  # their winners
    given: Mapping[str, Any] = field(default_factory=dict)  # the settings as they were written

    def __post_init__(self) -> None:
        seeds = _listed(self.seeds, 0)
        if (runs := len(seeds) * len(self.scenarios) * len(self.methods)) > MAX_RUNS:
            raise InputError(f"That is {runs:,} runs, past the limit of {MAX_RUNS:,}.")
        if len(set(seeds)) < len(seeds):
            raise InputError("seeds lists a seed twice.")
        if self.sweeps and (shared := set(seeds) & set(self.tuning.listed_seeds())):
            raise InputError(f"Tuning needs seeds of its own, but the study has {min(shared)} too.")

    def method(self, scenario: Labels, label: str) -> Method | None:
        tuned = self.tuned.get((scenario, label))
        return tuned.method if tuned else self.methods[label]


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        hint = did_you_mean(str(value), choices)
        raise InputError(f"{name} must be {' or '.join(choices)}, not {shown(value)}.{hint}")


def _listed(seeds: int | Iterable[int], first: int) -> list[int]:
    return list(range(first, first + seeds) if isinstance(seeds, int) else seeds)

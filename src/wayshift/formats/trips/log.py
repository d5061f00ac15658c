"""What a reader makes of a trip log, and several of those as one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError
from wayshift.core.units import SECONDS_IN
from wayshift.costs.joining import joined_ends, joined_trips
from wayshift.costs.observations import PingKeys, TripEnds, Trips
from wayshift.formats.trips.vehicles import UNNAMED, told_apart

EXAMPLES = 3


@dataclass(frozen=True)
class Skipped:
    """The rows of a log that were left out for one cause."""

    cause: str
    count: int
    examples: tuple[str, ...]

    def __str__(self) -> str:
        rows = f"{self.count:,} row{'s' * (self.count != 1)}"
        return f"Left out {rows} with {self.cause}, such as {'; '.join(self.examples)}."


@dataclass(frozen=True, eq=False)
class Log:
    trips: Trips
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    unit: str  # of the costs: ms, s, min or h
    unit_stated: bool  # False if nothing said it, so that seconds were assumed
    dated: bool  # the times put the rows in order
    timezone: str | None
    exact: bool = False  # a simulator wrote it, so no duration is a recording fault
    ends: TripEnds | None = None  # the rows whose paths are not known
    pings: PingKeys | None = None  # if legs were cut from some
    vehicle: Ints | None = None  # by row of one file: `vehicle_hashes`, if it names them

    def __len__(self) -> int:
        return len(self.trips) + len(self.ends or ())

    @property
    def seconds(self) -> float:
        """The seconds in one unit of cost."""
        return SECONDS_IN[self.unit]

    @property
    def timed(self) -> bool:
        return (self.ends or self.trips).time is not None


def by_cause(skipped: Iterable[Skipped]) -> tuple[Skipped, ...]:
    """One count a cause, the largest first."""
    found: dict[str, Skipped] = {}
    for each in skipped:
        known = found.get(each.cause, Skipped(each.cause, 0, ()))
        examples = (known.examples + each.examples)[:EXAMPLES]
        found[each.cause] = Skipped(each.cause, known.count + each.count, examples)
    return tuple(sorted(found.values(), key=lambda each: -each.count))


def joined_logs(logs: Mapping[str, Log]) -> Log:
    """The logs of these names as one, in the unit of the first that states one."""
    log = _joined(logs)
    if all(each.vehicle is None for each in logs.values()):
        return log

    def vehicles(of: Callable[[Log], int]) -> Ints:
        parts = ((each.vehicle, of(each)) for each in logs.values())
        return np.concatenate(
            [np.full(size, UNNAMED, np.uint64) if v is None else v[:size] for v, size in parts]
        )

    trips = told_apart(log.trips, vehicles(lambda each: len(each.trips)))
    ends = log.ends and told_apart(log.ends, vehicles(lambda each: len(each.ends or ())))
    return replace(log, trips=trips, ends=ends, vehicle=None)


def _joined(logs: Mapping[str, Log]) -> Log:
    first = next((log for log in logs.values() if log.unit_stated), next(iter(logs.values())))
    if len(logs) == 1:
        return first
    _check_alike(logs, first.unit)
    scaled = [(log, log.seconds / first.seconds) for log in logs.values()]
    skipped = (
        replace(each, examples=tuple(f"{name} {example}" for example in each.examples))
        for name, log in logs.items()
        for each in log.skipped
    )
    return replace(
        first,
        trips=joined_trips(replace(log.trips, cost=log.trips.cost * by) for log, by in scaled),
        ends=joined_ends(
            replace(log.ends, cost=log.ends.cost * by) for log, by in scaled if log.ends
        ),
        skipped=by_cause(skipped),
        notes=tuple(dict.fromkeys(note for log in logs.values() for note in log.notes)),
        pings=next((log.pings for log in logs.values() if log.pings), None),
        exact=all(log.exact for log in logs.values()),
    )


def _check_alike(logs: Mapping[str, Log], unit: str) -> None:
    """Rows can share a log only if they are on one clock and their units are clear."""

    def refuse_unlike(trait: Callable[[Log], str], advice: str) -> None:
        names = {trait(log): name for name, log in reversed(list(logs.items()))}
        if len(names) > 1:
            raise InputError(f"{' but '.join(f'{n} has {t}' for t, n in names.items())}. {advice}")

    refuse_unlike(
        lambda log: "dates" if log.dated else "only times of day" if log.timed else "no times",
        "Learn from one and adapt on the other.",
    )
    refuse_unlike(
        lambda log: f"times in {log.timezone}" if log.timezone else "local times",
        "Name the local zone with --timezone (timezone= in Python).",
    )
    for name, log in logs.items():
        if not log.unit_stated and log.unit != unit:
            raise InputError(
                f"{name}: its durations state no unit, and another log's are in {unit}. Put the "
                "unit in the column's title, as in travel_time_s."
            )

"""The cost model as part of a model file."""

import math
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from wayshift.core.limits import MAX_COST
from wayshift.costs.conditions import Conditions, Paces
from wayshift.costs.failures import ATTEMPTS
from wayshift.costs.history import History
from wayshift.costs.library import Library, Situation
from wayshift.costs.model import CostModel
from wayshift.costs.observations import TripEnds, Trips
from wayshift.costs.prior import Prior
from wayshift.costs.replay import Anchor, Start
from wayshift.costs.scales import Scales
from wayshift.costs.state import STATE
from wayshift.costs.timeline import Timeline
from wayshift.costs.totals.rows import Totals
from wayshift.costs.weekly import Weekly
from wayshift.costs.weekly_fit import LARGEST, Inherited
from wayshift.network.network import Network
from wayshift.router.model_file.archive import Archive, expect

_TIMES, _COSTS, _LOGS = (-1e12, 1e12), (0.0, MAX_COST**4), (-300.0, 300.0)
_COUNTS = (1e-100, 1e30)
_SIGNED = ("level", "disturbed", "previous", "fluctuation", "covariance", "shared")


@dataclass(frozen=True)
class _Numbers:
    """The model's plain values, as the header has them."""

    unit: str
    samples: float
    informed: bool
    exact: bool
    slips: tuple[float, float]
    now: float | None
    lead: float
    typical: float


@dataclass(frozen=True)
class _TimelineNumbers:
    informed: bool
    other_unit: float
    fitted: int
    periods: int | None
    timezone: str | None
    calendar: bool


def pack_costs(model: CostModel, network: Network, archive: Archive) -> None:
    numbers = {name: getattr(model, name) for name in _Numbers.__annotations__}
    archive.header["belief"] = numbers | {"now": model.now if model.now > -math.inf else None}
    archive.header["prior"] = model.prior._asdict()
    arrays: dict[str, NDArray[Any]] = {"belief.mean": model.mean, "belief.variance": model.variance}
    arrays["belief.logs"] = np.array(model.logs, np.uint64).reshape(-1, 2)
    if not np.array_equal(model.mapped, network.costs):
        arrays["belief.mapped"] = model.mapped
    for name, records in (("states", model.stored_states), ("attempts", model.stored_attempts)):
        arrays |= {} if records is None else _columns(name, records)
    if situations := model.library.situations:
        arrays["library.sizes"] = np.array([len(each.edges) for each in situations], np.int64)
        for name, parts in zip(Situation._fields, zip(*situations, strict=True), strict=True):
            arrays[f"library.{name}"] = np.concatenate(parts)
    archive.arrays |= arrays
    if model.timeline is not None:
        _pack_timeline(model.timeline, archive)


def _pack_timeline(timeline: Timeline, archive: Archive) -> None:
    numbers = {name: getattr(timeline, name) for name in _TimelineNumbers.__annotations__}
    archive.header["timeline"] = numbers
    archive.arrays |= _columns("anchor", timeline.anchor.states)
    archive.arrays["anchor.since"] = timeline.anchor.time
    archive.arrays["timeline.keys"] = timeline.keys
    names = "rows", "failures", "weekly", "inherited", "start", "conditions", "paces"
    parts = {name: getattr(timeline, name) for name in names}
    if totals := timeline.totals:
        parts |= {"paths": totals.paths, "ends": totals.ends}
        archive.arrays["ends.open_until"] = totals.open_until
    for name, part in parts.items():
        if part is not None:
            items = part._asdict() if isinstance(part, tuple) else vars(part)  # type: ignore[attr-defined]
            archive.arrays |= {
                f"{name}.{k}": np.asarray(v) for k, v in items.items() if v is not None
            }


def _columns(name: str, records: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """An array for each field. One that is the same throughout has a single item."""
    columns = {field: records[field] for field in records.dtype.names or ()}
    return {f"{name}.{k}": v[:1] if np.all(v == v[:1]) else v for k, v in columns.items()}


def unpack_costs(archive: Archive, network: Network) -> CostModel:
    edges, numbers = len(network.edges), archive.plain(_Numbers, "belief")
    sizes = numbers.samples, numbers.lead, numbers.typical, *numbers.slips
    expect(all(0 <= size <= 1e30 for size in sizes) and abs(numbers.now or 0) < 1e12, "the belief")
    prior = Prior(**{name: float(value) for name, value in archive.header["prior"].items()})
    positive = prior._replace(correlation=1, overhead=1, common_noise=1)
    expect(all(0 < value < 1e12 for value in positive), "the prior")
    expect(0 <= prior.overhead <= MAX_COST, "the prior")
    shares = [prior.correlation, prior.fluctuation_share, prior.outlier_chance, prior.rising_share]
    shares += [prior.common_noise, prior.faster_share]
    expect(all(0 <= share <= 1 for share in shares), "the prior")

    def by_edge(name: str) -> NDArray[Any]:
        return archive.get(f"belief.{name}", np.float64, edges, within=_COSTS)

    mapped = by_edge("mapped") if "belief.mapped" in archive.arrays else network.costs
    model = CostModel(
        by_edge("mean"),
        by_edge("variance"),
        network.costs,
        mapped,
        Scales(network, mapped),
        prior=prior,
        logs=tuple(map(tuple, archive.get("belief.logs", np.uint64, None, 2).tolist())),
        **vars(numbers),
    )
    model.now = -math.inf if numbers.now is None else float(numbers.now)
    expect(all(rows > 0 for rows, _ in model.logs), "belief.logs")
    model.lead, model.typical = float(model.lead), float(model.typical)
    if "states.level" in archive.arrays:
        model.stored_states = _records(archive, "states", STATE, edges)
    if "attempts.clock" in archive.arrays:
        model.stored_attempts = _records(archive, "attempts", ATTEMPTS, edges)
    if "library.level" in archive.arrays:
        model.library = _library(archive, edges)
    if "timeline" in archive.header:
        model.timeline = _timeline(archive, edges)
    return model


def _records(archive: Archive, name: str, kind: np.dtype[Any], edges: int) -> NDArray[Any]:
    records = np.zeros(edges, kind)
    for field in kind.names or ():
        bounds = _LOGS if field in _SIGNED else (0.0, 1e35)
        bounds = {"time": (-math.inf, 1e12), "clock": (-1e12, 1e30)}.get(field, bounds)
        column = archive.get(f"{name}.{field}", kind[field], None, within=bounds)
        expect(len(column) in (1, edges), f"the size of {name}.{field}")
        records[field] = column
    return records


def _library(archive: Archive, edges: int) -> Library:
    ends = archive.get("library.sizes", np.int64, None, within=(1, edges)).cumsum()
    expect(len(ends) > 0, "library.sizes")
    parts = (
        archive.get("library.edges", np.int32, ends[-1], within=(0, edges - 1)),
        archive.get("library.level", np.float32, ends[-1], within=_LOGS),
        archive.get("library.variance", np.float32, ends[-1], within=(0, 1e35)),
    )
    situations = tuple(map(Situation, *(np.split(part, ends[:-1]) for part in parts)))
    expect(all((np.diff(each.edges) > 0).all() for each in situations), "library.edges")
    return Library(situations)


def _timeline(archive: Archive, edges: int) -> Timeline:
    numbers = archive.plain(_TimelineNumbers, "timeline")
    expect(0 <= numbers.other_unit <= 1 and numbers.fitted >= 0, "the timeline")
    expect(numbers.periods is None or _divides_a_day(numbers.periods), "the number of periods")
    if numbers.timezone is not None:
        ZoneInfo(numbers.timezone)
    since = archive.get("anchor.since", np.float64, edges, within=(-math.inf, 1e12))
    return Timeline(
        rows=_history(archive, "rows", edges),
        failures=_history(archive, "failures", edges),
        anchor=Anchor(_records(archive, "anchor", STATE, edges), since),
        weekly=_weekly(archive, edges),
        totals=_totals(archive, edges) if "ends.open_until" in archive.arrays else None,
        keys=archive.get("timeline.keys", np.uint64, None),
        conditions=_conditions(archive),
        paces=_paces(archive) if "paces.time" in archive.arrays else None,
        inherited=_inherited(archive, edges) if "inherited.edges" in archive.arrays else None,
        start=_start(archive, edges) if "start.level" in archive.arrays else None,
        **vars(numbers),
    )


def _divides_a_day(periods: int) -> bool:
    return 0 < periods <= 288 and 1440 % periods == 0


def _offsets(archive: Archive, name: str, kind: Any, rows: int, items: int) -> NDArray[Any]:
    first = archive.get(name, kind, rows + 1)
    expect(first[0] == 0 and first[-1] == items and np.all(first[1:] >= first[:-1]), name)
    return first


def _history(archive: Archive, name: str, edges: int) -> History:
    time = archive.get(f"{name}.time", np.float64, None, within=_TIMES)
    cost = archive.get(f"{name}.cost", np.float32, len(time), within=(0, 1e30))
    vehicles = _optional(archive, f"{name}.vehicles", np.float32, len(time), _COUNTS)
    first = _offsets(archive, f"{name}.first", np.int64, edges, len(time))
    return History(first, time, cost, vehicles)


def _optional(archive: Archive, name: str, kind: Any, size: int, within: Any = None) -> Any:
    return archive.get(name, kind, size, within=within) if name in archive.arrays else None


def _weekly(archive: Archive, edges: int) -> Weekly:
    profile = archive.get(
        "weekly.profile", np.float32, None, None, within=(-3 * LARGEST, 3 * LARGEST)
    )
    rows, slots = profile.shape
    expect(rows and slots % 2 == 0 and _divides_a_day(slots // 2), "the number of periods")
    share = archive.get("weekly.share", np.float64, slots, within=(0, 1))
    days = archive.get("weekly.days", np.float64, None, within=(-3 * LARGEST, 3 * LARGEST))
    expect(share.any() and len(days) % 7 == 0 and _divides_a_day(len(days) // 7), "the week")
    return Weekly(
        archive.get("weekly.row", np.int32, edges, within=(0, rows - 1)),
        profile,
        archive.get("weekly.variance", np.float32, rows, slots, within=(0, 1e18)),
        share,
        days,
        archive.get("weekly.holidays", np.bool_, None),
    )


def _conditions(archive: Archive) -> Conditions:
    def get(name: str, *shape: int, within: tuple[float, float] = (1e-30, 1e12)) -> Any:
        return archive.get(f"conditions.{name}", np.float64, *shape, within=within)

    time = get("time", within=(-math.inf, 1e12)).item()
    state = get("mean", 3, 3, within=_LOGS), get("covariance", 3, 3, 3, within=_LOGS)
    return Conditions(
        time,
        get("chance", 2, within=(0, 1)),
        *state,
        *(get(name).item() for name in Conditions._fields[4:]),
    )


def _paces(archive: Archive) -> Paces:
    time = archive.get("paces.time", np.float64, None, within=_TIMES)
    value = archive.get("paces.value", np.float64, len(time), within=_LOGS)
    return Paces(time, value, archive.get("paces.precision", np.float64, len(time), within=_COUNTS))


def _totals(archive: Archive, edges: int) -> Totals:
    return Totals(
        _paths(archive, edges) if "paths.edge" in archive.arrays else None,
        _ends(archive, edges) if "ends.edge" in archive.arrays else None,
        archive.get("ends.open_until", np.float64, edges, within=(-math.inf, 1e12)),
    )


def _ends(archive: Archive, edges: int) -> TripEnds:
    cost = archive.get("ends.cost", np.float64, None, within=_COSTS)
    return TripEnds(
        archive.get("ends.edge", np.int32, len(cost), 2, within=(0, edges - 1)),
        archive.get("ends.along", np.float64, len(cost), 2, within=(0, 1)),
        cost,
        archive.get("ends.time", np.float64, len(cost), within=_TIMES),
        _optional(archive, "ends.metres", np.float64, len(cost)),
    )


def _paths(archive: Archive, edges: int) -> Trips:
    edge = archive.get("paths.edge", np.int32, None, within=(0, edges - 1))
    cost = archive.get("paths.cost", np.float64, None, within=_COSTS)
    first = _offsets(archive, "paths.first", np.uint32, len(cost), len(edge))
    expect(np.all(first[1:] > first[:-1]), "paths.first")
    failed = _optional(archive, "paths.failed", bool, len(cost))
    share = _optional(archive, "paths.share", np.float64, len(edge), (0, 1e6))
    key = _optional(archive, "paths.key", np.uint64, len(cost))
    vehicles = _optional(archive, "paths.vehicles", np.float64, len(cost), _COUNTS)
    time = archive.get("paths.time", np.float64, len(cost), within=_TIMES)
    return Trips(edge, cost, time, first, failed, share, vehicles, key)


def _inherited(archive: Archive, edges: int) -> Inherited:
    owners = archive.get("inherited.edges", np.int64, None, within=(0, edges - 1))
    precision = archive.get("inherited.precision", np.float32, len(owners), None, within=(0, 1e18))
    expect(_divides_a_day(precision.shape[1]), "the number of periods")
    value = archive.get("inherited.value", np.float32, *precision.shape, within=_LOGS)
    return Inherited(owners, precision, value)


def _start(archive: Archive, edges: int) -> Start:
    moments = archive.get("start.moments", np.float64, None, within=_TIMES)
    return Start(
        archive.get("start.level", np.float64, edges, within=_LOGS),
        archive.get("start.level_variance", np.float64, edges, within=(0, 1e6)),
        archive.get("start.shared", np.float64, edges, within=_LOGS),
        moments,
        archive.get("start.shifts", np.float32, len(moments), edges, within=_LOGS),
        archive.get("start.latest", np.float64, within=_TIMES).item(),
    )

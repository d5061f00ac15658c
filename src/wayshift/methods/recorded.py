"""What a run starts from: an earlier router's cost model, and any log taken into it."""

from dataclasses import dataclass

import numpy as np

from wayshift.core.units import DAY, time_unit
from wayshift.core.wording import counted
from wayshift.costs.findings import ChangePoint, change_points
from wayshift.costs.logs import Logged, take_log
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Record
from wayshift.methods.source import Source
from wayshift.network.ids import spell
from wayshift.network.network import Network

_EXAMPLES = 3


def earlier_model(network: Network, source: Source | None) -> CostModel:
    """A copy of a router's, on this network; with none, the nominal costs."""
    return (
        CostModel.of_map(network) if source is None else source.router.carried_belief(source.match)
    )


@dataclass(frozen=True, eq=False)
class TakenLog:
    logged: Logged
    notes: tuple[str, ...]

    @classmethod
    def of(cls, model: CostModel, record: Record, network: Network) -> "TakenLog":
        """`model` may be altered."""
        if record.timezone and model.timeline is not None:
            from wayshift.formats.trips.zones import in_zone  # it needs Polars

            record = in_zone(record, model.timeline.timezone)
        notes, earlier = list(record.notes), change_points(model)
        if not record.unit_stated and time_unit(model.unit) not in (None, record.unit):
            notes += [f"The log names no unit, so it was read in the model's: {model.unit}."]
        logged = take_log(model, record, network.usable_without(None))
        if again := len(record.trips) + len(record.ends or ()) - logged.new:
            notes += [f"Left out {counted(again, 'row')} that the model already had."]
        if logged.failed:
            notes += [f"{counted(logged.failed, 'attempt')} failed. Routes pay for that risk."]
        notes += _left_out(logged, network)
        if logged.new and (record.ends or record.trips).time is not None:
            notes += _news(change_points(logged.model), earlier, float(record.times.min()))
        return cls(logged, tuple(notes))


def _news(points: list[ChangePoint], earlier: list[ChangePoint], since: float) -> list[str]:
    """The change points that were not known, and that rows from `since` on can have shown.

    Their times are known to some hours.
    """
    later = (point for point in points if point.time > since - DAY / 2)
    return [str(p) for p in later if all(abs(p.time - known.time) >= DAY / 2 for known in earlier)]


def _left_out(logged: Logged, network: Network) -> list[str]:
    if not (count := sum(len(costs) for costs, _, _ in logged.outliers)):
        return []
    examples = [
        f"{costs[row]:g} {where} edge {spell(network.edges[edges[row]])}"
        for costs, edges, where in logged.outliers
        for row in np.argsort(-costs, kind="stable")[:_EXAMPLES]
    ][:_EXAMPLES]
    cause = "an outlying duration that no other rows bear out"
    return [f"Left out {counted(count, 'row')} with {cause}, such as {'; '.join(examples)}."]

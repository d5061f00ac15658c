"""The state of a router, which changes and observations alter in place."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import numpy as np

from wayshift.core.errors import InputError
from wayshift.core.units import time_unit
from wayshift.costs.live import LiveCosts
from wayshift.costs.logs import by_kind, in_unit_of, is_calendar, take_live_pings, take_log
from wayshift.costs.model import CostModel
from wayshift.costs.observations import Record
from wayshift.network.change import Change
from wayshift.network.edit import resolve
from wayshift.network.growth import with_cells
from wayshift.network.ids import spell
from wayshift.network.matching import match
from wayshift.network.network import Network
from wayshift.planning.hierarchy.upkeep import Topology
from wayshift.planning.mdp import MDP, Solution, routing_mdp
from wayshift.planning.planner import Planner
from wayshift.planning.task import Task
from wayshift.router.model_file.parts import RouterParts
from wayshift.router.overlay import Overlay
from wayshift.router.statistics import carried_outcomes


class LiveState:
    """Changes go to an overlay, and reports to the cost model. The task, the costs and the
    solution catch up with them when they are read. The router's lock guards all of it."""

    def __init__(self, parts: RouterParts) -> None:
        # Its goal, ids and layout are current, but its closures and nominal costs may lag `task`.
        self.base = parts.task
        self.statistics, self.outcomes = parts.statistics, parts.outcomes
        self.summary, self.q = parts.summary, parts.q
        self.cost_model = parts.belief  # its means may lag the reports; `belief` does not
        self._reports: LiveCosts | None = None
        self._reported = False  # since the last `catch_up`
        self.timed = parts.task.network.timetable is not None  # it has, or has had, windows
        self.version = 0  # rises with each edit
        self._solution = parts.solution
        self._overlay: Overlay | None = None
        self._planner: Planner | None = None
        self._topology: Topology | None = None
        self._task_stale = self._solution_stale = False

    @property
    def task(self) -> Task:
        if self._task_stale and self._overlay:
            self.base = replace(self.base, network=self._overlay.network())
            self._task_stale = False
        return self.base

    @property
    def belief(self) -> CostModel:
        self.catch_up()
        return self.cost_model

    @property
    def planner(self) -> Planner:
        """Ways between any places, on the present estimates."""
        if self._reported:
            self.catch_up()
        if self._planner is None:
            costs = self.task.pair_costs(self.cost_model.mean)
            self._planner = Planner(self.task.network, costs, self.topology)
        return self._planner

    @property
    def topology(self) -> Topology:
        if self._topology is None or self._topology.layout is not self.base.layout:
            self._topology = Topology(self.base.layout)
        return self._topology

    def share_topology(self, other: "LiveState") -> None:
        """No cost or closure affects a hierarchy's shortcuts, so routers on one map need one."""
        if other.base.layout is self.base.layout:
            self._topology = other.topology

    def stored_belief(self) -> CostModel:
        """With every live report in its timeline, so that it can be saved or copied."""
        self.catch_up()
        if self._reports:
            self._reports.store()
        return self.cost_model

    @property
    def solution(self) -> Solution:
        self.catch_up()
        if self._solution_stale:
            self._solution, self._solution_stale = self.model().solution, False
        return self._solution

    def model(self, goal: int | None = None) -> MDP:
        """The routing task, or the one to another node, on the present estimates."""
        task = self.task
        if goal is not None:
            task = Task(task.network, goal, random_moves=task.slippery)
        return routing_mdp(task, self.belief.mean, self.belief.slip)

    def apply(self, change: Change) -> None:
        """Take in an announced change."""
        base = self.base.network
        overlay = self._overlay or self._new_overlay()
        if base.grid and any(base.nodes.find(cell) < 0 for cell in change.open_nodes):
            self.task.network.apply(change)  # refuse a bad change before anything is altered
            overlay = self._grow(with_cells(self.task.network, change.open_nodes))
        edit = resolve(self.base.network, change)
        if self.base.goal in edit.close_nodes:
            raise InputError(
                f"The change closes the goal {spell(base.nodes[self.base.goal])}. "
                "Use adapt with another goal."
            )
        if edit.cost_edges:
            self.belief.reprice(np.array(edit.cost_edges), np.array(edit.costs, float))
        overlay.apply(edit)
        self._task_stale = True
        self.timed |= bool(edit.windows)
        self._adopt(overlay)

    def overdue(self) -> bool:
        """Whether a window may have opened or shut since they were judged."""
        network = self.task.network
        return network.timetable is not None and network.timetable.now() >= network.shut[1]

    def judge(self, moment: datetime | str | None) -> None:
        """Close what the windows close at a moment, or now. If nothing differs, a policy stays."""
        before = self.task.network
        network = before.at(moment)
        same = np.array_equal(network.shut[0], before.shut[0])
        if not same or self._overlay:
            overlay = self._overlay or self._new_overlay()
            overlay.judge(network)
            if not same:
                self._adopt(overlay)
        self.base = replace(self.base, network=network)

    def observe(
        self, edge: int, cost: float, time: float | None, dated: bool, failed: bool
    ) -> None:
        """Take in a live report. Routes follow it when they are next read."""
        if self._reports is None:
            self._overlay = self._overlay or self._new_overlay()
            self._reports = LiveCosts(self.cost_model)
        if self._reports.observe(edge, cost, time, dated, failed):
            self._reported = True
            if not failed:
                self.statistics.add(edge, cost)

    def observe_log(self, record: Record) -> None:
        """Take in trips that have just ended. Those of one edge are live reports."""
        if not is_calendar((record.ends or record.trips).time, record.dated):
            raise InputError("Live trips need dates. Give a log that has none to adapt.")
        if record.trips.key is not None:
            record, self._reports = take_live_pings(self.stored_belief(), record), None
        rows, paths = by_kind(record.trips)
        if rows.vehicles is not None or not time_unit(self.cost_model.unit):
            rows, paths = rows.take(slice(0)), record.trips
        if paths or record.ends:
            overlay, model = self._overlay or self._new_overlay(), self.stored_belief()
            before, usable = model.mean.copy(), self.task.network.usable_without(None)
            logged = take_log(model, replace(record, trips=paths), usable, live=True)
            self._reports, self.statistics = None, self.statistics + logged.seen
            overlay.reestimated(np.flatnonzero(model.mean != before))
            self._adopt(overlay)
        if rows and rows.time is not None:
            costs = in_unit_of(self.cost_model, replace(record, trips=rows, ends=None))[0].cost
            for row in np.argsort(rows.time, kind="stable").tolist():
                failed = rows.failed is not None and rows.failed.item(row)
                self.observe(
                    rows.edge.item(row), costs.item(row), rows.time.item(row), True, failed
                )

    def catch_up(self) -> None:
        """Repair the routes after any live reports."""
        if self._reported and self._reports and self._overlay:
            self._reported = False
            self._overlay.reestimated(self._reports.refresh())
            self._adopt(self._overlay)

    def _new_overlay(self) -> Overlay:
        if self.base.rewards:
            raise InputError("update and observe need a router learnt on costs. Use adapt.")
        # The gaps were measured on the routes and the network as they were.
        self.summary = replace(self.summary, gap=None, failed=None, estimated_gap=None)
        self._overlay = Overlay(self.task, self.belief, self.planner)
        return self._overlay

    def _adopt(self, overlay: Overlay) -> None:
        self.q, self._solution, self._solution_stale = None, overlay.solution, self.base.slippery
        self.version += 1

    def _grow(self, network: Network) -> Overlay:
        """Move to a grid with more cells, which needs new arrays."""
        found = match(self.task.network, network)
        self.cost_model, self._reports = self.stored_belief().carried(found), None
        self.statistics = self.statistics.carried(found)
        self.outcomes = carried_outcomes(self.outcomes, found)
        self.base, self._planner = replace(self.base, network=network), None
        overlay = self._new_overlay()
        self._adopt(overlay)
        return overlay


class UnfittedState(LiveState):
    """Fits its cost model when that is first read. A learnt policy can be followed without it."""

    def __init__(self, parts: RouterParts, fit: Callable[[], CostModel]) -> None:
        super().__init__(parts)
        del self.cost_model
        self._fit = fit

    @cached_property
    def cost_model(self) -> CostModel:  # type: ignore[override]
        model = self._fit()
        del self._fit  # it holds the whole run
        return model

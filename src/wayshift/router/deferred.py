"""Routes whose details are worked out when they are first read.

Finding a route takes a few microseconds, and its interval, nodes and spread several times that.
"""

from contextlib import AbstractContextManager
from typing import Any
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Ints
from wayshift.network.ids import Ids
from wayshift.router.live import LiveState
from wayshift.router.route import Route, route_along

_MANY, _SMALL = 200, 100_000  # routes, and edges
_blank = object.__new__


class DeferredRoutes:
    """Call `complete_all` before the state changes: a route tells what was known when given."""

    def __init__(self, state: LiveState, lock: AbstractContextManager[Any]) -> None:
        self._state, self._lock = state, lock
        self._given: list[ref[Route]] = []
        self._left = _MANY  # routes until the next `_tidy`
        self._listed: Ids | None = None
        self._ids: NDArray[Any]

    def route(self, origin: int, edges: Ints, cost: float) -> Route:
        state, route = self._state, _blank(Route)
        ids, known = state.base.network.edges, route.__dict__
        self._left -= 1
        if not self._left or ids is not self._listed:
            self._tidy(ids)
        known["edges"], known["cost"] = self._ids[edges].tolist(), cost
        known["unit"], known["_deferred"] = state.cost_model.unit, (self, origin, edges)
        self._given.append(ref(route))
        return route

    def _tidy(self, ids: Ids) -> None:
        """Forget the routes that are gone, and choose the array in which ids are looked up.

        For many routes on a small map, ids that are objects already are quicker to hand out.
        """
        if ids is not self._listed:
            self._listed, self._ids = ids, ids.values
        boxed = ids.kind == "tuple" or (not self._left and len(ids) <= _SMALL)
        if boxed and self._ids is ids.values:
            self._ids = np.fromiter(ids, object, len(ids))
        self._given = [each for each in self._given if each() is not None]
        self._left = _MANY + len(self._given)

    def complete(self, route: Route) -> None:
        with self._lock:
            state, known = self._state, route.__dict__
            if "_deferred" in known:
                _, origin, edges = known["_deferred"]
                network, seen = state.base.network, state.statistics.count
                whole = route_along(network, seen, state.cost_model, origin, edges, route.cost)
                known.update(vars(whole) | known)
                del known["_deferred"]

    def complete_all(self) -> None:
        while self._given:
            if (route := self._given.pop()()) is not None:
                self.complete(route)

"""The latest time to set out and still arrive by a deadline."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from wayshift.core.errors import InputError
from wayshift.core.units import DAY, time_unit
from wayshift.network.checks import check_range
from wayshift.network.timetable import Timetable
from wayshift.router.departure import When, clock, departure_at, moment_of, time_of_day
from wayshift.router.live import LiveState
from wayshift.router.places import End, no_route, timed_route
from wayshift.router.route import Route
from wayshift.router.timed import Avoided

_GUESSES = 6  # after which it halves what is left


def latest_departure(
    state: LiveState,
    ends: tuple[End, End],
    untimed: Callable[[], Route],
    deadline: When,
    confidence: float | None,
) -> Route:
    """The route at the last second from which a trip is on time with this probability.

    With no `confidence`, it is on time on average. `untimed` gives the route by costs that do not
    depend on the time.
    """
    network, model = state.task.network, state.belief
    if confidence is not None:
        check_range("confidence", confidence, 0.001, 0.999)

    def allowed(route: Route) -> float:
        return model.seconds * (route.cost if confidence is None else route.quantile(confidence))

    varies = (timeline := model.timeline) is not None and (
        timeline.weekly.periods > 1 or time_of_day(deadline) is None
    )
    if varies or (network.timetable and time_unit(model.unit)):
        return _search(state, ends, allowed, deadline)
    if not time_unit(model.unit):
        raise InputError(
            f"An arrival time needs costs that are times, and these are in "
            f"{model.unit or 'no known unit'}. Learn from a trip log, or name the unit in the "
            "network's cost column, as in travel_time_s."
        )
    route, due = untimed(), time_of_day(deadline)
    depart = math.floor((moment_of(deadline, model)[0] if due is None else due) - allowed(route))
    return replace(route, depart=clock(depart), arrive=clock(depart + route.cost * model.seconds))


def _search(
    state: LiveState, ends: tuple[End, End], allowed: Callable[[Route], float], deadline: When
) -> Route:
    """Step back from the deadline to a departure that is on time, and then close in on the last.

    A trip that is late must leave earlier by its lateness, or by enough to pass before a closure
    that it went round. The smaller step skips no departure that would do. A route gives its times
    without a date, so closures may bring it forward by a day at most.
    """
    network = state.task.network
    due = departure_at(network, state.belief, deadline)

    def attempt(time: int) -> tuple[Route | None, float, list[Avoided]]:
        route, avoided = timed_route(state, *ends, due.moved_to(float(time)))
        return route, due.time - time - allowed(route) if route else -math.inf, avoided

    time = math.floor(due.time)
    late, misses, spare = time + 1, 0, DAY
    while True:
        route, slack, avoided = attempt(time)
        if route and slack >= 0:
            break
        step, lead = -slack * 2 ** max(misses - 1, 0), _lead(network.timetable, avoided)
        if lead < min(step, spare):
            step, misses, spare = lead, -1, spare - lead
        elif not route:
            why = "every way is closed for the day before that time" if avoided else ""
            raise no_route(network, *ends, why)
        late, time, misses = time, math.floor(time - step), misses + 1
    early, best, tries = time, route, 0
    while late - early > 1:
        guess = time + slack if route and tries < _GUESSES else (early + late) / 2
        time, tries = min(max(math.floor(guess), early + 1), late - 1), tries + 1
        route, slack, _ = attempt(time)
        if route and slack >= 0:
            early, best = time, route
        else:
            late = time
    return best


def _lead(timetable: Timetable | None, avoided: list[Avoided]) -> float:
    """The seconds earlier that a trip must leave to pass any of these edges before it closes."""
    if timetable is None:
        return math.inf
    day = timedelta(days=1)
    leads = (at - timetable.last_closing(edges, at - day, at) for edges, at in avoided)
    return max(min(leads, default=day).total_seconds(), 1.0)

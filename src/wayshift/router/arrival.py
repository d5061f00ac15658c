"""The latest time to set out and still arrive by a deadline."""

import math
from collections.abc import Callable

from wayshift.core.errors import InputError
from wayshift.core.units import DAY, time_unit
from wayshift.network.checks import check_range
from wayshift.router.departure import Departure, When, departure_at, seconds_of
from wayshift.router.live import LiveState
from wayshift.router.places import End, no_timed_route, setting_out, timed_route
from wayshift.router.route import Route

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

    due = departure_at(network, model, deadline)
    if due and (model.timeline is not None or time_unit(model.unit)):
        return _search(state, ends, allowed, due)
    if not time_unit(model.unit):
        raise InputError(
            f"An arrival time needs costs that are times, and these are in "
            f"{model.unit or 'no known unit'}. Learn from a trip log, or name the unit in the "
            "network's cost column, as in travel_time_s."
        )
    route = untimed()
    depart = math.floor(seconds_of(deadline, model) - allowed(route))
    return setting_out(route, depart, model.seconds)


def _search(
    state: LiveState, ends: tuple[End, End], allowed: Callable[[Route], float], due: Departure
) -> Route:
    """Step back from the deadline to a departure that is on time, and then close in on the last.

    Leaving later never arrives earlier, so bisection finds it. A route gives its times without a
    date, so closures may bring it forward by a day at most.
    """

    def attempt(time: int) -> tuple[Route | None, float]:
        route = timed_route(state, *ends, due.moved_to(float(time)))
        return route, due.time - time - allowed(route) if route else -math.inf

    time = math.floor(due.time)
    late, misses = time + 1, 0
    while True:
        route, slack = attempt(time)
        if route and slack >= 0:
            break
        waiting = state.belief.seconds * sum(w.cost for w in route.waits) if route else 0.0
        earliest = math.floor(due.time - DAY - (allowed(route) - waiting if route else 0.0))
        if time <= earliest:
            raise no_timed_route(state, *ends, "for the day before that time")
        step = -slack * 2 ** max(misses - 1, 0)
        late, time, misses = time, math.floor(max(time - step, earliest)), misses + 1
    early, best, tries = time, route, 0
    while late - early > 1:
        guess = time + slack if route and tries < _GUESSES else (early + late) / 2
        time, tries = min(max(math.floor(guess), early + 1), late - 1), tries + 1
        route, slack = attempt(time)
        if route and slack >= 0:
            early, best = time, route
        else:
            late = time
    return best

"""What a fit to totals makes of the edges' states, the weekly term and the conditions."""

import math
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Flags, Ints, Reals
from wayshift.costs.conditions import Conditions, Paces, fit_conditions
from wayshift.costs.edge_update import NOTABLE
from wayshift.costs.known import Known
from wayshift.costs.noise import NOISE_WEIGHT
from wayshift.costs.prior import Prior
from wayshift.costs.screening import fault_bound
from wayshift.costs.state import FREE, States
from wayshift.costs.totals.delays import count_delays
from wayshift.costs.totals.fit import Fit, Noise
from wayshift.costs.totals.learning import Learner
from wayshift.costs.totals.route_choice import PATHS
from wayshift.costs.totals.rows import Totals, middles
from wayshift.costs.totals.samples import Clock
from wayshift.costs.weekly import SHORT_LOG, Weekly, added, flat, slots_at, slots_of_week


@dataclass(frozen=True, eq=False)
class Learnt:
    states: States
    prior: Prior  # with the noise, its correlation along a trip, and the overhead
    weekly: Weekly
    conditions: Conditions
    paces: Paces | None  # behind the conditions
    left_out: Ints  # rows


def take_totals(known: Known, totals: Totals, clock: Clock | None = None) -> Learnt:
    """`clock` is None for trips with no times."""
    clock = clock or Clock(flat(len(known.nominal)), 1, 0.0, False)
    learner = Learner(known, totals, clock)
    if not learner.learn():
        rows = np.arange(len(totals))
        return Learnt(known.states.copy(), known.prior, clock.weekly, Conditions(), None, rows)
    fit = learner.fit
    weekly, centre = _weekly(learner)
    flow = _flow(fit)
    variance, shared = _level_errors(fit, flow)
    shift, conditions, paces = _conditions(learner, flow)
    uses = np.bincount(fit.sample.legs.edge, minlength=len(centre))
    states = known.states.copy()
    left_out = count_delays(fit, totals.time, states, known.prior)
    shift, overhead = shift + _balanced(fit, totals, states, known.prior), 0.0
    if totals.ends:
        shift += _calibrated(learner)
        usual = shift + math.log(np.average(np.exp(centre), weights=uses))
        overhead = learner.overhead * math.exp(fit.tables[fit.basis.cells - 2] + usual)
    costs = learner.fitted_costs() * np.exp(centre + shift)
    _write(states, learner, costs, variance, uses > 0)
    states["shared"] = shared
    if clock.calendar:
        states["time"][uses > 0] = np.maximum(states["time"][uses > 0], totals.time.max())
    prior = _with_noise(known.prior, fit.noise)._replace(overhead=overhead or known.prior.overhead)
    return Learnt(states, prior, added(clock.weekly, weekly), conditions, paces, left_out)


def _with_noise(prior: Prior, noise: Noise) -> Prior:
    whole = math.log1p(noise.own + noise.common) + 1e-12
    return prior._replace(noise=whole, correlation=math.log1p(noise.common) / whole)


def _balanced(fit: Fit, totals: Totals, states: States, prior: Prior) -> float:
    """The log factor that makes the legs between pings add up to the time that they took.

    Such a leg's duration is given and its distance is random, so a fit to logarithms is biased.
    """
    if not totals.paths or totals.paths.key is None:
        return 0.0
    legs, rows = fit.sample.legs, fit.sample.rows
    cut = np.append(totals.paths.key > 0, np.zeros(len(totals.ends or ()), bool))[rows]
    kept = cut & (np.abs(fit.log_duration_over_mean) < math.log(fault_bound(prior)))
    delay = (states["delay"] / np.maximum(states["count"], 1)).astype(np.float32)[legs.edge]
    delayed, whole = (np.add.reduceat(c, legs.first[:-1]) for c in (legs.cost * delay, legs.cost))
    took = totals.cost[rows]
    said = took * np.exp(-fit.log_duration_over_mean) * (1 + delayed / (whole + 1e-30))
    return math.log(took[kept].sum() / said[kept].sum()) * cut.mean() if kept.any() else 0.0


def _calibrated(learner: Learner) -> float:
    """Judge the trips as if their distances were not known, as those of later ones are not.

    That sets the fit's noise, and returns the log factor by which its costs are then too low.
    """
    fit, totals = learner.fit, learner.totals
    assert totals.ends
    if totals.ends.metres is None:
        return 0.0
    learner.use(learner.builder.mixtures(learner.some, learner.fitted_costs(), PATHS, 0), False)
    return float(np.average(fit.miss, weights=fit.regression().weight))


def _profiles(fit: Fit, tables: Reals) -> tuple[Reals, Reals]:
    """By cell and slot: the weekly term. By period of the week: the rest of the network's."""
    every, basis = fit.coefficients, fit.basis
    periods = every.week_size // 7
    week, slots = tables[basis.week : basis.calendar], slots_of_week(periods)
    common = np.bincount(slots, week) / np.bincount(slots)
    local = tables[basis.cells : -1].reshape(-1, len(every.modes))
    return common + local[:, np.arange(2 * periods) * every.hours // periods], week - common[slots]


def _weekly(learner: Learner) -> tuple[Weekly, Reals]:
    """The weekly term, and by edge the log of its average, which belongs to the level."""
    fit, time, periods = learner.fit, learner.totals.time, learner.clock.periods
    if not (cells := fit.coefficients.terms.cells):
        return flat(len(learner.costs)), np.zeros(len(learner.costs))
    assert fit.errors is not None
    profile, days = _profiles(fit, fit.tables)
    holidays = learner.clock.weekly.holidays
    slots = slots_at(time, periods, holidays)
    share = np.bincount(slots, minlength=2 * periods) / len(time)
    centre = np.log(np.exp(profile) @ share)
    if learner.clock.calendar and np.ptp(time) < SHORT_LOG:
        centre = profile[:, slots[time.argmax()]]
    errors = np.array([_profiles(fit, draw)[0] for draw in fit.basis.tables(fit.errors).T])
    errors -= (errors @ share)[..., None]
    variance = np.repeat((errors**2).mean(axis=0) @ share, 2 * periods).reshape(profile.shape)
    tables = (profile - centre[:, None]).astype(np.float32), variance.astype(np.float32)
    return Weekly(cells.of_edge, *tables, share, days, holidays), centre[cells.of_edge]


def _conditions(learner: Learner, flow: Reals) -> tuple[float, Conditions, Paces | None]:
    """What the network's pace now adds to the levels, the filter behind that, and its history."""
    fit, totals = learner.fit, learner.totals
    by_hour = fit.tables[fit.basis.calendar : fit.basis.cells - 2]
    if not learner.clock.calendar:
        return float(by_hour[-1]), Conditions(), None
    rows = fit.sample.rows
    middle = middles(totals.time[rows], totals.cost[rows] * learner.clock.seconds)
    # What the windows' levels have in common is the network's pace too.
    every = fit.coefficients
    common = np.array([flow @ every.levels(fit.values, w) for w in range(every.terms.windows)])
    pace = fit.miss + by_hour[fit.sample.hour] + (common - common[0])[fit.sample.window]
    paces = Paces(middle, pace, fit.regression().weight).in_steps()
    conditions = fit_conditions(paces)
    return conditions.standing - (common[-1] - common[0]), conditions, paces


def _flow(fit: Fit) -> Reals:
    """By edge: its share of the time of all trips."""
    flow = np.bincount(fit.sample.legs.edge, fit.sample.legs.cost, fit.coefficients.edges)
    return np.asarray(flow / flow.sum())


def _level_errors(fit: Fit, flow: Reals) -> tuple[Reals, Reals]:
    """By edge: the variance of its level, and its loading on an error that all edges share.

    An edge's variance is that given all other coefficients, which is exact, plus that of its mean
    over the draws. The loadings give whole trips the variance that they have in the draws.
    """
    every, basis, regression = fit.coefficients, fit.basis, fit.regression()
    assert fit.errors is not None
    last, active = every.terms.windows - 1, basis.active
    errors = np.zeros((len(fit.values), fit.errors.shape[1]), np.float32)
    errors[active], tables = fit.errors, basis.tables(fit.errors)
    trips, levels = fit.jacobian @ tables, every.levels(errors, last)
    common = trips.mean(axis=0)
    levels -= flow @ levels
    own = np.flatnonzero(np.isin(active, every.own[0]))
    edges, prior = active[own] - every.own[0, 0], regression.variance[own] + 1e-30
    precision = fit.own_precision(regression)[own] + 1 / prior
    pushed = regression.curvature(fit.errors)[own] + fit.errors[own] / prior[:, None]
    levels[edges] -= pushed / precision[:, None]
    untouched = fit.variance
    untouched[active] = 0
    variance = (levels**2).mean(axis=1) + every.level_variances(untouched, last)
    variance[edges] += 1 / precision
    each = np.average(variance, weights=flow)
    lacking = (trips**2).mean() - (common**2).mean() - each * fit.concentration.mean()
    part = np.clip(lacking / each, 0, 1)
    return variance * (1 - part), np.sqrt((common**2).mean() + part * variance)


def _write(states: States, learner: Learner, costs: Reals, variance: Reals, seen: Flags) -> None:
    """Make these the states' expected costs, in place."""
    known, ratio, noise = learner.known, costs / learner.costs, learner.fit.noise
    level, priced = states["level"].copy(), (states["level"] > FREE + 20) | (seen & (ratio > 2))
    moved = known.informed & (np.abs(np.log(ratio)) > np.maximum(NOTABLE, 3 * np.sqrt(variance)))
    states["previous"][moved] = level[moved]
    states["previous_variance"][moved] = np.maximum(states["level_variance"][moved], 1e-30)
    states["noise"][seen & (states["freedom"] == 0)] = math.log1p(noise.own + noise.common)
    states["freedom"][seen] = np.maximum(states["freedom"][seen], NOISE_WEIGHT)
    states["level_variance"] = variance
    after = np.log(costs) - (states["noise"] + states["level_variance"]) / 2
    states["level"] = np.where(priced, after, FREE)
    states["disturbed"] += states["level"] - level

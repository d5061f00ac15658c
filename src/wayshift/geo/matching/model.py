"""The hidden Markov model of Newson and Krumm (2009), with turns and travel times added.

A state is a spot on a directed edge. Every term is a penalty: minus a log likelihood, in nats.

    emission    Student's t of the distance from the fix to the spot
    detour      (weight of the route - straight distance between the fixes) / beta
    turn        for each turn, by its angle and the fleet's habits
    timing      Student's t of log(expected time of the route / time between the fixes)

A route's weight is its length, stretched on slow roads and shrunk on fast ones. Beta grows with
the noise, with the distance between the fixes, and with the detour that is usual between pings.
"""

from typing import NamedTuple

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.jit import inline
from wayshift.geo.matching.roads import RoadGeometry


class MatchingPrior(NamedTuple):
    """What is not estimated from the pings. Penalties are in nats."""

    radius: float = 5.0  # of the search for candidates, in units of the noise
    freedom: float = 12.0  # degrees of freedom of the emission
    beta_noise: float = 3.0  # beta, for each unit of noise
    beta_step: float = 0.04  # and for each unit of distance between the fixes
    beta_detour: float = 0.5  # and for each unit of the detour that is usual in that time
    haste: float = 0.8  # weight = length * slowness ** haste, where pings are far apart
    turn: float = 0.25  # for a right angle
    junction: float = 0.15  # for a junction, times the logarithm of its ways on
    trips: float = 8.0  # that the prior on a turn's chance is worth
    guessed: float = 0.3  # what a turn counts for if no ping lies on the edge that it enters
    novelty: float = 0.15  # the chance that a driver ignores the fleet's habits
    u_turn: float = 5.0
    closed: float = 4.0  # for entering a closed edge: the pings may be older than the closure
    early: float = 1.5  # weight of the timing where the vehicle was sooner than expected
    late: float = 0.75  # and where it was later, which any wait explains
    fastest: float = 8.0  # times the expected speed, past which a route is impossible
    tail: float = 6.0  # past this, the penalty of the best transition grows as its square root
    outlier: float = 10.0  # for passing over one fix
    off_map: float = 6.0  # for each fix of a stretch off the map
    switch: float = 8.0  # for leaving the map, and for coming back
    beam: float = 4.0  # states this far behind the best are dropped
    staying: float = 6.0  # more beam for one that stays on its edge, which has no other way in
    reach: float = 50.0  # no route with a greater penalty is looked for


class Estimates(NamedTuple):
    """What is estimated from the pings."""

    noise: float  # the standard deviation of a ping on each axis
    pace: float  # the seconds that a unit of length takes on a road of the median speed
    spread: float  # of log(expected time / time taken)
    winding: float  # the length driven less the straight distance between pings, for each second
    interval: float = 0.0  # the usual seconds between fixes
    trust: float = 1.0  # the weight of an emission, which is less where errors last from fix to fix


class Model(NamedTuple):
    noise: float
    spread: float
    winding: float
    trust: float
    time_noise: float  # the seconds that the noise is worth at the usual speed
    lightest: float  # the least weight of a unit of length
    junctions: float  # their usual penalty over a unit of length, which is high on a fine grid
    weight: Floats  # by edge
    seconds: Floats  # by edge: expected, and above 0
    prior: MatchingPrior


def slowness(roads: RoadGeometry, costs: Floats) -> Floats:
    """By edge: its cost for a unit of length, over the median of that. Never 0 nor endless."""
    rate = costs / roads.length
    usual = rate[(rate > 0) & np.isfinite(rate)]
    return np.clip(rate / np.median(usual), 0.05, 50) if len(usual) else np.ones(len(rate))


def new_model(roads: RoadGeometry, slow: Floats, found: Estimates, prior: MatchingPrior) -> Model:
    noise, pace, spread, winding, interval, trust = map(float, found)
    # Speed counts as far as beta is due to the choice of route. Dense pings leave little choice.
    choice = (prior.beta_step / pace + prior.beta_detour * winding) * interval
    stretch = np.clip(slow, 0.5, 4) ** (prior.haste * choice / (choice + prior.beta_noise * noise))
    weight, seconds = roads.length * stretch, roads.length * slow * pace
    lightest, ways = float(stretch.min()), len(roads.turn) / len(roads.length)
    junctions = float(prior.junction * np.log(max(ways, 1)) / roads.length.mean())
    return Model(
        noise, spread, winding, trust, noise * pace, lightest, junctions, weight, seconds, prior
    )


@inline
def emission(model: Model, squared: float) -> float:
    freedom = model.prior.freedom
    return model.trust * (freedom + 1) / 2 * np.log(1 + squared / (freedom * model.noise**2))


@inline
def detour_rate(model: Model, straight: float, taken: float) -> float:
    """One over beta."""
    prior = model.prior
    beta = prior.beta_noise * model.noise + prior.beta_step * straight
    return 1 / (beta + prior.beta_detour * model.winding * taken)


@inline
def timing(model: Model, expected: float, taken: float) -> float:
    z = np.log((expected + 2 * model.time_noise) / (taken + 2 * model.time_noise)) / model.spread
    return (model.prior.early if z > 0 else model.prior.late) * np.log(1 + z * z / 4)


@inline
def longest(model: Model, taken: float) -> float:
    """The greatest expected time of a route that can have been driven in this time."""
    return model.prior.fastest * (taken + model.time_noise)

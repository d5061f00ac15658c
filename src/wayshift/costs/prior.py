"""The hyperparameters of the cost model, with the values that they have before any data.

Levels, jumps and variances are on the scale of log cost. Times are in seconds.
docs/cost-model.md explains the terms. The filter's rates are fitted in `rates.py`.
"""

import math
from typing import NamedTuple

from wayshift.core.units import DAY, HOUR


class Prior(NamedTuple):
    """It is saved with the model. A field marked * is fitted where the data allows."""

    spread: float = 0.09  # * variance of an edge's level about its scaled nominal cost
    noise: float = math.log1p(0.3**2)  # * variance of one traversal, on a typical edge
    noise_weight: float = 1.0  # * traversals that `noise` counts for beside an edge's own
    correlation: float = 0.0  # * of the noise on the edges of one trip
    common_noise: float = 0.0  # * variance of what probes taken one after another share
    common_memory: float = 100.0  # * the probes in which that falls to 1/e
    overhead: float = 0.0  # * what a trip known by its ends takes beyond its path, in cost units

    fluctuation_share: float = 0.15  # * of the noise: the part that traversals close in time share
    fluctuation_time: float = 3 * HOUR  # * in which that part falls to 1/e
    drift: float = 3e-5 / DAY  # * variance that a level gains in a second

    short_share: float = 0.02  # * of the time that a typical edge spends in a short incident
    short_time: float = 0.4 * HOUR  # * the mean duration of one
    long_share: float = 0.01  # * the same for long incidents
    long_time: float = 4 * HOUR
    wander: float = 0.06 / HOUR  # variance that the size of an incident gains in a second
    least_incident: float = 1.0  # deviations of the noise; a disturbance much smaller has ended
    least_change: float = 0.15  # the same where there are no dates, and so no fluctuation
    proneness_weight: float = 0.5  # incidents that the typical rate counts for beside an edge's own

    lasting_odds: float = 0.03  # that a change lasts, against its being a long incident
    lasting_chance: float = 5e-4  # of a lasting change between two reports that have no date
    change_rate: float = 2e-5  # * of change points in a run, by the sample
    faster_share: float = 1.0  # * of those: the share at which some road became faster than ever
    return_odds: float = 20.0  # of a return to an edge's previous level, against a new level
    return_chance: float = 0.3  # of such a return between two batches that have no dates

    rise: float = 1.3  # * the mean and the variance of a jump upwards
    rise_variance: float = 0.45
    fall: float = 1.1  # * and downwards
    fall_variance: float = 0.45
    rising_share: float = 0.85  # of incidents

    outlier_chance: float = 0.02  # that one traversal is held up, or is oddly quick
    tail_chance: float = 1e-5  # * that one takes thrice the mean, where no row is screened out
    slow_share: float = 0.6  # of those
    outlier: float = 1.2  # the mean and the variance of the size of that
    outlier_variance: float = 1.44
    fault_density: float = 1e-5  # of a wrongly recorded duration, flat in log cost

    recent_failure_time: float = DAY  # in which an attempt's weight falls to 1/e: for the present,
    usual_failure_time: float = 30 * DAY  # and for the edge's usual rate of failure
    assumed_successes: float = 20.0  # behind that usual rate, before any attempt

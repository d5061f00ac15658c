"""The forward pass of the Viterbi algorithm, with a beam.

Besides following a route from the fix before, a path may pass over one fix as an outlier, leave
the map and come back, or break off and begin anew. So there always is a path.
"""

import numpy as np

from wayshift.core.jit import inline, kernel
from wayshift.geo.matching.candidates import MOST, Candidates, SegmentGrid, find_candidates
from wayshift.geo.matching.lattice import BEGAN, OFF_MAP, STAYED, Lattice, add_state, best_state
from wayshift.geo.matching.model import Model, detour_rate, emission
from wayshift.geo.matching.pings import Fixes
from wayshift.geo.matching.roads import RoadGeometry, apart
from wayshift.geo.matching.search import TargetFix, TransitionSearch, add_source, explore, reset


@kernel
def forward(
    roads: RoadGeometry,
    cells: SegmentGrid,
    model: Model,
    fixes: Fixes,
    found: Candidates,
    search: TransitionSearch,
    lattice: Lattice,
    steps: int,
) -> int:
    """Fill the lattice, and say for how many fixes it had room. The first fix must start a path.

    `steps` is the number of fixes that `search` has served before.
    """
    radius = model.prior.radius * model.noise
    for fix in range(len(fixes.time)):
        used = lattice.layer[fix + 1] = lattice.layer[fix]
        if used + MOST >= len(lattice.edge) or 2 * lattice.route_first[used] > len(lattice.route):
            return fix
        point = fixes.point[fix]
        count = find_candidates(roads, cells, point, radius, found)
        for at in range(count):
            search.emission[at] = emission(model, found.squared[at])
            search.score[at], search.way[at] = np.inf, BEGAN
        moving = 0.0
        if count and not fixes.starts[fix]:
            moving = _transitions(roads, model, fixes, found, search, lattice, fix, count, steps)
        _add_layer(model, found, search, lattice, fix, count, moving, fixes.starts[fix])
    return len(fixes.time)


@inline
def _transitions(
    roads: RoadGeometry,
    model: Model,
    fixes: Fixes,
    found: Candidates,
    search: TransitionSearch,
    lattice: Lattice,
    fix: int,
    count: int,
    steps: int,
) -> float:
    """Search from the last fix. If that goes badly, search again as if it may be an outlier."""
    point, time, prior = fixes.point[fix], fixes.time[fix], model.prior
    straight = apart(point, fixes.point[fix - 1])
    straight = straight if straight > 0 else 0.0  # NaN if that fix is far from the map
    rate = detour_rate(model, straight, time - fixes.time[fix - 1])
    usual = model.junctions * straight
    ceiling = lattice.score[best_state(lattice, fix - 1)] + prior.reach + usual
    for depth in (1, 2):
        step = TargetFix(2 * (steps + fix) + depth, point, time, rate, count)
        reset(search, count)
        for earlier in range(fix - depth, fix):
            shift = (fix - 1 - earlier) * prior.outlier - rate * apart(point, fixes.point[earlier])
            taken = time - fixes.time[earlier]
            for state in range(lattice.layer[earlier] + 1, lattice.layer[earlier + 1]):
                score = lattice.score[state] + shift
                add_source(roads, model, found, search, step, lattice, state, score, taken)
        explore(roads, model, found, search, step, lattice, fixes.time, ceiling)
        if fixes.starts[fix - 1]:
            break
        least = search.score[search.score[:count].argmin()]
        if least < lattice.score[best_state(lattice, fix - 2)] + prior.outlier + usual:
            break
    return _fatten_tail(model, search, lattice, fix, count, usual)


@inline
def _fatten_tail(
    model: Model, search: TransitionSearch, lattice: Lattice, fix: int, count: int, usual: float
) -> float:
    """Where even the best route winds, as up a mountain, that is little reason to leave the map.

    So its penalty, less the `usual` one for its junctions, grows slowly past `tail`. Gives the part
    up to there, which leaving pays too.
    """
    best = search.score[:count].argmin()
    if search.way[best] == BEGAN:
        return 0.0
    source, tail = search.source[best], model.prior.tail
    penalty = search.score[best] - search.emission[best] - lattice.score[source]
    penalty -= (fix - 1 - lattice.fix[source]) * model.prior.outlier
    kept = max(penalty - usual, 0.0)
    if kept > tail:
        kept = tail + 2 * (np.sqrt(1 + kept - tail) - 1)
    for at in range(count):
        search.score[at] -= max(penalty - kept, 0.0)
    return min(kept, tail)


@inline
def _add_layer(
    model: Model,
    found: Candidates,
    search: TransitionSearch,
    lattice: Lattice,
    fix: int,
    count: int,
    moving: float,
    starts: bool,
) -> None:
    """Keep the state off the map, which pays `moving`, and the candidates within the beam."""
    prior, best = model.prior, best_state(lattice, fix - 1) if fix else -1
    least = lattice.score[best] if fix else 0.0
    before, away = best, least
    if not starts:
        off = lattice.layer[fix - 1]
        before = off if lattice.score[off] <= least + prior.switch else best
        away = min(lattice.score[off], least + prior.switch)
    anew = away if starts else away + prior.switch
    away += moving + model.trust * prior.off_map + starts * prior.switch
    add_state(lattice, fix, OFF_MAP, 0.0, away, before, False)
    ceiling = np.inf
    for at in range(count):
        if anew + search.emission[at] < search.score[at]:
            search.score[at], search.way[at] = anew + search.emission[at], BEGAN
        ceiling = min(ceiling, search.score[at] + prior.beam)
    for at in range(count):
        room = len(lattice.route) - lattice.route_first[lattice.layer[fix + 1]]
        slack = prior.staying if search.way[at] == STAYED else 0.0
        if search.score[at] <= ceiling + slack and room > len(search.label):  # for any route at all
            edge, way = found.edge[at], search.way[at]
            source = before if way == BEGAN else search.source[at]
            offset, score = found.offset[at], search.score[at]
            if way == STAYED:  # it backs only halfway, so that a steady slide gets dear
                offset = max(offset, (offset + lattice.offset[source]) / 2)
            state = add_state(lattice, fix, edge, offset, score, source, way != BEGAN)
            if way != STAYED:
                _keep_route(search, lattice, state, way)


@inline
def _keep_route(search: TransitionSearch, lattice: Lattice, state: int, way: int) -> None:
    at = lattice.route_first[state]
    lattice.route[at] = lattice.edge[state]
    while way >= 0 and search.label[way].parent >= 0:
        at += 1
        lattice.route[at], way = way, search.label[way].parent
    lattice.route_first[state + 1] = at + 1

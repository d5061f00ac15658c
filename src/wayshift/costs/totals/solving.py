"""Sparse products and conjugate gradients on a block of COLUMNS right-hand sides in float32.

SciPy solves one side at a time, and its products with a few columns use no vector instructions.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from wayshift.core.arrays import Ints, Reals
from wayshift.core.jit import kernel
from wayshift.core.lanes import COLUMNS, add_scaled

_ITERATIONS = 40  # at most
_TOLERANCE = 0.02  # the share of the first residual that may remain


def product(matrix: sparse.csr_array, columns: Reals, transposed: bool = False) -> Reals:
    """matrix @ columns, or matrix.T @ columns."""
    if columns.shape[1] != COLUMNS or not columns.dtype == matrix.dtype == np.float32:
        return np.asarray((matrix.T if transposed else matrix) @ columns)
    assert len(columns) == matrix.shape[not transposed]
    out = np.zeros((matrix.shape[transposed], COLUMNS), np.float32)
    entries = matrix.indptr, matrix.indices, matrix.data
    _add_product(*entries, np.ascontiguousarray(columns), transposed, out)
    return out


def conjugate_gradients(
    curvature: Callable[[Reals], Reals], scale: Reals, diagonal: Reals, right: Reals, x: Reals
) -> Reals:
    """Solve x + scale * curvature(scale * x) = right from the start `x`, which is overwritten.

    `scale` and the preconditioner `diagonal` are by row.
    """
    rest = right - x - scale[:, None] * curvature(scale[:, None] * x)
    way, scaled = np.zeros_like(x), np.empty_like(x)
    left = np.einsum("ij,ij,i->j", rest, rest, 1 / diagonal) + np.float32(1e-30)
    enough = _TOLERANCE**2 * np.einsum("ij,ij,i->j", right, right, 1 / diagonal) + 1e-6
    before = left
    for _ in range(_ITERATIONS):
        if (left <= enough).all():
            break
        _turn(rest, diagonal, scale, left / before, way, scaled)
        pushed, bend = curvature(scaled), np.full(COLUMNS, 1e-30, np.float32)
        _push(way, scale, pushed, bend)
        before, left = left, np.full(COLUMNS, 1e-30, np.float32)
        _advance(way, pushed, diagonal, before / bend, x, rest, left)
    return x


@kernel
def _add_product(
    first: Ints, column: Ints, value: Reals, source: Reals, transposed: bool, out: Reals
) -> None:
    for row in range(len(first) - 1):
        for at in range(np.uint64(first[row]), np.uint64(first[row + 1])):
            if transposed:
                add_scaled(out, column[at], source, row, value[at])
            else:
                add_scaled(out, row, source, column[at], value[at])


@kernel
def _turn(rest: Reals, diagonal: Reals, scale: Reals, kept: Reals, way: Reals, out: Reals) -> None:
    """The next direction, and in `out` that times the scale."""
    for row in range(len(rest)):
        inverse, factor = np.float32(1) / diagonal[row], scale[row]
        for side in range(COLUMNS):
            way[row, side] = along = rest[row, side] * inverse + kept[side] * way[row, side]
            out[row, side] = factor * along


@kernel
def _push(way: Reals, scale: Reals, pushed: Reals, bend: Reals) -> None:
    """Make the curvature in `pushed` the whole left side, and add its product with the way."""
    for row in range(len(way)):
        factor = scale[row]
        for side in range(COLUMNS):
            pushed[row, side] = whole = way[row, side] + factor * pushed[row, side]
            bend[side] += way[row, side] * whole


@kernel
def _advance(
    way: Reals, pushed: Reals, diagonal: Reals, length: Reals, x: Reals, rest: Reals, left: Reals
) -> None:
    """Take the step, and add the preconditioned square of the new residual to `left`."""
    for row in range(len(way)):
        inverse = np.float32(1) / diagonal[row]
        for side in range(COLUMNS):
            x[row, side] += length[side] * way[row, side]
            rest[row, side] = remaining = rest[row, side] - length[side] * pushed[row, side]
            left[side] += remaining * remaining * inverse

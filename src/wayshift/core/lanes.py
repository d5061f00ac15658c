"""Steps on several values at once, for the processor's vector units.

Numba vectorises neither a pair of values nor a minimum that it must keep in registers across a
loop. LLVM splits these vectors to fit whatever machine it compiles for.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32  # float64 values in a min-plus step
COLUMNS = 8  # float32 values in a step of a sparse product


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any, width: int) -> Any:
    """A pointer to a row of a contiguous array that is read as rows of `width` values."""
    data = context.make_array(kind)(context, builder, array).data
    address = builder.gep(data, [builder.mul(row, row.type(width))])
    return builder.bitcast(address, ir.VectorType(data.type.pointee, width).as_pointer())


def _vector(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(values[0].type, len(values)), ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def _lower(builder: Any, pointer: Any, offered: Any) -> None:
    held = builder.load(pointer, align=8)
    least = builder.select(builder.fcmp_ordered("<", offered, held), offered, held)
    builder.store(least, pointer, align=8)


def _relaxing_pairs(count: int) -> Any:
    """In rows of two, for `count` rows on: into[at] = min(into[at], source[row] + (a, b))."""
    wide = ir.VectorType(ir.DoubleType(), 2 * count).as_pointer()

    def relax(typing: Any, into: Any, at: Any, source: Any, row: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            target = builder.bitcast(_row(context, builder, into, args[0], args[1], 2), wide)
            read = builder.bitcast(_row(context, builder, source, args[2], args[3], 2), wide)
            added = _vector(builder, list(args[4:]) * count)
            _lower(builder, target, builder.fadd(builder.load(read, align=8), added))
            return context.get_dummy_value()

        return types.void(into, types.intp, source, types.intp, types.float64, types.float64), emit

    return intrinsic(relax)


def _relax_lanes(typing: Any, table: Any, at: Any, row: Any, cost: Any) -> Any:
    """In rows of LANES: table[at] = min(table[at], table[row] + cost)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        read = builder.load(_row(context, builder, table, args[0], args[2], LANES), align=8)
        offered = builder.fadd(read, _vector(builder, [args[3]] * LANES))
        _lower(builder, _row(context, builder, table, args[0], args[1], LANES), offered)
        return context.get_dummy_value()

    return types.void(table, types.intp, types.intp, types.float64), emit


def _gather_lanes(typing: Any, table: Any, at: Any, rows: Any, costs: Any) -> Any:
    """`relax_lanes` for each of `rows` with its cost, holding table[at] in registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = _row(context, builder, table, args[0], args[1], LANES)
        least = cgutils.alloca_once_value(builder, builder.load(target, align=8))
        listed = context.make_array(rows)(context, builder, args[2])
        priced = context.make_array(costs)(context, builder, args[3])
        with cgutils.for_range(builder, listed.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(listed.data, [loop.index])), args[1].type)
            cost = builder.load(builder.gep(priced.data, [loop.index]))
            read = builder.load(_row(context, builder, table, args[0], row, LANES), align=8)
            _lower(builder, least, builder.fadd(read, _vector(builder, [cost] * LANES)))
        builder.store(builder.load(least), target, align=8)
        return context.get_dummy_value()

    return types.void(table, types.intp, rows, costs), emit


def _add_scaled(typing: Any, into: Any, at: Any, source: Any, row: Any, factor: Any) -> Any:
    """In rows of COLUMNS: into[at] += factor * source[row]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = _row(context, builder, into, args[0], args[1], COLUMNS)
        read = builder.load(_row(context, builder, source, args[2], args[3], COLUMNS), align=4)
        scaled = builder.fmul(read, _vector(builder, [args[4]] * COLUMNS))
        builder.store(builder.fadd(builder.load(target, align=4), scaled), target, align=4)
        return context.get_dummy_value()

    return types.void(into, types.intp, source, types.intp, types.float32), emit


add_scaled: Any = intrinsic(_add_scaled)
relax_both, relax_four = _relaxing_pairs(1), _relaxing_pairs(4)
relax_lanes: Any = intrinsic(_relax_lanes)
gather_lanes: Any = intrinsic(_gather_lanes)

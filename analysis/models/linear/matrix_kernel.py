"""Compiled arithmetic on matrices of a few rows, for which a call to BLAS costs more than the work.

Loops this short defeat the compiler's vectoriser, so the one product that matters is written with vector instructions.
"""

from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ... import Array

LANES = 8  # LLVM splits them on a processor with narrower registers
_compiled = partial(
    numba.njit, cache=True, fastmath={"contract", "reassoc"}, error_model="numpy", no_cfunc_wrapper=True
)
kernel = _compiled(nogil=True)
# For functions that only kernels call. One signature for all views, and no wrapper, keep the compilation short.
_typed = partial(_compiled, no_cpython_wrapper=True)
inner = _typed()


@_typed("i8(i8)")
def padded(columns: int) -> int:
    return -(-columns // LANES) * LANES


def _product_function(module: ir.Module, adds: bool) -> ir.Function:
    """Takes the addresses of three matrices, their strides in bytes, the product's three sizes and a factor."""
    whole, real = ir.IntType(64), ir.DoubleType()
    vector = ir.VectorType(real, LANES)
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * 3 + [whole] * 7 + [real])
    function = cgutils.get_or_insert_function(module, signature, f"small_product_{adds}")
    if not function.is_declaration:
        return function
    function.linkage = "internal"
    function.attributes.add("noinline")
    out, first, second, out_row, first_row, first_column, second_row, rows, middle, columns, factor = function.args
    code = ir.IRBuilder(function.append_basic_block())

    def address(start: ir.Value, kind: ir.Type, *moves: tuple[ir.Value, ir.Value]) -> ir.Value:
        for index, stride in moves:
            start = code.gep(start, [code.mul(index, stride)])
        return code.bitcast(start, kind.as_pointer())

    def spread(value: ir.Value) -> ir.Value:
        one = code.insert_element(vector(ir.Undefined), value, whole(0))
        return code.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))

    def add(total: ir.Value, scalar: ir.Value, values: ir.Value) -> ir.Value:
        return code.fadd(total, code.fmul(spread(scalar), values, flags=["contract"]), flags=["contract"])

    # Two rows at a time hide each other's latency. An odd last row is paired with itself.
    with cgutils.for_range_slice(code, whole(0), rows, whole(2)) as (row, _):
        pair = row, code.add(row, code.zext(code.icmp_signed("<", code.add(row, whole(1)), rows), whole))
        with cgutils.for_range_slice(code, whole(0), columns, whole(LANES)) as (column, _):
            totals = [cgutils.alloca_once_value(code, vector(None)) for _ in pair]
            with cgutils.for_range(code, middle) as loop:
                values = code.load(address(second, vector, (loop.index, second_row), (column, whole(8))), align=8)
                for own, total in zip(pair, totals, strict=True):
                    scalar = code.load(address(first, real, (own, first_row), (loop.index, first_column)))
                    code.store(add(code.load(total), scalar, values), total)
            targets = [address(out, vector, (own, out_row), (column, whole(8))) for own in pair]
            before = [code.load(target, align=8) if adds else vector(None) for target in targets]
            for target, old, total in zip(targets, before, totals, strict=True):
                code.store(add(old, factor, code.load(total)), target, align=8)
    code.ret_void()
    return function


def _product(adds: bool) -> Any:
    def typed(typing: Any, out: Any, first: Any, second: Any, factor: Any) -> Any:
        def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> None:
            arrays = [context.make_array(signature.args[i])(context, code, given[i]) for i in range(3)]
            strides = [cgutils.unpack_tuple(code, own.strides) for own in arrays]
            sizes = *cgutils.unpack_tuple(code, arrays[1].shape), code.extract_value(arrays[0].shape, 1)
            starts = [code.bitcast(own.data, cgutils.voidptr_t) for own in arrays]
            function = _product_function(code.module, adds)
            code.call(function, [*starts, strides[0][0], *strides[1], strides[2][0], *sizes, given[3]])

        return numba.void(out, first, second, numba.float64), generate

    return intrinsic(typed)


# (out, first, second, factor): `out` becomes, or gains, factor · first @ second. `first` may be any view, and its shape
# says which rows of the other two are used. Those are contiguous, of `padded` width, and `second` is no narrower.
set_product, add_product = _product(adds=False), _product(adds=True)


@_typed("void(f8[:, :], f8[:, :], f8)")
def add(out: Array, values: Array, factor: float) -> None:
    """Add a multiple of `values` to the upper left corner of `out`."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            out[i, j] += factor * values[i, j]


@_typed("void(f8[:, :], f8[:, :], f8[:, :], f8)")
def add_times(out: Array, first: Array, second: Array, factor: float) -> None:
    """A slower `add_product`, for any views."""
    for i in range(len(first)):
        for j in range(second.shape[1]):
            total = 0.0
            for middle in range(len(second)):
                total += first[i, middle] * second[middle, j]
            out[i, j] += factor * total


@_typed("f8(f8[:, ::1], i8, i8, f8[:, ::1])")
def sweep(matrix: Array, pattern: int, count: int, work: Array) -> float:
    """Condition a covariance on those of its first `count` variables that are in `pattern`; give their ln det.

    Their columns become minus the precision above the regression coefficients; the others' become zero. `matrix` has
    a `padded` width, and `work` is one row of it.
    """
    size, log_determinant = len(matrix), 0.0
    for pivot in range(count):
        inverse = 0.0
        if (pattern >> pivot) & 1:
            log_determinant += np.log(matrix[pivot, pivot])
            inverse = 1 / matrix[pivot, pivot]
        for i in range(size):
            work[0, i] = matrix[pivot, i]
        add_product(matrix, work.T[:size], work, -inverse)
        for i in range(size):
            matrix[i, pivot] = matrix[pivot, i] = work[0, i] * inverse
        matrix[pivot, pivot] = -inverse
    return log_determinant


@_typed("void(f8[:, :], f8[:, :])")
def add_inverse(out: Array, covariance: Array) -> None:
    size = len(covariance)
    matrix = np.zeros((size, padded(size)))
    add(matrix, covariance, 1.0)
    sweep(matrix, -1, size, np.zeros((1, padded(size))))
    add(out, matrix[:, :size], -1.0)

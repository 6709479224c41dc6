"""Compiled arithmetic on matrices of a few rows, for which a call to BLAS costs more than the work.

Loops this short defeat the compiler's vectoriser, so the one product that matters is written with vector instructions.
"""

from functools import partial
from typing import Any

import numba
import numpy as np

from ... import Array
from ...numerics.lanes import DOUBLE_WIDTH, load, store

_compiled = partial(
    numba.njit, cache=True, fastmath={"contract", "reassoc"}, error_model="numpy", no_cfunc_wrapper=True
)
kernel = _compiled(nogil=True)
# For functions that only kernels call. One signature for all views, and no wrapper, keep the compilation short.
_typed = partial(_compiled, no_cpython_wrapper=True)
inner = _typed()


@_typed("i8(i8)")
def padded(columns: int) -> int:
    return -(-columns // DOUBLE_WIDTH) * DOUBLE_WIDTH


def _product(adds: bool) -> Any:
    # As a call, which passes and counts three arrays, it makes the likelihood up to half as slow again.
    @_typed("void(f8[:, :], f8[:, :], f8[:, :], f8)", _nrt=False, forceinline=True)
    def product(out: Array, first: Array, second: Array, factor: float) -> None:
        rows, middle = first.shape
        # Two rows at a time hide each other's latency. An odd last row is paired with itself.
        for row in range(0, rows, 2):
            other = min(row + 1, rows - 1)
            for column in range(0, out.shape[1], DOUBLE_WIDTH):
                upper, lower = 0.0, 0.0
                for term in range(middle):
                    values = load(second, (term, column))
                    upper, lower = upper + first[row, term] * values, lower + first[other, term] * values
                upper, lower = factor * upper, factor * lower
                if adds:
                    upper, lower = upper + load(out, (row, column)), lower + load(out, (other, column))
                store(out, (row, column), upper)
                store(out, (other, column), lower)

    return product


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

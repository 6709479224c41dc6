"""A row of 8 doubles or 16 singles as one value in compiled code, with the arithmetic of a number.

Loops this short defeat the compiler's vectoriser. LLVM splits a row on a processor with narrower registers.
Numba's cache does not notice a change of this file: delete the `__pycache__` of the kernels that import it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

intrinsic: Any = numba.extending.intrinsic  # whose annotations would have callers pass the typing context
Lanes = Any  # in annotations

DOUBLE_WIDTH, SINGLE_WIDTH = 8, 16
LARGEST_MATRIX = 36
PLAIN = (types.Number, types.Boolean)


class _Row(types.Type):
    """A plain number stands for itself in every lane. Only `fast` rows may assume that none is NaN."""

    def __init__(self, number: Any, width: int, fast: bool) -> None:
        super().__init__(f"{width} lanes")
        self.number, self.width, self.flags = number, width, ("fast",) * fast

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType() if self.number == types.float64 else ir.FloatType(), self.width)

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, PLAIN) else None

    def unify(self, _: Any, other: Any) -> Any:
        return self if isinstance(other, PLAIN) else None


_DOUBLES, _SINGLES = _Row(types.float64, DOUBLE_WIDTH, fast=False), _Row(types.float32, SINGLE_WIDTH, fast=True)
register_model(_Row)(lambda manager, row: models.PrimitiveModel(manager, row, row.vector))


def _row_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Row)), None)


def _repeated(context: Any, code: ir.IRBuilder, kind: Any, row: _Row, value: ir.Value) -> ir.Value:
    one = code.insert_element(row.vector(ir.Undefined), context.cast(code, value, kind, row.number), ir.IntType(32)(0))
    return code.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), row.width)(None))


def _lowered(write: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """`write(code, row, *values)` gets each plain number in all lanes."""

    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        row = _row_among(signature.return_type, *signature.args)
        return write(code, row, *(context.cast(code, *own, row) for own in zip(given, signature.args, strict=True)))

    return generate


def _call(code: ir.IRBuilder, row: _Row, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(code.module, signature, f"llvm.{name}.v{row.width}f{row.number.bitwidth}")
    return code.call(function, values, fastmath=row.flags)


def _define(symbol: Any, instruction: str) -> None:
    def write(code: ir.IRBuilder, row: _Row, *both: ir.Value) -> ir.Value:
        return getattr(code, instruction)(*both, flags=row.flags or ("contract", "reassoc", "arcp"))

    type_callable(symbol)(lambda _: lambda left, right: _row_among(left, right))
    for kinds in ((_Row, _Row), *((_Row, own) for own in PLAIN), *((own, _Row) for own in PLAIN)):
        lower_builtin(symbol, *kinds)(_lowered(write))


for _kind in PLAIN:
    lower_cast(_kind, _Row)(_repeated)
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _of_each(name: str) -> Any:
    @intrinsic
    def applied(_: Any, value: Any) -> Any:
        row = _row_among(value, _DOUBLES)
        return row(value), _lowered(lambda code, row, own: _call(code, row, name, row.vector, own))

    return applied


def _limit(comparison: str) -> Any:
    @intrinsic
    def limited(_: Any, value: Any, limit: Any) -> Any:
        def write(code: ir.IRBuilder, row: _Row, own: ir.Value, edge: ir.Value) -> ir.Value:
            return code.select(code.fcmp_ordered(comparison, own, edge, flags=row.flags), edge, own)

        return _row_among(value, limit, _DOUBLES)(value, limit), _lowered(write)

    return limited


root, size_of = _of_each("sqrt"), _of_each("fabs")
at_least, at_most = _limit("<"), _limit(">")


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def write(code: ir.IRBuilder, row: _Row, *values: ir.Value) -> ir.Value:
        return code.select(code.fcmp_ordered("<", *values[:2], flags=row.flags), *values[2:])

    return _row_among(left, right, then, otherwise, _SINGLES)(left, right, then, otherwise), _lowered(write)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """As a row of singles."""
    return _SINGLES(number), _lowered(lambda code, row, value: value)


@intrinsic
def first(_: Any, value: Any) -> Any:
    row = _row_among(value, _DOUBLES)
    return row.number(row), _lowered(lambda code, row, own: code.extract_element(own, ir.IntType(32)(0)))


@intrinsic
def sum_of(_: Any, lanes: Any) -> Any:
    def write(code: ir.IRBuilder, row: _Row, own: ir.Value) -> ir.Value:
        return _call(code, row, "vector.reduce.fadd", row.vector.element, row.vector.element(0), own)

    return lanes.number(lanes), _lowered(write)


def _row_in(array: Any) -> _Row:
    return {row.number: row for row in (_DOUBLES, _SINGLES)}[array.dtype]


def _address(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
    array, place = signature.args[:2]
    held, pointer = context.make_array(array)(context, code, given[0]), _row_in(array).vector.as_pointer()
    if isinstance(place, types.UniTuple):
        row, column = cgutils.unpack_tuple(code, given[1])
        start = cgutils.pointer_add(code, held.data, code.mul(row, code.extract_value(held.strides, 0)))
        return code.bitcast(code.gep(start, [column]), pointer)
    assert array.layout == "C"
    return code.gep(code.bitcast(held.data, pointer), [context.cast(code, given[1], place, types.intp)])


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    """From a (row, column) of a matrix with contiguous rows, or by number from an array whose last axis is lanes."""
    row = _row_in(array)

    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        return code.load(_address(context, code, signature, given), align=row.number.bitwidth // 8, typ=row.vector)

    return row(array, place), generate


@intrinsic
def store(_: Any, array: Any, place: Any, value: Any) -> Any:
    row = _row_in(array)

    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        code.store(given[2], _address(context, code, signature, given), align=row.number.bitwidth // 8)
        return context.get_dummy_value()

    return types.none(array, place, row), generate


@intrinsic
def _on_stack(_: Any) -> Any:
    def allocate(_: Any, code: ir.IRBuilder, *__: Any) -> ir.Value:
        return cgutils.alloca_once(code, _DOUBLES.vector, LARGEST_MATRIX)

    return types.CPointer(_DOUBLES)(), allocate


@numba.njit(inline="always")
def small(shape: Any) -> Any:
    """An array of rows of doubles, which the compiler may keep in registers. It lasts as long as its function runs."""
    return numba.carray(_on_stack(), shape)

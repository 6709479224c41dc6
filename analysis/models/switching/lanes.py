"""A row of 16 single-precision numbers as one value in compiled code, with the arithmetic of a number.

Loops this short defeat the compiler's vectoriser. LLVM splits a row on a processor with narrower registers.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_VECTOR, _FAST = ir.VectorType(ir.FloatType(), WIDTH), ["fast"]
Lanes = Any  # in annotations
_intrinsic: Callable[[Any], Any] = intrinsic  # numba's own annotation misses that callers omit the first argument


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(partial(models.PrimitiveModel, be_type=_VECTOR))


def _lowered(write: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """`write(code, *values)` gets each plain number in all lanes."""

    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        def in_lanes(value: ir.Value, kind: Any) -> ir.Value:
            if kind == _LANES:
                return value
            number = context.cast(code, value, kind, types.float32)
            one = code.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
            return code.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WIDTH)(None))

        return write(code, *map(in_lanes, given, signature.args))

    return generate


def _call(code: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(code.module, signature, f"llvm.{name}.v{WIDTH}f32")
    return code.call(function, values, fastmath=_FAST)


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda first, second: _LANES if _LANES in (first, second) else None)
    generate = _lowered(lambda code, first, second: getattr(code, instruction)(first, second, flags=_FAST))
    for kinds in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
        lower_builtin(symbol, *kinds)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    return _LANES(number), _lowered(lambda code, value: value)


@_intrinsic
def size_of(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), _lowered(lambda code, value: _call(code, "fabs", _VECTOR, value))


@_intrinsic
def root_of(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), _lowered(lambda code, value: _call(code, "sqrt", _VECTOR, value))


@_intrinsic
def sum_of(_: Any, lanes: Any) -> Any:
    real = ir.FloatType()
    return types.float32(lanes), _lowered(lambda code, value: _call(code, "vector.reduce.fadd", real, real(0), value))


@_intrinsic
def if_less(_: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    def write(code: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return code.select(code.fcmp_ordered("<", *values[:2], flags=_FAST), *values[2:])

    return _LANES(first, second, then, otherwise), _lowered(write)


def _address(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
    assert (signature.args[0].dtype, signature.args[0].layout) == (types.float32, "C")
    start = context.make_array(signature.args[0])(context, code, given[0]).data
    return code.gep(code.bitcast(start, _VECTOR.as_pointer()), [given[1]])


@_intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array whose last axis has `WIDTH` numbers. Rows count through all other axes."""

    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        return code.load(_address(context, code, signature, given), align=4)

    return _LANES(array, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> None:
        code.store(given[2], _address(context, code, signature, given), align=4)

    return types.void(array, types.intp, _LANES), generate

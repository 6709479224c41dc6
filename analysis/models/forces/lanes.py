"""A number for compiled code that holds one value for each of several models, which the processor computes at once.

Numba's cache does not notice a change of this file: touch `kernel.py` too.
"""

import operator
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

intrinsic: Any = numba.extending.intrinsic  # whose annotations would have callers pass the typing context

WIDTH = 8
LARGEST_MATRIX = 36
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
PLAIN = (types.Number, types.Boolean)


class Lanes(types.Type):
    """A plain number stands for itself in every lane."""

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, PLAIN) else None

    def unify(self, _: Any, other: Any) -> Any:
        return self if isinstance(other, PLAIN) else None


LANES = Lanes("Lanes")
register_model(Lanes)(partial(models.PrimitiveModel, be_type=VECTOR))


def _repeated(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    vector, value = ir.Constant(VECTOR, None), context.cast(builder, value, kind, types.float64)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _define(function: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = (context.cast(builder, *own, LANES) for own in zip(values, signature.args, strict=True))
        return getattr(builder, instruction)(*both, flags=("contract", "reassoc", "arcp"))

    type_callable(function)(lambda _: lambda left, right: LANES if LANES in (left, right) else None)
    for kinds in ((Lanes, Lanes), *((Lanes, own) for own in PLAIN), *((own, Lanes) for own in PLAIN)):
        lower_builtin(function, *kinds)(lower)


for _kind in PLAIN:
    lower_cast(_kind, Lanes)(_repeated)
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _limit(comparison: str) -> Any:
    @intrinsic
    def limited(_: Any, value: Any, limit: Any) -> Any:
        def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *values), values[1], values[0])

        return LANES(LANES, LANES), lower

    return limited


at_least, at_most = _limit("<"), _limit(">")


@intrinsic
def root(_: Any, value: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), values)

    return LANES(LANES), lower


@intrinsic
def first(_: Any, value: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(values[0], ir.IntType(32)(0))

    return types.float64(LANES), lower


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, array: Any, number: Any) -> Any:
    """From a contiguous array of floats whose last axis is the lanes, with its other axes flattened."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=VECTOR)

    return LANES(array, types.intp), lower


@intrinsic
def store(_: Any, array: Any, number: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, LANES), lower


@intrinsic
def _on_stack(_: Any) -> Any:
    def allocate(_: Any, builder: Any, *__: Any) -> Any:
        return cgutils.alloca_once(builder, VECTOR, LARGEST_MATRIX)

    return types.CPointer(LANES)(), allocate


@numba.njit(inline="always")
def small(shape: Any) -> Any:
    """An array of lanes, which the compiler may keep in registers. It lasts as long as its function runs."""
    return numba.carray(_on_stack(), shape)
